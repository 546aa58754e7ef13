"""Where a series' rows and incidents lie on the horizontal axis."""

from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offbeat.arrays import Floats
from offbeat.incidents import Incident
from offbeat.series import Series, on_wall_clock

_MILLISECOND = np.timedelta64(1, "ms")
_EPOCH = np.datetime64(0, "ms")


def has_dates(series: Series) -> bool:
    """Whether to plot against time. Plotly's dates are too coarse for steps under a millisecond."""
    return series.time is not None and (series.step is None or bool(series.step >= _MILLISECOND))


def positions(series: Series, dates: bool) -> NDArray[Any]:
    """Each row's time on the series' own clock, or its number in the input."""
    if not dates or series.time is None:
        rows = np.empty(len(series), np.int64)
        rows[series.row_of_input] = series.input_rows
        return rows
    return on_wall_clock(series.time, series.zone)


def coordinates(series: Series) -> Floats:
    """`positions` as numbers: milliseconds since 1970, or rows."""
    places = positions(series, has_dates(series))
    return (places - _EPOCH) / _MILLISECOND if has_dates(series) else places.astype(np.float64)


def shading(incident: Incident, series: Series) -> tuple[float, float]:
    """An incident's `coordinates`, with half a step more at each end so that one row has a width."""
    ends, half_step = [float(incident.start_row), float(incident.end_row)], 0.5
    if has_dates(series):
        times = [
            datetime.fromisoformat(str(at)).replace(tzinfo=None) for at in (incident.start, incident.end)
        ]
        ends = [float((np.datetime64(time) - _EPOCH) / _MILLISECOND) for time in times]
        half_step = 0.5 if series.step is None else float(series.step / _MILLISECOND) / 2
    return min(ends) - half_step, max(ends) + half_step


def title(series: Series) -> str:
    if not has_dates(series):
        return "row"
    return f"time ({series.zone})" if series.zone else ""
