"""Made-up meters of a heating network, on which nothing was tuned, as arrays, frames and files.

python -m benchmarks.speed.inputs SIZE FORM    writes the file SIZE.FORM
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import offbeat
from benchmarks.made_up_logs import log
from benchmarks.speed.sizes import SIZES

DAY = 240
HISTORY = 14 * DAY


def meters(rows, channels=1, seed=0):
    """Values and labels: two daily peaks, weather, noise that grows with the flow, and rare faults."""
    rng, steps = np.random.default_rng([2718, seed]), np.arange(rows)
    values, labels = np.empty((rows, channels)), np.zeros(rows, np.int64)
    weather = np.interp(steps, np.arange(0, rows + 900, 900), rng.normal(0, 0.05, (rows + 1799) // 900))
    for column in values.T:
        hour = 2 * np.pi * (np.arange(DAY) / DAY + rng.uniform(0, 0.1))
        usual = rng.uniform(20, 200) * np.exp(0.3 * np.cos(hour) + 0.2 * np.cos(2 * hour + 1))
        column[:] = np.resize(usual, rows) * (1 + weather + rng.normal(0, 0.02, rows))
    for start in rng.integers(rows // 2, rows - 100, 2 + rows // 20_000):
        fault = slice(start, start + rng.integers(1, 60))
        values[fault, rng.integers(channels)] *= rng.choice([0.4, 1.8])
        labels[fault] = 1
    return values.round(2, out=values), labels


def scored(size):
    """Labels, and noisy scores that are higher on them."""
    labels = meters(size.rows)[1]
    return labels, np.random.default_rng(1).normal(size=size.rows) + 2 * labels


def frame(rows, channels=1, seed=0):
    table = pd.DataFrame(meters(rows, channels, seed)[0]).add_prefix("flow_")
    table.insert(0, "time", pd.date_range("2013-01-07", periods=rows, freq="6min", unit="s"))
    return table


def fleet(size):
    tables = [frame(size.rows, seed=seed).assign(host=f"meter-{seed}") for seed in range(size.series)]
    return pd.concat(tables, ignore_index=True)


def early_and_late(size):
    """A history, and the rows of `size` that follow it."""
    table = frame(HISTORY + size.rows, size.channels)
    return table[:HISTORY], table[HISTORY:]


def _csv(table, path):
    options = csv.WriteOptions(quoting_style="none")
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path, options)


def write(name, form):
    size, path = SIZES[name], Path(f"{name}.{form}")

    def table():
        return frame(size.rows, size.channels)

    match form:
        case "csv":
            _csv(table(), path)
        case "european.csv":
            table().to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S", index=False)
        case "jsonl":
            table().to_json(path, orient="records", lines=True, date_format="iso")
        case "parquet":
            table().to_parquet(path)
        case "long.csv":
            _csv(fleet(size._replace(rows=1000, series=size.rows // 1000)), path)
        case "fleet.parquet":
            fleet(size).to_parquet(path)
        case "log.csv":
            _csv(log(0, hourly=size.rows / (21 * 24 * 0.914)), path)
        case "scores.csv":
            _csv(pd.DataFrame(dict(zip(["label", "score"], scored(size), strict=True))), path)
        case "late.csv":
            _csv(early_and_late(size)[1], path)
        case "early.model":
            offbeat.fit(early_and_late(size)[0]).save(path)
        case "model":
            offbeat.fit(table()).save(path)
        case "bench":
            path.mkdir()
            for seed in range(size.series):
                values, labels = meters(size.rows, seed=seed)
                file = f"{seed:03}_Heat_id_{seed}_Facility_tr_{size.rows // 4}_1st_{labels.argmax()}.csv"
                _csv(pd.DataFrame({"flow": values[:, 0], "Label": labels}), path / file)
        case "search":
            _csv(fleet(size), "search.csv")
            init = ["discover", "init", "search.csv", "--dir", path]
            subprocess.run([sys.executable, "-m", "offbeat", *init], check=True)


if __name__ == "__main__":
    write(*sys.argv[1:])
