"""The form that every source is brought to: named columns in the input's row order."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any, TypeAlias

import numpy as np

from offbeat.core.arrays import Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.io.tables import names

Column: TypeAlias = Any
"""A NumPy array of numbers, truth values, times or durations, or an Arrow array of text without nulls,
perhaps as a dictionary."""


class NoColumnError(InputError):
    """An option names a column that the table lacks."""

    option = ""


def kind(column: Column) -> str:
    """NumPy's letter for the column's type, or `U` for text."""
    return column.dtype.kind if isinstance(column, np.ndarray) else "U"


def factorized(values: Any) -> tuple[Any, Ints]:
    """As `np.unique` with the inverse, but several times as quick and lean where few values repeat often."""
    if values.dtype.kind not in "iMm" or not len(values):
        return np.unique(values, return_inverse=True)
    ticks = values if values.dtype.kind == "i" else values.view(np.int64)
    if ticks.min() >= 0 and ticks.max() < 4 * len(ticks):
        is_used = np.zeros(int(ticks.max()) + 1, bool)
        is_used[ticks] = True
        return np.flatnonzero(is_used).astype(values.dtype), (np.cumsum(is_used, dtype=np.int32) - 1)[ticks]
    distinct = np.sort(ticks)
    distinct = distinct[np.concatenate([[True], distinct[1:] != distinct[:-1]])]
    return distinct.view(values.dtype), np.searchsorted(distinct, ticks)


def combined(columns: Iterable[Ints]) -> Ints:
    """For each row, a code from 0 for its combination of these columns' codes."""
    codes: Any = np.zeros(1, np.int64)
    for column in columns:
        if codes.max() >= 2**31:
            codes = factorized(codes)[1]
        codes = codes * np.int64(column.max() + 1) + column
    return factorized(codes)[1]


@dataclass
class Table:
    columns: dict[str, Column]
    notes: list[str] = field(default_factory=list)
    unnamed: set[str] = field(default_factory=set)
    """Columns whose names were made up."""
    index: set[str] = field(default_factory=set)
    """Columns that were a frame's index: times or ids, never channels."""
    zones: dict[str, tzinfo] = field(default_factory=dict)
    """For the time columns that hold UTC, the zone to show them in."""
    delimiter: str | None = None
    decimal: str | None = None
    """The decimal mark, where the file's first rows prove one."""
    is_decimal_stated: bool = False
    ids: list[str] = field(default_factory=list)
    """In a long table, the columns that name the series."""
    groups: list[Ints] = field(default_factory=list)
    """In a long table, the rows of each series."""
    filled_elsewhere: set[str] = field(default_factory=set)
    """Columns with values in another piece of the same table."""
    latest_elsewhere: dict[str, Any] = field(default_factory=dict)
    """Each column's greatest cell in the whole table, if this is a piece of one."""
    sheets: dict[str, "Table | InputError"] = field(default_factory=dict)
    """If it is one of several sheets of a workbook: all of them, by title."""
    units: dict[str, Any] = field(default_factory=dict)
    """For the columns whose cells had units, the one that each row's number is in."""
    day_order: str | None = None
    """That of dates such as 01/02/2025: the one to fall back on, and once they are read, theirs."""
    latest_clock: float = 0
    """The largest time of day, such as 2355, that earlier rows of a feed had as a number."""
    matrix: Any = None
    """All the columns as one array, where they came as one."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def part(self, names: Iterable[str], rows: slice) -> "Table":
        return replace(self, columns={name: self.columns[name][rows] for name in names}, matrix=None)

    def cell(self, name: str, row: int) -> Any:
        column = self.columns[name]
        if kind(column) == "U":
            return column[row].as_py()
        return column[row] if kind(column) in "Mm" else column[row].item()

    def find(self, wanted: object, option: str = "") -> str:
        """The column that the user means, whatever the letter case."""
        name = names.distinct([wanted])[0][0]
        if name in self.columns:
            return name
        if self.matrix is not None and name.isdecimal() and int(name) < len(self.columns):
            return list(self.columns)[int(name)]
        alike = [known for known in self.columns if known.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        from difflib import get_close_matches

        close = alike or get_close_matches(name, self.columns, 1)
        advice = f"did you mean {quoted(close[0])}?" if close else f"choose from {listed(self.columns, 12)}."
        error = NoColumnError(f"There is no column {quoted(wanted)}{option and f' for {option}'}; {advice}")
        error.option = option
        raise error

    def is_none(self, option: object) -> bool:
        """Whether an option says that there is no such column."""
        return isinstance(option, str) and option.lower() == "none" and option not in self.columns

    def find_all(self, wanted: Any, option: str) -> list[str]:
        """The columns in a list, or in one text with commas between them."""
        if wanted is None:
            return []
        if isinstance(wanted, int):
            wanted = [wanted]
        if isinstance(wanted, str):
            wanted = [wanted] if wanted in self.columns else wanted.split(",")
        return list(dict.fromkeys(self.find(name, option) for name in wanted))
