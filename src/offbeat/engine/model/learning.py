"""From one history to its part of a model."""

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, listed
from offbeat.core.series import Series
from offbeat.detectors import Detector
from offbeat.detectors.neighbors import Neighbors
from offbeat.detectors.neighbors.recent import RecentWindows
from offbeat.detectors.trailing import Trailing
from offbeat.engine.incidents.describing import Describer
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.options import Options
from offbeat.engine.passes.excuses import baseline_notes, excuse_notes
from offbeat.engine.passes.online import KEPT_ROWS, OnlinePass
from offbeat.engine.passes.row_log import precisions_of, rounded
from offbeat.engine.rows.counters import as_rates
from offbeat.engine.rows.occasions import Occasions
from offbeat.engine.rows.rows import FEWEST_ROWS, LARGEST, Rows, held_values, require_rows

MOST_ROWS = 2**18
"""A model keeps so many of its history's latest rows."""
SAMPLE_ROWS = 32


class ShortMemory(Neighbors):
    """The detector of a series that teaches itself. Thousands must fit in memory, so it keeps few windows."""

    def trailing(self, history: Floats, calibration: Floats | None = None) -> Trailing:
        return RecentWindows(history, 256)


class Lesson(NamedTuple):
    """What a monitor learns a series from by itself."""

    part: SeriesModel
    """Of the last few rows only: it gives the channels and the clock."""
    rows: Rows
    borrowed: int
    """How many of the first rows are another series'."""


def lesson_from(history: Series, borrowed: int, occasions: Occasions) -> Lesson:
    """The history has its counters as rates."""
    dropped, history = max(len(history) - KEPT_ROWS, 0), _latest(history, KEPT_ROWS)
    history = replace(history, values=rounded(history.values, precisions_of(history.values)))
    sample = _latest(history, SAMPLE_ROWS)
    part = SeriesModel(ShortMemory().fit(sample.values), sample, np.empty(0))
    rows = Rows.of(history, part.clock)
    if not part.clock.width:  # live rows count on from the sample's
        rows.places["slot"] -= len(history) - len(sample)
    if part.clock.step:
        occasions.mark(rows.places, history.id, history.zone, part.clock.step)
    scores = part.scorer(held_values(rows.values)).held_out.max(axis=1, keepdims=True)
    rows.places["score"] = rounded(scores.astype(float), np.full(1, np.inf))[:, 0]
    return Lesson(part, rows, max(borrowed - dropped, 0))


def learn(history: Series, detector: Detector, occasions: Occasions) -> tuple[SeriesModel, list[str]]:
    """The part, with a fitted copy of the detector; and notes."""
    require_rows(history)
    if history.step is not None and history.step < np.timedelta64(1, "us"):
        raise InputError("The rows are under a microsecond apart; give --time none, to count them instead.")
    if history.time is None and occasions:
        raise InputError("A model keeps holidays and planned periods as times, and the history has none.")
    kept = (~history.missing).sum(axis=0) >= FEWEST_ROWS
    names = np.array(history.channels, object)
    scarce = [*history.blank_channels, *names[~kept]]
    history = replace(
        history, values=history.values[:, kept], missing=history.missing[:, kept], channels=list(names[kept])
    )
    history, notes = as_rates(history)
    if scarce:
        notes.append(f"The model leaves out {listed(scarce)} (under {FEWEST_ROWS} values).")

    fitted, history = copy.deepcopy(detector).fit(history.values), _latest(history, MOST_ROWS)
    notes += getattr(fitted, "device_notes", ())
    scorer = fitted.trailing(history.values)
    part = SeriesModel(fitted, history, scorer.calibration)
    describer = Describer(None, history.channels, part.clock.step, history.zone, Options(occasions=occasions))
    offline = OnlinePass(part.rows(history.id, occasions), part.clock, describer, lambda _: scorer).start()
    spans = [
        (group.start, group.stop) for group in offline.groups(offline.candidates()) if group.severity >= 1
    ]
    notes += baseline_notes(offline, describer) + excuse_notes(
        offline.rows, offline.past.baseline, spans, describer
    )
    if spans:
        notes.append(
            f"The history holds {counted(len(spans), 'incident')}, which the model does not take as normal."
        )
    return part, notes


def _latest(series: Series, rows: int) -> Series:
    first = max(len(series) - rows, 0)
    order = np.arange(len(series) - first)
    return replace(
        series,
        values=np.clip(series.values[first:], -LARGEST, LARGEST, order="C"),
        missing=series.missing[first:].copy(),
        input_rows=order,
        row_of_input=order,
        input_length=len(order),
        time=None if series.time is None else series.time[first:].astype("M8[us]"),
        clock_skips=series.clock_skips[series.clock_skips > first] - first,
        typed_notes=[],
    )
