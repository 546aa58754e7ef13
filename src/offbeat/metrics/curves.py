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

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.

    Returns:
        The area, from 0 to 1.

    Examples:
        >>> auc_roc([0, 0, 1, 1], [1, 3, 2, 4])
        0.75
    """
    return Ranking(labels, scores).auc_roc()


def auc_pr(labels: ArrayLike, scores: ArrayLike) -> float:
    """Average precision: the step sum under the precision-recall curve.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.

    Returns:
        The area, from 0 to 1.

    Examples:
        >>> round(auc_pr([0, 0, 1, 1], [1, 3, 2, 4]), 2)
        0.83
    """
    return Ranking(labels, scores).auc_pr()


def vus_roc(
    labels: ArrayLike,
    scores: ArrayLike,
    window: int = DEFAULT_WINDOW,
    thresholds: int | None = OFFICIAL_THRESHOLDS,
) -> float:
    """Range-AUC-ROC, averaged over the buffer lengths 0 to `window`. See `vus_pr`.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.
        window: The longest buffer, in rows. `period` gives the one that TSB-AD uses.
        thresholds: How many thresholds to try, or None for every distinct score.

    Returns:
        The volume, from 0 to 1.

    Examples:
        >>> round(vus_roc([0, 0, 1, 1, 0, 0], [1, 3, 2, 4, 0, 0], window=2), 2)
        0.91
    """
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

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.
        window: The longest buffer, in rows. `period` gives the one that TSB-AD uses.
        thresholds: How many thresholds to try, or None for every distinct score.

    Returns:
        The volume, from 0 to 1.

    Examples:
        >>> round(vus_pr([0, 0, 1, 1, 0, 0], [1, 3, 2, 4, 0, 0], window=2), 2)
        0.87
    """
    return float(buffered_areas(Ranking(labels, scores), all_buffers(window), thresholds).pr.mean())


def range_auc_roc(
    labels: ArrayLike, scores: ArrayLike, buffer: int, thresholds: int | None = OFFICIAL_THRESHOLDS
) -> float:
    """AUC-ROC with partial credit for the rows up to `buffer // 2` outside an event.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.
        buffer: The rows around an event, half on each side, that earn partial credit.
        thresholds: How many thresholds to try, or None for every distinct score.

    Returns:
        The area, from 0 to 1.

    Examples:
        >>> round(range_auc_roc([0, 0, 1, 1, 0, 0], [1, 3, 2, 4, 0, 0], buffer=2), 2)
        0.97
    """
    return float(_at_buffer(labels, scores, buffer, thresholds).roc[0])


def range_auc_pr(
    labels: ArrayLike, scores: ArrayLike, buffer: int, thresholds: int | None = OFFICIAL_THRESHOLDS
) -> float:
    """AUC-PR with partial credit for the rows up to `buffer // 2` outside an event.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.
        buffer: The rows around an event, half on each side, that earn partial credit.
        thresholds: How many thresholds to try, or None for every distinct score.

    Returns:
        The area, from 0 to 1.

    Examples:
        >>> round(range_auc_pr([0, 0, 1, 1, 0, 0], [1, 3, 2, 4, 0, 0], buffer=2), 2)
        0.94
    """
    return float(_at_buffer(labels, scores, buffer, thresholds).pr[0])


def _at_buffer(labels: ArrayLike, scores: ArrayLike, buffer: int, thresholds: int | None) -> Areas:
    buffers = np.array([as_count(buffer, "buffer", 0, MAX_WINDOW)])
    return buffered_areas(Ranking(labels, scores), buffers, thresholds)
