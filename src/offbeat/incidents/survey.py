"""What can be known of a series before any detector has spoken."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from offbeat.arrays import Bools
from offbeat.compiled import map_channels
from offbeat.errors import InputError
from offbeat.evidence import Rhythm
from offbeat.incidents import feed
from offbeat.incidents.channels import Channel
from offbeat.incidents.flag import Flag
from offbeat.incidents.options import STRICTNESS, Options
from offbeat.series import Series

FEWEST_ROWS = 30
"""Fewer values than this cannot show what is ordinary."""


@dataclass(frozen=True, eq=False)
class Survey:
    """A series, the faults of its feed, and its channels less their rhythms."""

    series: Series
    options: Options
    normal: int
    """How many leading rows are known to be normal."""
    outages: list[Flag]
    unknown: Bools
    """(channels, rows): the cells that the checks of values pass over."""
    channels: list[Channel]


def survey(series: Series, rhythms: Callable[[Series, Bools], list[Rhythm]], options: Options) -> Survey:
    """`rhythms` gives each channel's rhythm, given the cells to pass over."""
    require_rows(series)
    normal = options.normal_rows(series)
    outages, unknown = _feed_flags(series, STRICTNESS[options.sensitivity], normal)
    channels = _channels(series, unknown, rhythms(series, unknown), normal)
    return Survey(series, options, normal, outages, unknown, channels)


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


def _feed_flags(series: Series, strictness: float, normal: int) -> tuple[list[Flag], Bools]:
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


def _channels(series: Series, unknown: Bools, rhythms: list[Rhythm], normal: int) -> list[Channel]:
    """Those that move, and have enough values."""

    def channel(k: int) -> Channel | None:
        values = np.ascontiguousarray(series.values[:, k])
        is_judged = (~unknown[k]).sum() >= FEWEST_ROWS and np.ptp(values) > 0
        return Channel(k, values, unknown[k], rhythms[k], normal) if is_judged else None

    return list(filter(None, map_channels(channel, range(len(rhythms)), len(series))))
