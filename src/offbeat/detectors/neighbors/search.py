"""The distance from each window to its nearest references, for each channel alone and for all together."""

import numpy as np

from offbeat.core.arrays import Bools, Floats32, Ints
from offbeat.core.compiled import kernel
from offbeat.detectors.neighbors.lanes import WIDTH, if_less, load, repeat, store

ERAS = 32
"""References are cut, in time order, into this many eras, and each era offers only its nearest."""


def nearest(
    queries: Floats32,
    query_starts: Ints,
    references: Floats32,
    reference_starts: Ints,
    varied: Bools,
    apart: int,
    rank: int,
) -> Floats32:
    """The squared distance from each query to the `rank`-th nearest era, shaped (groups, queries).

    Descriptions are (channels, windows, features), and starts ascend. The groups are the channels and, if
    there are several, a last one in which the squared distances of the `varied` ones add up.
    References that start less than `apart` rows from a query are passed over. If that leaves fewer than
    `rank` eras, the farthest counts.
    """
    channels, count, features = queries.shape
    groups = channels + (channels > 1)
    found = np.empty((groups, count), np.float32)
    scratch = _aligned_rows(1 + features + rank + (len(reference_starts) if groups > 1 else 0))
    offsets, tile = scratch[:1], scratch[1 : 1 + features]
    ranked, together = scratch[1 + features : 1 + features + rank], scratch[1 + features + rank :]
    _search(
        queries,
        query_starts,
        references,
        reference_starts,
        varied,
        apart,
        offsets,
        tile,
        ranked,
        together,
        found,
    )
    return found


@kernel
def _search(
    queries: Floats32,
    query_starts: Ints,
    references: Floats32,
    reference_starts: Ints,
    varied: Bools,
    apart: int,
    offsets: Floats32,
    tile: Floats32,
    ranked: Floats32,
    together: Floats32,
    found: Floats32,
) -> None:
    channels, count, features = queries.shape
    groups, rank, total = len(found), len(ranked), len(reference_starts)
    eras = min(ERAS, total)
    # A lane is a query, so nothing is ever summed across a vector. Differences are taken directly: the
    # dot-product form would lose the small distances of deterministic signals to rounding.
    zero, far, reach = repeat(0.0), repeat(np.inf), repeat(float(apart) ** 2)

    for first in range(0, count, WIDTH):
        used = min(WIDTH, count - first)
        origin = query_starts[first]
        clash_from, clash_to = origin - apart, query_starts[first + used - 1] + apart
        for lane in range(used):
            offsets[0, lane] = query_starts[first + lane] - origin
        for one in range(len(together)):
            store(together, one, zero)

        for group in range(groups):
            if group < channels:
                for lane in range(used):
                    for feature in range(features):
                        tile[feature, lane] = queries[group, first + lane, feature]
            for place in range(rank):
                store(ranked, place, far)
            for era in range(eras):
                best, end = far, (era + 1) * total // eras
                for one in range(era * total // eras, end, 2):  # two references share each load of the tile
                    two = min(one + 1, end - 1)
                    if group == channels:
                        to_one, to_two = load(together, one), load(together, two)
                    else:
                        to_one = to_two = zero
                        for feature in range(features):
                            values = load(tile, feature)
                            off_one = values - repeat(references[group, np.uint64(one), feature])
                            off_two = values - repeat(references[group, np.uint64(two), feature])
                            to_one = to_one + off_one * off_one
                            to_two = to_two + off_two * off_two
                        if groups > 1 and varied[group]:
                            sum_one, sum_two = load(together, one) + to_one, load(together, two) + to_two
                            store(together, one, sum_one)
                            store(together, two, sum_two)
                    if reference_starts[two] > clash_from and reference_starts[one] < clash_to:
                        lag = load(offsets, 0) - repeat(reference_starts[one] - origin)
                        to_one = if_less(lag * lag, reach, far, to_one)
                        lag = load(offsets, 0) - repeat(reference_starts[two] - origin)
                        to_two = if_less(lag * lag, reach, far, to_two)
                    nearer = if_less(to_one, to_two, to_one, to_two)
                    best = if_less(nearer, best, nearer, best)
                for place in range(rank):  # an insertion sort in every lane
                    held = load(ranked, place)
                    store(ranked, place, if_less(best, held, best, held))
                    best = if_less(best, held, held, best)

            for lane in range(used):
                place = rank - 1
                while place > 0 and ranked[place, lane] == np.inf:
                    place -= 1
                found[group, first + lane] = ranked[place, lane]


def _aligned_rows(count: int) -> Floats32:
    """Zeros, WIDTH wide, that start on a cache line: a vector that straddles two loads at half speed."""
    spare = np.zeros((count + 1) * WIDTH, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + count * WIDTH].reshape(count, WIDTH)
