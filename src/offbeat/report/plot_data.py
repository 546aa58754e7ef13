"""The numbers behind the page's plots, within a fixed size."""

import base64
import json
import zlib
from collections import defaultdict
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, thinned
from offbeat.core.escaping import for_plotly, printable
from offbeat.core.series import Series
from offbeat.engine.detection import Checked
from offbeat.engine.incidents.incident import Incident
from offbeat.report import axis, channel_map, wording
from offbeat.report.lines import MOST_CHANNELS, Line, Lines
from offbeat.report.wording import ListedIncident
from offbeat.run.findings import Findings

POINTS = 360_000
MOST_OVERVIEW_POINTS = 20_000
MOST_DETAIL_POINTS = 4000
FEWEST_POINTS = 24
CELLS_PER_POINT = 8
"""A cell of the map takes this much less room than a point of a line."""
MOST_MAP_CELLS = 4000
MOST_DETAIL_CELLS = 320
# What is drawn beyond the series and channels that the listed incidents name.
MOST_SERIES = 100
MOST_LINES = 1000
CHANNELS_PER_INCIDENT = 4
CHANNELS_UNDER_MAP = 3
MOST_UNLISTED = 5000
"""Incidents that are shaded although the list has no room for them."""


def drawn_series(findings: Findings, entries: list[ListedIncident]) -> list[Checked]:
    """Those with a listed incident first, of the series whose values were kept."""
    kept = {one.series.id: one for one in findings.checked}
    troubled = dict.fromkeys(kept[entry.summary.id] for entry in entries if entry.summary.id in kept)
    others = dict.fromkeys(sorted(findings.checked, key=wording.worst_severity, reverse=True))
    return list(troubled | others)[: max(MOST_SERIES, len(troubled))]


def packed(data: Any) -> str:
    """As compressed JSON in Base64, which can hold nothing that would end a script element."""
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 2)).decode()


