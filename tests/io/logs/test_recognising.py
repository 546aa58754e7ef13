"""Logs are counted without being asked, and tables of measurements never are."""

import numpy as np
import pandas as pd
import pytest

import offbeat
from offbeat.io import read_each

ROWS = 2000


def tables(seed):
    """By name, the seconds and the other columns. The names of logs end in `log`."""
    rng = np.random.default_rng(seed)
    random, even = np.sort(rng.uniform(0, 30 * 86_400, ROWS)).round(), np.arange(ROWS) * 60
    noise, word = rng.lognormal(size=ROWS), rng.choice(["a", "b", "c"], ROWS)
    hosts, cells = np.arange(ROWS) % 20, np.sort(rng.choice(40 * 81, ROWS, replace=False))
    polled = np.arange(ROWS) // 20 * 60 + rng.integers(0, 60, 20)[hosts] + rng.integers(0, 3, ROWS)
    order = rng.permutation(ROWS)
    return {
        "bare log": (random, {}),
        "request log": (random, {"status": rng.choice([200, 404, 500], ROWS), "ms": noise}),
        "order log": (random[::-1], {"order_id": np.arange(ROWS), "amount": noise}),
        "daily log": (random // 86_400 * 86_400, {"country": word, "amount": noise}),
        "busy log": (random // 6000, {"host": word, "ms": noise}),
        "jitter": (even + rng.uniform(-25, 25, ROWS), {"cpu": noise, "state": word}),
        "holes": (60 * rng.geometric(0.5, ROWS).cumsum(), {"cpu": noise, "state": word}),
        "doubled": (even // 120 * 60, {"cpu": noise}),
        "some repeats": (np.where(np.arange(ROWS) % 7, even, even - 60), {"cpu": noise}),
        "coarse times": (np.arange(ROWS) * 7 // 60 * 60, {"cpu": noise}),
        "odd times": (random, {"cpu": noise, "unit": "%"}),
        "on change": (random, {"place": word, "heat": np.sin(random / 2e5) + 9 * (word == "a")}),
        "fleet": (polled, {"rack": hosts.astype(str).astype(object) + "r", "cpu": noise}),
        "shuffled fleet": (polled[order], {"host": hosts[order], "cpu": noise}),
        "sparse cube": (cells // 81 * 60, {f"d{k}": cells // 3**k % 3 for k in range(4)} | {"sold": noise}),
    }


def frame(seconds, columns):
    return pd.DataFrame({"time": pd.Timestamp("2025-01-01") + pd.to_timedelta(seconds, "s"), **columns})


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", tables(0))
def test_only_logs_are_counted(name, seed):
    series = next(iter(read_each(frame(*tables(seed)[name])).values()))
    assert (series.channels == ["count"]) == name.endswith("log")
    assert any("--every" in note for note in series.notes) == name.endswith("log")


def test_the_step_suits_the_log():
    steps = [offbeat.read(frame(*tables(0)[name])).step for name in ("bare log", "busy log")]
    assert steps == [np.timedelta64(1, "D"), np.timedelta64(10, "s")]


@pytest.mark.parametrize("options", [{"every": "none"}, {"columns": ["ms"]}])
def test_the_rows_can_be_kept(options):
    assert "ms" in offbeat.read(frame(*tables(0)["request log"]), **options).channels
