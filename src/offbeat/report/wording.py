"""The phrases and the choice of incidents that every view shares."""

import os
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from offbeat.incidents import Incident
from offbeat.io.wording import counted as counted
from offbeat.pipeline import Checked, Findings, channel_key
from offbeat.report.axis import positions
from offbeat.report.escaping import printable
from offbeat.series import Series

_UNITS = [("d", 86_400), ("h", 3600), ("min", 60), ("s", 1)]
_PRECISIONS = [(60, "minutes"), (1, "seconds"), (0.001, "milliseconds"), (0, "microseconds")]
# The severities at which an incident's colour deepens.
_GRADES = (2, 5)


@dataclass(frozen=True, eq=False)
class Entry:
    """An incident, with its place among the findings."""

    number: int
    incident: Incident
    checked: Checked
    span: tuple[int, int]

    @property
    def start(self) -> str:
        return _moment(self.incident.start, self.checked.series)

    @property
    def length(self) -> str:
        start, end, step = self.incident.start, self.incident.end, self.checked.series.step
        if isinstance(start, int) or isinstance(end, int) or step is None:
            return counted(self.span[1] - self.span[0], "row")
        between = datetime.fromisoformat(end) - datetime.fromisoformat(start)
        # A pause is named by the rows on either side, and any other incident by its own.
        is_pause = self.incident.kind == "gap" and self.span[1] - self.span[0] == 2
        return duration(
            between.total_seconds() + (-1 if is_pause else 1) * float(step / np.timedelta64(1, "s"))
        )

    @property
    def kind(self) -> str:
        return self.incident.kind.replace("_", " ")

    @property
    def severity(self) -> str:
        return (
            f"{self.incident.severity:.1f}"
            if self.incident.severity < 100
            else f"{self.incident.severity:.3g}"
        )

    @property
    def grade(self) -> int:
        """0, 1 or 2."""
        return sum(self.incident.severity >= grade for grade in _GRADES)


def entries(findings: Findings, most: int | None = None) -> list[Entry]:
    """The `most` severe incidents, in their own order."""
    places = [
        (i, one, span) for one in findings.checked for i, span in zip(one.incidents, one.spans, strict=True)
    ]
    worst = sorted(range(len(places)), key=lambda index: -places[index][0].severity)[:most]
    return [Entry(index + 1, *places[index]) for index in sorted(worst)]


def series_names(findings: Findings) -> dict[Checked, str]:
    """Printable ids, without the folders that they all share. A series with no id has an empty name."""
    ids = [one.series.id or "" for one in findings.checked]
    start = os.path.commonprefix([name[:-1] for name in ids])  # noqa: RUF071 (an id need not be a path)
    shared = start.rfind("/") + 1 if len(ids) > 1 else 0
    return {one: printable(name[shared:]) for one, name in zip(findings.checked, ids, strict=True)}


def failures(findings: Findings) -> list[str]:
    return [
        f"Could not check {name or 'the rows without an id'}: {why}"
        for name, why in findings.unchecked.items()
    ]


def rows_not_checked(findings: Findings) -> int:
    """The input's rows that are in no checked series, such as those without a readable time."""
    return len(findings.scores) - sum(len(one.series.input_rows) for one in findings.checked)


def is_partial(findings: Findings) -> bool:
    return bool(findings.unchecked or rows_not_checked(findings))


def all_notes(findings: Findings) -> list[str]:
    """What could not be checked comes first."""
    return failures(findings) + findings.notes


def duration(seconds: float) -> str:
    """In at most two units.

    >>> duration(5400), duration(90_061), duration(0.25)
    ('1 h 30 min', '1 d 1 h', '250 ms')
    """
    if seconds < 60:
        return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
    first = next(index for index, (_, size) in enumerate(_UNITS) if seconds >= size)
    (large, large_size), (small, small_size) = _UNITS[first : first + 2]
    whole, rest = divmod(round(seconds / small_size), large_size // small_size)
    return f"{whole:,} {large}" + (f" {rest} {small}" if rest else "")


def verdict(findings: Findings) -> str:
    """The headline, which never passes over what was not checked."""
    found = counted(len(findings.incidents), "incident") if findings.incidents else "No incidents"
    if not findings.unchecked:
        rows = rows_not_checked(findings)
        return f"{found} in what was checked; {counted(rows, 'row')} had no readable time" if rows else found
    names = {channel_key(one.series, channel) for one in findings.checked for channel in one.series.channels}
    channels = len(names & findings.unchecked.keys())
    series = len(findings.unchecked) - channels
    parts = [f"{series:,} of {series + len(findings.checked):,} series"] if series else []
    parts += [counted(channels, "channel")] if channels else []
    return f"{found} in what was checked; {' and '.join(parts)} could not be checked"


def extent(findings: Findings) -> str:
    """How much was checked."""
    rows = counted(sum(len(one.series) for one in findings.checked), "row")
    if len(findings.checked) > 1:
        return f"{counted(len(findings.checked), 'series')}, {rows}"
    series = findings.checked[0].series
    words = f"{rows}, {counted(len(series.channels), 'channel')}"
    if series.time is None:
        return words
    first, last = np.datetime_as_string(positions(series, dates=True)[[0, -1]], "s")
    zone = f" ({series.zone})" if series.zone else ""
    if first[:10] == last[:10]:
        return f"{words}, {first[:10]} {first[11:]} to {last[11:]}{zone}"
    return f"{words}, {first[:10]} to {last[:10]}{zone}"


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
    if notes := all_notes(findings):
        lines.append(f"{counted(len(notes), 'note')}; see .notes.")
    return "\n".join(map(printable, lines))


def _moment(at: str | int, series: Series) -> str:
    """On the series' own clock, and no finer than its step calls for."""
    if isinstance(at, int):
        return f"row {at}"
    moment = datetime.fromisoformat(at).replace(tzinfo=None)
    step = 0 if series.step is None else series.step / np.timedelta64(1, "s")
    if step >= 86_400 and moment.time() == datetime.min.time():
        return moment.date().isoformat()
    return moment.isoformat(" ", next(unit for least, unit in _PRECISIONS if step >= least))
