"""TSB-AD 1.5 is the oracle for every metric that it has. It is slow, so the inputs are small."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import offbeat
from offbeat import metrics
from tests.metrics.reference import cases

official = pytest.importorskip("TSB_AD.evaluation.basic_metrics")
grader = official.basic_metricor()
pytestmark = pytest.mark.filterwarnings("ignore:Precision is ill-defined", "ignore::RuntimeWarning")

THRESHOLDED = {
    "point_f1": grader.metric_PointF1,
    "point_adjusted_f1": grader.metric_PointF1PA,
    "event_f1": grader.metric_EventF1PA,
    "range_f1": grader.metric_RF1,
    "affiliation_f": grader.metric_Affiliation,
}


def exactly(expected):
    return pytest.approx(expected, abs=1e-9, rel=0, nan_ok=True)


def check_panel(labels, scores, window):
    roc, pr = official.generate_curve(labels, scores, window)[-2:]
    expected = {f"oracle_{name}": metric(labels, scores) for name, metric in THRESHOLDED.items()}
    expected |= {"vus_roc": roc, "vus_pr": pr}
    expected |= {"auc_roc": grader.metric_ROC(labels, scores), "auc_pr": grader.metric_PR(labels, scores)}
    ours = metrics.evaluate(labels, scores, window)
    assert {name: ours[name] for name in expected} == exactly(expected)


@settings(max_examples=15)
@given(cases(), st.integers(0, 6))
@example((np.array([1, 1, 1, 0, 1, 0, 0, 1]), np.array([0.0, 5, 1, 2, 2, 0, 1, 6])), 4)
def test_the_whole_panel(case, window):
    check_panel(*case, window)


@pytest.mark.parametrize("pattern", ["uni/003_NAB_*", "multi/004_MSL_*", "multi/415_SKAB_*"])
def test_the_whole_panel_on_real_scores(shared, pattern):
    table = pd.read_csv(next((shared / "data" / "bench").glob(pattern)))[:2500]
    scores = offbeat.detector("zscore").scan(table.iloc[:, :-1], normal=400)
    check_panel(table["Label"].to_numpy(dtype=int), scores, 20)


@settings(max_examples=150)
@given(cases(), st.integers(0, 15), st.integers(2, 20))
def test_vus_and_range_auc(case, window, thresholds):
    labels, scores = case
    tpr, fpr, precision, _, roc, pr = grader.RangeAUC_volume_opt(labels, scores, window, thresholds)
    assert metrics.vus_roc(labels, scores, window, thresholds) == exactly(roc)
    assert metrics.vus_pr(labels, scores, window, thresholds) == exactly(pr)
    assert metrics.range_auc_roc(labels, scores, window, thresholds) == exactly(
        np.trapezoid(tpr[-1], fpr[-1])
    )
    step_sum = np.diff(tpr[-1, :-1]) @ precision[-1, 1:]
    assert metrics.range_auc_pr(labels, scores, window, thresholds) == exactly(step_sum)


@given(cases())
def test_auc(case):
    assert metrics.auc_roc(*case) == exactly(grader.metric_ROC(*case))
    assert metrics.auc_pr(*case) == exactly(grader.metric_PR(*case))


@settings(max_examples=200)
@given(cases(), st.floats(0, 1), st.booleans())
def test_predictions(case, share, strict):
    from TSB_AD.evaluation.affiliation.generics import convert_vector_to_events as events
    from TSB_AD.evaluation.affiliation.metrics import pr_from_events

    labels, scores = case
    cut = np.quantile(scores, share)
    flags = (scores > cut if strict else scores >= cut).astype(int)
    expected = {name: metric(labels, scores, preds=flags) for name, metric in THRESHOLDED.items()}
    parts = pr_from_events(events(flags), events(labels), (0, len(labels)))
    expected["affiliation_precision"] = parts["Affiliation_Precision"]
    expected["affiliation_recall"] = parts["Affiliation_Recall"]
    ours = metrics.evaluate(labels, predictions=flags)
    assert {name: ours[name] for name in expected} == exactly(expected)


@given(st.integers(0, 2**32), st.integers(2, 450), st.sampled_from([5, 9, 150, 401, 3000, 25_000]))
@example(0, 5, 3000)
@example(0, 6, 3000)
@example(0, 303, 25_000)
@example(0, 304, 25_000)
def test_period(seed, cycle, rows):
    from TSB_AD.utils.slidingWindows import find_length_rank

    x = np.sin(np.arange(rows) * 2 * np.pi / cycle) + np.random.default_rng(seed).normal(0, 0.01, rows)
    assert metrics.period(x) == find_length_rank(x)
