"""The labelled series that the judge is fitted on: real ones, faults planted in them, and made-up ones."""

import zlib
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import fleet_data
from offbeat import metrics
from offbeat.engine.incidents.grouping import ONSET_ROWS
from offbeat.research.bench.layout import find_files
from tests.engine.cases import CASES, MAYBE, base, scattered, table

FAULT, EITHER = 1, 2
"""Labels. Nothing is learnt from a row that is EITHER."""


SAME_SOURCE = {"IOPS": "aiops", "NAB": "nab"}
"""Families of TSB-AD that come from where some of the dated series do."""


NOISE = {
    "bell-shaped": lambda rng, rows: rng.normal(size=rows),
    "heavy-tailed": lambda rng, rows: rng.standard_t(rng.uniform(3, 6), size=rows),
    "skewed": lambda rng, rows: rng.lognormal(0, rng.uniform(0.2, 1), size=rows),
    "counts": lambda rng, rows: rng.poisson(10 ** rng.uniform(-2, 2), size=rows),
    "slow": lambda rng, rows: np.convolve(
        rng.normal(size=rows + 284), rng.uniform(0.3, 0.98) ** np.arange(285), "valid"
    ),
    "walk": lambda rng, rows: rng.normal(size=rows).cumsum(),
}


class Example(NamedTuple):
    source: str
    """Where its data is from, so that a source can be left out."""
    part: str
    """Examples are weighed part by part."""
    name: str
    frame: pd.DataFrame
    labels: np.ndarray
    history: int = 0
    """If not 0, so many first rows are fitted, and the rest are judged live."""


def read(path):
    frame = (
        pd.read_csv(path, parse_dates=["time"]).drop_duplicates("time").sort_values("time", ignore_index=True)
    )
    return frame.assign(time=frame["time"].dt.tz_localize(None), value=frame["value"].astype(float))


