"""The reference windows of one description at one length, and how far other windows are from them."""

import numpy as np

from offbeat.arrays import Floats, Floats32, Ints
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.curves import stride
from offbeat.detectors.neighbors.descriptions import Description
from offbeat.detectors.neighbors.lanes import WIDTH
from offbeat.detectors.neighbors.search import nearest

RARE_SHARES: tuple[float, ...] = (1 / 8, 1 / 64)
"""The shares of the windows, the worst matched, that get a second and a third look."""
BLOCK_WINDOWS = 8192
"""How many windows, of all channels, are described at once, so that their features stay in the cache."""


def scatter(numbers: Ints) -> Floats:
    """A fixed, random-looking fraction for each number. Even spacing would fall into step with a period."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) / 2.0**53


def spread_out(total: int, count: int) -> Ints:
    """Up to `count` ascending numbers below `total`, one from each equal part."""
    if total <= count:
        return np.arange(total)
    edges = np.arange(count + 1) * total // count
    return edges[:-1] + (scatter(np.arange(count)) * np.diff(edges)).astype(np.int64)


class Lookup:
    """Takes its references from the first `known` of `rows`, and holds the distances of all of `rows`."""

    def __init__(
        self, rows: Floats, known: int, channels: Channels, description: Description, length: int, rank: int
    ) -> None:
        self.length, self._rank = length, rank
        self._varied = channels.varied
        self._last = known - length
        self._count = description.references
        self._looks_again = description.looks_again and self._last >= self._count
        starts = spread_out(self._last + 1, self._count)
        self._describe = description.learn(rows, starts, length, channels.swing)
        self._references = (self._describe(rows, starts), starts)
        self._rare: list[tuple[float, tuple[Floats32, Ints]]] = []

    def held_out(self, rows: Floats) -> Floats32:
        """Squared distances of the rows that gave the references, where no window is matched with itself.

        This also finds the rare windows, which `distances` needs.
        """
        apart = min(self.length, self._last // 3)
        found = self._search(rows, self._grid(rows), self._references, apart)
        self._rare = []
        for share in RARE_SHARES if self._looks_again else ():
            bar = float(np.quantile(found[-1], 1 - share))
            starts = self._all_starts_near(np.flatnonzero(found[-1] > bar))
            # Each start is drawn by itself, so that rounding at the bar cannot change the others.
            starts = starts[scatter(starts + round(self._last / share)) * len(starts) < self._count]
            if len(starts):
                self._rare.append((bar, (self._describe(rows, starts), starts)))
                self._look_again(rows, found, *self._rare[-1], apart)
        return found

    def distances(self, rows: Floats) -> Floats32:
        """Squared distances of new rows, as (groups, windows)."""
        found = self._search(rows, self._grid(rows), self._references, 0)
        for bar, references in self._rare:
            self._look_again(rows, found, bar, references, 0)
        return found

    def _grid(self, rows: Floats) -> Ints:
        """Every stride, and one more at the very end where the stride would leave rows unseen."""
        last, step = rows.shape[1] - self.length, stride(self.length)
        return np.minimum(np.arange(0, last + step, step), last)

    def _all_starts_near(self, windows: Ints) -> Ints:
        step = stride(self.length)
        starts = (windows[:, None] * step + np.arange(step) - step // 2).ravel()
        return starts[(starts >= 0) & (starts <= self._last)]

    def _look_again(
        self, rows: Floats, found: Floats32, bar: float, references: tuple[Floats32, Ints], apart: int
    ) -> None:
        far = np.flatnonzero(found[-1] > bar)
        found[:, far] = np.minimum(
            found[:, far], self._search(rows, self._grid(rows)[far], references, apart)
        )

    def _search(self, rows: Floats, starts: Ints, references: tuple[Floats32, Ints], apart: int) -> Floats32:
        block = max(BLOCK_WINDOWS // len(rows) // WIDTH, 1) * WIDTH
        parts = np.split(starts, range(block, len(starts), block))
        found = [
            nearest(self._describe(rows, part), part, *references, self._varied, apart, self._rank)
            for part in parts
        ]
        return np.concatenate(found, axis=1)
