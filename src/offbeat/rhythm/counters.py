"""Counters only ever grow, so what can be wrong is their rate."""

from dataclasses import replace

import numpy as np

from offbeat.arrays import Floats, bridged
from offbeat.series import Series

RESETS = 0.002
"""A counter falls on no more than this share of its rows, or once, and then to under half its value."""


def as_rates(series: Series) -> tuple[Series, list[str]]:
    """The series with each counter replaced by its increase per step, and a note that says so."""
    growing = np.flatnonzero(2 * (series.values[1:] > series.values[:-1]).sum(axis=0) > len(series))
    counters = [k for k in growing.tolist() if is_counter(series.values[~series.missing[:, k], k])]
    if not counters:
        return series, []
    values, missing, notes = series.values.copy(), series.missing.copy(), []
    steps = 1 if series.time is None or series.step is None else np.diff(series.time) / series.step
    for k in counters:
        increase = np.diff(values[:, k]) / steps
        rate = bridged(np.where(increase < 0, np.nan, increase))
        # Subtracting large totals leaves rounding error, which would pass for noise.
        grain = 2.0 ** np.ceil(np.log2(1e-13 * values[:, k].max()))
        values[:, k] = np.rint(np.concatenate([rate[:1], rate]) / grain) * grain
        if len(counters) < len(series.channels):  # a filled-in rate must not be held against the others
            missing[:, k] |= np.concatenate([[True], increase < 0])
        notes.append(f"{series.channels[k]} is a counter, so it was judged by its increase per row.")
    return replace(
        series, values=values, missing=missing, rates=[series.channels[k] for k in counters]
    ), notes


def is_counter(values: Floats) -> bool:
    falls = np.flatnonzero(values[1:] < values[:-1])
    rare = len(falls) <= max(1, RESETS * len(values))
    return bool(rare and values.min() >= 0 and (values[falls + 1] < values[falls] / 2).all())
