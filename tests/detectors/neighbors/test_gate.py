"""The gate leans on single values where outliers are common, and leaves other series alone."""

import numpy as np
import pytest

from offbeat import metrics
from offbeat.detectors.neighbors import Neighbors, detector


@pytest.fixture
def ungated(monkeypatch):
    def scan(x):
        with monkeypatch.context() as patch:
            patch.setattr(detector, "GATE", lambda scores, *_: scores)
            return Neighbors().scan(x)

    return scan


@pytest.mark.parametrize("channels", [1, 3])
def test_common_outliers_are_ranked_one_by_one(channels, ungated):
    rng = np.random.default_rng(0)
    is_outlier = rng.random(10_000) < 0.04
    x = rng.normal(size=(10_000, channels))
    x[is_outlier] += rng.choice([-8, 8], (is_outlier.sum(), channels))
    assert metrics.auc_pr(is_outlier, Neighbors().scan(x)) > 0.99 > metrics.auc_pr(is_outlier, ungated(x))


@pytest.mark.parametrize("seed", range(5))
def test_a_quiet_stretch_in_plain_noise_is_not_drowned_by_single_values(seed):
    x = np.random.default_rng(seed).normal(size=6000)
    x[4000:4150] *= 0.3
    assert 3950 < Neighbors().scan(x).argmax() < 4200


def test_outliers_that_come_in_spells_leave_the_scores_alone(ungated):
    x = np.random.default_rng(0).normal(size=6000) + 8 * (np.arange(6000) % 500 < 20)
    np.testing.assert_array_equal(Neighbors().scan(x), ungated(x))
