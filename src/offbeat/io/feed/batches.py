"""From columns of cells to each series' numbers and times. What cannot be read is noted."""

from collections.abc import Iterator, Mapping
from datetime import tzinfo
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.core.series import NO_TIME, Series, microseconds
from offbeat.io import ReadOptions
from offbeat.io.feed.cells import moment, quantity
from offbeat.io.feed.columns import Columns
from offbeat.io.feed.log import FeedLog
from offbeat.io.feed.matching import NO_TIMES, other_unit, positions
from offbeat.io.feed.roles import Roles, find_roles
from offbeat.io.options import FileOptions
from offbeat.io.tables.ids import spell_id
from offbeat.io.tables.units import in_unit, takes_bare

MOST_SERIES = 10_000
"""How many ids a model of one nameless series is applied to."""
PATIENCE = 1000
"""After so many rows that name none of the model's series, the ids are taken to be missing."""


class Batch(NamedTuple):
    """Rows of one series."""

    series: str | None
    values: Floats
    times: Ints
    zone: tzinfo | None
    sources: Ints


class Feed:
    """The first row settles what each column is for. A column that is absent later is blank."""

    def __init__(self, histories: Mapping[str | None, Series], reading: ReadOptions, notes: FeedLog) -> None:
        self.channels = dict.fromkeys(name for history in histories.values() for name in history.channels)
        self.only = next(iter(histories))
        """The series that rows with no id belong to."""
        self.roles: Roles | None = None
        self.width = 0
        self.sources: dict[str | None, list[str]] = {}
        """For each series, the columns that hold its channels."""
        self.decimal = "," if FileOptions.of(reading).decimal == "," else None
        units = {one.units.get(name, "") for one in histories.values() for name in one.channels}
        self.is_plain = self.decimal is None and all(map(takes_bare, units))
        """Whether a cell that `float` takes needs no second look."""
        self.first_time: int | None = None
        """The first row's, if the feed has columns that could be ids but are not used as such."""
        self._first_ids: dict[str, str] = {}
        self._histories, self._reading, self._notes = histories, reading, notes
        self._strangers = 0

    def batches(self, columns: Columns, first: int) -> Iterator[Batch]:
        """`first` is the position of the first of these rows in the whole input."""
        cells, count = columns.cells, len(columns)
        skipped = 0 if self.roles else self._settle(columns, first)
        if self.roles is None or not count:
            return
        times, zones, usable = self._times(columns, first)
        usable[:skipped] = False
        if self.roles.unused_ids and self.roles.time and usable.any():
            self._require_one_series(columns, times, usable)
        numbers: dict[str, tuple[Floats, Any]] = {}
        for series, rows in self._groups(cells, count, usable):
            names = self._sources(series, columns)
            for name in names:
                if name not in numbers:
                    numbers[name] = self._numbers(columns, name, first)
            for zone, some in _by_zone(rows, zones):
                values = np.empty((len(some), len(names)))
                for k, name in enumerate(names):
                    found, units = numbers[name]
                    values[:, k] = found[some]
                    if units is not None:
                        self._convert(values[:, k], units[some], series, k, first + some)
                yield Batch(series, values, times[some], zone, first + some)

    def _settle(self, columns: Columns, first: int) -> int:
        """Find the roles, and count the rows before the one that showed it."""
        for row in range(len(columns)):
            if row in columns.broken:
                continue
            example = {name: column[row] for name, column in columns.cells.items()}
            self.roles = find_roles(example, self._reading, self.channels, self._histories.keys())
            if self.roles:
                self.width = len(example)
                if not self.roles.time and any(one.step is not None for one in self._histories.values()):
                    self._notes.add(NO_TIMES)
                return row
            self._strangers += 1
            self._notes.lose("Passed over {} of no series that the model knows.", first + row)
            if self._strangers >= PATIENCE:
                raise InputError(f"No row names the model's series, {listed(self._histories)}; check --id.")
        return len(columns)

    def _require_one_series(self, columns: Columns, times: Ints, usable: Any) -> None:
        """A long table, taken for one series, would have all but one of its series passed over as repeats."""
        assert self.roles
        if self.first_time is None:
            self.first_time = int(times[usable.argmax()])
        for name in columns.cells.keys() & self.roles.unused_ids:
            for row in np.flatnonzero(times == self.first_time).tolist():
                id = spell_id(columns.cells[name][row])
                if self._first_ids.setdefault(name, id) != id:
                    raise InputError(
                        f"The column {quoted(name)} seems to name several series; "
                        "give it as --id to judge each by this model, or give --id none."
                    )

    def _sources(self, series: str | None, columns: Columns) -> list[str]:
        assert self.roles
        known = self.sources.get(series)
        if known is None or (columns.is_table and not all(name in columns.cells for name in known)):
            if (history := self._histories.get(series) or self._histories.get(None)) is None:
                return []
            given = [name for name in columns.cells if name not in (*self.roles.time, *self.roles.id)]
            known = [given[k] for k in positions(history.channels, given)]
            if len(self.sources) < max(MOST_SERIES, len(self._histories)):
                self.sources[series] = known
        return known

    def _groups(self, cells: dict[str, Any], count: int, usable: Any) -> list[tuple[str | None, Ints]]:
        assert self.roles
        rows = np.flatnonzero(usable)
        if not self.roles.id:
            return [(self.only, rows)] if len(rows) else []
        keys = list(zip(*(cells.get(name, [None] * count) for name in self.roles.id), strict=True))
        labels: dict[Any, str] = {}
        groups: dict[str | None, list[int]] = {}
        for row in rows.tolist():
            key = str(keys[row]) if isinstance(keys[row][0], list | dict) else keys[row]
            groups.setdefault(labels.get(key) or labels.setdefault(key, spell_id(*keys[row])), []).append(row)
        return [(series, np.array(some)) for series, some in groups.items()]

    def _times(self, columns: Columns, first: int) -> tuple[Ints, Any, Any]:
        """The times, the zone of all or of each, and which rows can be used."""
        assert self.roles
        count, names = len(columns), self.roles.time
        if not names:
            return np.full(count, NO_TIME), None, np.ones(count, bool)
        if columns.is_table and names[0] not in columns.cells:
            raise InputError(
                f"These rows lack the column of times, {quoted(names[0])}; give it in every call."
            )
        column = columns.cells.get(names[0], [None] * count)
        if len(names) > 1:
            column = [
                f"{day} {clock}"
                for day, clock in zip(column, columns.cells.get(names[1], column), strict=True)
            ]
        zones: tzinfo | list[tzinfo | None] | None
        if isinstance(column, np.ndarray) and column.dtype.kind == "M":
            times, zones = microseconds(column), (columns.zones or {}).get(names[0])
        else:
            moments = [self._moment(cell, first + row) for row, cell in enumerate(column)]
            times, zones = np.array([time for time, _ in moments]), [zone for _, zone in moments]
        usable = times != NO_TIME
        for row in np.flatnonzero(~usable).tolist():
            if row not in columns.broken:
                self._notes.lose("Passed over {} without a readable time.", first + row, column[row])
        return times, zones, usable

    def _moment(self, cell: Any, row: int) -> tuple[int, tzinfo | None]:
        assert self.roles
        try:
            return moment(cell, self.roles.form)
        except InputError:  # such as a date that could be day first or month first
            if row == 0:  # before anything depends on this monitor
                raise
            self._notes.add("Some dates are ambiguous; state their format with --time.")
        except (ValueError, OverflowError):
            pass
        return NO_TIME, None

    def _numbers(self, columns: Columns, name: str, first: int) -> tuple[Floats, Any]:
        """The values, and each one's unit, or None if there is nothing to convert."""
        column = columns.cells.get(name, [None] * len(columns))
        bare = None if self.is_plain else np.full(len(column), "", object)
        if self.decimal is None or isinstance(column, np.ndarray):
            try:
                if (values := np.asarray(column, np.float64)).ndim == 1:
                    return values, (columns.units or {}).get(name, bare)
            except (TypeError, ValueError, OverflowError):
                pass
        values, units = np.full(len(column), np.nan), np.full(len(column), "", object)
        for row, cell in enumerate(column):
            try:
                is_comma = columns.comma_is_decimal and "," in (cell or "")
                values[row], units[row] = quantity(cell, "," if is_comma else self.decimal)
            except ValueError:
                self._notes.add(f"Took the text in {{}} of {quoted(name)} as missing.", first + row, cell)
        return values, units

    def _convert(self, values: Floats, units: Any, series: str | None, channel: int, sources: Ints) -> None:
        """Bring one channel's values to its history's unit, in place."""
        history = self._histories.get(series) or self._histories[None]
        target, known = history.units.get(history.channels[channel], ""), ~np.isnan(values)
        for unit in dict.fromkeys(units[known]):
            rows = np.flatnonzero(known & (units == unit))
            converted = in_unit(values[rows], unit, target)
            values[rows] = np.nan if converted is None else converted
            if converted is None:
                why = other_unit(history.channels[channel], unit, target)
                self._notes.lose(f"Did not check {{}} in which {why}", int(sources[rows[0]]), count=len(rows))


def _by_zone(rows: Ints, zones: Any) -> Iterator[tuple[tzinfo | None, Ints]]:
    """Split the rows where times with a zone and times without one take turns."""
    if not isinstance(zones, list):
        yield zones, rows
        return
    for _, same in groupby(rows.tolist(), key=lambda row: zones[row] is None):
        some = list(same)
        yield zones[some[0]], np.array(some)
