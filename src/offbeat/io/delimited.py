"""CSV and its relatives. Python looks at the first and last lines; Arrow parses the rest."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from offbeat.errors import InputError
from offbeat.io import cells, limits, names
from offbeat.io.arrow import drop_other_rows, from_arrow
from offbeat.io.layout import FOOT_ROWS, HEAD_ROWS, Layout, find_layout, skip_note, usual_width
from offbeat.io.table import Table
from offbeat.io.wording import counted, quoted

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_EDGE_BYTES = 2**21
_LINE = re.compile(rb"[^\r\n]+(?:\r*\n|\r)?|\r*\n|\r")
_JSON = re.compile(rb'\s*(\{\s*("[^"]*"\s*:|\})|\[\s*[-\[\]{"\d])')
_OFFSET = re.compile(r":\d\d(\.\d+)? ?[-+]\d\d(:?\d\d)?$")


def from_text(raw: bytes, name: str, as_text: Collection[str]) -> Table:
    data, notes = _utf8(raw, name)
    begin = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    if _JSON.match(data, begin):
        raise InputError(f"{name} is JSON, which offbeat does not read; export it as CSV or Parquet.")
    if re.match(rb"\s*<(!doctype|html|\?xml)", data[begin : begin + 100], re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table; export it as CSV or Parquet.")
    declared = re.compile(rb'"?sep=([!-~\t])"?[,;\t]*[\r\n]+').match(data, begin)
    begin = declared.end() if declared else begin
    lines = _first_lines(data, begin)
    head = [line.decode(errors="replace") for line in lines]
    if not "".join(head).strip():
        raise InputError(f"{name} is empty; give a table with rows of numbers.")
    delimiter = declared[1].decode() if declared else _delimiter(head)
    rows, ends = _split(head, delimiter)
    limits.check_shape(0, usual_width(rows))
    layout = find_layout(rows)
    lines_above = ends[layout.start - 1] if layout.start else 0
    begin += sum(map(len, lines[:lines_above]))
    end, footer = _cut_footer(data, begin, delimiter, layout)
    if begin >= end or not layout.header:
        raise InputError(f"{name} has no data rows; give a table with rows of numbers.")
    notes += layout.notes + ([skip_note(footer, "below")] if footer else [])

    body = rows[layout.start :][:20]
    decimal = cells.decimal_mark(cell for row in body for cell in row)
    options = _conversion(layout, body, as_text, all_text=delimiter == ";" or decimal == ",")
    is_padded = delimiter == " " or any(f'{delimiter} "' in line for line in head)
    parsed = None if is_padded else _parse_as_is(data, begin, end, delimiter, layout, options)
    if parsed is None:
        first_line = lines_above + bool(declared) + 1
        tidy = _tidied(data[begin:end], delimiter, layout, first_line, notes)
        parsed = _parse(pa.py_buffer(tidy), ",", layout, options, multiline=True)
    pa.default_memory_pool().release_unused()  # else Arrow holds on to the parser's scratch space
    table = from_arrow(parsed.rename_columns(layout.header))
    del parsed
    pa.default_memory_pool().release_unused()
    table.notes, table.delimiter, table.decimal = notes, delimiter, decimal
    drop_other_rows(table, layout)
    return table


def _utf8(raw: bytes, name: str) -> tuple[bytes, list[str]]:
    # Left to choose among all encodings, the library takes the one degree sign of a Western file for Big5.
    # It also judges by how much a sample looks like prose, which numbers never do, so it gets no sample.
    match = from_bytes(raw, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0\0" in str(match)[:32]:
        raise InputError(f"{name} is not a table in a known format; save it as UTF-8 CSV or as Parquet.")
    if match.encoding == "utf_8":
        return raw, []
    return str(match).encode(), ["Read the text as Windows-1252."] if match.encoding == "cp1252" else []


def _first_lines(data: bytes, begin: int) -> list[bytes]:
    """The lines in which to look for the header: fewer, if they are very long."""
    lines: list[bytes] = []
    for line in islice(_LINE.finditer(data, begin, begin + 32 * _EDGE_BYTES), HEAD_ROWS):
        if len(lines) >= 10 and line.start() > _EDGE_BYTES // 8:
            break
        lines.append(line.group())
    return lines


def _reader(lines: Any, delimiter: str, strict: bool = False) -> Any:
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and how many lines have been used at the end of each."""
    reader = _reader(lines, delimiter)
    try:
        found = [(row, reader.line_num) for row in reader]
    except csv.Error:
        raise InputError(f"Line {reader.line_num} has an unclosed quote or a huge cell; fix it.") from None
    return [row for row, _ in found], [end for _, end in found]


