"""The metrics that TSB-AD lacks, against their plain definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offbeat import metrics
from offbeat.metrics.affiliations import affiliation_curves
from offbeat.metrics.inputs import events_of
from offbeat.metrics.overlap import overlap_curves
from offbeat.metrics.sweep import levels_of
from tests.metrics import reference
from tests.metrics.reference import cases


def exactly(expected):
    return pytest.approx(expected, abs=1e-9, rel=0, nan_ok=True)


@given(cases(), st.integers(0, 15))
def test_every_threshold_vus(case, window):
    roc, pr = np.transpose([reference.range_auc(*case, buffer) for buffer in range(window + 1)])
    ours = metrics.evaluate(*case, window, thresholds=None)
    assert [ours["vus_roc"], ours["vus_pr"]] == exactly([roc.mean(), pr.mean()])
    assert [ours["range_auc_roc"], ours["range_auc_pr"]] == exactly([roc[-1], pr[-1]])
    assert metrics.vus_pr(*case, window, thresholds=None) == ours["vus_pr"]


def test_only_every_threshold_gives_a_perfect_ranking_of_a_rare_event_full_marks():
    labels = np.zeros(20_000)
    labels[5000:5005] = 1
    scores = labels + np.random.default_rng(0).random(len(labels)) / 2
    assert metrics.vus_pr(labels, scores, window=0, thresholds=None) == exactly(1)
    assert metrics.vus_pr(labels, scores, window=0) < 0.5


@settings(max_examples=150)
@given(cases(), st.floats(0, 1))
def test_temporal_f1(case, share):
    labels, scores = case
    flags = scores >= np.quantile(scores, share)
    assert metrics.temporal_f1(labels, flags) == exactly(reference.temporal_f1(labels, flags))


def test_temporal_f1_counts_every_false_alarm_after_the_last_event():
    assert metrics.temporal_f1([1, 0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1]) == exactly(0.4)


@settings(max_examples=100)
@given(cases())
def test_a_sweep_equals_one_prediction_per_threshold(case):
    labels, scores = case[0] == 1, case[1]
    thresholds = np.append(-2, np.unique(scores))
    swept = (levels_of(scores, thresholds), len(thresholds), labels, *events_of(labels))
    curves, (precision, recall) = overlap_curves(*swept), affiliation_curves(*swept)
    for step, threshold in enumerate(thresholds):
        flags = scores > threshold
        assert [precision[step], recall[step]] == exactly(list(metrics.affiliation(labels, flags)[:2]))
        for name, curve in curves.items():
            assert curve[step] == exactly(getattr(metrics, name)(labels, flags))


@given(st.lists(st.floats(-1e300, 1e300), min_size=1), st.lists(st.floats(-1e300, 1e300), min_size=1))
def test_levels_count_the_thresholds_exceeded(scores, thresholds):
    scores, thresholds = np.array(scores + thresholds), np.sort(thresholds)
    assert levels_of(scores, thresholds).tolist() == (scores[:, None] > thresholds).sum(axis=1).tolist()


def test_the_quantile_sweep_takes_each_metric_at_its_own_best():
    rng = np.random.default_rng(1)
    labels = np.repeat(rng.random(400) < 0.1, 5)
    scores = np.exp(3 * rng.normal(labels * 1.5))
    each = [
        metrics.evaluate(labels, predictions=scores > cut)
        for cut in np.quantile(scores, np.linspace(0, 1, 1500))
    ]
    ours = metrics.evaluate(labels, scores, sweep="quantiles")
    for name in ("point_f1", "point_adjusted_f1", "event_f1", "range_f1", "temporal_f1", "affiliation_f"):
        assert ours[f"oracle_{name}"] == exactly(np.nanmax([one[name] for one in each]))
    best = each[np.nanargmax([one["affiliation_f"] for one in each])]
    assert ours["oracle_affiliation_recall"] == exactly(best["affiliation_recall"])


@given(cases(), st.lists(st.tuples(st.integers(0, 39), st.integers(1, 8)), max_size=5))
def test_incident_scores(case, drawn):
    labels, rows = case[0], len(case[0])
    spans = [(start % rows, min(start % rows + length, rows)) for start, length in drawn]
    assert list(metrics.incident_scores(labels, spans)) == exactly(
        list(reference.incident_scores(labels, spans))
    )


def test_silence_and_its_cuts():
    assert metrics.quiet_rows(np.arange(2000) >= 1100) == 1000
    assert metrics.quiet_rows(np.arange(2000) >= 1099) is None
    assert metrics.quiet_rows(np.zeros(2000)) == 2000
    assert metrics.silence([0, 3, 0, 0]) == 0.75


def test_blame_asks_the_incident_that_overlaps_most_and_skips_missed_events():
    events, causes = [(0, 10), (20, 30), (40, 50)], [{1, 2}, {1}, {3}]
    spans, named = [(0, 1), (3, 9), (30, 40), (45, 60)], [7, 2, 1, 4]
    assert metrics.blame(events, causes, spans, named) == [True, False]
