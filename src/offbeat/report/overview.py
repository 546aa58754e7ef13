"""A fleet at a glance: how its series fared, and when their incidents came."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np

from offbeat.core import durations
from offbeat.core.arrays import Floats, Ints
from offbeat.core.escaping import for_plotly, printable
from offbeat.engine.detection import Checked
from offbeat.report import axis, wording
from offbeat.report.coinciding import Group
from offbeat.report.lines import Lines
from offbeat.run.findings import Findings, Summary

MOST_LISTED = 20_000
SKETCH_WIDTH, SKETCH_HEIGHT = 240, 24
_MINUTE, _HOUR, _DAY = 60_000, 3_600_000, 86_400_000
_ROUND_DURATIONS = [
    *(1, 10, 100, 1000, 5000, 15_000),
    *(n * _MINUTE for n in (1, 2, 5, 10, 15, 30)),
    *(n * _HOUR for n in (1, 2, 3, 6, 12)),
    *(n * _DAY for n in (1, 2, 7, 14, 30, 91, 365)),
]


@dataclass(frozen=True, eq=False)
class Timeline:
    """How many series had an incident under way, in each of some equal stretches."""

    dates: bool
    """Whether the axis is time. If no series has times, it counts each series' own rows."""
    zone: tzinfo | None
    start: float
    width: float
    counts: Ints
    stretches: dict[str | None, list[tuple[int, int]]]
    """By id: each incident's first and last stretch. A series without times among some with has none."""

    def start_of(self, entry: wording.ListedIncident) -> float:
        """For putting incidents in order across series."""
        return axis.moment(entry.incident.start, self.zone) if self.dates else entry.span[0]

    @property
    def busiest(self) -> str:
        """The most series at once, in words."""
        return self.in_words(int(self.counts.argmax()))

    def in_words(self, at: int) -> str:
        """One stretch's count and time."""
        start = self.start + at * self.width
        if not self.dates:
            return f"{self.counts[at]:,} series in the {self.width:,.0f} rows from row {start:,.0f}"
        unit = "D" if self.width >= _DAY else "m" if self.width >= _MINUTE else "s"
        moment = str(np.datetime64(int(start), "ms").astype(f"datetime64[{unit}]")).replace("T", " ")
        return f"{self.counts[at]:,} series in the {durations.in_words(self.width / 1000)} from {moment}"


def timeline(findings: Findings, most: int) -> Timeline:
    """In at most `most` stretches, of a round length."""
    timed = [summary for summary in findings.summaries if summary.period is not None]
    zone = next((summary.zone for summary in timed if summary.zone), None)
    if timed:
        ends = [
            axis.milliseconds(
                np.array([s.period for s in timed if bool(s.zone) is zoned], "M8[us]").ravel(), z
            )
            for zoned, z in ((True, zone), (False, None))
        ]
        first, last = np.concatenate(ends).min(), np.concatenate(ends).max()
        least = (last - first) / (most - 1)
        width = next((size for size in _ROUND_DURATIONS if size >= least), int(np.ceil(least / _DAY)) * _DAY)
    else:
        first, last = 0, max(summary.rows for summary in findings.summaries) - 1
        width = int(last // most + 1)
    start = first // width * width
    size = int((last - start) // width) + 1

    counts, stretches = np.zeros(size, np.int64), {}
    for summary in timed or findings.summaries:
        if not summary.incidents:
            continue
        places: Any = [(first_row, stop - 1) for first_row, stop in summary.spans]
        if timed:
            places = [(axis.moment(i.start, zone), axis.moment(i.end, zone)) for i in summary.incidents]
        bounds = np.sort((np.array(places) - start) // width).clip(0, size - 1).astype(int)
        stretches[summary.id] = [(low, high) for low, high in bounds.tolist()]
        under_way = np.zeros(size, bool)
        for low, high in stretches[summary.id]:
            under_way[low : high + 1] = True
        counts += under_way
    return Timeline(bool(timed), zone, float(start), float(width), counts, stretches)


def page_data(
    findings: Findings,
    line: Timeline,
    drawn: list[Checked],
    groups: list[Group],
    names: dict[str | None, str],
) -> dict[str, Any]:
    """The timeline, and a row for each series: by severity, then those not checked, then the calm."""
    place = {one.series.id: at for at, one in enumerate(drawn)}
    ranked = sorted(findings.summaries, key=lambda s: (-s.severity, s.id not in place))
    listed = ranked[:MOST_LISTED] + [summary for summary in ranked[MOST_LISTED:] if summary.id in place]
    rows, together = [], dict[str | None, list[int]]()
    for group in groups:
        for id in group.series:
            together.setdefault(id, []).append(group.lead.number)
    for summary in listed:
        row = _row(summary, names[summary.id], wording.unchecked_channels(findings, summary))
        row["stretches"] = sorted(set(line.stretches.get(summary.id, [])))
        if summary.id in together:
            row["together"] = together[summary.id]
        if summary.id in place:
            row |= {"drawn": place[summary.id], "sketch": _sketch(drawn[place[summary.id]])}
        rows.append(row)
    failed = list(wording.unchecked_series(findings).items())[:MOST_LISTED]
    troubled = sum(bool(summary.incidents) for summary in listed)
    rows[troubled:troubled] = [{"name": names[name], "why": printable(why)} for name, why in failed]
    return {
        "dates": line.dates,
        "axisTitle": for_plotly(f"time ({line.zone})") if line.zone else "" if line.dates else "row",
        "start": line.start,
        "width": line.width,
        "counts": line.counts.tolist(),
        "labels": [line.in_words(at) for at in range(len(line.counts))],
        "rows": rows,
    }


def _row(summary: Summary, name: str, unchecked: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"name": name, "incidents": len(summary.incidents)}
    if summary.incidents:
        row |= {"severity": wording.severity(summary.severity), "grade": wording.grade(summary.severity)}
    if unchecked:
        row["why"] = f"{wording.counted(len(unchecked), 'channel')} not checked"
    return row


def _sketch(checked: Checked) -> dict[str, str]:
    """SVG paths of the channel that the worst incident blames, and of the incidents."""
    series = checked.series
    worst = max(checked.incidents, key=lambda incident: incident.severity, default=None)
    column = series.channels.index(worst.channels[0]) if worst and worst.channels else 0
    line = Lines(checked, SKETCH_WIDTH, 0)
    drawn = line.channel(column, [], judged=False)

    def across(x: Any) -> Floats:
        return np.interp(x, [line.x.min(), line.x.max()], [0, SKETCH_WIDTH])

    seen = drawn.y[~np.isnan(drawn.y)]
    y = np.interp(drawn.y, [seen.min(), seen.max()], [SKETCH_HEIGHT - 1, 1]) if len(seen) else drawn.y
    pairs = zip(across(drawn.x).tolist(), y.tolist(), strict=True)
    points = " ".join(f"{round(x)} {round(y)}" if y == y else "M" for x, y in pairs)
    marks = np.unique(
        across([axis.shading(incident, series) for incident in checked.incidents]).round(), axis=0
    )
    return {
        "line": "".join(f"M{part}" for part in points.split("M") if part.strip()),
        "marks": "".join(f"M{a - 1:.0f} 0H{b + 1:.0f}V{SKETCH_HEIGHT}H{a - 1:.0f}z" for a, b in marks),
    }
