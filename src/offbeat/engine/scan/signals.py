"""The signals that are scanned. Each is about 0 for a healthy row, and is kept as a running total.

The totals are whole numbers, so a window's sum is exact wherever the totals began.
"""

from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints, thinned
from offbeat.core.compiled import kernel
from offbeat.engine.baseline.robust import quantiles
from offbeat.engine.rows.rows import ORDINARY, PLANNED, SHORTEST_GAP, Records

LEVEL, NOISE, RELATION, JOINT, SCORE, STUCK, BLANK, PAUSE = range(8)
"""What a candidate departs in. The last three are runs, which are measured by their length."""
KINDS = "level", "noise", "relation", "joint", "score", "stuck", "blank", "pause"
TICKS = 1024
"""A total counts in steps of one part in so many."""
FARTHEST = 1e7
"""No signal goes further than this."""
RELATED = 0.5
"""A channel has a relation when the others explain this share of its variance."""

SIGNAL = np.dtype(
    [
        ("kind", "i8"),
        ("channel", "i8"),
        ("centre", "f8"),
        ("unit", "f8"),  # for a level, the standard residual that few rows pass
        ("last", "f8"),  # a level's latest standard residual
    ]
)
EXPECTED, SPREAD = range(2)
"""The last axis of a baseline's array."""


def standard_residuals(values: Floats, baseline: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip((values - baseline[..., EXPECTED]) / baseline[..., SPREAD], -FARTHEST, FARTHEST)


def signals_of(standard: Floats, grains: Floats, scores: Floats) -> tuple[Records, Floats]:
    """The signals for these standard residuals (rows, channels), and each relation's weights on them.

    First come the channels' levels, then their noise, their relations, their joint move, and the score.
    """
    width = standard.shape[1]
    related, weights = _relations(standard)
    signals = np.zeros(2 * width + len(related) + 2, SIGNAL)
    signals["kind"] = np.repeat([LEVEL, NOISE, RELATION, JOINT, SCORE], [width, width, len(related), 1, 1])
    signals["channel"][:-2] = [*range(width), *range(width), *related]
    for level, noise, column, grain in zip(signals, signals[width:], standard.T, grains, strict=False):
        level["unit"] = max(quantiles(np.abs(thinned(column)), 0.95)[0], 1)
        noise["unit"] = max(quantiles(np.abs(np.diff(column[-(2**16) :])), 0.75)[0], grain, 0.01)
    low, middle, high = quantiles(scores, 0.16, 0.5, 0.84)
    # Distances have a meaningful zero, and what stands out is a multiple of their usual size.
    usual = abs(middle) if high == low else min(max(abs(middle), high - low), 6 * (high - low))
    signals[-1]["centre"], signals[-1]["unit"] = middle, usual or 1
    return signals, weights


def _relations(standard: Floats) -> tuple[Ints, Floats]:
    """The channels that move with others, and for each the weights that leave what those do not explain."""
    rows, width = standard.shape
    none = np.empty(0, np.int64), np.zeros((0, width))
    if width < 2 or rows < 10 * width:
        return none
    sample = np.nan_to_num(thinned(standard))
    sample = np.clip(sample, *np.quantile(sample, [0.02, 0.98], axis=0))
    scale = sample.std(axis=0)
    if len(moving := np.flatnonzero(scale > 0.1)) < 2:
        return none
    precision = np.linalg.inv(np.corrcoef(sample[:, moving].T) + 5e-3 * np.eye(len(moving)))
    related = np.flatnonzero(1 / precision.diagonal() < 1 - RELATED)
    weights = np.zeros((len(related), width))
    weights[:, moving] = (precision / np.sqrt(precision.diagonal())[:, None] / scale[moving])[related]
    return moving[related], weights


@kernel
def add_rows(
    first: int,
    stop: int,
    places: Any,
    values: Floats,
    baseline: Floats,
    signals: Any,
    weights: Floats,
    totals: Ints,
) -> None:
    """Carry `totals` on over these rows. Its last line counts the rows since the last long pause."""
    width = values.shape[1]
    for row in range(first, stop):
        place, energy, largest = places[row], 0.0, 0.0
        for c in range(width):
            level, noise = signals[c], signals[width + c]
            residual = (values[row, c] - baseline[row, c, EXPECTED]) / baseline[row, c, SPREAD]
            roughness = 0.0
            if residual == residual and place.occasion != PLANNED:
                residual = min(max(residual, -FARTHEST), FARTHEST)
                roughness = min(np.sqrt(abs(residual - level.last) / noise.unit), 2.0) - 0.77
                share = min(abs(residual) / level.unit, 4.0) ** 2
                energy, largest = energy + share, max(largest, share)
            else:
                residual = level.last if abs(level.last) < level.unit else 0.0
            level.last = residual
            totals[c, row + 1] = totals[c, row] + int(residual * TICKS)
            totals[width + c, row + 1] = totals[width + c, row] + int(roughness * TICKS)
        for k in range(len(weights)):
            unexplained = 0.0
            for c in range(width):
                reach = 2 * signals[c].unit
                unexplained += weights[k, c] * min(max(signals[c].last, -reach), reach)
            totals[2 * width + k, row + 1] = totals[2 * width + k, row] + int(unexplained * TICKS)
        joint, score = len(signals) - 2, len(signals) - 1
        together = np.sqrt(max(energy - largest, 0.0)) - signals[joint].centre
        totals[joint, row + 1] = totals[joint, row] + int(together * TICKS)
        above = (place.score - signals[score].centre) / signals[score].unit
        above = min(max(above, -FARTHEST), FARTHEST) if above == above and place.occasion == ORDINARY else 0.0
        totals[score, row + 1] = totals[score, row] + int(above * TICKS)
        totals[-1, row + 1] = 1 if place.absent > SHORTEST_GAP or place.restarts else totals[-1, row] + 1
