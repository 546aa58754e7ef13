"""Stretches of one signal that stand out from their surroundings, further than ordinary ones do.

Lengths are tried from short to long. What is found is mended before the next length, so that a large
fault neither hides a small one nor comes back, blurred, at every longer length.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from offbeat.arrays import Bools, Floats, cache_blocks, median_of_five, running_total, runs
from offbeat.incidents import tail
from offbeat.incidents.extents import ONSET_ROWS, bounds, mend, middle_of_best_run
from offbeat.incidents.limits import SEEN_ROWS, Burden, Limit, Scale, limit_for

SIDE = 5
"""A stretch is compared with the median of this many stretches of its length, on each side."""
MANY_STRETCHES = 100
"""Few stretches lie outside both their sides, so with fewer than this the limit for one side serves."""
LONGEST_RETURN = 0.2
"""A level that comes back within this share of the series is one fault. Any other is the new normal."""
UNFINISHED = 0.05
"""A departure that reaches an end of the data is reported whole if it is under this share of the series."""
SWAMPED = 10.0
"""A fault this many times as high as another lowers the detector's scores too far for it to see that one."""
UNDONE = 1.5
"""A step is the end of an earlier one if it goes the other way, and their heights are within this ratio."""


@dataclass(eq=False)
class Departure:
    """A stretch, and how far each of its rows lay from what its surroundings led one to expect."""

    start: int
    residual: Floats
    lasting: bool
    height: float
    """The mean departure of the rows that gave it away."""
    severity: float
    is_news: bool = True
    """False for the end of an earlier step, and for a state that the signal is in by habit."""

    @property
    def stop(self) -> int:
        return self.start + len(self.residual)


