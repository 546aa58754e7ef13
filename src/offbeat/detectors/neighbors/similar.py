"""The normal stretch that is most like an anomalous one."""

import numpy as np

from offbeat.core.arrays import Floats, running_total
from offbeat.core.windows import around, distance_profile

SEARCH_ROWS = 2**15
"""It is sought among this many rows, the nearest in time, or eight times its length."""
CONTEXT = 16
"""The rows on each side that are compared too: half the stretch's length, and at least this many."""
INSIDE = 0.2
"""The weight of the stretch's own rows against those beside it, since they are the ones in doubt."""
USUAL = 0.9
"""This share of the candidates, those with the lowest scores, count as normal."""


def most_similar_normal(
    x: Floats, start: int, stop: int, *, normal: Floats, normal_scores: Floats, same_series: bool
) -> Floats:
    """The stretch of `normal` most like `x[start:stop]`, or its medians where none fits.

    If `same_series`, `normal` is the start of `x`, and the stretch cannot stand in for itself.
    """
    margin = max((stop - start) // 2, CONTEXT)
    first, last = max(start - margin, 0), min(stop + margin, len(x))
    near = (start, stop) if same_series else (len(normal), len(normal))
    searched = around(*near, max(SEARCH_ROWS, 8 * (last - first)), len(normal))
    values, scores = normal[searched], normal_scores[searched]
    usual = values[scores <= np.quantile(scores, USUAL)]

    candidates = np.arange(len(values) - (last - first) + 1) + start - first
    if same_series:
        candidates = candidates[np.abs(candidates + searched.start - start) >= stop - start]
    if not len(candidates):
        return np.tile(np.median(usual, axis=0), (stop - start, 1))
    sums = running_total(scores)
    oddness = sums[candidates + stop - start] - sums[candidates]
    candidates = candidates[oddness <= np.quantile(oddness, USUAL)]

    # Cut to the usual range, a huge fault does not simply draw the match to the highest values.
    low, high = usual.min(axis=0), usual.max(axis=0)
    scale = np.where(high > low, high - low, 1)
    searched_in, wanted = ((np.clip(rows, low, high) - low) / scale for rows in (values, x[first:last]))
    whole = distance_profile(searched_in, wanted)[candidates - (start - first)]
    inside = distance_profile(searched_in, wanted[start - first : stop - first])[candidates]
    best = candidates[(whole - (1 - INSIDE) * inside).argmin()]
    return values[best : best + stop - start].copy()
