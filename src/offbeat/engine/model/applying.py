"""Check a whole series against a model, as a monitor would."""

from dataclasses import replace

import numpy as np

from offbeat.core.arrays import imputed
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.core.series import Series, microseconds
from offbeat.detectors.trailing import Rescoring
from offbeat.engine.detection import Checked, follow, rows_to_check
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.options import Options
from offbeat.engine.passes.online import OnlinePass
from offbeat.engine.rows.counters import as_rates
from offbeat.engine.rows.rows import join_history
from offbeat.io.feed.matching import NO_TIMES, other_unit, positions, require_step
from offbeat.io.tables.units import in_unit


def check_against(
    series: Series, part: SeriesModel, options: Options
) -> tuple[Checked, list[str], dict[str, str]]:
    """The outcome, its notes, and for each channel that could not be checked, its name and why."""
    if not len(series):
        raise InputError("There are no values to check.")
    series, notes = _like_history(series, part.history)
    if series.missing.all():
        raise InputError("There are no values to check; a counter needs two.")
    evidence = part.detector.explain(series.values)
    evidence.require_scores(len(series))

    history = part.rows(series.id, options.occasions)
    wall_zone = series.zone and (part.history.zone or series.zone)
    rows, describer = rows_to_check(replace(series, zone=wall_zone), part.clock, options, len(history))
    if series.time is None or not part.clock.width:
        rows.places["slot"] += history.places["slot"][-1] + 1
    join_history(rows.places, history.places[-1], part.clock)
    online = OnlinePass(history, part.clock, describer, part.scorer)
    if isinstance(scorer := online.scorer, Rescoring):  # far quicker than a call for every few rows
        scores = scorer.look_back(series.values)
        rows.places["score"], rows.places["suspect"] = scores.max(axis=1), scores.argmax(axis=1)
        online = OnlinePass(history, part.clock, describer, None)
    checked, more = follow(series, online, rows, evidence.scores)
    blank = [name for name, column in zip(series.channels, series.missing.T, strict=True) if column.all()]
    return checked, [*notes, *evidence.notes, *more], dict.fromkeys(blank, "It has no values.")


def _like_history(series: Series, history: Series) -> tuple[Series, list[str]]:
    """With the history's channels, units and step."""
    notes = []
    if series.time is not None:
        require_step(history, microseconds(series.time))
    elif history.step is not None:
        notes.append(NO_TIMES)
    given = [*series.channels, *series.blank_channels]
    places = positions(history.channels, given)
    if unknown := [name for place, name in enumerate(series.channels) if place not in places]:
        notes.append(f"Did not check {listed(unknown)}, which the model has not learnt.")
    blank = np.full((len(series), len(series.blank_channels)), np.nan)
    values = np.hstack([np.where(series.missing, np.nan, series.values), blank]).take(places, axis=1)
    for k, place in enumerate(places):
        unit, target = series.units.get(name := given[place], ""), history.units.get(history.channels[k], "")
        if unit == target or name in series.blank_channels:
            continue
        if (converted := in_unit(values[:, k], unit, target)) is None:
            raise InputError(f"Column {other_unit(name, unit, target)}")
        values[:, k] = converted
        if target:
            notes.append(f"Judged {quoted(name)} in the history's unit, {quoted(target)}.")
    step = series.step if history.step is None or series.time is None else history.step
    series = replace(
        series,
        values=values,
        missing=np.isnan(values),
        channels=history.channels,
        units=history.units,
        step=step,
    )
    series, _ = as_rates(series, [history.channels.index(name) for name in history.rates])
    values = np.where(series.missing.all(axis=0), history.values[-1], series.values)
    return replace(series, values=np.column_stack([imputed(column) for column in values.T])), notes
