"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from itertools import chain, repeat
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.io import limits
from offbeat.io.files.extents import require_compact
from offbeat.io.files.layout import find_layout, head_of
from offbeat.io.files.other_rows import drop_other_rows
from offbeat.io.options import FileOptions
from offbeat.io.tables.cells import decimal_mark
from offbeat.io.tables.frames import from_lists, spelled
from offbeat.io.tables.table import Table


def from_workbook(file: IO[bytes], name: str, stated: FileOptions) -> Table:
    """The table on the stated sheet, or else on the visible one that has the most rows of numbers.

    Then the tables on all the visible sheets are in its `sheets`.
    """
    try:
        book = CalamineWorkbook.from_filelike(file)
        require_compact(file, titles := _titles(book, stated.sheet))
        sheets = {title: rows for title in titles if (rows := _rows(book, title))}
    except BaseException as error:
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":  # Rust's own
            raise
        raise InputError(
            f"{name} is not a workbook that can be opened; unzip it, or save it again without a password."
        ) from None
    if not sheets:
        what = name if stated.sheet is None else f"The sheet {quoted(stated.sheet)}"
        raise InputError(f"{what} is empty; give a table with rows of numbers.")
    title = max(sheets, key=lambda title: sum(any(map(_has_digit, row)) for row in sheets[title]))
    table = _from_rows(sheets[title][: stated.last], stated)
    if len(sheets) == 1:
        return table
    every = {other: table if other == title else _or_why(rows, stated) for other, rows in sheets.items()}
    note = f"Read the sheet {quoted(title)} only; give --sheet for {listed(t for t in sheets if t != title)}."
    return replace(table, notes=[note, *table.notes], sheets=every)


def _or_why(rows: list[list[Any]], stated: FileOptions) -> Table | InputError:
    try:
        return _from_rows(rows[: stated.last], stated)
    except InputError as error:
        return error


def _titles(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if wanted is None:
        return visible
    named = [title for title in book.sheet_names if title.strip().casefold() == wanted.strip().casefold()]
    numbered = [title for number, title in enumerate(visible, 1) if str(number) == wanted]
    if not named + numbered:
        raise InputError(f"There is no sheet {quoted(wanted)}; choose from {listed(book.sheet_names, 12)}.")
    return (named + numbered)[:1]


def _rows(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    """The sheet from its row 1, so that rows have the numbers that the user sees."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    except CalamineError as error:
        if "Cell limit" not in str(error):  # the library's own, of 100 million
            raise
        raise InputError(
            f"The sheet {quoted(title)} spans too many cells; delete any stray cells beyond the table."
        ) from None
    if sheet.start is None:
        return []
    if sheet.height * sheet.width > 10**6:
        filled = sum(len(row) - row.count("") for row in sheet.iter_rows())
        limits.check_filled(sheet.height, sheet.width, filled, f"The sheet {quoted(title)}")
    return list(chain(repeat([], sheet.start[0]), sheet.to_python()))


def _has_digit(cell: Any) -> bool:
    return not isinstance(cell, str) or any(map(str.isdigit, cell))


def _from_rows(rows: list[list[Any]], stated: FileOptions) -> Table:
    head = head_of(rows, stated, len)
    layout = find_layout({number: list(map(spelled, row)) for number, row in head.items()}, stated)
    upward = ((i, list(map(spelled, rows[i]))) for i in reversed(range(layout.start - 1, len(rows))))
    body = list(filter(None, rows[layout.start - 1 : stated.last or layout.footer(upward)]))
    table = from_lists(zip(layout.header, zip(*body, strict=True), strict=False))
    table.notes = layout.notes
    table.decimal = decimal_mark(cell for row in body[:20] for cell in row if isinstance(cell, str))
    if len(table):
        drop_other_rows(table, layout)
    return table
