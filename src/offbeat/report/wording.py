"""The phrases and the choice of incidents that every view shares."""

import heapq
import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from offbeat.core import durations
from offbeat.core.escaping import printable
from offbeat.core.phrases import counted as counted
from offbeat.core.series import Series, on_wall_clock
from offbeat.engine.detection import Checked
from offbeat.engine.incidents.incident import Incident
from offbeat.run.findings import Findings, Summary, channel_key

_PRECISIONS = [(60, "minutes"), (1, "seconds"), (0.001, "milliseconds"), (0, "microseconds")]
# The severities at which an incident's colour deepens.
_GRADES = (2, 5)
# A label set is matched whole, since a slash in one of its values parts no folders.
_FOLDER = re.compile(r"[^/{]*/|[^/{]*\{.*")
NEAREST = "These came closest; an incident has a severity of 1 or more:"


@dataclass(frozen=True, eq=False)
class ListedIncident:
    """An incident, with its place among the findings."""

    number: int
    summary: Summary
    index: int
    """Among its series' incidents."""

    @property
    def incident(self) -> Incident:
        return self.summary.incidents[self.index]

    @property
    def span(self) -> tuple[int, int]:
        return self.summary.spans[self.index]

    @property
    def start(self) -> str:
        return _moment(self.incident.start, self.summary)

    @property
    def length(self) -> str:
        start, end, step = self.incident.start, self.incident.end, self.summary.step
        if isinstance(start, int) or isinstance(end, int) or step is None:
            return counted(self.span[1] - self.span[0], "row")
        between = datetime.fromisoformat(end) - datetime.fromisoformat(start)
        # A pause is named by the rows on either side, and any other incident by its own.
        is_pause = self.incident.kind == "gap" and self.span[1] - self.span[0] == 2
        return durations.in_words(
            between.total_seconds() + (-1 if is_pause else 1) * float(step / np.timedelta64(1, "s"))
        )

    @property
    def kind(self) -> str:
        return self.incident.kind.replace("_", " ")

    @property
    def severity(self) -> str:
        return severity(self.incident.severity)

    @property
    def grade(self) -> int:
        return grade(self.incident.severity)


def severity(value: float) -> str:
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}" if value < 1e6 else f"{value:.3g}"


def grade(value: float) -> int:
    """0, 1 or 2."""
    return sum(value >= least for least in _GRADES)


def worst_severity(checked: Checked) -> float:
    return Summary.of(checked).severity


def entries(findings: Findings, most: int | None = None) -> list[ListedIncident]:
    """The `most` severe incidents: one series' in time order, and a fleet's most severe first."""
    places = [(summary, index) for summary in findings.summaries for index in range(len(summary.incidents))]
    severities = [summary.incidents[index].severity for summary, index in places]
    worst = heapq.nlargest(most or len(places), range(len(places)), key=severities.__getitem__)
    return [
        ListedIncident(at + 1, *places[at])
        for at in (worst if len(findings.summaries) > 1 else sorted(worst))
    ]


def series_names(findings: Findings) -> dict[str | None, str]:
    """By id, checked or not: the id, printable and without the folders that the checked ones share."""
    ids = [summary.id or "" for summary in findings.summaries]
    shared = set.intersection(*(set(_FOLDER.findall(id)) for id in ids))
    everyone = [*(summary.id for summary in findings.summaries), *findings.unchecked]

    def telling(id: str) -> str:
        marked = _FOLDER.sub(lambda folder: "\0" if folder[0] in shared else folder[0], id)
        return re.sub("\0+", ".../", marked.lstrip("\0")) if marked != id else id

    names = {id: telling(id or "") or id or "" for id in everyone}
    are_apart = len(set(names.values())) == len(names)
    return {id: printable(name if are_apart else id or "") for id, name in names.items()}


def unchecked_channels(findings: Findings, series: Series | Summary) -> list[str]:
    if not findings.unchecked:
        return []
    return [name for name in series.channels if channel_key(series, name) in findings.unchecked]


def unchecked_series(findings: Findings) -> dict[str, str]:
    """`findings.unchecked` without the channels of series that were checked."""
    channels = {channel_key(s, name) for s in findings.summaries for name in unchecked_channels(findings, s)}
    return {name: why for name, why in findings.unchecked.items() if name not in channels}


