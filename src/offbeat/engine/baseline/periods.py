"""A channel's own period, such as a machine's beat."""

import numpy as np

from offbeat.core.arrays import Floats, Ints, imputed, running_total
from offbeat.engine.baseline.robust import FEWEST_CYCLES, quantiles
from offbeat.engine.rows.clock import EMPTIEST_GRID

REPEATS = 0.7
"""A lag is a period when values that far apart differ by under this share of what nearby lags give."""
FEWEST_BURSTS = 5
"""Short episodes at even steps make a season only if there are this many."""


def own_period(values: Floats, slots: Ints) -> int:
    """The lag at which the series best repeats itself, or 0."""
    if (size := int(np.ptp(slots)) + 1) != len(values) and size <= EMPTIEST_GRID * len(values):
        grid = np.full(size, np.nan)
        grid[slots - slots.min()] = values
        values = grid
    low, high = quantiles(values, 0.05, 0.95)
    centred = np.clip(imputed(values), 2 * low - high, 2 * high - low) if high > low else imputed(values)
    centred -= centred.mean()
    longest = len(centred) // FEWEST_CYCLES
    if longest < 4 or not centred.any():
        return 0
    left = _relative_differences(centred / np.abs(centred).max(), longest)
    # Multiples of a period repeat as well as it does, so take the first dip that is nearly the deepest.
    first = int(np.argmax(left * REPEATS <= left.min() + 1e-4))
    period = first + int(left[first : first * 3 // 2 + 1].argmin())
    is_doubtful = period * FEWEST_BURSTS > len(centred) and _is_bursty(centred, period)
    return 0 if left[period] > REPEATS or is_doubtful else period


def _relative_differences(centred: Floats, longest: int) -> Floats:
    """For each lag, the mean squared difference at it, as a share of that at the lags around it."""
    size, reach = len(centred), longest * 3 // 2 + 1
    unit = 1 << max((size + reach).bit_length() - 4, 0)
    padded = -(-(size + reach) // unit) * unit
    spectrum = np.fft.rfft(centred, padded)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[:reach]
    energy = running_total(centred**2)
    squares = energy[::-1][:reach] + energy[-1] - energy[:reach] - 2 * products
    difference = np.maximum(squares, 0) / (size - np.arange(reach))
    total, lags = running_total(difference), np.arange(2, longest + 1)
    low, high = (lags + 1) // 2, lags * 3 // 2 + 1
    return np.append([1, 1], (difference[lags] + 1e-9) / ((total[high] - total[low]) / (high - low) + 1e-9))


def _is_bursty(grid: Floats, period: int) -> bool:
    """Whether all that repeats is one short part of the period, as when a fault comes back at even steps."""
    shape = np.median(grid[: len(grid) // period * period].reshape(-1, period), axis=0)
    parts = np.array([np.median(part) for part in np.array_split(shape, min(period, 32))])
    away = np.abs(parts - np.median(parts))
    return bool(np.mean(away > away.max() / 4) < 1 / 4)
