"""The Python calls. Each function prepares its input, which is not timed, and gives the call to time.

python -m benchmarks.speed.calls SIZE FUNCTION [ARGUMENT]    prints its wall and CPU seconds
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import offbeat
from benchmarks.speed import inputs, plain
from benchmarks.speed.repeats import fastest
from benchmarks.speed.sizes import SIZES

WINDOW = 125


def _values(size):
    return inputs.meters(*SIZES[size][:2])[0]


def _frame(size):
    return inputs.frame(*SIZES[size][:2])


def detect(size, detector):
    return partial(offbeat.detect, _frame(size), detector=detector)


def read(size, path):
    return partial(offbeat.read, path)


def pandas_read(size, path):
    """With the right options, given by hand."""
    text = partial(pd.read_csv, path, parse_dates=["time"], date_format="ISO8601")
    return {
        "csv": text,
        "european.csv": partial(text, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S"),
        "jsonl": lambda: pd.to_datetime(pd.read_json(path, lines=True)["time"], format="ISO8601"),
        "parquet": partial(pd.read_parquet, path),
        "long.csv": lambda: dict(iter(text().groupby("host"))),
    }[path.removeprefix(f"{size}.")]


def scan(size, detector):
    return partial(offbeat.detector(detector).scan, _values(size))


def peer_scan(size, name):
    from benchmarks import peers

    detector, x = getattr(peers, name)(), _values(size)
    detector.scan(x[:1000])  # they compile in every process
    return partial(detector.scan, x)


def pyod(size):
    from pyod.models.ts_od import TimeSeriesOD

    x = _values(size)
    return lambda: TimeSeriesOD().fit(x)


def spectral(size):
    history, x = np.split(_values(size), [SIZES[size].rows // 4])
    return lambda: offbeat.detector("spectral").fit(history).score(x)


def plain_spectral(size):
    history, x = np.split(_values(size), [SIZES[size].rows // 4])
    return partial(plain.one_channel if x.shape[1] == 1 else plain.many_channels, history, x)


def report(size):
    return offbeat.detect(_frame(size)).to_html


def evaluate(size):
    return partial(offbeat.metrics.evaluate, *inputs.scored(SIZES[size]), WINDOW)


def tsb_ad(size):
    from TSB_AD.evaluation.metrics import get_metrics

    labels, scores = inputs.scored(SIZES[size])
    return partial(get_metrics, scores, labels, WINDOW)


def inject(size):
    return partial(offbeat.inject, _frame(size))


def fit(size):
    return partial(offbeat.fit, _frame(size))


def load(size, path):
    return partial(offbeat.load, path)


def _updates(history, pieces):
    model = offbeat.fit(history)
    return lambda: list(map(model.monitor().update, pieces))


def update_rows(size):
    history, rows = inputs.early_and_late(SIZES[size])
    times = rows["time"].to_numpy().tolist()
    return _updates(
        history, [row | {"time": t} for row, t in zip(rows.to_dict("records"), times, strict=True)]
    )


def update_frames(size):
    history, rows = inputs.early_and_late(SIZES[size])
    return _updates(history, [rows[first : first + 1000] for first in range(0, len(rows), 1000)])


def trees(size):
    from river.anomaly import HalfSpaceTrees

    table = inputs.early_and_late(SIZES[size])[1].drop(columns="time")
    rows, forest = (table / table.max()).to_dict("records"), HalfSpaceTrees(seed=0)  # it wants 0 to 1
    return lambda: [(forest.score_one(row), forest.learn_one(row)) for row in rows]


def fleet(size):
    return partial(offbeat.detect, inputs.fleet(SIZES[size]))


def pyod_fleet(size):
    from pyod.models.ts_od import TimeSeriesOD

    table = inputs.fleet(SIZES[size])
    return lambda: [TimeSeriesOD().fit(own["flow_0"].to_numpy()) for _, own in table.groupby("host")]


def _timed(call):
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    size, function, *arguments = sys.argv[1:]
    print(*fastest(partial(_timed, globals()[function](size, *arguments)), size))
