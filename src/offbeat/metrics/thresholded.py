"""Metrics of yes-or-no predictions, and their best values over a sweep of thresholds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.metrics.affiliations import affiliation_curves
from offbeat.metrics.inputs import as_flags, as_labels, events_of
from offbeat.metrics.overlap import f1, overlap_curves
from offbeat.metrics.ranking import Ranking
from offbeat.metrics.sweep import Levels, Sweep, levels_of, sweep_thresholds

Flagged = tuple[Levels, int, Bools, Ints, Ints]


class Affiliation(NamedTuple):
    """With nothing flagged, recall is 0, and precision and F are NaN."""

    precision: float
    recall: float
    f: float


def point_f1(labels: ArrayLike, predictions: ArrayLike) -> float:
    """F1 over single rows.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        predictions: 1 for each flagged row, and 0 for the others.

    Returns:
        The F1 score, from 0 to 1.

    Examples:
        >>> round(point_f1([0, 1, 1, 1, 0], [0, 0, 1, 0, 0]), 2)
        0.5
    """
    return _overlap(labels, predictions, "point_f1")


def point_adjusted_f1(labels: ArrayLike, predictions: ArrayLike) -> float:
    """Point F1, after one flag inside an event has flagged all of it. Random scores can do well on this.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        predictions: 1 for each flagged row, and 0 for the others.

    Returns:
        The F1 score, from 0 to 1.

    Examples:
        >>> round(point_adjusted_f1([0, 1, 1, 1, 0], [0, 0, 1, 0, 0]), 2)
        1.0
    """
    return _overlap(labels, predictions, "point_adjusted_f1")


def event_f1(labels: ArrayLike, predictions: ArrayLike) -> float:
    """F1 of the share of events hit and the share of flagged rows that are anomalous.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        predictions: 1 for each flagged row, and 0 for the others.

    Returns:
        The F1 score, from 0 to 1.

    Examples:
        >>> round(event_f1([0, 1, 1, 1, 0], [0, 0, 1, 0, 0]), 2)
        1.0
    """
    return _overlap(labels, predictions, "event_f1")


def range_f1(labels: ArrayLike, predictions: ArrayLike) -> float:
    """Range-based F1, with a flat bias, a reciprocal cardinality factor and 0.2 of recall for existence.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        predictions: 1 for each flagged row, and 0 for the others.

    Returns:
        The F1 score, from 0 to 1.

    Examples:
        >>> round(range_f1([0, 1, 1, 1, 0], [0, 0, 1, 0, 0]), 2)
        0.64
    """
    return _overlap(labels, predictions, "range_f1")


def temporal_f1(labels: ArrayLike, predictions: ArrayLike) -> float:
    """F1-T: overlap, discounted for each extra piece that it comes in. Every false alarm counts.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        predictions: 1 for each flagged row, and 0 for the others.

    Returns:
        The F1 score, from 0 to 1.

    Examples:
        >>> round(temporal_f1([0, 1, 1, 1, 0], [0, 0, 1, 0, 0]), 2)
        0.5
    """
    return _overlap(labels, predictions, "temporal_f1")


def affiliation(labels: ArrayLike, predictions: ArrayLike) -> Affiliation:
    """How near the flags lie to the events, and the events to the flags; 0.5 is chance.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        predictions: 1 for each flagged row, and 0 for the others.

    Returns:
        A named tuple of `precision`, `recall` and `f`.

    Examples:
        >>> affiliation([0, 1, 1, 0], [0, 1, 1, 0]).f
        1.0
    """
    return _best_affiliation(_predicted(labels, predictions))


def of_predictions(labels: ArrayLike, predictions: ArrayLike) -> dict[str, float]:
    """Every thresholded metric of the given predictions."""
    return _best_of(_predicted(labels, predictions))


def of_sweep(ranking: Ranking, sweep: Sweep) -> dict[str, float]:
    """Every thresholded metric at its own best threshold, under a name that says so."""
    thresholds = sweep_thresholds(ranking, sweep)
    levels = levels_of(ranking.scores, thresholds)
    best = _best_of((levels, len(thresholds), ranking.labels, ranking.starts, ranking.stops))
    if sweep == "levels":
        best["point_f1"] = ranking.best_point_f1()
    return {f"oracle_{name}": value for name, value in best.items()}


def _predicted(labels: ArrayLike, predictions: ArrayLike) -> Flagged:
    truth = as_labels(labels)
    levels = as_flags(predictions, "predictions", len(truth)).astype(np.int16)
    return levels, 1, truth, *events_of(truth)


def _overlap(labels: ArrayLike, predictions: ArrayLike, name: str) -> float:
    return float(overlap_curves(*_predicted(labels, predictions))[name][0])


def _best_affiliation(flagged: Flagged) -> Affiliation:
    precision, recall = affiliation_curves(*flagged)
    f: Floats = f1(precision, recall)
    best = np.argmax(np.nan_to_num(f, nan=-1))
    return Affiliation(float(precision[best]), float(recall[best]), float(f[best]))


def _best_of(flagged: Flagged) -> dict[str, float]:
    best = {name: float(curve.max()) for name, curve in overlap_curves(*flagged).items()}
    return best | {f"affiliation_{name}": x for name, x in _best_affiliation(flagged)._asdict().items()}
