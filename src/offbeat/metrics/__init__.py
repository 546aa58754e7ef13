"""The field's accuracy metrics. Labels are 0 or 1 per row, and higher scores are more anomalous."""

from offbeat.metrics.curves import auc_pr, auc_roc, range_auc_pr, range_auc_roc, vus_pr, vus_roc
from offbeat.metrics.panel import evaluate
from offbeat.metrics.periods import period
from offbeat.metrics.thresholded import (
    affiliation,
    event_f1,
    point_adjusted_f1,
    point_f1,
    range_f1,
    temporal_f1,
)
from offbeat.metrics.verdicts import blame, incident_scores, quiet_rows, silence

__all__ = [
    "affiliation",
    "auc_pr",
    "auc_roc",
    "blame",
    "evaluate",
    "event_f1",
    "incident_scores",
    "period",
    "point_adjusted_f1",
    "point_f1",
    "quiet_rows",
    "range_auc_pr",
    "range_auc_roc",
    "range_f1",
    "silence",
    "temporal_f1",
    "vus_pr",
    "vus_roc",
]
