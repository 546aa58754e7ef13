"""One cause, one line: incidents that coincide across series, and like incidents that repeat in one."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from offbeat.report.wording import ListedIncident, entries
from offbeat.run.findings import Findings, Summary

CHANCE = 0.05
"""In a large fleet, incidents are grouped only if so many would start together less often than this."""
NEARLY_ALL = 0.8
FEWEST_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Group:
    """The incidents of one line, most severe first. Most groups hold one."""

    entries: list[ListedIncident]
    labels: dict[str, str] = field(default_factory=dict)
    """What its series share, and the rest of the fleet does not."""

    @property
    def lead(self) -> ListedIncident:
        return self.entries[0]

    @property
    def series(self) -> list[str | None]:
        return list(dict.fromkeys(entry.summary.id for entry in self.entries))

    @property
    def title(self) -> str:
        """`12 series, all zone=eu-1`, or `5 times`; empty for a lone incident."""
        if len(self.series) == 1:
            return f"{len(self.entries):,} times" * (len(self.entries) > 1)
        shared = " ".join(f"{name}={value}" for name, value in self.labels.items())
        return f"{len(self.series):,} series" + f", all {shared}" * bool(shared)

    def reason(self, names: Mapping[str | None, str]) -> str:
        """The lead's, with the other series or times. `names` are those of `wording.series_names`."""
        reason = self.lead.incident.reason
        if len(self.entries) == 1:
            return reason
        if len(self.series) == 1:
            first, *_, last = sorted(self.entries, key=lambda entry: entry.span)
            return f"{self.title} from {first.start} to {last.start}; at worst {reason}"
        worst, *others = (names[id] for id in self.series)
        more = f" and {len(others) - 3:,} more" * (len(others) > 3)
        return f"{worst}: {reason}; also {', '.join(others[:3])}{more}"


def groups(findings: Findings, most: int | None = None) -> list[Group]:
    """Each incident in one group. The `most` severe: one series' in time order, and a fleet's worst first."""
    left = sorted(entries(findings), key=lambda entry: -entry.incident.severity)
    found = list(_coinciding(left, findings.summaries)) if len(findings.summaries) > 1 else []
    taken = {entry.number for group in found for entry in group.entries}
    found += _repeating([entry for entry in left if entry.number not in taken])
    found = sorted(found, key=lambda group: (-group.lead.incident.severity, group.lead.number))[:most]
    return found if len(findings.summaries) > 1 else sorted(found, key=lambda group: group.lead.number)


def _coinciding(ranked: list[ListedIncident], fleet: list[Summary]) -> Iterator[Group]:
    """Each incident in turn gathers those that start with it. Nothing chains, so a long one swallows none."""
    places = {entry.number: place for entry in ranked if (place := _place(entry))}
    by_start = sorted((entry for entry in ranked if entry.number in places), key=lambda e: places[e.number])
    starts = [places[entry.number][0] for entry in by_start]
    everywhere = Counter(label for summary in fleet for label in _labels(summary))
    for lead in ranked:
        if lead.number not in places:
            continue
        start, stop, step = places[lead.number]
        reach = max(2 * step, (stop - start) / 4)
        near = [
            entry
            for entry in by_start[bisect_left(starts, start - reach) : bisect_right(starts, start + reach)]
            if entry.number in places and places[entry.number][0] <= stop and places[entry.number][1] >= start
        ]
        counts = Counter(label for summary in {e.summary for e in near} for label in _labels(summary))
        size = len({entry.summary for entry in near})
        usual = (
            (len(places) - len(near)) * min(2 * reach, stop - start + 2 * step) / (lead.summary.rows * step)
        )
        if size < 2 or (3 * size < len(fleet) and _chance(size - 1, usual) > CHANCE):
            continue
        # A stranger that only happens to start then must not cost the others their label.
        telling = [
            label
            for label in _labels(lead.summary)
            if counts[label] >= max(NEARLY_ALL * size, 2)
            and everywhere[label] < len(fleet) * (1 if counts[label] == size else 0.5)
        ]
        near = [entry for entry in near if set(telling) <= set(_labels(entry.summary))]
        if len({entry.summary for entry in near}) > 1:
            for entry in near:
                del places[entry.number]
            yield Group(sorted(near, key=lambda e: (-e.incident.severity, e.number)), dict(telling))


def _place(entry: ListedIncident) -> tuple[float, float, float] | None:
    """Its start, its stop and its series' step, in seconds. Row numbers tell nothing across series."""
    if entry.summary.step is None:
        return None
    ends = (datetime.fromisoformat(str(end)) for end in (entry.incident.start, entry.incident.end))
    start, end = (moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in ends)
    step = float(entry.summary.step / np.timedelta64(1, "s"))
    return start, end + step, step


def _labels(summary: Summary) -> list[tuple[str, str]]:
    """With those of folders that are named like `zone=eu-1`."""
    folders = (folder.partition("=") for folder in (summary.id or "").split("/")[:-1])
    named = {name: value for name, _, value in folders if value and name.isidentifier()}
    return list((named | summary.labels).items())


def _chance(count: int, mean: float) -> float:
    """That a Poisson count is at least this."""
    return 1 - sum(math.exp(k * math.log(mean or 1e-300) - mean - math.lgamma(k + 1)) for k in range(count))


def _repeating(ranked: list[ListedIncident]) -> Iterator[Group]:
    """Alike in series, kind, channel, direction and segments, and within a factor of the worst in size."""
    alike: dict[object, list[list[ListedIncident]]] = defaultdict(list)
    for entry in ranked:
        one, (change, rows) = entry.incident, _size(entry)
        sets = alike[one.series, one.kind, one.channels[0], change > 0, *map(str, one.segments or ())]
        for own in sets:
            usual, length = _size(own[0])
            if abs(usual) / 2 <= abs(change) <= 2 * abs(usual) and length / 4 <= rows <= 4 * length:
                own.append(entry)
                break
        else:
            sets.append([entry])
    for own in (own for sets in alike.values() for own in sets):
        yield from [Group(own)] if len(own) >= FEWEST_REPEATS else (Group([entry]) for entry in own)


def _size(entry: ListedIncident) -> tuple[float, int]:
    observed, expected = entry.incident.observed, entry.incident.expected
    return 0 if observed is None or expected is None else observed - expected, entry.span[1] - entry.span[0]
