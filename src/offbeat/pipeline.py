"""The main job: read the data, score it, and judge the scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from offbeat import io
from offbeat.arrays import Floats, runs
from offbeat.detectors import Detector, registry
from offbeat.errors import InputError
from offbeat.incidents import Incident
from offbeat.series import Series


@dataclass(frozen=True, eq=False)
class Checked:
    """One series that was checked."""

    series: Series
    scores: Floats
    """One per row of the series."""
    incidents: list[Incident]
    spans: list[tuple[int, int]]
    """Each incident's start and exclusive stop, in rows of the series."""


@dataclass(frozen=True, eq=False)
class Findings:
    """Everything that one input gave."""

    incidents: list[Incident]
    """Series by series, in time order."""
    scores: Floats
    """One per data row of the input; NaN where the row was not checked."""
    notes: list[str]
    unchecked: dict[str, str]
    """For each series that could not be checked, its id and why."""
    checked: list[Checked]


def run(
    data: Any,
    *,
    detector: str | Detector | None = None,
    parameters: Mapping[str, Any] | None = None,
    normal_until: Any = None,
    time: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    id: str | None = None,
    timezone: str | None = None,
    sensitivity: str = "normal",
    direction: str = "both",
    min_duration: Any = None,
    progress: Callable[[int, int, str], None] | None = None,
) -> Findings:
    """Find the incidents in a path, array or table."""
    scorer = (
        detector
        if isinstance(detector, Detector)
        else registry.detector(detector or registry.DEFAULT, **(parameters or {}))
    )
    found = io.read(data, time=time, columns=columns, ignore=ignore, id=id, timezone=timezone)
    everything = list(found.values()) if isinstance(found, dict) else [found]
    scores = np.full(everything[0].input_length, np.nan)
    checked, unchecked, notes = [], {}, []
    for series in everything:
        notes += series.notes
        try:
            own = scorer.scan(series.values)
        except InputError as error:
            unchecked[series.id or ""] = str(error)
            continue
        scores[series.input_rows] = own[series.row_of_input]
        checked.append(_first_verdict(series, own))
    if not checked:
        raise InputError(next(iter(unchecked.values())))
    return Findings([i for c in checked for i in c.incidents], scores, notes, unchecked, checked)


def _first_verdict(series: Series, scores: Floats) -> Checked:
    """Runs of rows that lie far from the line between their neighbours' medians."""
    import pandas as pd

    usual = pd.DataFrame(series.values).rolling(201, center=True, min_periods=1).median().to_numpy()
    away = np.abs(series.values - usual)
    away /= 8 * np.maximum(np.quantile(away, 0.8, axis=0), 1e-12)
    source = np.empty(len(series), int)
    source[series.row_of_input] = series.input_rows
    spans = [(int(a), int(b)) for a, b in zip(*runs(away.max(axis=1) > 1), strict=True)]
    incidents = []
    for start, stop in spans:
        row, channel = np.unravel_index(away[start:stop].argmax(), away[start:stop].shape)
        seen, wanted = float(series.values[start + row, channel]), float(usual[start + row, channel])
        rows = int(source[start]), int(source[stop - 1])
        times: Any = (
            rows
            if series.time is None
            else np.datetime_as_string(series.time[[start, stop - 1]], "s").tolist()
        )
        name = series.channels[channel]
        incidents.append(
            Incident(
                series.id,
                "spike" if seen > wanted else "dip",
                float(away[start:stop].max()),
                times[0],
                times[1],
                *rows,
                [name],
                seen,
                wanted,
                f"{name} was {seen:.3g}, where about {wanted:.3g} is usual",
            )
        )
    return Checked(series, scores, incidents, spans)
