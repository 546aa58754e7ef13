"""JSON lines, and JSON documents that hold a table."""

import json
import re
from typing import Any

import pyarrow as pa

from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, listed, located, quoted
from offbeat.io import limits
from offbeat.io.tables import cells
from offbeat.io.tables.arrow import from_arrow
from offbeat.io.tables.frames import from_lists, from_records
from offbeat.io.tables.table import Table

COMMENTS = "```", "//", "#"
_LINES = re.compile(rb"\s*\{[^\n]*\},?[ \t\r]*\n\s*\{")
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}


def from_json(raw: bytes, name: str) -> Table:
    raw = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
    if raw[:1] in b"`/#":
        raw = re.sub(f"(?m)^({'|'.join(COMMENTS)}).*".encode(), b"", raw)
    is_lines = _LINES.match(raw)
    if is_lines and (table := _from_even_lines(raw)) is not None:
        return table
    if len(raw) > limits.MAX_JSON_BYTES:
        raise InputError(
            f"{name} is over {limits.MAX_JSON_BYTES // 2**20} MiB, the limit for JSON that is not lines "
            "of flat records, all alike; split it, or save it as CSV or Parquet."
        )
    text = raw.decode(errors="backslashreplace")
    try:
        return _from_any_lines(text, name) if is_lines else _from_document(json.loads(text), name)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{name} is broken JSON{where}; export it again.") from None


def _from_even_lines(raw: bytes) -> Table | None:
    """Arrow reads lines much faster, if all have the flat keys and the types of the first few."""
    from pyarrow import json as arrow_json

    try:
        types: dict[str, Any] = {}
        for line in filter(bytes.strip, raw[: 2**16].splitlines()[:-1][:100]):
            for key, value in json.loads(line).items():
                is_long = type(value) is int and abs(value) > 2**53  # as epochs in nanoseconds are
                if types.get(key) is None:
                    types[key] = None if value is None else pa.int64() if is_long else _TYPES[type(value)]
        schema = pa.schema([(key, type_ or pa.float64()) for key, type_ in types.items()])
        limits.check_filled(raw.count(b"\n"), len(types), len(raw))
        options = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = arrow_json.read_json(pa.BufferReader(raw), parse_options=options)
        table.validate(full=True)
    except (ValueError, KeyError, AttributeError, RecursionError, pa.ArrowException):
        return None
    return from_arrow(table)


def record_in(line: str) -> dict[str, Any] | None:
    """The object that a line holds, if it holds one."""
    try:
        record = json.loads(line.strip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _from_any_lines(text: str, name: str) -> Table:
    records, broken = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            records.append((record := record_in(line)) or {})
            broken += [number] * (record is None)
    if len(broken) > max(1, len(records) // 100):
        raise InputError(f"{name} has no JSON object on {located(broken, 'line')}; write one on each line.")
    table = from_records(records)
    if broken:
        table.notes.append(
            f"Took {counted(len(broken), 'broken line')} as missing ({located(broken, 'line')})."
        )
    return table


def _from_document(document: Any, name: str) -> Table:
    if _all(document, dict):
        return from_records(document)
    if isinstance(document, list):
        rows = document if _all(document, list) else [[value] for value in document]
        if len(set(map(len, rows))) > 1:
            raise InputError(f"The rows of {name} differ in length; give every row one value per column.")
        is_headed = rows and all(isinstance(cell, str) and cells.sort_of(cell) == "text" for cell in rows[0])
        columns = zip(*rows, strict=True)
        return from_lists((column[0], column[1:]) if is_headed else ("", column) for column in columns)
    values, rows = list(document.values()), document.get("data")
    if isinstance(document.get("columns"), list) and _all(rows, list):  # pandas' "split"
        index = document.get("index")
        table = _from_document([list(map(str, document["columns"])), *rows], name)
        return _indexed(table, index) if isinstance(index, list) else table
    if _all(values, list) and not any(_all(value, dict) or _all(value, list) for value in values):
        return from_lists(document.items())
    if _all(values, dict) and _are_rows(document):
        return _indexed(from_records(values), list(document))
    if _all(values, dict) and _are_rows(index := {key: None for column in values for key in column}):
        limits.check_filled(len(index), len(values), sum(map(len, values)))
        return _indexed(
            from_lists((key, list(map(document[key].get, index))) for key in document), list(index)
        )
    if _are_rows(document):
        return _indexed(from_lists([("value", values)]), list(document))
    inner = {key: value for key, value in document.items() if isinstance(value, dict | list) and value}
    if not inner:
        return from_records([document])
    sizes = {key: _size(value) for key, value in inner.items()}
    key = max(sizes, key=sizes.__getitem__)
    if len(large := [other for other, size in sizes.items() if size > max(50, sizes[key] / 4)]) > 1:
        raise InputError(f"{name} holds several tables, under {listed(large)}; save each on its own.")
    table = _from_document(inner[key], name)
    table.notes.insert(0, f"Read only what is under {quoted(key)}.")
    return table


def _all(values: Any, type_: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, type_) for value in values)


def _are_rows(keys: dict[str, Any]) -> bool:
    """Whether keys are times or row numbers, and not the names of columns."""
    return bool(keys) and all(key.isdecimal() or cells.is_date(key) for key in keys)


def _size(value: Any) -> int:
    """About how many cells there are."""
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return len(value) * _size(value[0]) if isinstance(value, list) and value else 1


def _indexed(table: Table, index: list[Any]) -> Table:
    """With the rows' keys as a first column without a name, as pandas saves an index."""
    return from_lists([("", index), *table.columns.items()])
