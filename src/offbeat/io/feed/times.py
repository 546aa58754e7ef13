"""A feed's times: its first rows show where they are and how they are spelt, and later rows are read so."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo

import numpy as np

from offbeat.core.arrays import Ints
from offbeat.core.errors import InputError
from offbeat.core.series import NO_TIME, microseconds
from offbeat.io.feed.chunks import in_pieces
from offbeat.io.feed.log import FeedLog
from offbeat.io.options import ReadOptions
from offbeat.io.tables import cells, names
from offbeat.io.tables.table import Table, kind
from offbeat.io.times.dates import AmbiguousDatesError
from offbeat.io.times.timeline import Timeline, read_times, stated_times


class FeedTimes:
    """`step` is that of the model's history, if it had times."""

    def __init__(self, reading: ReadOptions, step: np.timedelta64 | None, log: FeedLog) -> None:
        self.columns: list[str] | None = None
        """Empty if the feed has no times, and None until a row has shown."""
        self.format: str | None = None
        self.is_epoch = False
        self._reading, self._log, self._is_expected = reading, log, step is not None
        # Rows that are minutes apart have 5 for five past midnight, and not for five o'clock.
        seconds = np.inf if step is None else step / np.timedelta64(1, "s")
        self._latest_clock = 235_959.0 if seconds < 60 else 2359.0 if seconds < 3600 else 0.0

    def learn(self, table: Table, taken: set[str], is_first: bool) -> None:
        """From the first of these rows that show it. Only a feed that has just begun is refused."""
        given, order = list[str](), None
        if not table.is_none(option := self._reading.get("time")):
            given, order = stated_times(table, option)
        if table.is_none(option) or order == "order":
            self.columns = []
            return
        self.format = order or self.format
        every = slice(0, len(table))
        for rows, found in in_pieces(
            lambda some: self._find(some, given, taken), table, [*table.columns], every
        ):
            if isinstance(found, AmbiguousDatesError) and is_first and not rows.start:
                raise found
            if not isinstance(found, InputError):
                self.columns = found.columns if found else []
                if found and found.zone is UTC:
                    self.is_epoch = cells.sort_of(str(table.cell(found.columns[0], rows.start))) == "number"
                return
            self._note(found)

    def read(self, table: Table) -> Iterator[tuple[slice, Ints, tzinfo | None]]:
        """Runs of rows, with their times, which are NO_TIME where unreadable, and their zone."""
        every, columns = slice(0, len(table)), self.columns
        for rows, found in in_pieces(self._again, table, columns, every) if columns else [(every, None)]:
            if isinstance(found, Timeline) and kind(found.values) == "M":
                yield rows, microseconds(found.values), found.zone
            else:
                self._note(found)
                yield rows, np.full(rows.stop - rows.start, NO_TIME), None

    def _again(self, table: Table) -> Timeline | None:
        return self._read(table, [*table.columns], set())

    def _read(self, table: Table, given: list[str], taken: set[str]) -> Timeline | None:
        table.day_order, table.latest_clock = self._reading.get("day_order"), self._latest_clock
        found = read_times(table, given, self.format, taken, [])
        if found is None or kind(found.values) != "M":
            return None
        self.format, self._latest_clock = found.format, table.latest_clock
        return found

    def _find(self, table: Table, given: list[str], taken: set[str]) -> Timeline | None:
        if (found := self._read(table, given, taken)) or given:
            return found
        free = sorted((name for name in table.columns if name not in taken), key=names.is_time, reverse=True)
        # One row is too few to show that numbers move like times, but the model knows to expect some.
        for name in free if self._is_expected else ():
            if names.mentions_time(name) or name in table.unnamed:
                with suppress(InputError):
                    if found := self._read(table, [name], taken):
                        return found
        for name in filter(names.is_time, free):
            if cells.sort_of(cell := str(table.cell(name, 0))) != "number" and not cells.is_clock(cell):
                raise InputError("This row has no time, and the next may.")
        return None

    def _note(self, problem: object) -> None:
        if isinstance(problem, AmbiguousDatesError):
            self._log.add("Some dates are ambiguous; state their format with --time.")
