"""From flags to one group for each problem."""

import numpy as np

from offbeat.incidents.flag import Flag
from offbeat.series import Series

NEAR_ROWS = 12
"""Flags this close are one problem ..."""
NEAR_SHARE = 1.0
"""... and so are flags apart by less than this many times the length of the shorter."""
SAME_OUTAGE = 0.8
"""Blank or stuck channels are one problem when they share this much of their span."""
LIKE = 1.5
"""Two stretches are alike when their lengths and their severities are within this ratio."""


def join(flags: list[Flag]) -> list[list[Flag]]:
    """Group the flags, each group with its most severe first, and the groups in time order."""
    flags = sorted(flags, key=lambda flag: flag.start)
    groups = [[flag] for flag in flags if flag.cause == "pause"]
    # A dead sensor must not swallow what happens to the others meanwhile.
    groups += _same_span([flag for flag in flags if flag.cause == "blank"])
    groups += _same_span([flag for flag in flags if flag.cause == "stuck"])
    groups += map(
        _direct, _touching([flag for flag in flags if flag.cause not in ("pause", "blank", "stuck")])
    )
    return sorted((sorted(group, key=lambda flag: -flag.severity) for group in groups), key=span)


def span(group: list[Flag]) -> tuple[int, int]:
    """The group's start and exclusive stop."""
    return min(flag.start for flag in group), max(flag.stop for flag in group)


def routine(flags: list[Flag], series: Series) -> set[Flag]:
    """Long flags with a twin one day or one week away, in a series too short to have learnt that rhythm.

    These are nights and weekends.
    """
    twins: set[Flag] = set()
    if series.time is None or not flags:
        return twins
    days = (series.time - series.time[0]) / np.timedelta64(1, "D")
    for cycle in 1, 7:
        if days[-1] >= 4 * cycle:
            continue
        long = [(flag, days[flag.start], days[flag.stop - 1] - days[flag.start]) for flag in flags]
        long = [entry for entry in long if entry[2] >= cycle / 24]
        for flag, start, length in long:
            for other, other_start, other_length in long:
                same = (flag.channel, flag.cause, flag.sign) == (other.channel, other.cause, other.sign)
                alike = (
                    1 / LIKE < length / other_length < LIKE
                    and 1 / LIKE < flag.severity / other.severity < LIKE
                )
                if same and alike and abs(other_start - start - cycle) < length / 8:
                    twins |= {flag, other}
    return twins


def _touching(flags: list[Flag]) -> list[list[Flag]]:
    groups: list[list[Flag]] = []
    start = stop = 0
    for flag in flags:
        if groups and flag.start - stop <= max(NEAR_ROWS, NEAR_SHARE * min(stop - start, flag.rows)):
            groups[-1].append(flag)
            stop = max(stop, flag.stop)
        else:
            groups.append([flag])
            start, stop = flag.start, flag.stop
    return groups


def _same_span(flags: list[Flag]) -> list[list[Flag]]:
    groups: list[list[Flag]] = []
    for flag in flags:
        for group in groups:
            first = group[0]
            if min(first.stop, flag.stop) - flag.start >= SAME_OUTAGE * max(first.rows, flag.rows):
                group.append(flag)
                break
        else:
            groups.append([flag])
    return groups


def _direct(group: list[Flag]) -> list[Flag]:
    """Drop the echoes: a fault in one channel breaks the relations of all that move with it."""
    own = [flag for flag in group if flag.cause != "relation"]
    relations = [flag for flag in group if flag.cause == "relation"]
    if any(flag.cause != "spread" for flag in own) or not relations:
        # The spread blurs bounds that a sharper flag of the same stretch has right.
        sharp = [flag for flag in own if flag.cause != "spread"]
        return [f for f in own if f.cause != "spread" or not any(_covers(other, f) for other in sharp)]
    culprit = max(group, key=lambda flag: flag.severity).channel
    return [flag for flag in group if flag.channel == culprit or flag.cause != "relation"]


def _covers(flag: Flag, other: Flag) -> bool:
    return (
        flag.channel == other.channel
        and 2 * (min(flag.stop, other.stop) - max(flag.start, other.start)) > other.rows
    )
