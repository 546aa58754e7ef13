"""All metrics at once, from one sort."""

import numpy as np
from numpy.typing import ArrayLike

from offbeat.core.arrays import runs
from offbeat.core.errors import InputError
from offbeat.metrics.inputs import as_flags
from offbeat.metrics.ranking import Ranking
from offbeat.metrics.sweep import Sweep
from offbeat.metrics.thresholded import of_predictions, of_sweep
from offbeat.metrics.verdicts import incident_scores
from offbeat.metrics.volume import DEFAULT_WINDOW, OFFICIAL_THRESHOLDS, all_buffers, buffered_areas


def evaluate(
    labels: ArrayLike,
    scores: ArrayLike | None = None,
    window: int = DEFAULT_WINDOW,
    *,
    predictions: ArrayLike | None = None,
    thresholds: int | None = OFFICIAL_THRESHOLDS,
    sweep: Sweep = "levels",
) -> dict[str, float]:
    """Compute every metric that the scores, the predictions or both allow.

    Range-AUC takes `window` as its buffer. Without `predictions`, each thresholded metric is given at its
    best threshold. That choice uses the labels, so those names begin with `oracle_`.

    Args:
        labels: 1 for each anomalous row, and 0 for each normal one.
        scores: A number for each row; higher is more anomalous.
        window: The longest buffer, in rows. `period` gives the one that TSB-AD uses.
        predictions: 1 for each flagged row, and 0 for the others.
        thresholds: How many thresholds to try, or None for every distinct score.
        sweep: The thresholds to try without `predictions`: 100 even "levels", or 1,500 "quantiles".

    Returns:
        Each metric by its name.

    Examples:
        >>> evaluate([0, 0, 1, 1, 0], [1, 2, 9, 8, 3], window=0)["vus_pr"]
        1.0
    """
    if scores is None:
        if predictions is None:
            raise InputError("There is nothing to evaluate; give scores, predictions or both.")
        return _judge(labels, predictions)
    ranking = Ranking(labels, scores)
    areas = buffered_areas(ranking, all_buffers(window), thresholds)
    ranked = {
        "vus_pr": float(areas.pr.mean()),
        "vus_roc": float(areas.roc.mean()),
        "auc_pr": ranking.auc_pr(),
        "auc_roc": ranking.auc_roc(),
        "range_auc_pr": float(areas.pr[-1]),
        "range_auc_roc": float(areas.roc[-1]),
    }
    return ranked | (of_sweep(ranking, sweep) if predictions is None else _judge(ranking.labels, predictions))


def _judge(labels: ArrayLike, predictions: ArrayLike) -> dict[str, float]:
    thresholded = of_predictions(labels, predictions)
    incidents = incident_scores(labels, np.column_stack(runs(as_flags(predictions, "predictions"))))
    return thresholded | {f"incident_{name}": value for name, value in incidents._asdict().items()}
