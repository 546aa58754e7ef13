"""A series that no model knows: its first rows, and those that it borrows from a sibling."""

from dataclasses import replace
from datetime import tzinfo
from typing import Any, NamedTuple, Self

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.series import NO_TIME, Series, microseconds, zone_from_text, zone_text
from offbeat.engine.passes.online import KEPT_ROWS
from offbeat.engine.passes.room import Room
from offbeat.engine.passes.row_log import RowLog, precisions_of, rounded
from offbeat.engine.rows.clock import DAY
from offbeat.engine.rows.counters import as_rates
from offbeat.engine.rows.rows import PLACE, Rows
from offbeat.io.assemble import ParsedTable
from offbeat.io.feed.matching import SAME_STEP

TRIAL_ROWS = 12
"""So many rows show whether it is like a sibling. Their first half may be its start-up, and is left out."""
FEWEST_LENT = 64
ALIKE_LEVEL, ALIKE_NOISE = 2.0, 4.0
"""Series are alike if their levels are within the first ratio, and their noise within the second."""


class Past(NamedTuple):
    """A series' rows, with its counters as rates."""

    times: Ints
    values: Floats
    channels: list[str]
    rates: list[str]

    @classmethod
    def of(cls, series: Series) -> Self:
        times = np.full(len(series), NO_TIME) if series.time is None else microseconds(series.time)
        return cls(times, np.where(series.missing, np.nan, series.values), series.channels, series.rates)


