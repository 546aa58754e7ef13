"""A table of planned periods, such as maintenance or campaigns."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple, Self

from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.io.files.formats import load
from offbeat.io.options import FileOptions
from offbeat.io.tables import cells
from offbeat.io.tables.ids import spell_id
from offbeat.io.times.moments import moment

_NAMES = {
    "start": ("start", "from", "begin"),
    "end": ("end", "to", "until", "stop"),
    "series": ("series", "id"),
}


class Period(NamedTuple):
    """Both ends are inclusive. They are times, with or without a zone, or else row numbers."""

    start: datetime | int
    end: datetime | int
    series: str | None = None

    def as_text(self) -> list[Any]:
        return [end.isoformat() if isinstance(end, datetime) else end for end in self]

    @classmethod
    def from_text(cls, start: str | int, end: str | int, series: str | None) -> Self:
        first, last = (datetime.fromisoformat(one) if isinstance(one, str) else one for one in (start, end))
        return cls(first, last, series)


def read_periods(source: Any) -> tuple[Period, ...]:
    """From a file, a table, or a list of dicts or of (start, end) and (start, end, series) tuples."""
    periods = []
    for number, row in enumerate(_rows(source), 1):
        found = {name.strip().casefold(): cell for name, cell in row.items()}
        start, end, series = (next((found[n] for n in names if n in found), ...) for names in _NAMES.values())
        if start is ... or end is ...:
            raise InputError(f"Planned periods need the columns start and end; these have {listed(row)}.")
        first, last = _end(start, number, False), _end(end, number, True)
        try:
            is_ordered = first <= last  # type: ignore[operator]
        except TypeError:
            raise InputError(
                f"Planned period {number} has its start and end in different forms; write both one way."
            ) from None
        if not is_ordered:
            raise InputError(f"Planned period {number} ends before it starts.")
        periods.append(Period(first, last, None if series is ... else spell_id(series) or None))
    return tuple(periods)


def _rows(source: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(source, list | tuple):
        return (row if isinstance(row, Mapping) else dict(zip(_NAMES, row, strict=False)) for row in source)
    table = load(source, FileOptions(is_all_text=True))
    return ({name: table.cell(name, row) for name in table.columns} for row in range(len(table)))


def _end(cell: Any, number: int, is_last: bool) -> datetime | int:
    """A date alone stands for its whole day."""
    if str(cell).strip().isdecimal() and int(cell) < 10**8:
        return int(cell)
    try:
        time, zone = moment(cell)
    except (ValueError, TypeError, OverflowError, InputError):
        raise InputError(
            f"Planned period {number} has {quoted(str(cell))} for a time; write it like 2025-03-10T09:00."
        ) from None
    found = datetime(1970, 1, 1, tzinfo=zone and UTC) + timedelta(microseconds=time)
    is_day = type(cell) is date or (isinstance(cell, str) and cells.is_date(cell) and ":" not in cell)
    return found + timedelta(days=1, microseconds=-1) if is_day and is_last else found
