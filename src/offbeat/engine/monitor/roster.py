"""The series that a monitor has: it starts those of the model, and learns any other by itself."""

import heapq
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import tzinfo
from functools import lru_cache
from typing import Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.phrases import listed
from offbeat.core.series import NO_TIME, Series
from offbeat.engine.incidents.incident import Event
from offbeat.engine.model.learning import Lesson, ShortMemory, lesson_from
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.monitor.migrations import in_present_format
from offbeat.engine.monitor.newcomer import FEWEST_LENT, TRIAL_ROWS, Newcomer, Past
from offbeat.engine.monitor.series_monitor import SeriesMonitor
from offbeat.engine.monitor.state import told_in
from offbeat.engine.options import Options
from offbeat.engine.passes.bands import Bands
from offbeat.engine.passes.room import Room
from offbeat.engine.rows.rows import FEWEST_ROWS
from offbeat.io.feed.batches import MOST_SERIES, Batch
from offbeat.io.feed.log import FeedLog
from offbeat.io.feed.matching import SAME_STEP

FIRST_ROWS, SURE_ROWS = 32, 4096
"""A series is judged from so many rows on. Its step and counters are guessed again at each doubling."""
SIBLINGS = 4
"""So many series with the nearest names are compared with a new one."""

Id = str | None
Found = list[tuple[int, Event]]


