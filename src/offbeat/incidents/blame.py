"""What was expected of each channel, and which departed from it most."""

from dataclasses import replace

import numpy as np

from offbeat.arrays import Floats
from offbeat.evidence import Evidence
from offbeat.incidents.channels import Channel
from offbeat.incidents.flag import Flag
from offbeat.incidents.joining import OUTAGES, span

CLEAR = 3.0
"""A channel that passed no limit of its own is named if it departs by this many of its deviations ..."""
OF_WORST = 0.5
"""... and by this share of what the worst does."""
OF_DEVIATION = 0.05
"""Channels are ranked in units of their typical change plus this share of their deviation."""


def stacked(group: list[Flag], channels: list[Channel]) -> list[Flag]:
    """A departure inside another was measured against that one, so the whole departure is their sum."""
    first, last = span(group)
    totals: dict[int, Floats] = {}
    for flag in group:
        if flag.cause == "level" and flag.off is not None:
            if flag.channel not in totals:
                totals[flag.channel] = np.zeros(last - first)
            totals[flag.channel][flag.start - first : flag.stop - first] += flag.off
    by_index = {channel.index: channel for channel in channels}

    def whole(flag: Flag) -> Flag:
        off = totals[flag.channel][flag.start - first : flag.stop - first]
        summed = by_index[flag.channel].flag("level", flag.start, off, flag.severity)
        return replace(summed, rhythm=flag.rhythm) if summed.sign == flag.sign else flag

    return [whole(flag) if flag.cause == "level" else flag for flag in group]


def expected_values(values: Floats, channels: list[Channel], groups: list[list[Flag]]) -> Floats:
    """(rows, channels): each rhythm at its local level, and in incidents what their checks expected."""
    expected = values.copy()
    for channel in channels:
        expected[:, channel.index] -= channel.level - channel.usual
    flags = [flag for group in groups for flag in group]
    # The largest goes last, so that an incident's own numbers are the ones that stay.
    for flag in sorted(flags, key=lambda flag: flag.size):
        if flag.off is not None:
            rows = slice(flag.start, flag.stop)
            expected[rows, flag.channel] = values[rows, flag.channel] - flag.off
    return expected


def ranked(group: list[Flag], channels: list[Channel], expected: Floats, evidence: Evidence) -> list[Flag]:
    """The flags, by how far their channels departed over the incident, times the detector's own scores."""
    if len(channels) < 2 or group[0].cause in (*OUTAGES, "state"):
        return group
    rows = slice(*span(group))
    offs = {channel: channel.values[rows] - expected[rows, channel.index] for channel in channels}
    sizes = {channel: float(np.sqrt(np.mean((off / channel.unit) ** 2))) for channel, off in offs.items()}
    flagged, enough = {flag.channel for flag in group}, max(CLEAR, OF_WORST * max(sizes.values()))
    others = [
        channel.flag("level", rows.start, offs[channel], 1)
        for channel, size in sizes.items()
        if channel.index not in flagged and size >= enough and not channel.unknown[rows].any()
    ]
    blame = {
        channel.index: size / (channel.change / channel.unit + OF_DEVIATION)
        for channel, size in sizes.items()
    }
    if (
        evidence.channel_scores is not None
        and (scores := evidence.channel_scores[rows].mean(axis=0)).min() >= 0
    ):
        blame = {k: size * float(scores[k]) for k, size in blame.items()}
    return sorted(group + others, key=lambda flag: -blame.get(flag.channel, 0))
