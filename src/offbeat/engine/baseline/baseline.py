"""The baselines of a series' channels, side by side."""

from dataclasses import dataclass

import numpy as np

from offbeat.core.arrays import Bools, Floats
from offbeat.core.compiled import map_channels
from offbeat.engine.baseline.calendar import Calendar
from offbeat.engine.baseline.channel import fit_channel
from offbeat.engine.baseline.seasons import Seasonality
from offbeat.engine.baseline.steps import Step
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.rows import Records, Rows


@dataclass(frozen=True, eq=False)
class Baseline:
    """What carries on from the last row. `level.expect` changes the two arrays in place."""

    channels: Records
    seasons: Floats
    """(channels, longest period)"""
    seasonalities: list[Seasonality]
    calendars: list[Calendar]
    steps: list[list[Step]]


@dataclass(frozen=True, eq=False)
class Past:
    """What the baseline makes of the rows that it was fitted to."""

    baseline: Floats
    """(rows, channels, 2): the expected value and the spread."""
    away: Bools
    excused: list[dict[str, Bools]]


def fit_baseline(
    rows: Rows, clock: Clock, lookahead: bool, is_history: bool = False
) -> tuple[Baseline, Past]:
    """Without `lookahead`, a row's season comes from earlier cycles alone, as a live row's does."""
    columns = np.ascontiguousarray(rows.values.T)
    fits = map_channels(
        lambda column: fit_channel(column, rows.places, clock, lookahead, is_history), columns, len(rows)
    )
    seasons, past = (
        np.zeros((len(fits), max(len(fit.season) for fit in fits))),
        np.empty((*rows.values.shape, 2)),
    )
    for k, fit in enumerate(fits):
        seasons[k, : len(fit.season)], past[:, k, 0], past[:, k, 1] = fit.season, fit.expected, fit.spread
    described = [fit.seasonality for fit in fits], [fit.calendar for fit in fits], [fit.steps for fit in fits]
    return (
        Baseline(np.concatenate([fit.state for fit in fits]), seasons, *described),
        Past(past, np.column_stack([fit.away for fit in fits]), [fit.excused for fit in fits]),
    )
