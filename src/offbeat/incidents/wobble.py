"""No cycle repeats exactly: its parts come early or late, and its high parts vary in height."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offbeat.arrays import Bools, Floats, thinned
from offbeat.evidence import Rhythm
from offbeat.incidents.departures import Departure
from offbeat.incidents.limits import Burden

LATE_ROWS = 3
"""A part of the cycle may come this many rows early or late."""
OF_HEIGHT = 0.25
"""It may be off by this share of its height above or below the cycle's middle."""
SHARP = 6.0
"""An edge is a change of half the swing in one row, and of this many times the median change."""
EDGED_CYCLES, MOSTLY = 20, 0.7
"""So many cycles, with an edge in such a share of them, show a machine's own beat, which follows no clock."""


@dataclass(frozen=True, eq=False)
class Wobble:
    """One channel's cycle, and what it is let off."""

    values: Floats
    level: Floats
    rhythm: Rhythm
    burden: Burden

    def explains(self, found: Departure) -> bool:
        if found.lasting or not self.rhythm.period:
            return False
        return self._is_slight(found) or self._is_late(found) or self._is_off_beat(found)

    def is_noisy_then(self, changes: Floats, rows: slice, ordinary: float) -> bool:
        """Whether the row-to-row `changes` are more like those of the nearest cycles than like `ordinary`."""
        period, length = self.rhythm.period, rows.stop - rows.start
        starts = [rows.start + k * period for k in (-2, -1, 1, 2)]
        others = [changes[start:][:length].mean() for start in starts if 0 <= start <= len(changes) - length]
        if length >= period or not others:
            return False
        now, then = changes[rows].mean(), float(np.median(others))
        return bool(then**2 > now * ordinary if now > ordinary else then**2 < now * ordinary)

    def _is_slight(self, found: Departure) -> bool:
        height = heights(self.rhythm, slice(found.start, found.stop)).max()
        return bool(np.abs(found.residual).max() < OF_HEIGHT * height)

    def _is_late(self, found: Departure) -> bool:
        """Whether the cycle has the same bump a few rows away, as when a nightly job starts late."""
        if len(found.residual) > 2 * LATE_ROWS:
            return False
        near = slice(max(found.start - LATE_ROWS, 0), found.stop + LATE_ROWS)
        level = self.level[near]
        moved = abs((level - np.median(level)).sum()) < abs(found.residual.sum()) / 2
        return bool(moved and np.ptp(self.rhythm.values[near]) > np.abs(found.residual).max() / 2)

    def _is_off_beat(self, found: Departure) -> bool:
        """Whether only the timing of an edge is unusual, as in a sawtooth of memory and its collections."""
        rows = slice(found.start, found.stop)
        if self.rhythm.is_calendar or self.burden.surprise[rows].max() >= 1 or self._beat is None:
            return False
        edges, low, high = self._beat
        in_range = low <= self.values[rows].min() and self.values[rows].max() <= high
        at_an_end = found.start == 0 or found.stop == len(self.values)
        return bool(in_range and (at_an_end or edges[max(found.start - 2, 0) : found.stop + 1].any()))

    @cached_property
    def _beat(self) -> tuple[Bools, float, float] | None:
        changes = np.abs(np.diff(self.values))
        edges = changes > max(self.rhythm.swing / 2, SHARP * float(np.median(thinned(changes))))
        cycles = len(changes) / self.rhythm.period
        if cycles < EDGED_CYCLES or edges.sum() < MOSTLY * cycles:
            return None
        low, high = np.quantile(thinned(self.values), [0.01, 0.99])
        return edges, low - (high - low) / 20, high + (high - low) / 20


def heights(rhythm: Rhythm, rows: slice) -> Floats:
    """How far the cycle is from its middle at these rows."""
    around = rhythm.values[max(rows.start - rhythm.period, 0) : rows.stop + rhythm.period]
    return np.abs(rhythm.values[rows] - np.median(around))
