"""The kernels against slow, obvious versions."""

import numpy as np
import pytest

from offbeat.detectors.neighbors import recent
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.descriptions import QUIET
from offbeat.monitor import records as r
from offbeat.monitor.judging import signals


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
    found = recent.RecentWindows(x).memory["pools"]["distance"][0]
    wanted = [distances(Channels(x).rows(x)[0], 1 << k) for k in range(recent.LENGTHS)]
    np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-5)


def test_the_contrast_at_each_scale():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3072) + np.maximum(np.arange(3072) - 1000, 0) / 30
    signal, track = np.zeros(1, r.SIGNAL)[0], np.zeros(1, r.TRACK)[0]
    signal["limits"], signal["ceilings"], signal["seam"] = np.inf, np.inf, -r.RING
    for t, value in enumerate(x):
        signals.take(signal, t, value)
        if t % 256 == 255 and t > 1536:
            signal["peaks"] = 0
            signals.compare(signal, track, t, 0, 0, 1.0, 1.0)
            for scale in range(r.SCALES):
                *sides, latest = x[t + 1 - (6 << scale) : t + 1].reshape(6, -1).mean(axis=1)
                rises = np.diff(sides)
                steady = rises[np.abs(rises).argmin()] * (abs(np.sign(rises).sum()) == 4)
                expected = sorted([np.median(sides), np.median(sides) + 3 * steady])
                assert signal["peaks"][scale, 0] == pytest.approx(
                    abs(latest - np.clip(latest, *expected)), abs=1e-9
                )
