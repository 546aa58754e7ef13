"""A series that taught itself: when it has seen enough, and where its baseline cannot be trusted yet."""

from dataclasses import dataclass

import numpy as np

from offbeat.core.arrays import Bools, Ints
from offbeat.engine.passes.buffer import RowBuffer
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.rows import Records
from offbeat.engine.scan.signals import STUCK, standard_residuals

LEARNING_DAYS = 3
LEARNING_ROWS = 64, 1024, 4320
"""It learns for those days: at least, with no times, and at most so many rows."""
WEEKS = 8, 15, 22
"""The days after which one more weekend can be learnt from."""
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

    def has_outgrown(self, rows: int, away: Bools) -> bool:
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
            bar = np.maximum(POOR * counts, counts + 2 * np.sqrt(counts))  # few rows stray by chance
            off = np.maximum((sums > bar).sum(axis=0), (sums < -bar).sum(axis=0))
            is_poor = np.where(weeks > 0, 2 * off >= weeks, np.isin(np.arange(168) // 24, (2, 3)))
            found[:, k] |= np.any([np.roll(is_poor, shift) for shift in (-1, 0, 1)], axis=0)
        return found

    def familiar(self, judged: Records, buffer: RowBuffer, unfamiliar: Bools) -> Records:
        """Without the candidates that may be only a season that it has not learnt yet."""
        hours = self._hours(buffer.rows.places["slot"]) % 168
        counts = np.pad(unfamiliar[hours].cumsum(axis=0), ((1, 0), (0, 0)))
        start, stop, channel = (
            judged["start"] - buffer.offset,
            judged["stop"] - buffer.offset,
            judged["channel"],
        )
        is_known = 4 * (counts[stop, channel] - counts[start, channel]) <= stop - start
        is_known |= judged["kind"] >= STUCK
        # Where few hours are unfamiliar, a large one may still carry on an incident that is open.
        judged["severity"][~is_known] = 0
        judged["start"][~is_known] = np.maximum(judged["start"], judged["stop"] - 4)[~is_known]
        return judged[is_known | (judged["is_large"] & (unfamiliar.mean(axis=0)[channel] < 0.25))]

    def _hours(self, slots: Ints) -> Ints:
        """Since 1970 began, on a Thursday."""
        return slots * 24 // max(self.clock.day, 1)