def service_metrics(path):
    frame, source = read(path), path.parent.name
    values, labels = frame[["time", "value"]], frame["label"].to_numpy()
    yield Example(source, source, path.name, values, labels)
    for share in 0.15, 0.3, 0.5:
        yield Example(source, f"{source} live", path.name, values, labels, max(int(share * len(frame)), 50))
    for half in slice(len(frame) // 2), slice(len(frame) // 2, None):
        yield Example(source, source, path.name, values[half], labels[half])
    if source != "nab":
        yield from planted(source, path.name, values, 6)


def calendar_series(path):
    frame, events = read(path)[["time", "value"]], pd.read_csv(path.with_name("events.csv"))
    labels = np.zeros(len(frame), int)
    for event in events[events["file"] == path.name.split(".")[0]].itertuples():
        labels[frame["time"].dt.normalize().between(event.start, event.end)] = FAULT
    yield Example("calendar", "calendar", path.name, frame, labels)
    yield Example("calendar", "calendar", path.name, frame, labels, len(frame) // 3)
    yield from planted("calendar", path.name, frame, 18)


def planted(source, name, frame, count):
    """Stretches scaled up or down, by far more than the series' own weeks or days differ from each other."""
    frame = frame[-12_000:].reset_index(drop=True)
    rng, step = np.random.default_rng([1, zlib.crc32(name.encode())]), frame["time"].diff().median()
    day, x = pd.Timedelta("1D") / step, frame["value"].to_numpy()
    if day < 1:
        return
    lag = round(day * (7 if len(x) > 56 * day else 1))
    others = np.column_stack([frame["value"].shift(k * lag) for k in (-4, -3, -2, -1, 1, 2, 3, 4)])
    usual = pd.DataFrame(others).median(axis=1)
    for _ in range(20 * count):
        length = int(
            rng.integers(1, 4) if day < 2 else rng.integers(3, 13) if day < 50 else rng.integers(10, 50)
        )
        factor, stop = (
            rng.choice([0, rng.uniform(0.3, 0.5), rng.uniform(2, 3)]),
            rng.integers(len(x) // 2, len(x) - 3),
        )
        seen, level = frame["value"].rolling(length).mean(), usual.rolling(length).mean()
        ranks = level.rank(pct=True)
        ordinary = (seen - level)[(ranks - ranks[stop - 1]).abs() < 0.15].abs().quantile(0.99)
        change = min(abs(factor * seen[stop - 1] - level[stop - 1]), abs(factor - 1) * seen[stop - 1])
        if change > max(2 * ordinary, 0.1 * np.median(x)):
            rows, changed, labels = slice(stop - length, stop), x.copy(), np.full(len(x), EITHER)
            changed[rows], labels[rows] = factor * x[rows], FAULT
            faulty, end = frame.assign(value=changed), rng.choice([stop, len(x)])
            yield Example(source, "planted", f"{name} {stop}", faulty[:end], labels[:end])
            yield Example(
                source,
                "planted",
                f"{name} {stop}",
                faulty[: stop + 3],
                labels[: stop + 3],
                int(0.8 * rows.start),
            )
            if not (count := count - 1):
                return


def benchmark_file(file):
    values, labels = file.load()
    frame, labels = pd.DataFrame(values).add_prefix("c"), labels.astype(int)
    source, part = (
        SAME_SOURCE.get(file.family, file.family),
        "univariate" if values.shape[1] == 1 else "multivariate",
    )
    yield Example(
        source,
        f"wide {file.family}" if file.family in ("ASD", "SMD", "SKAB") and part == "multivariate" else part,
        file.name,
        frame,
        labels,
    )
    if part == "univariate" and (quiet := metrics.quiet_rows(labels)):
        yield Example(source, "quiet", file.name, frame[:quiet], labels[:quiet])
    if part == "univariate" and labels[file.prefix :].any() and zlib.crc32(file.name.encode()) % 3 == 0:
        yield Example(source, "univariate live", file.name, frame, labels, file.prefix)


def made_up(name, seed):
    """One of the tests' cases, at another scale and offset than theirs, and on another seed."""
    rng = np.random.default_rng([7, seed])
    frame, wanted = CASES[name](rng)
    variants = [(frame, wanted, 0)]
    if CASES[name].history is not None:
        history, rows, later = CASES[name].live(rng)
        later = [(first + len(history), last + len(history), *rest) for first, last, *rest in later]
        variants.append((pd.concat([history, rows], ignore_index=True), later, len(history)))
    for frame, wanted, history in variants:
        labels = np.zeros(len(frame), int)
        for first, last, kind, _, *slack in wanted:
            labels[max(first - int(*slack or [0]), 0) : last + int(*slack or [0]) + 1] = EITHER
            if (kind == "level_shift" and last - first == ONSET_ROWS - 1) or (kind is None and slack):
                labels[first:] = EITHER  # only its start is known
            labels[first : last + 1] = EITHER if kind in (MAYBE, "gap", "stuck") else FAULT
        yield Example("made up", "cases", f"{name} {seed}", frame, labels, history)


def healthy(seed):
    """Noise of many kinds and lengths, and the metrics of a healthy fleet."""
    rng = np.random.default_rng([8, seed])
    rows = int(10 ** rng.uniform(1, 4.2))
    kind = list(NOISE)[seed % len(NOISE)]
    sort, values = fleet_data.series(10**6 + seed)
    for name, x in (f"{kind} {rows}", NOISE[kind](rng, rows)), (sort, values):
        history = len(x) // 2 * (rng.random() < 0.3 and len(x) >= 60 and not name.startswith("office"))
        if np.count_nonzero(x != np.median(x)) == 1:  # nobody could tell this from a fault
            continue
        step = rng.choice(["1min", "5min", "h", "D"]) if x is not values else "5min"
        yield Example(
            "made up", "made-up healthy", name, table(x, "2000-01-03", step), np.zeros(len(x), int), history
        )


def long_and_healthy(seed):
    rng = np.random.default_rng([12, seed])
    x = base(rng, 100_000) - rng.choice([0, 50])
    yield Example("made up", "cases", f"long {seed}", table(x), np.zeros(len(x), int), 3000 * (seed % 3 > 0))


def healthy_channels(seed):
    """Several channels that share some or all of their noise."""
    rng = np.random.default_rng([10, seed])
    shape = int(10 ** rng.uniform(2.5, 3.5)), int(rng.integers(2, 9))
    common = np.convolve(rng.normal(size=shape[0] + 99), rng.choice([0, 0.8]) ** np.arange(100), "valid")
    x = 50 + 5 * (common[:, None] + rng.choice([0, 0.1, 1, 5]) * rng.normal(size=shape))
    frame = table(x.round() if seed % 2 else x, step=rng.choice(["1min", "h"]))
    yield Example(
        "made up",
        "made-up healthy",
        f"channels {seed}",
        frame,
        np.zeros(len(x), int),
        len(x) // 2 * (seed % 3 == 0),
    )


def plain_fault(seed):
    """One plain fault in a series of any length, step, level and width, so that no such setting hides it."""
    rng = np.random.default_rng([11, seed])
    rows, width = int(10 ** rng.uniform(1.6, 3.8)), int(rng.choice([1, 1, 2, 2, 3, 5, 12]))
    step, day = [("1s", 300), ("5min", 288), ("h", 24), ("D", 7)][rng.integers(4)]
    wave = rng.choice([0, 3, 10, 30]) * np.sin(2 * np.pi * np.arange(rows) / day) * (rows > 3.5 * day)
    x = rng.choice([0, 50, 50, 1e4]) + wave[:, None] + rng.normal(size=(rows, width))
    history, length = (
        int(rng.uniform(0.5, 0.8) * rows),
        min(int(rng.choice([1, 1, 1, 2, 5, 20, 100])), rows // 10),
    )
    start, labels = int(rng.integers(history, rows - length + 1)), np.zeros(rows, int)
    size = rng.choice([-1, 1]) * (9 + 300 / rows) * 10 ** rng.exponential(0.25) / min(length, 4) ** 0.25
    x[start : start + length, 0] += size
    labels[start : start + length] = FAULT
    frame = pd.DataFrame(x).add_prefix("c")
    frame = frame.assign(time=pd.date_range("2025-01-06", periods=rows, freq=step)) if seed % 4 else frame
    yield Example("made up", "crowded", f"plain {seed}", frame, labels, history * (seed % 3 > 0))


def crowded(seed):
    """A plain fault among other departures, mild or huge, in up to 2% of the rows; at any offset."""
    rng = np.random.default_rng([9, seed])
    rows = int(rng.choice([300, 1000, 4032, 8000]))
    x, labels, length = (
        base(rng, rows) + rng.choice([-50, 0, 1e4]),
        np.zeros(rows, int),
        int(rng.choice([1, 1, 3, 12])),
    )
    count = int(rng.uniform(0, 0.02) * rows / length)
    first, *others = rng.permutation(scattered(rng, count + 1, rows // 20, rows - 12, 30))
    size = 10 ** rng.uniform(0.5, 6)
    others = others[: rng.choice([1, 3, count]) if count else 0]
    for start in others:
        x[start : start + length] += size * rng.uniform(0.7, 1.3)
        labels[start : start + length] = FAULT if size > 30 and count * length < 0.01 * rows else EITHER
    own = int(rng.choice([1, 3, 12]))
    x[first : first + own] += rng.choice([-1, 1]) * (
        rng.uniform(15, 30) if len(others) > 3 else rng.uniform(9, 15)
    )
    labels[first : first + own] = FAULT
    yield Example("made up", "crowded", f"crowded {seed}", table(x), labels)


def recipes(data):
    """Calls that each yield a few examples."""
    yield from (partial(service_metrics, path) for path in sorted(data.glob("field/kpi/*/*.gz")))
    yield from (partial(calendar_series, path) for path in sorted(data.glob("field/calendar/*.gz")))
    for folder in "uni", "multi":
        yield from (partial(benchmark_file, file) for file in find_files(data / "bench" / folder)[0])
    yield from (partial(made_up, name, seed) for name in CASES for seed in range(1 if "year" in name else 10))
    yield from (partial(healthy, seed) for seed in range(900))
    yield from (partial(crowded, seed) for seed in range(300))
    yield from (partial(long_and_healthy, seed) for seed in range(15))
    yield from (partial(plain_fault, seed) for seed in range(600))
    yield from (partial(healthy_channels, seed) for seed in range(100))