def packed_series(
    findings: Findings, drawn: list[Checked], entries: list[ListedIncident], most_bytes: int
) -> list[str]:
    """One text for each series, which the page unpacks only when that series is shown."""
    own: dict[str | None, list[ListedIncident]] = defaultdict(list)
    for entry in entries:
        own[entry.summary.id].append(entry)
    shares = _channels_of_each(drawn)
    lines, unlisted = sum(shares) + len(drawn), MOST_UNLISTED // len(drawn)
    close_ups = sum(len(_blamed(entry)) + 1 for one in drawn for entry in own[one.series.id])
    points = POINTS
    while True:
        detail = int(np.clip(points // 2 // max(1, close_ups), FEWEST_POINTS, MOST_DETAIL_POINTS))
        overview = int(np.clip((points - detail * close_ups) // lines, FEWEST_POINTS, MOST_OVERVIEW_POINTS))
        texts = [
            packed(_series(findings, Lines(one, overview, detail), own[one.series.id], share, unlisted))
            for one, share in zip(drawn, shares, strict=True)
        ]
        size = sum(map(len, texts))
        if size <= most_bytes or points < POINTS / 10:
            return texts
        points = int(points * 0.8 * most_bytes / size)


def _channels_of_each(drawn: list[Checked]) -> list[int]:
    """Enough for a map while the lines last, so that the worst series of a wide fleet are whole."""
    share = max(MOST_LINES // len(drawn), channel_map.MOST_ROWS)
    wanted = np.minimum([len(one.series.channels) for one in drawn], share)
    return np.where(np.cumsum(wanted) <= MOST_LINES, wanted, 1).tolist()


def _blamed(entry: ListedIncident) -> list[str]:
    return entry.incident.channels[:CHANNELS_PER_INCIDENT]


def _series(
    findings: Findings, lines: Lines, entries: list[ListedIncident], most_channels: int, most_unlisted: int
) -> dict[str, Any]:
    checked, series = lines.checked, lines.checked.series
    unchecked = wording.unchecked_channels(findings, series)
    column_of = {name: column for column, name in enumerate(series.channels)}
    ranked = sorted(entries, key=lambda entry: -entry.incident.severity)
    leading = [name for entry in ranked for name in entry.incident.channels[:1]]
    blamed = dict.fromkeys(column_of[name] for name in leading + [n for e in ranked for n in _blamed(e)])

    whole, order = None, list(blamed | dict.fromkeys(column_of.values()))
    if most_channels > MOST_CHANNELS:
        cells = min(MOST_MAP_CELLS, lines.points * CELLS_PER_POINT // 2)
        close_ups = [lines.surroundings(entry.span) for entry in entries]
        detail = min(MOST_DETAIL_CELLS, lines.points * CELLS_PER_POINT // 2 // max(1, len(entries)))
        whole = channel_map.build(checked, unchecked, cells, close_ups, detail)
        order = channel_map.by_interest(whole.codes, blamed)
    order = order[: max(most_channels, len(blamed))]
    columns = sorted(order)
    place = {series.channels[column]: index for index, column in enumerate(columns)}

    channels = []
    for name in place:
        spans = [entry.span for entry in entries if name in _blamed(entry)]
        line = lines.channel(column_of[name], spans, name not in unchecked)
        channels.append(_line(name, line))
    first = order[: CHANNELS_UNDER_MAP if whole else MOST_CHANNELS]
    listed = {entry.index for entry in entries}
    unlisted = [incident for index, incident in enumerate(checked.incidents) if index not in listed]
    unlisted = sorted(unlisted, key=lambda incident: -incident.severity)[:most_unlisted]
    return {
        "dates": axis.has_dates(series),
        "axisTitle": for_plotly(axis.title(series)),
        "range": [lines.x.min(), lines.x.max()],
        "thinned": len(series) > lines.points,
        "channelCount": len(series.channels),
        "channels": channels,
        "firstChannels": sorted(place[series.channels[column]] for column in first),
        "score": _line("score", lines.score([entry.span for entry in entries])),
        "incidents": [_incident(entry, lines, place) for entry in entries]
        + [_marks(incident, series, place) for incident in unlisted],
        "map": whole
        and {
            "edges": np.diff(whole.edges, prepend=0).tolist(),
            "rows": [row.tobytes().decode() for row in whole.codes[columns] + ord("a")],
        },
    }


def _marks(incident: Incident, series: Series, place: dict[str, int]) -> dict[str, Any]:
    first, others = incident.channels[:CHANNELS_PER_INCIDENT], incident.channels[CHANNELS_PER_INCIDENT:]
    return {
        "shade": axis.shading(incident, series),
        "channels": [place[name] for name in first if name in place],
        "otherChannels": [place[name] for name in others if name in place],
    }


def _incident(entry: ListedIncident, lines: Lines, place: dict[str, int]) -> dict[str, Any]:
    checked, x = lines.checked, lines.x
    incident, series, (start, stop) = entry.incident, checked.series, entry.span
    marks, around = _marks(incident, series, place), x[slice(*lines.surroundings(entry.span))]
    peak = None
    if incident.channels and incident.observed is not None and incident.expected is not None:
        column = series.channels.index(incident.channels[0])
        # `observed` may be a rate or a spread, which has no place on the channel's own axis.
        rows = start + np.flatnonzero(series.values[start:stop, column] == incident.observed)
        if len(rows):
            row = rows[np.abs(checked.expected[rows, column] - incident.expected).argmin()]
            peak = {"x": x[row], "observed": incident.observed, "expected": incident.expected}
    view = [min(around.min(), marks["shade"][0]), max(around.max(), marks["shade"][1])]
    return marks | {"number": entry.number, "view": view, "peak": peak}


def _line(name: str, line: Line) -> dict[str, Any]:
    """Short to write: steps between whole milliseconds or rows, and only the digits that a plot can use."""
    seen = np.sort(thinned(line.y[~np.isnan(line.y)]))
    low, high = seen[[len(seen) // 4, -1 - len(seen) // 4]] if len(seen) else (0, 0)
    digits = min(17, 6 + int(np.log10(max(abs(low), abs(high)) / (high - low)))) if high > low else 12
    return {
        "name": printable(name),
        "label": for_plotly(name),
        "remark": line.remark,
        "steps": np.diff(np.round(line.x).astype(np.int64), prepend=0).tolist(),
        "y": _numbers(line.y, digits),
        "expected": None if line.expected is None else _numbers(line.expected, digits - 2),
        "blanks": line.blanks.tolist(),
    }


def _numbers(values: Floats, digits: int) -> str:
    """One format call is several times as fast as rounding each and then writing JSON."""
    return f"%.{digits}g," * len(values) % tuple(values.tolist())
