"""The engine on rows that follow a history: the same baseline, scan, judge and grouper, with no lookahead."""

import hashlib
import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import Literal

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.detectors.trailing import Trailing
from offbeat.engine.baseline.baseline import fit_baseline
from offbeat.engine.baseline.steps import patience_for, settling_rows
from offbeat.engine.incidents.describing import Described, Describer
from offbeat.engine.incidents.grouping import GROUPED, Group, Grouper, pause
from offbeat.engine.incidents.incident import Event
from offbeat.engine.incidents.near_misses import NearMisses
from offbeat.engine.judge.judge import Candidate
from offbeat.engine.passes.bands import Bands
from offbeat.engine.passes.buffer import RowBuffer
from offbeat.engine.passes.jumps import Jumps
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.passes.room import Room
from offbeat.engine.passes.row_log import RowLog, rounded
from offbeat.engine.passes.youth import Youth
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.rows import SHORTEST_GAP, Place, Records, Rows, held_values, joined
from offbeat.engine.scan.signals import EXPECTED, KINDS, LEVEL, PAUSE

KEPT_ROWS = 2**15
"""The baseline is fitted again to at most so many of the latest rows, or to as many as the history had."""
SCORER_ROWS = 2**12
"""The detector then starts again from so many."""
RESTLESS = 4
"""It is fitted again when the rows have grown much, when a change has lasted, and after so many incidents."""
RUN_FIELDS = ["value", "repeats"]
_NO_SCORES = np.empty((0, 0), np.float32)

Events = list[tuple[int, Event]]
"""Each with the input position of the row that gave it."""


