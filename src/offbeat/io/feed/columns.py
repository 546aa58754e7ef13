"""Whatever a caller hands to a monitor, as named columns."""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.series import Series


@dataclass
class Columns:
    """Lists or arrays of one length. An array of times that has a zone is in UTC."""

    cells: dict[str, Any]
    zones: Mapping[str, tzinfo] | None = None
    is_table: bool = True
    """False for separate records, in which an absent column is only a blank."""
    comma_is_decimal: bool = False
    """As it is between semicolons."""
    broken: Collection[int] = ()
    """The rows that could not be split into cells, and hold None."""
    units: Mapping[str, Any] | None = None
    """For columns of numbers that were read with units, each row's."""

    def __len__(self) -> int:
        return len(next(iter(self.cells.values()), ()))


def as_columns(rows: Any, width: int) -> Columns:
    """`width` is how many channels a bare array should have."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(rows, pandas.Series) and rows.index.dtype.kind == "O":  # one row of a frame
        return as_columns(
            ({"time": rows.name} if isinstance(rows.name, pandas.Timestamp) else {}) | rows.to_dict(), width
        )
    if isinstance(rows, Mapping) and not any(np.ndim(cell) for cell in rows.values()):
        rows = [rows]
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        return from_records(rows)
    if isinstance(rows, np.ndarray | np.number | list | tuple | int | float) and not getattr(
        getattr(rows, "dtype", None), "names", None
    ):
        return _from_array(rows, width)
    if isinstance(rows, str | bytes):
        raise InputError("A monitor takes rows, not text or a path; read them first, or use offbeat watch.")
    from offbeat.io.tables.frames import from_memory

    table = from_memory(rows)
    found = {
        name: column if isinstance(column, np.ndarray) else column.to_pylist()
        for name, column in table.columns.items()
    }
    if isinstance(rows, Series) and rows.id is not None:
        found["series id"] = [rows.id] * len(rows)
    return Columns(found, table.zones, units=table.units)


def from_records(rows: Sequence[Mapping[Any, Any]]) -> Columns:
    keys = dict.fromkeys(key for row in rows for key in row)
    return Columns({str(key): [row.get(key) for row in rows] for key in keys}, is_table=False)


def _from_array(rows: Any, width: int) -> Columns:
    try:
        array = np.ma.filled(np.asanyarray(rows, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError(
            "Give rows of numbers, all of one length; or a table or dicts, with names."
        ) from None
    if array.ndim < 2 and array.size and width > 1:
        array = array.reshape(1, -1)
    if array.ndim > 2:
        raise InputError(f"Give an array shaped (rows,) or (rows, channels), not {array.shape}.")
    array = array if array.ndim == 2 else array.reshape(-1, 1)
    return Columns({f"channel_{k}": column for k, column in enumerate(array.T)})
