"""Metrics of a ranking, which need no threshold."""

import numpy as np
from numpy.typing import ArrayLike

from offbeat.metrics.inputs import as_count
from offbeat.metrics.ranking import Ranking
from offbeat.metrics.volume import (
    DEFAULT_WINDOW,
    MAX_WINDOW,
    OFFICIAL_THRESHOLDS,
    Areas,
    all_buffers,
    buffered_areas,
)


def auc_roc(labels: ArrayLike, scores: ArrayLike) -> float:
    """The chance that an anomalous row outscores a normal one; a tie counts as half.

    >>> auc_roc([0, 0, 1, 1], [1, 3, 2, 4])
    0.75
    """
    return Ranking(labels, scores).auc_roc()


def auc_pr(labels: ArrayLike, scores: ArrayLike) -> float:
    """Average precision: the step sum under the precision-recall curve."""
    return Ranking(labels, scores).auc_pr()


def vus_roc(
    labels: ArrayLike,
    scores: ArrayLike,
    window: int = DEFAULT_WINDOW,
    thresholds: int | None = OFFICIAL_THRESHOLDS,
) -> float:
    """Range-AUC-ROC, averaged over the buffer lengths 0 to `window`. See `vus_pr`."""
    return float(buffered_areas(Ranking(labels, scores), all_buffers(window), thresholds).roc.mean())


def vus_pr(
    labels: ArrayLike,
    scores: ArrayLike,
    window: int = DEFAULT_WINDOW,
    thresholds: int | None = OFFICIAL_THRESHOLDS,
) -> float:
    """Range-AUC-PR, averaged over the buffer lengths 0 to `window`.

    Published figures use 250 thresholds at evenly spaced ranks, which undervalues a sharp ranking of rare
    anomalies. `thresholds=None` uses every distinct score.
    """
    return float(buffered_areas(Ranking(labels, scores), all_buffers(window), thresholds).pr.mean())


def range_auc_roc(
    labels: ArrayLike, scores: ArrayLike, buffer: int, thresholds: int | None = OFFICIAL_THRESHOLDS
) -> float:
    """AUC-ROC with partial credit for the rows up to `buffer // 2` outside an event."""
    return float(_at_buffer(labels, scores, buffer, thresholds).roc[0])


def range_auc_pr(
    labels: ArrayLike, scores: ArrayLike, buffer: int, thresholds: int | None = OFFICIAL_THRESHOLDS
) -> float:
    """AUC-PR with partial credit for the rows up to `buffer // 2` outside an event."""
    return float(_at_buffer(labels, scores, buffer, thresholds).pr[0])


def _at_buffer(labels: ArrayLike, scores: ArrayLike, buffer: int, thresholds: int | None) -> Areas:
    buffers = np.array([as_count(buffer, "buffer", 0, MAX_WINDOW)])
    return buffered_areas(Ranking(labels, scores), buffers, thresholds)
