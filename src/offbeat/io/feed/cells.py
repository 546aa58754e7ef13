"""Numbers and times from single cells. Unlike a file's reader, this cannot look at the rows to come."""

import math
import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

import numpy as np

from offbeat.io.tables import cells
from offbeat.io.times.epochs import LIKELY_SECONDS, PER_SECOND, SERIAL_1970

Moment = tuple[int, tzinfo | None]
"""Microseconds since 1970: in UTC if there is a zone, else as written."""

_EPOCH, _UTC_EPOCH, _MICROSECOND = (
    datetime(1970, 1, 1),
    datetime(1970, 1, 1, tzinfo=UTC),
    timedelta(microseconds=1),
)
_ORDERS = ("dmy", "mdy", "ymd")


def quantity(cell: Any, decimal: str | None = None) -> tuple[float, str]:
    """The number, NaN for a blank, and its unit. Raises ValueError for text."""
    found = cells.QUANTITY.fullmatch(cells.plain(cell)) if isinstance(cell, str) else None
    if found and (unit := found["currency"] + (found["unit"] or "")):
        return _number(cells.digits(found), decimal), unit
    return _number(cell, decimal), ""


def _number(cell: Any, decimal: str | None) -> float:
    if not isinstance(cell, str):
        try:
            return float(cell)
        except (TypeError, OverflowError):
            if cell is None or str(cell).lower() in cells.MISSING:
                return math.nan
            raise ValueError(cell) from None
    text = cells.plain(cell).lower()
    if text in cells.MISSING:
        return math.nan
    text = re.sub(r"[ '\u2019]", "", cells.SWITCH.get(text, text))
    mark = decimal or cells.decimal_mark([text]) or "."
    thousands = "," if mark == "." else "."
    if thousands in text and not re.fullmatch(rf"[-+]?\d{{1,3}}(\{thousands}\d{{3}})+(\{mark}\d*)?", text):
        raise ValueError(cell)
    return float(text.replace(thousands, "").replace(mark, "."))


def moment(cell: Any, form: str | None = None) -> Moment:
    """`form` is what follows the colon in --time. Raises ValueError, with the cause if there is one."""
    if isinstance(cell, str):
        cell = _from_text(cell.strip(), form)
    if isinstance(cell, np.datetime64):
        cell = cell.astype("M8[us]").item()
    if isinstance(cell, datetime) and cell == cell:
        cell = cell if type(cell) is datetime else cell.to_pydatetime(warn=False)  # type: ignore[attr-defined]
        return (cell - (_UTC_EPOCH if cell.tzinfo else _EPOCH)) // _MICROSECOND, cell.tzinfo
    if type(cell) is date:
        return moment(datetime(cell.year, cell.month, cell.day))
    if isinstance(cell, int | float | np.number):
        if form == "excel" and 0 < cell < 2e6:
            return round((float(cell) - SERIAL_1970) * 86_400) * 10**6, None
        for unit, per_second in PER_SECOND.items():
            seconds = cell / per_second
            if (form == unit and 0 <= seconds < 1e11) or LIKELY_SECONDS[0] <= seconds < LIKELY_SECONDS[1]:
                return round(float(cell) * (10**6 / per_second)), UTC
    raise ValueError


def _from_text(text: str, form: str | None) -> datetime | float:
    if form and "%" in form:
        return datetime.strptime(text, form)
    if text.replace(".", "", 1).isdecimal():
        is_packed = len(text) in (8, 12, 14) and text.isdecimal() and form in (None, *_ORDERS)
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S") if is_packed else float(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled_out(text, form if form in _ORDERS else None)


@lru_cache(16)  # a long table gives each time once for every id
def _spelled_out(text: str, order: str | None) -> datetime:
    from offbeat.io.tables.arrow import texts
    from offbeat.io.times.stamps import to_stamps

    if not cells.is_date(text):
        raise ValueError
    stamps = to_stamps(texts([text]), "time", order, [])
    found = stamps.values.astype("M8[us]")[0].item()
    if not isinstance(found, datetime):
        raise ValueError
    return found.replace(tzinfo=UTC).astimezone(stamps.zone) if stamps.zone else found
