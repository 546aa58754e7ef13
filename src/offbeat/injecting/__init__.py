"""Synthetic anomalies in a user's table, with everything else left as it was."""

from offbeat.injecting.planting import KEY_NAMES, LABEL, inject, into_table
from offbeat.injecting.writing import write_csv

__all__ = ["KEY_NAMES", "LABEL", "inject", "into_table", "write_csv"]
