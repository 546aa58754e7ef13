"""Arrow columns as NumPy arrays, and the few operations on text columns that several modules share."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from offbeat.arrays import Bools, Ints
from offbeat.errors import InputError
from offbeat.io import limits, names
from offbeat.io.cells import sort_of
from offbeat.io.layout import Layout
from offbeat.io.table import Column, Table, kind
from offbeat.io.wording import counted, quoted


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
    if pa.types.is_dictionary(array.type):
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        array = array.dictionary_decode()
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("s"))
    type_ = array.type
    if pa.types.is_timestamp(type_):
        if type_.tz:
            table.zones[name] = pa.lib.string_to_tzinfo(type_.tz)
        return _numbers(array, np.dtype(f"M8[{type_.unit}]"))
    if pa.types.is_duration(type_):
        return _numbers(array, np.dtype(f"m8[{type_.unit}]"))
    if pa.types.is_int64(type_) and not array.null_count:
        return _numbers(array, np.dtype(np.int64))
    if pa.types.is_integer(type_) and not array.null_count:
        return array.to_numpy(zero_copy_only=False)
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    if any(test(type_) for test in numeric):
        return _numbers(array.cast(pa.float64(), safe=False), np.dtype(np.float64))
    try:
        text = array.cast(pa.large_string())
    except pa.ArrowException:  # lists, records and raw bytes
        text = pa.nulls(len(array), pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _numbers(array: Any, dtype: np.dtype[Any]) -> Column:
    """Read the buffers directly, because `to_numpy` imports pandas, which takes longer than most files do."""
    parts = []
    for chunk in filter(len, getattr(array, "chunks", [array])):
        valid, data = chunk.buffers()
        part = np.frombuffer(data, dtype, len(chunk), chunk.offset * dtype.itemsize)
        if chunk.null_count:
            bits = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")
            blank = np.array(np.nan if dtype.kind == "f" else "NaT", dtype)
            part = np.where(bits[chunk.offset : chunk.offset + len(chunk)], part, blank)
        parts.append(part)
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def drop_other_rows(table: Table, layout: Layout) -> None:
    """Drop copies of the header and, in a file with dates, the empty rows that are only spacing."""
    columns = list(table.columns.values())
    rows = _repeated_headers(columns, layout)
    if len(rows):
        table.notes.append(f"Skipped {counted(len(rows), 'line')} repeating the header.")
    if layout.dates:
        blank = np.flatnonzero(_blanks(columns[min(layout.dates[0], len(columns) - 1)]))
        for column in columns if len(blank) else ():
            blank = blank[_blanks(column.take(blank))]
        rows = np.concatenate([rows, blank])
    if len(rows):
        kept = np.delete(np.arange(len(table)), rows)
        table.columns = {name: column.take(kept) for name, column in table.columns.items()}


def _repeated_headers(columns: list[Column], layout: Layout) -> Ints:
    """Where files were joined end to end. Under other names, the rows that follow are another table."""
    header = layout.header
    key = next((i for i in layout.dates + layout.numbers if i < len(header) and header[i]), None)
    if key is None or kind(columns[key]) != "U" or sort_of(header[key]) != "text":
        return np.empty(0, np.int64)
    known = pa.array([name for name in header if sort_of(name) == "text"], pa.large_string())
    is_name = pc.is_in(pc.utf8_trim(columns[key], " \ufeff"), known)
    rows = np.flatnonzero(is_name.to_numpy(zero_copy_only=False))
    for name, column in zip(header, columns, strict=False) if len(rows) else ():
        if kind(column) == "U" and sort_of(name) == "text":
            for row, cell in zip(rows, column.take(rows).to_pylist(), strict=True):
                if (cell or "").strip(" \ufeff") != name:
                    raise InputError(
                        f"Another table starts at data row {row + 1:,}, with {quoted(cell or '')} "
                        f"in place of {quoted(name)}; save each table as a file of its own."
                    )
    return rows


def _blanks(column: Column) -> Bools:
    if isinstance(column, np.ndarray):
        return np.isnan(column)
    return pc.utf8_length(pc.utf8_trim_whitespace(column)).fill_null(0).to_numpy() == 0


def matching(text: Column, pattern: str) -> Bools:
    found = pc.match_substring_regex(text, pattern).fill_null(False)
    return found.to_numpy(zero_copy_only=False)


def encoded(text: Column) -> tuple[Ints, list[str]]:
    """The distinct texts in order of appearance, and which of them each row has. Null counts as empty."""
    coded = text.fill_null("").dictionary_encode()
    return coded.indices.to_numpy().astype(np.int64), coded.dictionary.to_pylist()


def sample(text: Column, size: int = 200) -> list[str]:
    """Filled cells from all along the column."""
    filled = text.drop_null()
    rows = range(0, len(filled), max(1, len(filled) // size))
    return [cell for row in rows if (cell := filled[row].as_py().strip())]
