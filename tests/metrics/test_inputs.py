import numpy as np
import pandas as pd
import polars as pl
import pytest

from offbeat import InputError, metrics

LABELS = [0, 0, 1, 1, 0, 0]
SCORES = [0.1, 0.4, 0.9, 0.3, 0.2, 0.0]


@pytest.mark.parametrize("metric", [metrics.evaluate, metrics.vus_pr, metrics.auc_roc])
@pytest.mark.parametrize(
    ("labels", "scores", "message"),
    [
        (LABELS, SCORES[1:], "6 labels but 5 scores"),
        (LABELS, [0, 1, np.nan, 1, np.inf, 0], "2 of the scores are missing or infinite, the first at row 2"),
        ([0] * 6, SCORES, "No row is labelled anomalous"),
        ([1] * 6, SCORES, "No row is labelled normal"),
        ([1, 1, -1, 1, 1, 1], SCORES, "row 2 has -1"),
        ([0, 1, np.nan, 0, 0, 0], SCORES, "row 2 has nan"),
        (SCORES, LABELS, "labels must be 0"),
        (list("abcdef"), SCORES, "must be numbers"),
        ([], [], "one number per row"),
        (LABELS, np.zeros((6, 2)), "one number per row"),
    ],
)
def test_bad_input_is_named(metric, labels, scores, message):
    with pytest.raises(InputError, match=message):
        metric(labels, scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": -1}, "window"),
        ({"window": 2.5}, "window"),
        ({"window": 10**9}, "window"),
        ({"thresholds": 1}, "number of thresholds"),
        ({"sweep": "all"}, "'levels' or 'quantiles'"),
        ({"predictions": SCORES}, "predictions must be 0"),
        ({"predictions": [0, 1]}, "6 labels but 2 predictions"),
        ({"scores": None}, "nothing to evaluate"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        metrics.evaluate(LABELS, **{"scores": SCORES, **options})


@pytest.mark.parametrize("spans", [[(3, 3)], [(-1, 2)], [(2, 7)], [1, 2], [(0.5, 2)], [(1, 2), (3,)]])
def test_bad_spans_are_refused(spans):
    with pytest.raises(InputError, match="Each span"):
        metrics.incident_scores(LABELS, spans)


@pytest.mark.parametrize("wrap", [tuple, pd.Series, pl.Series, pd.DataFrame, lambda x: np.repeat(x, 2)[::2]])
def test_any_column_will_do(wrap):
    assert metrics.evaluate(wrap(LABELS), wrap(SCORES)) == metrics.evaluate(np.array(LABELS) == 1, SCORES)


def test_inputs_are_left_as_they_were():
    labels, scores = np.array(LABELS) == 1, np.array(SCORES)
    metrics.evaluate(labels, scores)
    assert (labels.tolist(), scores.tolist(), scores.flags.writeable) == (LABELS, SCORES, True)


def test_only_a_sweep_is_called_an_oracle():
    swept = metrics.evaluate(LABELS, SCORES)
    judged = metrics.evaluate(LABELS, SCORES, predictions=LABELS)
    assert all(name.startswith("oracle_") for name in swept if "f1" in name or "affiliation" in name)
    assert not any(name.startswith("oracle_") for name in judged)
    assert (judged["vus_pr"], judged["range_f1"], judged["incident_spill"]) == (swept["vus_pr"], 1, 0)


def test_flagging_nothing_has_documented_values():
    result = metrics.evaluate(LABELS, predictions=[0] * 6)
    undefined = {name for name, value in result.items() if np.isnan(value)}
    assert undefined == {"affiliation_precision", "affiliation_f"}
    assert {value for name, value in result.items() if name not in undefined} == {0}


@pytest.mark.parametrize("values", [np.ones(1000), np.full(1000, 0.1), np.arange(1000), [1.0], [1, 2, 1, 2]])
def test_a_series_with_no_cycle_gets_the_fallback_period(values):
    assert metrics.period(values) == 125
