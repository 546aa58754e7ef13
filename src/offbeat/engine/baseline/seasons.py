"""A channel's seasons: which it has, and what the neighbouring cycles expect of each row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints, imputed, running_total, thinned
from offbeat.engine.baseline.periods import own_period
from offbeat.engine.baseline.robust import (
    FEWEST_CYCLES,
    NEIGHBOURS,
    folded,
    medians,
    neighbour_medians,
    quantiles,
    running_level,
)
from offbeat.engine.rows.clock import Clock

BETTER, CLEARLY_BETTER = 0.96, 0.8
"""The share of the error that a season must stay under: the calendar's, and then a period of its own."""
WILD = 10.0
"""An error counts as at most this many times the one that nine rows in ten stay under."""
SHORTEST_BLOCK = 7
"""The fewest rows of which a level is the median."""


@dataclass(frozen=True)
class Seasonality:
    """Which cycles are compared."""

    period: int = 0
    """The slots in the shortest cycle, or 0."""
    week: str = ""
    """If cycles differ in sevens: "days off" (two from five), "every day", or the mean of "both"."""
    day_start: int = 0
    """The phase at which cycles are cut, where little happens."""
    first_day_off: int = 0

    @property
    def length(self) -> int:
        return max(self.period * (7 if self.week else 1), 1)

    @property
    def block(self) -> int:
        """Whole cycles, and enough rows for a level."""
        return -(-SHORTEST_BLOCK // max(self.period, 1)) * max(self.period, 1)

    def names(self, clock: Clock) -> list[str]:
        if not self.period:
            return []
        if self.period == clock.day:
            return ["daily", "weekly"] if self.week else ["daily"]
        calendar = {7 * clock.day: "weekly", clock.year: "yearly"}
        return [calendar.get(self.period, f"{self.length:,}-row")]


@dataclass(frozen=True, eq=False)
class Season:
    held_out: Floats
    """For each row, the seasonal part by the other cycles alone."""
    table: Floats
    """For each phase, the seasonal part of the next cycle."""


def fit_season(
    values: Floats, slots: Ints, seasonality: Seasonality, lookahead: bool, smooth: bool = False
) -> Season:
    """From values without drift. Those that are NaN take no part."""
    if not seasonality.period:
        return Season(np.zeros(len(values)), np.zeros(1))
    cycles = _Cycles(values, slots, seasonality, lookahead)
    season = cycles.season(seasonality)
    return _smoothed(season, cycles.flat, seasonality.period) if smooth else season


def _smoothed(season: Season, flat: Floats, period: int) -> Season:
    """Adjacent phases share their noise. Detail stays as far as it foretells held-out rows, or is sharp."""
    if (reach := min(period // 48, 16)) < 1:
        return season

    def detail_of(values: Floats, mode: Any) -> Floats:
        totals = running_total(np.pad(values, reach, mode))
        return values - (totals[2 * reach + 1 :] - totals[: -2 * reach - 1]) / (2 * reach + 1)

    detail = detail_of(season.held_out, "edge")
    sharp = 2.5 * quantiles(np.abs(detail), 0.9)[0]
    given, wanted = thinned(detail), thinned(flat) - thinned(season.held_out) + thinned(detail)
    is_mild = (np.abs(given) < sharp) & (np.abs(wanted) < WILD * sharp)
    given, wanted = given[is_mild] / (sharp or 1), wanted[is_mild] / (sharp or 1)
    noise = 1 - np.clip(given @ wanted / (given @ given or 1), 0, 1)
    pairs = (season.held_out, detail), (season.table, detail_of(season.table, "wrap"))
    return Season(*(values - noise * own * (np.abs(own) < sharp) for values, own in pairs))


def choose_seasonality(values: Floats, slots: Ints, clock: Clock, lookahead: bool) -> Seasonality:
    """The simplest that predicts held-out rows about as well as any."""
    span = int(np.clip(np.diff(slots), 0, max(4 * clock.day, 8)).sum()) + 1
    calendar = clock.year or (7 if clock.day == 1 else clock.day)
    best, gain = Seasonality(), 1.0
    own = own_period(values, slots)
    times = round(own / max(calendar, 1))
    if abs(own - times * calendar) < own / 200 and (times == 1 or span < NEIGHBOURS * own):
        own = calendar  # or a few of its cycles, which differ by chance
    for period, bar in {own: CLEARLY_BETTER, calendar: BETTER}.items():
        if 2 <= period <= (span + 1) // FEWEST_CYCLES:
            found, own_gain = _best_with(period, values, slots, clock, lookahead)
            if own_gain < bar and own_gain * (CLEARLY_BETTER if period == calendar else 1) < gain:
                best, gain = found, own_gain
    return best


def error_ratio(errors: Floats, simpler: Floats) -> float:
    """Of absolute errors, to a simpler model's. It heeds a brief nightly job, and no huge fault rules it."""
    usual, high = quantiles(simpler, 0.9, 0.999)
    cap, sizes = WILD * usual or high or 1, []
    for own in errors, simpler:
        capped = np.minimum(own[~np.isnan(own)], cap) / cap
        sizes.append(np.sqrt(capped.sum() * np.sqrt(capped @ capped)) + 1e-300)
    return float(sizes[0] / sizes[1])


def _best_with(
    period: int, values: Floats, slots: Ints, clock: Clock, lookahead: bool
) -> tuple[Seasonality, float]:
    """With the share of the error that it leaves."""
    best = Seasonality(period)
    cycles = _Cycles(values, slots, best, lookahead)

    def errors(seasonality: Seasonality) -> Floats:
        left = cycles.flat - cycles.season(seasonality).held_out
        return np.abs(left - running_level(left, best.block, 7))

    plain, daily = np.abs(cycles.flat - running_level(cycles.flat, best.block, 7)), errors(best)
    gain, weekly_gain = error_ratio(daily, plain), 1.0
    if period not in (clock.day, 7 * clock.day, clock.year) and cycles.misses_its_edge(daily):
        return best, 1.0
    if len(cycles.numbers) >= 7 and (period == clock.day or (not clock.width and len(cycles.numbers) >= 21)):
        weeks, kinds = (slots - slots.min()) // (7 * period), ("days off", "both", "every day")
        quietest, bar = cycles.quietest_phase(), _chance_gain(daily)
        for start in dict.fromkeys([0, quietest] if clock.width else [quietest]):
            weekly = Seasonality(period, day_start=start)
            cycles = _Cycles(values, slots, weekly, lookahead) if start else cycles
            weekly = replace(weekly, first_day_off=cycles.first_day_off())
            for week in kinds[: 3 if len(cycles.numbers) >= 21 and start == quietest else 1]:
                own = errors(tried := replace(weekly, week=week))
                ratio = error_ratio(own, daily)
                if ratio < min(bar, BETTER * weekly_gain) and _holds_every_week(own, daily, weeks):
                    best, weekly_gain = tried, ratio
    # The edges of one long fault can rule both errors, and then the typical rows tell.
    is_evident = 3 * quantiles(daily, 0.5)[0] < quantiles(plain, 0.5)[0]
    if gain * weekly_gain > _chance_gain(plain) and not is_evident:
        return best, 1.0
    return best, gain * weekly_gain


def _chance_gain(errors: Floats) -> float:
    """The share of these errors that a season may leave by luck. Slow errors are few independent ones."""
    steps = np.nanmean(np.abs(np.diff(errors))) / (np.nanmean(errors) + 1e-300)
    return float(min(max(1 - 1 / (steps * np.sqrt(len(errors)) + 1e-9), CLEARLY_BETTER), BETTER))


def _holds_every_week(errors: Floats, simpler: Floats, weeks: Ints) -> bool:
    """A fault that recurs in most weeks would become the season, and spoil the healthy ones."""
    own, other = (np.bincount(weeks, np.nan_to_num(one)) for one in (errors, simpler))
    is_whole = np.bincount(weeks) >= np.bincount(weeks).max() / 2
    return bool(np.mean((own > 3 * other)[is_whole]) < 0.1)


class _Cycles:
    """The values less their level, with a row for each cycle."""

    def __init__(self, values: Floats, slots: Ints, seasonality: Seasonality, lookahead: bool) -> None:
        period, self._start, self._lookahead = seasonality.period, seasonality.day_start, lookahead
        self._table, self.numbers, self._cells = folded(values, slots - self._start, period)
        self._profile = imputed(medians(self._table[:: len(self._table) // 64 | 1].T))
        rough = values - self._profile[self._cells % period]
        self.flat = values - running_level(rough, seasonality.block, 7)
        self._table.ravel()[self._cells] = self.flat
        joins = np.abs(self._table[1:, 0] - self._table[:-1, -1])
        self._largest_join = 2 * max(
            quantiles(joins, 0.9)[0], quantiles(np.abs(np.diff(self.flat[-4096:])), 0.9)[0]
        )
        self._known: dict[str, tuple[Floats, Floats]] = {}

    def misses_its_edge(self, errors: Floats) -> bool:
        """Whether the cycle has a cliff that does not keep time, as memory that is freed when it is full."""
        table = self.season(Seasonality(len(self._profile))).table
        cliff = np.ptp(table) / 2
        is_sharp = np.abs(table - np.roll(table, len(table) // 16 + 1)).max() > 1.3 * cliff
        return bool(
            is_sharp and len(table) > 8 and np.count_nonzero(errors > cliff) > max(len(self.numbers) / 8, 2)
        )

    def quietest_phase(self) -> int:
        width = len(self._profile) // 8 + 1
        totals = np.cumsum(np.tile(self._profile, 2))
        return int((totals[width:] - totals[:-width]).argmin() + width // 2 + 1) % len(self._profile)

    def first_day_off(self) -> int:
        """Of the two adjacent weekdays that are least like the rest."""
        off = np.nan_to_num(self._table - medians(self._table.T))
        oddness, weekdays = np.abs(off).mean(axis=1), self.numbers % 7
        usual = np.array([quantiles(oddness[weekdays == day], 0.4)[0] for day in range(7)])
        return int(np.minimum(usual, np.roll(usual, -1)).argmax())

    def season(self, seasonality: Seasonality) -> Season:
        days = np.arange(7)
        kinds = {"": days * 0, "days off": (days - seasonality.first_day_off) % 7 // 2 > 0, "every day": days}
        names = ["days off", "every day"] if seasonality.week == "both" else [seasonality.week]
        for name in names:
            if name not in self._known:
                self._known[name] = self._among(kinds[name])
        first, second = self._known[names[0]], self._known[names[-1]]
        usual, week = first if first is second else ((a + b) / 2 for a, b in zip(first, second, strict=True))
        week = week[: 7 if seasonality.week else 1]
        table = np.roll(self._joined(week, np.roll(week[:, -1], 1)).ravel(), self._start)
        held_out = self._joined(usual, np.append(usual[0, 0], usual[:-1, -1])).ravel()[self._cells]
        return Season(imputed(held_out) if np.isnan(held_out).any() else held_out, table)

    def _joined(self, cycles: Floats, before: Floats) -> Floats:
        """Without kinks between cycles that the data does not have. `before` are the preceding values."""
        kinks = cycles[:, 0] - before
        kinks[np.abs(kinks) <= self._largest_join] = 0
        if not kinks.any():
            return cycles
        ramp = np.maximum(np.linspace(0.5, -1.5, cycles.shape[1]), 0)
        return cycles - kinks[:, None] * ramp + np.roll(kinks, -1)[:, None] * ramp[::-1]

    def _among(self, kinds: Any) -> tuple[Floats, Floats]:
        """Each cycle by its neighbours of the same kind, and the next week. `kinds` is by weekday."""
        usual, week = np.empty(self._table.shape), np.empty((7, self._table.shape[1]))
        for kind in set(kinds.tolist()):
            chosen = kinds[self.numbers % 7] == kind
            found = np.empty((chosen.sum() + 1, self._table.shape[1]))
            neighbour_medians(self._table[chosen], self._lookahead, found)
            np.copyto(found, self._profile, where=np.isnan(found))
            usual[chosen], week[kinds == kind] = found[:-1], found[-1]
        return usual, week
