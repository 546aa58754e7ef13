"""Plain measurements of a signal: its level, its noise, and what kind of noise that is."""

import math

import numpy as np

from offbeat.arrays import Floats, median_of_five, runs, thinned
from offbeat.incidents.feed import BEYOND_HABIT

LEAST_OF_RANGE = 0.02
"""A level must be off by this share of the channel's usual range, which matters where there is no noise."""
LOCAL_ROWS = 12
"""The level that a row is expected at is the median of five means of this many rows around it."""
NOISE_ROWS = 32
"""Local noise is measured in blocks of this many rows ..."""
UNEVEN = 1.5
"""... and is uneven if the noisiest tenth of them has this many times as much as the calmest."""
MEMORY = 0.05
"""Rows are independent if neighbours correlate by less than this, beyond chance."""
SMOOTH = 0.5
"""In a waveform, one change correlates with the next by more than this."""
HEAVY_BULK = 1.95
"""The ratio of the 97.5th to the 80th percentile of sizes: 1.75 for a bell shape, 2.14 for Student's t(5)."""
HABIT, HABIT_ROWS = 8, 1000
"""A channel that leaves its rest this many times, and once in so many rows, does so by habit ..."""
LEAST_WHEN_IDLE = 0.1
"""... and otherwise each time counts. Severity is then measured in this share of the smallest excursion."""


def typical(sizes: Floats) -> float:
    """The mean, without the largest hundredth."""
    sample = np.sort(thinned(sizes))
    return float(sample[: len(sample) - len(sample) // 100].mean()) if len(sample) else 0.0


def deviation(level: Floats) -> float:
    """The standard deviation, which is never 0, and does not overflow."""
    largest = max(float(level.max()), -float(level.min()), 1e-280)
    return largest * max(float((level / largest).std()), 1e-9)


def usual_range(ordered: Floats) -> tuple[float, float, float]:
    """The 5th and 95th percentiles of sorted values, and the least departure that matters beside them."""
    low, high = ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20]
    # The last term is rounding error.
    return low, high, LEAST_OF_RANGE * (high - low) + max(1e-12 * abs(low), 1e-12 * abs(high), 1e-300)


def quantum_of(ordered: Floats) -> float:
    """The step between the values that a count or a rounded reading can take; 0 for a continuous one."""
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    step = float(np.diff(np.unique(ordered)).min()) if len(repeated) > 1 else np.inf
    whole = bool((ordered == np.rint(ordered)).all())
    return min(step, 1.0) if whole else step if step < np.inf else 0.0


def least_when_idle(away: Floats, has_normal: bool) -> float:
    """A channel that is mostly at rest has no noise or range to go by, only its own excursions."""
    if not away.any():
        return 0.0
    heights = np.sort(np.maximum.reduceat(away, runs(away > 0)[0]))
    habit = max(HABIT, len(away) // HABIT_ROWS)
    is_habit = len(heights) >= habit and not has_normal  # normal rows alone say what is habit
    return float(BEYOND_HABIT * heights[-habit] if is_habit else LEAST_WHEN_IDLE * heights[0])


def local_level(level: Floats) -> Floats:
    """A line through the level that follows its steps and slow moves, but not its brief departures."""
    means = np.pad(_blocks(level, LOCAL_ROWS).mean(axis=1), 2, mode="reflect")
    return _through(median_of_five(*(means[k:][: len(means) - 4] for k in range(5))), LOCAL_ROWS, len(level))


def uneven_noise(level: Floats, least: float) -> Floats | None:
    """The typical change near each row, on its noisier side, plus `least`; None if it hardly varies."""
    if len(level) < 10 * NOISE_ROWS:
        return None
    changes = np.sort(_blocks(np.abs(np.diff(level)), NOISE_ROWS), axis=1)
    noise = np.pad(changes[:, : NOISE_ROWS * 7 // 8].mean(axis=1), 1, mode="edge") + least
    noise = np.maximum(np.maximum(noise[:-2], noise[2:]), noise[1:-1])
    calm, loud = np.quantile(noise, [0.1, 0.9])
    return _through(noise, NOISE_ROWS, len(level)) if loud > UNEVEN * calm else None


def kind_of_noise(level: Floats) -> tuple[bool, bool]:
    """Whether a row says nothing of the next, and whether even ordinary rows show a heavy tail."""
    off = level[: 2**15] - local_level(level[: 2**15])
    usual, far = np.quantile(np.abs(off - np.median(off)), [0.8, 0.975])
    return abs(_memory(off)) <= MEMORY + 2.5 / math.sqrt(len(off)), bool(far > HEAVY_BULK * usual)


def is_waveform(values: Floats) -> bool:
    """Whether the signal is sampled so finely that it moves smoothly, as a heartbeat or a vibration does."""
    return _memory(np.diff(values[: 2**15])) > SMOOTH


def _memory(values: Floats) -> float:
    """The correlation of neighbours, without the pull of outliers."""
    low, high = np.quantile(values, [0.05, 0.95])
    tame = (np.clip(values, low, high) - low) / (high - low or 1)
    tame -= tame.mean()
    return float(tame[1:] @ tame[:-1] / (tame @ tame or 1))


def _blocks(values: Floats, rows: int) -> Floats:
    return values[: len(values) // rows * rows].reshape(-1, rows)


def _through(heights: Floats, rows: int, length: int) -> Floats:
    """A line through the middles of blocks of `rows`."""
    return np.interp(np.arange(length), (np.arange(len(heights)) + 0.5) * rows - 0.5, heights)
