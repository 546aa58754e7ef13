"""Fit the gate of `neighbors`, and print its cross-validated U and M scores.

    python benchmarks/neighbors_gate.py DATA

Every setting in GRID is scored on every file of accuracy.py, with and without a normal prefix. The setting
with the best VUS-PR is the fit. Cross-validation chooses again without a fifth of the files, or without one
family, and scores that choice on what was left out.
"""

import argparse
import itertools
import zlib
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy import EVA_SIZES, METRICS, family_means, headline, show, suite_files

from offbeat import metrics
from offbeat.detectors.neighbors import Neighbors, detector
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.gate import Gate

GRID = [Gate(height, isolation) for height in (13.0, 16.0, 20.0) for isolation in (0.04, 0.08, 0.16)]
FOLDS = 5
TEMPER = 0.6
"""A file's weight in the fit is this power of its weight in the score, so that no single file decides."""


def measure(suite, file):
    """A row for each use and setting. Setting -1 is no gate."""
    x, labels = file.load()
    channels, window = Channels(x), metrics.period(x)
    rows, known = channels.rows(x), {}
    for use, normal in ("prefix", file.prefix), ("no-prefix", 0):
        with patch.object(detector, "GATE", lambda scores, *_: scores):
            plain = Neighbors().scan(x, normal)
        for setting, scores in enumerate([plain, *(gate(plain, rows, channels.varied) for gate in GRID)], -1):
            if (key := zlib.crc32(scores)) not in known:
                known[key] = {
                    "vus_pr": metrics.vus_pr(labels, scores, window),
                    "vus_pr_every": metrics.vus_pr(labels, scores, window, thresholds=None),
                    "auc_pr": metrics.auc_pr(labels, scores),
                }
            about = {"use": use, "suite": suite, "family": file.family, "file": file.name}
            yield about | {"setting": setting} | known[key]


def best_setting(table):
    family = np.where(table["suite"] == "U", table["family"].map(EVA_SIZES) / sum(EVA_SIZES.values()), 0.05)
    weight = (family / table.groupby(["suite", "family"])["file"].transform("nunique")) ** TEMPER
    return (table["vus_pr"] * weight).groupby(table["setting"]).sum().idxmax()


def cross_validated(table, groups):
    return pd.concat(
        table[(groups == group) & (table["setting"] == best_setting(table[groups != group]))]
        for group in groups.unique()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    table = pd.DataFrame(row for job in suite_files(parser.parse_args().data) for row in measure(*job))
    fit = best_setting(table)
    print(GRID[fit] if fit >= 0 else "No gate is best.")
    results = {
        "no gate": table[table["setting"] == -1],
        "fitted on all": table[table["setting"] == fit],
        "files left out": cross_validated(table, table["file"].map(lambda n: zlib.crc32(n.encode()) % FOLDS)),
        "family left out": cross_validated(table, table["family"]),
    }
    scores = {
        (suite, use, name): headline(result, suite, use)
        for suite, use in itertools.product("UM", ("prefix", "no-prefix"))
        for name, result in results.items()
    }
    show("Scores", pd.DataFrame(scores, METRICS).T)
    for suite in "UM":
        means = {name: family_means(result, suite)["vus_pr"] for name, result in results.items()}
        show(f"VUS-PR on {suite}, with a prefix", pd.DataFrame(means))
