"""One channel's baseline, fitted to its past rows."""

from dataclasses import dataclass, field

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints, imputed, runs, thinned
from offbeat.engine.baseline import spread
from offbeat.engine.baseline.calendar import Calendar
from offbeat.engine.baseline.level import CHANNEL, DOWN
from offbeat.engine.baseline.modes import FEWEST_VISITS, find_modes, nearest_mode
from offbeat.engine.baseline.robust import drift_of, in_blocks, quantiles, running_level
from offbeat.engine.baseline.seasons import (
    CLEARLY_BETTER,
    Seasonality,
    choose_seasonality,
    error_ratio,
    fit_season,
)
from offbeat.engine.baseline.steps import Step, follow_past
from offbeat.engine.rows.clock import Clock, elapsed_slots
from offbeat.engine.rows.rows import ORDINARY, Records

CHOOSING_ROWS = 2**16
"""The form of a baseline is chosen on so many of the latest rows."""
KNEE = 0.05
"""A multiplicative channel is additive below this share of its mean, so that zero has a logarithm."""
SHORTEST_SMOOTHING = 16
"""The fewest rows that a level averages."""
GATE = 4.0
"""The level waits while the recent rows are this many of their own spreads from it."""
OUTAGE = 0.1
"""A value under this share of the lowest usual ones is an outage, and never part of a season."""


@dataclass(frozen=True, eq=False)
class ChannelFit:
    state: Records
    """One CHANNEL, as it stands after the last row."""
    season: Floats
    seasonality: Seasonality
    calendar: Calendar
    expected: Floats
    spread: Floats
    away: Bools
    """The rows for which the level waited."""
    steps: list[Step]
    excused: dict[str, Bools] = field(default_factory=dict)
    """The large rows that are expected only as a routine, or on a special day."""


def fit_channel(
    values: Floats, places: Records, clock: Clock, lookahead: bool, is_history: bool
) -> ChannelFit:
    """Fit, mask what departs for long, and fit again."""
    usable = np.where(places["occasion"] == ORDINARY, values, np.nan)
    if np.isnan(usable).all():
        usable = np.nan_to_num(values)
    slots = places["slot"]
    usable[_outages(usable, slots, clock)] = np.nan

    def choose(known: Floats) -> _Form:
        return _choose_form(known[-CHOOSING_ROWS:], places[-CHOOSING_ROWS:], clock, lookahead)

    fit = _fit(values, usable, places, clock, form := choose(usable), lookahead, is_history)
    if 0.02 < (share := fit.away.mean()) < 0.5:
        form = choose(np.where(fit.away, np.nan, usable)) if share > 0.1 and not len(form.modes) else form
        fit = _fit(
            values, usable, places, clock, form, lookahead, is_history, _irregular(fit.away, slots, form)
        )
    return fit


@dataclass(frozen=True, eq=False)
class _Form:
    seasonality: Seasonality
    knee: float = 0.0
    keeps_elapsed_time: bool = False
    modes: Floats = field(default_factory=lambda: np.empty(0))

    def transformed(self, values: Floats) -> Floats:
        return np.log(np.maximum(values, 0) + self.knee) if self.knee else values

    def residuals(self, values: Floats, places: Records, lookahead: bool) -> Floats:
        """From the held-out season and a level that is the median of the nearby rows."""
        if len(self.modes):
            return values - self.modes[nearest_mode(values, self.modes)]
        slots = elapsed_slots(places["slot"], places["absent"]) if self.keeps_elapsed_time else places["slot"]
        flat = _without_drift(self.transformed(values), slots, self.seasonality)[0]
        left = flat - fit_season(flat, slots, self.seasonality, lookahead).held_out
        return left - running_level(left, self.seasonality.block)


def _outages(values: Floats, slots: Ints, clock: Clock) -> Bools:
    """But for those at a time of day that is always so, such as a nightly closing."""
    least, low, middle, high = quantiles(values, 0, 0.05, 0.5, 0.75)
    is_out = (values < OUTAGE * low) & (least >= 0)
    if clock.day > 1 and is_out.any():
        phases = np.unique(slots % clock.day, return_inverse=True)[1]
        is_out &= (np.bincount(phases, is_out) < 0.9 * np.bincount(phases))[phases]
    starts, stops = runs((values < OUTAGE * middle) & (least >= 0))
    if len(starts) < FEWEST_VISITS:  # however long, they are too few for a mode
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
            is_out[start:stop] |= stop - start > 2.5 * clock.day
    if least >= 0 and clock.day:
        is_out |= _days_down(values < DOWN * high, clock.day)
    return is_out


