"""The form that every source is brought to: named columns in the input's row order."""

from dataclasses import dataclass, field
from datetime import tzinfo
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np

from offbeat.arrays import Ints
from offbeat.errors import InputError
from offbeat.io import names
from offbeat.io.wording import listed, quoted

Column: TypeAlias = Any
"""A NumPy array of numbers, truth values, times or durations, or an Arrow array of text."""


def kind(column: Column) -> str:
    """NumPy's letter for the column's type, or `U` for text."""
    return column.dtype.kind if isinstance(column, np.ndarray) else "U"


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
    groups: list[Ints] = field(default_factory=list)
    """In a long table, the rows of each series."""
    matrix: Any = None
    """All the columns as one array, where they came as one."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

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
        close = alike or get_close_matches(name, self.columns, 1)
        advice = f"did you mean {quoted(close[0])}?" if close else f"choose from {listed(self.columns, 12)}."
        raise InputError(f"There is no column {quoted(wanted)}{option and f' for {option}'}; {advice}")

    def find_all(self, wanted: Any, option: str) -> list[str]:
        """The columns in a list, or in one text with commas between them."""
        if wanted is None:
            return []
        if isinstance(wanted, int):
            wanted = [wanted]
        if isinstance(wanted, str):
            wanted = [wanted] if wanted in self.columns else wanted.split(",")
        return list(dict.fromkeys(self.find(name, option) for name in wanted))
