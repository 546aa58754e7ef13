"""The engine's kernels against slow, obvious versions."""

import warnings
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.core.arrays import runs
from offbeat.engine.baseline import level
from offbeat.engine.baseline.robust import NEIGHBOURS, neighbour_medians
from offbeat.engine.judge.features import DEPARTURE, DOUBT, FEATURES
from offbeat.engine.judge.judge import shipped_votes
from offbeat.engine.rows.counters import new_readings, rate_of
from offbeat.engine.rows.rows import PLACE, Rows
from offbeat.engine.scan import signals, windows
from offbeat.engine.scan.runs import find_runs, new_runs

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 30), st.booleans())
def test_the_median_of_neighbouring_cycles(seed, count, lookahead):
    rng = np.random.default_rng(seed)
    cycles, found = (
        np.where(rng.random((count, 5)) < 0.3, np.nan, rng.normal(size=(count, 5))),
        np.empty((count + 1, 5)),
    )
    neighbour_medians(cycles, lookahead, found)
    for cycle in range(count + 1):
        is_trailing = cycle == count or (not lookahead and cycle >= 3)
        others = [other for other in range(cycle if is_trailing else count) if other != cycle]
        nearest = sorted(others, key=lambda other: abs(other - cycle))[:NEIGHBOURS]
        with warnings.catch_warnings(action="ignore"):  # of a phase with no values
            np.testing.assert_allclose(found[cycle], np.nanmedian(cycles[nearest], axis=0))


def totals_of(values, places=None):
    """With a spread of 1 and nothing expected."""
    places = np.zeros(len(values), PLACE) if places is None else places
    described, weights = signals.signals_of(values, np.zeros(values.shape[1]), places["score"].astype(float))
    totals = np.zeros((len(described) + 1, len(values) + 1), np.int64)
    baseline = np.stack([np.zeros(values.shape), np.ones(values.shape)], axis=-1)
    signals.add_rows(0, len(values), places, values, baseline, described, weights, totals)
    return totals, described, weights


@given(seeds)
def test_the_signals(seed):
    rng = np.random.default_rng(seed)
    values, places = rng.normal(size=(200, 1)) + 0.3 * rng.standard_t(3, (200, 3)), np.zeros(200, PLACE)
    places["score"] = rng.gamma(9, size=200)
    totals, described, weights = totals_of(values, places)
    units, score = described["unit"], described[-1]
    shares = np.sort(np.minimum(np.abs(values) / units[:3], 4) ** 2, axis=1)
    wanted = np.column_stack(
        [
            values,
            np.minimum(np.sqrt(np.abs(np.diff(values, axis=0, prepend=0)) / units[3:6]), 2) - 0.77,
            np.clip(values, -2 * units[:3], 2 * units[:3]) @ weights.T,
            np.sqrt(shares[:, :-1].sum(axis=1)),
            (places["score"] - score["centre"]) / score["unit"],
        ]
    )
    assert len(weights)
    np.testing.assert_allclose(np.diff(totals[:-1]).T / signals.TICKS, wanted, atol=2 / signals.TICKS)


def departures(x, stop, length, sign, lookahead):
    """Of one window from the baseline, from the windows before it, and from those around it."""
    means = [
        x[stop + (k - 1) * length : stop + k * length].mean()
        if length <= stop + k * length <= len(x)
        else np.nan
        for k in range(-3, 4)
    ]
    halves = np.array([half.mean() for half in np.array_split(x[stop - length : stop], min(length, 2))])
    references = 0, np.median(means[:3]), np.median(means[:3] + means[4:]) if lookahead else np.nan
    weakest = [(sign * (halves - reference)).min() for reference in references]
    return [min(sign * (means[3] - r), max(1.5 * w, w)) for r, w in zip(references, weakest, strict=True)]


@given(seeds, st.sampled_from([1, 2, 8, 16]), st.booleans())
def test_a_window_against_its_surroundings(seed, length, lookahead):
    x = np.random.default_rng(seed).integers(-9, 9, 130).astype(float)
    stops = np.arange(length, 131)
    found = np.empty((1, 2, 3, len(stops)), np.float32)
    windows.sample(totals_of(x[:, None])[0], stops, length, 130 * lookahead, found)
    wanted = [[departures(x, stop, length, sign, lookahead) for stop in stops] for sign in (-1, 1)]
    np.testing.assert_allclose(found[0], np.swapaxes(wanted, 1, 2), atol=1e-5)


