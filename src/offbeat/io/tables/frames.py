"""Tables from what is already in memory. Numbers are viewed, not copied."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.series import Series
from offbeat.io import limits
from offbeat.io.tables import names
from offbeat.io.tables.table import Column, Table


def from_memory(data: Any) -> Table:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series | pandas.Index):
        return _from_pandas(data, pandas)
    if isinstance(data, Series):
        return _from_series(data)
    if isinstance(data, Mapping):
        if pandas and data and all(isinstance(column, pandas.Series) for column in data.values()):
            try:
                return _from_pandas(pandas.DataFrame(data), pandas)  # matched by index, not by position
            except (ValueError, TypeError):
                raise InputError("The columns' indexes do not match; join them in one frame.") from None
        return _from_pairs(data.items())
    if not isinstance(data, np.ndarray | Sequence):
        import narwhals

        frame = narwhals.from_native(data, pass_through=True, allow_series=True)
        if isinstance(frame, narwhals.Series):
            frame = frame.alias(frame.name or "value").to_frame()
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, narwhals.DataFrame) or hasattr(data, "column_names"):
            from offbeat.io.tables.arrow import from_arrow

            return from_arrow(_as_arrow(frame, narwhals) if isinstance(frame, narwhals.DataFrame) else data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        return from_records(data, _from_pairs)
    return _from_array(data)


def _as_arrow(frame: Any, narwhals: Any) -> Any:
    """Arrow has no integers of 128 bits, and no Python objects."""
    for name, type_ in frame.schema.items():
        if type_ in (narwhals.Int128, narwhals.UInt128):
            rounded = frame[name].cast(narwhals.Float64)
            fits = (rounded.abs().max() or 0) < 2**63
            frame = frame.with_columns(frame[name].cast(narwhals.Int64) if fits else rounded)
        elif type_ == narwhals.Object:
            raise InputError(f"Column {name!r} holds Python objects; cast it to numbers or text, or drop it.")
    return frame.to_arrow()


def from_lists(pairs: Iterable[tuple[Any, Any]]) -> Table:
    """Columns of cells as JSON and sheets have them, each of its own type."""
    return _from_pairs(
        (name, _from_cells(cells) if isinstance(cells, list | tuple) else cells) for name, cells in pairs
    )


def from_records(records: Sequence[Mapping[Any, Any]], build: Callable[[Any], Table] = from_lists) -> Table:
    """A row for each mapping. `{"cpu": {"user": 3}}` gives the column `cpu.user`."""
    if any(isinstance(value, dict) for record in records for value in record.values()):
        records = [dict(_flat(record)) for record in records]
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_filled(len(records), len(keys), sum(map(len, records)))
    return build((key, [record.get(key) for record in records]) for key in keys)


def _flat(record: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", cell) for inner, cell in _flat(value))
        else:
            yield key, value


def _from_cells(cells: Sequence[Any]) -> Column:
    types = {type(cell) for cell in cells if cell is not None and not (isinstance(cell, str) and not cell)}
    if types == {timedelta}:
        return np.array([None if cell == "" else cell for cell in cells], "m8[us]")
    if types <= {int, float, bool}:
        filled = [np.nan if cell is None or cell == "" else cell for cell in cells]
        if (numbers := np.array(filled)).dtype.kind != "O":
            return numbers
    from offbeat.io.tables.arrow import texts

    return texts(map(_unambiguous, cells))


def _unambiguous(cell: Any) -> str:
    """A true number among text takes an exponent where `1.234` could pass for thousands."""
    text = spelled(cell)
    return text + "e0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text


def spelled(cell: Any) -> str:
    return (
        "" if cell is None else str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
    )


def _from_series(series: Series) -> Table:
    """What `read` gave, with its imputed values missing again."""
    times = [] if series.time is None else [("time", series.time)]
    values = np.where(series.missing, np.nan, series.values)
    table = _from_pairs([*times, *zip(series.channels, values.T, strict=True)])
    table.zones = {"time": series.zone} if series.zone else {}
    table.units = {name: np.full(len(series), unit, object) for name, unit in series.units.items()}
    return table


def _from_array(data: Any) -> Table:
    try:
        array = np.asanyarray(data)
    except (TypeError, ValueError):
        raise InputError("The rows differ in length; give every row one value per channel.") from None
    if array.ndim == 0:
        raise InputError(
            f"Cannot read a {type(data).__name__}; give a path, an array, or a pandas, polars or Arrow table."
        )
    if array.dtype.names:
        return _from_pairs((name, array[name]) for name in array.dtype.names)
    if array.ndim > 2:
        raise InputError(f"Give an array shaped (rows,) or (rows, channels), not {array.shape}.")
    matrix = array[:, None] if array.ndim == 1 else array
    limits.check_shape(*matrix.shape)
    header = ["value"] if matrix.shape[1] == 1 else [f"channel_{i}" for i in range(matrix.shape[1])]
    if np.ma.isMaskedArray(matrix):
        return _from_pairs(zip(header, matrix.T, strict=True))
    matrix = np.asarray(matrix)
    table = _from_pairs(zip(header, matrix.T, strict=True))
    table.matrix = matrix if matrix.dtype.kind in "fiub" else None
    return table


def _from_pandas(data: Any, pandas: Any) -> Table:
    frame = data if isinstance(data, pandas.DataFrame) else data.to_frame(name=data.name or "value")
    limits.check_shape(*frame.shape)
    levels = []
    for level, name in enumerate(frame.index.names if not isinstance(data, pandas.Index) else ()):
        index = frame.index.get_level_values(level)
        if isinstance(index, pandas.PeriodIndex):
            index = index.to_timestamp()
        if name is not None and name in frame.columns:
            continue
        if index.dtype.kind in "Mm":
            levels.append((name or "time", index))
        elif name is not None or index.dtype.kind == "O" or frame.index.nlevels > 1:
            levels.append((name or "index", index))
    table = _from_pairs([*levels, *frame.items()])
    table.index = set(list(table.columns)[: len(levels)])
    return table


def _from_pairs(pairs: Iterable[tuple[Any, Any]]) -> Table:
    pairs = list(pairs)
    header, unnamed = names.distinct(name for name, _ in pairs)
    table = Table({}, unnamed=unnamed)
    for name, (_, cells) in zip(header, pairs, strict=True):
        if (
            isinstance(cells, str | Mapping)
            or not hasattr(cells, "__len__")
            or getattr(cells, "ndim", 1) != 1
        ):
            raise InputError(f"Column {name!r} is not a flat list of values; give one value per row.")
        table.columns[name] = _column(cells, name, table)
    if len({len(column) for column in table.columns.values()}) > 1:
        raise InputError("The columns differ in length; give every column one value per row.")
    return table


def _column(cells: Any, name: str, table: Table) -> Column:
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers; give their magnitude or their real part.")
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubMm":
        return np.ma.filled(cells.astype(float), np.nan) if np.ma.isMaskedArray(cells) else np.asarray(cells)
    import pyarrow as pa

    from offbeat.io.tables.arrow import to_column

    if str(dtype).startswith("period"):
        cells = cells.dt.to_timestamp()
    try:
        array = cells if isinstance(cells, pa.Array) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):  # cells of several types
        return _from_cells(list(cells))
    return to_column(array, name, table)
