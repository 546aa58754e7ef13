"""Check an aggregated series: its total, the segments behind each incident, and those lost in the total."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from offbeat.core.arrays import Bools, imputed
from offbeat.core.errors import InputError
from offbeat.core.events import Events
from offbeat.core.series import Series
from offbeat.detectors import registry
from offbeat.engine import detection
from offbeat.engine.baseline.denominators import beyond_chance, steadied
from offbeat.engine.detection import Checked
from offbeat.engine.incidents.incident import Incident, Kind, Segment
from offbeat.engine.incidents.reasons import relative_size, two_numbers
from offbeat.engine.options import Options
from offbeat.engine.rows.rows import FEWEST_ROWS
from offbeat.engine.segments.cube import Cube
from offbeat.engine.segments.hidden import suspects
from offbeat.engine.segments.search import Where, members

FEWEST_EVENTS = 8
"""A rise in fewer of a log's rows is a few odd rows, and no fault of their segment."""

Verdict = tuple[Checked, list[str], dict[str, str]]
Check = Callable[[Series], Verdict]
Found = tuple[tuple[int, int], Incident]


def check_aggregated(series: Series, check: Check, options: Options) -> Verdict:
    """As `check`. A model knows only the total, so a segment is always checked against its own rows."""
    assert series.events is not None
    checked, notes, unchecked = _check_steadied(series, check, options)
    found = list(zip(checked.spans, checked.incidents, strict=True))
    # Where the rows stop, the count's fall says it, and the mean's gap would only repeat that.
    falls = [range(*span) for span, one in found if one.kind != "gap" and one.observed == 0]
    found = [(span, one) for span, one in found if one.kind != "gap" or all(span[0] not in f for f in falls)]
    if series.events.dimensions:
        cube, faulty = Cube(series, series.events), np.zeros(len(series), bool)
        for span in checked.spans:
            faulty[slice(*span)] = True
        found = [(span, _explained(cube, checked, span, one, faulty)) for span, one in found]
        if len(series) < FEWEST_ROWS:
            notes.append(
                f"Checked only the total, since a segment needs {FEWEST_ROWS} buckets to be checked."
            )
        else:
            for channel in series.channels:
                found += _lost_in_the_total(cube, channel, found, faulty, options)
    found.sort(key=lambda one: one[0])
    incidents, spans = [_with_rows(series, *one) for one in found], [span for span, _ in found]
    shown, by = replace(checked.series, events=None), tuple(series.events.dimensions)
    return replace(checked, series=shown, incidents=incidents, spans=spans, by=by), notes, unchecked


def _check_steadied(series: Series, check: Check, options: Options) -> Verdict:
    """Means and ratios are judged by their denominators, and then shown as they were."""
    judged, factors = steadied(series)
    checked, notes, unchecked = check(judged)
    channels, values, bands = checked.series.channels, checked.series.values.copy(), checked.bands.values
    for name in factors.keys() & set(channels) - set(checked.series.rates):
        k, raw = channels.index(name), series.values[:, series.channels.index(name)]
        values[:, k], bands[0, :, k] = raw, np.where(checked.series.missing[:, k], np.nan, raw)
        bands[2:, :, k] = bands[1, :, k] + (bands[2:, :, k] - bands[1, :, k]) * factors[name]
        bands[2:, :, k] = bands[2:, :, k].clip(0 if raw.min() >= 0 else None, 1 if raw.max() <= 1 else np.inf)
    incidents, spans = [], []
    for one, span in zip(checked.incidents, checked.spans, strict=True):
        most = max(
            beyond_chance(series, name, span, bands[1, :, channels.index(name)]) for name in one.channels
        )
        severity = (
            one.severity if one.kind == "gap" else min(one.severity, round(most / options.threshold, 2))
        )
        if severity >= 1:
            incidents.append(replace(one, severity=severity))
            spans.append(span)
    shown = replace(checked.series, values=values)
    return replace(checked, series=shown, incidents=incidents, spans=spans), notes, unchecked


def _sign(incident: Incident) -> int:
    if incident.observed is None or incident.expected is None or incident.kind == "pattern":
        return 0
    return int(np.sign(incident.observed - incident.expected))


