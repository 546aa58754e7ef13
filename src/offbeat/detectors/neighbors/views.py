"""A view is one description at one length. Each gives curves of squared standard scores."""

from typing import Protocol

from offbeat.arrays import Floats, Floats32
from offbeat.detectors.neighbors import curves
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.descriptions import DESCRIPTIONS, Description
from offbeat.detectors.neighbors.lookup import Lookup, stride

LENGTHS: tuple[int, ...] = (8, 16, 32, 64, 128, 256, 512)
FEWEST_WINDOWS = 3
"""A length is used on rows that hold it this many times."""
AMPLE_WINDOWS = 32
"""A length's weight stops growing where the rows hold it fewer times than this."""
TOGETHER = 8.0
"""The weight of all channels together. It is that of single channels at a length of 64."""
POINT = 8.0
"""The weight of the single row, against the root of the length for each of the other descriptions."""


class View(Protocol):
    """What the detector needs of a view."""

    length: int
    weight: float
    """Of the channels one by one."""

    def learn(self, rows: Floats) -> Floats32:
        """Take references and scales from `rows`, and give their own curves, held out."""
        ...

    def judge(self, rows: Floats) -> Floats32:
        """The curves of new rows."""
        ...


class WindowView:
    """Windows against their nearest references. The first `normal` rows are believed normal."""

    def __init__(
        self, description: Description, length: int, channels: Channels, normal: int, rows: int
    ) -> None:
        self.length = length
        self.weight = max(min(length, rows / AMPLE_WINDOWS), 1) ** 0.5
        self._description, self._channels = description, channels
        trusted = description.prefers_normal and normal >= FEWEST_WINDOWS * length
        self._known, self._rank = (normal, 1) if trusted else (rows, description.rank)

    def learn(self, rows: Floats) -> Floats32:
        self._lookup = Lookup(rows, self._known, self._channels, self._description, self.length, self._rank)
        found = self._curves(self._lookup.held_out(rows))
        self._scale = curves.standard_scale(found, self._known // stride(self.length))
        return curves.excess(found, self._scale)

    def judge(self, rows: Floats) -> Floats32:
        return curves.excess(self._curves(self._lookup.distances(rows)), self._scale)

    def _curves(self, squared: Floats32) -> Floats32:
        return curves.window_curves(squared, self.length // stride(self.length))


class PointView:
    """Single rows against their neighbours in time. Windows alone would smear a spike."""

    length = 1

    def __init__(self) -> None:
        self.weight = POINT

    def learn(self, rows: Floats) -> Floats32:
        found = curves.point_curves(rows)
        self._scale = curves.standard_scale(found, rows.shape[1])
        return curves.excess(found, self._scale)

    def judge(self, rows: Floats) -> Floats32:
        return curves.excess(curves.point_curves(rows), self._scale)


def views_for(channels: Channels, normal: int, rows: int) -> list[View]:
    """Every view that so many rows allow, the slowest first."""
    lengths = [length for length in LENGTHS if FEWEST_WINDOWS * length <= rows]
    return [
        *(
            WindowView(description, length, channels, normal, rows)
            for description in reversed(DESCRIPTIONS.values())
            for length in lengths
        ),
        PointView(),
    ]


def lone_row_view(channels: Channels, rows: int) -> View:
    """For a batch too short to hold a window: its values against those of the history."""
    return WindowView(DESCRIPTIONS["statistics"], 1, channels, 0, rows)
