"""A series that has stopped is a gap, unless another replaced it, and in time it is retired."""

from offbeat.core import durations
from offbeat.core.series import NO_TIME
from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor
from offbeat.engine.monitor.roster import Id, kinship
from offbeat.engine.rows.clock import HOUR
from offbeat.engine.rows.rows import SHORTEST_GAP

RETIRING_STEPS = 60
"""By default a series is retired after so many steps, an hour, and twice the silence that makes it a gap."""
OVERLAP = 30
"""A series may appear so many steps before the one that it replaces stops."""


class Turnover:
    """`retire` is the microseconds after which a series that is gone is forgotten.

    A series is gone only for as long as others went on without it. That is counted in their rows too, and
    not only in their times, so neither an outage of the whole feed nor a wrong clock retires any.
    """

    def __init__(self, monitor: Monitor, retire: int | None = None) -> None:
        self._monitor, self._roster, self._retire = monitor, monitor.roster, retire
        self._beats = {id: last for id in self._ids() if (last := self._last(id)) is not None}
        self._beat = self._latest = max(self._beats.values(), default=0)
        self._began: int | None = None
        """The first time of this run, from which the model's series that have had no row are missed."""
        self._nearest: dict[Id, int] = {}

    def sweep(self, heard: dict[Id, int]) -> list[Event]:
        """Retire the series that are gone. `heard` counts each series' rows since the last sweep."""
        roster, beat = self._roster, self._beat
        lasts = {id: last for id in self._ids() if (last := self._last(id)) is not None}
        if not heard or not lasts:
            return self._closings()
        latest, events = max(lasts.values()), list[Event]()
        if self._began is None:
            self._began = min([latest, *roster.births.values()])
        for id, rows in heard.items():
            self._beats[id] = max(beat, self._beats.get(id, beat) + rows * self._step(id))
            self._beat = max(self._beat, self._beats[id])
        roster.replaced -= heard.keys()
        for id in self._ids() - heard.keys():
            lasted = latest - lasts.get(id, self._began)
            if min(lasted, self._beat - self._beats.setdefault(id, beat)) >= self._patience(id):
                events += self.silence(id, lasted) if id in lasts else []
                self._monitor.drop(id, f"the series was retired after {durations.in_words(lasted / 1e6)}")
                self._monitor.log.add("Retired a series that was gone; see --retire.")
        for id, born in list(roster.births.items()):
            if self._latest - born > 2 * self._patience(id) + OVERLAP * self._step(id):
                del roster.births[id]
        self._latest = latest  # a birth outlives the sweep that brought it, however many rows that had
        self._beats = {id: self._beats[id] for id in self._ids() & self._beats.keys()}
        self._nearest = {id: self._nearest[id] for id in self._nearest.keys() & roster.births.keys()}
        return events + self._closings()

    def silence(self, id: Id, lasted: float) -> list[Event]:
        """No row of it has come for so many microseconds."""
        roster = self._roster
        if id in roster.replaced or lasted < SHORTEST_GAP * self._step(id):
            return []
        if (successor := self._successor(id)) is not None:
            del roster.births[successor]
            roster.replaced.add(id)
            roster.close(id, f"the series was replaced by {successor}")
            return self._closings()
        return self._monitor.silence(lasted / 1e6, id)

    def _successor(self, id: Id) -> str | None:
        """A series that appeared as this one stopped, and has no nearer relative."""
        births, step = self._roster.births, self._step(id)
        if (last := self._last(id) or self._began) is None:
            return None
        earliest = max(last - OVERLAP * step, births.get(id, NO_TIME) + step)
        for new, born in births.items():
            if (
                earliest <= born <= last + max(self._patience(id), OVERLAP * step)
                and new is not None
                and new != id
            ):
                if new not in self._nearest:
                    older = (other for other in self._ids() if births.get(other, NO_TIME) < born)
                    self._nearest[new] = max((kinship(new, other) for other in older), default=0)
                if kinship(new, id) >= self._nearest[new]:
                    return new
        return None

    def _ids(self) -> set[Id]:
        roster = self._roster
        expected = roster.parts.keys() - roster.retired - {None}
        return expected | roster.monitors.keys() | roster.newcomers.keys() | self._monitor.refused.keys()

    def _last(self, id: Id) -> int | None:
        if (one := self._roster.monitors.get(id)) and one.last_time is not None:
            return one.last_time
        newcomer = self._roster.newcomers.get(id)
        last = newcomer.last if newcomer else self._monitor.refused.get(id, NO_TIME)
        return None if last == NO_TIME else last

    def _step(self, id: Id) -> int:
        roster = self._roster
        if part := roster.monitors[id].part if id in roster.monitors else roster.parts.get(id):
            return part.clock.step
        return roster.newcomers[id].step if id in roster.newcomers else 0

    def _patience(self, id: Id) -> float:
        if self._retire:
            return max(self._retire, 2 * self._step(id))
        habit = one.online.longest_pause if (one := self._roster.monitors.get(id)) else 0
        return max(HOUR, max(RETIRING_STEPS, 2 * habit) * self._step(id))

    def _closings(self) -> list[Event]:
        events, self._roster.closings = self._roster.closings, []
        return events
