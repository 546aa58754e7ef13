"""Time what the harness adds to a try on 50 series, and the generator.

python benchmarks/discover_speed.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from offbeat import synthetic
from offbeat.discover import brief, cases
from offbeat.discover.ledger import Try
from offbeat.discover.search import Search
from offbeat.sandbox import Limits

SERIES = 50
SIZES = [(5_000, 1), (50_000, 1), (5_000, 20)]


def seconds(function, *arguments, repeats=5, **keywords):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function(*arguments, **keywords)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def waves(rows, channels, seed=0):
    rng = np.random.default_rng(seed)
    return np.sin(np.arange(rows)[:, None] / rng.uniform(3, 40, channels)) + rng.normal(
        0, 0.1, (rows, channels)
    )


def unconfined(search):
    namespace = {}
    exec(brief.SEED, namespace)
    for case in search.validation[0]:
        namespace["score"](case.train, case.test)


def main():
    print("rows  channels  the program alone  added in `run`  added by a whole `eval` process")
    for rows, channels in SIZES:
        regions = [(waves(rows, channels, seed), np.zeros((rows, channels), bool)) for seed in range(SERIES)]
        with tempfile.TemporaryDirectory() as place:
            search = Search.create(
                Path(place, "search"), cases.make(regions, 0, None, None), Limits(), 0, None
            )
            command = [sys.executable, "-m", "offbeat", "discover", "eval", "--dir", search.folder]
            alone = seconds(unconfined, search)
            in_run = seconds(search.evaluate, Try(brief.SEED))
            whole = seconds(subprocess.run, command, check=True, capture_output=True)
        print(f"{rows:,}  {channels}  {alone:.3f} s  {in_run - alone:.3f} s  {whole - alone:.3f} s")
    for rows in 10**6, 10**7:
        print(
            f"synthetic.inject on {rows:,} rows: {seconds(synthetic.inject, waves(rows, 1), repeats=3):.3f} s"
        )


if __name__ == "__main__":
    main()
