"""What users rely on of `neighbors`, in each of its three uses."""

import os
import subprocess
import sys

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.detectors.neighbors import Neighbors

ROWS, NORMAL, DAY = 4032, 1500, 288
FAULT = slice(3000, 3080)
REACH = 1536
"""The rows on each side that a fitted detector's score may depend on, as the docs state."""

USES = {
    "prefix": lambda x: Neighbors().explain_scan(x, NORMAL),
    "no prefix": lambda x: Neighbors().explain_scan(x),
    "fit, then score": lambda x: Neighbors().fit(x[:NORMAL]).explain(x),
}
every_use = pytest.mark.parametrize("use", USES.values(), ids=USES)


def waves(channels=1, seed=0, rows=ROWS, noise=1):
    random = np.random.default_rng(seed)
    phase = 2 * np.pi * np.arange(rows)[:, None] / DAY + random.uniform(0, 6, channels)
    return 50 + 10 * np.sin(phase) + noise * random.normal(size=(rows, channels))


def top_is_at(scores, rows, slack=16):
    return rows.start - slack <= scores.argmax() < rows.stop + slack


FAULTS = {
    "shift": lambda x, random: x + 8,
    "stuck": lambda x, random: np.full_like(x, x[0]),
    "noise": lambda x, random: x + random.normal(0, 3, x.shape),
    "ripple": lambda x, random: x + 4 * np.sin(np.arange(len(x)) / 2),
}


def test_it_is_the_default():
    assert isinstance(offbeat.detector(), Neighbors)


@every_use
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize("channels", [1, 5])
def test_a_fault_scores_highest_and_its_channel_is_named(use, fault, channels):
    for seed in range(3):
        x, faulty = waves(channels, seed), channels // 2
        x[FAULT, faulty] = fault(x[FAULT, faulty], np.random.default_rng(seed + 100))
        found = use(x)
        assert top_is_at(found.scores, FAULT)
        assert found.channel_scores[FAULT].mean(axis=0).argmax() == faulty


@every_use
@pytest.mark.parametrize("row", [NORMAL + 1, 3000, ROWS - 1])
def test_a_spike_is_not_smeared(use, row):
    x = waves()
    x[row] += 15
    assert abs(use(x).scores.argmax() - row) <= 1


@every_use
def test_one_faulty_channel_among_fifty(use):
    x = waves(50)
    x[FAULT, 17] += 8
    assert top_is_at(use(x).scores, FAULT)


@every_use
def test_a_switch_in_a_new_state(use):
    x = np.column_stack([waves(4), np.zeros(ROWS)])
    x[FAULT, -1] = 1
    found = use(x)
    assert top_is_at(found.scores, FAULT)
    assert found.channel_scores[FAULT].mean(axis=0).argmax() == 4


@every_use
def test_a_small_change_in_a_deterministic_signal(use):
    t = np.arange(30_000)
    x = np.sin(t / 7) + 0.5 * np.sin(t / 3.5 + 1)
    x[20_000:20_030] += 0.05 * np.hanning(30)
    assert top_is_at(use(x).scores, slice(20_000, 20_030))


@every_use
def test_a_fault_that_repeats_does_not_vouch_for_itself(use):
    x, starts = waves(), [1900, 2650, 3400]
    for start in starts:
        x[start : start + 40, 0] = 50 + 9 * np.sin(np.arange(40))
    scores = use(x).scores
    away = np.abs(np.arange(ROWS)[:, None] - 20 - starts).min(axis=1) > 150
    assert min(scores[start : start + 40].min() for start in starts) > scores[away].max()


@every_use
def test_a_huge_fault_does_not_hide_a_small_one(use):
    x = waves()
    x[1700] += 1000
    x[3500] += 20
    assert 2500 + use(x).scores[2500:].argmax() == 3500


CHANGES = {
    "tiny": lambda x: x * np.r_[1e-9, np.ones(x.shape[1] - 1)],
    "huge": lambda x: x * np.r_[1e9, np.ones(x.shape[1] - 1)],
    "offset": lambda x: x + np.r_[1e9, np.zeros(x.shape[1] - 1)],
    "negated": lambda x: -x,
    "reordered": lambda x: x[:, ::-1],
    "constant channel": lambda x: np.column_stack([np.full(len(x), 7.0), x]),
}


@every_use
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("channels", [1, 3])
def test_the_ranking_ignores_units_order_and_constants(use, change, channels):
    x = waves(channels, rows=9000)
    x[FAULT, 0] += 5
    before, after = use(x).scores, use(change(x)).scores
    assert pd.Series(before).rank().corr(pd.Series(after).rank()) > 0.99999
    assert before.argmax() == after.argmax()


