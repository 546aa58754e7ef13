"""An example's candidates, in bags: those of each labelled event, and those of each healthy place."""

from typing import NamedTuple

import numpy as np

import offbeat
from offbeat.core.arrays import runs
from offbeat.detectors.neighbors.recent import RecentWindows
from offbeat.engine.baseline.baseline import fit_baseline
from offbeat.engine.incidents.grouping import Grouper
from offbeat.engine.judge.features import FEATURES
from offbeat.engine.judge.judge import ECHO_ROWS
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.passes.online import OnlinePass
from offbeat.engine.rows.counters import as_rates
from offbeat.engine.rows.rows import Rows, clock_of, held_values
from offbeat.engine.scan.signals import SCORE, STUCK

from .examples import EITHER, FAULT

MOST_EVENTS, MOST_HEALTHY = 100, 60
"""An example gives at most so many events, and at least so many of its strongest healthy places."""
STRENGTHS = (
    ("size", "beyond_peaks"),
    ("size_against_baseline", "beyond_peaks_of_its_length", "share_of_range", "fall"),
    ("size_against_around", "beyond_peaks_of_its_length", "score"),
    ("beyond_top_clean_peaks", "length"),
)
"""Of each kind in a bag, only the strongest by each of these sums of features is kept."""


class Bags(NamedTuple):
    source: str
    part: str
    name: str
    is_live: bool
    events: int
    bags: list[tuple[bool, np.ndarray]]
    """Whether it is an event's, and its candidates' features."""


class Recorder(OnlinePass):
    """Keeps the candidates in place of judging them, so that the fit does not depend on an earlier one."""

    def _judged(self, found):
        self.recorded.append(described(self.buffer.judge, found, self.buffer.offset))
        return None


def described(judge, found, offset=0):
    found = found[found["kind"] < STUCK]
    return (
        judge.features(found).T.astype(np.float32),
        found["start"] + offset,
        found["stop"] + offset,
        found["kind"],
    )


def scores_of(values):
    return offbeat.detector().explain_scan(values).shape_scores.astype(np.float32)


def bags_of(example, scores_of=scores_of):
    series, _ = as_rates(offbeat.read(example.frame, time="time" if "time" in example.frame else "none"))
    clock = clock_of(series)
    rows = Rows.of(series, clock)
    labels, history = example.labels[rows.places["source"]], example.history
    if history:
        labels[:history] = np.where(labels[:history], EITHER, 0)
        online = Recorder(rows[:history], clock, None, RecentWindows)
        offline, online.recorded = online.start(), []
        online.push(rows.places[history:], rows.values[history:], held_values(rows.values)[history:])
        found = [
            np.concatenate(parts)
            for parts in zip(described(offline.judge, offline.found[:0]), *online.recorded, strict=True)
        ]
    else:
        rows.places["score"] = scores_of(series.values)
        offline = OfflinePass.of(rows, clock, fit_baseline(rows, clock, True), True)
        found = described(offline.judge, offline.found)
    events, bags = _bagged(
        *found, labels, Grouper(clock, None, True).near, 4 * ECHO_ROWS if history else ECHO_ROWS // 2
    )
    return Bags(example.source, example.part, example.name, bool(history), events, bags)


def _bagged(table, starts, stops, kinds, labels, near, echo):
    strengths = np.column_stack(
        [table[:, [FEATURES.index(name) for name in names]].sum(axis=1) for names in STRENGTHS]
    )

    def strongest(rows):
        groups = (rows[kinds[rows] == kind] for kind in np.unique(kinds[rows]))
        return table[np.unique(np.concatenate([own[strengths[own].argmax(axis=0)] for own in groups]))]

    events = np.column_stack(runs(labels == FAULT))
    events = events[:: len(events) // MOST_EVENTS + 1]
    overlapping = (np.flatnonzero((starts < stop) & (stops > start)) for start, stop in events)
    bags = [(True, strongest(rows)) for rows in overlapping if len(rows)]

    # What is near an event joins its incident, and a score that follows one is its echo.
    labelled, is_score = np.append(0, np.cumsum(labels > 0)), kinds == SCORE
    first, last = starts - np.where(is_score, echo, near), stops + np.where(is_score, ECHO_ROWS // 2, near)
    is_healthy = labelled[np.minimum(last, len(labels))] == labelled[np.maximum(first, 0)]
    healthy = np.flatnonzero(is_healthy & (strengths[:, 0] > 0.9))
    healthy = healthy[np.argsort(starts[healthy], kind="stable")]
    cuts = np.flatnonzero(starts[healthy][1:] > np.maximum.accumulate(stops[healthy])[:-1] + near) + 1
    places = sorted(filter(len, np.split(healthy, cuts)), key=lambda rows: -strengths[rows, 0].max())
    return len(events), bags + [
        (False, strongest(rows)) for rows in places[: max(MOST_HEALTHY, len(places) // 4)]
    ]
