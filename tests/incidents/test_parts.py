"""The fast pieces against slow, obvious ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.incidents import departures, shapes, tail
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
