"""From flags to incidents that open and close."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from datetime import tzinfo
from typing import Any, Literal, Self

import numpy as np

from offbeat.incidents import Incident, joining, wording
from offbeat.incidents.flag import Flag
from offbeat.incidents.joining import NEAR_ROWS, OUTAGES
from offbeat.monitor.judging.routines import Occurrence
from offbeat.monitor.records import NEVER, NO_TIME

LONGEST_WAIT = 128
"""An incident closes after as many ordinary rows as it lasted: at least NEAR_ROWS, and at most this."""
MOST_FLAGS = 64
"""Beyond this, an incident forgets the mildest of its flags."""
SAVED = ("cause", "channel", "start", "stop", "severity", "sign", "observed", "expected", "rhythm")
"""The fields of a flag that a state holds."""

Place = tuple[int, int]
"""A row's time, and its position among the input's rows."""


@dataclass(frozen=True)
class Event(Incident):
    """An incident as it was known when it opened or closed."""

    id: str
    """The same in both events, and in a repeat after a restart."""
    status: Literal["open", "closed"]


@dataclass
class Mark:
    """A flag, with the places of its first and last rows."""

    flag: Flag
    first: Place
    last: Place
    track: int | None = None
    """While the flag still grows, which of its channel's tracks follows it."""


@dataclass
class Episode:
    """One problem."""

    marks: list[Mark]
    event: Event | None = None
    """As last told, once it has been."""

    @property
    def span(self) -> tuple[int, int]:
        return joining.span([mark.flag for mark in self.marks])

    @property
    def closes(self) -> int:
        """The row at which it closes, unless more comes."""
        if any(mark.track is not None for mark in self.marks):
            return NEVER
        start, stop = self.span
        return stop + (0 if self.outage else min(max(stop - start, NEAR_ROWS), LONGEST_WAIT))

    @property
    def outage(self) -> str | None:
        return next((mark.flag.cause for mark in self.marks if mark.flag.cause in OUTAGES), None)

    @property
    def occurrence(self) -> Occurrence | None:
        """What a routine is known by. An outage is never one."""
        if self.outage or self.marks[0].first[0] == NO_TIME:
            return None
        lead = max(
            (mark.flag for mark in self.marks), key=lambda flag: (flag.cause != "spread", flag.severity)
        )
        start, stop = self.span
        return Occurrence(lead.channel, lead.sign, self.marks[0].first[0], stop - start, lead.size)

    def takes(self, flag: Flag) -> bool:
        """A dead sensor, or a long fault in one channel, must not swallow what happens to the others."""
        start, outage = self.span[0], self.outage
        same_channel = any(mark.flag.channel == flag.channel for mark in self.marks)
        if flag.cause in OUTAGES:
            alike = outage == flag.cause if outage else same_channel
            return flag.cause != "pause" and alike and abs(flag.start - start) <= NEAR_ROWS
        return not outage and (same_channel or flag.cause == "relation" or flag.start - start <= LONGEST_WAIT)

    def add(self, mark: Mark) -> None:
        if mark.flag.cause in OUTAGES:  # a value that froze is not also a dip
            self.marks = [m for m in self.marks if m.flag.cause in OUTAGES or m.track is not None]
        self.marks.append(mark)
        if len(self.marks) > MOST_FLAGS and (ended := [m for m in self.marks[1:-1] if m.track is None]):
            self.marks.remove(min(ended, key=lambda m: m.flag.severity))

    def to_dict(self) -> dict[str, Any]:
        marks = [vars(m) | {"flag": {name: getattr(m.flag, name) for name in SAVED}} for m in self.marks]
        return {"marks": marks, "event": self.event and asdict(self.event)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        marks = [
            Mark(Flag(**m["flag"]), tuple(m["first"]), tuple(m["last"]), m["track"]) for m in saved["marks"]
        ]
        return cls(marks, saved["event"] and Event(**saved["event"]))


@dataclass
class Teller:
    """Words one series' episodes, and leaves out those that the user does not want."""

    series: str | None
    channels: list[str]
    step: int
    zone: tzinfo | None
    signs: tuple[int, ...]
    shortest: int | np.timedelta64
    spans: dict[str, tuple[int, int]] | None = field(default=None)
    """If given, it collects each incident's start and exclusive stop."""

    def tell(self, episode: Episode, status: Literal["open", "closed"]) -> Event | None:
        """The episode as it stands, or None if it is not wanted, or not yet."""
        marks = {mark.flag: mark for mark in episode.marks}
        flags = [flag for flag in marks if flag.cause == episode.outage] or joining.direct(list(marks))
        group = sorted((flag for flag in flags if flag.sign in self.signs), key=lambda flag: -flag.severity)
        if not group:
            return episode.event and replace(episode.event, status=status)
        start, stop = joining.span(group)
        first = marks[min(group, key=lambda flag: flag.start)].first
        last = marks[max(group, key=lambda flag: flag.stop)].last
        is_pause = group[0].cause == "pause"
        length: int | np.timedelta64 = stop - start
        if self.step and first[0] != NO_TIME:
            length = np.timedelta64(last[0] - first[0] + (-self.step if is_pause else self.step), "us")
        rows = (last[0] - first[0]) // self.step - 1 if is_pause else stop - start
        is_brief = (rows if isinstance(self.shortest, int) else length) < self.shortest
        if is_brief and not episode.event and all(flag.cause != "step" for flag in group):
            return None
        key = ascii((self.series, self._label(first), self.channels[group[0].channel], episode.outage))
        episode.event = Event(
            series=self.series,
            start=self._label(first),
            end=self._label(last),
            start_row=first[1],
            end_row=last[1],
            **wording.told(group, self.channels, length),
            id=episode.event.id
            if episode.event
            else hashlib.blake2b(key.encode(), digest_size=8).hexdigest(),
            status=status,
        )
        if self.spans is not None:
            self.spans[episode.event.id] = start, stop
        return episode.event

    def _label(self, place: Place) -> str | int:
        return place[1] if place[0] == NO_TIME else wording.iso(np.datetime64(place[0], "us"), self.zone)
