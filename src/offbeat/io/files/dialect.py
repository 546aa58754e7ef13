"""One look at the first and last lines of delimited text, to choose how the rest is parsed."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import IO, Any, Literal

from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.io.files import lines
from offbeat.io.files.layout import Layout, find_layout, head_of, usual_width
from offbeat.io.options import FileOptions
from offbeat.io.tables import cells, names

_DECLARED = re.compile(r'"?sep=([!#-~\t])"?[,;\t]*\s*')


@dataclass
class Dialect:
    delimiter: str
    layout: Layout
    decimal: str | None = None
    """The decimal mark, where the first rows prove one."""
    is_padded: bool = False
    """Whether spaces stand where Arrow takes them for part of a cell."""
    body: Sequence[list[str]] = ()
    """The first data rows."""

    def rows(self, text: Iterable[str]) -> Any:
        return _reader(text, self.delimiter, strict=True)

    def repaired(self, row: list[str]) -> tuple[list[str], Literal["", "comment", "short", "long"]]:
        """A row of another width than the header's, made to fit it; and what was wrong with it."""
        layout, width = self.layout, len(self.layout.header)
        if not "".join(row).strip():
            return [""] * (width == 1), ""
        if row[0].startswith("#") and not cells.FAULTS.fullmatch(row[0]):
            return [], "comment"
        if not "".join(row[width:]).strip():
            return (row + [""] * width)[:width], "short" if len(row) < width else ""
        words = {i for i, cell in enumerate(row) if cells.sort_of(cell) == "text"}
        if width - 1 in words and words.isdisjoint(layout.valued):
            return [*row[: width - 1], " ".join(row[width - 1 :])], ""  # a remark, typed without quotes
        keys = {i for i, name in enumerate(layout.header) if names.mentions_time(name) or names.is_id(name)}
        doubtful = layout.valued.difference(layout.dates, keys)
        return ["" if i in doubtful else cell for i, cell in enumerate(row[:width])], "long"


def find_dialect(head: dict[int, str], name: str, stated: FileOptions) -> Dialect:
    """From the first lines, by number."""
    if declared := _DECLARED.fullmatch(head.get(1, "")):
        del head[1]
    if not "".join(head.values()).strip():
        where = " where --header and --lines point" if stated.header or stated.first or stated.last else ""
        raise InputError(f"{name} is empty{where}; give a table with rows of numbers.")
    delimiter = stated.separator or (declared[1] if declared else _delimiter(list(head.values())))
    rows = _split(head, delimiter)
    layout = find_layout(rows, stated)
    if delimiter != "," and len(layout.header) > 1 and not (declared or stated.separator):
        layout.notes.append(f"Took {delimiter!r} as the separator.")
    body = [row for number, row in rows.items() if number >= layout.start][:20]
    decimal = stated.decimal or cells.decimal_mark(cell for row in body for cell in row)
    is_padded = delimiter == " " or any(f'{delimiter} "' in line for line in head.values())
    return Dialect(delimiter, layout, decimal, is_padded, body)


def find_data(file: IO[bytes], name: str, stated: FileOptions) -> tuple[Dialect, int, int]:
    """A whole file's dialect, and the offsets between which its data lie."""
    end = file.seek(0, os.SEEK_END)
    if stated.last:
        end, _ = next(islice(lines.forward(file, 0, end), stated.last, None), (end, b""))
    found = head_of(lines.forward(file, 0, end), stated, lambda line: len(line[1]))
    head = {number: line.decode(errors="backslashreplace") for number, (_, line) in found.items()}
    dialect = find_dialect(head, name, stated)
    begin = found[dialect.layout.start][0] if dialect.layout.start in found else end
    if not stated.last:
        end = _end_of_data(file, begin, end, dialect.delimiter, dialect.layout)
    if begin >= end or not dialect.layout.header:
        raise InputError(f"{name} has no data rows; give a table with rows of numbers.")
    return dialect, begin, end


