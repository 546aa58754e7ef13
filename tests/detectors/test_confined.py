import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from offbeat.research.discover.brief import SEED, UNCHANGED

X = (
    np.sin(np.arange(1000) / 5)
    + np.random.default_rng(0).normal(0, 0.05, 1000)
    + 9 * (np.arange(1000) == 700)
)
NEAREST = "def score(train, test):\n    return abs(test - train.T).min(axis=1)\n"


@pytest.fixture(autouse=True)
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("found.py").write_text(SEED)


@pytest.mark.parametrize("program", [SEED, UNCHANGED], ids=["alone", "with the default"])
def test_a_program_passes_the_checks_of_every_detector(program):
    Path("found.py").write_text(program)
    offbeat.testing.check_detector(offbeat.detector("found.py"))


def test_a_program_that_returns_the_defaults_scores_is_the_default():
    Path("found.py").write_text(UNCHANGED)
    program, default = offbeat.detector("found.py"), offbeat.detector()
    for normal in 0, 12, 500:
        np.testing.assert_array_equal(program.scan(X, normal), default.scan(X, normal))
    loaded = offbeat.detector("found.py").restore(program.state())
    np.testing.assert_array_equal(loaded.score(X[500:]), default.fit(X[:500]).score(X[500:]))
    both = np.column_stack([np.cos(np.arange(1000) / 7), X])
    assert offbeat.detect(both, detector="found.py").incidents == offbeat.detect(both).incidents != []


def test_an_optional_third_parameter_keeps_its_own_value():
    Path("found.py").write_text("def score(train, test, gain=2):\n    return gain * test[:, 0]")
    np.testing.assert_array_equal(offbeat.detector("found.py").scan(X), 2 * X)


def test_the_scores_are_the_programs_in_any_thread_or_copy():
    fitted = offbeat.detector("found.py").fit(X[:500])
    wanted = np.abs(X[500:] - X[:500].mean()) / X[:500].std()
    copies = [fitted, copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))]
    with ThreadPoolExecutor(2) as pool:
        assert all(np.allclose(scores, wanted) for scores in pool.map(lambda one: one.score(X[500:]), copies))


@pytest.mark.parametrize("rows", [slice(None), slice(670, 730)])
def test_a_scan_never_scores_a_row_against_itself(rows):
    Path("found.py").write_text(NEAREST)
    for normal in 0, 20:
        scores = offbeat.detector("found.py").scan(X[rows], normal)
        assert scores.min() > 0 and scores.argmax() == X[rows].argmax()


def test_detect_takes_a_program():
    pd.DataFrame({"value": X}).to_csv("data.csv", index=False)
    result = CliRunner().invoke(main, ["detect", "data.csv", "--detector", "found.py", "--format", "json"])
    assert [one["start_row"] for one in json.loads(result.stdout)["incidents"]] == [700]


@pytest.mark.parametrize("name", ["found.py", "found.py:score", "found:score", "found.py:Detector"])
def test_a_program_is_still_confined(name, tmp_path):
    Path("found.py").write_text(f"open({str(tmp_path / 'escaped')!r}, 'w')\n{SEED}")
    with pytest.raises(offbeat.InputError, match=r"PermissionError on line 1|names no class"):
        offbeat.detector(name).scan(X)
    assert not Path("escaped").exists()


@pytest.mark.parametrize(("kind", "helper"), [("score", ""), ("Far", "def score(x): return x")])
def test_a_plug_in_may_use_the_name_score(kind, helper):
    methods = "    def fit(self, x): pass\n    def score(self, x): return x[:, 0]\n"
    Path("mine.py").write_text(f"{helper}\nclass {kind}:\n{methods}")
    assert offbeat.detector(f"mine.py:{kind}").scan(X).argmax() == 700


def test_failures_say_what_to_do_and_the_next_call_starts_afresh():
    Path("slow.py").write_text(
        "import time\ndef score(a, b):\n    time.sleep(99 * (len(b) > 1))\n    return [1]"
    )
    slow = offbeat.detector("slow.py", seconds=3).fit(X)
    with pytest.raises(offbeat.InputError, match=r"Timeout.*--set seconds=N"):
        slow.score(X)
    assert slow.score(X[:1]).tolist() == [1]
    with pytest.raises(offbeat.InputError, match=r"Cannot read the program absent\.py"):
        offbeat.detector("absent.py")
    with pytest.raises(offbeat.InputError, match="limit in seconds"):
        offbeat.detector("found.py", seconds="long")
