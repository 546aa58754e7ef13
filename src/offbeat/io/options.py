"""What a user can say about an input, in place of each guess."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`. One that is absent or None is worked out from the data."""

    time: str | None
    """The column of times, `Date,Time` for two, or `none`. `:dmy`, `:ms` or the like states their format."""
    columns: Sequence[str] | None
    """The only channels to check."""
    ignore: Sequence[str] | None
    """Columns to leave out."""
    id: str | None
    """The column that names the series in a long table, `host,metric` for several, or `none`."""
    timezone: str | tzinfo | None
    """The zone of times that name none."""
    sheet: str | int | None
    """A workbook's sheet: its name, or its number from 1."""
    separator: str | None
    """The character between cells, or `tab` or `space`."""
    decimal: str | None
    """The decimal mark, `.` or `,`."""
    encoding: str | None
    """The encoding of a text file, such as `cp1250`."""
    header: int | None
    """The line that names the columns, from 1, or 0 if none does."""
    lines: str | None
    """The lines that hold the data, from 1 and inclusive: `5:900`, `5:` or `:900`."""
