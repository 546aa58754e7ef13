"""Stretches of one signal that stand out from their surroundings, further than ordinary ones do.

Lengths are tried from short to long. What is found is mended before the next length, so that a large
fault neither hides a small one nor comes back, blurred, at every longer length.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from offbeat.arrays import Bools, Floats, running_total, runs
from offbeat.incidents import tail

SIDE = 5
"""A stretch is compared with the median of this many stretches of its length, on each side."""
MANY_STRETCHES = 100
"""Few stretches lie outside both their sides, so with fewer than this the limit for one side serves."""
OF_SWING = 0.3
"""Cycles differ from each other, so a long stretch must be off by this share of their swing ..."""
SWING_ROWS = 16
"""... and one shorter than this, by proportionally less."""
QUANTA = 2.5
"""A single row of counts or rounded readings must be off by this many of their steps."""
LONGEST_RETURN = 0.2
"""A level that comes back within this share of the series is one fault. Any other is the new normal."""
ONSET_ROWS = 12
"""A lasting step is reported as its first rows: this many, or as many as it took to see it."""
BACKED = 0.75
"""A stretch that the detector finds less surprising than this must pass its limit by as much more ..."""
UNBACKED = 3.0
"""... up to this many times, since one huge fault lowers the scores of all others ..."""
UNBACKED_LONG = 1.1
SEEN_ROWS = 64
"""... or only UNBACKED_LONG times if it is longer than this: windows miss slow and calendar faults."""
UNFINISHED = 0.05
"""A departure that reaches an end of the data is reported whole if it is under this share of the series."""


@dataclass(frozen=True, eq=False)
class Burden:
    """How much proof a stretch needs."""

    surprise: Floats
    """The detector's view of each row: 0 for an ordinary one, 1 at its limit."""
    strictness: float
    normal: int
    """How many leading rows are known to be normal."""
    trials: float
    """How many channels get the same chance of a false alarm."""
    within_channel: bool = True
    """False for a relation, which a detector of each channel's own windows barely sees."""

    def factor(self, start: int, stop: int, lasting: bool = False) -> float:
        """How many times its limit a stretch must reach, given what the detector makes of it."""
        most = (
            UNBACKED if self.within_channel and not lasting and stop - start <= SEEN_ROWS else UNBACKED_LONG
        )
        seen = max(float(self.surprise[start:stop].max(initial=0)), 1e-9)
        return min(max(BACKED * min(self.strictness, 1) / seen, 1), most)


@dataclass(eq=False)
class Departure:
    """A stretch, and how far each of its rows lay from what its surroundings led one to expect."""

    start: int
    residual: Floats
    lasting: bool
    height: float
    """The mean departure of the rows that gave it away."""
    severity: float

    @property
    def stop(self) -> int:
        return self.start + len(self.residual)


def departures(
    signal: Floats, burden: Burden, *, least: float, quantum: float, swing: float = 0.0, shortest: int = 1
) -> list[Departure]:
    """Find the departures of `signal`, and mend it in place.

    A mean departure under `least` is too small to matter; `quantum` is the step between possible values,
    and `swing` the size of the rhythm that was taken out of the signal.
    """
    found: list[Departure] = []
    limits: dict[int, float] = {}
    length, echo = shortest, 0.0
    total = running_total(signal)
    while len(signal) >= 2 * tail.FEWEST_SEGMENTS * length:
        stride = max(1, length // 2)
        overlap = length // stride
        means = signal if length == 1 else (total[length::stride] - total[:-length:stride]) / length
        grain = least + QUANTA * quantum / math.sqrt(length)
        floor = max(grain, echo, OF_SWING * swing * min(length / SWING_ROWS, 1))
        earlier = len(found)
        both, one = _contrasts(means, overlap)
        known = (burden.normal - length) // stride - SIDE * overlap
        limit_of = partial(
            tail.limit_given_normal, grain=grain, trials=burden.trials, shortest=2 * overlap, plain=True
        )
        step_limit = burden.strictness * max(limit_of(one, known), floor)
        limits[length] = step_limit
        if len(signal) >= MANY_STRETCHES * length:
            limits[length] = burden.strictness * max(limit_of(both, known), floor)
        for both_sides, sizes, limit in (True, both, limits[length]), (False, one, step_limit):
            for seed in _peaks(sizes, sizes > limit):
                departure = _follow(signal, seed * stride, length, limit, burden, both_sides)
                if departure:
                    found.append(departure)
        if len(found) > earlier:
            total = running_total(signal)
        # What was ordinary at one length shows again at the next, where the limit is at least as high.
        echo = float(both.max(where=both <= limits[length], initial=0))
        length *= 2
    for departure in found:
        _rate(departure, limits, burden)
    return found


def _contrasts(means: Floats, overlap: int) -> tuple[Floats, Floats]:
    """How far each stretch lies outside both of its sides, and how far from the side before it."""
    reach = SIDE * overlap
    count = len(means) - reach + overlap
    sides = median_of_five(*(means[k * overlap :][:count] for k in range(SIDE)))
    back, ahead = means[reach:] - sides[:-overlap], means[:-reach] - sides[overlap:]
    both = np.zeros(len(means))
    inner_back, inner_ahead = back[:-reach], ahead[reach:]
    above, below = np.minimum(inner_back, inner_ahead), np.maximum(inner_back, inner_ahead)
    np.maximum(np.maximum(above, -below, out=above), 0, out=both[reach:-reach])
    return both, np.abs(np.concatenate([ahead[:reach], back]))


def median_of_five(a: Floats, b: Floats, c: Floats, d: Floats, e: Floats) -> Floats:
    """Element by element. The least and the greatest of four values cannot be the median of five."""
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e))


