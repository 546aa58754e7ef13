"""Between Arrow and NumPy, and the few operations on text columns that several modules share.

Buffers are passed directly: `pa.array`, `pa.scalar` and `to_numpy` import pandas, and any computing imports
`pyarrow.compute`, each of which takes longer than reading most files does. pandas alone would add 0.28 s to
a run of 0.7 s.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from offbeat.core.arrays import Bools, Ints
from offbeat.io import limits
from offbeat.io.tables import names
from offbeat.io.tables.table import Column, Table


def from_arrow(source: Any) -> Table:
    limits.check_shape(source.num_rows, source.num_columns)
    written = ["" if name.startswith("__index_level_") else name for name in source.column_names]
    header, unnamed = names.distinct(written)
    saved_index = (source.schema.pandas_metadata or {}).get("index_columns", [])
    table = Table({}, unnamed=unnamed)
    for name, saved_name, column in zip(header, source.column_names, source.columns, strict=True):
        table.columns[name] = to_column(column, name, table)
        if saved_name in saved_index:
            table.index.add(name)
    return table


def to_column(array: Any, name: str, table: Table) -> Column:
    """Convert one column. A time zone is recorded in `table`."""
    type_ = array.type
    if pa.types.is_dictionary(type_):
        array = _whole(array)
        if (
            type_.value_type in (pa.string(), pa.large_string())
            and not array.null_count + array.dictionary.null_count
        ):
            return array
        return to_column(array.dictionary_decode(), name, table)
    if pa.types.is_timestamp(type_) and type_.tz:
        table.zones[name] = pa.lib.string_to_tzinfo(type_.tz)
    if pa.types.is_decimal(type_):
        return to_numpy(array.cast(pa.float64(), safe=False))
    if pa.types.is_null(type_):
        return np.full(len(array), np.nan)
    if pa.types.is_primitive(type_) and not (pa.types.is_time(type_) or pa.types.is_interval(type_)):
        return to_numpy(array)
    try:
        text = _whole(array.cast(pa.large_string()))
    except pa.ArrowException:  # lists, records and raw bytes
        return texts([str(type_)] * len(array))
    return text.fill_null(texts([""])[0]) if text.null_count else text


def _whole(array: Any) -> Any:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def to_numpy(array: Any) -> Any:
    """Numbers, truth values or times. Where there are nulls, numbers become floats."""
    type_, name = array.type, str(array.type)
    stored = {"halffloat": "f2", "float": "f4", "date32[day]": "i4", "date64[ms]": "M8[ms]"}.get(name, name)
    if pa.types.is_timestamp(type_) or pa.types.is_duration(type_):
        stored = f"{'M' if pa.types.is_timestamp(type_) else 'm'}8[{type_.unit}]"
    dtype, parts = np.dtype(stored), []
    for chunk in filter(len, getattr(array, "chunks", [array])):
        (valid, data), rows = chunk.buffers(), slice(chunk.offset, chunk.offset + len(chunk))
        part = _bits(data)[rows] if dtype.kind == "b" else np.frombuffer(data, dtype, rows.stop)[rows]
        part = part.astype("M8[D]") if pa.types.is_date32(type_) else part
        if chunk.null_count:
            part = np.where(
                _bits(valid)[rows], part, np.array("NaT", part.dtype) if part.dtype.kind in "Mm" else np.nan
            )
        parts.append(part)
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(
        parts or [np.empty(0)], dtype="M8[us]" if stored in ("M8[s]", "M8[ms]") and parts else None
    )


def _bits(buffer: Any) -> Bools:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)


def from_numpy(values: Bools | Ints) -> Any:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def texts(cells: Iterable[str]) -> Column:
    spelled = [cell.encode(errors="replace") for cell in cells]
    return cut(np.cumsum([0, *map(len, spelled)], dtype=np.int64), pa.py_buffer(b"".join(spelled)))


def cut(offsets: Ints, data: Any) -> Column:
    """The texts that lie between each offset and the next."""
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, [None, pa.py_buffer(offsets), data])


def take(column: Column, rows: Ints) -> Column:
    return column.take(rows if isinstance(column, np.ndarray) else from_numpy(rows))


def trimmed(text: Column) -> Column:
    """The cells spelled out one by one, without spaces around them."""
    import pyarrow.compute as pc

    return pc.utf8_trim_whitespace(text.cast(pa.large_string()))


def matching(text: Column, pattern: str) -> Bools:
    import pyarrow.compute as pc

    return to_numpy(pc.match_substring_regex(text, pattern)).astype(bool, copy=False)


def encoded(text: Column) -> tuple[Ints, Column]:
    """Which of the distinct texts each row has, and those texts in order of appearance."""
    is_coded = pa.types.is_dictionary(text.type)
    coded = (text.indices if is_coded else text).dictionary_encode()
    codes = to_numpy(coded.indices).astype(np.int32, copy=False)
    return codes, text.dictionary.take(coded.dictionary) if is_coded else coded.dictionary


def sample(text: Column, size: int = 200) -> list[str]:
    """Filled cells from all along the column."""
    rows = range(0, len(text), max(1, len(text) // size))
    return [cell for row in rows if (cell := text[row].as_py().strip())]
