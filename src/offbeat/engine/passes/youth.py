"""A series that taught itself: when it has seen enough, and what it may report until then."""

from dataclasses import dataclass

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.engine.incidents.grouping import GROUPED
from offbeat.engine.passes.buffer import RowBuffer
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.rows import Records
from offbeat.engine.scan.signals import LEVEL, STUCK

LEARNING_DAYS = 3
LEARNING_ROWS = 64, 1024, 4320
"""It learns for those days: at least, with no times, and at most so many rows."""
WEEKS = 8, 15, 22
"""The days after which one more weekend can be learnt from."""
JUMP = 0.25, 6.0
"""A plain fault begins with a jump by this share of the level, and by so many of the recent steps."""
SURROUNDINGS = 24
MISFIT = 0.25
"""Borrowed rows are dropped if the level had to wait for this share of the series' own."""


@dataclass(frozen=True)
class Youth:
    """Its methods take counts of rows from the first, the borrowed ones included."""

    clock: Clock
    borrowed: int
    """How many of the first rows are a sibling's."""
    slack: float
    """From 0 to 1. Series that began together are fitted again at different times."""

    @property
    def learning_rows(self) -> int:
        fewest, untimed, most = LEARNING_ROWS
        return min(max(LEARNING_DAYS * self.clock.day, fewest), most) if self.clock.width else untimed

    def is_learning(self, fitted: int) -> bool:
        return fitted - self.borrowed < self.learning_rows

    def is_due(self, fitted: int, rows: int) -> bool:
        """Whether the rows may now show a season that the fitted ones could not."""
        weeks = [round((days + 2 * self.slack) * self.clock.day) for days in WEEKS]
        return any(fitted < self.borrowed + own <= rows for own in (self.learning_rows, *weeks))

    def has_outgrown(self, rows: int, away: Floats) -> bool:
        """Whether it is better off without borrowed rows. `away` is of its own, under a fit to both."""
        own = rows - self.borrowed
        enough = own >= max(WEEKS[1] * self.clock.day, self.learning_rows)
        return enough or (own >= self.learning_rows and away.mean() > MISFIT)

    def temper(self, judged: Records, buffer: RowBuffer, fitted: int) -> None:
        """A slow departure may be a season that it has not seen yet, so leave only the plain faults."""
        day = self.clock.day
        for k in np.flatnonzero((judged["severity"] >= GROUPED) & (judged["kind"] < STUCK)).tolist():
            one = judged[k]
            slot = buffer.rows.places["slot"][one["known"] - buffer.offset]
            is_first_weekend = fitted < WEEKS[0] * day <= 2**15 and slot // day % 7 in (2, 3)
            if self.is_learning(fitted) or is_first_weekend:
                values = buffer.rows.values[: one["stop"] - buffer.offset, one["channel"]]
                if one["kind"] != LEVEL or not _jumps(values, one["start"] - buffer.offset, one["sign"]):
                    one["severity"] = GROUPED / 2


def _jumps(values: Floats, start: int, sign: int) -> bool:
    before, after = values[max(start - SURROUNDINGS, 0) : start], values[start : start + 5]
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    if len(before) < SURROUNDINGS // 2 or not len(after):
        return False
    level, step = np.median(before[-SURROUNDINGS // 2 :]), np.abs(np.diff(before)).mean()
    return bool((sign * (after - level)).max() > max(JUMP[0] * abs(level), JUMP[1] * step))