class Roster:
    def __init__(self, parts: Mapping[Id, SeriesModel], options: Options, log: FeedLog) -> None:
        self.parts, self.most = parts, MOST_SERIES
        self.monitors: dict[Id, SeriesMonitor] = {}
        self.newcomers: dict[Id, Newcomer] = {}
        """Those whose first rows are still needed. Some have a monitor already."""
        self.births: dict[Id, int] = {}
        """The first times of the series that have lately appeared, and have replaced none."""
        self.replaced: set[Id] = set()
        self.retired: set[Id] = set()
        """Of the model's series, since those are otherwise waited for."""
        self.closings: list[Event] = []
        """Of the incidents of dropped series, for the caller to tell and clear."""
        self.judged_by_dropped = 0
        self.zone: tzinfo | None = None
        """In which a new series' days are counted, if its times have a zone."""
        self._options, self._log, self._unfitted = options, log, 0
        self._room = Room(lambda: len(self.monitors) + self._unfitted)

    @property
    def has_room(self) -> bool:
        return len(self.monitors) + self._unfitted < self.most

    @property
    def learning(self) -> list[Id]:
        young = [id for id, one in self.monitors.items() if one.online.is_learning]
        waiting = [id for id in self.newcomers if id not in self.monitors]
        return [id for id in young + waiting if id not in self.replaced]

    def start(self, id: Id, first: int = NO_TIME) -> SeriesMonitor | None:
        """One that the model serves for. `first` is the time of its first row."""
        if (part := self.parts.get(id) or self.parts.get(None)) is None:
            return None
        self.retired.discard(id)
        if id not in self.parts and first != NO_TIME:
            self.births[id] = first
        return self.monitors.setdefault(id, SeriesMonitor(part, id, self._options, self._room))

    def recall(self, batch: Batch, like: Series) -> None:
        """Take rows as a new series' history, and do not judge them."""
        one = self._newcomer(batch, like)
        had = len(one.own)
        one.add(batch.values, batch.times, batch.sources)
        if had < TRIAL_ROWS <= len(one.own):
            one.borrow(self._siblings(one))

    def teach(self, batch: Batch, like: Series, on_rows: Callable[[Bands], None] | None) -> Found:
        """The next rows of a series that is new or has been so lately. `like` gives its channels."""
        one, found, id = self._newcomer(batch, like), list[tuple[int, Event]](), batch.series
        if id not in self.monitors and len(one.own) >= (TRIAL_ROWS if one.borrowed else FIRST_ROWS):
            self._review(one)
        while len(batch.times) and id in self.newcomers:
            count = len(one.own)
            due = TRIAL_ROWS if count < TRIAL_ROWS else max(FIRST_ROWS, 1 << count.bit_length())
            head, batch = batch.cut(due - count)
            one.add(head.values, head.times, head.sources)
            told = self._push(head, on_rows) if id in self.monitors else []
            if len(one.own) == TRIAL_ROWS > count and one.borrow(self._siblings(one)):
                self._begin(lesson_from(one.history(False), len(one.borrowed), self._options.occasions), one)
                rows = one.own.rows()[TRIAL_ROWS // 2 :]
                times, sources = rows.places["time"], rows.places["source"]
                told = self._push(head._replace(values=rows.values, times=times, sources=sources), on_rows)
                told = [(int(sources[-1]), event) for _, event in told]
            elif (told or len(one.own) == due > TRIAL_ROWS) and self._review(one):
                # These came of a wrong guess, so only the ends of those that were told before are wanted.
                wrong = {event.id for _, event in told if event.status == "open"}
                self.closings = [event for event in self.closings if event.id not in wrong]
                told = [pair for pair in told if pair[1].id not in wrong]
            found += told
        return found + (self._push(batch, on_rows) if len(batch.times) else [])

    def close(self, id: Id, why: str) -> None:
        """End a series' open incidents."""
        if one := self.monitors.get(id):
            self._end(one.online.standing(), why)
            one.online.grouper.open.clear()

    def drop(self, id: Id, why: str) -> None:
        self.close(id, why)
        self._unfitted -= id in self.newcomers and id not in self.monitors
        self.judged_by_dropped += self.monitors.pop(id).judged if id in self.monitors else 0
        self.newcomers.pop(id, None)
        self.births.pop(id, None)
        self.replaced.discard(id)
        self.retired |= {id} & self.parts.keys()

    def as_data(self) -> dict[str, Any]:
        """With a call for each series, so that only one is in memory at a time."""
        return {
            "series": [one.state for one in self.monitors.values()],
            "newcomers": [one.as_data for one in self.newcomers.values()],
            "births": list(self.births.items()),
            "replaced": list(self.replaced),
            "retired": list(self.retired),
        }

    def restore(self, content: dict[str, Any], is_same_model: bool) -> None:
        while content["series"]:  # each is freed once it is taken up
            saved = content["series"].pop(0)
            part = self.parts.get(id := saved["id"]) or self.parts.get(None)
            if content["format"] < 3 and part:
                saved = in_present_format(saved, content["format"], part)
            elif saved["own"]:
                part = SeriesModel.from_data(saved["sample"], ShortMemory())
            elif not is_same_model:
                saved["is_of_other_model"] = True
                if not (
                    part and part.form == saved["form"] and saved["judged"] and saved["clock"]["is_timed"]
                ):
                    part = None
            if part:
                self.monitors[id] = SeriesMonitor(part, id, self._options, self._room, saved)
            else:
                self._end(told_in(saved), "the new model describes the series differently")
        if content["format"] >= 3:
            while content["newcomers"]:
                one = Newcomer.from_data(content["newcomers"].pop(0), self._room)
                if one.id in self.monitors or not (one.id in self.parts or None in self.parts):
                    self.newcomers[one.id] = one
            self.births, self.replaced = dict(content["births"]), set(content["replaced"])
            self.retired = set(content["retired"]) & self.parts.keys()
        self._unfitted = len(self.newcomers.keys() - self.monitors.keys())

    def _end(self, events: list[Event], why: str) -> None:
        self.closings += [replace(one, status="closed", reason=f"{one.reason}; {why}") for one in events]

    def _newcomer(self, batch: Batch, like: Series) -> Newcomer:
        if (id := batch.series) not in self.newcomers:
            zone = batch.zone and (self.zone or like.zone or batch.zone)
            self.newcomers[id] = Newcomer(id, batch.channels or like.channels, like.units, zone, self._room)
            self._unfitted += 1
            if batch.times[0] != NO_TIME:
                self.births[id] = int(batch.times[0])
        return self.newcomers[id]

    def _push(self, batch: Batch, on_rows: Callable[[Bands], None] | None) -> Found:
        one = self.monitors[batch.series]
        one.online.on_rows = on_rows
        return one.push(batch.values, batch.times, batch.zone, batch.sources)

    def _review(self, one: Newcomer) -> bool:
        """Learn it from all its rows, if it has no monitor or they show it to be of another form."""
        history, old = one.history(), self.monitors.get(one.id)
        if (~history.missing).sum(axis=0).max(initial=0) < 2 * FEWEST_ROWS:
            return False
        if history.step is not None and history.step < np.timedelta64(1, "us"):
            raise InputError(
                "The rows are under a microsecond apart; give --time none, to count them instead."
            )
        is_other = not old or not _is_same_form(old.part.history, history)
        if is_other:
            self.close(one.id, "the series is learnt again")
            self._begin(lesson_from(history, len(one.borrowed), self._options.occasions), one)
        if len(one.own) >= SURE_ROWS:
            self.newcomers.pop(one.id, None)
        return is_other

    def _begin(self, lesson: Lesson, one: Newcomer) -> None:
        old = self.monitors.get(one.id)
        self._unfitted, self.judged_by_dropped = (
            self._unfitted - (old is None),
            self.judged_by_dropped + (old.judged if old else 0),
        )
        self.monitors[one.id] = new = SeriesMonitor(
            lesson.part, one.id, self._options, self._room, lesson=lesson
        )
        if blank := [name for name in one.channels if name not in lesson.part.history.channels]:
            new.columns = [k for k, name in enumerate(one.channels) if name not in blank]
            self._log.add(f"Did not check {listed(blank)} in a new series where it had no values.")
        if one.borrowed:
            del self.newcomers[one.id]

    def _siblings(self, one: Newcomer) -> list[Past]:
        """The rows of the healthy older series whose names are nearest. Those that have stopped go first."""
        if one.id is None or one.first == NO_TIME:
            return []
        since = one.first - FEWEST_LENT * one.step
        lasts = {id: other.last for id, other in self.newcomers.items() if other.first < since}
        lasts |= {id: 0 for id in self.parts if id not in self.monitors}
        for id, other in self.monitors.items():
            if other.online.rows >= FEWEST_LENT and all(group.outage for group in other.online.grouper.open):
                lasts[id] = other.last_time or 0
            else:
                lasts.pop(id, None)
        nearest = heapq.nlargest(SIBLINGS, lasts, lambda id: (kinship(id, one.id), 0 < lasts[id] < one.last))
        return list(map(self._past, nearest))

    def _past(self, id: Id) -> Past:
        if id not in self.monitors:
            return Past.of(self.newcomers[id].history() if id in self.newcomers else self.parts[id].history)
        rows, history = self.monitors[id].online.kept, self.monitors[id].part.history
        times = rows.places["time"]
        rows = rows[np.append(True, times[1:] > np.maximum.accumulate(times)[:-1])]
        return Past(rows.places["time"].copy(), rows.values, history.channels, history.rates)


def kinship(id: Id, other: Id) -> int:
    """How many words two ids share. Parts with digits, such as a pod's suffix or an address, do not count."""
    return len(_words(id) & _words(other))


@lru_cache(2 * MOST_SERIES)
def _words(id: Id) -> frozenset[str]:
    return frozenset(map(sys.intern, re.findall(r"(?<![^\W_])[^\W\d_]{2,}(?=\d{0,3}(?![^\W_]))", id or "")))


def _is_same_form(old: Series, new: Series) -> bool:
    ratio = 1.0 if old.step is None or new.step is None else old.step / new.step
    return (old.channels, old.rates) == (new.channels, new.rates) and 1 / SAME_STEP < ratio < SAME_STEP
