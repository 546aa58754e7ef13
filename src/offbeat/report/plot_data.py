"""The numbers behind the page's plots, within a fixed size."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from offbeat.arrays import Floats
from offbeat.pipeline import Checked, Findings
from offbeat.report import axis, thinning
from offbeat.report.escaping import for_plotly, printable
from offbeat.report.figure import COLOURS, MOST_CHANNELS
from offbeat.report.wording import Entry

# With plotly's 5 MB, this keeps the page under 10 MB.
MOST_BYTES = 4_000_000
POINTS = 360_000
MOST_OVERVIEW_POINTS = 20_000
MOST_DETAIL_POINTS = 4000
FEWEST_POINTS = 24
# What is drawn beyond the series and channels that the listed incidents name.
MOST_SERIES = 100
MOST_LINES = 600
CHANNELS_PER_INCIDENT = 4


def drawn_series(findings: Findings, entries: list[Entry]) -> list[Checked]:
    """Those with a listed incident first."""
    troubled = dict.fromkeys(entry.checked for entry in entries)
    return list(troubled | dict.fromkeys(findings.checked))[: max(MOST_SERIES, len(troubled))]


def as_json(drawn: list[Checked], entries: list[Entry], names: dict[Checked, str]) -> str:
    """Safe to put inside a script element."""
    points = POINTS
    while True:
        lines = _all_series(drawn, entries, points)
        data = {"colours": COLOURS, "series": [{"id": names[one]} | lines[one] for one in drawn]}
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        if len(text) <= MOST_BYTES or points < POINTS / 10:
            return text
        points = int(points * 0.8 * MOST_BYTES / len(text))


def _all_series(drawn: list[Checked], entries: list[Entry], points: int) -> dict[Checked, dict[str, Any]]:
    own: dict[Checked, list[Entry]] = defaultdict(list)
    for entry in entries:
        own[entry.checked].append(entry)
    channels = {one: _channels(one, own[one], max(1, MOST_LINES // len(drawn))) for one in drawn}
    close_ups = sum(len(_blamed(entry)) + 1 for entry in entries)
    detail = int(np.clip(points // 2 // max(1, close_ups), FEWEST_POINTS, MOST_DETAIL_POINTS))
    lines = sum(len(names) + 1 for names in channels.values())
    overview = int(np.clip((points - detail * close_ups) // lines, FEWEST_POINTS, MOST_OVERVIEW_POINTS))
    return {one: _series(one, channels[one], own[one], overview, detail) for one in drawn}


def _blamed(entry: Entry) -> list[str]:
    return entry.incident.channels[:CHANNELS_PER_INCIDENT]


def _channels(checked: Checked, entries: list[Entry], most: int) -> list[str]:
    """Blamed ones first, by severity."""
    ranked = sorted(entries, key=lambda entry: -entry.incident.severity)
    blamed = dict.fromkeys(name for entry in ranked for name in _blamed(entry))
    return list(blamed | dict.fromkeys(checked.series.channels))[: max(most, len(blamed))]


def _series(
    checked: Checked, names: list[str], entries: list[Entry], overview: int, detail: int
) -> dict[str, Any]:
    series, x = checked.series, axis.coordinates(checked.series)
    wanted = set(names)
    columns = {name: column for column, name in enumerate(series.channels) if name in wanted}
    place = {name: index for index, name in enumerate(columns)}
    channels = []
    for name, column in columns.items():
        spans = [entry.span for entry in entries if name in _blamed(entry)]
        points = thinning.line(
            x, series.values[:, column], series.missing[:, column], overview, spans, detail
        )
        channels.append(_line(name, *points))
    spans, blank = [entry.span for entry in entries], np.asarray(series.missing.all(axis=1))
    return {
        "dates": axis.has_dates(series),
        "axisTitle": for_plotly(axis.title(series)),
        "range": [x.min(), x.max()],
        "thinned": len(series) > overview,
        "channelCount": len(series.channels),
        "channels": channels,
        "firstChannels": sorted(place[name] for name in names[:MOST_CHANNELS]),
        "score": _line("score", *thinning.line(x, checked.scores, blank, overview, spans, detail)),
        "incidents": [_incident(entry, x, place) for entry in entries],
    }


def _incident(entry: Entry, x: Floats, place: dict[str, int]) -> dict[str, Any]:
    incident, series, (start, stop) = entry.incident, entry.checked.series, entry.span
    shade = axis.shading(incident, series)
    # Enough on either side to see what is usual, and to see a day's rhythm beside a fault of hours.
    context = max(150, 3 * (stop - start))
    around = x[max(0, start - context) : stop + context]
    peak = None
    if incident.channels and incident.observed is not None and incident.expected is not None:
        values = series.values[start:stop, series.channels.index(incident.channels[0])]
        # `observed` may be a rate or a spread, which has no place on the channel's own axis.
        rows = np.flatnonzero(values == incident.observed)
        if len(rows) == 1:
            peak = {"x": x[start + rows[0]], "observed": incident.observed, "expected": incident.expected}
    return {
        "number": entry.number,
        "shade": shade,
        "view": [min(around.min(), shade[0]), max(around.max(), shade[1])],
        "channels": [place[name] for name in _blamed(entry)],
        "otherChannels": [place[name] for name in incident.channels[CHANNELS_PER_INCIDENT:] if name in place],
        "peak": peak,
    }


def _line(name: str, x: Floats, y: Floats) -> dict[str, Any]:
    """Short to write: steps between whole milliseconds or rows, and only the digits that a plot can use."""
    steps = np.diff(np.round(x).astype(np.int64), prepend=0)
    low, high = np.nanquantile(y, [0.25, 0.75], method="nearest")
    size = max(abs(low), abs(high))
    digits = min(17, 6 + int(np.log10(size / (high - low)))) if high > low else 12
    values = [None if value != value else float(f"{value:.{digits}g}") for value in y.tolist()]
    return {"name": printable(name), "label": for_plotly(name), "steps": steps.tolist(), "y": values}
