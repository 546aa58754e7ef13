"""The same principle for live rows: how unlike every recent window the latest one is.

At each length, rows are pooled so that a window has 16 points, and the last 2,048 windows are the references.
So the memory is small and follows the series, and a window is described once, when it ends.
"""

from functools import cache
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.core.compiled import kernel
from offbeat.detectors.neighbors.channels import FARTHEST, Channels
from offbeat.detectors.neighbors.curves import HEAD_START, LEAST_SPREAD
from offbeat.detectors.neighbors.descriptions import QUIET
from offbeat.detectors.neighbors.lanes import WIDTH, if_less, least, load_from, repeat
from offbeat.detectors.trailing import HOP

LENGTHS = 6
"""Windows of 16, 32, ... 512 rows."""
POINTS = 16
REFERENCES = 2048
STILL_NEW = 0.3
"""A reference is never nearer than this share of its own distance, so a fault does not vouch for the next."""
SMOOTHING = 0.4
"""The weight of the latest distance against the earlier ones."""
FEWEST_DISTANCES, MOST_DISTANCES = 12, 4096
"""How many distances a length needs before it counts, and how many its mean and deviation follow."""
WILD = 4.0
"""A distance moves the mean and deviation as if it were at most this many deviations away."""
COPY = 0.25
"""Under this share of the mean, a window is a copy of the history, and says nothing about new ones."""


@cache
def _pool(references: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("sum", "f8"),
            ("travel", "f8"),
            ("points", "f8", POINTS),
            ("travels", "f8", POINTS),
            ("waiting", "f4", POINTS),
            ("distance", "f8"),
            ("smooth", "f8"),
            ("count", "f8"),
            ("mean", "f8"),
            ("variance", "f8"),
            ("excess", "f8"),
            # Rises from point to point, unlike the points, keep their precision at any level.
            ("rises", "f4", POINTS + references),
            ("gain", "f4", references),
            ("size", "f4", references),
            ("roughness", "f4", references),
            ("nearest", "f4", references),
        ],
        align=True,
    )


_CHANNEL = np.dtype([("level", "f8"), ("step", "f8"), ("rows", "i8"), ("last", "f8"), ("score", "f8")])


class RecentWindows:
    """The trailing scorer of `Neighbors`."""

    def __init__(self, history: Floats, references: int = REFERENCES) -> None:
        units = Channels(history)
        self._channels = np.zeros(history.shape[1], _CHANNEL)
        self._channels["level"], self._channels["step"] = units.level, units.step
        self._pools = np.zeros((history.shape[1], LENGTHS), _pool(references))
        self._pools["nearest"] = self._pools["waiting"] = np.inf
        self.calibration = np.empty(0)
        self.held_out = self.push(history)

    def push(self, rows: Floats) -> Floats32:
        scores = np.empty(rows.shape, np.float32)
        _push(np.ascontiguousarray(rows, float), self._channels, self._pools, scores)
        return scores

    resume = push


@kernel
def _push(rows: Floats, channels: Any, pools: Any, scores: Floats32) -> None:
    for c in range(len(channels)):
        channel = channels[c]
        for row in range(len(rows)):
            value = min(max((rows[row, c] - channel.level) / channel.step, -FARTHEST), FARTHEST)
            total, travel = value, abs(value - channel.last) if channel.rows else 0.0
            channel.last = value
            channel.rows += 1
            for k in range(LENGTHS):  # each finished point is half of one at the next length
                pool = pools[c, k]
                pool.sum += total
                pool.travel += travel
                if channel.rows & ((1 << k) - 1):
                    break
                total, travel, pool.sum, pool.travel = pool.sum, pool.travel, 0.0, 0.0
                _add_point(pool, (channel.rows >> k) - 1, total / (1 << k), travel / (1 << k))
            if channel.rows % HOP == 0:
                squares, used = 0.0, 0
                for k in range(LENGTHS):
                    squares += pools[c, k].excess
                    used += pools[c, k].count > FEWEST_DISTANCES
                channel.score = np.sqrt(squares / max(used, 1))
            scores[row, c] = channel.score


