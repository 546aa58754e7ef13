"""The field's accuracy metrics. Labels are 0 or 1 per row, and higher scores are more anomalous."""

from offbeat.metrics.curves import auc_pr, auc_roc, range_auc_pr, range_auc_roc, vus_pr, vus_roc
from offbeat.metrics.periods import period

__all__ = ["auc_pr", "auc_roc", "period", "range_auc_pr", "range_auc_roc", "vus_pr", "vus_roc"]
