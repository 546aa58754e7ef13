"""One time by itself. The usual spellings are read directly, since a live row has only microseconds."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

import numpy as np

from offbeat.core.series import microseconds
from offbeat.io.tables.frames import from_memory
from offbeat.io.times.epochs import LIKELY_SECONDS, PER_SECOND
from offbeat.io.times.timeline import read_times

Moment = tuple[int, tzinfo | None]
"""Microseconds since 1970: in UTC if there is a zone, else as written."""

_EPOCHS = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def plain_moment(cell: Any, format: str | None = None, is_epoch: bool = False) -> Moment:
    """Of a datetime, ISO text, text in a stated pattern, or an epoch. Anything else raises ValueError."""
    if isinstance(cell, str) and format and "%" in format:
        cell = datetime.strptime(cell.strip(), format)
    elif isinstance(cell, str) and cell[4:5] == "-":
        cell = datetime.fromisoformat(cell)
    elif isinstance(cell, np.datetime64):
        cell = cell.astype("M8[us]").item()
    if isinstance(cell, datetime) and cell == cell:
        cell = cell if type(cell) is datetime else cell.to_pydatetime(warn=False)  # type: ignore[attr-defined]
        return (cell - _EPOCHS[cell.tzinfo is not None]) // _MICROSECOND, cell.tzinfo
    for unit, per_second in PER_SECOND.items() if is_epoch else ():
        if format in (None, unit) and LIKELY_SECONDS[0] <= float(cell) / per_second < LIKELY_SECONDS[1]:
            return round(float(cell) * (10**6 / per_second)), UTC
    raise ValueError


def moment(cell: Any) -> Moment:
    """In any spelling that a file's times may have. Raises ValueError if it is no time."""
    try:
        return plain_moment(cell.isoformat() if type(cell) is date else cell)
    except ValueError:
        found = read_times(from_memory({"time": [cell]}), ["time"], None, set(), [])
    if found is None or found.values.dtype.kind != "M" or np.isnat(found.values[0]):
        raise ValueError
    return microseconds(found.values).item(), found.zone
