"""What a channel does at the same point of its neighbouring cycles."""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.arrays import Floats, Ints, bridged, cache_blocks, median_of_three, running_total, thinned
from offbeat.evidence import Rhythm
from offbeat.rhythm.clocks import Clock

FEWEST_CYCLES = 3
"""With two cycles that differ, nobody can say which one is wrong."""
FEWEST_EPISODES = 5
"""Short episodes at even steps make a cycle only if there are this many, or if they follow the calendar."""
NEARBY_CYCLES = 9
"""The expected value is a median over this many cycles, so up to four of them may be faulty."""
REPEATS = 0.7
"""A lag is a period when values that far apart differ by under this share of what nearby lags give."""
CLEARLY_BETTER = 0.75
"""A week replaces a day, and any other period replaces both, only by leaving under this share."""
SEARCHED_SLOTS = 2**18
"""The period is sought in this many of the last slots, or in four of the calendar's cycles."""
OWN_CYCLE = "at this point of its cycle"


def rhythm(values: Floats, known: Ints | slice, clock: Clock) -> Rhythm:
    """The steady drift and the repeating part of a channel, learnt from its `known` rows."""
    seen, size = values[known], int(clock.slots.max()) + 1
    drift, grid = without_drift(seen, clock.slots[known], size)
    tame = tamed(grid)
    searched = max([SEARCHED_SLOTS, *(4 * lag for lag in clock.calendar if FEWEST_CYCLES * lag <= size)])
    period = period_of(tame[-searched:], clock.calendar)
    line = drift * clock.slots.astype(np.float64)
    if not period:
        return Rhythm(line, 0.0, "")
    # A second pass keeps a hole, which is filled with no regard to the cycle, from bending the level.
    season = across_cycles(grid - moving_mean(tame, period), period)
    if len(seen) < 0.99 * size:
        season = across_cycles(grid - moving_mean(tamed(grid - season), period), period)
    words = words_for(period, clock.calendar, min(clock.calendar, default=0))
    low, high = np.quantile(season[: 65536 + period], [0.05, 0.95])
    return Rhythm(line + season[clock.slots], float(high - low), words, period, words != OWN_CYCLE)


def words_for(period: int, calendar: dict[int, str], day: int) -> str:
    """Where in its cycle a value is usual. A cycle of whole days, each of `day` slots, is told as daily."""
    return calendar.get(period, calendar[day] if day > 1 and period % day == 0 else OWN_CYCLE)


def without_drift(values: Floats, slots: Ints, size: int) -> tuple[float, Floats]:
    """The steady rise a slot, and the values less that on a grid of `size` slots, with NaN between them."""
    drift = drift_of(thinned(values, 4096), thinned(slots, 4096))
    grid = np.full(size, np.nan)
    grid[slots] = values - drift * slots
    return drift, grid


def drift_of(values: Floats, slots: Ints) -> float:
    """The rise per slot that most of the series shares. A step, which only one part shows, is not drift."""
    part = len(values) // 8
    if part < 2:
        return 0.0
    levels = np.median(values[: 8 * part].reshape(8, part), axis=1)
    apart = np.diff(slots[: 8 * part].reshape(8, part).mean(axis=1))
    slopes = np.sort(np.diff(levels) / np.maximum(apart, 1))
    return float(slopes[3]) if slopes[1] > 0 or slopes[-2] < 0 else 0.0


def tamed(grid: Floats) -> Floats:
    """The grid without holes, and with wild values pulled in."""
    whole = bridged(grid)
    low, high = np.quantile(thinned(whole), [0.05, 0.95])
    return np.clip(whole, 2 * low - high, 2 * high - low) if high > low else whole