def departures(
    signal: Floats,
    burden: Burden,
    scale: Scale,
    *,
    shortest: int = 1,
    longest: float = math.inf,
    visible: bool = True,
) -> list[Departure]:
    """Find the departures of `signal`, and mend it in place.

    `visible` says whether a detector of each channel's own windows would see them.
    """
    found: list[Departure] = []
    limits: dict[int, Limit] = {}
    length, ordinary, highest = shortest, 0.0, 0.0
    total = running_total(signal)
    while length <= min(len(signal) / (2 * tail.FEWEST_SEGMENTS), longest):
        stride = max(1, length // 2)
        overlap = length // stride
        means = signal if length == 1 else (total[length::stride] - total[:-length:stride]) / length
        both, one = _contrasts(means, overlap)
        known = (burden.normal - length) // stride - SIDE * overlap
        limits[length] = step_limit = limit_for(one, length, known, ordinary, scale, burden)
        if len(signal) >= MANY_STRETCHES * length:
            limits[length] = limit_for(both, length, known, ordinary, scale, burden)
        earlier = len(found)
        for both_sides, sizes, limit in (True, both, limits[length]), (False, one, step_limit):
            for seed in _peaks(sizes, sizes > limit.lowest):
                seen = visible and highest < SWAMPED * sizes[seed]
                if departure := _follow(signal, seed * stride, length, limit, both_sides, seen):
                    found.append(departure)
                    highest = max(highest, departure.height)
        if len(found) > earlier:
            total = running_total(signal)
        ordinary = float(both.max(where=both <= limits[length].by_tail, initial=0))
        length *= 2
    for departure in found:
        _rate(departure, limits, visible and not departure.lasting and highest < SWAMPED * departure.height)
    if not burden.normal:  # normal rows alone say what is habit
        _mark_states(found, len(signal))
    _mark_returns(found)
    return found


def _contrasts(means: Floats, overlap: int) -> tuple[Floats, Floats]:
    """How far each stretch lies outside both of its sides, and how far from the side before it."""
    reach, count = SIDE * overlap, len(means)
    both, one = np.zeros(count), np.empty(count)
    sides = np.empty(count - reach + overlap)
    for part in cache_blocks(len(sides)):
        sides[part] = median_of_five(*(means[k * overlap :][part] for k in range(SIDE)))
    np.subtract(means[:reach], sides[overlap:][:reach], out=one[:reach])
    np.subtract(means[reach:], sides[:-overlap], out=one[reach:])
    for part in cache_blocks(count - 2 * reach):
        back, ahead = one[reach:][part], means[reach:][part] - sides[reach + overlap :][part]
        beyond = np.maximum(np.minimum(back, ahead), -np.maximum(back, ahead))
        np.maximum(beyond, 0, out=both[reach:][part])
    return both, np.abs(one, out=one)


def _peaks(sizes: Floats, over: Bools) -> list[int]:
    """The highest place in each run, the highest first."""
    if not over.any():
        return []
    peaks = [int(start + sizes[start:stop].argmax()) for start, stop in zip(*runs(over), strict=True)]
    return sorted(peaks, key=lambda peak: -sizes[peak])


def _side(signal: Floats, start: int, length: int) -> float | None:
    rows = signal[max(start, 0) : start + SIDE * length]
    return (
        float(np.sort(rows.reshape(SIDE, length).mean(axis=1))[SIDE // 2])
        if len(rows) == SIDE * length
        else None
    )


def _follow(
    signal: Floats, start: int, length: int, limit: Limit, both_sides: bool, visible: bool
) -> Departure | None:
    """Measure a seed again, since mending may have explained it; find its bounds, and mend it."""
    stop = start + length
    level = float(signal[start:stop].mean())
    before = _side(signal, start - SIDE * length, length) if start >= SIDE * length else None
    after = _side(signal, stop, length)
    sides = [side for side in (before, after) if side is not None]
    base = min(max(level, min(sides)), max(sides)) if both_sides else sides[0]
    height = level - base
    if abs(height) <= limit.lowest:
        return None
    inside = (signal[start:stop] - base) / height
    anchor = middle_of_best_run(inside - 0.5) + start
    first, last = bounds(signal, anchor, base, height, length)
    lasting = False
    if both_sides:
        first, last = max(first, start - SIDE * length), min(last, stop + SIDE * length)
    else:
        # The step may as well be the end of a fault whose start was too gentle to be seen.
        edge = max(first, start - SIDE * length) if before is not None else min(last, stop + SIDE * length)
        old, new = (base, level) if before is not None else (level, base)
        readings = [bounds(signal, max(edge - 1, 0), new, old - new, length)]
        readings += [bounds(signal, min(edge, len(signal) - 1), old, new - old, length)]
        returning = [(b - a, a, b) for a, b in readings if _returns(a, b, len(signal))]
        lasting = not returning
        first, last = (
            min(returning)[1:] if returning else (edge, min(edge + max(length, ONSET_ROWS), len(signal)))
        )
    severity = abs(height) / limit.at(min(first, start), max(last, stop), visible=visible and not lasting)
    if severity <= 1 or (first == 0 and last == len(signal)) or first >= last:
        return None
    return Departure(first, mend(signal, first, last, length, lasting), lasting, abs(height), severity)


def _returns(first: int, last: int, rows: int) -> bool:
    unfinished = first == 0 or last == rows
    return last - first <= (UNFINISHED if unfinished else LONGEST_RETURN) * rows


def _rate(departure: Departure, limits: dict[int, Limit], visible: bool) -> None:
    """A departure is found at the first length that shows it, and rated at the one that shows it best."""
    total = running_total(departure.residual)
    for length, limit in limits.items():
        if length < len(total):
            size = min(float(np.abs(total[length:] - total[:-length]).max()) / length, departure.height)
            needed = limit.at(departure.start, departure.stop, visible=visible)
            departure.severity = max(departure.severity, size / needed)


def _mark_states(found: list[Departure], rows: int) -> None:
    long = [one for one in found if len(one.residual) > SEEN_ROWS and not one.lasting]
    if len(long) > 1 and sum(len(one.residual) for one in long) > tail.MOST_PLAIN * rows:
        for one in long:
            one.is_news = False


def _mark_returns(found: list[Departure]) -> None:
    steps = sorted((one for one in found if one.lasting), key=lambda one: one.start)
    for before, step in pairwise(steps):
        is_opposite = np.sign(before.residual.sum()) != np.sign(step.residual.sum())
        if before.is_news and is_opposite and 1 / UNDONE < step.height / before.height < UNDONE:
            step.is_news = False
