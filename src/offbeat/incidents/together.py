"""Several channels that jump at once, none of which would be believed alone.

One far value may be the tail of a channel's noise. The tails of separate channels seldom coincide.
"""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from offbeat.arrays import Floats32, Ints, runs, thinned
from offbeat.incidents import tail
from offbeat.incidents.channels import Channel
from offbeat.incidents.flag import Flag
from offbeat.incidents.limits import Burden

TIMES_USUAL = 3.0
"""Without its largest part, the joint departure must be this many times a typical segment's peak ..."""
LEAST = 5.0
"""... and this many deviations, which is beyond the reach of bell-shaped noise."""
TWINS = 0.9
"""Channels whose departures correlate this well measure one thing, and count once."""
PART = 0.5
"""A row or a channel takes part if its departure is this share of the peak."""
MOST_COMPARED, LEAST_PART = 8, 2.5
"""Coincidence is tested among so many of the channels that depart most, by at least so many deviations."""
FAR = 0.8
"""They coincide wherever each reaches this share of what the least of them does here."""


def together(channels: list[Channel], burden: Burden) -> Iterator[Flag]:
    """A flag for each channel that takes part in a joint departure."""
    sizes = np.empty((len(channels), len(channels[0].calm)), np.float32)
    for own, channel in zip(sizes, channels, strict=True):
        own[:] = (channel.calm - channel.usual) / channel.unit
    twins = _twins(sizes)
    squares = twins @ np.square(sizes, out=sizes)
    joint = np.sqrt(np.maximum(squares.sum(axis=0, dtype=np.float64) - squares.max(axis=0), 0))
    usual = float(np.median(tail.segment_peaks(joint)))
    limit = max(burden.strictness * max(TIMES_USUAL * usual, LEAST), joint[: burden.normal].max(initial=0))
    if joint.max() <= limit:
        return
    jumps = _Jumps(squares)
    for start, stop in zip(*runs(joint > PART * limit), strict=True):
        row = start + int(joint[start:stop].argmax())
        if joint[row] <= limit or jumps.chance(row) > tail.FALSE_ALARMS / burden.rarity:
            continue
        inside = start + np.flatnonzero(joint[start:stop] > PART * joint[row])
        rows = slice(int(inside[0]), int(inside[-1]) + 1)
        shares = np.sqrt(sizes[:, row] / np.sort(sizes[:, row])[-2])
        for k in np.flatnonzero(shares >= PART):
            severity = max(float(joint[row] / limit * min(shares[k], 1)), 1)
            off = channels[k].calm[rows] - channels[k].usual[rows]
            yield channels[k].flag("level", rows.start, off, severity)


def _twins(departures: Floats32) -> Floats32:
    """A row of zeros and ones for each group of channels that measure one thing."""
    sample = thinned(departures.T).T
    sample = np.clip(sample, *np.quantile(sample, [0.05, 0.95], axis=1, keepdims=True))
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = (np.abs(np.corrcoef(sample)) > TWINS) | np.eye(len(sample), dtype=bool)
    leaders = alike.argmax(axis=1)
    return (leaders == np.unique(leaders)[:, None]).astype(np.float32)


class _Jumps:
    """Where each group of channels goes far."""

    def __init__(self, squares: Floats32) -> None:
        self._squares = squares
        self._rows = [np.flatnonzero(own >= (FAR * LEAST_PART) ** 2) for own in squares]

    def chance(self, row: int) -> float:
        """At most how likely independent channels are to go this far together, as often as these do."""
        top = np.argsort(-self._squares[:, row])[:MOST_COMPARED]
        top = top[self._squares[top, row] >= LEAST_PART**2]
        return min((self._chance_of(top[:count], row) for count in range(2, len(top) + 1)), default=1.0)

    def _chance_of(self, groups: Ints, row: int) -> float:
        width, length = self._squares.shape
        least = FAR**2 * self._squares[groups[-1], row]
        far = [self._rows[k][self._squares[k, self._rows[k]] >= least] for k in groups]
        # A coincidence starts where one channel's stretch does, while all the others are in theirs.
        starting = min(sum(_places(rows) / len(rows) for rows in far), 1)
        expected = length * starting * math.prod(len(rows) / length for rows in far)
        places = _places(reduce(np.intersect1d, far))
        if expected >= places:
            return 1.0
        return math.comb(width, len(groups)) * math.exp(places * math.log(expected) - math.lgamma(places + 1))


def _places(rows: Ints) -> int:
    return 1 + int(np.count_nonzero(np.diff(rows) > 1))