def failures(findings: Findings) -> list[str]:
    return [
        f"Could not check {name or 'the rows without an id'}: {why}"
        for name, why in findings.unchecked.items()
    ]


def is_partial(findings: Findings) -> bool:
    return bool(findings.unchecked or findings.rows_not_checked)


def all_notes(findings: Findings) -> list[str]:
    """What could not be checked comes first."""
    return failures(findings) + findings.notes


def verdict(findings: Findings) -> str:
    """The headline, which never passes over what was not checked."""
    found = counted(len(findings.incidents), "incident") if findings.incidents else "No incidents"
    if not findings.unchecked:
        rows = findings.rows_not_checked
        return f"{found} in what was checked; {counted(rows, 'row')} had no readable time" if rows else found
    series = len(unchecked_series(findings))
    channels = len(findings.unchecked) - series
    parts = [f"{series:,} of {series + len(findings.summaries):,} series"] if series else []
    parts += [counted(channels, "channel")] if channels else []
    return f"{found} in what was checked; {' and '.join(parts)} could not be checked"


def extent(findings: Findings) -> str:
    """How much was checked."""
    series, *others = findings.summaries
    rows = counted(sum(summary.rows for summary in findings.summaries), "row")
    if others:
        troubled = sum(bool(summary.incidents) for summary in findings.summaries)
        return f"{len(findings.summaries):,} series, {rows}" + f"; {troubled:,} with incidents" * (
            troubled > 0
        )
    words = f"{rows}, {counted(len(series.channels), 'channel')}"
    seasons = (
        f", {' and '.join(series.seasons)} season{'s' * (len(series.seasons) > 1)}"
        if series.seasons
        else ", no season"
    )
    if series.period is None:
        return words + seasons
    if series.step is not None:
        seasons = f", every {_step(series.step)}{seasons}"
    first, last = np.datetime_as_string(on_wall_clock(np.array(series.period), series.zone), "s")
    zone = f" ({series.zone})" if series.zone else ""
    if first[:10] == last[:10]:
        return f"{words}, {first[:10]} {first[11:]} to {last[11:]}{zone}{seasons}"
    return f"{words}, {first[:10]} to {last[:10]}{zone}{seasons}"


def _step(step: np.timedelta64) -> str:
    seconds = float(step / np.timedelta64(1, "s"))
    months = round(seconds / 2_629_746)
    return (
        durations.in_words(seconds)
        if seconds < 28 * 86_400
        else "month"
        if months == 1
        else f"{months} months"
    )


def near_misses(findings: Findings) -> list[str]:
    """Where there is no incident, a line for each stretch that came closest."""
    owners = {summary.id: summary for summary in findings.summaries}
    names = series_names(findings)
    return [
        f"{_moment(miss.start, owners[miss.series])}  severity {miss.severity:.2f}  "
        + ("" if miss.series is None else f"{names[miss.series]}: ")
        + miss.reason
        for miss in ([] if findings.incidents else findings.near_misses)
    ]


def left_out(findings: Findings, shown: int) -> str:
    total = len(findings.incidents)
    return f"These are the {shown:,} most severe of {total:,} incidents" if shown < total else ""


def plain_summary(findings: Findings, most: int = 10) -> str:
    shown = entries(findings, most)
    lines = [f"{verdict(findings)} ({extent(findings)})"]
    for entry in shown:
        series = "" if entry.incident.series is None else f"{entry.incident.series}: "
        lines.append(
            f"  {entry.start}  {entry.kind}, severity {entry.severity}: {series}{entry.incident.reason}"
        )
    if rest := left_out(findings, len(shown)):
        lines.append(f"{rest}; see .incidents.")
    if misses := near_misses(findings):
        lines += [NEAREST, *(f"  {line}" for line in misses)]
    if notes := all_notes(findings):
        lines.append(f"{counted(len(notes), 'note')}; see .notes.")
    return "\n".join(map(printable, lines))


def _moment(at: str | int, series: Summary) -> str:
    """On the series' own clock, and no finer than its step calls for."""
    if isinstance(at, int):
        return f"row {at}"
    moment = datetime.fromisoformat(at).replace(tzinfo=None)
    step = 0 if series.step is None else series.step / np.timedelta64(1, "s")
    if step >= 86_400 and moment.time() == datetime.min.time():
        return moment.date().isoformat()
    return moment.isoformat(" ", next(unit for least, unit in _PRECISIONS if step >= least))
