"""The reference windows of one description at one length, and how far other windows are from them."""

import numpy as np

from offbeat.core.arrays import Floats, Floats32, Ints
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.curves import stride
from offbeat.detectors.neighbors.descriptions import Description
from offbeat.detectors.neighbors.lanes import WIDTH
from offbeat.detectors.neighbors.search import nearest

MOST_PER_ROW = 128
"""References for each row of a window, at most. Short windows come in fewer kinds."""
SHARED = 4096
"""Up to four channels share so many references, since more hardly help where channels add their evidence."""
BLOCK_WINDOWS = 8192
"""How many windows, of all channels, are described at once, so that their features stay in the cache."""


def spread_out(total: int, count: int) -> Ints:
    """Up to `count` ascending numbers below `total`, one from each equal part.

    Its place in the part is fixed but looks random, since even spacing would fall into step with a period.
    """
    if total <= count:
        return np.arange(total)
    mixed = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    edges = np.arange(count + 1) * total // count
    return edges[:-1] + ((mixed >> np.uint64(11)) / 2.0**53 * np.diff(edges)).astype(np.int64)


class Lookup:
    """Takes its references from the first `known` of `rows`."""

    def __init__(
        self, rows: Floats, known: int, channels: Channels, description: Description, length: int, rank: int
    ) -> None:
        self._length, self._rank, self._varied = length, rank, channels.varied
        # In few rows, a window may have to be matched with one that overlaps it in part.
        self._apart = min(length, (known - length) // 3)
        most = min(description.references, MOST_PER_ROW * length, SHARED // min(self._varied.sum(), 4))
        self._starts = spread_out(known - length + 1, most)
        self._describe = description.learn(rows, self._starts, length, channels.amplitude)
        self._references = self._describe(rows, self._starts)

    def distances(self, rows: Floats, *, held_out: bool) -> Floats32:
        """Squared distances as (groups, windows). Pass `held_out` for the rows that gave the references."""
        last, step = rows.shape[1] - self._length, stride(self._length)
        starts = np.minimum(np.arange(0, last + step, step), last)  # the last window ends with the rows
        apart = self._apart if held_out else 0
        block = max(BLOCK_WINDOWS // len(rows) // WIDTH, 1) * WIDTH
        found = [
            nearest(
                self._describe(rows, part),
                part,
                self._references,
                self._starts,
                self._varied,
                apart,
                self._rank,
            )
            for part in np.split(starts, range(block, len(starts), block))
        ]
        return np.concatenate(found, axis=1)