def _days_down(is_low: Bools, day: int) -> Bools:
    """A few spells that are longer than a weekend and then end, which would spoil the season of the rest."""
    starts, stops = runs(is_low)
    is_spell = (stops - starts > 3.5 * day) & (starts > 0) & (stops < len(is_low))
    is_down = np.zeros(len(is_low), bool)
    is_rare = np.count_nonzero(stops - starts > 0.75 * day) < FEWEST_VISITS  # or else it is a mode
    if is_rare and 2 * (stops - starts)[is_spell].sum() < len(is_low):
        for start, stop in zip(starts[is_spell], stops[is_spell], strict=True):
            is_down[start:stop] = True
    return is_down


def _irregular(away: Bools, slots: Ints, form: _Form) -> Bools:
    """Rows that are away at one point of many cycles are the season's own."""
    phases = slots % (form.seasonality.period or 1)
    counts, rows = np.bincount(phases, away)[phases], np.bincount(phases)[phases]
    return away & (counts < away.mean() * rows + np.maximum(0.1 * rows, spread.FEWEST_ROUTINES))


def _without_drift(values: Floats, slots: Ints, seasonality: Seasonality) -> tuple[Floats, float]:
    slope, trend = drift_of(
        values,
        slots,
        seasonality.length if len(values) >= 12 * seasonality.length else seasonality.period or 1,
    )
    return values - trend, slope


def _choose_form(values: Floats, places: Records, clock: Clock, lookahead: bool) -> _Form:
    """The one that predicts held-out rows best."""
    least, low, high = quantiles(values, 0, 0.005, 0.995)
    if low == high:
        return _Form(Seasonality())
    knee = KNEE * float(np.nanmean(np.minimum(thinned(values), high))) if least >= 0 else 0.0
    flat = _without_drift(values, places["slot"], Seasonality(clock.day))[0]
    seasonality = choose_seasonality(flat, places["slot"], clock, lookahead)
    best = _Form(seasonality)
    errors = best.residuals(values, places, lookahead)
    if seasonality.period and places["clock_change"].any():
        other = (form := _Form(seasonality, 0, True)).residuals(values, places, lookahead)
        if error_ratio(np.abs(other), np.abs(errors)) < 1:
            best, errors = form, other
    if len(modes := find_modes(values)):
        other = (form := _Form(Seasonality(), modes=modes)).residuals(values, places, lookahead)
        if not seasonality.period or error_ratio(np.abs(other), np.abs(errors)) < 0.5:
            return form
    if knee and quantiles(values, 0.25)[0] > 0:
        form = _Form(seasonality, knee, best.keeps_elapsed_time)
        other = form.residuals(values, places, lookahead)
        # The likelihoods compare once the residuals of logarithms are scaled by the typical expected value.
        unit = np.exp(np.nanmean(thinned(form.transformed(values) - other)))
        if spread.spread_of(other, 5) * unit < spread.spread_of(errors, 5):
            return form
    return best


