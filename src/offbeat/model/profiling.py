"""From a history to the profile that a monitor starts from."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.arrays import Bools, Floats, bridged, thinned
from offbeat.incidents import feed
from offbeat.incidents.channels import WAVEFORM
from offbeat.incidents.relations import relation_weights
from offbeat.incidents.texture import is_waveform, kind_of_noise, quantum_of, typical, usual_range
from offbeat.model.seasons import Season, learn_season, slots_a_day
from offbeat.monitor.clock import LARGEST
from offbeat.monitor.profile import Profile, microseconds
from offbeat.monitor.records import MOST_STATES, NO_TIME, ORDER, ROW, TRAITS, Records
from offbeat.rhythm.clocks import Clock, clocks
from offbeat.rhythm.cycles import OWN_CYCLE, words_for
from offbeat.series import Series, on_wall_clock

MOST_ROWS = 2**18
"""Of a longer history, only the end sets the cycles and limits."""
MONTH = 2_629_746_000_000
"""On average, in microseconds."""
ROWS_PER_WEIGHT = 15
"""A forecast looks back one row for so many rows of history."""
OUTLYING = 6.0
"""Rows that miss their forecast by this many typical misses are left out when it is fitted again."""


def learn_profile(series: Series) -> Profile:
    """From a series in which counters are rates already. The calibration is left to the caller."""
    series = _latest(series)
    fits = [(_seasons(series, clock), clock) for clock in clocks(series)]
    seasons, clock = min(fits, key=lambda fit: sum(np.log(season.misfit + 1e-300) for season in fit[0]))
    traits = np.zeros(len(seasons), TRAITS)
    traits["is_counter"] = [name in series.rates for name in series.channels]
    cycles = np.zeros((len(seasons), max(1, *(len(season.cycle) for season in seasons))))
    corrections, residuals = np.zeros(series.values.shape), []
    for k, season in enumerate(seasons):
        residuals.append(_learn_traits(traits[k], series.values[:, k], series.missing[:, k], season, clock))
        if period := len(season.cycle):
            cycles[k, :period] = season.cycle
            corrections[:, k] = season.held_out[clock.slots] - season.cycle[clock.slots % period]
    related, weights = relation_weights(np.array(residuals), traits["least"])
    relations = np.zeros((len(seasons) if len(related) else 0, len(seasons)))
    relations[related] = weights

    rows, step, origin = np.zeros(len(series), ROW), 0, NO_TIME
    rows["source"], rows["slot"], rows["time"] = np.arange(len(series)), clock.slots, NO_TIME
    if series.time is not None and series.step is not None:
        rows["time"], step = microseconds(series.time), max(int(series.step / np.timedelta64(1, "us")), 1)
        if clock.calendar and step > 0.9 * MONTH:
            step = round(step / MONTH) * MONTH
        rows["absent"][1:] = np.maximum(np.diff(rows["time"]) / step - 1, 0)
        rows["absent"][series.clock_skips] = 0
        if clock.calendar:
            wall = microseconds(on_wall_clock(series.time[-1:], series.zone))
            origin = int(wall[0] - clock.slots[-1] * step)
    is_regular = bool(step and np.mean(np.abs(np.diff(rows["time"]) / step - 1) < 0.1) > 0.5)
    learnt = rows, series.values, series.missing, traits, cycles, corrections, relations, np.empty(0)
    units = [series.units.get(name, "") for name in series.channels]
    rhythms = [_words(period, clock) if period else "" for period in traits["period"].tolist()]
    return Profile(series.channels, rhythms, step, is_regular, series.zone, origin, *learnt, units)


def _latest(series: Series) -> Series:
    first = max(len(series) - MOST_ROWS, 0)
    return replace(
        series,
        values=np.clip(series.values[first:], -LARGEST, LARGEST, order="C"),
        missing=series.missing[first:],
        time=None if series.time is None else series.time[first:],
        clock_skips=series.clock_skips[series.clock_skips > first] - first,
    )


def _seasons(series: Series, clock: Clock) -> list[Season]:
    found = []
    for values, missing in zip(series.values.T, series.missing.T, strict=True):
        known = missing if missing.all() else ~missing
        found.append(learn_season(values[known] - np.median(thinned(values)), clock.slots[known], clock))
    return found


def _learn_traits(traits: Records, values: Floats, missing: Bools, season: Season, clock: Clock) -> Floats:
    """Fill in the record, and give the channel's residuals."""
    known = values if missing.all() else values[~missing]
    ordered = np.sort(thinned(known))
    low, high, traits["least"] = usual_range(ordered)
    traits["centre"], traits["drift"] = np.median(thinned(values)), season.drift
    usual = traits["centre"] + season.drift * clock.slots + season.held_out[clock.slots]
    residuals = bridged(np.where(missing, np.nan, values - usual))
    if period := len(season.cycle):
        traits["period"], traits["is_calendar"] = period, _words(period, clock) != OWN_CYCLE
        traits["swing"] = np.ptp(np.quantile(season.cycle, [0.05, 0.95]))
    traits["change"] = typical(np.abs(np.diff(residuals))[~(missing[1:] | missing[:-1])])
    traits["quantum"] = quantum_of(ordered)
    traits["moves"] = 2 * np.count_nonzero(np.diff(known)) > len(known)
    is_independent, is_heavy = kind_of_noise(residuals)
    traits["is_heavy_noise"] = is_independent and is_heavy
    span = (WAVEFORM if is_waveform(values) else 1) * (high - low + traits["least"] + traits["quantum"])
    traits["span"] = np.inf if is_independent else span
    traits["states"] = _states(known)
    traits["forecast"] = _forecast(residuals)
    return residuals


def _words(period: int, clock: Clock) -> str:
    return words_for(period, clock.calendar, slots_a_day(clock))


def _states(values: Floats) -> Floats:
    """A switch's states, padded with NaN. Any other channel has none."""
    starts = np.concatenate([[0], np.flatnonzero(np.diff(values)) + 1])
    states = np.full(MOST_STATES, np.nan)
    if len(starts) > 2 * feed.VISITS and np.quantile(np.diff(starts), 0.25) >= feed.SHORTEST_STATE:
        seen, visits = np.unique(values[starts], return_counts=True)
        if len(seen) <= MOST_STATES and np.median(visits) >= feed.VISITS:
            states[: len(seen)] = seen
    return states


def _forecast(residuals: Floats) -> Floats:
    """The weights of the last rows, latest first, that best give the next. They add up to 1."""
    order = min(ORDER, max(len(residuals) // ROWS_PER_WEIGHT, 2))
    windows = sliding_window_view(residuals, order + 1)[:, ::-1]
    every = len(windows) // 4096 | 1
    rises = windows[::every] - windows[::every, 1:2]
    rises = rises / (np.abs(rises).max() or 1)
    wanted, given, used = rises[:, 0], rises[:, 2:], np.ones(len(rises), bool)
    for _ in range(3):
        products = given[used].T @ given[used]
        products += np.eye(order - 1) * (1e-6 * products.trace() / order + 1e-300)
        weights = np.linalg.solve(products, given[used].T @ wanted[used])
        misses = np.abs(wanted - given @ weights)
        # An outlier also spoils the windows that follow it.
        spoilt = (
            np.convolve(misses > OUTLYING * typical(misses), np.ones(order // every + 1))[: len(used)] > 0
        )
        if not spoilt.any() or spoilt.mean() > 0.7:
            break
        used = ~spoilt
    return np.pad([1 - weights.sum(), *weights], (0, ORDER - order))
