"""Operating modes: levels that a channel keeps coming back to, such as a machine that is on or off."""

import numpy as np

from offbeat.core.arrays import Floats, Ints, thinned

MOST_MODES = 4
LEAST_SHARE = 0.1
"""A mode holds this share of the rows ..."""
FEWEST_VISITS = 4
"""... and is entered this many times ..."""
SHORTEST_VISIT = 3
"""... typically for this many rows. Counts change faster."""


def find_modes(values: Floats) -> Floats:
    """Their levels, rising; none if the channel has only one."""
    known = values[~np.isnan(values)]
    ordered = np.sort(thinned(known))
    percentiles = ordered[np.arange(1, 100) * len(ordered) // 100]
    levels = np.array([np.median(cluster) for cluster in _clusters(percentiles)])
    if not 2 <= len(levels) <= MOST_MODES:
        return np.empty(0)
    modes = nearest_mode(known, levels)
    starts = np.flatnonzero(np.diff(modes, prepend=-1))
    lengths = np.diff(starts, append=len(modes))
    visits = np.bincount(modes[starts[lengths >= SHORTEST_VISIT]], minlength=len(levels))
    return levels if visits.min() >= FEWEST_VISITS and np.median(lengths) >= SHORTEST_VISIT else np.empty(0)


def nearest_mode(values: Floats, levels: Floats) -> Ints:
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, np.nan_to_num(values))


def _clusters(percentiles: Floats) -> list[Floats]:
    """Split where a few percent of the rows cross more distance than those on either side cover."""
    least, crossing = round(100 * LEAST_SHARE) - 2, 4
    if len(percentiles) < 2 * least + crossing:
        return [percentiles]
    jumps = (percentiles[crossing:] - percentiles[:-crossing])[least - 1 : 1 - least]
    cut = least + int(jumps.argmax())
    sides = _clusters(percentiles[:cut]), _clusters(percentiles[cut + crossing - 1 :])
    widths = sum(side[-2] - side[1] for side in (sides[0][-1], sides[1][0]))
    return sides[0] + sides[1] if jumps.max() > widths else [percentiles]
