"""The verdict on one series: run every check, and join what they flag."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from offbeat.arrays import Bools, Floats
from offbeat.compiled import thread_map
from offbeat.errors import InputError
from offbeat.evidence import Evidence, Rhythm
from offbeat.incidents import blame, feed, joining, shapes, wording
from offbeat.incidents.channels import Channel
from offbeat.incidents.flag import Flag
from offbeat.incidents.incident import Incident
from offbeat.incidents.limits import Burden
from offbeat.incidents.options import RARITY, SIGNS, STRICTNESS, Options
from offbeat.incidents.relations import unexplained
from offbeat.incidents.routines import routines
from offbeat.incidents.surprise import surprise
from offbeat.incidents.together import together
from offbeat.series import Series

FEWEST_ROWS = 30
"""Fewer values than this cannot show what is ordinary."""
THREADED_VALUES = 200_000
"""With fewer, threads cost more than they save."""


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


def require_rows(series: Series) -> None:
    """Refuse a series that is too short to be judged."""
    rows = int((~series.missing).sum(axis=0).max())
    if not rows:
        raise InputError("There are no values to check.")
    if len(series) < FEWEST_ROWS <= len(series.input_rows):
        raise InputError(
            f"The {len(series.input_rows):,} rows have only {len(series)} different times; name a finer time "
            "column with --time, or the column that tells the series apart with --id."
        )
    if rows < FEWEST_ROWS:
        raise InputError(f"Too few rows to tell what is normal ({rows}); give at least {FEWEST_ROWS}.")


def judge(
    series: Series,
    evidence: Evidence,
    rhythms: Callable[[Series, Bools], list[Rhythm]],
    options: Options | None = None,
) -> Verdict:
    """Judge any detector's evidence against the series that it came from."""
    options = options or Options()
    require_rows(series)
    if evidence.scores.shape != (len(series),) or not np.isfinite(evidence.scores).all():
        raise InputError(
            "The detector must give one finite score for each row; try offbeat.testing.check_detector."
        )
    normal, shortest = options.normal_rows(series), options.least_duration(series.time is not None)
    strictness = STRICTNESS[options.sensitivity]

    flags, unknown = _feed_flags(series, strictness, normal)
    channels = _channels(series, unknown, rhythms(series, unknown))
    burden = Burden(
        surprise(evidence, normal), strictness, RARITY[options.sensitivity], normal, len(channels)
    )
    flags += _value_flags(channels, evidence, unknown, flags, burden)
    routine = routines(flags, series, {channel.rhythm.period for channel in channels})
    flags = [flag for flag in flags if flag not in routine and flag.stop > normal]

    signs = SIGNS[options.direction]
    # Echoes are dropped before a direction is, or the echo of an unwanted dip would be reported as a rise.
    wanted = [flag for group in joining.join(flags, len(series)) for flag in group if flag.sign in signs]
    groups = [group for group in joining.join(wanted, len(series)) if _lasts(group, series, shortest)]
    groups = [shapes.with_usual_values(group, channels, evidence) for group in groups]
    expected = blame.expected_values(series.values, channels, groups)
    groups = [
        [flag for flag in blame.ranked(group, channels, expected, evidence) if flag.sign in signs]
        for group in groups
    ]
    source = wording.source_rows(series)
    return Verdict(
        [wording.describe(group, series, source) for group in groups],
        [joining.span(group) for group in groups],
        [
            *dict.fromkeys(c.rhythm.note for c in channels if c.rhythm.note),
            *_notes(series, flags, bool(routine)),
        ],
        {
            name: f"It has too few values to tell what is normal ({count}); give at least {FEWEST_ROWS}."
            for name, count in zip(series.channels, (~series.missing).sum(axis=0).tolist(), strict=True)
            if count < FEWEST_ROWS
        },
        expected,
    )


def _feed_flags(series: Series, strictness: float, normal: int) -> tuple[list[Flag], Bools]:
    """The feed's own faults, and the cells, as (channels, rows), that the other checks should pass over."""
    flags = list(feed.pauses(series, strictness, normal))
    unknown = series.missing.T.copy()
    for k, missing in enumerate(unknown):
        values = np.ascontiguousarray(series.values[:, k])
        flags += feed.blanks(k, missing, strictness, normal)
        held = [
            *feed.new_states(k, values, missing, strictness),
            *feed.stuck(k, values, missing, strictness, normal),
        ]
        for flag in held:
            flags.append(flag)
            missing[flag.start : flag.stop] = True
    return flags, unknown


def _channels(series: Series, unknown: Bools, rhythms: list[Rhythm]) -> list[Channel]:
    """Those that move, and have enough values."""
    return [
        Channel(k, np.ascontiguousarray(series.values[:, k]), unknown[k], rhythms[k])
        for k in range(len(series.channels))
        if (~unknown[k]).sum() >= FEWEST_ROWS and np.ptp(series.values[:, k]) > 0
    ]


def _value_flags(
    channels: list[Channel],
    evidence: Evidence,
    unknown: Bools,
    outages: list[Flag],
    burden: Burden,
) -> list[Flag]:
    run = thread_map if unknown.size >= THREADED_VALUES else map
    flags = list(chain.from_iterable(run(lambda channel: channel.examine(burden), channels)))
    flags += together(channels, burden)
    flags += chain.from_iterable(
        run(lambda pair: list(pair[0].relation_flags(pair[1], burden)), unexplained(channels))
    )
    flags = [flag for flag in flags if not _echoes_outage(flag, outages, unknown)]

    explained = np.zeros(len(burden.surprise), dtype=bool)
    for flag in outages + flags:
        explained[max(flag.start - joining.NEAR_ROWS, 0) : flag.stop + joining.NEAR_ROWS] = True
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


def _notes(series: Series, flags: list[Flag], routine: bool) -> list[str]:
    notes = []
    usual = feed.long_silences(series) - sum(flag.cause in ("pause", "blank") for flag in flags)
    if usual > 0:
        notes.append(
            f"Pauses and blank stretches that are usual for this feed were not reported as gaps ({usual:,})."
        )
    if routine:
        notes.append("What recurs on most days or in most weeks was taken as routine, and not reported.")
    return notes
