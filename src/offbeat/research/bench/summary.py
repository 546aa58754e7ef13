"""Means and comparisons of a table of results."""

from itertools import combinations
from typing import NamedTuple

import pandas as pd

from offbeat.core.arrays import mean_interval
from offbeat.research.bench.protocols import METRICS

_TIE = 1e-9


class Comparison(NamedTuple):
    """Two detectors on the files that both finished. Wins and the gain are the first one's."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    gain: float
    interval: tuple[float, float] | None
    """95%, by paired bootstrap; None where there is only one file or family to draw from."""


def finished(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that did not fail, ready for averaging."""
    rows = table[table["status"] == "ok"]
    # Affiliation is undefined for constant scores, and skipping those files would reward them.
    rows = rows.fillna(dict.fromkeys(METRICS, 0.0))
    # Some families are in both TSB-AD-U and TSB-AD-M, and papers report those apart.
    several = rows["channels"] > 1
    in_both = several.groupby(rows["family"]).transform("nunique") > 1
    return rows.assign(family=rows["family"].where(~(several & in_both), rows["family"] + " (multi)"))


def means(table: pd.DataFrame, *, by_family: bool) -> pd.DataFrame:
    """Each detector's mean of each metric: over files, or over the families' means."""
    units = finished(table).groupby(["detector", "family" if by_family else "file"])[list(METRICS)].mean()
    return units.groupby("detector").mean().reindex(table["detector"].unique())


def family_means(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row per family and a column per detector."""
    cells = finished(table).pivot_table(metric, index="family", columns="detector")
    return cells.reindex(columns=table["detector"].unique())


def costs(table: pd.DataFrame) -> pd.DataFrame:
    """Each detector's counts of files, and its time."""
    rows = finished(table)
    rows = rows.assign(pace=1e6 * rows["seconds"] / rows["rows"])
    each = rows.groupby("detector")
    columns = {
        "files": each.size(),
        "failed": (table["status"] != "ok").groupby(table["detector"]).sum(),
        "seconds": each["seconds"].sum(),
        "microseconds_per_row": 1e6 * each["seconds"].sum() / each["rows"].sum(),
        "median_microseconds_per_row": each["pace"].median(),
    }
    return pd.DataFrame(columns).reindex(table["detector"].unique()).fillna({"files": 0})


def comparisons(table: pd.DataFrame, metric: str, *, by_family: bool) -> list[Comparison]:
    """Every pair of detectors that have a file in common."""
    cells = finished(table).pivot(index=["family", "file"], columns="detector", values=metric)
    pairs = []
    for first, second in combinations([name for name in table["detector"].unique() if name in cells], 2):
        gains = (cells[first] - cells[second]).dropna()
        if len(gains):
            units = (gains.groupby("family").mean() if by_family else gains).to_numpy()
            wins, losses = int((gains > _TIE).sum()), int((gains < -_TIE).sum())
            ties = len(gains) - wins - losses
            interval = mean_interval(units) if len(units) > 1 else None
            pairs.append(Comparison(first, second, wins, ties, losses, units.mean(), interval))
    return pairs