def period_of(grid: Floats, calendar: dict[int, str]) -> int:
    """The lag at which the series best repeats itself, or 0."""
    size = len(grid)
    longest = size // FEWEST_CYCLES
    centred = grid - grid.mean()
    if longest < 4 or not centred.any():
        return 0
    centred /= np.abs(centred).max()
    reach = longest * 3 // 2 + 1
    unit = 1 << max((size + reach).bit_length() - 4, 0)
    padded = -(-(size + reach) // unit) * unit
    spectrum = np.fft.rfft(centred, padded)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[:reach]
    energy = running_total(centred**2)
    squares = energy[::-1][:reach] + energy[-1] - energy[:reach] - 2 * products
    difference = np.maximum(squares, 0) / (size - np.arange(reach))
    total = running_total(difference)
    lags = np.arange(2, longest + 1)
    low, high = (lags + 1) // 2, lags * 3 // 2 + 1
    left = np.ones(longest + 1)
    left[2:] = (difference[lags] + 1e-9) / ((total[high] - total[low]) / (high - low) + 1e-9)
    # Multiples of a period repeat as well as it does, so take the first dip that is nearly the deepest.
    first = int(np.argmax(left * CLEARLY_BETTER <= left.min() + 1e-4))
    own = first + int(left[first : first * 3 // 2 + 1].argmin())
    best, to_beat = 0, REPEATS
    if own * FEWEST_EPISODES > size and _is_episodic(centred, own):
        own = 0
    for lag in [*calendar, own]:
        if 2 <= lag <= longest and left[lag] < to_beat:
            best, to_beat = lag, CLEARLY_BETTER * left[lag] - 1e-4
    return best


def _is_episodic(grid: Floats, period: int) -> bool:
    """Whether all that repeats is one short part of the period, as when a fault comes back at even steps."""
    shape = np.median(grid[: len(grid) // period * period].reshape(-1, period), axis=0)
    parts = np.array([np.median(part) for part in np.array_split(shape, min(period, 32))])
    away = np.abs(parts - np.median(parts))
    return bool(np.mean(away > away.max() / 4) < 1 / 4)


def moving_mean(grid: Floats, width: int) -> Floats:
    total = running_total(grid)
    means = (total[width:] - total[:-width]) / width
    return np.pad(means, (width // 2, (width - 1) // 2), mode="edge")


def across_cycles(grid: Floats, period: int) -> Floats:
    """For each slot, the median of the same slot over the nearest cycles, skipping holes."""
    cycles = folded(grid, period)
    width = min(NEARBY_CYCLES, len(cycles))
    windows = sliding_window_view(cycles, width, axis=0)
    medians = np.full(windows.shape[:2], np.nan)
    for part in cache_blocks(len(windows), period):
        if width == 9:
            medians[part] = _median_of_nine(windows[part])
        holed = np.isnan(medians[part])
        if holed.any():
            medians[part][holed] = known_medians(windows[part][holed].T)
    every = np.pad(medians, ((width // 2, (width - 1) // 2), (0, 0)), mode="edge")
    return bridged(every.ravel()[: len(grid)])


def folded(grid: Floats, period: int) -> Floats:
    """A row for each cycle, the last filled up with NaN."""
    return np.pad(grid, (0, -len(grid) % period), constant_values=np.nan).reshape(-1, period)


def known_medians(cycles: Floats) -> Floats:
    """Of each column's known values, or NaN. `np.nanmedian` is slower, and warns of an empty column."""
    ordered, count = np.sort(cycles, axis=0), np.isfinite(cycles).sum(axis=0)
    columns = np.arange(cycles.shape[1])
    return (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2


def _median_of_nine(windows: Floats) -> Floats:
    """Along the last axis, from three sorted triples, which is far faster than a sort. A NaN gives NaN."""
    triples = [[windows[..., first + k] for k in range(3)] for first in (0, 3, 6)]
    return median_of_three(
        reduce(np.maximum, (reduce(np.minimum, triple) for triple in triples)),
        median_of_three(*(median_of_three(*triple) for triple in triples)),
        reduce(np.minimum, (reduce(np.maximum, triple) for triple in triples)),
    )
