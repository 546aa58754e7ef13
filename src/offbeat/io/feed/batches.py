"""From the chunks of a feed to each series' numbers and times. What cannot be read is noted."""

from collections.abc import Iterator, Mapping
from datetime import tzinfo
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.core.series import NO_TIME, Series
from offbeat.io.feed.chunks import Chunk
from offbeat.io.feed.log import FeedLog
from offbeat.io.feed.matching import NO_TIMES, positions
from offbeat.io.feed.times import FeedTimes
from offbeat.io.feed.values import Values
from offbeat.io.options import FileOptions, ReadOptions
from offbeat.io.tables import cells, names
from offbeat.io.tables.channels import find_channels
from offbeat.io.tables.ids import spell_id, stated_ids
from offbeat.io.tables.table import Table
from offbeat.io.tables.units import takes_bare

MOST_ID_COLUMNS = 3
MOST_SERIES = 10_000
"""How many series are watched, unless the user says otherwise."""
STATES = "status", "state", "level", "severity", "message", "msg"
"""Columns of words that change within one series."""
PATIENCE = 1000
"""After so many rows that name none of the model's series, the ids are taken to be missing."""


class Batch(NamedTuple):
    """Rows of one series."""

    series: str | None
    values: Floats
    times: Ints
    zone: tzinfo | None
    sources: Ints
    channels: list[str] | None = None
    """Where the source names them for each series."""

    def cut(self, rows: int) -> tuple["Batch", "Batch"]:
        """The first rows, and the rest."""
        head, rest = (
            self._replace(values=self.values[some], times=self.times[some], sources=self.sources[some])
            for some in (slice(rows), slice(rows, None))
        )
        return head, rest


