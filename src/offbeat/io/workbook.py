"""Excel and OpenDocument workbooks."""

import io
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from offbeat.errors import InputError
from offbeat.io import limits, names
from offbeat.io.arrow import drop_other_rows
from offbeat.io.cells import decimal_mark
from offbeat.io.layout import HEAD_ROWS, find_layout, skip_note
from offbeat.io.table import Column, Table
from offbeat.io.wording import listed, quoted


def from_workbook(raw: bytes, name: str) -> Table:
    """The table on the visible sheet that has the most rows of numbers."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {title: _rows(book, title) for title in visible}
    except CalamineError:
        raise InputError(
            f"{name} is not a workbook that can be opened; unzip it, or save it again without a password."
        ) from None
    sheets = {title: rows for title, rows in sheets.items() if rows}
    if not sheets:
        raise InputError(f"{name} is empty; give a table with rows of numbers.")
    title = max(sheets, key=lambda title: sum(any(map(_has_digit, row)) for row in sheets[title]))
    table = _from_rows(sheets.pop(title))
    if sheets:
        table.notes.insert(0, f"Read the sheet {quoted(title)} only, and not {listed(sheets)}.")
    return table


def _rows(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    """A sheet is read as one rectangle, which a single far-away cell can make enormous."""
    advice = "delete any stray cells beyond the table, or save it as CSV."
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    except CalamineError as error:
        if "Cell limit" not in str(error):  # the library's own, of 100 million
            raise
        raise InputError(f"The sheet {quoted(title)} spans too many cells; {advice}") from None
    cells = sheet.height * sheet.width
    if cells > 10**6 and 100 * sum(len(row) - row.count("") for row in sheet.iter_rows()) < cells:
        raise InputError(
            f"The sheet {quoted(title)} spans {sheet.height:,} rows and {sheet.width:,} columns, "
            f"but is nearly empty; {advice}"
        )
    return sheet.to_python()


def _has_digit(cell: Any) -> bool:
    return not isinstance(cell, str) or any(map(str.isdigit, cell))


def _from_rows(rows: list[list[Any]]) -> Table:
    limits.check_shape(len(rows), len(rows[0]))
    layout = find_layout([list(map(_spelled, row)) for row in islice(rows, HEAD_ROWS)])
    end = len(rows)
    footer: list[list[str]] = []
    while end > layout.start and layout.is_footer(row := list(map(_spelled, rows[end - 1]))):
        end -= 1
        footer[:0] = [row] if any(row) else []
    if layout.is_data_after_all(footer):
        end, footer = len(rows), []
    header, unnamed = names.distinct(layout.header)
    columns = map(_column, zip(*rows[layout.start : end], strict=True))
    notes = layout.notes + ([skip_note(footer, "below")] if footer else [])
    table = Table(dict(zip(header, columns, strict=False)), notes, unnamed)
    table.decimal = decimal_mark(c for row in rows[layout.start :][:20] for c in row if isinstance(c, str))
    if len(table):
        drop_other_rows(table, layout)
    return table


def _column(cells: tuple[Any, ...]) -> Column:
    if all(isinstance(cell, float | int) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], float)
    if all(isinstance(cell, timedelta) for cell in cells):
        return np.array(cells, "m8[us]")
    return pa.array(map(_unambiguous, cells), pa.large_string())


def _unambiguous(cell: Any) -> str:
    """A true number among text takes an exponent where `1.234` could pass for thousands."""
    text = _spelled(cell)
    return text + "e0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text


def _spelled(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
