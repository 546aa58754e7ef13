"""Medians and scales that pass over NaN, and that faults do not move."""

import numpy as np

from offbeat.core.arrays import Floats, Ints, imputed, thinned
from offbeat.core.compiled import kernel

NEIGHBOURS = 10
"""A season is the median of this many other cycles, so up to four of them may be faulty."""
FEWEST_CYCLES = 3
"""With two cycles that differ, nobody can say which one is wrong."""


def medians(table: Floats) -> Floats:
    """Of each row's known values, or NaN. `np.nanmedian` is slower, and warns of an empty row."""
    ordered = np.sort(table, axis=1)
    if not np.isnan(ordered[:, -1]).any():
        return (ordered[:, (table.shape[1] - 1) // 2] + ordered[:, table.shape[1] // 2]) / 2
    count, rows = np.isfinite(table).sum(axis=1), np.arange(len(table))
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def quantiles(values: Floats, *shares: float) -> list[float]:
    """Of an even sample of the known values; zeros if there are none."""
    ordered = np.sort(thinned(values, 4096))
    count = int(ordered.searchsorted(np.nan))
    return [float(ordered[round(share * (count - 1))]) if count else 0.0 for share in shares]


def in_blocks(values: Floats, length: int) -> Floats:
    """A row for each block. The last is made whole with rows of the one before it."""
    whole = len(values) // length * length
    blocks = values[:whole].reshape(-1, length)
    return blocks if whole == len(values) else np.vstack([blocks, values[-length:]])


def running_level(values: Floats, length: int, blocks: int = 5, trailing: bool = False) -> Floats:
    """The median of the medians of the nearest blocks of rows, or of the earlier ones. It keeps steps."""
    length = max(min(length, len(values) // 2), 1)
    levels = imputed(medians(in_blocks(values, length)))
    blocks = min(blocks, len(levels))
    first = np.clip(np.arange(len(levels)) - (blocks if trailing else blocks // 2), 0, len(levels) - blocks)
    smooth = medians(levels[first[:, None] + np.arange(blocks)])
    return np.interp(np.arange(len(values)), (np.arange(len(levels)) + 0.5) * length - 0.5, smooth)


def drift_of(values: Floats, slots: Ints, cycle: int = 1) -> tuple[float, Floats]:
    """The first rise per slot, and the trend at each row: one line, or two if the slope clearly changes.

    A slope is shared by most of its part of the series. A step, which only one place shows, is no drift.
    """
    count = min(len(values) // cycle, 12) if len(values) >= 4 * cycle else 12
    if (part := len(values) // count // cycle * cycle or len(values) // count) < 2:
        return 0.0, np.zeros(len(values))
    parts = np.sort(values[-count * part :].reshape(count, part)[:, :: part // 1024 | 1], axis=1)
    levels = (
        medians(parts)
        if cycle == 1 or np.isnan(parts[:, -1]).any()
        else parts[:, len(parts.T) // 8 : len(parts.T) - len(parts.T) // 8].mean(axis=1)
    )
    middles = slots[-count * part :][part // 2 :: part] - slots[0]
    slopes = np.nan_to_num(np.diff(levels) / np.maximum(np.diff(middles), 1))
    for turn in range(3, 7) if count == 12 and part >= cycle else ():
        early, late = slopes[:turn], slopes[turn + 2 :]
        first, change = float(early.mean()), late.mean() - early.mean()
        if abs(change) > 2 * max(np.ptp(early), np.ptp(late)):
            onset = middles[-1] - (levels[-1] - levels[0] - first * (middles[-1] - middles[0])) / change
            if middles[turn] <= onset <= middles[turn + 2]:
                return first, first * (slots - slots[0]) + change * np.maximum(slots - slots[0] - onset, 0)
    slopes.sort()
    slope = float(np.median(slopes)) if slopes[count // 5] > 0 or slopes[-1 - count // 5] < 0 else 0.0
    return slope, slope * (slots - slots[0])


def folded(values: Floats, slots: Ints, period: int) -> tuple[Floats, Ints, Ints]:
    """A table with a row for each cycle that has values, the cycles' numbers, and each value's cell."""
    numbers = slots // period
    phases = slots - numbers * period
    first, last = int(numbers.min()), int(numbers.max())
    if last - first < len(slots):
        is_used = np.bincount(numbers - first) > 0
        cycles, rows = first + np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[numbers - first]
    else:
        cycles, rows = np.unique(numbers, return_inverse=True)
    table, cells = np.full(len(cycles) * period, np.nan), rows * period + phases
    table[cells] = values
    return table.reshape(-1, period), cycles, cells


@kernel
def neighbour_medians(cycles: Floats, lookahead: bool, usual: Floats) -> None:
    """Fill `usual`, which has one row more, with the median of each cycle's neighbours at each phase.

    Without `lookahead` the neighbours are the earlier cycles, once there are enough.
    """
    count, period = cycles.shape
    ordered = np.empty((NEIGHBOURS + 1, period))
    for cycle in range(count + 1):
        stop = min(max(cycle + NEIGHBOURS // 2, NEIGHBOURS) + 1, count)
        first = max(stop - NEIGHBOURS - 1, 0)
        if cycle == count or (not lookahead and cycle >= FEWEST_CYCLES):
            first, stop = max(cycle - NEIGHBOURS, 0), cycle
        used = 0
        for other in range(first, stop):
            if other != cycle:  # an insertion sort of all phases at once, with the unknown last
                for phase in range(period):
                    value = cycles[other, phase]
                    ordered[used, phase] = value if value == value else np.inf
                for place in range(used, 0, -1):
                    lower, upper = ordered[place - 1], ordered[place]
                    for phase in range(period):
                        a, b = lower[phase], upper[phase]
                        lower[phase], upper[phase] = (a if a < b else b), (b if a < b else a)
                used += 1
        for phase in range(period):
            known = used
            while known and ordered[known - 1, phase] == np.inf:
                known -= 1
            middle = (ordered[(known - 1) // 2, phase] + ordered[known // 2, phase]) / 2
            usual[cycle, phase] = middle if known else np.nan