@kernel
def _add_point(pool: Any, index: int, point: float, travel: float) -> None:
    """Describe the window that ends here, make it a reference, and at each hop judge it."""
    references = len(pool.gain)
    place, turn = index % references, index % POINTS
    pool.rises[POINTS + place] = point - pool.points[(index - 1) % POINTS]
    if place >= references - POINTS:
        pool.rises[POINTS + place - references] = pool.rises[POINTS + place]
    pool.points[turn], pool.travels[turn] = point, travel
    total = squares = travelled = 0.0
    for j in range(POINTS):
        total += pool.points[j] - point
        squares += (pool.points[j] - point) ** 2
        travelled += pool.travels[j]
    mean = total / POINTS
    gain = 1 / np.sqrt(max(squares / POINTS - mean * mean, 0.0) + QUIET)
    pool.gain[place], pool.size[place] = gain, np.log(np.float32(gain))
    pool.roughness[place] = np.log(np.float32(QUIET + travelled / POINTS))
    # The oldest windows have lost their first rises, and the newest overlap the next to be judged.
    pool.nearest[(index + POINTS - 1) % references] = np.inf
    pool.nearest[(index - POINTS) % references] = pool.waiting[turn]
    if (index + 1) % HOP == 0 and index >= 4 * POINTS:
        pool.distance = _nearest(pool, index, point + mean)
        _standardise(pool)
    if index >= POINTS:
        pool.waiting[turn] = STILL_NEW * pool.distance


@kernel
def _nearest(pool: Any, index: int, mean: float) -> float:
    """The least squared distance in shape, in the logarithm of the size, and in that of the roughness."""
    references = len(pool.gain)
    place = index % references
    gain = pool.gain[place]
    # Summing by parts turns the product of two centred windows into one of weights and rises.
    weights, weight = np.empty(POINTS - 1, np.float32), 0.0
    for j in range(POINTS - 1):
        weight += (pool.points[(index + 1 + j) % POINTS] - mean) * gain * 2 / POINTS
        weights[j] = weight
    own, quiet = repeat(2 - QUIET * gain * gain), repeat(QUIET)
    size, roughness, best = repeat(pool.size[place]), repeat(pool.roughness[place]), repeat(np.inf)
    for first in range(0, min(index, references), WIDTH):
        product = repeat(0.0)
        for j in range(POINTS - 1):
            product = product + repeat(weights[j]) * load_from(pool.rises, first + 2 + j)
        gains, floor = load_from(pool.gain, first), load_from(pool.nearest, first)
        larger, rougher = load_from(pool.size, first) - size, load_from(pool.roughness, first) - roughness
        distance = own + gains * (product - quiet * gains) + larger * larger + rougher * rougher
        distance = if_less(distance, floor, floor, distance)
        best = if_less(distance, best, distance, best)
    return least(best)


@kernel
def _standardise(pool: Any) -> None:
    root = (pool.distance + 1e-4) ** 0.25
    pool.smooth += (root - pool.smooth) * (SMOOTHING if pool.count else 1)
    off, deviation = pool.smooth - pool.mean, np.sqrt(pool.variance) + LEAST_SPREAD * pool.mean
    if pool.count >= FEWEST_DISTANCES:
        pool.excess = max(off / deviation + HEAD_START, 0.0) ** 2
        off = min(off, WILD * deviation)
    if pool.count < FEWEST_DISTANCES or root > COPY * pool.mean:
        pool.count += 1
        # Later distances weigh more, since the first were taken among few references.
        rate = 2 / (min(pool.count, MOST_DISTANCES) + 1)
        pool.mean += rate * off
        pool.variance = (1 - rate) * (pool.variance + rate * off * off)
