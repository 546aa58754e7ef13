from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat import InputError
from offbeat.research.synthetic import MIXES, SHAPES, Injection, inject
from offbeat.research.synthetic.mixes import place

ROWS = range(900, 1000)
CLEAN = 50 + 3 * np.sin(np.arange(2000) / 8) + np.random.default_rng(0).normal(0, 0.2, 2000)
OLD = CLEAN[ROWS]
SIGMA = 1.4826 * np.median(np.abs(CLEAN - np.median(CLEAN)))


def windows(kind, clean=CLEAN, count=150):
    """The window after each of many draws, having checked that just the labelled rows can differ."""
    for seed in range(count):
        injection = Injection(clean, seed)
        assert injection.plant(kind, ROWS, [0])
        assert np.array_equal(injection.values[~injection.labels, 0], clean[~injection.labels])
        assert kind == "extremum" or np.flatnonzero(injection.labels).tolist() == list(ROWS)
        yield injection.values[ROWS, 0]


def assert_spans(sizes, low, high, slack=1e-9):
    reach = 0.1 * (high - low)
    assert low - slack <= min(sizes) < low + reach and high - reach < max(sizes) <= high + slack


def assert_spans_both_signs(sizes, low, high):
    assert_spans(np.abs(sizes), low, high)
    assert 0.3 < np.mean(np.array(sizes) > 0) < 0.7


def test_mean_adds_one_offset():
    offsets = np.array([(new - OLD) / SIGMA for new in windows("mean")])
    assert np.ptp(offsets, axis=1).max() < 1e-9
    assert_spans_both_signs(offsets[:, 0], 0.5, 4)


def test_platform_is_flat_near_the_median():
    levels = np.array(list(windows("platform")))
    assert not np.ptp(levels, axis=1).any()
    assert_spans((levels[:, 0] - np.median(OLD)) / SIGMA, -3, 3)


def test_trend_adds_a_ramp_from_nothing():
    ramps = np.array([(new - OLD) / SIGMA for new in windows("trend")])
    assert np.allclose(ramps, ramps[:, -1:] * np.linspace(0, 1, len(ROWS)))
    assert_spans_both_signs(ramps[:, -1], 0.5, 4)


def test_variance_adds_white_noise():
    noise = np.array([(new - OLD) / SIGMA for new in windows("variance")])
    assert_spans(noise.std(axis=1), 1.5, 6, slack=1)
    assert (
        abs(noise.mean()) < 0.1 and abs(np.corrcoef(noise[:, 1:].ravel(), noise[:, :-1].ravel())[0, 1]) < 0.05
    )


def test_extremum_changes_and_labels_one_row():
    changes = np.array([(new - OLD) / SIGMA for new in windows("extremum")])
    assert (np.count_nonzero(changes, axis=1) == 1).all()
    assert_spans_both_signs(changes.sum(axis=1), 6, 40)
    injection = inject(CLEAN, types=["extremum"])
    assert np.array_equal(injection.labels, injection.values[:, 0] != CLEAN)


def test_amplitude_rescales_about_the_mean_under_a_bell():
    gains = np.array([(new - OLD.mean()) / (OLD - OLD.mean()) for new in windows("amplitude")])
    assert np.allclose(gains[:, [0, -1]], 1, atol=0.01) and np.allclose(gains, gains[:, ::-1])
    assert (np.diff(np.abs(gains[:, :50] - 1)) > 0).all()
    middle = gains[:, 50]
    assert_spans(middle[middle > 1], 1.5, 3, slack=0.01)
    assert_spans(1 / middle[middle < 1], 1.5, 3, slack=0.01)


def test_discord_is_a_distant_stretch_at_the_local_level():
    sources = []
    for new in windows("discord", count=40):
        (source,) = np.flatnonzero(np.abs(np.diff(CLEAN) - (new[1] - new[0])) < 1e-12)
        assert np.ptp(new - CLEAN[source : source + len(ROWS)]) < 1e-9
        assert np.median(new) == pytest.approx(np.median(OLD))
        sources.append(source - ROWS.start)
    assert np.abs(sources).min() > 4 * len(ROWS) and min(sources) < 0 < max(sources)


def test_warp_plays_the_neighbourhood_at_another_speed():
    clock = np.arange(2000) * np.pi
    speeds = np.array([np.diff(new) / np.pi for new in windows("warp", clock)])
    assert np.ptp(speeds, axis=1).max() < 1e-9
    assert_spans(speeds[speeds > 1], 1.5, 2.5)
    assert_spans(1 / speeds[speeds < 1], 1.5, 2.5)


