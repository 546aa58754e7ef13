"""The one threshold: how far ordinary stretches go, in a series of this length."""

import math
from typing import Any

import numpy as np

from offbeat.arrays import Floats, Ints

SEGMENTS = 256
"""The series is cut into at most this many segments, and each gives only its peak, so a burst counts once."""
FEWEST_SEGMENTS = 10
"""With fewer peaks than this, nothing is known about their tail."""
SET_ASIDE = 0.06
"""The share of the peaks that may be faults without moving the limit. What is commoner is habit."""
FEWEST_SET_ASIDE = 2
"""One fault can straddle two segments."""
MOST_SET_ASIDE = 0.15
"""Long faults may cover this share of the segments."""
CLEAR = 2.0
"""Peaks that are all this many times the next one are plain faults ..."""
MOST_PLAIN = 0.33
"""... if they are in no more than this share of the segments."""
FALSE_ALARMS = 0.005
"""The chance that a clean series passes one limit, if the fitted tail is right."""
LIGHT_TAIL = 0.11
"""The growth of log peaks, per e-fold of rarity, that bell-shaped noise shows. Only more is a heavy tail."""
TAIL_GAIN = 4.0
"""Turns growth beyond LIGHT_TAIL into the tail's shape; at 4, Student's t gets at least its true shape."""
HEAVIEST_TAIL = 0.28
"""The largest shape believed. Without it, a spiky channel could never have an incident."""
MARGIN = 1.5
"""Even where all peaks are alike, the limit is this many times a high one."""


def limit(
    sizes: Floats,
    *,
    grain: float = 0.0,
    trials: float = 1.0,
    shortest: int = 2,
    heavy: bool = True,
    plain: bool = False,
) -> float:
    """The size that `trials` clean series like this one are unlikely to reach; infinite if it is too short.

    An extreme-value curve goes through the median peak and a high one, and is followed out to the rarity
    asked for. `grain` is a size too small to matter, and `shortest` the fewest values in a segment.
    Unless `heavy`, the tail is taken to be light. If `plain`, peaks clear of the rest are no part of it.
    """
    count = min(SEGMENTS, len(sizes) // shortest)
    if count < FEWEST_SEGMENTS:
        return math.inf
    peaks = np.maximum.reduceat(sizes, np.arange(count) * len(sizes) // count)
    if plain:
        ordered = np.sort(peaks)[::-1][: int(MOST_PLAIN * count) + 1]
        clear = np.flatnonzero(ordered[:-1] > CLEAR * (ordered[1:] + grain))
        if len(clear) and clear[-1] + 1 >= SET_ASIDE * count:
            least = ordered[clear[-1]]
            # If the others' own tail reaches them, they are only its far end.
            if (rest := _followed_out(peaks[peaks < least], grain, trials, heavy)) < least:
                return rest
    return _followed_out(peaks, grain, trials, heavy)


def _followed_out(peaks: Floats, grain: float, trials: float, heavy: bool) -> float:
    count = len(peaks)
    aside = max(FEWEST_SET_ASIDE, round(SET_ASIDE * count))
    middle = count // 2
    order = np.argsort(-peaks, kind="stable")
    high, usual = float(peaks[order[_outside_top_places(order, aside)]]), float(peaks[order[middle]])
    if high <= usual:
        return MARGIN * high
    known = _rarity((aside + 1) / (count + 1))
    fitted = known - _rarity((middle + 1) / (count + 1))
    beyond = _rarity(FALSE_ALARMS / (count * trials)) - known
    growth = math.log((high + grain) / (usual + grain)) / fitted if usual + grain > 0 else math.inf
    shape = min(max(TAIL_GAIN * (growth - LIGHT_TAIL), 1e-6), HEAVIEST_TAIL if heavy else 1e-6)
    return max(
        high + (high - usual) * math.expm1(shape * beyond) / -math.expm1(-shape * fitted), MARGIN * high
    )


def limit_given_normal(sizes: Floats, normal: int, *, trials: float = 1.0, **tail: Any) -> float:
    """`limit`, where the first `normal` sizes are known to be ordinary.

    They bound it from below, and their own tail from above, so later faults never become habit.
    """
    found = limit(sizes, trials=trials, **tail)
    if normal <= 0:
        return found
    own = limit(sizes[:normal], trials=trials * len(sizes) / normal, **tail)
    return max(min(found, own), MARGIN * float(sizes[:normal].max()))


def _outside_top_places(order: Ints, places: int) -> int:
    """The rank of the highest peak outside the top `places`, where adjacent segments are one place."""
    rank = np.full(len(order) + 2, len(order))
    rank[order + 1] = np.arange(len(order))
    joined = (rank[order] < rank[order + 1]).astype(int) + (rank[order + 2] < rank[order + 1])
    furthest = max(places, int(MOST_SET_ASIDE * len(order)))
    beyond = np.flatnonzero(np.cumsum(1 - joined[:furthest]) > places)
    return int(beyond[0]) if len(beyond) else furthest


def _rarity(chance: float) -> float:
    """A chance of being exceeded, on the Gumbel scale."""
    return -math.log(-math.log1p(-chance))
