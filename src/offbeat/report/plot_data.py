"""The numbers behind the page's plots, within a fixed size."""

from collections import defaultdict
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, runs, thinned
from offbeat.core.escaping import for_plotly, printable
from offbeat.core.series import Series
from offbeat.engine.detection import Checked
from offbeat.engine.incidents import reasons
from offbeat.engine.incidents.incident import Incident
from offbeat.engine.rows.rows import HOLIDAY, PLANNED
from offbeat.report import axis, channel_map, listing, wording
from offbeat.report.lines import MOST_CHANNELS, Line, Lines, Shared
from offbeat.report.packing import ALL_DIGITS, Numbers, packed
from offbeat.report.wording import ListedIncident
from offbeat.run.findings import Findings

POINTS = 360_000
MOST_OVERVIEW_POINTS = 20_000
MOST_DETAIL_POINTS = 4000
FEWEST_POINTS = 24
WIDEST_MARGIN = 150
MOST_OCCASIONS = 1000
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
    spans = [[entry.span for entry in own[one.series.id]] for one in drawn]
    points = POINTS
    while True:
        most, margin, shared = _shared_room(spans, shares, points // 3)
        detail = int(np.clip((points - shared) // 2 // max(1, close_ups), FEWEST_POINTS, MOST_DETAIL_POINTS))
        rest = points - shared - detail * close_ups
        overview = int(np.clip(rest // lines, FEWEST_POINTS, MOST_OVERVIEW_POINTS))
        texts = []
        for one, share, its_spans in zip(drawn, shares, spans, strict=True):
            its_lines = Lines(one, overview, detail, Shared(its_spans, most, margin))
            texts.append(packed(_series(findings, its_lines, own[one.series.id], share, unlisted)))
        size = sum(map(len, texts))
        if size <= most_bytes or points < POINTS / 10:
            return texts
        points = int(points * 0.8 * most_bytes / size)


def _channels_of_each(drawn: list[Checked]) -> list[int]:
    """Enough for a map while the lines last, so that the worst series of a wide fleet are whole."""
    share = max(MOST_LINES // len(drawn), channel_map.MOST_ROWS)
    wanted = np.minimum([len(one.series.channels) for one in drawn], share)
    return np.where(np.cumsum(wanted) <= MOST_LINES, wanted, 1).tolist()


def _shared_room(
    spans: list[list[tuple[int, int]]], channels: list[int], points: int
) -> tuple[int, int, int]:
    """`Shared.most` and `Shared.margin` for each series' spans in all its lines, and the `points` used."""
    lengths = np.array([stop - start for own in spans for start, stop in own], int)
    lines = np.repeat(np.add(channels, 1), [len(own) for own in spans])
    most = MOST_DETAIL_POINTS
    while (used := int(lines @ np.minimum(lengths, most))) > points:
        most = most * 3 // 4
    sides = 2 * int(lines.sum())
    margin = min(WIDEST_MARGIN, (points - used) // max(1, 2 * sides))
    return most, margin, used + margin * sides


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
    listed = {entry.index for entry in entries if entry.incident.severity >= 1}
    unlisted = [incident for index, incident in enumerate(checked.incidents) if index not in listed]
    unlisted = sorted(unlisted, key=lambda incident: -incident.severity)[:most_unlisted]
    unlisted += [miss for miss in checked.near_misses if all(miss != entry.incident for entry in entries)]
    return {
        "dates": axis.has_dates(series),
        "axisTitle": for_plotly(axis.title(series)),
        "range": [lines.x.min(), lines.x.max()],
        "occasions": {"holiday": _periods(lines, HOLIDAY), "planned": _periods(lines, PLANNED)},
        "thinned": len(series) > lines.points,
        "channelCount": len(series.channels),
        "channels": channels,
        "firstChannels": sorted(place[series.channels[column]] for column in first),
        "score": _line("score", lines.score([entry.span for entry in entries])),
        "incidents": [_incident(entry, lines, place) for entry in entries]
        + [_marks(incident, series, place) for incident in unlisted],
        "map": whole
        and {
            "edges": Numbers(np.diff(whole.edges, prepend=0)),
            "rows": [row.tobytes().decode() for row in whole.codes[columns] + ord("a")],
        },
    }


def _periods(lines: Lines, occasion: int) -> list[list[float]]:
    """From the first row of each to the row that follows it."""
    starts, stops = runs(lines.checked.bands.occasions == occasion)
    return lines.x[np.c_[starts, np.minimum(stops, len(lines.x) - 1)][:MOST_OCCASIONS]].tolist()


def _marks(incident: Incident, series: Series, place: dict[str, int]) -> dict[str, Any]:
    first, others = incident.channels[:CHANNELS_PER_INCIDENT], incident.channels[CHANNELS_PER_INCIDENT:]
    return {
        "severity": incident.severity,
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
    own = {"place": listing.address(entry), "number": entry.number, "view": view, "peak": peak}
    return marks | own | {"isWhole": lines.shared.is_whole(entry.span)}


def _line(name: str, line: Line) -> dict[str, Any]:
    """Short to pack: steps between whole milliseconds or rows, and the band as its reach on either side."""
    seen, baseline = line.y[~np.isnan(line.y)], line.baseline
    digits, are_counts = _digits(seen), (np.round(seen) == seen).all()
    return {
        "name": printable(name),
        "label": printable(reasons.channel(name)),
        "remark": line.remark,
        "steps": Numbers(np.diff(np.round(line.x), prepend=0)),
        "y": Numbers(line.y, ALL_DIGITS if are_counts else digits),
        "expected": None if baseline is None else Numbers(baseline[0], digits - 2),
        "reach": None if baseline is None else Numbers(np.abs(baseline[1:] - baseline[0]).ravel(), 3),
        "blanks": line.blanks.tolist(),
    }


def _digits(values: Floats) -> int:
    """Enough to give six of the differences between usual values."""
    seen = np.sort(thinned(values))
    low, high = seen[[len(seen) // 4, -1 - len(seen) // 4]] if len(seen) else (0, 0)
    return min(ALL_DIGITS, 6 + int(np.log10(max(abs(low), abs(high)) / (high - low)))) if high > low else 12
