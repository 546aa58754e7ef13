"""Counters only ever grow, so what can be wrong is their rate."""

from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, imputed
from offbeat.core.compiled import kernel
from offbeat.core.series import Series

RESETS = 0.002
"""A counter falls on no more than this share of its rows, or four times, and then to under half its value."""

READING = np.dtype(
    [
        ("is_counter", "i8"),
        ("total", "f8"),  # the last one, and when it was read, in steps
        ("when", "f8"),
        ("before", "f8"),  # the same from before it fell, until it is plain that it was reset
        ("when_before", "f8"),
        ("held", "f8"),  # the last known value or rate
    ]
)


def new_readings(is_counter: Any) -> Any:
    readings = np.zeros(len(is_counter), READING)
    readings["is_counter"], readings["total"], readings["before"] = is_counter, np.nan, np.nan
    return readings


@kernel
def rate_of(reading: Any, total: float, when: float) -> float:
    """The increase for each step; NaN at the start, at a reset, and where the meter dropped out."""
    if np.isnan(total):
        return total
    rate = (total - reading.total) / (when - reading.when)
    if total >= reading.before:  # it is back where it was, so it was never reset
        rate = (total - reading.before) / (when - reading.when_before)
    if total < reading.total and np.isnan(reading.before):
        reading.before, reading.when_before = reading.total, reading.when
    elif total > reading.total:
        reading.before = np.nan
    elif not np.isnan(reading.before):
        rate = np.nan
    reading.total, reading.when = total, when
    # Subtracting large totals leaves rounding error, which would pass for noise.
    grain = 2.0 ** np.ceil(np.log2(1e-13 * abs(total) + 1e-300))
    return np.rint(rate / grain) * grain if 0 <= rate < np.inf else np.nan


@kernel
def _rates(readings: Any, totals: Floats, whens: Floats) -> None:
    for row in range(len(totals)):
        totals[row] = rate_of(readings[0], totals[row], whens[row])


def as_rates(series: Series, counters: list[int] | None = None) -> tuple[Series, list[str]]:
    """The series with each counter replaced by its increase per step, and notes that say so."""
    if counters is None:
        growing = np.flatnonzero(2 * (series.values[1:] > series.values[:-1]).sum(axis=0) > len(series))
        counters = [k for k in growing.tolist() if is_counter(series.values[~series.missing[:, k], k])]
    if not counters:
        return series, []
    values, missing, notes = series.values.copy(), series.missing.copy(), []
    whens = np.arange(float(len(series)))
    if series.time is not None and series.step is not None:
        whens = (series.time - series.time[0]) / series.step
    for k in counters:
        rates = np.where(missing[:, k], np.nan, values[:, k])
        falls = int((np.diff(rates[~missing[:, k]]) < 0).sum())
        _rates(new_readings([True]), rates, whens)
        values[:, k], missing[:, k] = imputed(rates), np.isnan(rates)
        notes.append(f"{series.channels[k]} is a counter, so it was judged by its increase per row.")
        if falls:
            times = "once" if falls == 1 else f"{falls:,} times"
            notes.append(f"{series.channels[k]} was reset or dropped out {times}; that was not taken as use.")
    return replace(
        series, values=values, missing=missing, rates=[series.channels[k] for k in counters]
    ), notes


def is_counter(values: Floats) -> bool:
    falls = np.flatnonzero(values[1:] < values[:-1])
    rare = len(falls) <= max(min(4, len(values) // 25), 1, RESETS * len(values))
    return bool(rare and values.min() >= 0 and (values[falls + 1] < values[falls] / 2).all())