class Feed:
    """The first rows settle what each column is for, until another header comes.

    With no histories, they settle the channels too.
    """

    def __init__(self, histories: Mapping[str | None, Series], reading: ReadOptions, log: FeedLog) -> None:
        self.channels = dict.fromkeys(name for history in histories.values() for name in history.channels)
        self.only = next(iter(histories), None)
        """The series that rows with no id belong to."""
        self.like = max(histories.values(), key=lambda one: len(one.channels), default=_blank([], {}))
        """A new series is read as this one is."""
        self.times = FeedTimes(reading, histories.get(self.only, self.like).step, log)
        self.id_columns: list[str] | None = None
        """None until a row has shown them."""
        self.has_stated_ids = reading.get("id", "none") != "none"
        self.width = 0
        self.sources: dict[str | None, list[str]] = {}
        """For each series, the columns that hold its channels."""
        self._decimal = FileOptions.of(reading).decimal
        units = {one.units.get(name, "") for one in histories.values() for name in one.channels}
        self.is_plain = self._decimal != "," and all(map(takes_bare, units))
        """Whether a cell that `float` takes needs no second look."""
        self.first_time: int | None = None
        """The first row's, if the feed has columns that could be ids but are not used as such."""
        self._first_ids: dict[str, str] = {}
        self._histories, self._reading, self._log = histories, reading, log
        self._strangers = 0

    def as_data(self) -> dict[str, Any] | None:
        """What a feed with no histories has shown."""
        return None if self._histories else {"channels": self.like.channels, "units": self.like.units}

    def restore(self, data: dict[str, Any] | None) -> None:
        if data and not self._histories:
            self._take_channels(data["channels"], data["units"])

    def batches(self, chunk: Chunk, first: int) -> Iterator[Batch]:
        """`first` is the position of the first of these rows in the whole input."""
        if not len(table := chunk.table):
            return
        if self._decimal:
            table.decimal, table.is_decimal_stated = self._decimal, True
        usable = np.ones(len(table), bool)
        for row, line in chunk.broken.items():
            self._log.lose(
                "Passed over {} that could not be split into the feed's columns.", first + row, line
            )
            usable[row] = False
        if chunk.has_new_header:
            self.times.columns, self.id_columns, self.sources = None, None, {}
        if self.id_columns is None and usable.any():
            self._settle(table, usable, first)
        if self.id_columns is None:
            return
        self._require_columns(chunk, [*(self.times.columns or ()), *self.id_columns])
        values: dict[str, Values] = {}
        for rows, times, zone in self.times.read(table):
            self._drop_untimed(table, rows, times, usable, first)
            self._require_one_series(table, rows, times, usable)
            for series, own in self._groups(table, rows, usable):
                history = self._histories.get(series, self._histories.get(None, self.like))
                sources = self._sources(series, history, chunk)
                matrix = np.empty((len(own), len(sources)))
                for k, name in enumerate(sources):
                    if name not in values:
                        values[name] = Values(table, name, first, self._log)
                    matrix[:, k] = values[name].of(own, history, k)
                yield Batch(series, matrix, times[own - rows.start], zone, first + own)

    def _settle(self, table: Table, usable: Bools, first: int) -> None:
        """Find the columns of times and ids. The rows before the one that shows them are not `usable`."""
        option = self._reading.get("id")
        stated = [] if not option or table.is_none(option) else table.find_all(option, "--id")
        channels = {name.casefold() for name in self.channels}
        taken = {*stated, *(name for name in table.columns if name.casefold() in channels)}
        if self.times.columns is None:
            self.times.learn(table.part(table.columns, slice(int(usable.argmax()), None)), taken, not first)
            if self.times.columns == [] and any(one.step is not None for one in self._histories.values()):
                self._log.add(NO_TIMES)
        if self.times.columns is None:
            self._log.lose("Passed over {} without a readable time.", first, count=int(usable.sum()))
            return
        self.width = len(table.columns)
        free = [name for name in table.columns if name not in (*taken, *self.times.columns)]
        if not self._histories:
            rows = slice(int(usable.argmax()), None)
            self._discover(table.part(free, rows), stated if option else self._guess_ids(table, free, rows))
            return
        if option or None in self._histories:
            self.id_columns = stated
            return
        for row in np.flatnonzero(usable).tolist():
            self.id_columns = self._naming_a_series({name: table.cell(name, row) for name in free})
            if self.id_columns is not None:
                return
            usable[row], self._strangers = False, self._strangers + 1
            self._log.lose("Passed over {} of no series that the model knows.", first + row)
            if self._strangers >= PATIENCE:
                raise InputError(f"No row names the model's series, {listed(self._histories)}; check --id.")

    def _guess_ids(self, table: Table, free: list[str], rows: slice) -> list[str]:
        """The columns of words, if times repeat or may yet; otherwise those that are named like ids."""
        some = table.part(self.times.columns or [], rows)
        times = [[some.cell(name, row) for name in some.columns] for row in range(min(len(some), 2000))]
        may_repeat = bool(self.times.columns) and (len(times) < 2 or len(set(map(str, times))) < len(times))
        ids = [
            name
            for name in free
            if names.is_id(name)
            or (
                may_repeat
                and cells.sort_of(str(table.cell(name, rows.start))) == "text"
                and str(table.cell(name, rows.start)).lower() not in cells.SWITCH
                and not (names.may_be_blank(name) or name.lower() in STATES)
            )
        ]
        if ids:
            self._log.add(f"Took {listed(ids)} to name the series; give --id if that is wrong.")
        return ids

    def _discover(self, table: Table, ids: list[str]) -> None:
        """With no model, the channels are the columns that hold numbers, or nothing yet."""
        self.id_columns = ids
        if self.channels:
            return
        others = table.part([name for name in table.columns if name not in ids], slice(None))
        notes, channels = list[str](), list(others.columns)
        if not channels or any(
            cells.plain(str(others.cell(name, 0))).lower() not in cells.MISSING for name in channels
        ):
            found, blank = find_channels(others, channels, notes)
            channels = [name for name in channels if name in found or name in blank]
        units = {name: next(filter(None, others.units.get(name, ())), "") for name in channels}
        self._take_channels(channels, {name: str(unit) for name, unit in units.items() if unit})
        for note in notes:
            if "(no values)" not in note:  # they may come yet
                self._log.add(note)

    def _take_channels(self, channels: list[str], units: dict[str, str]) -> None:
        self.channels |= dict.fromkeys(channels)
        self.like = _blank(channels, units)
        self.is_plain &= all(map(takes_bare, units.values()))

    def _naming_a_series(self, row: dict[str, object]) -> list[str] | None:
        """The columns whose cells spell one of the model's ids. None if this row does not show them."""
        others, is_fleet = (
            [name for name in row if not isinstance(row[name], float)],
            len(self._histories) > 1,
        )
        if is_fleet and not others:
            raise InputError(
                f"The model holds the series {listed(self._histories)}; give the rows their ids."
            )
        for count in range(1, MOST_ID_COLUMNS + 1):
            for some in permutations(others[:12], count):
                if spell_id(*(row[name] for name in some)) in self._histories:
                    return list(some)
        return None if is_fleet or any(map(names.is_id, others)) else []

    @staticmethod
    def _require_columns(chunk: Chunk, wanted: list[str]) -> None:
        for name in wanted:
            if name not in chunk.table.columns and not chunk.are_records:
                raise InputError(f"These rows lack the column {quoted(name)}; give it in every call.")
            if name not in chunk.table.columns:
                chunk.table.columns[name] = np.full(len(chunk.table), np.nan)

    def _drop_untimed(self, table: Table, rows: slice, times: Ints, usable: Bools, first: int) -> None:
        if self.times.columns:
            for row in (rows.start + np.flatnonzero(usable[rows] & (times == NO_TIME))).tolist():
                cell, usable[row] = table.cell(self.times.columns[0], row), False
                self._log.lose("Passed over {} without a readable time.", first + row, cell)

    def _require_one_series(self, table: Table, rows: slice, times: Ints, usable: Bools) -> None:
        """A long table, taken for one series, would have all but one of its series passed over as repeats."""
        if self.id_columns or self._reading.get("id") or not self.times.columns or not usable[rows].any():
            return
        for name in [name for name in table.columns if name not in self.channels and names.is_id(name)]:
            self.first_time = self.first_time or int(times[usable[rows].argmax()])
            for row in np.flatnonzero(times == self.first_time).tolist():
                id = spell_id(table.cell(name, rows.start + row))
                if self._first_ids.setdefault(name, id) != id:
                    raise InputError(
                        f"The column {quoted(name)} seems to name several series; "
                        "give it as --id to judge each apart, or give --id none."
                    )

    def _groups(self, table: Table, rows: slice, usable: Bools) -> Iterator[tuple[str | None, Ints]]:
        ids = stated_ids(table.part(self.id_columns, rows), self.id_columns) if self.id_columns else None
        every = np.arange(rows.stop - rows.start)
        for series, own in zip(ids.labels, ids.groups(), strict=True) if ids else [(self.only, every)]:
            if len(kept := (rows.start + own)[usable[rows][own]]):
                yield series, kept

    def _sources(self, series: str | None, history: Series, chunk: Chunk) -> list[str]:
        known, columns = self.sources.get(series), chunk.table.columns
        if known is None or not (chunk.are_records or all(name in columns for name in known)):
            given = [n for n in columns if n not in (*(self.times.columns or ()), *(self.id_columns or ()))]
            known = [given[k] for k in positions(history.channels, given)]
            if len(self.sources) < max(MOST_SERIES, len(self._histories)):
                self.sources[series] = known
        self._require_columns(chunk, known)
        return known


def _blank(channels: list[str], units: dict[str, str]) -> Series:
    values, rows = np.zeros((0, len(channels))), np.zeros(0, np.int64)
    return Series(values, channels, values != 0, rows, rows, 0, units=units)
