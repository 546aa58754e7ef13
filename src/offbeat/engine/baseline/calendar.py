"""What comes with the date: the time of year, and days that depart alike every month or every year."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from offbeat.core.arrays import MAD_TO_SIGMA, Bools, Floats, Ints, imputed
from offbeat.engine.baseline.robust import folded, medians, neighbour_medians, quantiles, running_level
from offbeat.engine.baseline.seasons import CLEARLY_BETTER, error_ratio

YEAR = 365.2425
ODD_DAY = 3.5
"""A day departs if it is this many of the days' spreads from its level."""
MOSTLY = 0.75
"""A date is special if it departs the same way on this share of its returns."""
FEWEST_RETURNS = {"date": 2, "weekday of the year": 3}
"""A day of the month needs four."""
FEW_YEARS = 4
"""If one of so few years was ordinary, they show that a date may differ, and not that it must."""
BY_CHANCE = 0.3
"""Chance may give so many dates of a kind as alike as a special one."""


def day_keys(days: Ints) -> dict[str, Ints]:
    """The ways in which a date comes back. `days` count from 1970."""
    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    first, after = months.astype("M8[D]"), (months + 1).astype("M8[D]")
    month, of_month = months.astype(np.int64) % 12, (dates - first).astype(np.int64)
    is_working = np.is_busday(dates)

    def few(counts: Ints, is_counted: Bools | bool = True) -> Ints:
        return np.where(is_counted & (counts <= 3), counts, -1)

    return {
        "day before the month's end": few((after - dates).astype(np.int64)),
        "day of the month": of_month,
        "working day before the month's end": few(np.busday_count(dates, after), is_working),
        "working day of the month": few(np.busday_count(first, dates), is_working),
        "date": 31 * month + of_month,
        "weekday of the year": 35 * month + 7 * (of_month // 7) + days % 7,
    }


@dataclass(frozen=True, eq=False)
class Calendar:
    weeks: Floats | None = None
    """The smooth yearly season, by week of the year."""
    special: dict[str, dict[int, float]] = field(default_factory=dict)
    """For each of `day_keys`, the effect of each key that has one."""

    @classmethod
    def fit(cls, values: Floats, slots: Ints, day: int) -> tuple[Self, Floats, Floats]:
        """From values without their other seasons. With it come `effects`, each by the other years alone."""
        if not day or len(values) < 100 * min(day, 4) or np.ptp(slots) < 100 * day:
            return cls(), np.zeros(len(values)), np.zeros(len(values))
        table, days, cells = folded(values, slots, day)
        means = medians(table)
        weeks, smooth = _time_of_year(means, days)
        special, sharp = _special_days(means - smooth, days)
        return cls(weeks, special), smooth[cells // day], sharp[cells // day]

    def __bool__(self) -> bool:
        return self.weeks is not None or bool(self.special)

    def effects(self, days: Ints) -> tuple[Floats, Floats]:
        """Of the time of year, and of special days."""
        smooth = np.zeros(len(days)) if self.weeks is None else _on_days(self.weeks, days)
        sharp = np.zeros(len(days))
        for name, keys in day_keys(days).items() if self.special else ():
            for key, effect in self.special.get(name, {}).items():
                sharp[keys == key] += effect
        return smooth, sharp


def _on_days(weeks: Floats, days: Ints) -> Floats:
    return np.interp(days / YEAR * 52, np.arange(52) + 0.5, weeks, period=52)


def _time_of_year(means: Floats, days: Ints) -> tuple[Floats | None, Floats]:
    none = None, np.zeros(len(days))
    if len(days) < 2.5 * YEAR * 5 / 7:
        return none
    weekly = running_level(means, 7, 3)
    flat = weekly - running_level(weekly, round(YEAR / 2), 3)
    table, _, cells = folded(flat, np.floor(days / YEAR * 52).astype(np.int64), 52)
    usual = np.empty((len(table) + 1, 52))
    neighbour_medians(table, True, usual)
    padded = np.pad(imputed(usual.ravel()), 2, mode="edge")
    smooth = np.convolve(padded, np.array([1, 2, 3, 2, 1]) / 9, "valid")
    held_out = np.interp(cells + days / YEAR * 52 % 1 - 0.5, np.arange(len(smooth)), smooth)
    errors = (
        np.abs(left - running_level(left, 30, 3, trailing=True)) for left in (weekly - held_out, weekly)
    )
    return (smooth[-52:], held_out) if error_ratio(*errors) < CLEARLY_BETTER else none


def _special_days(means: Floats, days: Ints) -> tuple[dict[str, dict[int, float]], Floats]:
    left = means - running_level(means, 7)
    least = ODD_DAY * MAD_TO_SIGMA * quantiles(np.abs(left), 0.5)[0]
    special: dict[str, dict[int, float]] = {}
    held_out = np.zeros(len(days))
    for name, keys in day_keys(days).items():
        keys = np.where(np.isnan(left), -1, keys) + 1
        returns = np.bincount(keys)
        alike = np.maximum(np.bincount(keys, left > least), np.bincount(keys, left < -least))
        is_special = (alike >= MOSTLY * returns) & (alike >= FEWEST_RETURNS.get(name, 4))
        for key in np.flatnonzero(is_special[1:]).tolist():
            rows = np.flatnonzero(keys == key + 1)
            if _chance(left, rows, int(alike[key + 1])) * np.count_nonzero(returns) > BY_CHANCE:
                continue
            usual = np.empty((len(rows) + 1, 1))
            neighbour_medians(left[rows, None], True, usual)
            special.setdefault(name, {})[key] = float(usual[-1, 0])
            effects = usual[:-1, 0]
            if name in FEWEST_RETURNS and alike[key + 1] < len(rows) <= FEW_YEARS:
                effects = np.clip(left[rows], np.minimum(effects, 0), np.maximum(effects, 0))
            held_out[rows] += effects
            left[rows] -= effects
    return special, held_out


def _chance(left: Floats, rows: Ints, alike: int) -> float:
    """At most, that `alike` of so many other days would depart as far as `rows` do. Rain often does."""
    outward = left * np.sign(np.median(left[rows]))
    share = float(np.mean(np.delete(outward, rows) >= np.sort(outward[rows])[-alike]))
    return math.comb(len(rows), alike) * share**alike if len(rows) < 100 else 0.0
