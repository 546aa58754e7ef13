"""Rows between the data that are not data: copies of the header, and empty rows."""

import numpy as np

from offbeat.core.arrays import Bools, Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, quoted
from offbeat.io.files.layout import Layout
from offbeat.io.tables import names
from offbeat.io.tables.arrow import matching, take, texts, to_numpy, trimmed
from offbeat.io.tables.cells import sort_of
from offbeat.io.tables.table import Column, Table, kind


def drop_other_rows(table: Table, layout: Layout) -> None:
    """In a file without times, an empty row stays: it is a row of missing values."""
    columns = list(table.columns.values())
    rows = _repeated_headers(columns, layout)
    if len(rows):
        table.notes.append(f"Skipped {counted(len(rows), 'line')} repeating the header.")
    timed = layout.dates or [i for i, name in enumerate(layout.header) if names.is_time(name)]
    if timed and len(table):
        blank = np.flatnonzero(_blanks(columns[min(timed[0], len(columns) - 1)]))
        for column in columns:
            blank = blank[_blanks(take(column, blank))] if len(blank) else blank
        rows = np.concatenate([rows, blank])
    if len(rows):
        kept = np.delete(np.arange(len(table)), rows)
        table.columns = {name: take(column, kept) for name, column in table.columns.items()}


def _repeated_headers(columns: list[Column], layout: Layout) -> Ints:
    """Where files were joined end to end. Under other names, the rows that follow are another table."""
    header = layout.header[: len(columns)]
    key = next((i for i in layout.dates + layout.numbers if i < len(header) and header[i]), None)
    if key is None or kind(columns[key]) != "U" or sort_of(header[key]) != "text":
        return np.empty(0, np.int64)
    import pyarrow.compute as pc

    known = texts(name for name in header if sort_of(name) == "text")
    rows = np.flatnonzero(to_numpy(pc.is_in(trimmed(columns[key]), known)))
    for name, column in zip(header, columns, strict=False) if len(rows) else ():
        if kind(column) == "U" and sort_of(name) == "text":
            for row, cell in zip(rows, take(column, rows).to_pylist(), strict=True):
                if cell.strip() != name:
                    raise InputError(
                        f"Another table starts at data row {row + 1:,}, with {quoted(cell)} "
                        f"in place of {quoted(name)}; choose one with --header and --lines."
                    )
    return rows


def _blanks(column: Column) -> Bools:
    return np.isnan(column) if isinstance(column, np.ndarray) else matching(trimmed(column), "^$")