def _explained(
    cube: Cube, checked: Checked, span: tuple[int, int], incident: Incident, faulty: Bools
) -> Incident:
    channel = incident.channels[0]
    if incident.kind == "gap" or channel not in cube.series.channels:
        return replace(incident, segments=[])
    usual = checked.expected[:, checked.series.channels.index(channel)]
    why = cube.explain(channel, span, faulty, _sign(incident), usual)
    words = why.words if why else "there are too few other rows to tell in which segments"
    return replace(incident, segments=why.segments if why else [], reason=f"{incident.reason}; {words}")


def _lost_in_the_total(
    cube: Cube, channel: str, known: list[Found], faulty: Bools, options: Options
) -> list[Found]:
    """The incidents of suspect segments, where the search agrees that they are not the whole's."""
    found: list[Found] = []
    for where in suspects(cube, channel, faulty):
        for span, incident in _incidents_of(cube, channel, where, options):
            is_new = 2 * faulty[slice(*span)].sum() < span[1] - span[0]
            why = cube.explain(channel, span, faulty, tries=len(faulty)) if is_new else None
            named = cube.named(where)
            if not why or not any(
                all(named.get(k, v) == v for k, v in s.where.items()) for s in why.segments
            ):
                continue
            faulty[slice(*span)] = True
            nearby = [one for (start, stop), one in known + found if start <= span[1] and span[0] <= stop]
            told = [segment.where for one in nearby for segment in one.segments or ()]
            if any(segment.where not in told for segment in why.segments):
                found.append((span, _of_segments(incident, why.segments, span[1] - span[0])))
    return found


def _of_segments(incident: Incident, segments: list[Segment], rows: int) -> Incident:
    """In the numbers of the first segment, which may not be the one that was checked."""
    first, *others = segments
    seen, usual = two_numbers(first.observed, first.expected)
    way = ("rose" if first.observed > first.expected else "fell") + relative_size(
        first.observed, first.expected
    )
    over = f" over {rows:,} buckets" * (rows > 1)
    reason = f"{incident.channels[0]} for {first} {way} to {seen}{over}, where about {usual} is usual"
    reason += "".join(f"; {other} was also affected" for other in others)
    kind: Kind = "spike" if first.observed > first.expected else "dip"
    kind = incident.kind if incident.kind == "level_shift" and rows > 1 else kind
    incident = replace(incident, kind=kind, observed=first.observed, expected=first.expected)
    return replace(incident, reason=reason, segments=segments)


def _incidents_of(cube: Cube, channel: str, where: Where, options: Options) -> Iterator[Found]:
    total, own = cube.series, np.flatnonzero(members(cube.codes, where)[cube.leaves])
    measure, rows = cube.events.measures[channel][own], total.row_of_input[own]
    values = np.where(total.missing[:, total.channels.index(channel)], np.nan, measure.by(rows, len(total)))
    series = replace(
        total,
        values=imputed(values)[:, None],
        channels=[channel],
        missing=np.isnan(values)[:, None],
        input_rows=total.input_rows[own],
        row_of_input=rows,
        events=Events({channel: measure}, {}, {}, {channel: values}),
    )
    # The search will confirm what is found, so the engine may be generous.
    scorer, generous = registry.detector(registry.DEFAULT), replace(options, sensitivity="high")
    try:
        checked = _check_steadied(
            series, partial(detection.check, scorer=scorer, options=generous), generous
        )[0]
    except InputError:  # it has too few values of its own
        return
    counts = np.bincount(rows, minlength=len(total))
    is_table = counts.var() < 0.3 * counts.mean()
    for span, one in zip(checked.spans, checked.incidents, strict=True):
        is_outlier = not is_table and _sign(one) >= 0 and counts[slice(*span)].sum() < FEWEST_EVENTS
        if one.kind != "gap" and not is_outlier and one.severity >= options.threshold:
            yield span, replace(one, severity=round(one.severity / options.threshold, 2))


def _with_rows(series: Series, span: tuple[int, int], incident: Incident) -> Incident:
    """The first and last input rows in its buckets, or if those are empty, the rows on either side."""
    rows, sources = series.row_of_input, series.input_rows
    if len(inside := sources[(rows >= span[0]) & (rows < span[1])]):
        return replace(incident, start_row=int(inside[0]), end_row=int(inside[-1]))
    before, after = (
        rows[rows < span[0]].max(initial=rows.min()),
        rows[rows >= span[1]].min(initial=rows.max()),
    )
    return replace(
        incident, start_row=int(sources[rows == before][-1]), end_row=int(sources[rows == after][0])
    )
