"""A channel's cycle as a history shows it, and what the other cycles expect of each of its rows."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.arrays import MAD_TO_SIGMA, Floats, Ints, bridged, thinned
from offbeat.rhythm.clocks import Clock
from offbeat.rhythm.cycles import (
    CLEARLY_BETTER,
    FEWEST_CYCLES,
    NEARBY_CYCLES,
    drift_of,
    folded,
    known_medians,
    moving_mean,
    period_of,
    tamed,
    without_drift,
)

DAYS_OFF_ALONE = 0.2
"""With no daily cycle, days off must leave under this share of the misfit: any wander has two odd days."""
FAR = 1.3
"""A period of its own keeps time if its first cycles miss its last by under this many times the usual."""
WILD = 6.0
"""A value is wild if it is this many usual deviations off."""


@dataclass(frozen=True, eq=False)
class Season:
    drift: float
    """The steady rise a slot."""
    cycle: Floats
    """The latest usual value at each phase; empty if there is no cycle."""
    held_out: Floats
    """For each slot, the usual value by the other cycles alone."""
    misfit: float


def learn_season(values: Floats, slots: Ints, clock: Clock) -> Season:
    """From the known values, which are centred, and their slots."""
    size = int(clock.slots.max()) + 1
    drift, grid = without_drift(values, slots, size)
    tame = tamed(grid)
    period, day = period_of(tame, clock.calendar), slots_a_day(clock)
    day = day if 1 < day <= size // FEWEST_CYCLES else 0
    if not (width := period or day):
        return Season(drift, np.empty(0), np.zeros(size), _misfit(grid - tame.mean()))
    # A cycle can hide a drift, and quiet days can pass for one. Rows a cycle apart tell.
    levels = moving_mean(tame, width)[width // 2 : -width // 2]
    if drift or drift_of(thinned(levels), np.arange(len(thinned(levels)))):
        rises = grid[width:] - grid[:-width]
        more = float(np.median(rises[np.isfinite(rises)])) / width if np.isfinite(rises).any() else 0.0
        drift, grid = drift + more, grid - more * np.arange(size)
    has_week = 0 < 7 * day <= size
    flat = grid - moving_mean(tamed(grid), max(width, 7 * day if has_week else day))
    best = Season(drift, np.empty(0), np.zeros(size), _misfit(flat - np.nanmean(flat)))

    def fitted(cycle: Floats, held_out: Floats) -> Season:
        return Season(drift, cycle, held_out, _misfit(flat - held_out))

    if day:
        daily = fitted(*_repeating(flat, day))
        is_better = not 0 < period < day and daily.misfit < CLEARLY_BETTER * best.misfit
        holds = (period == day or is_better) and _far_misfit(flat, day) < FAR**2 * best.misfit
        if holds or _has_daily_job(flat, daily.held_out, size // day):
            best = daily
    if has_week and (week := _with_days_off(flat, day)):
        share = CLEARLY_BETTER if len(best.cycle) else DAYS_OFF_ALONE
        weekly = fitted(*week)
        best = weekly if weekly.misfit < share * best.misfit else best
    if period and period != day:
        own = fitted(*_repeating(flat, period))
        keeps_time = (
            period in clock.calendar or _far_misfit(flat, period) <= FAR**2 * own.misfit + 1e-9 * best.misfit
        )
        if own.misfit < CLEARLY_BETTER * best.misfit and keeps_time:
            best = own
    return best


def slots_a_day(clock: Clock) -> int:
    """0 if the clock knows no days."""
    return min(clock.calendar) if len(clock.calendar) > 1 else 0


def _misfit(errors: Floats) -> float:
    """Like a variance, but less moved by a fault."""
    return float(np.nanmean(np.abs(errors))) ** 2


def _repeating(flat: Floats, period: int) -> tuple[Floats, Floats]:
    held_out = _usual(folded(flat, period))[1].ravel()[: len(flat)]
    cycles = flat[-min(len(flat) // period, NEARBY_CYCLES) * period :].reshape(-1, period)
    latest = _median(cycles)
    # Its two ends are a cycle apart, and in a smooth channel that changes they would meet in a kink.
    kink = latest[0] - latest[-1] - _median(cycles[1:, :1] - cycles[:-1, -1:])[0]
    if abs(kink) > WILD / 2 * np.nanmean(np.abs(np.diff(flat - held_out))):
        latest += kink * np.linspace(-0.5, 0.5, period)
    return np.roll(latest, len(flat)), held_out


def _with_days_off(flat: Floats, day: int) -> tuple[Floats, Floats] | None:
    """A week in which the two adjacent days least like the rest have a cycle of their own.

    This takes one week of history, where seven different days take three.
    """
    days = folded(flat, day)
    # Wherever the people are, their day starts when one day is most like another.
    unlike = np.abs(np.nan_to_num(days - _median(days))).sum(axis=0)
    width = day // 6 + 1
    lead = -int(moving_mean(np.tile(unlike, 3), width)[day : 2 * day].argmin()) % day
    days = folded(np.pad(flat, (lead, 0), constant_values=np.nan), day)
    weekday = np.arange(len(days)) % 7
    whole = np.isfinite(days).mean(axis=1) > 0.25
    if len(set(weekday[whole])) < 7:
        return None
    oddness = np.nanmean(np.abs(days[whole] - _median(days)), axis=1)
    usual = np.array([oddness[weekday[whole] == k].min() for k in range(7)])
    first = int(np.minimum(usual, np.roll(usual, -1)).argmax())
    is_off = (weekday - first) % 7 < 2
    week, usuals = np.empty((7, day)), np.empty(days.shape)
    for kind in is_off, ~is_off:
        week[kind[:7]], usuals[kind] = _usual(days[kind])
    held_out = usuals.ravel()[lead : lead + len(flat)]
    steps = np.abs(np.diff(bridged(flat - held_out), prepend=flat[0]))
    if np.sort(steps[-lead % day or day :: day])[-2] > WILD * np.nanmean(steps):  # the days meet in kinks
        return None
    return np.roll(week.ravel(), -lead), held_out


def _far_misfit(flat: Floats, period: int) -> float:
    """How far the first third of the cycles misses the second or the last."""
    cycles, third = folded(flat, period), len(flat) // period // 3
    errors = cycles - _median(cycles[:third])
    errors -= _median(errors.T)[:, None]  # a cycle that only lies higher is the same cycle
    return max(_misfit(errors[third : 2 * third]), _misfit(errors[-third - 1 :]))


def _has_daily_job(flat: Floats, held_out: Floats, days: int) -> bool:
    """Whether most of the wild values come at the same time every day, which a search for periods misses."""
    cap = WILD * _deviation(flat[np.isfinite(flat)])
    wild, left = (np.abs(flat) > cap).sum(), (np.abs(flat - held_out) > cap).sum()
    return bool(wild >= days - 1 and left < wild / 2)


def _deviation(errors: Floats) -> float:
    return MAD_TO_SIGMA * float(np.median(np.abs(errors))) or float(errors.std())


def _usual(cycles: Floats) -> tuple[Floats, Floats]:
    """The median of the latest cycles; and for each, that of those before it, or early on of the others."""
    early = cycles[: NEARBY_CYCLES + 1]
    held_out = [
        _median(early[:k] if k >= FEWEST_CYCLES else np.delete(early, k, axis=0)) for k in range(len(early))
    ]
    if len(cycles) > len(early):
        before = sliding_window_view(cycles[1:-1], NEARBY_CYCLES, axis=0)
        held_out.append(_median(np.moveaxis(before, -1, 0).reshape(NEARBY_CYCLES, -1)))
    return _median(cycles[-len(early) :]), np.concatenate(held_out).reshape(cycles.shape)


def _median(cycles: Floats) -> Floats:
    """Of each column's known values; bridged where it has none."""
    return bridged(known_medians(cycles))
