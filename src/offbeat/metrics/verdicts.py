"""Measures of a list of incidents. A span is a pair of rows: the start and the exclusive stop."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from offbeat.core.arrays import Ints, runs
from offbeat.core.errors import InputError
from offbeat.metrics.inputs import as_flags, as_labels

_QUIET_MARGIN = 100
_QUIET_ROWS = 1000


class IncidentScores(NamedTuple):
    """How well the incidents of one series match its events."""

    precision: float
    """The share of incidents that overlap an event; 0 if there are none."""
    recall: float
    """The share of events that an incident overlaps."""
    f1: float
    spill: float
    """The share of normal rows that lie inside incidents."""


def incident_scores(labels: ArrayLike, spans: ArrayLike) -> IncidentScores:
    """Match the incidents' spans with the runs of labelled rows.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        spans: The start and the exclusive stop of each incident.

    Returns:
        A named tuple of `precision`, `recall`, `f1` and `spill`, the share of normal rows inside incidents.

    Examples:
        >>> incident_scores([0, 1, 1, 0, 0, 0], [(2, 4)])
        IncidentScores(precision=1.0, recall=1.0, f1=1.0, spill=0.25)
    """
    truth = as_labels(labels)
    starts, stops = runs(truth)
    begins, ends = _as_spans(spans, len(truth))
    first, beyond = np.searchsorted(stops, begins, side="right"), np.searchsorted(starts, ends)
    precision = float(np.mean(first < beyond)) if len(begins) else 0.0
    recall = float(np.mean(_cover(first, beyond, len(starts)) > 0))
    spill = float(np.mean(_cover(begins, ends, len(truth))[~truth] > 0))
    return IncidentScores(precision, recall, 2 * precision * recall / (precision + recall or 1), spill)


def quiet_rows(labels: ArrayLike) -> int | None:
    """Find the healthy start of a labelled series, on which a detector should stay silent.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.

    Returns:
        The count of rows up to 100 before the first event, or None if that is under 1,000.

    Examples:
        >>> quiet_rows([0] * 1500 + [1] * 10)
        1400
    """
    truth = as_flags(labels, "labels")
    rows = int(np.argmax(truth)) - _QUIET_MARGIN if truth.any() else len(truth)
    return rows if rows >= _QUIET_ROWS else None


def silence(incident_counts: Iterable[int]) -> float:
    """Measure how often a detector stays silent on healthy data.

    Args:
        incident_counts: The number of incidents in each of the starts that `quiet_rows` gives.

    Returns:
        The share of them with no incident.

    Examples:
        >>> silence([0, 0, 2, 0])
        0.75
    """
    silent = [count == 0 for count in incident_counts]
    if not silent:
        raise InputError("Silence needs at least one cut; give the number of incidents in each.")
    return sum(silent) / len(silent)


def blame(
    events: ArrayLike, causes: Sequence[Collection[Hashable]], spans: ArrayLike, named: Sequence[Hashable]
) -> list[bool]:
    """Check whether the channel that an incident names first is a true cause.

    Of several incidents, the one that shares most rows with the event answers. The measure is the mean of
    the list, joined over all series.

    Args:
        events: The start and the exclusive stop of each true event.
        causes: The channels to blame for each event.
        spans: The start and the exclusive stop of each incident.
        named: The first channel of each incident.

    Returns:
        True or False for each event that an incident overlaps.

    Examples:
        >>> blame([(10, 20), (50, 60)], [{"cpu"}, {"disk"}], [(12, 14)], ["cpu"])
        [True]
    """
    starts, stops = _as_spans(events)
    begins, ends = _as_spans(spans)
    if len(causes) != len(starts) or len(named) != len(begins):
        raise InputError("Give one set of causes for each event, and one named channel for each incident.")
    verdicts = []
    for start, stop, culprits in zip(starts, stops, causes, strict=True):
        shared = np.minimum(ends, stop) - np.maximum(begins, start)
        if shared.max(initial=0) > 0:
            verdicts.append(named[int(np.argmax(shared))] in culprits)
    return verdicts


def _cover(starts: Ints, stops: Ints, length: int) -> Ints:
    """How many of the spans hold each position."""
    return np.cumsum(np.bincount(starts, minlength=length + 1) - np.bincount(stops, minlength=length + 1))[
        :-1
    ]


def _as_spans(spans: ArrayLike, length: float = np.inf) -> tuple[Ints, Ints]:
    advice = "Each span must be two row numbers inside the series: a start, and a later, exclusive stop."
    try:
        pairs = np.asarray(spans)
    except ValueError:
        raise InputError(advice) from None
    if pairs.size == 0:
        pairs = np.empty((0, 2), np.int64)
    if pairs.dtype.kind not in "iu" or pairs.shape[1:] != (2,):
        raise InputError(advice)
    starts, stops = pairs.astype(np.int64).T
    if np.any((starts < 0) | (stops <= starts) | (stops > length)):
        raise InputError(advice)
    return starts, stops
