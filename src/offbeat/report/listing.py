"""The page's list of incidents and near misses, and what its filters and its CSV need of each."""

from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.core.escaping import printable
from offbeat.engine.detection import Checked
from offbeat.engine.incidents.incident import Incident
from offbeat.report import coinciding, tables
from offbeat.report.overview import Timeline
from offbeat.report.wording import ListedIncident
from offbeat.run.findings import Findings


def address(entry: ListedIncident) -> str:
    return f"{'incident' if entry.incident.severity >= 1 else 'near-miss'}-{entry.number}"


def together(findings: Findings, entries: list[ListedIncident]) -> list[coinciding.Group]:
    """The groups of incidents that coincide across series, as far as their worst is listed."""
    listed = {entry.number for entry in entries}
    groups = coinciding.groups(findings) if len(findings.summaries) > 1 else []
    return [group for group in groups if len(group.series) > 1 and group.lead.number in listed]


def near_misses(findings: Findings, drawn: list[Checked]) -> list[ListedIncident]:
    """Each as the only incident of its series, so that it is worded and plotted as incidents are."""
    owners, kept = {one.id: one for one in findings.summaries}, {one.series.id: one for one in drawn}
    return [
        ListedIncident(
            number,
            replace(owners[miss.series], incidents=[miss], spans=[_span(miss, kept.get(miss.series))]),
            0,
        )
        for number, miss in enumerate(findings.near_misses, 1)
    ]


def _span(miss: Incident, checked: Checked | None) -> tuple[int, int]:
    if checked is None:
        return miss.start_row, miss.end_row + 1
    series = checked.series
    rows = series.row_of_input[np.isin(series.input_rows, [miss.start_row, miss.end_row])]
    return int(rows.min()), int(rows.max()) + 1


def page_data(
    findings: Findings,
    entries: list[ListedIncident],
    misses: list[ListedIncident],
    places: dict[str | None, int],
    timeline: Timeline | None,
) -> dict[str, Any]:
    """`places` are those of the drawn series, by id."""
    # The entries are already in the CSV's order, and its escaping leaves no line break in a cell.
    listed = replace(findings, incidents=[entry.incident for entry in entries])
    header, *lines = tables.as_csv(listed).splitlines(keepends=True)
    items = [_item(entry, places, timeline) for entry in entries + misses]
    for item, entry, line in zip(items, entries, lines, strict=False):
        stretches = timeline and timeline.stretches.get(entry.summary.id)
        item |= {"csv": line, "stretch": stretches and stretches[entry.index]}
    channels = {name for summary in findings.summaries if summary.incidents for name in summary.channels}
    return {"items": items, "csvHeader": header, "channels": sorted(map(printable, channels))}


def _item(entry: ListedIncident, places: dict[str | None, int], timeline: Timeline | None) -> dict[str, Any]:
    return {
        "place": address(entry),
        "series": places.get(entry.summary.id),
        "severity": entry.incident.severity,
        "time": timeline.start_of(entry) if timeline else entry.span[0],
        "channels": list(map(printable, entry.incident.channels)),
    }
