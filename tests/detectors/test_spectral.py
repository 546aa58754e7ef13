import csv
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offbeat.detectors.spectral import Spectral, multiscale
from tests.detectors import spectral_reference as reference

seeds = st.integers(0, 1000)


def waves(rows, channels=1, seed=0):
    random = np.random.default_rng(seed)
    periods = random.uniform(2, 9, channels)
    return np.sin(np.arange(rows)[:, None] / periods) + random.normal(5, 0.2, (rows, channels))


@pytest.mark.parametrize(("history", "rows"), [(24, 12), (47, 30), (333, 150), (1000, 200), (970, 17_000)])
def test_one_channel_equals_the_reference(history, rows):
    x = waves(history + rows)[:, 0]
    x[-10:-3] += 4
    scores = Spectral().fit(x[:history]).score(x[history:])
    np.testing.assert_allclose(scores, reference.one_channel(x[:history], x[history:]), rtol=1e-6, atol=1e-12)


@settings(max_examples=10)
@given(st.integers(24, 400), st.integers(12, 200), seeds)
def test_one_channel_equals_the_reference_at_any_size(history, rows, seed):
    x = waves(history + rows, seed=seed)[:, 0]
    scores = Spectral().fit(x[:history]).score(x[history:])
    np.testing.assert_allclose(scores, reference.one_channel(x[:history], x[history:]), rtol=1e-6, atol=1e-12)


@settings(max_examples=20)
@given(st.integers(24, 500), st.integers(80, 2000), st.integers(2, 5), seeds)
def test_many_channels_equal_the_reference(history, rows, channels, seed):
    x = waves(history + rows, channels, seed)
    x[:history, 0] = 3
    scores = Spectral().fit(x[:history]).score(x[history:])
    np.testing.assert_allclose(scores, reference.many_channels(x[:history], x[history:]), rtol=1e-4)


def test_a_channels_score_is_what_the_distance_loses_without_it():
    x = waves(12_000, 3)
    x[11_000:11_100, 1] = 5
    evidence = Spectral().explain_scan(x, normal=1000)
    np.testing.assert_allclose(evidence.scores, Spectral().scan(x, normal=1000))
    without = Spectral().scan(x[:, [0, 2]], normal=1000)
    np.testing.assert_allclose(evidence.channel_scores[:, 1], evidence.scores - without, rtol=1e-3, atol=1e-3)
    assert evidence.channel_scores[11_050].argmax() == 1


def test_equal_windows_score_the_same_wherever_they_lie():
    x = waves(40_000)[:, 0]
    x[500:1500] = x[20_000:21_000] = 0.1
    x[-1000:] = 1e6 + 0.3
    scores = Spectral().scan(x, normal=3000)
    assert scores[1000] == scores[20_500] == scores[-100]


@pytest.mark.parametrize("channels", [1, 3])
def test_one_row_alone_is_judged_by_its_value(channels):
    fitted = Spectral().fit(waves(500, channels))
    assert fitted.score(np.full((1, channels), 5.0))[0] < 1
    assert fitted.score(np.full((1, channels), 50.0))[0] > 20


@pytest.mark.parametrize("channels", [1, 3])
def test_the_largest_float_is_an_anomaly_and_not_an_overflow(channels):
    x = waves(3000, channels)
    x[2000, 0] = np.finfo(float).max
    scores = Spectral().scan(x, normal=1000)
    assert np.isfinite(scores).all()
    assert abs(scores.argmax() - 2000) < 50


def test_a_very_long_history_is_sampled_with_little_effect(monkeypatch):
    x = waves(200_000)
    whole = Spectral().fit(x).score(x[:5000])
    monkeypatch.setattr(multiscale, "MOST_HISTORY_ROWS", 100_000)
    sampled = Spectral().fit(x)
    assert sampled.state()["sorted_novelty_"].shape[1] == 100_000
    assert np.corrcoef(whole, sampled.score(x[:5000]))[0, 1] > 0.99


def test_suffix_means_agree_with_the_published_detectors(shared):
    with (shared / "expected/spectral.csv").open() as file:
        published = {row["file"]: float(row["suffix_score_mean"]) for row in csv.DictReader(file)}
    agree = []
    for path in shared.glob("data/bench/*/*.csv.gz"):
        x, prefix = pd.read_csv(path).to_numpy(float)[:, :-1], int(re.search(r"_tr_(\d+)", path.name)[1])
        mean = Spectral().fit(x[:prefix]).score(x[prefix:]).mean()
        agree.append(mean == pytest.approx(published[path.stem], rel=1e-3))
    assert len(agree) == len(published)
    assert np.mean(agree) >= 0.98
