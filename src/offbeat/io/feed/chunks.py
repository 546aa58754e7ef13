"""Whatever a caller hands to a monitor, as a table."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.series import Series
from offbeat.io.tables.frames import from_memory
from offbeat.io.tables.table import Table

Found = TypeVar("Found")


@dataclass
class Chunk:
    """The next rows of a feed."""

    table: Table
    are_records: bool = False
    """Among separate records, an absent column is only a blank."""
    broken: dict[int, str] = field(default_factory=dict)
    """The rows that could not be split into cells, and so are blank; and their lines."""
    has_new_header: bool = False


def as_chunk(rows: Any, width: int) -> Chunk:
    """`width` is how many channels a bare array should have."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(rows, pandas.Series) and rows.index.dtype.kind == "O":  # one row of a frame
        rows = ({"time": rows.name} if isinstance(rows.name, pandas.Timestamp) else {}) | rows.to_dict()
    if isinstance(rows, Mapping) and not any(np.ndim(cell) for cell in rows.values()):
        rows = [rows]
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        return Chunk(from_memory(rows), are_records=True)
    if isinstance(rows, str | bytes):
        raise InputError("A monitor takes rows, not text or a path; read them first, or use offbeat watch.")
    is_named = getattr(getattr(rows, "dtype", None), "names", None)
    if isinstance(rows, np.ndarray | np.number | list | tuple | int | float) and not is_named:
        try:
            rows = np.ma.filled(np.asanyarray(rows, dtype=np.float64), np.nan)
        except (TypeError, ValueError):
            raise InputError("Give rows of numbers, all of one length; or a table or dicts.") from None
        if rows.ndim < 2:
            rows = rows.reshape((1, -1) if rows.size and width > 1 else (-1, 1))
    table = from_memory(rows)
    if isinstance(rows, Series) and rows.id is not None:
        table.columns |= from_memory({"series id": [rows.id] * len(rows)}).columns
    return Chunk(table)


def in_pieces(
    read: Callable[[Table], Found], table: Table, names: list[str], rows: slice
) -> Iterator[tuple[slice, Found | InputError]]:
    """What `read` makes of these columns. Rows that it refuses are halved, so that no row spoils another."""
    try:
        yield rows, read(table.part(names, rows))
    except InputError as error:
        if (middle := (rows.start + rows.stop) // 2) == rows.start:
            yield rows, error
            return
        yield from in_pieces(read, table, names, slice(rows.start, middle))
        yield from in_pieces(read, table, names, slice(middle, rows.stop))
