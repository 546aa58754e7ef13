"""A series that taught itself: when it has seen enough, and what it may report until then."""

from dataclasses import dataclass

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.engine.incidents.grouping import GROUPED
from offbeat.engine.passes.buffer import RowBuffer
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.rows import Records
from offbeat.engine.scan.signals import LEVEL, STUCK, standard_residuals

LEARNING_DAYS = 3
LEARNING_ROWS = 64, 1024, 4320
"""It learns for those days: at least, with no times, and at most so many rows."""
WEEKS = 8, 15, 22
"""The days after which one more weekend can be learnt from."""
JUMP = 0.25, 6.0
"""A plain fault begins with a jump by this share of the level, and by so many of the recent steps."""
SURROUNDINGS = 24
POOR = 1.5
"""An hour of the week is unfamiliar if its rows lay so many spreads off, to one side, in most weeks."""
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

    def unfamiliar(self, offline: OfflinePass, fitted: int) -> Bools:
        """(hours of the week, channels): where the baseline has not yet shown that it knows the season."""
        rows, day = offline.rows, self.clock.day
        found = np.full((168, rows.values.shape[1]), self.is_learning(fitted))
        if day < 24 or WEEKS[0] * day > 2**15:
            return found
        hours = self._hours(rows.places["slot"][-5 * 7 * day :])
        hours = (hours - hours.min() // 168 * 168).clip(max=168 * 8 - 1)
        standard = standard_residuals(rows.values, offline.past.baseline)[-len(hours) :].clip(-6, 6)
        for k, column in enumerate(standard.T):
            counts, sums = (
                np.bincount(hours, weights, 168 * 8).reshape(-1, 168)
                for weights in (~np.isnan(column), np.nan_to_num(column))
            )
            weeks = (counts > 0).sum(axis=0)
            off = np.maximum((sums > POOR * counts).sum(axis=0), (sums < -POOR * counts).sum(axis=0))
            is_poor = np.where(weeks > 0, 2 * off >= weeks, np.isin(np.arange(168) // 24, (2, 3)))
            found[:, k] |= np.any([np.roll(is_poor, shift) for shift in (-1, 0, 1)], axis=0)
        return found

    def temper(self, judged: Records, buffer: RowBuffer, unfamiliar: Bools) -> None:
        """A slow departure may be a season that it has not learnt yet, so leave only the plain faults."""
        for k in np.flatnonzero((judged["severity"] >= GROUPED) & (judged["kind"] < STUCK)).tolist():
            one, start = judged[k], judged[k]["start"] - buffer.offset
            rows = buffer.rows[: one["stop"] - buffer.offset]
            if unfamiliar[self._hours(rows.places["slot"][start:]) % 168, one["channel"]].mean() > 0.25 and (
                one["kind"] != LEVEL or not _jumps(rows.values[:, one["channel"]], start, one["sign"])
            ):
                one["severity"] = GROUPED / 2

    def _hours(self, slots: Ints) -> Ints:
        """Since 1970 began, on a Thursday."""
        return slots * 24 // max(self.clock.day, 1)


def _jumps(values: Floats, start: int, sign: int) -> bool:
    before, after = values[max(start - SURROUNDINGS, 0) : start], values[start : start + 5]
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    if len(before) < SURROUNDINGS // 2 or not len(after):
        return False
    level, step = np.median(before[-SURROUNDINGS // 2 :]), np.abs(np.diff(before)).mean()
    return bool((sign * (after - level)).max() > max(JUMP[0] * abs(level), JUMP[1] * step))
