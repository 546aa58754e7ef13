"""What to do with each series, in a form that can be sent to another process."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.notes import Note, about_series
from offbeat.core.series import Series
from offbeat.detectors import Detector, registry
from offbeat.engine.detection import Checked, check
from offbeat.engine.options import Options
from offbeat.engine.rows.occasions import Occasions
from offbeat.engine.segments.checking import check_aggregated
from offbeat.io import ReadOptions
from offbeat.io.logs.options import step_of
from offbeat.run.findings import Summary
from offbeat.run.series_names import id_in_model

if TYPE_CHECKING:
    from offbeat.engine.model.model import Model

MOST_KEPT = 500
"""As many series as a report can draw."""


class Entry(NamedTuple):
    """One of an input's series, or why it could not be had."""

    place: int
    id: str | None
    series: Series | str


@dataclass(eq=False)
class Outcome:
    """What one series gave."""

    place: int
    id: str | None
    result: Summary | str
    """Text says why it could not be checked."""
    notes: tuple[Note, ...] = ()
    input_length: int = 0
    unchecked_channels: dict[str, str] = field(default_factory=dict)
    checked: Checked | None = None
    """Dropped unless the series is among the worst."""
    input_rows: Ints | None = None
    scores: Floats | None = None
    times: NDArray[np.datetime64] | None = None
    """Like `scores`, one for each of `input_rows`, if the job asks for them."""


@dataclass(frozen=True, eq=False)
class Job:
    """How to read and judge, and how much to keep."""

    reading: ReadOptions
    options: Options
    detector: str | Detector
    parameters: Mapping[str, Any]
    model: "Model | None" = None
    most_kept: int = MOST_KEPT
    """How many of the worst series keep their arrays."""
    wants_scores: bool = True
    wants_labels: bool = False
    """Whether each score comes with its row's time and series."""

    @classmethod
    def of(
        cls,
        *,
        detector: str | Detector | None = None,
        parameters: Mapping[str, Any] | None = None,
        model: "Model | str | os.PathLike[str] | None" = None,
        normal_until: Any = None,
        sensitivity: str = "normal",
        direction: str = "both",
        min_duration: Any = None,
        min_change: Any = None,
        holidays: str | None = None,
        planned: Any = None,
        **reading: Unpack[ReadOptions],
    ) -> Self:
        """The job that `offbeat.detect`'s options describe. A slip is refused before any data is read."""
        if unknown := reading.keys() - ReadOptions.__optional_keys__:
            raise TypeError(f"There is no option {min(unknown)!r}.")
        step_of(reading.get("every"))
        options = Options(
            sensitivity, direction, min_duration, normal_until, min_change, Occasions.of(holidays, planned)
        )
        if model is not None:
            if parameters or normal_until is not None:
                option = "--set" if parameters else "--normal-until"
                raise InputError(f"A model has its own parameters and normal history; leave out {option}.")
            model = _loaded(model, detector)
            return cls(model.aggregating(**reading), options, registry.DEFAULT, {}, model)
        job = cls(reading, options, registry.DEFAULT if detector is None else detector, parameters or {})
        job.scorer()
        return job

    def outcomes(self, entries: Iterable[Entry], path: str = "", is_alone: bool = False) -> Iterator[Outcome]:
        """Check the series of the input at `path`. Only a run's sole series lets a fault through."""
        scorer = self.scorer() if self.model is None else None
        for place, id, series in entries:
            outcome = Outcome(place, id, series if isinstance(series, str) else "")
            if isinstance(series, Series):
                try:
                    self._fill(outcome, series, scorer, path, is_alone)
                except Exception as error:  # even a fault in a detector must not cost the other results
                    if is_alone and not isinstance(error, InputError):
                        raise
                    outcome.result = explained(error)
            yield outcome

    def _fill(
        self, outcome: Outcome, series: Series, scorer: Detector | None, path: str, is_alone: bool
    ) -> None:
        outcome.notes = tuple(series.typed_notes)
        known, options = series, self.options
        if scorer is not None:
            judge = partial(check, scorer=scorer, options=options)
        else:
            assert self.model is not None
            id = id_in_model(path, series.id, self.model.ids)
            known = series if is_alone and id not in self.model.ids else replace(series, id=id)
            judge, options = partial(self.model.check, options=options), self.model.with_occasions(options)
        checked, notes, outcome.unchecked_channels = (
            check_aggregated(known, judge, options) if series.events else judge(known)
        )
        outcome.notes += tuple(about_series(series.id, notes))
        if series.stopped:
            outcome.unchecked_channels = dict.fromkeys(series.channels, series.stopped)
        outcome.result, outcome.checked = Summary.of(checked), checked
        outcome.input_length = series.input_length
        if self.wants_scores:
            measured = ~checked.series.missing.all(axis=1)
            outcome.input_rows = series.input_rows
            outcome.scores = np.where(measured, checked.scores, np.nan)[series.row_of_input]
        if self.wants_labels and series.time is not None:
            outcome.times = series.time[series.row_of_input]

    @property
    def is_quick(self) -> bool:
        """Whether its detector takes microseconds a row, as those do that train no network."""
        name = self.model.detector.get("name") if self.model else self.detector
        return isinstance(name, str) and name.lower() in registry.QUICK

    def scorer(self) -> Detector:
        """A detector of the caller's own to fit."""
        if isinstance(self.detector, str):
            return registry.detector(self.detector, **self.parameters)
        if not isinstance(self.detector, Detector):
            raise InputError(
                f"Give a detector's name or an offbeat.Detector, not {type(self.detector).__name__}; "
                "wrap a PyOD or scikit-learn model in offbeat.detectors.adapter.SlidingWindow."
            )
        if self.parameters:
            raise InputError(
                "Parameters go with a detector's name; give a made detector its own when making it."
            )
        # Scanning fits, and the caller's detector may hold a history of its own.
        return copy.deepcopy(self.detector)


def entries(
    everything: Mapping[str | None, Series], places: Iterable[tuple[int, str | None]] | None = None
) -> Iterator[Entry]:
    """The series of one input, or those at `places`, each made only when its turn comes."""
    for place, id in enumerate(everything) if places is None else places:
        try:
            if id in everything:
                yield Entry(place, id, everything[id])
        except InputError as error:
            yield Entry(place, id, str(error))


def explained(error: Exception) -> str:
    if isinstance(error, OffbeatError):
        return str(error)
    return f"It raised {error!r}; check it alone for the details."


def _loaded(model: Any, detector: Any) -> "Model":
    from offbeat.engine.model.model import Model, load

    if not isinstance(model, Model):
        return load(model, detector=detector)
    if detector is not None:
        raise InputError("A model has its own detector; leave out the detector.")
    return model
