"""CSV and its relatives, parsed by Arrow a few megabytes at a time. Python repairs what Arrow rejects."""

import csv
import io
import re
from typing import IO, Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, located, quoted
from offbeat.io import limits
from offbeat.io.files import lines
from offbeat.io.files.dialect import Dialect, find_data
from offbeat.io.files.other_rows import drop_other_rows
from offbeat.io.options import FileOptions
from offbeat.io.tables import cells, names
from offbeat.io.tables.arrow import from_arrow
from offbeat.io.tables.table import Table

_OFFSET = re.compile(r":\d\d(\.\d+)? ?[-+]\d\d(:?\d\d)?$")
_SPLIT_NUMBER = re.compile(r"(^|,)\s*-?\d+,\d+(\.\d+)?\s*(,|$)")
_WORDS = pa.dictionary(pa.int32(), pa.string())


def from_text(file: IO[bytes], name: str, stated: FileOptions) -> Table:
    dialect, begin, end = find_data(file, name, stated)
    parser = _Parser(file, begin, end, dialect, _text_types(dialect, stated))
    table = from_arrow(parser.table().rename_columns(dialect.layout.header))
    pa.default_memory_pool().release_unused()
    table.notes = dialect.layout.notes + parser.notes()
    table.delimiter, table.decimal = dialect.delimiter, dialect.decimal
    if dialect.decimal == "," and not stated.decimal:
        table.notes.append(cells.DECIMAL_COMMAS)
    drop_other_rows(table, dialect.layout)
    return table


def _text_types(dialect: Dialect, stated: FileOptions) -> dict[str, Any]:
    """Keep Arrow from typing the columns whose spelling matters: ids, UTC offsets and `1.234`."""
    wanted = {part.strip().casefold() for name in stated.as_text for part in (name, *name.split(","))}
    types = {}
    for i, name in enumerate(dialect.layout.header):
        first = next((row[i].strip() for row in dialect.body if i < len(row) and row[i]), "")
        is_id = names.is_id(name) or names.is_identifier(name) or name.strip().casefold() in wanted
        if is_id or (first and i not in dialect.layout.valued):
            types[str(i)] = _WORDS
        elif (
            stated.is_all_text
            or _OFFSET.search(first)
            or re.fullmatch(r"0\d+", first)
            or (dialect.delimiter in ";\t|" and not dialect.decimal and i not in dialect.layout.dates)
        ):
            types[str(i)] = pa.large_string()
    return types


