"""The work around one monitor: tell events, notice silence and trouble, and save the state."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from offbeat.core.phrases import listed
from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor
from offbeat.engine.monitor.roster import Id
from offbeat.engine.monitor.turnover import Turnover
from offbeat.engine.rows.rows import SHORTEST_GAP
from offbeat.io.prometheus.labels import labels_of
from offbeat.service.polling import Poller
from offbeat.service.settings import Job
from offbeat.service.status import SeriesStatus, Status

SAVING_SHARE, POLLED_SAVING_SHARE = 0.1, 0.02
"""At most this share of the time goes to saving. A server can be asked again, so less is at stake."""
QUICK_SAVE = 0.5
"""A state that takes under so many seconds to save is also saved after each batch of events."""
LOOK_SECONDS = 0.25, 10
"""Silence is looked for at intervals between these, so as to take a fiftieth of the time."""

Source = Iterable[list[Event] | None]


class Watch:
    """`lag` is the seconds that a feed may lag before its silence counts; `retire` is as for `Turnover`.

    Unless it `follows` the feed, it reads old rows, so silence is looked for only at their end.
    """

    def __init__(
        self,
        job: Job,
        monitor: Monitor,
        source: Source,
        state: str | None,
        lag: float,
        retire: int | None,
        follows: bool,
    ) -> None:
        self.job, self.monitor, self.status = job, monitor, Status()
        """The status is replaced whole, so that another thread can read it."""
        self.is_scraped, self.stopping, self.incidents = False, False, 0
        self.poller = source if isinstance(source, Poller) else None
        self._source, self._state, self._lag, self._follows = source, state, lag, follows
        self._turnover, self._began = Turnover(monitor, retire), time.monotonic()
        self._heard: dict[Id, float] = {}
        self._opened = Counter[Id]()
        self._troubles: dict[str, Any] = monitor.position.setdefault("troubles", {})
        self._since: dict[str, float] = {}
        self._unchecked, self._learning = set[str](), set[Id]()

    @property
    def open(self) -> list[Event]:
        return self.monitor.open + [Event(**saved) for saved in self._troubles.values()]

    def labels(self, series: Id) -> dict[str, str]:
        """The series' own. In a table, those are its cells in the id columns."""
        if self.poller or not series:
            return labels_of(series or "")
        columns, cells = self.monitor.feed.id_columns or [], series.split("/")
        is_plain = len(columns) == len(cells) > 1
        return dict(zip(columns, cells, strict=True)) if is_plain else {"_".join(columns) or "series": series}

    def turns(self, tell: Callable[[list[Event]], None], note: Callable[[str], None]) -> Iterator[bool]:
        """Work until the source ends or `stopping` is set, and say after each turn whether it was idle.

        Events are told before the state is saved, so a kill between the two repeats them, and loses none.
        """
        monitor, poller, judged = self.monitor, self.poller, self.monitor.judged
        saved, save_at, look_at, saving = monitor.rows, 0.0, 0.0, 0.0
        try:
            for found in self._source:
                events, now = found or [], time.monotonic()
                is_whole = not poller or poller.is_between_pages
                if now >= look_at or (events and is_whole) or (poller and is_whole and monitor.heard):
                    events += self._look(now, events, is_whole, note)
                    look_at = now + min(max(LOOK_SECONDS[0], 50 * (time.monotonic() - now)), LOOK_SECONDS[1])
                else:
                    self._count(events)
                tell(events)
                for news in monitor.log.news():
                    note(news)
                is_due = (events and saving < QUICK_SAVE) or (monitor.rows != saved and now >= save_at)
                if self._state and is_due and is_whole:
                    began, saved = time.monotonic(), monitor.rows
                    monitor.save(self._state)
                    saving = time.monotonic() - began
                    save_at = began + saving / (POLLED_SAVING_SHARE if poller else SAVING_SHARE)
                if self.stopping:
                    break
                yield found is None
            else:
                tell(monitor.finish(may_go_on=bool(self._state)))
        finally:
            for news in monitor.log.news(growth=1):
                note(news)
        if monitor.judged != judged or "heard" not in monitor.position:
            monitor.position["heard"] = time.time()
        if not self.stopping:
            tell(self._look(time.monotonic(), [], True, note) + self._finish())
        if self._state:
            monitor.save(self._state)

    def _finish(self) -> list[Event]:
        """The source has ended. Open a gap in each series that stops too long before the present.

        That is the feed's latest time plus the time since it last gave a row, so old rows can be replayed.
        """
        monitor, roster, gaps = self.monitor, self.monitor.roster, list[Event]()
        lasts = {id: last for id, one in monitor.monitors.items() if (last := one.last_time) is not None}
        present = max(lasts.values(), default=0) + (time.time() - monitor.position["heard"] - self._lag) * 1e6
        for id, last in () if self.poller else lasts.items():
            if id not in monitor.unchecked:
                gaps += self._turnover.silence(id, present - last)
        for id in monitor.parts.keys() - roster.retired - roster.replaced if monitor.judged else ():
            if id is not None and not (id in monitor.monitors and monitor.monitors[id].judged):
                monitor.unchecked.setdefault(id, "It had no rows.")
        return gaps

    def _look(
        self, now: float, events: list[Event], is_whole: bool, note: Callable[[str], None]
    ) -> list[Event]:
        monitor, found = self.monitor, list[Event]()
        heard, monitor.heard = (monitor.heard, Counter()) if is_whole else (Counter[Id](), monitor.heard)
        if is_whole:
            self._heard |= dict.fromkeys(heard, now)
            found = self._turnover.sweep(heard) + self._silences(now, heard)
        cap = f"Over the cap of {monitor.roster.most:,} series, so more are not checked; raise --max-series."
        found += self._trouble("cap", cap if monitor.refused else None, 0, note)
        if self.poller:
            found += self._trouble(
                "problem", self.poller.problem, SHORTEST_GAP * self.poller.step / 1e3, note
            )
        self._count(events + found)
        self._heard = {id: at for id, at in self._heard.items() if id in monitor.monitors}
        self._opened = Counter({id: n for id, n in self._opened.items() if id in monitor.monitors})
        self._say(learning := monitor.learning, note)
        if self.is_scraped:
            self._renew_status(now, {*heard, *(event.series for event in events + found)}, learning)
        return found

    def _silences(self, now: float, heard: Counter[Id]) -> list[Event]:
        """A server's answers show which series are missing. In any other feed, only the wall clock does."""
        monitor, poller, gaps = self.monitor, self.poller, list[Event]()
        if poller and (poller.problem or not poller.is_current):
            return gaps
        is_nameless = not (poller or monitor.feed.has_stated_ids)
        awaited = [id for id in monitor.parts if id not in monitor.roster.retired and (id or is_nameless)]
        for id in dict.fromkeys([*monitor.monitors, *awaited]):
            if id in heard or id in monitor.unchecked:
                continue
            if poller and id in monitor.monitors and (last := monitor.monitors[id].last_time):
                gaps += self._turnover.silence(id, (monitor.position["next"] - poller.step) * 1000 - last)
            elif self._follows and (seconds := now - self._heard.get(id, self._began) - self._lag) > 0:
                gaps += self._turnover.silence(id, seconds * 1e6)
        return gaps

    def _trouble(
        self, kind: str, why: str | None, patience: float, note: Callable[[str], None]
    ) -> list[Event]:
        """What keeps rows from being checked is noted at once. If it lasts, it is a gap of no one series."""
        if bool(why) != (kind in self._since):
            note(why or ("The query works again." if kind == "problem" else "All series fit the cap again."))
        if not why:
            self._since.pop(kind, None)
            is_over = kind in self._troubles and (self.poller.is_current if self.poller else self._heard)
            told = [Event(**self._troubles.pop(kind))] if is_over else []
            return [replace(event, status="closed", end=_moment(time.time())) for event in told]
        since, row = self._since.setdefault(kind, time.time()), max(self.monitor.rows - 1, 0)
        if kind in self._troubles or time.time() - since < patience:
            return []
        id = hashlib.blake2b(ascii((self.job.name, kind, since)).encode(), digest_size=8).hexdigest()
        span = _moment(since), _moment(time.time()), row, row
        event = Event(None, "gap", 1.0, *span, [], None, None, why.removesuffix("."), id=id, status="open")
        self._troubles[kind] = asdict(event)
        return [event]

    def _count(self, events: list[Event]) -> None:
        self._opened.update(opened := [event.series for event in events if event.status == "open"])
        self.incidents += len(opened)

    def _say(self, learning: list[Id], note: Callable[[str], None]) -> None:
        monitor = self.monitor
        unchecked = monitor.unchecked.keys() - monitor.refused.keys()
        for id in sorted(unchecked - self._unchecked):
            note(f"Cannot check {id}: {monitor.unchecked[id]}")
        self._unchecked = unchecked
        if self.poller and not self.poller.is_current:
            return
        if new := [id for id in learning if id not in self._learning]:
            note(f"{still_learning(new)}, so only plain faults are reported, and none in the first rows.")
        if self._learning and not learning:
            note("No series is learning any more.")
        self._learning = set(learning)

    def _renew_status(self, now: float, changed: set[Id], learning: list[Id]) -> None:
        monitor, old, series = self.monitor, self.status.series, dict[str, SeriesStatus]()
        for id, one in monitor.monitors.items():
            if id in monitor.roster.replaced:
                continue
            if id in changed or (id or "") not in old or one.online.grouper.open:
                heard = time.time() - (now - self._heard[id]) if id in self._heard else None
                series[id or ""] = SeriesStatus.of(one, self.labels(id), self._opened[id], heard)
            else:
                series[id or ""] = old[id or ""]
        is_up = not self.poller or (self.poller.is_current and not self.poller.problem)
        unchecked = list(monitor.unchecked) if is_up else list({*monitor.unchecked, *series, ""})
        self.status = Status(series, [id or "" for id in learning], unchecked, len(monitor.refused), is_up)


def still_learning(ids: list[Id]) -> str:
    return "Still learning" + ("" if ids == [None] else f" {len(ids):,} series ({listed(ids, 3)})")


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(math.floor(seconds), UTC).isoformat()