def _delimiter(head: list[str]) -> str:
    """The delimiter that gives the most rows of one width, and the most cells that read as values."""
    lines = [line for line in head if line.strip()]
    tried = lines[:3] + lines[-60:][:20] if len(lines) > 100 else lines

    def merit(delimiter: str) -> float:
        rows: list[list[str]] = [next(_reader([line[:2000]], delimiter), []) for line in tried]
        width = usual_width([row for row in rows if re.search(r"\d", "".join(row))] or rows)
        parts = [cell for row in rows if len(row) > 1 for cell in row]
        sorts = ["text" if re.search(r"[;|\t]", cell.strip()) else cells.sort_of(cell) for cell in parts]
        if width < 2 and (len(rows[0]) < 2 or delimiter == " "):
            return -1
        alike = sum(len(row) == width > 1 for row in rows) / len(rows)
        return alike + 2 * sum(sort != "text" for sort in sorts) / len(sorts)

    def is_one_column() -> bool:
        is_headed = cells.sort_of(lines[0]) == "text" and "," not in lines[0]
        if is_headed or not any("," in line for line in lines):
            rest = [cells.sort_of(line) for line in tried[1:]]
            return 2 * rest.count("text") <= len(rest) and not any(map(cells.is_date, tried))
        return False

    best = max("\t;|,", key=merit)
    if merit(best) < 0:
        return " " if merit(" ") > 1.75 and not is_one_column() else ","
    return ";" if best == "," and is_one_column() else best  # one column, with decimal commas


def _cut_footer(data: bytes, begin: int, delimiter: str, layout: Layout) -> tuple[int, list[list[str]]]:
    """Where the data end, and the filled rows that follow them."""
    footer: list[list[str]] = []
    end = len(data)
    while end > begin and len(footer) < FOOT_ROWS:
        floor = max(begin, end - _EDGE_BYTES)
        start = max(data.rfind(b"\n", floor, end - 1) + 1, floor)
        start = max(data.rfind(b"\r", start, end - 1 - data.endswith(b"\r\n", 0, end)) + 1, start)
        line = data[start:end].decode(errors="replace").strip("\r\n\x1a")
        if line.count('"') % 2:  # the end of a cell with a line break
            break
        row = next(iter(_split([line], delimiter)[0]))
        if not (layout.is_footer(row) or line == "```"):
            break
        if any(cell.strip() for cell in row):
            footer.insert(0, row)
        end = start
    return (len(data), []) if layout.is_data_after_all(footer) else (end, footer)


def _conversion(layout: Layout, body: list[list[str]], as_text: Collection[str], all_text: bool) -> Any:
    """Keep Arrow from typing the columns whose spelling matters: ids, UTC offsets and `1.234`."""
    wanted = {part.strip().casefold() for name in as_text for part in (name, *name.split(","))}
    types = {}
    for i, name in enumerate(layout.header):
        first = next((row[i].strip() for row in body if i < len(row) and row[i]), "")
        is_id = names.is_id(name) or names.is_identifier(name) or name.casefold() in wanted
        if all_text or is_id or _OFFSET.search(first) or re.fullmatch(r"0\d+", first):
            types[str(i)] = pa.large_string()
    return arrow_csv.ConvertOptions(column_types=types)


def _parse(body: Any, delimiter: str, layout: Layout, options: Any, multiline: bool = False) -> Any:
    width = len(layout.header)
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(
            column_names=list(map(str, range(width))), block_size=max(2**20, width * 2**12)
        ),
        # In a file of one column, an empty line is a missing value.
        arrow_csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=multiline, ignore_empty_lines=width > 1
        ),
        options,
    )


def _parse_as_is(data: bytes, begin: int, end: int, delimiter: str, layout: Layout, options: Any) -> Any:
    """The parsed rows, or None if they need tidying first."""
    try:
        parsed = _parse(pa.py_buffer(data)[begin:end], delimiter, layout, options)
    except pa.ArrowInvalid:
        return None
    # A stray quote swallows the lines after it, and Arrow does not object.
    if data.find(b'"', begin, end) >= 0 and data.count(b"\n", begin, end - 1) + 1 != parsed.num_rows:
        return None
    return parsed


def _tidied(body: bytes, delimiter: str, layout: Layout, first_line: int, notes: list[str]) -> bytes:
    """The rows again as plain CSV, all of the header's width."""
    width, short, used = len(layout.header), 0, 0
    tidy = io.StringIO()
    writer = csv.writer(tidy)
    reader = _reader(
        io.TextIOWrapper(io.BytesIO(body), "utf-8", "replace", newline=""), delimiter, strict=True
    )
    try:
        for row in reader:
            line, used = first_line + used, reader.line_num
            if len(row) != width:
                if width > 1 and (not "".join(row).strip() or row[0].startswith("#")):
                    continue
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"Line {line:,} ({quoted(delimiter.join(row))}) has {len(row)} cells, "
                        f"not {width}; put quotes around cells that hold {delimiter!r}, or name every column."
                    )
                if len(row) < width:
                    short += 1
                    if short == 1 and not body.endswith((b"\n", b"\r")) and used > body.count(b"\n"):
                        row = row[:-1]  # the file was cut off, perhaps in the middle of this number
                row = (row + [""] * width)[:width]
            writer.writerow(row)
    except csv.Error:
        raise InputError(f"Line {first_line + used:,} has a stray or unclosed quote; fix it.") from None
    if short:
        notes.append(f"Took the last cells of {counted(short, 'short row')} as missing.")
    return tidy.getvalue().encode() or b"\n"
