import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from offbeat import metrics
from offbeat.core.errors import InputError
from offbeat.research.evaluate import evaluate_file

LABELS = np.isin(np.arange(400) // 10, [7, 30]).astype(int)
SCORES = np.random.default_rng(0).normal(2 * LABELS).round(3)
FLAGS = (SCORES > 2).astype(int)
VALUES = np.sin(np.arange(400) * 2 * np.pi / 25)


def evaluate(run, columns, *options):
    pd.DataFrame(columns).to_csv("tool.csv", index=False)
    return run("evaluate", "tool.csv", "--format", "json", *options)


@pytest.mark.parametrize(
    "columns",
    [
        {"label": LABELS, "score": SCORES},
        {"value": VALUES, "Anomaly Score": SCORES, "is_anomaly": LABELS == 1},
        {"anomaly": FLAGS, "Label": LABELS, "score": SCORES, "predicted": VALUES},
        {"row": range(400), "distance": SCORES, "y_true": LABELS},
        {"time": pd.date_range("2024", periods=400)[::-1], "label": LABELS, "score": SCORES},
    ],
)
def test_usual_columns_need_no_options(run, columns):
    assert json.loads(evaluate(run, columns).stdout) == pytest.approx(metrics.evaluate(LABELS, SCORES, 100))


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--window 0", {"window": 0}),
        ("--period-of value", {"window": 25}),
        ("--every-threshold --sweep quantiles", {"thresholds": None, "sweep": "quantiles"}),
        ("--threshold 2", {"predictions": FLAGS}),
        ("--prediction c", {"predictions": FLAGS}),
    ],
)
def test_options(run, options, arguments):
    columns = {"a": LABELS, "b": SCORES, "c": FLAGS, "value": VALUES}
    done = evaluate(run, columns, "--label", "A", "--score", "b", *options.split())
    assert json.loads(done.stdout) == pytest.approx(metrics.evaluate(LABELS, SCORES, **arguments))


def test_predictions_alone_and_an_undefined_figure(run):
    result = json.loads(evaluate(run, {"label": LABELS, "pred": 0 * FLAGS}).stdout)
    assert (result["point_f1"], result["affiliation_f"], "vus_pr" in result) == (0, None, False)


def test_the_table_from_standard_input_warns_of_oracles(run):
    done = run("evaluate", "-", input=pd.DataFrame({"label": LABELS, "score": SCORES}).to_csv(sep=";"))
    assert done.stdout.split()[:2] == ["vus_pr", f"{metrics.vus_pr(LABELS, SCORES):.4f}"]
    assert "oracle_" in done.stderr


def test_the_scores_of_detect_against_the_labels_of_its_input(run, folder):
    source = str(next(folder.glob("002*")))
    assert run("detect", source, "--detector", "zscore", "--scores", "scores.csv").exit_code == 0
    done = run("evaluate", "scores.csv", "--labels-from", source, "--format", "json")
    expected = metrics.auc_pr(pd.read_csv(source)["Label"], pd.read_csv("scores.csv")["score"])
    assert json.loads(done.stdout)["auc_pr"] == pytest.approx(expected)


def test_missing_scores_are_refused_unless_skipped(run):
    columns = {"label": LABELS, "score": np.where(np.arange(400) < 75, np.nan, SCORES)}
    assert "75 of 400 rows lack" in evaluate(run, columns).stderr
    done = evaluate(run, columns, "--skip-missing")
    assert json.loads(done.stdout) == pytest.approx(metrics.evaluate(LABELS[75:], SCORES[75:]))
    assert "5 of them labelled anomalous" in done.stderr


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"score": SCORES}, "", "looks like labels"),
        ({"label": LABELS}, "", "looks like scores"),
        ({"label": LABELS, "score_a": SCORES, "score_b": SCORES}, "", "name one with --score"),
        ({"anomaly": LABELS, "outlier": FLAGS, "score": SCORES}, "", "name one with --label"),
        ({"label": LABELS, "score": SCORES}, "--score nope", "no column 'nope'"),
        ({"label": 0 * LABELS, "score": SCORES}, "", "No row is labelled anomalous"),
        ({"label": 1 - 2 * LABELS, "score": SCORES}, "", "must be 0 (normal) or 1"),
        ({"score": SCORES}, "--labels-from short.csv", "400 rows, but the labels have 2"),
        ({"label": LABELS, "score": SCORES}, "--window 5 --period-of score", "give one of them"),
    ],
)
def test_bad_input_gets_one_clear_line(run, columns, options, message):
    Path("short.csv").write_text("label\n0\n1\n")
    done = evaluate(run, columns, *options.split())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_labels_from_a_file_in_another_order_are_refused(tmp_path):
    times = pd.date_range("2024-01-01", periods=6, freq="h")
    frame = pd.DataFrame({"time": times, "score": [1, 9, 2, 3, 2, 1], "label": [0, 1, 0, 0, 0, 0]})
    scores, labels = str(tmp_path / "scores.csv"), str(tmp_path / "labels.csv")
    frame[["time", "score"]].to_csv(scores, index=False)
    frame[["time", "label"]][::-1].to_csv(labels, index=False)
    with pytest.raises(InputError, match="different orders"):
        evaluate_file(scores, labels_from=labels)
    frame["label"].to_csv(labels, index=False, header=False)
    assert evaluate_file(scores, labels_from=labels).metrics["auc_roc"] == 1