def _fit(
    values: Floats,
    usable: Floats,
    places: Records,
    clock: Clock,
    form: _Form,
    lookahead: bool,
    is_history: bool,
    masked: Bools | None = None,
) -> ChannelFit:
    if form.keeps_elapsed_time:
        places = places.copy()
        places["slot"] = elapsed_slots(places["slot"], places["absent"])
    states = np.zeros(1, CHANNEL)
    state, slots, seasonality = states[0], places["slot"], form.seasonality
    flat, state["slope"] = (
        (usable, 0) if len(form.modes) else _without_drift(form.transformed(usable), slots, seasonality)
    )
    flat = flat if masked is None else np.where(masked, np.nan, flat)
    season = fit_season(flat, slots, seasonality, lookahead, smooth=True)
    calendar, yearly, special = Calendar.fit(
        flat - season.held_out, slots, 0 if len(form.modes) else clock.day
    )
    usual = season.held_out + yearly + special
    left = flat - usual

    _set_bounds(state, values, form)
    state["period"], state["week"] = seasonality.length, 7 * clock.day * (seasonality.length == 7 * clock.day)
    state["is_calendar"] = seasonality.period > 0 and seasonality.period in (
        clock.day,
        7 * clock.day,
        clock.year,
    )
    state["modes"], state["mode_factors"], state["slot"] = max(len(form.modes), 1), 1, slots[0]
    if len(form.modes):
        modes = nearest_mode(usable, form.modes)
        state["levels"][: len(form.modes)], left = form.modes, left - form.modes[modes]
    state["smoothing"], residuals = _level_smoothing(left, seasonality)
    state["age"], state["recent_rows"] = state["smoothing"], max(state["smoothing"] / 16, 2)
    if len(form.modes):
        own = np.array([spread.spread_of(residuals[modes == k]) for k in range(len(form.modes))])
        state["mode_factors"][: len(own)] = factors = np.maximum(own / (own.max() or 1), 1 / 30)
        residuals = residuals / factors[modes]
    else:
        state["levels"][0] = quantiles(
            imputed(left)[: min(2 * int(state["smoothing"]), max(len(left) // 16, SHORTEST_SMOOTHING))], 0.5
        )[0]
    state["lowest"] = state["highest"] = state["levels"][0]

    unit = float(np.nanmean(usable)) + form.knee if form.knee else 1.0
    state["knots"], state["spreads"] = spread.by_level(residuals, usual, usable)
    beyond = usual - np.clip(usual, state["knots"][0], state["knots"][-1])
    spreads = np.interp(usual, state["knots"], state["spreads"]) + spread.OF_PEAK * np.abs(beyond)
    spreads = np.maximum(spreads, state["resolution"] / unit)
    state["cycle"] = cycle = max(seasonality.period or clock.day, 1)
    state["factors"], state["routines"] = spread.by_place(residuals, spreads, slots, cycle)
    parts = spread.part_of(slots, cycle)
    spreads *= state["factors"][parts]
    is_routine = (np.abs(residuals) > spread.LARGE * spreads) & (state["routines"] > 0)[parts]
    standard = residuals / np.maximum(spreads, state["routines"][parts])
    recent = np.nan_to_num(np.clip(standard, -4, 4))
    means = in_blocks(recent, min(2 * int(state["recent_rows"]) - 1, len(recent))).mean(axis=1)
    state["gate"] = GATE * max(
        1.5 * spread.spread_of(means) - 0.5 / np.sqrt(2 * state["recent_rows"] - 1),
        1 / np.sqrt(2 * state["recent_rows"] - 1),
    )

    effects = usual - season.table[slots % len(season.table)]
    deseasonalised = form.transformed(values) - usual
    expected, spreads, away, steps = follow_past(
        states, season.table, places, values, effects, deseasonalised, clock, is_history
    )
    excused = {"routine": is_routine} if is_routine.any() else {}
    if calendar.special:
        excused["calendar"] = special != 0
    return ChannelFit(states, season.table, seasonality, calendar, expected, spreads, away, steps, excused)


def _set_bounds(state: Records, values: Floats, form: _Form) -> None:
    """What the channel can be, and how finely it is known."""
    known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
    low, middle, high = quantiles(known, 0.03, 0.5, 0.97)
    least, most = float(known.min()), float(known.max())
    state["knee"], state["floor"] = form.knee, 0 if least >= 0 else -np.inf
    state["ceiling"] = next((top for top in (1, 100) if least >= 0 and 0.9 * top <= most <= top), np.inf)
    within = known - form.modes[nearest_mode(known, form.modes)] if len(form.modes) else known
    rounding = 1e-3 * (high - low), 1e-12 * abs(middle), 1e-30
    state["resolution"] = max(spread.resolution_of(within) / 2, *rounding)


def _level_smoothing(left: Floats, seasonality: Seasonality) -> tuple[int, Floats]:
    """The longest that predicts about as well as any, and what a level of so many rows leaves."""
    smoothing = max(seasonality.period, min(len(left) // 32, 256), SHORTEST_SMOOTHING)
    best = smoothing, left - running_level(left, smoothing // 2, 3, trailing=True)
    while (smoothing := 4 * smoothing) <= min(len(left) / 6, 4096):
        residuals = left - running_level(left, smoothing // 2, 3, trailing=True)
        if CLEARLY_BETTER**0.25 * spread.spread_of(residuals) > spread.spread_of(best[1]):
            break
        best = smoothing, residuals
    return best
