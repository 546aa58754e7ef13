"""The harness, through `discover init`, `eval` and `report`."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from offbeat import metrics
from offbeat.detectors import REGISTRY, detector
from offbeat.research.discover import final
from offbeat.research.discover.ledger import Ledger, Try
from offbeat.research.discover.search import Search
from tests.engine.monitor.feeds import QUICK
from tests.research.discover.programs import GOOD, LEAKY, POOR

FOLDER = Path("offbeat-search")
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(("rows", "held_out"), [(1000, 300), (300, 128)])
def test_only_the_end_of_the_training_region_is_injected(rows, held_out, discover):
    values = np.random.default_rng(0).normal(size=(rows, 2)).round(4)
    pd.DataFrame(values, columns=["a", "b"]).to_csv("two.csv", index=False)
    discover("init", "two.csv")
    search = Search(FOLDER)
    cases = [case for purpose in ("search", "report") for (case,) in search.load(purpose)]
    for case in cases:
        assert np.array_equal(case.train, values[:-held_out]) and case.labels.any()
        assert np.array_equal(case.test[~case.labels], values[-held_out:][~case.labels])
    assert len({case.test.tobytes() for case in cases}) == 16

    def zscore(case):
        return np.abs((case.test - case.train.mean(axis=0)) / case.train.std(axis=0)).max(axis=1)

    wanted = np.mean([metrics.vus_pr(case.labels, zscore(case), 0, None) for case in cases[:8]])
    assert search.best.score == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options"), [("1_A_tr_400_1st_9.csv", []), ("a.csv", ["--normal-until", 400])]
)
def test_no_test_row_or_real_label_reaches_a_search(name, options, discover):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 2))
    values[397:403, 0] = np.nan
    for folder in "one", "two":
        values[400:] = values[400:] * 9 + 5
        pd.DataFrame(values, columns=["a", "b"]).assign(Label=rng.integers(2, size=600)).to_csv(
            name, index=False
        )
        discover("init", name, "--dir", folder, "--injections", 1, *options)
    assert Path("one.data.npz").read_bytes() == Path("two.data.npz").read_bytes()
    [[case]] = Search(Path("one")).load("search")
    assert len(case.train) + len(case.test) == 400


def test_only_a_benchmarks_name_states_a_prefix(discover, data):
    data.to_csv("sales_tr_25.csv", index=False)
    assert "prefix" not in discover("init", "sales_tr_25.csv").stderr


def test_a_renamed_search_keeps_its_data(discover):
    discover("init", "data.csv")
    FOLDER.rename("first")
    before = (path := Path("offbeat-search.data.npz")).read_bytes()
    assert "left from another search" in discover("init", "data.csv", "--seed", 1, status=2).stderr
    assert path.read_bytes() == before and path.stat().st_mode & 0o777 == 0o600 and not FOLDER.exists()


def test_an_agent_edits_evaluates_and_reports(discover, monkeypatch):
    discover("init", "data.csv", "--seconds", 5)
    monkeypatch.chdir(FOLDER)
    assert "8 series" in Path("BRIEF.md").read_text() and "def score" in Path("program.py").read_text()
    said = []
    for program in GOOD, LEAKY, POOR:
        Path("program.py").write_text(program)
        said.append(discover("eval").output)
    assert "It is the best" in said[0] and "ValueError on line 3" in said[1] and "best is try 1" in said[2]
    assert Path("found.py").read_text() == GOOD and Path("program.py").read_text() == POOR
    assert len(ElementTree.parse("progress.svg").findall("{*}circle")) == 3
    Path("other.py").write_text(LEAKY)
    assert "[[7391" in discover("eval", "--program", "other.py", "--message").stderr
    assert "[7391" not in said[1] + Path("ledger.jsonl").read_text()

    output = discover("report", "--against", "program.py").output
    assert "Left out mscad and care" in output
    ledger = Ledger(Path("ledger.jsonl"))
    (scores,) = (report["scores"] for report in ledger.reports)
    assert set(scores) == {"found.py", "program.py", "neighbors", "spectral", "zscore"}
    assert list(scores.values()) == sorted(scores.values(), reverse=True) and "95% interval" in output
    assert scores["zscore"] < scores["found.py"] != ledger.tries[1].score


def test_a_hang_is_a_recorded_try(discover):
    discover("init", "data.csv")
    search = Search(FOLDER)
    search.limits = type(search.limits)(seconds=0.2)
    search.evaluate(Try("while True: pass"))
    assert Search(FOLDER).tries[1].error == "Timeout"


def test_a_program_cannot_compare_one_injection_with_another(discover, data):
    data[data["id"] == "a"].to_csv("one.csv", index=False)
    discover("init", "one.csv", "--injections", 2)
    program = (
        "import sys\ndef score(a, b):\n    assert not hasattr(sys, 'b')\n    sys.b = b\n    return b[:, 0]"
    )
    assert Search(FOLDER).evaluate(Try(program))[0].error is None


def test_the_shinka_task_scores_through_the_same_ledger(discover):
    discover("init", "data.csv", "--shinka")
    assert "one principle" in json.loads((FOLDER / "shinka.yaml").read_text())["evo"]["task_sys_msg"]
    Path("leaky.py").write_text(LEAKY)
    shutil.copy(FOLDER / "evaluate.py", ".")  # as ShinkaEvolve does
    for program, is_correct in (FOLDER / "initial.py", True), ("leaky.py", False):
        command = [sys.executable, "evaluate.py", "--program_path", program, "--results_dir", "out"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        figures, correct = (
            json.loads(Path("out", name).read_text()) for name in ("metrics.json", "correct.json")
        )
        assert figures["combined_score"] == is_correct * Search(FOLDER).tries[0].score
        assert correct["correct"] is is_correct and "7391" not in done.stderr + str(correct)
    assert len(Search(FOLDER).tries) == 3


def test_writers_at_once_lose_no_try(discover):
    discover("init", "data.csv")
    ledgers = [Ledger(FOLDER / "ledger.jsonl") for _ in range(12)]
    with ThreadPoolExecutor(4) as pool:
        numbers = [one.number for one in pool.map(lambda ledger: ledger.add(Try(POOR, 0.1)), ledgers)]
    assert sorted(numbers) == list(range(1, 13)) and len(Search(FOLDER).tries) == 13


def test_slips_are_refused_and_nothing_is_lost(discover, data):
    def refusal(*arguments):
        return discover(*arguments, status=2).stderr

    assert "discover init" in refusal("eval")
    assert "192 rows" in refusal("init", "data.csv", "--normal-until", 100) and not FOLDER.exists()
    assert "not an empty folder" in refusal("init", "data.csv", "--dir", ".")
    discover("init", "data.csv")
    discover("init", "data.csv", "--dir", "other", "--seed", 1)
    assert "holds a search already" in refusal("init", "data.csv")
    Path("other.data.npz").replace("offbeat-search.data.npz")
    assert "another search" in refusal("eval") and "is missing" in refusal("eval", "--dir", "other")
    ledger = FOLDER / "ledger.jsonl"
    text = ledger.read_text()
    for field, edited in (
        ('"number": 0', '"number": 1'),
        ('"limits"', '"limit"'),
        ('"data"', '"date"'),
        ('"score": 0.', '"score": 90.'),
        ('"tokens": 0', '"tokens": "0"'),
    ):
        ledger.write_text(text.replace(field, edited))
        assert "damaged" in refusal("eval")
    ledger.write_text(text.replace('"format": 1', '"format": 99'))
    assert "newer offbeat" in refusal("eval")


def test_nothing_is_made_where_programs_cannot_be_confined(discover, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("offbeat.core.sandbox.launch.sys", type("sys", (), {"platform": "win32"}))
        assert "WSL 2" in discover("init", "data.csv", status=2).stderr
    assert not FOLDER.exists()


def test_a_search_saved_in_format_1_goes_on(discover, monkeypatch):
    monkeypatch.setattr(final, "detector", lambda name: detector(name, **QUICK.get(name, {})))
    shutil.copytree(Path(__file__).parent / "format_1", ".", dirs_exist_ok=True)
    saved = Search(Path("search"))
    assert [(one.error, one.line) for one in saved.tries] == [(None, None), (None, None), ("ValueError", 3)]
    assert saved.best.program == GOOD and saved.ledger.reports[0]["winner"] == 1
    assert saved.evaluate(Try(GOOD))[0].score == pytest.approx(saved.tries[1].score, abs=1e-5)
    ranking = discover("report", "--dir", "search").stdout
    assert all(name in ranking for name in REGISTRY)


@pytest.mark.parametrize(
    ("name", "tries"),
    [("univariate", 27), ("multivariate", 26), ("improve/yahoo", 9), ("improve/wsd", 9), ("improve/skab", 9)],
)
def test_each_example_is_its_ledgers_winner(name, tries):
    search = Search(EXAMPLES / name)
    assert search.tries[-1].number == tries
    assert search.best.program.split() == (EXAMPLES / name / "found.py").read_text().split()