@given(seeds, st.integers(1, 40), st.sampled_from([-9, 9]), st.lists(st.integers(0, 400), max_size=5))
def test_the_scan_finds_the_rows_that_depart_in_any_chunks(seed, rows, height, cuts):
    x = 0.5 * np.random.default_rng(seed).uniform(-1, 1, 400)
    x[200 : 200 + rows] += height
    totals, described, _ = totals_of(x[:, None])
    usual, found = np.full((len(described), 6, 2, 3), np.inf), np.zeros(999, windows.CANDIDATE)
    usual[0] = 1

    def scanned(edges):
        count = 0
        for first, stop in pairwise(edges):
            count += windows.scan(first, stop, 0, 0, totals, described, usual, 2.0, None, None, found[count:])
        return sorted(found[:count][["known", "scale", "sign", "start", "stop"]].tolist())

    whole = scanned([0, 400])
    assert whole == scanned([0, *sorted(cuts), 400])
    assert {(start, stop) for known, _, _, start, stop in whole} <= {
        (a, b) for a in range(200, 240) for b in range(a + 1, 201 + rows)
    }
    assert [known for known, scale, *_ in whole if scale == 0] == list(range(200, 200 + rows))


@given(seeds)
def test_runs_of_blanks_and_of_one_value(seed):
    rng = np.random.default_rng(seed)
    x = np.repeat(np.where(np.arange(30) % 3, np.arange(30) + 1.0, np.nan), rng.integers(1, 25, 30))
    found = np.zeros(99, windows.CANDIDATE)
    places, whole = np.zeros(len(x), PLACE), new_runs(np.zeros(1), Rows(np.zeros(1, PLACE), np.ones((1, 1))))
    whole["credit"] = np.inf  # any value ends a run, as in a channel that may lack most of its values
    count = find_runs(0, len(x), len(x), places, x[:, None].copy(), whole, 1.0, found, 0)
    blanks = [(signals.BLANK, a, b) for a, b in zip(*runs(np.isnan(x)), strict=True) if b - a > 10]
    stuck = [(signals.STUCK, a, b + 1) for a, b in zip(*runs(x[1:] == x[:-1]), strict=True) if b - a > 12]
    assert sorted(found[:count][["kind", "start", "stop"]].tolist()) == sorted(blanks + stuck)


@given(seeds, st.booleans())
def test_the_level_follows_healthy_rows_and_waits_through_a_fault(seed, is_multiplicative):
    rng, season, knee = np.random.default_rng(seed), np.array([0.0, 0.2, -0.1]), 0.5 * is_multiplicative
    seen = 3 + season[np.arange(300) % 3] + 0.001 * np.arange(300) + rng.uniform(-0.1, 0.1, 300)
    seen[200:] += 5
    channels, places, out = np.zeros(1, level.CHANNEL), np.zeros(300, PLACE), np.empty((300, 3))
    settings = {
        "knee": knee,
        "floor": -np.inf,
        "ceiling": np.inf,
        "period": 3,
        "spreads": 0.1,
        "knots": np.linspace(-1, 1, 8),
    }
    settings |= {"levels": 3, "slope": 0.001, "smoothing": 20, "age": 20, "recent_rows": 2, "gate": 2}
    for name, value in (settings | dict.fromkeys(["cycle", "factors", "modes", "mode_factors"], 1)).items():
        channels[name] = value
    places["slot"], mean, slope, wanted = np.arange(300), 3.0, 0.001, []
    values = np.exp(seen) - knee if knee else seen
    assert level.trace(channels, season, places, values, np.zeros(300), 999, 999, out) == 300
    for row in range(300):
        wanted.append(mean + season[row % 3])
        moved = seen[row] - wanted[-1] if row < 200 else 0.3 * (row == 200 and not out[200, 2])
        slope += moved / (20 * level.SLOPE_ROWS)
        mean += moved / 20 + slope
    np.testing.assert_allclose(out[:, 0], np.exp(wanted) - knee if knee else wanted)
    assert not out[:200, 2].any() and out[201:, 2].all()


def test_a_counters_rate_through_a_dropout_and_a_reset():
    [reading], totals = new_readings([True]), [500, 502, 0, 506, np.nan, 512, 1, 4, 4]
    rates = [rate_of(reading, float(total), float(when)) for when, total in enumerate(totals)]
    assert rates == pytest.approx([np.nan, 2, np.nan, 2, np.nan, 3, np.nan, 3, 0], nan_ok=True)


def test_the_judge_is_small_and_never_falls_as_a_departure_grows():
    votes = shipped_votes()
    assert np.count_nonzero(votes.weights) + 2 * len(votes.biases) + 1 <= 100
    table = np.random.default_rng(0).uniform(-2, 4, (len(FEATURES), 500))
    np.testing.assert_allclose(
        votes.log_odds(table), np.tanh(table.T @ votes.weights + votes.biases) @ votes.strengths + votes.prior
    )
    for name in *DEPARTURE, *DOUBT:
        larger = table + (np.array(FEATURES) == name)[:, None]
        assert (
            (votes.log_odds(larger) - votes.log_odds(table)) * (1 if name in DEPARTURE else -1) >= -1e-9
        ).all()
