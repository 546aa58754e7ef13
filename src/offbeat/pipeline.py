"""The main job: read the data, score it, and judge the scores."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from offbeat import io
from offbeat.arrays import Floats
from offbeat.checking import Checked, check
from offbeat.detectors import Detector, registry
from offbeat.errors import InputError
from offbeat.incidents import Incident, Options
from offbeat.series import Series


@dataclass(frozen=True, eq=False)
class Findings:
    """Everything that one input gave."""

    incidents: list[Incident]
    """Series by series, in time order."""
    scores: Floats
    """One per data row of the input; NaN where the row was not checked."""
    notes: list[str]
    unchecked: dict[str, str]
    """For each series that could not be checked, its id and why; for a channel, `name` or `id:name`."""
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
    """Find the incidents in a path, array or table.

    `progress` is called with the series done, their total, and what is being done now. A series that
    cannot be checked goes into `unchecked`; if none can be, the first reason is raised as an InputError.
    """
    options = Options(sensitivity, direction, min_duration, normal_until)
    scorer = _scorer(detector, parameters or {})
    report = progress or (lambda done, total, what: None)

    report(0, 1, "Reading")
    read = io.read(data, time=time, columns=columns, ignore=ignore, id=id, timezone=timezone)
    everything = list(read.values()) if isinstance(read, dict) else [read]

    scores = np.full(everything[0].input_length, np.nan)
    checked: list[Checked] = []
    unchecked: dict[str, str] = {}
    noted: dict[str, list[str | None]] = {}
    for done, series in enumerate(everything):
        report(done, len(everything), "Checking" if series.id is None else f"Checking {series.id}")
        try:
            one, notes, channels = check(series, scorer, options)
        except InputError as error:
            unchecked[series.id or ""], notes = str(error), []
        else:
            checked.append(one)
            unchecked |= {channel_key(series, k): why for k, why in channels.items()}
            measured = ~series.missing.all(axis=1)
            scores[series.input_rows] = np.where(measured, one.scores, np.nan)[series.row_of_input]
        for note in notes:
            noted.setdefault(note, []).append(series.id)
    report(len(everything), len(everything), "Done")

    if not checked:
        name, why = next(iter(unchecked.items()))
        raise InputError(why if len(unchecked) == 1 else f"No series could be checked; for {name}: {why}")
    incidents = [incident for one in checked for incident in one.incidents]
    notes = list(dict.fromkeys(note for series in everything for note in series.notes))
    notes += [_attributed(note, ids, len(everything)) for note, ids in noted.items()]
    return Findings(incidents, scores, notes, unchecked, checked)


def channel_key(series: Series, channel: str) -> str:
    """How `Findings.unchecked` names a channel."""
    return f"{series.id}:{channel}" if series.id else channel


def _scorer(detector: str | Detector | None, parameters: Mapping[str, Any]) -> Detector:
    if detector is None or isinstance(detector, str):
        return registry.detector(registry.DEFAULT if detector is None else detector, **parameters)
    if not isinstance(detector, Detector):
        raise InputError(
            f"Give a detector's name or an offbeat.Detector, not {type(detector).__name__}; "
            "wrap a PyOD or scikit-learn model in offbeat.detectors.adapter.SlidingWindow."
        )
    if parameters:
        raise InputError("Parameters go with a detector's name; give a made detector its own when making it.")
    # Scanning fits, and the caller's detector may hold a history of its own.
    return copy.deepcopy(detector)


def _attributed(note: str, ids: list[str | None], everyone: int) -> str:
    """A note once, with the series that it is about unless it is about all."""
    if len(ids) == everyone:
        return note
    named = ", ".join(map(repr, ids[:3])) + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")
    return f"Series {named}: {note}"
