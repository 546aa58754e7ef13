"""The kernels against slow, obvious versions."""

import numpy as np
import pytest

from offbeat.detectors.neighbors import recent
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.descriptions import QUIET


def distances(x, pool):
    """For each judged window, the least distance to an earlier one, as the docs define it."""
    count = len(x) // pool
    points = x[: count * pool].reshape(count, pool).mean(axis=1)
    travel = np.abs(np.diff(x, prepend=x[0]))[: count * pool].reshape(count, pool).mean(axis=1)
    described, floors, last = {}, {}, 0.0
    for end in range(15, count):
        window = points[end - 15 : end + 1]
        size = np.sqrt(window.var() + QUIET)
        logs = np.log([size, QUIET + travel[end - 15 : end + 1].mean()])
        described[end] = np.concatenate([(window - window.mean()) / size / 4, logs])
        if end % 4 == 3 and end >= 64:
            others = range(max(16, end - recent.REFERENCES + 16), end - 15)
            squares = ((np.array([described[k] for k in others]) - described[end]) ** 2).sum(axis=1)
            last = np.maximum(squares, [floors[k] for k in others]).min()
        floors[end] = recent.STILL_NEW * last
    return last


@pytest.mark.parametrize("rows", [300, 2500])
def test_the_nearest_recent_window(rows):
    x = (
        1e6
        + np.sin(np.arange(rows) / 5)[:, None]
        + np.random.default_rng(0).normal(0, 0.2, (rows, 1)).cumsum(axis=0)
    )
    found = recent.RecentWindows(x)._pools["distance"][0]
    wanted = [distances(Channels(x).rows(x)[0], 1 << k) for k in range(recent.LENGTHS)]
    np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-5)
