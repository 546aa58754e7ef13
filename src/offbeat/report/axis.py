"""Where a series' rows and incidents lie on the horizontal axis."""

from datetime import datetime, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats, Ints, thinned
from offbeat.core.series import Series, on_wall_clock
from offbeat.engine.incidents.incident import Incident
from offbeat.run.findings import Summary

LONG_PAUSE = 3
"""A pause lasts more than this many of the feed's longer usual steps."""
_MILLISECOND = np.timedelta64(1, "ms")
_EPOCH = datetime(1970, 1, 1)


def has_dates(series: Series | Summary) -> bool:
    """Whether to plot against time. Plotly's dates are too coarse for steps under a millisecond."""
    times = series.time if isinstance(series, Series) else series.period
    return times is not None and (series.step is None or bool(series.step >= _MILLISECOND))


def milliseconds(times: NDArray[np.datetime64], zone: tzinfo | None) -> Floats:
    """Since 1970, on that zone's clock."""
    return (on_wall_clock(times, zone) - np.datetime64(_EPOCH, "ms")) / _MILLISECOND


def coordinates(series: Series) -> Floats:
    """Each row's `milliseconds` on the series' own clock, or its number in the input."""
    if series.time is not None and has_dates(series):
        return milliseconds(series.time, series.zone)
    rows = np.empty(len(series))
    rows[series.row_of_input] = series.input_rows
    return rows


def as_plotted(x: Any, series: Series) -> Any:
    """`coordinates` as a plotly figure takes them."""
    return np.round(np.multiply(x, 1000)).astype("datetime64[us]") if has_dates(series) else x


def pauses(series: Series) -> Ints:
    """The rows after which the feed was silent for long, the longest silence first."""
    if series.time is None or not has_dates(series) or len(series) < 3:
        return np.zeros(0, np.int64)
    steps = np.diff(series.time) / _MILLISECOND
    steps[series.clock_skips - 1] = 0
    rows = np.flatnonzero(steps > LONG_PAUSE * np.quantile(thinned(steps), 0.9))
    return rows[np.argsort(-steps[rows], kind="stable")]


def moment(at: str | int, zone: tzinfo | None) -> float:
    """An incident's start or end as a coordinate, on that zone's clock if it has an offset."""
    if isinstance(at, int):
        return at
    time = datetime.fromisoformat(at)
    if time.tzinfo and zone:
        time = time.astimezone(zone)
    return (time.replace(tzinfo=None) - _EPOCH).total_seconds() * 1000


def shading(incident: Incident, series: Series) -> tuple[float, float]:
    """An incident's `coordinates`, with half a step more at each end so that one row has a width."""
    ends, half_step = [float(incident.start_row), float(incident.end_row)], 0.5
    if has_dates(series):
        ends = [moment(at, series.zone) for at in (incident.start, incident.end)]
        half_step = 0.5 if series.step is None else float(series.step / _MILLISECOND) / 2
    return min(ends) - half_step, max(ends) + half_step


def title(series: Series | Summary) -> str:
    if not has_dates(series):
        return "row"
    return f"time ({series.zone})" if series.zone else ""
