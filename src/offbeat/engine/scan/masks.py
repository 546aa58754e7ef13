"""The rows that are left out when measuring what is ordinary, so that one fault does not hide another."""

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Bools, Floats, Ints, runs
from offbeat.engine.baseline.robust import quantiles

MASKED_SPELLS = 6
"""So many of a channel's longest spells away from its level are masked, and its outliers."""
CLEAR, FAR = 1.5, 12.0
"""Outliers start at a peak that is CLEAR times the next lower one, or FAR times what most rows reach."""
MOST_OUTLIERS = 0.025
"""What is in a larger share of the rows is the channel's habit."""


def fault_mask(standard: Floats, away: Bools) -> Bools:
    """From a channel's standard residuals, and the rows for which its level waited."""
    jumps = np.diff(standard, prepend=np.nan)
    mask = np.isnan(standard) | _outliers(np.abs(standard), 1) | _outliers(np.abs(jumps), 2)
    starts, stops = runs(away)
    for k in np.argsort(starts - stops, kind="stable")[:MASKED_SPELLS].tolist():
        mask[max(starts[k] - 8, 0) : stops[k]] = True
    return mask if mask.mean() < 0.7 else np.isnan(standard)


def running_counts(masks: list[Bools]) -> NDArray[np.int32]:
    """Of each channel's masked rows, and last of those masked in any."""
    counts = np.zeros((len(masks) + 1, len(masks[0]) + 1), np.int32)
    np.cumsum([*masks, np.any(masks, axis=0)], axis=1, out=counts[:, 1:])
    return counts


def _outliers(sizes: Floats, rows_each: int) -> Bools:
    """The few stretches that stand clear of all the others. A spike shows in `rows_each` of the sizes."""
    usual = max(quantiles(sizes, 1 - 1.6 * MOST_OUTLIERS * rows_each)[0], 1)
    starts, stops = runs(sizes > usual)
    peaks = np.fmax.reduceat(sizes, starts) if len(starts) else np.empty(0)
    ordered, edges = np.sort(np.append(peaks, usual)), np.zeros(len(sizes) + 1, np.int8)
    gaps = np.flatnonzero((ordered[1:] > CLEAR * ordered[:-1]) | (ordered[1:] > FAR * usual))
    for gap in gaps[:8].tolist():
        is_clear = peaks > ordered[gap]
        is_rare = np.count_nonzero(sizes >= ordered[gap + 1]) <= MOST_OUTLIERS * rows_each * len(sizes) + 2
        if is_rare and not _keeps_a_beat(starts[is_clear]):
            edges[starts[is_clear]], edges[stops[is_clear]] = 1, -1
            break
    return np.cumsum(edges[:-1], dtype=np.int8).view(bool)


def _keeps_a_beat(rows: Ints) -> bool:
    """Such as a heart's, or a memory that is freed when it is full: many, at about even steps."""
    apart = np.diff(rows)
    apart = apart[apart > apart.mean() / 3] if len(apart) else apart
    short, long = quantiles(apart.astype(float), 0.25, 0.75)
    return len(apart) >= 8 and long < 1.2 * short
