"""Synthetic anomalies in a user's table, with everything else left as it was."""

from offbeat.research.inject.planting import KEY_NAMES, LABEL, inject, into_table
from offbeat.research.inject.writing import write_csv

__all__ = ["KEY_NAMES", "LABEL", "inject", "into_table", "write_csv"]
