"""The JSON that a range query answers with, as arrays and as series."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from operator import itemgetter
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.notes import Note
from offbeat.core.series import Series
from offbeat.io import limits
from offbeat.io.assemble import ParsedTable
from offbeat.io.prometheus.labels import selector
from offbeat.io.times.lifetimes import due_until

_LONGEST_MESSAGE = 500
_MARKS = re.compile(rb'"resultType"\s*:\s*"(matrix|vector|scalar|string)"|"errorType"\s*:')
_FAILURE = re.compile(
    r"(?is)(?!PromQL ).*(partial|fail|error|unavailable|unreachable|refused|time.?out|timed out|deadline"
    r"|cancel|truncat|no store|cannot|could not|remote.?read|\b(EOF|down)\b|(fetch|receive) series)"
)
"""A warning of lost data, as Thanos, Mimir and remote reads give. PromQL's own are about the query."""
_EDGE_BYTES = 2**16
_SILENT_STEPS = 10
_LAST_SECOND = 9e9  # what a count of nanoseconds can hold


class RefusedError(InputError):
    """The response is the server's own error."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The samples of one label set."""

    labels: dict[str, str]
    times: Ints
    """Milliseconds since 1970, in UTC."""
    values: Floats
    """NaN and infinity included."""

    @property
    def id(self) -> str:
        return selector(self.labels)

    @property
    def channel(self) -> str:
        return self.labels.get("__name__") or "value"


@dataclass(frozen=True, eq=False)
class Samples:
    """What one query gave."""

    traces: dict[str, Trace]
    """By id, in the ids' order."""
    notes: list[Note] = field(default_factory=list)
    """The server's warnings first."""
    end: int | None = None
    """The last time that was asked for, where it is known."""
    partial: str | None = None
    """If the server could not reach all its data, what to say. Sums and averages of the rest mislead."""

    @classmethod
    def joined(cls, traces: Iterable[Trace], notes: Iterable[Note], end: int | None = None) -> "Samples":
        """One trace for each label set, from its pieces."""
        pieces: dict[str, list[Trace]] = {}
        for trace in traces:
            pieces.setdefault(trace.id, []).append(trace)
        limits.check_series(len(pieces))
        whole = {id: _joined(pieces[id]) for id in sorted(pieces)}
        return cls(whole, list(dict.fromkeys(notes)), end)

    def series(self, zone: tzinfo | None = None) -> dict[str, Series]:
        """A series for each label set. The input's rows are the samples, series by series."""
        total = sum(len(trace.times) for trace in self.traces.values())
        if not total:
            advice = "Prometheus has no data for this query and range; check the names, labels and times."
            raise InputError(" ".join([advice, *map(str, self.notes)]))
        each, remarks, found, first = self.traces.values(), list[str](), {}, 0
        end = 1000 * int(max(trace.times.max(initial=0) for trace in each))
        due = due_until(self.traces, (1000 * trace.times for trace in each), end, remarks)
        notes = [*self.notes, *map(Note, remarks)]
        stopped = dict.fromkeys(self.traces, self.partial) if self.partial else self._stopped()
        for id, trace in self.traces.items():
            times = trace.times.view("M8[ms]")
            rows = ParsedTable(
                trace.values[:, None], [trace.channel], times, zone or UTC, False, notes, due_until=due
            )
            series = replace(rows.series(None, id), labels=trace.labels)
            found[id] = replace(
                series, input_rows=series.input_rows + first, input_length=total, stopped=stopped.get(id)
            )
            first += len(times)
        return found

    def _stopped(self) -> dict[str, str]:
        """Targets come and go. But if the last to go leaves a long silence, that time was not checked."""
        latest = max(self.traces.values(), key=lambda trace: trace.times[-1:].tolist())
        times, steps = latest.times, np.diff(latest.times)
        if (
            not self.end
            or not len(steps)
            or self.end - times[-1] <= max(_SILENT_STEPS * steps.min(), steps.max())
        ):
            return {}
        last = np.datetime64(int(times[-1]) // 1000, "s")
        why = f"The query has no samples after {last} UTC; see whether its targets are down, or give --until."
        return {id: why for id, trace in self.traces.items() if times[-1] in trace.times[-1:]}


def is_response(raw: bytes) -> bool:
    """Whether a file's bytes are an answer of the query API, with its keys in any order."""
    head, tail = raw[:_EDGE_BYTES], raw[-_EDGE_BYTES:]
    starts = re.match(rb'\s*\{\s*"(status|isPartial|data|error|errorType|warnings|infos)"', head)
    return bool(starts and (_MARKS.search(head) or _MARKS.search(tail)))


def parse(raw: bytes, name: str, hidden: Callable[[str], str] = str) -> Samples:
    """The samples in a response. `name` says where it came from, and `hidden` takes secrets out of a text."""

    def said(message: object) -> str:
        return "Prometheus says: " + textwrap.shorten(
            hidden(str(message)), _LONGEST_MESSAGE, placeholder="..."
        )

    try:
        # Each series becomes arrays as soon as it is parsed: as lists, a fleet would take ten times the room.
        body = json.loads(raw, object_hook=_as_trace)
        if body.get("status") == "error":
            raise RefusedError(said(body.get("error")))
        if body["data"]["resultType"] != "matrix":
            raise InputError(f"{name} is from an instant query; save the answer of /api/v1/query_range.")
        failures = [said(text) for text in body.get("warnings") or () if _FAILURE.match(str(text))]
        partial = None
        if body.get("isPartial") or failures:
            partial = (
                f"The server's answer is only partial{f' ({failures[0]})' if failures else ''}; ask again."
            )
        texts = (text for key in ("warnings", "infos") for text in body.get(key) or ())
        notes = [Note(said(text), is_from_server=True) for text in texts]
        traces = body["data"]["result"] or []
        if any(not len(trace.times) for trace in traces):
            notes.append(Note("Native histograms cannot be checked; query a histogram_quantile of them."))
        return replace(Samples.joined(traces, notes), partial=partial)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{name} is not a whole Prometheus response; fetch it again.") from None


def _as_trace(item: dict[str, Any]) -> Any:
    if not isinstance(item.get("metric"), dict) or not ("values" in item or "histograms" in item):
        return item
    pairs = item.get("values") or []
    seconds = np.fromiter(map(itemgetter(0), pairs), float, len(pairs))
    values = np.fromiter(map(float, map(itemgetter(1), pairs)), float, len(pairs))
    if not (np.abs(seconds) < _LAST_SECOND).all():
        raise ValueError("not a time")
    return Trace(item["metric"], np.round(seconds * 1000).astype(np.int64), values)


def _joined(pieces: list[Trace]) -> Trace:
    if len(pieces) == 1:
        return pieces[0]
    times, values = zip(*((piece.times, piece.values) for piece in pieces), strict=True)
    return Trace(pieces[0].labels, np.concatenate(times), np.concatenate(values))