@pytest.mark.parametrize("channels", [1, 3])
def test_a_score_depends_on_nearby_rows_only(channels):
    x = waves(channels, rows=20_000)
    fitted, new = Neighbors().fit(x[:10_000]), x[10_000:]
    spoilt = new.copy()
    spoilt[: 4000 - REACH] *= 50
    spoilt[5000 + REACH :] = -1e6
    expected = fitted.score(new)[4000:5000]
    np.testing.assert_allclose(fitted.score(spoilt)[4000:5000], expected, atol=1e-4)
    np.testing.assert_allclose(fitted.score(new[: 5000 + REACH])[4000:5000], expected, atol=1e-4)


@pytest.mark.parametrize("rows", [1, 3, 8, 20, 500])
def test_outliers_pass_every_held_out_score_however_many_they_are(rows):
    x = waves()
    fitted, new = Neighbors().fit(x[:3000]), x[3000 : 3000 + rows]
    ordinary = fitted.explain(new)
    assert fitted.score(new + 40).min() > 2 * ordinary.held_out.max() > ordinary.scores.max()


def test_rows_that_repeat_the_history_do_not_lift_those_after_it():
    x = waves(20)
    scores = Neighbors().fit(x[:NORMAL]).score(x)
    assert scores[NORMAL : NORMAL + 200].max() < 1.2 * scores[NORMAL + 500 :].max()


def test_a_flat_history_flags_any_change():
    new = np.full(600, 3.0)
    new[300:320] = 3.1
    found = Neighbors().fit(np.full(600, 3.0)).explain(new)
    assert found.scores[300:320].min() > 5 * found.held_out.max()


def test_scanning_and_later_edits_leave_a_fitted_detector_as_it_was():
    history, new = waves(), waves(seed=1)
    fitted = Neighbors().fit(history)
    before = fitted.score(new)
    history[:] = 0
    fitted.scan(waves(3))
    np.testing.assert_array_equal(fitted.score(new), before)
    np.testing.assert_array_equal(Neighbors().restore(fitted.state()).score(new), before)


@every_use
@pytest.mark.parametrize("size", [8, 1000])
def test_expected_is_what_would_have_been_there(use, size):
    x = waves(3)
    x[FAULT, 1] += size
    error = use(x).expected(FAULT.start, FAULT.stop) - waves(3, noise=0)[FAULT]
    assert np.sqrt(np.mean(error**2, axis=0)).max() < 2


def test_expected_passes_over_another_case_of_the_fault():
    x = waves()
    x[FAULT] += 8
    x[FAULT.start - 3 * DAY : FAULT.stop - 3 * DAY] += 8
    expected = Neighbors().explain_scan(x).expected(FAULT.start, FAULT.stop)
    assert abs(np.mean(expected - waves(noise=0)[FAULT])) < 2


@given(st.integers(0, 199), st.integers(1, 200), st.sampled_from([0, 24, 100]))
def test_expected_has_the_shape_of_any_stretch(start, length, normal):
    x, stop = waves(2, rows=200), min(start + length, 200)
    expected = Neighbors().explain_scan(x, normal).expected(start, stop)
    assert expected.shape == (stop - start, 2)
    assert ((x.min(axis=0) <= expected) & (expected <= x.max(axis=0))).all()


@given(
    seed=st.integers(0, 1000),
    rows=st.integers(24, 1700),
    kinds=st.lists(
        st.sampled_from(["flat", "switch", "line", "counts", "wild", "glitch"]), min_size=1, max_size=3
    ),
    scale=st.sampled_from([1e-200, 1, 1e200]),
)
@pytest.mark.filterwarnings("error")
def test_awkward_channels_give_finite_scores(seed, rows, kinds, scale):
    random = np.random.default_rng(seed)
    made = {
        "flat": np.ones(rows),
        "switch": random.random(rows) < 0.02,
        "line": np.arange(rows),
        "counts": random.poisson(0.1, rows),
        "wild": random.standard_cauchy(rows) ** 3,
        "glitch": np.r_[random.normal(size=rows - 1), 3e38],
    }
    x, normal = scale * np.column_stack([made[kind] for kind in kinds]), max(24, rows // 3)
    for scores in (Neighbors().scan(x), Neighbors().scan(x, normal), Neighbors().fit(x[:normal]).score(x)):
        assert scores.shape == (rows,)
        assert np.isfinite(scores).all()


def test_the_count_of_threads_does_not_change_a_score(monkeypatch):
    x, scores = waves(3), []
    for threads in (1, 4):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        scores.append(Neighbors().scan(x))
    np.testing.assert_array_equal(*scores)


def test_a_processor_without_wide_vectors_gives_the_same_scores(tmp_path):
    x = waves(2)
    np.save(tmp_path / "x.npy", x)
    program = (
        "import numpy as np, offbeat; from offbeat.detectors.neighbors.lanes import WIDTH; print(WIDTH);"
        "np.save('scores.npy', offbeat.detector('neighbors').scan(np.load('x.npy')))"
    )
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=plain, text=True)
    assert printed.strip() == "16"
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), Neighbors().scan(x), atol=1e-3)
