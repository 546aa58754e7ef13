"""A channel's cycle as a history shows it, and what each row of the history would have been expected to be."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.arrays import MAD_TO_SIGMA, Floats, Ints, bridged
from offbeat.rhythm.cycles import (
    CLEARLY_BETTER,
    FEWEST_CYCLES,
    NEARBY_CYCLES,
    Clock,
    drift_of,
    moving_mean,
    period_of,
    tamed,
)

OWN_PERIOD = 0.7
"""A period that is not the calendar's must leave under this share of the variance ..."""
FAR = 1.3
"""... and its first cycles must miss its last by under this many times what nearby ones do."""
WILD = 6.0
"""In judging a cycle, a row counts as at most this many usual deviations off."""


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
    sample = slice(None, None, len(values) // 4096 | 1)
    drift = drift_of(values[sample], slots[sample])
    grid = np.full(size, np.nan)
    grid[slots] = values - drift * slots
    tame = tamed(grid)
    period, day = period_of(tame, clock.calendar), min(clock.calendar, default=0)
    width = period or day
    if not 1 < width <= size // FEWEST_CYCLES:
        return Season(drift, np.empty(0), np.zeros(size), float(np.var(grid[slots])))
    if drift:  # quiet days can pass for a drift; rows a cycle apart cannot
        rises = grid[width:] - grid[:-width]
        more = float(np.median(rises[np.isfinite(rises)])) / width if np.isfinite(rises).any() else 0.0
        drift, grid = drift + more, grid - more * np.arange(size)
        tame = tamed(grid)
    by_day = day > 1 and width in clock.calendar
    by_week = by_day and size >= 7 * day
    flat = grid - moving_mean(tame, 7 * day if by_week else width)

    best = _repeating(flat, width)
    if not period and not _has_daily_job(flat, best[1], size // width):
        best = np.empty(0), np.zeros(size)
    if not by_day and not _keeps_time(flat, best[1], width):
        best = np.empty(0), np.zeros(size)
    if by_week and (weekly := _with_days_off(flat, day)):
        errors = [(flat - held_out)[slots] for _, held_out in (best, weekly)]
        cap = WILD * _deviation(errors[1])
        plain, split = (np.mean(np.minimum(np.abs(error), cap) ** 2) for error in errors)
        best = weekly if split < CLEARLY_BETTER * plain else best
    return Season(drift, *best, float(np.var((flat - best[1])[slots])))


def _repeating(flat: Floats, period: int) -> tuple[Floats, Floats]:
    latest, held_out = _usual(_folded(flat, period))
    return latest, held_out.ravel()[: len(flat)]


def _with_days_off(flat: Floats, day: int) -> tuple[Floats, Floats] | None:
    """A week in which the two adjacent days least like the rest have a cycle of their own.

    This takes one week of history, where seven different days take three.
    """
    days = _folded(flat, day)
    weekday = np.arange(len(days)) % 7
    whole = np.isfinite(days).mean(axis=1) > 0.5
    if whole.sum() < 7:
        return None
    oddness = np.nanmean(np.abs(days[whole] - _median(days)), axis=1)
    usual = np.array([min(oddness[weekday[whole] == k], default=0) for k in range(7)])
    first = int(np.minimum(usual, np.roll(usual, -1)).argmax())
    is_off = (weekday - first) % 7 < 2
    week, held_out = np.empty((7, day)), np.empty(days.shape)
    for kind in is_off, ~is_off:
        week[kind[:7]], held_out[kind] = _usual(days[kind])
    return week.ravel(), held_out.ravel()[: len(flat)]


def _keeps_time(flat: Floats, held_out: Floats, period: int) -> bool:
    """Whether the cycle explains much, and the first cycles still foretell the last."""
    cycles = _folded(flat, period)
    third = len(flat) // period // 3
    near = np.nanmean(np.abs(flat - held_out))
    far = np.nanmean(np.abs(cycles[-third - 1 :] - _median(cycles[: max(third, 1)])))
    return bool(near**2 < OWN_PERIOD * np.nanmean(np.abs(flat - np.nanmean(flat))) ** 2 and far < FAR * near)


def _has_daily_job(flat: Floats, held_out: Floats, days: int) -> bool:
    """Whether most of the wild values come at the same time every day, which a search for periods misses."""
    cap = WILD * _deviation(flat[np.isfinite(flat)])
    wild, left = (np.abs(flat) > cap).sum(), (np.abs(flat - held_out) > cap).sum()
    return bool(wild >= days - 1 and left < wild / 2)


def _deviation(errors: Floats) -> float:
    return MAD_TO_SIGMA * float(np.median(np.abs(errors))) or float(errors.std())


def _folded(flat: Floats, period: int) -> Floats:
    return np.pad(flat, (0, -len(flat) % period), constant_values=np.nan).reshape(-1, period)


def _usual(cycles: Floats) -> tuple[Floats, Floats]:
    """The median of the latest cycles; and for each, that of those before it, or early on of the others."""
    early = cycles[: NEARBY_CYCLES + 1]
    held_out = [_median(np.delete(early, k, axis=0)) for k in range(len(early))]
    if len(cycles) > len(early):
        before = sliding_window_view(cycles[1:-1], NEARBY_CYCLES, axis=0)
        held_out.append(_median(np.moveaxis(before, -1, 0).reshape(NEARBY_CYCLES, -1)))
    return _median(cycles[-len(early) :]), np.concatenate(held_out).reshape(cycles.shape)


def _median(cycles: Floats) -> Floats:
    """Of each column's known values; bridged where it has none."""
    ordered, count = np.sort(cycles, axis=0), np.isfinite(cycles).sum(axis=0)
    columns = np.arange(cycles.shape[1])
    return bridged((ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2)