def _reader(text: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    if delimiter == " ":
        text = (line.strip() for line in text)
    return csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split(head: dict[int, str], delimiter: str) -> dict[int, list[str]]:
    """Each row, by the number of the line that it starts on."""
    numbers, reader, rows, used = list(head), _reader(head.values(), delimiter), {}, 0
    try:
        for row in reader:
            rows[numbers[used]], used = row, reader.line_num
    except csv.Error:
        raise InputError(f"Line {numbers[used]} has an unclosed quote or a huge cell; fix it.") from None
    return rows


def _delimiter(head: list[str]) -> str:
    """The delimiter that gives the most rows of one width, and the most cells that read as values."""
    filled = [line for line in head if line.strip()]
    tried = filled[:3] + filled[-60:][:20] if len(filled) > 100 else filled

    def merit(delimiter: str) -> float:
        rows: list[list[str]] = [next(_reader([line[:2000]], delimiter), []) for line in tried]
        width = usual_width([row for row in rows if re.search(r"\d", "".join(row))] or rows)
        if width < 2 and (len(rows[0]) < 2 or delimiter == " "):
            return -1
        parts = [cell for row in rows if len(row) > 1 for cell in row]
        sorts = ["text" if re.search(r"[;|\t]", cell.strip()) else cells.sort_of(cell) for cell in parts]
        alike = sum(len(row) == width > 1 for row in rows) / len(rows)
        return alike + 2 * sum(sort != "text" for sort in sorts) / len(sorts)

    def is_one_column() -> bool:
        above = list(takewhile(lambda line: not re.match(r'[-"\s]*\d', line), filled))
        is_headed = above and cells.sort_of(above[-1]) == "text" and "," not in above[-1]
        if is_headed or not any("," in line for line in filled):
            rest = [cells.sort_of(line) for line in tried[1:]]
            return 2 * rest.count("text") <= len(rest) and not any(map(cells.is_date, tried))
        return False

    merits = {delimiter: merit(delimiter) for delimiter in "\t;|,"}
    best = max(merits, key=merits.__getitem__)
    if merits[best] < 0:
        return " " if merit(" ") > 1.75 and not is_one_column() else ","
    return ";" if best == "," and is_one_column() else best  # one column, with decimal commas


def _end_of_data(file: IO[bytes], begin: int, end: int, delimiter: str, layout: Layout) -> int:
    """The offset of the footer, or of a last cell that was cut off."""

    def rows_upward() -> Iterable[tuple[int, list[str]]]:
        for offset, line in lines.backward(file, begin, end):
            text = line.decode(errors="replace").rstrip("\r\n\x1a")
            if text.count('"') % 2 or len(text) > csv.field_size_limit():  # a cell with a line break
                return
            yield offset, [] if text == "```" else next(_reader([text], delimiter), [])

    if (footer := layout.footer(rows_upward())) is not None:
        return footer
    file.seek(max(end - 1, 0))
    if file.read(1) in b'\r\n\x1a" ':
        return end
    last, *above = [row for _, row in islice(rows_upward(), 1000)] or [[]]
    if not last or not _is_cut(last, [row for row in above if len(row) == len(layout.header)], layout):
        return end
    layout.notes.append(
        f"Left out the last cell, {quoted(last[-1])}, since the file seems to be cut off inside it; "
        "if it is whole, add a line end."
    )
    return end - len(last[-1].encode())


def _is_cut(last: list[str], above: list[list[str]], layout: Layout) -> bool:
    """Whether a row without a line end stops early, or in the first digits of a number like those above."""
    if len(last) != len(layout.header):
        return bool(above and last[-1]) and len(last) < len(layout.header)
    words = [i for i in range(len(layout.header) - 1) if i not in layout.valued]
    own = [row for row in above if all(row[i] == last[i] for i in words)]  # in a long table, of this id
    cell, usual = last[-1], [row[-1] for row in own if re.match(r"-?\d", row[-1])][:20]
    if len(usual) < 3 or min(map(len, usual)) <= len(cell) or not any(c.startswith(cell[:2]) for c in usual):
        return False
    if re.fullmatch(r"-?0[.,]?0*", cell) or all(re.search(r"\d[eE][-+]\d", c) for c in usual):
        return True
    shape, wholes = re.sub(r"\d", "9", cell), [re.sub(r"\d", "9", re.sub(r"[.,]\d+$", "", c)) for c in usual]
    return all(whole.startswith(shape) and whole != shape for whole in wholes)
