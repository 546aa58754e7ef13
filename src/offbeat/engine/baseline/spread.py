"""How far healthy rows stray: by the level of the season, and by the place in it."""

import numpy as np

from offbeat.core.arrays import Floats, Ints, thinned
from offbeat.engine.baseline.robust import medians, quantiles

KNOTS = 8
"""The spread is measured at so many levels of the season ..."""
PARTS = 24
"""... and in so many parts of its cycle."""
OF_PEAK = 0.05
"""Where the season goes beyond those levels, as for a nightly job, the spread grows by this share of that."""
LARGE = 5.0
"""A row is large if it is this many spreads from what was expected."""
ROUTINE_SHARE, FEWEST_ROUTINES = 1 / 3, 4
"""Large rows are routine in a part of the cycle if they come in this share of the cycles, and this many."""


def spread_of(residuals: Floats, reach: float = 2.5) -> float:
    """The standard deviation, if the residuals are bell-shaped. The largest of them do not move it."""
    sizes = np.abs(thinned(residuals))
    sizes = sizes[~np.isnan(sizes)]
    return 1.28 * float(np.minimum(sizes, reach * quantiles(sizes, 0.7)[0]).mean()) if len(sizes) else 0.0


def resolution_of(values: Floats) -> float:
    """The step to which the values are rounded or counted; 0 if they are not, or show it only once."""
    steps = np.abs(np.diff(values[-(2**16) :]))
    steps = steps[steps > 0]
    return float(steps.min()) if len(steps) and np.count_nonzero(steps < 1.01 * steps.min()) > 2 else 0.0


def by_level(residuals: Floats, season: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Levels of the season, rising, and the spread at each."""
    residuals, season, values = thinned(residuals, 4096), thinned(season, 4096), thinned(values, 4096)
    whole = spread_of(residuals)
    order = np.argsort(season, kind="stable")
    order = order[~np.isnan(residuals[order])]
    if (rows := len(order) // KNOTS) < 2 or not season.any():
        return np.zeros(KNOTS), np.full(KNOTS, whole)
    groups = order[np.arange(KNOTS * rows) * len(order) // (KNOTS * rows)].reshape(KNOTS, rows)
    sizes = np.sort(np.abs(residuals[groups]), axis=1)
    spreads = 1.28 * np.minimum(sizes, 2.5 * sizes[:, int(0.7 * rows), None]).mean(axis=1)
    # Where nearly all values are one, as in a ratio of few requests, the rare others are the noise.
    is_sparse = (values[groups] == medians(values[groups])[:, None]).mean(axis=1) > 0.75
    sparse = is_sparse * sizes[:, -max(3, rows // 100) :].min(axis=1) / 3
    return season[groups[:, rows // 2]], np.maximum(_drawn_towards(whole, spreads, rows), sparse)


def by_place(residuals: Floats, spreads: Floats, slots: Ints, cycle: int) -> tuple[Floats, Floats]:
    """For each part of the cycle: a factor for its noise, and the least spread of a routine, or 0."""
    known = np.flatnonzero(~np.isnan(residuals))[-(2**17) :]
    if cycle < 2 or len(known) < FEWEST_ROUTINES * min(cycle, PARTS):
        return np.ones(PARTS), np.zeros(PARTS)
    sizes, parts = np.abs(residuals[known] / spreads[known]), part_of(slots[known], cycle)
    rows = np.bincount(parts, minlength=PARTS)
    noise = np.bincount(parts, np.minimum(sizes, 3), PARTS) / np.maximum(rows, 1)
    noise = _drawn_towards(1.0, noise / (np.minimum(sizes, 3).mean() or 1), rows / 2)
    return noise, _routines(
        np.abs(residuals[known]) * (sizes > LARGE * noise[parts]), parts, slots[known] // cycle
    )


def part_of(slots: Ints, cycle: int) -> Ints:
    return slots % cycle * PARTS // cycle


def _drawn_towards(whole: float, own: Floats, rows: Floats | int) -> Floats:
    """As far as chance alone would make so many rows differ from the whole."""
    if not whole:
        return own
    ratios, chance = np.log(np.maximum(own / whole, 1 / 30)) * (np.asarray(rows) > 0), 1 / np.maximum(rows, 1)
    real = max(np.mean(ratios**2 - chance * (np.asarray(rows) > 0)), 0)
    return whole * np.exp(ratios * real / (real + chance))


def _routines(sizes: Floats, parts: Ints, cycles: Ints) -> Floats:
    large = np.flatnonzero(sizes)
    if len(large) < FEWEST_ROUTINES:
        return np.zeros(PARTS)
    numbers, rows = np.unique(cycles, return_inverse=True)
    peaks = np.zeros((PARTS, len(numbers)))
    np.maximum.at(peaks, (parts[large], rows[large]), sizes[large])
    # Lesser bursts all over the cycle must not hide the routine of its largest ones.
    largest = peaks * (3 * peaks > np.median(peaks.max(axis=0)))
    return np.maximum(_recurring(peaks), _recurring(largest))


def _recurring(peaks: Floats) -> Floats:
    """`peaks` is (PARTS, cycles)."""
    cycles = peaks.shape[1]
    nearby, wider = (
        np.max([np.roll(peaks, k, axis=0) for k in range(-reach, reach + 1)], axis=0) for reach in (1, 2)
    )
    shares = (wider > 0).mean(axis=1)
    elsewhere = np.quantile(shares, 0.3)
    chance = elsewhere + 4 * np.sqrt((elsewhere + 0.1 / cycles) / cycles)
    is_routine = shares >= max(ROUTINE_SHARE, FEWEST_ROUTINES / cycles, chance)
    return np.where(is_routine & nearby.any(axis=1), medians(np.where(wider > 0, wider, np.nan)) / 2, 0)