class OnlinePass:
    """Rows are numbered from the history's first. Without `scorers`, they come with their scores.

    All that it holds follows from the grouper and the rows from `first` on, of which `fitted` were fitted.
    It is fitted again only between blocks of rows, so the events do not depend on how rows are chunked.
    """

    def __init__(
        self, history: Rows, clock: Clock, describer: Describer, scorers: Callable[[Floats], Trailing] | None
    ) -> None:
        self.history, self.clock, self.describer = history, clock, describer
        self.begun = len(history)
        """The number of the first row that follows the history."""
        self.youth: Youth | None = None
        self.jumps: Jumps | None = None
        """Of a series that taught itself. They stand in for the scan where the baseline is unfamiliar."""
        self.room: Room | None = None
        place = partial(OnlinePass.place, weakref.proxy(self))  # no cycle, so a retired one is freed at once
        self.grouper, self.near_misses = Grouper(clock, place, False), NearMisses()
        self.incidents_since = 0
        self.grouper.closed = dict.fromkeys(range(history.values.shape[1]), len(history))
        self.on_rows: Callable[[Bands], None] | None = None
        """Is given the baseline of each run of judged rows."""
        self.on_incident: Callable[[Described], None] | None = None
        """Is given each incident as it closes."""
        self.scores = np.full(history.values[-1:].shape, np.nan, np.float32)
        """The detector's, of the latest rows."""
        self._scorers, self._settling = scorers, settling_rows(clock)
        self.scorer = scorers(held_values(history.values)) if scorers else None
        self._most = max(KEPT_ROWS, len(history))
        if self.scorer:
            history.places["score"] = self.scorer.held_out.max(axis=1)

    def start(self, fitted: Rows | None = None, first: int = 0, since: Rows | None = None) -> OfflinePass:
        """From the history, or else from where another pass was."""
        offline = self._fit(fitted or self.history, first)
        if since and self.scorer:
            held = held_values(np.vstack([offline.rows.values, since.values]))[-len(since) :]
            self.scorer.resume(rounded(held, self.buffer.precisions))
        while since:
            block, since = since[: self.buffer.room], since[self.buffer.room :]
            self.buffer.add(block.places, block.values, _NO_SCORES)
            if not self.buffer.room:
                self._rewind()
        return offline

    @property
    def rows(self) -> int:
        return self.buffer.offset + self.buffer.used

    @property
    def block(self) -> Rows:
        """The rows that are not yet in `later`, as they will be kept."""
        rows = joined(self.buffer.block)
        return Rows(rows.places, rounded(rows.values, self.buffer.precisions))

    @property
    def kept(self) -> Rows:
        """All the rows from `first` on."""
        return joined(*self.earlier.pieces(), *self.later.pieces(), self.block)

    @property
    def is_learning(self) -> bool:
        return self.youth is not None and self.youth.is_learning(self.first + self.fitted)

    @property
    def last_place(self) -> Place:
        return self.buffer.last_place

    @property
    def longest_pause(self) -> float:
        """The most rows that are absent at a time in a healthy feed."""
        return self.buffer.scanner.longest_pause

    def place(self, row: int) -> Place:
        if row >= self.buffer.offset:
            return self.buffer.rows.place(row - self.buffer.offset)
        return self.kept.place(max(row - self.first, 0))

    def push(self, places: Records, values: Floats, held: Floats) -> Events:
        """Judge the next rows. `held` has no missing values."""
        buffer = self.buffer
        if len(places) > buffer.room:
            edges = [0, *range(buffer.room, len(places), self._block_rows), len(places)]
            return [
                event for a, b in pairwise(edges) for event in self.push(places[a:b], values[a:b], held[a:b])
            ]
        if self.scorer:
            self.scores = self.scorer.push(rounded(held, buffer.precisions))
        first, found = self.rows, buffer.add(places, values, self.scores if self.scorer else _NO_SCORES)
        judged = None if found is None else self._judged(found)
        if self.youth and self.jumps:
            expected = buffer.baseline[first - buffer.offset : buffer.used, :, EXPECTED]
            jumps = self.jumps.follow(Rows(places, values), expected, first, self._unfamiliar, self.clock.day)
            judged = None if judged is None else self.youth.familiar(judged, buffer, self._unfamiliar)
            judged = jumps if judged is None else judged if jumps is None else np.append(judged, jumps)
        events = self._group(judged) if judged is not None or self.grouper.open else []
        if self.on_rows:
            self.on_rows(self.bands(len(places)))
        return events if buffer.room else events + self._end_block()

    def bands(self, count: int) -> Bands:
        """Of so many of the latest rows, as far as they follow the history and are still at hand."""
        buffer = self.buffer
        rows = slice(buffer.used - min(count, buffer.used, self.rows - self.begun), buffer.used)
        return Bands.of(
            buffer.rows[rows], buffer.baseline[rows], buffer.scanner, buffer.model, self.describer
        )

    def standing(self) -> list[Event]:
        """The open incidents as they are now."""
        return [self._event(group, "open") or group.event for group in self.grouper.open if group.event]

    def describe(self, group: Group) -> Described | None:
        return self.describer.describe(group, self.buffer.recent)

    def silence(self, first: Place, lasted: int, absent: float) -> list[Event]:
        """Open a gap, or lengthen it, if too many rows are `absent` in the microseconds after `first`."""
        if (severity := absent / self.longest_pause) <= self.describer.options.threshold:
            return []
        if (group := next((group for group in self.grouper.open if group.outage == PAUSE), None)) is None:
            self.grouper.open.append(group := Group())
        group.members = [pause(first, first[0] + lasted, row := self.rows, severity)]
        group.measure()
        return [event for _, event in self._open(row - 1)]

    def _judged(self, found: Records) -> Records:
        return self.buffer.judge(found, self.buffer.offset)

    @property
    def _block_rows(self) -> int:
        return max(self._settling // 4, 8)

    def _fit(self, rows: Rows, first: int) -> OfflinePass:
        is_history = first + len(rows) == self.begun
        if self._scorers and not (is_history and len(rows) == len(self.history)):
            self.scorer = self._scorers(held_values(rows.values)[-SCORER_ROWS:])
        if self.scorer:  # only the history's were wanted
            self.scorer.held_out = _NO_SCORES
        offline = OfflinePass.of(rows, self.clock, fit_baseline(rows, self.clock, False, is_history), False)
        if is_history:
            offline.scanner.runs[["value", "blanks", "lack", "most_lack"]] = np.nan, 0, 0, 0
        self.fitted, self.first, split = len(rows), first, max(self.begun - first, 0)
        self.earlier, self.later = (
            RowLog(rows.values.shape[1], self.room).add(some) for some in (rows[:split], rows[split:])
        )
        """The rows before `begun`, and those from there to the present block."""
        self.buffer = RowBuffer(offline, first, self._block_rows, self.room)
        if self.youth:
            self._unfamiliar = self.youth.unfamiliar(offline, first + len(rows))
        return offline

    def _group(self, judged: Records | None) -> Events:
        events: Events = []
        for group in self.grouper.open:
            if group.outage == PAUSE:  # rows have come, and they show whether they were only held up
                silence, after = (
                    group.members[0],
                    self.buffer.rows.places[group.stop - 1 - self.buffer.offset],
                )
                silence.last = (
                    int(after["time"]) if after["absent"] > SHORTEST_GAP else silence.last[0],
                    int(after["source"]),
                )
                silence.severity = 0 if after["absent"] > self.longest_pause else silence.severity
        if judged is not None and len(judged):
            first = self.begun - self.buffer.offset
            if first >= 0 and self.buffer.rows.places[first]["restarts"] == 1:  # the detector saw a jump
                self.grouper.disturbed = max(self.grouper.disturbed, self.begun)
            best = Candidate._make(judged[judged["severity"].argmax()].item())
            if (
                not self.grouper.open
                and self.near_misses.least * self.describer.options.threshold < best.severity < GROUPED
            ):
                self.near_misses.offer(self.describe(self.grouper.alone(best)))
            judged = judged[(judged["severity"] >= GROUPED) | judged["is_large"]]
            order = np.lexsort((judged["stop"], judged["start"], -judged["severity"], judged["known"]))
            for row, candidates in groupby(
                map(Candidate._make, judged[order].tolist()), lambda one: one.known
            ):
                events += self._close(row)
                for one in candidates:
                    self.grouper.add(one, one.kind == LEVEL and self.buffer.is_return(one))
                events += self._open(row)
        return events + self._close(self.rows)

    def _open(self, row: int) -> Events:
        events = []
        for group in self.grouper.open:
            if not group.event and not group.is_return and group.severity >= self.describer.options.threshold:
                group.event = self._event(group, "open")
                events += [(self.place(row)[1], group.event)] if group.event else []
        return events

    def _close(self, rows: int) -> Events:
        due = sorted(
            (group for group in self.grouper.open if self.grouper.closes(group) <= rows),
            key=self.grouper.closes,
        )
        return [event for group in due for event in self._end(group, self.grouper.closes(group) - 1)]

    def _end(self, group: Group, row: int) -> Events:
        self.grouper.close(group, row + 1 if group.is_lasting else None)
        if group.is_return and 8 * (group.stop - group.start) > self._settling:
            return []
        self.incidents_since += group.severity >= 1 and group.outage is None
        self.near_misses.offer(described := self.describe(group))
        if self.on_incident and described and described.incident.severity >= 1:
            self.on_incident(described)
        closed = self._event(group, "closed") or (group.event and replace(group.event, status="closed"))
        events = [] if not closed else [closed] if group.event else [replace(closed, status="open"), closed]
        return [(self.place(row)[1], event) for event in events]

    def _event(self, group: Group, status: Literal["open", "closed"]) -> Event | None:
        described = self.describe(group)
        if not described or (described.incident.severity < 1 and not group.event):
            return None
        incident = described.incident
        key = ascii(
            (incident.series, incident.start, incident.channels[0], group.outage and KINDS[group.outage])
        )
        id = group.event.id if group.event else hashlib.blake2b(key.encode(), digest_size=8).hexdigest()
        return Event(**vars(incident), id=id, status=status)

    def _rewind(self) -> None:
        self.later.add(self.block)
        self.buffer.rewind()

    def _end_block(self) -> Events:
        """Fit again if it is time."""
        self._rewind()
        if not self._is_due():
            return []
        rows, runs = self.kept[-self._most :], self.buffer.scanner.runs
        self.incidents_since, first = 0, self.rows - len(rows)
        offline = self._fit(joined(rows), first)
        if self.youth and (own := self.youth.borrowed - first) > 0:  # noqa: SIM102
            if self.youth.has_outgrown(self.rows, offline.past.away[own:]):
                self._fit(joined(rows[own:]), first + own)
        self.buffer.scanner.runs[RUN_FIELDS] = runs[RUN_FIELDS]  # kept rows are rounded, and the next is not
        return self._settle()

    def _is_due(self) -> bool:
        channels, since = self.buffer.model.channels, self.rows - self.first - self.fitted
        patience = patience_for(self.rows - self.first, self.clock)
        has_lasted = channels["steady"].max() >= self._settling or channels["away"].max() >= patience
        grown = min(self.fitted * (1 if self.fitted < SCORER_ROWS else 3), self._most)
        if self.youth:
            grown = min(grown, round(self._most * (0.25 + 0.25 * self.youth.slack)))
        return bool(
            since >= grown
            or (has_lasted and since >= self._settling / 2)
            or (self.incidents_since >= RESTLESS and since >= max(self.fitted / 8, self.clock.day))
            or (self.youth and self.youth.is_due(self.rows - since, self.rows))
        )

    def _settle(self) -> Events:
        """Close the incidents of the changes that the new baseline takes as lasting."""
        events: Events = []
        onsets = {k: self.first + steps[-1].onset for k, steps in enumerate(self.buffer.model.steps) if steps}
        for group in self.grouper.open:
            lasting = [
                k
                for k, row in onsets.items()
                if group.moves(k) and group.start < row + self._settling / 2 < group.stop
            ]
            for channel in [] if group.is_return else lasting:
                if group.moves(channel):
                    self.grouper.cut(group, channel, onsets[channel])
                    if self.jumps:
                        self.jumps.channels["sign"][channel] = 0
            if lasting and (group.is_return or self.grouper.closes(group) <= self.rows):
                events += self._end(group, self.rows - 1)
        return events