class _Parser:
    def __init__(
        self, file: IO[bytes], begin: int, end: int, dialect: Dialect, types: dict[str, Any]
    ) -> None:
        self.file, self.begin, self.end, self.dialect, self.types = file, begin, end, dialect, types
        self.width = len(dialect.layout.header)
        # Small blocks stay in the cache; large ones repeat a fleet's ids less often.
        is_fleet = end > 2**27 and _WORDS in types.values()
        self.block_size = max(2**20 if is_fleet else 2**18, self.width * 2**10)
        self.short: set[int] = set()
        self.long: dict[int, str] = {}
        self.comments: set[int] = set()
        self.line_numbers = {begin: dialect.layout.start}

    def table(self) -> Any:
        parts, size = {}, 8 * self.block_size  # a block for each of Arrow's threads
        for offset, piece in lines.pieces(self.file, self.begin, self.end, size):
            parts[offset, len(piece)] = self._parsed(offset, piece)
        # A column can change its type far down the file.
        for position in range(self.width):
            seen = {part.field(position).type for part in parts.values()}
            if len(seen) > 1:
                is_numeric = seen <= {pa.null(), pa.int64(), pa.float64()}
                self.types[str(position)] = pa.float64() if is_numeric else pa.large_string()
        for (offset, size), part in parts.items():
            if any(part.field(name).type != type_ for name, type_ in self.types.items()):
                self.file.seek(offset)
                parts[offset, size] = self._parsed(offset, self.file.read(size))
        table = pa.concat_tables(parts.values())
        if len(self.long) > max(1, table.num_rows // 100):
            raise self._too_many_cells()
        return table

    def notes(self) -> list[str]:
        found = (
            ("Took the last cells of {} as missing", "short row", self.short),
            ("Took the values of {} with too many cells as missing", "row", self.long),
            ("Skipped {}", "comment", self.comments),
        )
        return [
            f"{note.format(counted(len(where), noun))} ({located(sorted(where), 'line')})."
            for note, noun, where in found
            if where
        ]

    def _parsed(self, offset: int, piece: bytes) -> Any:
        if not self.dialect.is_padded:
            try:
                parsed = self._by_arrow(piece, self.dialect.delimiter, is_tidy=False)
                # A stray quote swallows the lines after it, and Arrow does not object.
                is_whole = b'"' not in piece or lines.count(piece) == parsed.num_rows
                if is_whole and pa.binary() not in parsed.schema.types:
                    return parsed.combine_chunks() if _WORDS in parsed.schema.types else parsed
            except pa.ArrowInvalid:
                pass
        first = self._line_at(offset)
        try:
            return self._by_arrow(self._tidied(piece, first), ",", is_tidy=True)
        except pa.ArrowInvalid:
            raise InputError(f"The rows from line {first} on cannot be parsed; export them again.") from None

    def _by_arrow(self, piece: bytes, delimiter: str, is_tidy: bool) -> Any:
        return arrow_csv.read_csv(
            pa.BufferReader(piece),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(self.width))),
                block_size=len(piece) + 1 if is_tidy else self.block_size,
            ),
            # In a file of one column, an empty line is a missing value.
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=is_tidy, ignore_empty_lines=self.width > 1
            ),
            arrow_csv.ConvertOptions(column_types=self.types, decimal_point=self.dialect.decimal or "."),
        )

    def _line_at(self, offset: int) -> int:
        """Lines are counted only when there is something to locate."""
        known = max(start for start in self.line_numbers if start <= offset)
        between = sum(lines.count(piece) for _, piece in lines.pieces(self.file, known, offset))
        return self.line_numbers.setdefault(offset, self.line_numbers[known] + between)

    def _tidied(self, piece: bytes, first: int) -> bytes:
        """The rows again as plain CSV, all of the header's width."""
        tidy, used = io.StringIO(), 0
        writer = csv.writer(tidy)
        text = piece.replace(b"\r\r\n", b"\n").decode(errors="backslashreplace")
        reader = self.dialect.rows(io.StringIO(text, newline=""))
        try:
            for row in reader:
                line, used = first + used, reader.line_num
                if row := row if len(row) == self.width else self._repaired(row, line):
                    writer.writerow(row)
        except csv.Error:
            raise InputError(f"Line {first + used} has a stray or unclosed quote; fix it.") from None
        return tidy.getvalue().encode() or b"\n"

    def _repaired(self, row: list[str], line: int) -> list[str]:
        repaired, damage = self.dialect.repaired(row)
        if damage == "comment":
            self.comments.add(line)
        elif damage == "short":
            self.short.add(line)
            limits.check_filled(len(self.short), self.width, self.end - self.begin)
        elif damage == "long":
            self.long[line] = self.dialect.delimiter.join(row)
            # The 1,234 among smaller numbers may be the very spike that is looked for.
            if self.dialect.delimiter == "," and _SPLIT_NUMBER.search(self.long[line]):
                raise self._too_many_cells()
        return repaired

    def _too_many_cells(self) -> InputError:
        where = sorted(self.long)
        return InputError(
            f"There are more than {counted(self.width, 'cell')} on {located(where, 'line')} "
            f"({quoted(self.long[where[0]])}); put quotes around cells that hold {self.dialect.delimiter!r}, "
            "or name every column."
        )
