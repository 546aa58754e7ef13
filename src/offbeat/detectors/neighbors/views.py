"""A view is one description at one length. Each gives curves of squared standard scores."""

from typing import Protocol

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.detectors.neighbors import curves
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.descriptions import DESCRIPTIONS, VALUE, Description
from offbeat.detectors.neighbors.lookup import Lookup

LENGTHS: tuple[int, ...] = (8, 16, 32, 64, 128, 256, 512)
FEWEST_WINDOWS = 3
"""Rows give references of a length if they hold it this many times."""
AMPLE_WINDOWS = 32
"""A view weighs the root of its length, up to the length that the rows hold this many times."""
ROW_WEIGHT = 8.0
"""Of each view of single rows: as much as one description at a length of 64."""
VALUE_SPREAD = 0.15
"""The least deviation of a value's curve. Values inside the known range are all but equally near."""


class View(Protocol):
    """What the detector needs of a view."""

    length: int
    fewest_rows: int
    """The shortest batch that it can judge."""
    weight: float

    def learn(self, rows: Floats) -> Floats32:
        """Take references and scales from `rows`, and give their own curves, held out."""
        ...

    def judge(self, rows: Floats) -> Floats32:
        """The curves of new rows."""
        ...


class WindowView:
    """Windows against their nearest references. The first `normal` of `count` rows are believed normal."""

    def __init__(
        self, description: Description, length: int, channels: Channels, normal: int, count: int
    ) -> None:
        self.length = self.fewest_rows = length
        self.weight = max(min(length, count / AMPLE_WINDOWS), 1) ** 0.5
        self._description, self._channels = description, channels
        trusted = description.prefers_normal and normal >= FEWEST_WINDOWS * length
        self._known, self._rank = (normal, 1) if trusted else (count, description.rank)

    def learn(self, rows: Floats) -> Floats32:
        self._lookup = Lookup(rows, self._known, self._channels, self._description, self.length, self._rank)
        means = curves.covering_means(self._lookup.distances(rows, held_out=True), self.length)
        self._usual, self._spread = means.mean(axis=1, keepdims=True), means.std(axis=1, keepdims=True)
        above = curves.against_surroundings(means, self._usual, self._spread, self.length)
        normal_cells = self._known // curves.stride(self.length)
        self._scale = curves.Scale(above, normal_cells, np.float32(curves.LEAST_SPREAD) * self._usual)
        return self._scale.excess(above)

    def judge(self, rows: Floats) -> Floats32:
        means = curves.covering_means(self._lookup.distances(rows, held_out=False), self.length)
        return self._scale.excess(curves.against_surroundings(means, self._usual, self._spread, self.length))


class ValueView:
    """Single values against the history's, so that a batch too short for any window can be scored."""

    def __init__(self, channels: Channels) -> None:
        self.length, self.fewest_rows, self.weight = 1, 1, ROW_WEIGHT
        self._channels = channels

    def learn(self, rows: Floats) -> Floats32:
        self._lookup = Lookup(rows, rows.shape[1], self._channels, VALUE, 1, VALUE.rank)
        roots = curves.covering_means(self._lookup.distances(rows, held_out=True), 1)
        self._scale = curves.Scale(roots, rows.shape[1], VALUE_SPREAD)
        return self._scale.excess(roots)

    def judge(self, rows: Floats) -> Floats32:
        return self._scale.excess(curves.covering_means(self._lookup.distances(rows, held_out=False), 1))


class PointView:
    """Single rows against their neighbours in time. Windows alone would smear a spike."""

    def __init__(self) -> None:
        self.length, self.fewest_rows, self.weight = 1, curves.POINT_SURROUNDINGS, ROW_WEIGHT

    def learn(self, rows: Floats) -> Floats32:
        off = curves.point_curves(rows)
        self._scale = curves.Scale(off, rows.shape[1])
        return self._scale.excess(off)

    def judge(self, rows: Floats) -> Floats32:
        return self._scale.excess(curves.point_curves(rows))


def views_for(channels: Channels, normal: int, count: int) -> list[View]:
    """Every view that `count` rows allow, the slowest first."""
    windows = [
        WindowView(description, length, channels, normal, count)
        for description in sorted(DESCRIPTIONS.values(), key=lambda description: -description.references)
        for length in LENGTHS
        if FEWEST_WINDOWS * length <= count
    ]
    return [*windows, PointView()]
