"""A feed's numbers, in the units of the model's history."""

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.core.series import Series
from offbeat.io.feed.chunks import in_pieces
from offbeat.io.feed.log import FeedLog
from offbeat.io.feed.matching import other_unit
from offbeat.io.tables import cells
from offbeat.io.tables.channels import as_numbers
from offbeat.io.tables.table import Table, kind
from offbeat.io.tables.units import in_unit


class Values:
    """One column of a chunk whose first row is at `first` in the whole input."""

    def __init__(self, table: Table, name: str, first: int, log: FeedLog) -> None:
        self._first, self._log = first, log
        self._values, self._units = np.full(len(table), np.nan), table.units.get(name)
        self._is_state: Bools | None = None
        if kind(table.columns[name]) == "U":
            self._from_text(table, name)
        elif (values := as_numbers(table, name, [])) is not None:
            self._values = values

    def of(self, rows: Ints, history: Series, channel: int) -> Floats:
        """Those at `rows`, as values of that channel."""
        values, name = self._values[rows], history.channels[channel]
        if self._is_state is not None and not np.isin(history.values[:, channel], (0, 1)).all():
            values[self._is_state[rows]] = np.nan  # among measurements, `Off` is no zero
        if self._units is None and name not in history.units:
            return values
        units = np.full(len(rows), "") if self._units is None else self._units[rows]
        target, known = history.units.get(name, ""), ~np.isnan(values)
        for unit in map(str, dict.fromkeys(units[known])):
            own = np.flatnonzero(known & (units == unit))
            converted = in_unit(values[own], unit, target)
            values[own] = np.nan if converted is None else converted
            if converted is None:
                why, row = other_unit(name, unit, target), self._first + int(rows[own[0]])
                self._log.lose(f"Did not check {{}} in which {why}", row, count=len(own))
        return values

    def _from_text(self, table: Table, name: str) -> None:
        from offbeat.io.tables.arrow import matching
        from offbeat.io.tables.numbers import to_quantities

        every = slice(0, len(table))
        for rows, found in in_pieces(lambda some: to_quantities(some, name, [], True), table, [name], every):
            if found is not None and not isinstance(found, InputError):
                self._values[rows] = found.values
                if found.unit_of_row is not None:
                    self._units = np.full(len(table), "", object) if self._units is None else self._units
                    self._units[rows] = np.array(found.units, object)[found.unit_of_row]
        words = "|".join(cells.SWITCH.keys() - cells.TRUTH.keys())
        if (is_state := matching(table.columns[name].cast("large_string"), rf"(?i)^\s*({words})\s*$")).any():
            self._is_state = is_state
        for row in np.flatnonzero(np.isnan(self._values)).tolist():
            if cells.plain(cell := table.cell(name, row)).lower() not in cells.MISSING:
                self._log.add(f"Took the text in {{}} of {quoted(name)} as missing.", self._first + row, cell)
