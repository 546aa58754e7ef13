"""The loop around a monitor: tell events, notice silence, and save the state."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor

SAVING_SHARE = 0.1
"""Unless there are events, at most this share of the time goes to saving."""
LOOK_SECONDS = 0.25
"""How often silence is looked for and the statuses are renewed, at most."""


class SeriesStatus(NamedTuple):
    """One series, as of the last look."""

    scores: dict[str, float]
    open: list[Event]
    incidents: int
    rows: int
    heard: float | None
    """When it last had a row."""


class Watch:
    """`patience` is the seconds that a feed may lag before its silence counts.

    If the feed `has_ids`, a model of one nameless series waits for no series of its own.
    Unless it `follows` the feed, it reads old rows, so silence is looked for only at their end.
    """

    def __init__(
        self, monitor: Monitor, state: str | None, patience: float, has_ids: bool, follows: bool
    ) -> None:
        self.monitor = monitor
        self.statuses: dict[str, SeriesStatus] = {}
        """Replaced whole, so that another thread can read it."""
        self.stopping = False
        self._state, self._patience, self._has_ids = state, patience, has_ids
        self._follows = follows
        self._began = time.monotonic()
        self._heard: dict[str | None, tuple[int, float, float | None]] = {}
        self._opened = Counter[str | None]()

    @property
    def incidents(self) -> int:
        """How many have opened."""
        return self._opened.total()

    def run(
        self, source: Iterable[list[Event]], tell: Callable[[list[Event]], None], note: Callable[[str], None]
    ) -> None:
        """Until the source ends or `stopping` is set. Events are told before the state is saved.

        So a kill between the two repeats them, and never loses them.
        """
        monitor, saved, save_at, look_at, given_up = self.monitor, self.monitor.rows, 0.0, 0.0, 0
        self._heard = {
            id: (series_monitor.judged, self._began, None) for id, series_monitor in monitor.monitors.items()
        }
        judged = monitor.judged
        try:
            for events in source:
                if (now := time.monotonic()) >= look_at or events:
                    events += self._look(now, events)
                    look_at = now + max(LOOK_SECONDS, (time.monotonic() - now) / SAVING_SHARE)
                tell(events)
                for news in monitor.log.news():
                    note(news)
                for id, why in islice(monitor.unchecked.items(), given_up, None):
                    note(f"Cannot check {id}: {why}")
                given_up = len(monitor.unchecked)
                if self._state and (events or (monitor.rows != saved and now >= save_at)):
                    began, saved = time.monotonic(), monitor.rows
                    monitor.save(self._state)
                    save_at = began + (time.monotonic() - began) / SAVING_SHARE
                if self.stopping:
                    break
            else:
                tell(monitor.finish(may_go_on=bool(self._state)))
        finally:
            for news in monitor.log.news(growth=1):
                note(news)
        if monitor.judged != judged or "heard" not in monitor.position:
            monitor.position["heard"] = time.time()
        if not self.stopping:
            tell(self._finish())
        if self._state:
            monitor.save(self._state)

    def _finish(self) -> list[Event]:
        """The source has ended. Open a gap in each series that stops too long before the present.

        That is the feed's latest time plus the time since it last gave a row, so old rows can be replayed.
        """
        monitor = self.monitor
        lasts = {id: last for id, one in monitor.monitors.items() if (last := one.last_time) is not None}
        if "next" in monitor.position:  # a server was asked up to the present
            present = monitor.position["next"] * 1000 - next(iter(monitor.parts.values())).clock.step
        else:
            idle = time.time() - monitor.position.get("heard", time.time())
            present = max(lasts.values(), default=0) + idle * 1e6
        gaps = []
        for id, last in lasts.items():
            if id not in monitor.unchecked:
                gaps += monitor.silence((present - last) / 1e6 - self._patience, id)
        if monitor.judged:
            for id in monitor.parts:
                if id is not None and not (id in monitor.monitors and monitor.monitors[id].judged):
                    monitor.unchecked.setdefault(id, "It had no rows.")
        return gaps

    def _look(self, now: float, events: list[Event]) -> list[Event]:
        """Open a gap in each series that has been silent for too long."""
        monitor, gaps = self.monitor, []
        watched = [id for id in monitor.parts if id is not None or not self._has_ids]
        for id in dict.fromkeys([*monitor.monitors, *watched]):
            judged = monitor.monitors[id].judged if id in monitor.monitors else 0
            count, since, _ = self._heard.get(id, (0, self._began, None))
            if judged != count:
                self._heard[id] = judged, now, time.time()
            elif self._follows and now - since > self._patience and id not in monitor.unchecked:
                gaps += monitor.silence(now - since - self._patience, id)
        self._opened.update(event.series for event in events + gaps if event.status == "open")
        self.statuses = {id or "": self._status(id) for id in monitor.monitors}
        return gaps

    def _status(self, id: str | None) -> SeriesStatus:
        series_monitor = self.monitor.monitors[id]
        scores = zip(series_monitor.part.history.channels, series_monitor.scores.tolist(), strict=True)
        return SeriesStatus(
            {channel: score for channel, score in scores if not math.isnan(score)},
            series_monitor.online.standing(),
            self._opened[id],
            series_monitor.judged,
            self._heard.get(id, (0, 0, None))[2],
        )
