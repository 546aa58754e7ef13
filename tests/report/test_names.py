"""Names from a user's files stay text in whatever a command writes."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from offbeat.cli import main

CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b\u202e"
CHANNELS = ["=1+1", f"@cpu{CONTROLS}"]
IDS = ["-web", f"+A1{CONTROLS}"]
TABLE = f"=a{CONTROLS}.csv"
READ = ["--id", "host"]


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(50, 1, (1200, 2)).round(3)
    frame = pd.DataFrame(values, columns=CHANNELS).assign(host=np.repeat(IDS, 600))
    frame.insert(0, "time", np.tile(pd.date_range("2025-03-03", periods=600, freq="min"), 2))
    frame.to_csv("calm.csv", index=False)
    frame.loc[400, CHANNELS[0]] = frame.loc[1000, CHANNELS[1]] = 500
    frame.to_csv(TABLE, index=False)


def run(*arguments, status=0):
    """Its standard output. Neither stream may hold a control character, other than for a colour."""
    result = CliRunner().invoke(main, arguments, color=True)
    assert result.exit_code == status, result.output
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", re.sub(r"\x1b\[[\d;]*m", "", result.output))
    return result.stdout


def formulas(text):
    """The cells that begin as a formula does. The tables here have no negative numbers."""
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert any(cell.startswith("'") for cell in cells)
    return [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_detect():
    Path(f"-empty{CONTROLS}.csv").touch()
    assert "rose" in run("detect", TABLE, *READ)
    assert "rose" in run("detect", ".", *READ, "--format", "json", status=2)
    for inputs in [TABLE], [TABLE, "calm.csv"]:
        assert formulas(run("detect", *inputs, *READ, "--format", "csv", "--scores", "scores.csv")) == []
        assert formulas(Path("scores.csv").read_text("utf-8")) == []


def test_inject():
    assert formulas(run("inject", TABLE, *READ, "-o", "-", "--key", "key.csv")) == []
    assert formulas(Path("key.csv").read_text("utf-8")) == []


@pytest.mark.parametrize("name", ["signed.csv", "signed.parquet"])
def test_inject_spells_a_signed_id_as_detect_does(name):
    frame = pd.read_csv(TABLE).assign(host=np.repeat([-5, 7], 600))
    frame.to_csv("signed.csv", index=False)
    frame.to_parquet("signed.parquet")
    found = pd.read_csv(io.StringIO(run("detect", name, *READ, "--format", "csv")))
    run("inject", name, *READ, "-o", "out.csv", "--key", "key.csv")
    assert set(pd.read_csv("out.csv")["host"]) == set(pd.read_csv("key.csv")["series"]) == {"'-5", "7"}
    assert set(found["series"]) == {"'-5", "7"}


def test_fit_and_watch():
    run("fit", "calm.csv", *READ, "-o", f"{CONTROLS}.model")
    assert "rose" in run("watch", TABLE, *READ, "--model", f"{CONTROLS}.model", "--once")


def test_bench():
    Path("data").mkdir()
    frame = pd.read_csv(TABLE)[CHANNELS].assign(Label=lambda rows: (rows.index == 400).astype(int))
    frame.to_csv(f"data/1_A{CONTROLS}\udcff_tr_200.csv", index=False)
    Path(f"data/{TABLE}").touch()
    Path("=own.py").write_text(
        "class Own:\n    def fit(self, x): raise ValueError('=1\\x1b')\n    def score(self, x): pass"
    )
    arguments = "bench", "data", "--detector=zscore", "--detector==own.py:Own", "--jobs=1", "--out=out.csv"
    assert run(*arguments, status=2) == run(*arguments, status=2)  # the second resumes
    results = Path("out.csv").read_text("utf-8")
    assert formulas(results) == [] and "\x1b" not in results and len(results.splitlines()) == 3


def test_discover(monkeypatch):
    monkeypatch.setattr("offbeat.research.discover.final.MOST_SERIES_FOR_NETWORKS", 0)
    folder = ["--dir", f"=search{CONTROLS}"]
    run("discover", "init", TABLE, *READ, "--injections", "1", "--shinka", *folder)
    Path(TABLE + ".py").write_text(f"def score(train, test):\n    raise ValueError({CONTROLS!r})")
    assert "ValueError" in run("discover", "eval", *folder, "--program", TABLE + ".py", "--message")
    Path(TABLE + ".py").write_text("def score(train, test):\n    return test[:, 0]")
    assert ".csv.py" in run("discover", "report", *folder, "--against", TABLE + ".py")


@pytest.mark.parametrize(
    "arguments",
    [
        ["detect", TABLE, "--columns", "absent"],
        ["detect", f"absent{CONTROLS}.csv"],
        ["detect", TABLE, "--model", TABLE],
        ["evaluate", TABLE],
        ["evaluate", "calm.csv", TABLE],  # as when a pattern matches a file too many
    ],
)
def test_errors(arguments):
    run(*arguments, status=2)