def test_phase_rotates_by_a_large_share():
    turns = []
    for new in windows("phase"):
        turns.append(int(np.flatnonzero(new == OLD[0])[0]))
        assert np.array_equal(new, np.roll(OLD, turns[-1]))
    assert_spans(turns, 25, 75)


def test_flatline_holds_the_first_value():
    assert all((new == OLD[0]).all() for new in windows("flatline", count=2))


def test_scramble_keeps_the_values_and_loses_their_order():
    for new in windows("scramble", count=20):
        assert np.array_equal(np.sort(new), np.sort(OLD))
        assert abs(np.corrcoef(new[1:], new[:-1])[0, 1]) < 0.4


@pytest.mark.parametrize(
    ("channels", "types", "fraction", "lengths", "gap", "joint"),
    [
        (1, "discord warp phase flatline scramble mean platform extremum", 0.02, (4, 220), 32, 0),
        (3, "mean platform trend extremum amplitude variance discord warp", 0.05, (8, 96), 16, 0.25),
    ],
)
def test_the_mixes_are_the_papers(channels, types, fraction, lengths, gap, joint):
    injection = inject(np.random.default_rng(1).normal(size=(2_000_000 // channels**2 * 2, channels)))
    anomalies = injection.anomalies
    counts = Counter(anomaly.type for anomaly in anomalies)
    assert set(counts) == set(types.split()) and max(counts.values()) < 1.7 * min(counts.values())
    assert 0 <= injection.labels.sum() - fraction * len(injection.labels) < lengths[1]
    assert_spans([len(anomaly.rows) for anomaly in anomalies if anomaly.type != "extremum"], *lengths)
    assert min(after.rows.start - before.rows.stop for before, after in pairwise(anomalies)) >= gap
    assert {len(anomaly.channels) for anomaly in anomalies} == {1, channels}
    assert np.mean([len(anomaly.channels) > 1 for anomaly in anomalies]) == pytest.approx(joint, abs=0.05)


@given(st.integers(76, 3000), st.integers(0, 50), st.sampled_from(list(MIXES)), st.integers(0, 99))
def test_three_windows_and_their_gaps_always_fit(length, start, name, seed):
    spans = [
        rows for _, rows in place(range(start, start + length), MIXES[name], np.random.default_rng(seed))
    ]
    assert len(spans) >= 3 and spans[0].start >= start and spans[-1].stop <= start + length
    assert all(after.start - before.stop >= MIXES[name].gap for before, after in pairwise(spans))


@given(st.integers(76, 400), st.integers(1, 3), st.sampled_from([0, 1, 1000]), st.integers(0, 999))
def test_every_anomaly_changes_something_and_nothing_else_changes(length, channels, levels, seed):
    clean = np.random.default_rng(seed).integers(0, levels + 1, (length + 20, channels)).astype(float)
    before = clean.copy()
    injection = inject(clean, seed, types=[*SHAPES], start=20)
    may_differ = np.zeros(clean.shape, bool)
    for anomaly in injection.anomalies:
        cells = np.ix_(anomaly.rows, anomaly.channels)
        assert (injection.values[cells] != clean[cells]).any(axis=0).all()
        may_differ[cells] = True
    assert np.array_equal(clean, before) and np.array_equal(injection.values[~may_differ], clean[~may_differ])
    assert np.array_equal(injection.labels, may_differ.any(axis=1)) and not injection.labels[:20].any()
    assert (injection.values % 1 == 0).all()


def test_the_seed_decides():
    assert np.array_equal(inject(CLEAN, 5).values, inject(CLEAN, 5).values)
    assert not np.array_equal(inject(CLEAN, 5).labels, inject(CLEAN, 6).labels)


@pytest.mark.parametrize(
    ("values", "options", "complaint"),
    [
        (CLEAN[:75], {}, "at least 76"),
        (CLEAN, {"types": ["spike"]}, "choose from mean"),
        (CLEAN, {"mix": "both"}, "choose from univariate"),
        (CLEAN, {"fraction": 5}, "at most 0.5"),
        (CLEAN, {"seed": -1}, "seed"),
        (CLEAN, {"start": -5}, "start"),
        (np.full(500, 0.1), {"types": ["flatline", "amplitude"]}, "change nothing"),
    ],
)
def test_slips_are_refused(values, options, complaint):
    with pytest.raises(InputError, match=complaint):
        inject(values, **options)
