"""The judge of one series: it runs the kernel, and deals with each track that opens or ends."""

import numpy as np

from offbeat.arrays import Floats, Floats32
from offbeat.incidents.departures import LONGEST_RETURN
from offbeat.incidents.flag import Flag
from offbeat.monitor import records as r
from offbeat.monitor.clock import HOUR
from offbeat.monitor.judging import checks, limits, tracks
from offbeat.monitor.judging.episodes import Episode, Event, Mark, Place, Teller
from offbeat.monitor.judging.memory import Memory, latest, tidy
from offbeat.monitor.judging.opening import open_track
from offbeat.monitor.judging.routines import Routines
from offbeat.monitor.profile import Profile
from offbeat.monitor.records import NEVER, RING, SEGMENTS, Records

SETTLE_ROWS = 48, RING - 48
"""The fewest and most rows after which a departure is the new normal: a fifth of the history, if between."""
LOCK_ROWS = 512
"""Where the phase of the first rows is unknown, it is sought over a cycle, or at most so many rows."""


class Judge:
    """Starts with no limits, and at the history's first row."""

    def __init__(self, profile: Profile, teller: Teller, sensitivity: str) -> None:
        self.memory = memory = Memory.blank(profile)
        self.episodes: list[Episode] = []
        self.routines, self.teller = Routines(), teller
        self._profile, self._sensitivity = profile, sensitivity
        self._arrays = (*memory.arrays().values(), profile.relations)
        progress = memory.progress
        progress["segment"] = max((len(profile.rows) // SEGMENTS).bit_length(), 1)
        progress["settle"] = np.clip(int(LONGEST_RETURN * len(profile.rows)), *SETTLE_ROWS)
        progress["hour"] = HOUR // profile.step if profile.step else 0
        memory.channels["quiet_until"] = len(profile.rows) // 4  # early scores had few rows to go by
        progress["wake"] = progress["refresh"] = NEVER

    @property
    def last_place(self) -> Place:
        return self.memory.place(self.memory.row - 1)

    def study(self, scores: Floats32) -> int:
        """Go through the history, whose `scores` these are, and count its incidents.

        A first pass finds limits, so that the second can take the history's own faults out of them.
        """
        first = Judge(self._profile, self.teller, "normal")
        first._replay(scores)
        for name in "limits", "ceilings":
            self.memory.signals[name] = first.memory.signals[name]
        self.memory.channels["limits"] = first.memory.channels["limits"]
        self.memory.channels["limits"][:, r.SCORES] = np.inf
        return self._replay(scores)

    def begin(self, knows_phase: bool) -> None:
        """Get ready for rows that may or may not carry on from the history."""
        memory, row = self.memory, self.memory.row
        memory.progress["learns"], memory.progress["live"] = True, row
        memory.signals["seam"] = row
        channels, traits = memory.channels, self._profile.traits
        channels["quiet_until"], channels["forecast_from"] = row + checks.ECHO_ROWS, row + r.ORDER
        channels["repeats"] = channels["blanks"] = 0
        lost = ~(traits["is_calendar"] & knows_phase)
        channels["lock_until"] = row + lost * np.minimum(traits["period"], LOCK_ROWS)

    def set_limits_anew(self) -> None:
        """For a state that was saved at another sensitivity."""
        limits.renew_outages(self.memory.channels, self._sensitivity)
        self._renew_limits()

    def run(
        self, rows: Records, values: Floats, scores: Floats32, expected: Floats
    ) -> list[tuple[int, Event]]:
        """Judge admitted rows, and fill in `expected`. Each event comes with its row's input position."""
        events: list[tuple[int, Event]] = []
        row = 0
        while (row := -checks.judge(row, rows, values, scores, expected, *self._arrays)) > 0:
            last = rows[row - 1]
            events += ((int(last["source"]), event) for event in self._attend(float(last["absent"])))
        return events

    def standing(self) -> list[Event]:
        """The open incidents as they are now. Asking changes nothing."""
        found = []
        for episode in self.episodes:
            if episode.event:
                marks = [self._grown(mark) for mark in episode.marks]
                found.append(self.teller.tell(Episode(marks, episode.event), "open") or episode.event)
        return found

    def silence(self, first: Place, lasted: int) -> list[Event]:
        """Open a gap, or lengthen it, if no row has come for too many microseconds after `first`."""
        step, row = self._profile.step, self.memory.row
        severity = (lasted / step - 1) / float(self.memory.channels["limits"][0, r.PAUSES])
        if severity <= 1:
            return []
        mark = Mark(Flag("pause", 0, row - 1, row + 1, severity), first, (first[0] + lasted, first[1]))
        return self._pause(mark)

    def _pause(self, mark: Mark) -> list[Event]:
        episode = next((episode for episode in self.episodes if episode.outage == "pause"), None)
        if episode is None:
            self.episodes.append(episode := Episode([]))
        episode.marks = [mark]
        self.memory.progress["wake"] = self.memory.row + 1
        event = None if episode.event else self.teller.tell(episode, "open")
        return [event] if event else []

    def _replay(self, scores: Floats32) -> int:
        profile, memory = self._profile, self.memory
        values = np.where(profile.missing, np.nan, profile.values)
        events = self.run(profile.rows, values, scores, profile.corrections.copy())
        for channel, kind in np.argwhere(memory.tracks["state"][:, : memory.signals.shape[1]] == r.OPEN):
            tracks.settle(memory, channel, kind)  # the history ends in what is normal
        memory.tracks["state"], memory.signals["former"], self.episodes = r.IDLE, np.nan, []
        for channel, level in zip(memory.channels, memory.signals[:, r.LEVEL], strict=True):
            period = min(max(channel["traits"]["period"], 1), RING)
            channel["level"] = np.median(latest(level["mended"], len(profile.rows), period))
        limits.renew_outages(memory.channels, self._sensitivity, is_history=True)
        self._renew()
        memory.progress["wake"] = memory.progress["refresh"]
        # The first runs of a routine were told before it was known.
        routine = {one.time for one in self.routines.seen if self.routines.explain(one)}
        starts = (profile.rows["time"][event.start_row] for _, event in events if event.status == "open")
        return sum(start not in routine for start in starts)

    def _renew(self) -> None:
        memory = self.memory
        self._renew_limits()
        limits.make_room(memory.progress, memory.channels, memory.signals)
        tidy(memory)

    def _renew_limits(self) -> None:
        memory = self.memory
        limits.renew(memory.channels, memory.signals, 1 << int(memory.progress["segment"]), self._sensitivity)
        memory.progress["renewed"] = memory.row

    def _is_restless(self, row: int) -> bool:
        """Whether departures have kept coming for so long that they may be the new normal."""
        since = row - self.memory.progress["settle"]
        lasting = (episode for episode in self.episodes if episode.span[0] < since)
        return bool(self.memory.progress["learns"]) and any(
            len(e.marks) >= limits.SEEN_TIMES for e in lasting
        )

    def _attend(self, absent: float) -> list[Event]:
        memory, events = self.memory, []
        row, limit = memory.row, float(memory.channels["limits"][0, r.PAUSES])
        silent = next((episode for episode in self.episodes if episode.outage == "pause"), None)
        if absent > limit:
            flag = Flag("pause", 0, row - 2, row, absent / limit)
            events += self._pause(Mark(flag, memory.place(row - 2), memory.place(row - 1)))
        elif silent:  # the rows were only held up
            silent.marks[0].last = silent.marks[0].last[0], memory.place(row - 1)[1]
        for channel, kind in np.argwhere(memory.tracks["state"] >= r.OPENED).tolist():
            self._attend_track(channel, kind)

        wake = int(memory.progress["refresh"])
        if row >= wake:
            limits.renew_outages(memory.channels, self._sensitivity)
            self._renew()
            wake = int(memory.progress["refresh"])
        elif row - memory.progress["renewed"] >= memory.progress["settle"] and self._is_restless(row):
            self._renew_limits()
        for episode in list(self.episodes):
            if not episode.event:
                episode.marks = [self._grown(mark) for mark in episode.marks]
                is_routine = (now := episode.occurrence) is not None and self.routines.explain(now)
                if not is_routine and (event := self.teller.tell(episode, "open")):
                    events.append(event)
                elif is_routine or self.teller.shortest:  # it may be too long after any row
                    wake = row + 1
            if episode.closes > row:
                wake = min(wake, episode.closes)
                continue
            self.episodes.remove(episode)
            if occurrence := episode.occurrence:
                self.routines.add(occurrence)
            if not episode.outage:
                memory.channels["closed"][[mark.flag.channel for mark in episode.marks]] = episode.span[1]
            if episode.event and (event := self.teller.tell(episode, "closed")):
                events.append(event)
        memory.progress["wake"] = wake
        return events

    def _attend_track(self, channel: int, kind: int) -> None:
        memory = self.memory
        track = memory.tracks[channel, kind]
        if track["state"] == r.OPENED:
            if kind == r.OUTAGE:
                for other in np.flatnonzero(memory.tracks["state"][channel, : r.OUTAGE] == r.OPEN).tolist():
                    self._end(channel, other)
            open_track(memory, channel, kind)
            if not track["is_muted"]:
                flag = tracks.flag_of(memory, channel, kind)
                mark = Mark(flag, memory.place(flag.start), memory.place(flag.stop - 1), kind)
                episode = next((episode for episode in self.episodes if episode.takes(flag)), None)
                if episode is None:
                    self.episodes.append(episode := Episode([]))
                episode.add(mark)
        if track["state"] == r.OVERDUE and tracks.is_down(memory, channel, kind):
            track["state"], track["deadline"] = r.OPEN, track["deadline"] + memory.progress["settle"]
        if track["state"] in (r.ENDED, r.OVERDUE):
            self._end(channel, kind)

    def _end(self, channel: int, kind: int) -> None:
        for episode in self.episodes:
            for mark in episode.marks:
                if mark.track == kind and mark.flag.channel == channel:
                    grown = self._grown(mark)
                    mark.flag, mark.last, mark.track = grown.flag, grown.last, None
        tracks.end_track(self.memory, channel, kind)

    def _grown(self, mark: Mark) -> Mark:
        if mark.track is None:
            return mark
        flag = tracks.flag_of(self.memory, mark.flag.channel, mark.track)
        return Mark(flag, mark.first, self.memory.place(flag.stop - 1), mark.track)