def _peaks(sizes: Floats, over: Bools) -> list[int]:
    if not over.any():
        return []
    return [int(start + sizes[start:stop].argmax()) for start, stop in zip(*runs(over), strict=True)]


def _side(signal: Floats, start: int, length: int) -> float | None:
    rows = signal[max(start, 0) : start + SIDE * length]
    return (
        float(np.sort(rows.reshape(SIDE, length).mean(axis=1))[SIDE // 2])
        if len(rows) == SIDE * length
        else None
    )


def _follow(
    signal: Floats, start: int, length: int, limit: float, burden: Burden, both_sides: bool
) -> Departure | None:
    """Measure a seed again, since mending may have explained it; find its bounds, and mend it."""
    stop = start + length
    level = float(signal[start:stop].mean())
    before = _side(signal, start - SIDE * length, length) if start >= SIDE * length else None
    after = _side(signal, stop, length)
    sides = [side for side in (before, after) if side is not None]
    base = min(max(level, min(sides)), max(sides)) if both_sides else sides[0]
    height = level - base
    if abs(height) <= limit:
        return None
    inside = (signal[start:stop] - base) / height
    anchor = _middle_of_best_run(inside - 0.5) + start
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
    severity = abs(height) / limit / burden.factor(min(first, start), max(last, stop), lasting)
    if severity <= 1 or (first == 0 and last == len(signal)) or first >= last:
        return None
    return Departure(first, _mend(signal, first, last, length, lasting), lasting, abs(height), severity)


def _middle_of_best_run(gains: Floats) -> int:
    total = running_total(gains)
    stop = int((total - np.minimum.accumulate(total)).argmax())
    return (int(total[: stop + 1].argmin()) + max(stop - 1, 0)) // 2


def _returns(first: int, last: int, rows: int) -> bool:
    unfinished = first == 0 or last == rows
    return last - first <= (UNFINISHED if unfinished else LONGEST_RETURN) * rows


def bounds(signal: Floats, anchor: int, base: float, height: float, length: int) -> tuple[int, int]:
    """The rows around `anchor` that are, on the whole, nearer to `base + height` than to `base`."""
    back = _extent(signal[:anchor][::-1], base, height, length)
    return anchor - back, anchor + 1 + _extent(signal[anchor + 1 :], base, height, length)


def _extent(rows: Floats, base: float, height: float, length: int) -> int:
    patience = 2 + length / 2
    reach = 16 * length
    while True:
        total = running_total(np.clip((rows[:reach] - base) / height - 0.5, -1, 0.5))
        lost = np.maximum.accumulate(total) - total > patience
        if lost.any() or reach >= len(rows):
            return int(total[: lost.argmax() if lost.any() else None].argmax())
        reach *= 8


def _mend(signal: Floats, first: int, last: int, length: int, lasting: bool) -> Floats:
    """Take the departure out of the signal, and return it."""
    margin = max(length, ONSET_ROWS if lasting else SIDE)
    beside = signal[max(first - margin, 0) : first], signal[first if lasting else last :][:margin]
    levels = [float(np.median(rows)) for rows in beside if len(rows)]
    if lasting:
        residual = signal[first:last] - levels[0]
        signal[first:] -= levels[-1] - levels[0]
        return residual
    line = np.interp(
        np.arange(first, last), [first - (margin + 1) / 2, last + (margin - 1) / 2], [levels[0], levels[-1]]
    )
    residual = signal[first:last] - line
    signal[first:last] = line
    return residual


def _rate(departure: Departure, limits: dict[int, float], burden: Burden) -> None:
    """A departure is found at the first length that shows it, and rated at the one that shows it best."""
    if departure.lasting:
        return
    total = running_total(departure.residual)
    factor = burden.factor(departure.start, departure.stop)
    for length, limit in limits.items():
        if length < len(total):
            size = float(np.abs(total[length:] - total[:-length]).max()) / length
            departure.severity = max(departure.severity, min(size, departure.height) / limit / factor)
