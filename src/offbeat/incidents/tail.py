"""The one threshold: how far ordinary stretches go, in a series of this length."""

import math
from typing import Any, NamedTuple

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
MARGIN = 1.5
"""Even where all peaks are alike, the limit is this many times a high one."""


class Belief(NamedTuple):
    """How the growth of log peaks, per e-fold of rarity, gives the tail's shape."""

    light: float
    """The growth that bell-shaped noise shows. Only more is a heavy tail."""
    gain: float
    heaviest: float


EVENTS = Belief(0.11, 4.0, 0.28)
"""Student's t gets about its true shape, but a spiky channel can still have an incident."""
NOISE = Belief(0.10, 6.0, 0.35)
"""Student's t gets at least its true shape, down to three degrees of freedom, in all but 1 sample in 200."""
LIGHT = Belief(0.0, 1.0, 0.0)


def limit(
    sizes: Floats,
    *,
    grain: float = 0.0,
    trials: float = 1.0,
    shortest: int = 2,
    heavy: bool = True,
    plain: bool = False,
    noise: bool = False,
) -> float:
    """The size that `trials` clean series like this one are unlikely to reach; infinite if it is too short.

    An extreme-value curve goes through the median peak and a high one, and is followed out to the rarity
    asked for. `grain` is a size too small to matter, and `shortest` the fewest values in a segment.
    Unless `heavy`, the tail is taken to be light. If `plain`, peaks clear of the rest are no part of it.
    `noise` says that the values are independent, so that a heavier tail is believed.
    """
    peaks = segment_peaks(sizes, shortest)
    count = len(peaks)
    if count < FEWEST_SEGMENTS:
        return math.inf
    belief = NOISE if noise else EVENTS if heavy else LIGHT
    if plain:
        ordered = np.sort(peaks)[::-1][: int(MOST_PLAIN * count) + 1]
        clear = np.flatnonzero(ordered[:-1] > CLEAR * (ordered[1:] + grain))
        if len(clear) and clear[-1] + 1 >= SET_ASIDE * count:
            least = ordered[clear[-1]]
            # If the others' own tail reaches them, they are only its far end.
            if (rest := _followed_out(peaks[peaks < least], grain, trials, belief)) < least:
                return rest
    return _followed_out(peaks, grain, trials, belief)


def _followed_out(peaks: Floats, grain: float, trials: float, belief: Belief) -> float:
    count = len(peaks)
    aside, middle = _aside(count), count // 2
    usual, high = usual_and_high(peaks)
    if high <= usual:
        return MARGIN * high
    known = _rarity((aside + 1) / (count + 1))
    fitted = known - _rarity((middle + 1) / (count + 1))
    beyond = _rarity(FALSE_ALARMS / (count * trials)) - known
    growth = math.log((high + grain) / (usual + grain)) / fitted if usual + grain > 0 else math.inf
    shape = max(min(belief.gain * (growth - belief.light), belief.heaviest), 1e-6)
    followed = high + (high - usual) * math.expm1(shape * beyond) / -math.expm1(-shape * fitted)
    return max(followed, MARGIN * high)


def usual_and_high(peaks: Floats) -> tuple[float, float]:
    """The median peak, and the highest of those that are not set aside."""
    order = np.argsort(-peaks, kind="stable")
    return float(peaks[order[len(peaks) // 2]]), float(
        peaks[order[_outside_top_places(order, _aside(len(peaks)))]]
    )


def _aside(count: int) -> int:
    return max(FEWEST_SET_ASIDE, round(SET_ASIDE * count))


def segment_peaks(sizes: Floats, shortest: int = 2) -> Floats:
    """The largest size in each of up to SEGMENTS equal segments of at least `shortest` values."""
    count = max(min(SEGMENTS, len(sizes) // shortest), 1)
    return np.maximum.reduceat(sizes, np.arange(count) * len(sizes) // count)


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