class Newcomer:
    def __init__(
        self, id: str | None, channels: list[str], units: dict[str, str], zone: tzinfo | None, room: Room
    ) -> None:
        self._room = room
        self.id, self.channels, self.units, self.zone = id, channels, units, zone
        self.own, self.borrowed = RowLog(len(channels), self._room), RowLog(len(channels), self._room)
        self.rates: list[str] = []
        """The counters of the sibling that it borrowed from."""
        self.first = self.last = NO_TIME

    @property
    def step(self) -> int:
        return (self.last - self.first) // max(len(self.own) - 1, 1)

    def add(self, values: Floats, times: Ints, sources: Ints) -> None:
        """Rows that come again are left out, and so are blanks before the first value."""
        rows = Rows(np.zeros(len(times), PLACE), np.where(np.isinf(values), np.nan, values))
        rows.places["time"], rows.places["source"] = times, sources
        if NO_TIME < times[0] <= self.last:
            rows = rows[~np.isin(times, self.own.rows().places["time"])]
        if len(self.own) > 2 * KEPT_ROWS:
            self.own = RowLog(len(self.channels), self._room).add(self.own.rows()[-KEPT_ROWS:])
        if not self.own:
            rows = rows[np.logical_or.accumulate(~np.isnan(rows.values).all(axis=1))]
            self.first = int(rows.places["time"][0] if rows else times[-1])
        self.own.add(rows)
        self.last = int(times[-1])

    def history(self, with_own: bool = True) -> Series:
        """The borrowed rows and then its own, in order, with counters as rates."""
        own = self.own.rows()
        if not self.borrowed:
            return as_rates(self._series(own.places["time"], own.values))[0]
        lent = self.borrowed.rows()
        times, values = lent.places["time"], lent.values
        if with_own:
            past = self._as_rates(own, self.rates)
            later = past.times > times[-1]
            times, values = np.append(times, past.times[later]), np.vstack([values, past.values[later]])
        series = self._series(times, values)
        return replace(series, rates=[name for name in self.rates if name in series.channels])

    def borrow(self, siblings: list[Past]) -> bool:
        """Take the earlier rows of the one that it is most like, if any, at its own level."""
        rows = self.own.rows()[:TRIAL_ROWS]
        loans = (self._loan(rows, sibling) for sibling in siblings if sibling.channels == self.channels)
        if not (best := min(filter(None, loans), key=lambda loan: loan[0], default=None)):
            return False
        past = best[1]
        lent = Rows(np.zeros(len(past.times), PLACE), rounded(past.values, precisions_of(past.values)))
        lent.places["time"], self.rates = past.times, past.rates
        self.borrowed.add(lent[-KEPT_ROWS:])
        return True

    def as_data(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("id", "channels", "units", "rates", "first", "last")}
        logs = {"own": self.own.as_data(), "borrowed": self.borrowed.as_data()}
        return plain | logs | {"zone": zone_text(self.zone)}

    @classmethod
    def from_data(cls, data: dict[str, Any], room: Room) -> Self:
        one = cls(data["id"], data["channels"], data["units"], zone_from_text(data["zone"]), room)
        one.rates, one.first, one.last = data["rates"], data["first"], data["last"]
        one.own, one.borrowed = (
            RowLog.from_data(data[k], len(one.channels), room) for k in ("own", "borrowed")
        )
        return one

    def _series(self, times: Ints, values: Floats) -> Series:
        stamps = None if self.last == NO_TIME else times.view("M8[us]").copy()
        series = ParsedTable(values, self.channels, stamps, self.zone, not self.zone, []).series(
            None, self.id
        )
        return replace(series, units={k: unit for k, unit in self.units.items() if k in series.channels})

    def _as_rates(self, rows: Rows, rates: list[str]) -> Past:
        """With all its channels, the blank ones too."""
        series = self._series(rows.places["time"], rows.values)
        past = Past.of(as_rates(series, [k for k, name in enumerate(series.channels) if name in rates])[0])
        values = np.full((len(series), len(self.channels)), np.nan)
        values[:, [self.channels.index(name) for name in series.channels]] = past.values
        return Past(past.times, values, self.channels, rates)

    def _loan(self, rows: Rows, sibling: Past) -> tuple[float, Past] | None:
        """How unlike it the sibling is, and that one's earlier rows at its level."""
        own = self._as_rates(rows, sibling.rates)
        if len(own.times) < TRIAL_ROWS:
            return None
        times, mine = own.times[TRIAL_ROWS // 2 :], own.values[TRIAL_ROWS // 2 :]
        lent, step = int(sibling.times.searchsorted(times[0])), np.median(np.diff(own.times))
        if (
            lent < FEWEST_LENT
            or not 1 / SAME_STEP < np.median(np.diff(sibling.times[:lent])) / step < SAME_STEP
        ):
            return None
        # If the sibling ended long before, its rows at the same time of day are the ones to compare.
        behind = times[-1] - sibling.times[-1]
        until = times[-1] - (behind > 4 * TRIAL_ROWS * step) * -(-behind // DAY) * DAY
        theirs = sibling.values[: sibling.times.searchsorted(until, "right")][-2 * TRIAL_ROWS :]
        if min((~np.isnan(np.diff(some, axis=0))).sum(axis=0).min() for some in (mine, theirs)) < 2:
            return None
        level, other = np.nanmedian(mine, axis=0), np.nanmedian(theirs[-TRIAL_ROWS:], axis=0)
        noise, usual = (np.nanmedian(np.abs(np.diff(some, axis=0)), axis=0) for some in (mine, theirs))
        is_scaled = np.minimum(level, other) > 4 * usual
        ratio = np.where(is_scaled, level, 1) / np.where(is_scaled, other, 1)
        distance = np.abs(np.log(ratio)) / np.log(ALIKE_LEVEL)
        is_near = np.where(is_scaled, distance <= 1, np.abs(level - other) <= 3 * usual)
        is_alike = is_near & (noise <= ALIKE_NOISE * usual * ratio)
        # One that takes over from a busy series and does nothing is an outage, and not a series of zeros.
        is_dead = (level == 0) & (other > 4 * usual) & (behind > 0)
        if not (is_alike | is_dead).all():
            return None
        unlikeness = float(distance.mean() + is_dead.mean() + FEWEST_LENT / lent)
        return unlikeness, sibling._replace(times=sibling.times[:lent], values=sibling.values[:lent] * ratio)
