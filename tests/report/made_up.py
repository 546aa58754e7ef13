"""Findings with known incidents, so that a view's tests do not depend on any verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd

from offbeat.core.series import Series
from offbeat.engine.detection import Checked
from offbeat.engine.incidents.incident import Incident
from offbeat.engine.passes.bands import Bands
from offbeat.run.findings import Findings, Summary

START = np.datetime64("2025-03-03T00:00:00")
STEP = np.timedelta64(60, "s")


def checked(rows=2000, channels=("cpu", "memory"), spikes=(1200,), id=None, timed=True, zone=None):
    """Noise with one-row spikes to 99, which go to each channel in turn."""
    values = np.random.default_rng(0).normal(50, 1, (rows, len(channels)))
    scores, time = np.random.default_rng(1).random(rows), START + np.arange(rows) * STEP
    incidents = []
    for index, row in enumerate(spikes):
        name = channels[index % len(channels)]
        values[row, index % len(channels)], scores[row] = 99, 9
        moment = pd.Timestamp(time[row], tz="UTC").tz_convert(zone)
        at = moment.isoformat() if timed else row
        incidents.append(
            Incident(id, "spike", 2.0 + index, at, at, row, row, [name], 99.0, 50.0, f"{name} rose to 99")
        )
    order = np.arange(rows)
    clock = {"time": time, "step": STEP, "zone": zone} if timed else {}
    series = Series(values, list(channels), np.zeros(values.shape, bool), order, order, rows, id=id, **clock)
    reach = np.full(values.shape, 4.0)
    baseline = np.stack([values, 50 + 0 * reach, 50 - reach, 50 + reach])
    bands = Bands(id, list(channels), zone, order, order, baseline, np.zeros(rows, int))
    return Checked(series, scores, incidents, [(row, row + 1) for row in spikes], bands)


def wide(channels, rows=2000, **more):
    return checked(rows, [f"c{i}" for i in range(channels)], **more)


def with_pause(one, row, steps):
    """The rows from `row` on come so many steps later."""
    time = one.series.time + (np.arange(len(one.series)) >= row) * steps * STEP
    return replace(one, series=replace(one.series, time=time))


def findings(*parts, notes=(), unchecked=None, kept=None):
    """`kept` are the series whose values survived, as in a large fleet."""
    return Findings(
        incidents=[incident for part in parts for incident in part.incidents],
        scores=parts[0].scores,
        notes=list(notes),
        unchecked=unchecked or {},
        checked=list(kept or parts),
        summaries=[Summary.of(part) for part in parts],
    )
