"""Find the table among titles, units rows and totals, in a text file or on a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from offbeat.io import names
from offbeat.io.cells import sort_of
from offbeat.io.wording import counted, quoted

Row = Sequence[str]
HEAD_ROWS = 200
"""How many rows from the top are searched for the header."""
FOOT_ROWS = 50

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[%°].*|\w{1,4}/\w{1,4}|deg ?[CF]?|[kMGmµu]?(V|A|W|Wh|Hz|Pa|B|g|m|s|l|L|N|bar)"
    r"|C|F|K|h|min|sec|rpm|psi|ppm|pcs|units?|count|EUR|USD|Volts|TS|RN"
)
_TOTAL = re.compile(
    r"(grand |sub)?totals?|sum(me)?|gesamt|average|avg|mean|min(imum)?|max(imum)?|count", re.I
)


@dataclass
class Layout:
    header: list[str]
    """A name, perhaps empty, for each column."""
    start: int
    """The position of the first data row."""
    dates: list[int]
    numbers: list[int]
    notes: list[str]

    def is_footer(self, row: Row) -> bool:
        """Whether a row at the very end is something other than data."""
        filled = [cell.strip() for cell in row if cell.strip()]
        if not filled:
            return True
        if self.dates:
            return all(sort_of(cell) != "date" for cell in _at(row, self.dates))
        if _TOTAL.fullmatch(filled[0].rstrip(":")) and (0 in self.numbers or len(filled) < len(self.header)):
            return True
        sorts = {sort_of(cell) for cell in _at(row, self.numbers)}
        return len(filled) == 1 and "text" in sorts and len(self.header) > 1

    def is_data_after_all(self, footer: Sequence[Row]) -> bool:
        """Totals are few, and each has a name of its own. Rows that lost their times are many and alike."""
        valued = (row for row in footer if "number" in map(sort_of, _at(row, self.numbers)))
        alike = Counter(tuple(cell for cell in row if sort_of(cell) == "text") for row in valued)
        return len(footer) >= FOOT_ROWS or max(alike.values(), default=0) > 3


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_layout(rows: Sequence[Row]) -> Layout:
    """Work out the layout from the first rows: which columns hold values, and from which row on."""
    rows = [[cell.strip() for cell in row] for row in rows]
    width = usual_width(
        [row for row in rows if any(sort_of(cell) in ("date", "number") for cell in row)][-20:]
    )
    width = width or usual_width(rows)
    filled = [row for row in rows if any(row)]
    body = filled[len(filled) // 2 :][-20:] if len(filled) > 40 else filled
    tallies = [
        Counter(map(sort_of, cells)) for cells in zip(*(_at(r, range(width)) for r in body), strict=True)
    ]
    dates = [i for i, tally in enumerate(tallies) if tally["date"] > tally["number"] + tally["text"] // 4]
    numbers = [
        i for i, tally in enumerate(tallies) if tally["number"] > tally["text"] // 4 and i not in dates
    ]

    start = _first_data_row(rows, width, dates, numbers)
    above = [i for i in range(start) if any(rows[i])]
    chosen = max(above[-4:], key=lambda i: _header_merit(rows[i], dates, numbers, i), default=None)
    if chosen is not None and numbers and not any(_at(rows[chosen], numbers)) and not any(rows[chosen][1:]):
        chosen = None  # a title
    header = [] if chosen is None else list(rows[chosen])
    while len(header) > width and not header[-1]:
        header.pop()
    if len(header) == width - 1 and numbers[:1] == [0] and rows[start][0] == "1" and rows[start][-1]:
        header.insert(0, "")  # R leaves out the name of its row numbers
    notes = ["Found no header, so the columns are named by position."] if chosen is None else []
    if skipped := [rows[i] for i in above if i != chosen]:
        notes.append(skip_note(skipped, "above"))
    return Layout(header or [""] * width, start, dates, numbers, notes)


def skip_note(rows: Sequence[Row], where: str) -> str:
    first = quoted(" ".join(filter(None, rows[0])))
    return f"Skipped {counted(len(rows), 'line')} {where} the data, starting with {first}."


def _at(row: Row, columns: Sequence[int]) -> list[str]:
    return [row[i] if i < len(row) else "" for i in columns]


def _first_data_row(rows: Sequence[Row], width: int, dates: list[int], numbers: list[int]) -> int:
    def sorts(row: Row, columns: Sequence[int]) -> list[str]:
        return [sort_of(cell) for cell in _at(row, columns)]

    def is_data(row: Row) -> bool:
        if dates:
            return "date" in sorts(row, dates) and "text" not in sorts(row, dates)
        return "number" in sorts(row, numbers) and "text" not in sorts(row, numbers)

    def is_names(row: Row) -> bool:
        return width > 1 and all(sort == "text" for sort in sorts(row, dates + numbers))

    if not dates and not numbers:
        return next((i + 1 for i, row in enumerate(rows) if any(row)), 0)
    start = next((i for i, row in enumerate(rows) if is_data(row)), 1)
    # A line of export details, such as "Created,2024-03-01", can pass for data: then the header follows it.
    header = next((i for i, row in enumerate(rows[:-1]) if is_names(row)), -1)
    if header > start and not all(
        all(_at(row, dates + numbers)) and is_data(row) for row in rows[:header] if any(row)
    ):
        start = next((i for i in range(header, len(rows)) if is_data(rows[i])), start)
    if (
        start + 1 < len(rows)
        and not any(map(any, rows[:start]))
        and _is_numeric_header(rows[start], rows[start + 1])
    ):
        return start + 1
    # The first data rows may have blanks or state words where the values should be.
    while start > 0 and any(map(any, rows[: start - 1])):
        before = sorts(rows[start - 1], dates + numbers)
        is_blank = (
            set(before) == {"missing"} and not dates and len(rows[start - 1]) in (width, width * (width > 1))
        )
        if not (is_blank or ("number" in before and 0 <= header < start - 1)):
            break
        start -= 1
    return start


def _is_numeric_header(row: Row, following: Row) -> bool:
    """Whether a first row of numbers is a header all the same: `1m,5m,15m`, or pandas' `0,1,2`."""
    if all(re.fullmatch(r"\d+ ?[a-zA-Z%]+", cell) for cell in row):
        return all(cell[-1:].isdigit() for cell in following)
    numbered = list(row[1:] if not row[0] else row)
    counts_up = len(row) > 1 and numbered == [str(i) for i in range(len(numbered))]
    return counts_up and (not row[0] or not all(cell.isdigit() for cell in following))


def _header_merit(row: Row, dates: list[int], numbers: list[int], position: int) -> tuple[int, ...]:
    given = [cell for cell in _at(row, numbers) if cell]
    is_units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in given) >= max(len(given), 1)
    names_time = any(map(names.is_time, _at(row, dates)))
    is_details = any(sort_of(cell) == "date" for cell in row)
    named = sum(map(bool, _at(row, dates)))
    return not is_details, len(given), not is_units, names_time, len(set(given)), named, position
