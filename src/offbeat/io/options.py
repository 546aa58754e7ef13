"""What a user can say about an input, in place of each guess."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.io.logs.options import LogOptions, each

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_TIME_FORMAT = re.compile(r"(.*?):(dmy|mdy|ymd|s|ms|us|ns|excel|order|[^:]*%.*)")


class ReadOptions(LogOptions, total=False):
    """The keywords of `read`. One that is absent or None is worked out from the data.

    Examples:
        >>> import offbeat
        >>> offbeat.read({"cpu": [1, 2], "disk": [7, 9]}, **ReadOptions(ignore=["disk"])).channels
        ['cpu']
    """

    time: str | None
    """The column of times, `Date,Time` for two, or `none`. `:dmy`, `:ms` or the like states their format."""
    columns: Sequence[str] | None
    """The only channels to check."""
    ignore: Sequence[str] | None
    """Columns to leave out."""
    id: str | None
    """The column that names the series in a long table, `host,metric` for several, or `none`."""
    day_order: str | None
    """`dmy` or `mdy`, for dates that fit both. A model gives that of its history."""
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


@dataclass(frozen=True)
class FileOptions:
    """The checked options that say how to get a table out of a file. None is left to a guess."""

    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    first: int | None = None
    last: int | None = None
    as_text: Sequence[str] = ()
    """The columns that must keep their spelling."""
    is_all_text: bool = False

    @classmethod
    def of(cls, options: ReadOptions) -> "FileOptions":
        if unknown := options.keys() - ReadOptions.__annotations__.keys():
            raise TypeError(f"There is no option {min(unknown)!r}.")
        given = {key: str(value) for key, value in options.items() if value is not None}

        def matched(key: str, pattern: str, wanted: str) -> Any:
            if key in given and not re.fullmatch(pattern, given[key]):
                raise InputError(f"--{key} takes {wanted}, not {quoted(given[key])}.")
            return given.get(key)

        if "separator" in given:
            given["separator"] = _SEPARATORS.get(given["separator"].lower(), given["separator"])
        try:
            io.TextIOWrapper(io.BytesIO(), given.get("encoding", "utf-8"))
        except (LookupError, ValueError):
            matched("encoding", "(?!)", "a name such as utf-8, cp1250 or shift-jis")
        matched("day_order", "dmy|mdy", "dmy or mdy")
        header = matched("header", r"\d{1,12}", "the number of a line, from 1, or 0 for none")
        lines = matched("lines", r"([1-9]\d{0,11})?:([1-9]\d{0,11})?", "FROM:TO, such as 5:900, 5: or :900")
        first, last = (int(end) if end else None for end in (lines or ":").split(":"))
        if header and int(header) >= (first or last or 10**12):
            raise InputError("The --header must be above the --lines that hold the data.")
        time, time_format = split_time(given.get("time", ""))
        return cls(
            given.get("sheet"),
            matched("separator", r"[\t !#-~]", "one character, or tab or space"),
            matched("decimal", "[.,]", "a point or a comma"),
            given.get("encoding"),
            None if header is None else int(header),
            None if first == 1 else first,
            last,
            list(
                filter(
                    None,
                    [given.get("id"), *each(options.get("by")), time if "%" in (time_format or "") else None],
                )
            ),
        )


def split_time(option: str) -> tuple[str, str | None]:
    """The columns and the format in `--time Date,Time:dmy`."""
    found = _TIME_FORMAT.fullmatch(option)
    return (found[1], found[2]) if found else (option, None)
