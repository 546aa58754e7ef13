"""What the detector adds: stretches that only it finds, and what was expected."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from offbeat.arrays import Bools, Floats, runs
from offbeat.evidence import Evidence
from offbeat.incidents.channels import Channel
from offbeat.incidents.extents import bounds
from offbeat.incidents.flag import Cause, Flag
from offbeat.incidents.joining import span
from offbeat.incidents.limits import QUANTA
from offbeat.incidents.wobble import OF_HEIGHT, heights
from offbeat.windows import around, distance_profile

SHORTEST_SHAPE = 16
"""A shorter stretch is compared along with its surroundings."""
SEARCH_ROWS = 2**14
"""The most similar stretch is sought among this many rows nearby, or eight times its length."""
HILL = 0.7
"""Rows in a run that are all this surprising have one cause ..."""
CORE = 0.6
"""... which lies where they reach this share of their peak."""
NOISE = 2.5
"""A stretch must differ from the expected one by this many typical row-to-row changes."""
LONE = 0.4
"""Its third largest difference must be this share of the largest: lone outliers are judged by the level."""
IN_RHYTHM = 1.25
"""A stretch follows the calendar if it is off by under this many typical changes, on average."""
COMPACT = 0.7
"""A bump that holds this share of the squared difference is a spike or a dip, not a shape."""


def odd_shapes(
    channels: list[Channel], evidence: Evidence, surprise: Floats, explained: Bools
) -> Iterator[Flag]:
    """Stretches, not yet `explained`, whose scores pass the limit."""
    if not channels or surprise.max() <= 1:
        return
    for first, last in zip(*runs(surprise > HILL), strict=True):
        peak = float(surprise[first:last].max())
        if peak <= 1 or explained[first:last].any():
            continue
        core = first + np.flatnonzero(surprise[first:last] >= CORE * peak)
        rows = _widened(int(core[0]), int(core[-1]) + 1, len(surprise))
        channel = _suspect(channels, evidence, rows)
        off = _off_expected(channel, evidence, rows)
        if _matters(off, channel) and not _keeps_rhythm(channel, rows) and not channel.unknown[rows].any():
            yield _flag(channel, rows.start, off, peak)


def with_usual_values(group: list[Flag], channels: list[Channel], evidence: Evidence) -> list[Flag]:
    """Inside a longer fault, a stretch's surroundings are not usual, and the detector knows better."""
    if evidence.expected is None or all(flag.cause != "level" for flag in group):
        return group
    channel = next(channel for channel in channels if channel.index == group[0].channel)
    rows, off, told = slice(*span(group)), None, []
    for flag in group:
        if flag.cause == "level" and flag.channel == channel.index:
            seen = float(channel.values[flag.row])
            if not channel.is_usual(seen - flag.sign * flag.size, flag.row):
                off = _off_expected(channel, evidence, rows) if off is None else off
                by = float(off[flag.row - rows.start])
                if by * flag.sign > 0 and channel.is_usual(seen - by, flag.row):
                    told.append(
                        replace(
                            flag,
                            expected=seen - by,
                            rhythm="",
                            off=off[flag.start - rows.start : flag.stop - rows.start],
                        )
                    )
                    continue
        told.append(flag)
    return told


def _widened(start: int, stop: int, rows: int) -> slice:
    start = max(min(start, (start + stop - SHORTEST_SHAPE) // 2, rows - SHORTEST_SHAPE), 0)
    return slice(start, max(stop, start + SHORTEST_SHAPE))


def _off_expected(channel: Channel, evidence: Evidence, rows: slice) -> Floats:
    if evidence.expected is None:
        return channel.values[rows] - most_similar(channel.values, rows.start, rows.stop)
    return channel.values[rows] - evidence.expected(rows.start, rows.stop)[:, channel.index]


def _matters(off: Floats, channel: Channel) -> bool:
    """Whether the difference from the expected stretch is more than noise, rounding or a lone outlier."""
    sizes = np.sort(np.abs(off))
    return bool(
        sizes[-1] > channel.least + QUANTA * channel.quantum
        and np.sqrt(np.mean(sizes[:-2] ** 2)) > NOISE * channel.change
        and sizes[-3] >= LONE * sizes[-1]
    )


def _keeps_rhythm(channel: Channel, rows: slice) -> bool:
    """A detector knows no calendar, so it may wonder at what comes only once a week."""
    if not channel.rhythm.is_calendar:
        return False
    off = np.abs(channel.level[rows] - channel.usual[rows])
    slack = max(IN_RHYTHM * channel.change, OF_HEIGHT * heights(channel.rhythm, rows).mean())
    return bool(off.mean() < slack)


def _flag(channel: Channel, start: int, off: Floats, severity: float) -> Flag:
    """Scores are smeared over windows, so where one bump holds most of the difference, it is the flag."""
    worst = int(np.abs(off).argmax())
    first, last = bounds(off, worst, 0, off[worst] / 2, 1)
    cause: Cause = "level"
    if (off[first:last] ** 2).sum() < COMPACT * (off**2).sum():
        cause, first, last = "shape", 0, len(off)
    return replace(channel.flag(cause, start + first, off[first:last], severity), rhythm="")


def most_similar(values: Floats, start: int, stop: int) -> Floats:
    """The nearby stretch most like `values[start:stop]` that does not overlap it, or else itself."""
    length = stop - start
    nearby = around(start, stop, max(SEARCH_ROWS, 8 * length), len(values))
    first, distances = nearby.start, distance_profile(values[nearby], values[start:stop])
    distances[max(start - first - length + 1, 0) : stop - first] = np.inf
    best = first + int(distances.argmin()) if np.isfinite(distances).any() else start
    return values[best : best + length]


def _suspect(channels: list[Channel], evidence: Evidence, rows: slice) -> Channel:
    """The channel with the highest scores, or else the one furthest from what was expected."""

    def blame(channel: Channel) -> float:
        if evidence.channel_scores is not None:
            return float(evidence.channel_scores[rows, channel.index].mean())
        return float(np.linalg.norm(_off_expected(channel, evidence, rows)) / channel.values.std())

    return max(channels, key=blame)
