"""The verdict on one series: run every check, and join what they flag."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from offbeat.arrays import Bools, Floats
from offbeat.compiled import map_channels
from offbeat.evidence import Evidence
from offbeat.incidents import blame, feed, joining, shapes, wording
from offbeat.incidents.channels import Channel
from offbeat.incidents.flag import Flag
from offbeat.incidents.incident import Incident
from offbeat.incidents.limits import Burden
from offbeat.incidents.options import RARITY, SIGNS, STRICTNESS
from offbeat.incidents.relations import Relations
from offbeat.incidents.routines import routines
from offbeat.incidents.surprise import surprise
from offbeat.incidents.survey import FEWEST_ROWS, Survey
from offbeat.incidents.together import together
from offbeat.series import Series


@dataclass(frozen=True, eq=False)
class Verdict:
    """The incidents of one series, in time order."""

    incidents: list[Incident]
    spans: list[tuple[int, int]]
    """Each incident's start and exclusive stop, in rows of the series."""
    notes: list[str]
    unchecked: dict[str, str]
    """For each channel that could not be checked, its name and why."""
    expected: Floats
    """(rows, channels): what each channel should have been."""


def judge(surveyed: Survey, evidence: Evidence) -> Verdict:
    """Judge any detector's evidence against the series that it came from."""
    series, options, normal, channels = surveyed.series, surveyed.options, surveyed.normal, surveyed.channels
    evidence.require_scores(len(series))
    strictness, rarity = STRICTNESS[options.sensitivity], RARITY[options.sensitivity]
    burden = Burden(surprise(evidence, normal), strictness, rarity, normal, len(channels))
    flags = surveyed.outages + _value_flags(surveyed, evidence, burden)
    routine = routines(flags, series, {channel.rhythm.period for channel in channels})
    flags = [flag for flag in flags if flag not in routine and flag.stop > normal]

    signs, shortest = SIGNS[options.direction], options.least_duration(series.time is not None)
    # Echoes are dropped before a direction is, or the echo of an unwanted dip would be reported as a rise.
    wanted = [flag for group in joining.join(flags, len(series)) for flag in group if flag.sign in signs]
    groups = [group for group in joining.join(wanted, len(series)) if _lasts(group, series, shortest)]
    groups = [
        shapes.with_usual_values(blame.stacked(group, channels), channels, evidence) for group in groups
    ]
    expected = blame.expected_values(series.values, channels, groups)
    groups = [
        [flag for flag in blame.ranked(group, channels, expected, evidence) if flag.sign in signs]
        for group in groups
    ]
    source = wording.source_rows(series)
    return Verdict(
        [wording.describe(group, series, source) for group in groups],
        [joining.span(group) for group in groups],
        _notes(series, channels, flags, bool(routine)),
        {
            name: f"It has too few values to tell what is normal ({count}); give at least {FEWEST_ROWS}."
            for name, count in zip(series.channels, (~series.missing).sum(axis=0).tolist(), strict=True)
            if count < FEWEST_ROWS
        },
        expected,
    )


def _value_flags(surveyed: Survey, evidence: Evidence, burden: Burden) -> list[Flag]:
    channels, outages, rows = surveyed.channels, surveyed.outages, len(surveyed.series)
    flags = list(chain(*map_channels(lambda channel: channel.examine(burden), channels, rows)))
    if len(channels) > 1:
        relations = Relations(channels)
        flags += together(channels, burden)
        flags += chain(
            *map_channels(lambda k: relations.flags(k, burden), range(len(relations.channels)), rows)
        )
    flags = [flag for flag in flags if not _echoes_outage(flag, outages, surveyed.unknown)]

    explained = np.zeros(rows, dtype=bool)
    excused = [span for channel in channels for span in channel.excused]
    for start, stop in [(flag.start, flag.stop) for flag in outages + flags] + excused:
        explained[max(start - joining.NEAR_ROWS, 0) : stop + joining.NEAR_ROWS] = True
    return flags + list(shapes.odd_shapes(channels, evidence, burden.surprise / burden.strictness, explained))


def _echoes_outage(flag: Flag, outages: list[Flag], unknown: Bools) -> bool:
    """Whether the flag is only a side of missing data: a level that moved meanwhile, or a relation to it."""
    if flag.cause == "relation" and unknown[:, flag.start : flag.stop].mean(axis=1).max() > 0.5:
        return True
    if flag.cause in ("step", "spread"):
        near = [o for o in outages if o.start - flag.rows <= flag.start <= o.stop + joining.NEAR_ROWS]
        if any(o.cause == "pause" or o.channel == flag.channel for o in near):
            return True
    return bool(unknown[flag.channel, flag.start : flag.stop].all()) or any(
        o.channel == flag.channel and o.cause != "pause" and joining.covers(o, flag) for o in outages
    )


def _lasts(group: list[Flag], series: Series, shortest: int | np.timedelta64) -> bool:
    if any(flag.cause in ("step", "trend") for flag in group):  # only its onset is reported
        start = joining.span(group)[0]
        group = [Flag("step", 0, start, len(series), 1)]
    lasted = wording.duration(group, series)
    if isinstance(shortest, np.timedelta64):
        return bool(lasted >= shortest)
    if group[0].cause == "pause" and isinstance(lasted, np.timedelta64) and series.step is not None:
        return bool(lasted >= shortest * series.step)
    start, stop = joining.span(group)
    return stop - start >= shortest


def _notes(series: Series, channels: list[Channel], flags: list[Flag], routine: bool) -> list[str]:
    notes = list(dict.fromkeys(channel.rhythm.note for channel in channels if channel.rhythm.note))
    usual = feed.long_silences(series) - sum(flag.cause in ("pause", "blank") for flag in flags)
    if usual > 0:
        notes.append(
            f"Pauses and blank stretches that are usual for this feed were not reported as gaps ({usual:,})."
        )
    if routine:
        notes.append("What recurs on most days, weeks or months was taken as routine, and not reported.")
    return notes
