"""The fast pieces against slow, obvious ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.incidents import departures, shapes, tail, texture, together, trend
from offbeat.rhythm import cycles

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.sampled_from([1, 2]))
def test_contrasts(seed, overlap):
    means = np.random.default_rng(seed).integers(0, 6, 60).astype(float)
    both, one = departures._contrasts(means, overlap)
    reach = departures.SIDE * overlap
    for k, mean in enumerate(means):
        sides = [np.median(means[k - reach : k : overlap])] if k >= reach else []
        sides += [np.median(means[k + overlap : k + reach + 1 : overlap])] if k + reach < len(means) else []
        assert one[k] == abs(mean - sides[0])
        assert both[k] == (max(mean - max(sides), min(sides) - mean, 0) if len(sides) == 2 else 0)


@given(SEEDS, st.integers(2, 7), st.integers(3, 14))
def test_median_across_cycles(seed, period, count):
    rng = np.random.default_rng(seed)
    grid = rng.normal(size=(count, period))
    grid[::2][rng.random(grid[::2].shape) < 0.3] = np.nan
    width = min(count, cycles.NEARBY_CYCLES)
    firsts = np.clip(np.arange(count) - width // 2, 0, count - width)
    slow = [np.nanmedian(grid[first : first + width], axis=0) for first in firsts]
    np.testing.assert_allclose(cycles.across_cycles(grid.ravel(), period), np.ravel(slow))


@pytest.mark.parametrize("period", [7, 24, 101, 600])
def test_the_period_is_found_or_a_multiple_of_it(period):
    rng = np.random.default_rng(0)
    noise = 0.2 * rng.normal(size=5000)
    found = cycles.period_of(np.resize(rng.normal(size=period), 5000) + noise, {})
    assert found and found % period == 0
    assert cycles.period_of(noise, {}) == 0


@given(SEEDS, st.integers(0, 150), st.integers(2, 40))
def test_most_similar(seed, start, length):
    x = np.random.default_rng(seed).normal(size=200)
    others = [x[k : k + length] for k in range(201 - length) if abs(k - start) >= length]
    slow = min(others, key=lambda other: np.linalg.norm(other - x[start : start + length]))
    np.testing.assert_array_equal(shapes.most_similar(x, start, start + length), slow)


@pytest.mark.parametrize(
    ("name", "arguments"), [("normal", ()), ("exponential", ()), ("standard_t", (3,)), ("lognormal", ())]
)
def test_clean_samples_rarely_pass_the_limit(name, arguments):
    samples = np.abs(getattr(np.random.default_rng(0), name)(*arguments, size=(200, 4000)))
    assert np.mean([sample.max() > tail.limit(sample) for sample in samples]) <= 0.05


def test_faults_barely_move_the_limit():
    sizes = np.abs(np.random.default_rng(0).normal(size=4000))
    clean = tail.limit(sizes)
    sizes[::800] = sizes[1000:1300] = 1e6
    assert 4 < clean < 8
    assert tail.limit(sizes) < 1.4 * clean


@given(SEEDS, st.integers(30, 200))
def test_local_level(seed, rows):
    level = np.random.default_rng(seed).normal(size=rows)
    means = [level[k : k + 12].mean() for k in range(0, rows - 11, 12)]
    padded = np.pad(means, 2, mode="reflect")
    medians = [np.median(padded[k : k + 5]) for k in range(len(means))]
    slow = np.interp(np.arange(rows), 5.5 + 12 * np.arange(len(means)), medians)
    np.testing.assert_allclose(texture.local_level(level), slow)


@given(SEEDS, st.integers(8, 30), st.integers(10, 18))
def test_the_turn_is_the_ramp_that_least_squares_would_choose(seed, first, length):
    parts = np.arange(trend.PARTS) + 0.5
    medians = np.clip(parts, first, first + length) + np.random.default_rng(seed).normal(0, 0.05, trend.PARTS)

    def fit(ends):
        return np.linalg.lstsq(np.column_stack([np.clip(parts, *ends), parts, parts**0]), medians)[:2]

    near = [(a, b) for a in range(first - 3, first + 4) for b in range(a + 4, trend.PARTS + 1)]
    best = min(near, key=lambda ends: fit(ends)[1][0])
    found = trend.turn(np.repeat(medians, 10), 0.1, 1)
    assert (found.start, found.stop) == (10 * best[0], 10 * best[1])
    assert found.slope == pytest.approx(fit(best)[0][0] / 10)


def test_random_walks_rarely_turn():
    walks = np.random.default_rng(0).normal(size=(1000, 480)).cumsum(axis=1)
    assert sum(trend.turn(walk, 1e-9, 1) is not None for walk in walks) <= 2


def test_a_coincidence_counts_only_beyond_chance():
    squares = (np.random.default_rng(0).random((10, 5000)) < 0.01).astype(np.float32) * 100
    squares[:, 77] = [100, 100, *[0] * 8]
    assert together._Jumps(squares).chance(77) > 0.5
    squares[:2, 100::400] = 100
    assert together._Jumps(squares).chance(77) < 1e-6


def test_kinds_of_noise():
    rng = np.random.default_rng(0)
    assert texture.kind_of_noise(rng.normal(size=4000)) == (True, False)
    assert texture.kind_of_noise(rng.standard_t(4, size=4000)) == (True, True)
    assert not texture.kind_of_noise(np.convolve(rng.normal(size=4000), [1, 0.5]))[0]
