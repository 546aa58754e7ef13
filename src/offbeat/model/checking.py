"""Check a whole series against a model, as a monitor would."""

from dataclasses import fields, replace

import numpy as np

from offbeat.arrays import Floats, bridged
from offbeat.checking import Checked
from offbeat.errors import InputError
from offbeat.incidents import Incident, Options, wording
from offbeat.io.units import in_unit
from offbeat.io.wording import listed, quoted
from offbeat.monitor.matching import NO_TIMES, other_unit, positions, require_step
from offbeat.monitor.profile import Part, microseconds
from offbeat.monitor.records import NO_TIME
from offbeat.monitor.tracker import Tracker
from offbeat.series import Series


def check(series: Series, part: Part, options: Options) -> tuple[Checked, list[str], dict[str, str]]:
    """The outcome, its notes, and for each channel that could not be checked, its name and why."""
    profile, notes = part.profile, []
    if not len(series):
        raise InputError("There are no values to check.")
    times = np.full(len(series), NO_TIME) if series.time is None else microseconds(series.time)
    if series.time is not None:
        require_step(profile, times)
    elif profile.step:
        notes.append(NO_TIMES)
    given = [*series.channels, *series.blank_channels]
    places = positions(profile.channels, given)
    if unknown := [name for place, name in enumerate(series.channels) if place not in places]:
        notes.append(f"Did not check {listed(unknown)}, which the model has not learnt.")
    later = _values(series).take(places, axis=1)
    for k, (place, target) in enumerate(zip(places, profile.units, strict=True)):
        unit = series.units.get(name := given[place], "")
        if unit == target or name in series.blank_channels:
            continue
        if (converted := in_unit(later[:, k], unit, target)) is None:
            raise InputError(f"Column {other_unit(name, unit, target)}")
        later[:, k] = converted
        if target:
            notes.append(f"Judged {quoted(name)} in the history's unit, {quoted(target)}.")
    tracker = Tracker(part, series.id, options)
    tracker.expect(series.time is not None, series.zone)
    events, spans, rates, expected = tracker.look_back(later, times, wording.source_rows(series))

    missing = np.isnan(rates)
    if missing.all():
        raise InputError("There are no values to check; a counter needs two.")
    values = np.column_stack([bridged(column) for column in np.where(missing.all(axis=0), expected, rates).T])
    counters = [
        name for name, counter in zip(profile.channels, profile.traits["is_counter"], strict=True) if counter
    ]
    units = {name: unit for name, unit in zip(profile.channels, profile.units, strict=True) if unit}
    judged = replace(
        series, units=units, values=values, missing=missing, channels=profile.channels, rates=counters
    )
    evidence = part.detector.explain(values)
    evidence.require_scores(len(values))
    incidents = [Incident(*(getattr(event, field.name) for field in fields(Incident))) for event in events]
    blank = [profile.channels[k] for k in np.flatnonzero(missing.all(axis=0))]
    checked = Checked(judged, evidence.scores, incidents, spans, expected)
    return checked, notes + list(evidence.notes), dict.fromkeys(blank, "It has no values.")


def _values(series: Series) -> Floats:
    """Its channels and then its blank ones, with NaN where they are missing."""
    blank = np.full((len(series), len(series.blank_channels)), np.nan)
    return np.hstack([np.where(series.missing, np.nan, series.values), blank])
