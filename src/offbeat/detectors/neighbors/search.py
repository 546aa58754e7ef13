"""The distance from each window to its nearest references, for each channel alone and for all together."""

import numpy as np

from offbeat.arrays import Floats32, Ints
from offbeat.compiled import kernel
from offbeat.detectors.neighbors.lanes import WIDTH, if_less, load, repeat, store

ERAS = 32
"""References are cut, in time order, into this many eras, and each era offers only its nearest."""


@kernel
def nearest(
    queries: Floats32,
    query_starts: Ints,
    references: Floats32,
    reference_starts: Ints,
    weights: Floats32,
    apart: int,
    rank: int,
) -> Floats32:
    """The squared distance from each query to the `rank`-th nearest era, shaped (groups, queries).

    Descriptions are (channels, windows, features), and starts ascend. The groups are the channels and, if
    there are several, a last one in which the channels' squared distances add up by their `weights`.
    References that start less than `apart` rows from a query are passed over. If that leaves fewer than
    `rank` eras, the farthest counts.
    """
    channels, count, features = queries.shape
    groups = channels + (channels > 1)
    total = len(reference_starts)
    eras = min(ERAS, total)
    found = np.empty((groups, count), np.float32)
    # A lane is a query, so nothing is ever summed across a vector. Differences are taken directly: the
    # dot-product form would lose the small distances of deterministic signals to rounding.
    tile = np.zeros((channels * features, WIDTH), np.float32)
    offsets = np.zeros((1, WIDTH), np.float32)
    together = np.empty((total // eras + 2, WIDTH), np.float32)
    ranked = np.empty((groups * rank, WIDTH), np.float32)
    zero, far, reach = repeat(0.0), repeat(np.inf), repeat(float(apart) ** 2)

    for first in range(0, count, WIDTH):
        used = min(WIDTH, count - first)
        origin = query_starts[first]
        clash_from, clash_to = origin - apart, query_starts[first + used - 1] + apart
        for lane in range(used):
            offsets[0, lane] = query_starts[first + lane] - origin
        for channel in range(channels):
            for lane in range(used):
                for feature in range(features):
                    tile[channel * features + feature, lane] = queries[channel, first + lane, feature]
        ranked[:] = np.inf

        for era in range(eras):
            begin, end = era * total // eras, (era + 1) * total // eras
            if groups > 1:
                together[:] = 0
            for group in range(groups):
                best = far
                for one in range(begin, end, 2):  # two references share each load of the tile
                    two = min(one + 1, end - 1)
                    if group == channels:
                        to_one, to_two = load(together, one - begin), load(together, one - begin + 1)
                    else:
                        to_one = to_two = zero
                        for feature in range(features):
                            values = load(tile, group * features + feature)
                            off_one = values - repeat(references[group, np.uint64(one), feature])
                            off_two = values - repeat(references[group, np.uint64(two), feature])
                            to_one = to_one + off_one * off_one
                            to_two = to_two + off_two * off_two
                        if groups > 1:
                            weight, row = repeat(weights[group]), one - begin
                            store(together, row, load(together, row) + weight * to_one)
                            store(together, row + 1, load(together, row + 1) + weight * to_two)
                    if reference_starts[two] > clash_from and reference_starts[one] < clash_to:
                        lag = load(offsets, 0) - repeat(reference_starts[one] - origin)
                        to_one = if_less(lag * lag, reach, far, to_one)
                        lag = load(offsets, 0) - repeat(reference_starts[two] - origin)
                        to_two = if_less(lag * lag, reach, far, to_two)
                    nearer = if_less(to_one, to_two, to_one, to_two)
                    best = if_less(nearer, best, nearer, best)
                for place in range(group * rank, (group + 1) * rank):  # an insertion sort in every lane
                    held = load(ranked, place)
                    store(ranked, place, if_less(best, held, best, held))
                    best = if_less(best, held, held, best)

        for group in range(groups):
            for lane in range(used):
                place = (group + 1) * rank - 1
                while place > group * rank and ranked[place, lane] == np.inf:
                    place -= 1
                found[group, first + lane] = ranked[place, lane]
    return found
