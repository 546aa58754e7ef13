"""The one grouper: candidates that lie together are one incident, which opens, grows and closes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from offbeat.engine.incidents.incident import Event
from offbeat.engine.judge.judge import ECHO_ROWS, Candidate
from offbeat.engine.options import THRESHOLDS
from offbeat.engine.rows.clock import HOUR, Clock
from offbeat.engine.rows.rows import Place
from offbeat.engine.scan.runs import LONGEST_RESPITE, PATCHY
from offbeat.engine.scan.signals import BLANK, JOINT, LEVEL, PAUSE, SCORE, STUCK

GROUPED = THRESHOLDS["high"]
"""Candidates are grouped from this severity on at every sensitivity, so that each only picks among groups."""
NEAR_ROWS = 2, 6, 12, 60
"""Candidates within an hour are one incident. That is at least 2 days, 6 hours or 12 rows, and at most 60."""
LONGEST_WAIT = 128
"""An incident also takes in what follows within its own length, up to so many rows."""
ONSET_ROWS = 12
"""Of a lasting change, only so many first rows are the incident."""


@dataclass
class Member:
    """The candidates of one incident that share a kind, a channel and a sign."""

    kind: int
    channel: int
    sign: int
    start: int
    stop: int
    first: Place
    last: Place
    severity: float
    peak: int
    when: Place
    observed: float
    expected: float
    rows: int
    """How many rows of its span depart."""
    is_lasting: bool = False

    @property
    def change(self) -> float:
        return abs(self.observed - self.expected)

    def goes_on_with(self, one: Candidate) -> bool:
        """A fault that goes on is less and less of a surprise, but it is still the same fault."""
        is_alike = (self.kind, self.channel, self.sign) == (one.kind, one.channel, one.sign)
        return (
            is_alike
            and self.severity >= 1
            and one.start <= self.stop >= one.stop - 4
            and 2 * abs(one.observed - one.expected) > self.change
        )


def pause(last: Place, until: int, rows: int, severity: float) -> Member:
    """The silence from the `last` of so many `rows` to a later time."""
    return Member(PAUSE, 0, 0, rows - 1, rows + 1, last, (until, last[1]), severity, rows, last, 0, 0, 2)


@dataclass
class Group:
    members: list[Member] = field(default_factory=list)
    is_return: bool = False
    """Whether it lies at the level from before a lasting change: a fault only if it does not last."""
    event: Event | None = None
    """As a monitor last told it."""

    start: int = 2**62
    stop: int = 0
    """Of all its candidates, the weak ones too."""

    def __post_init__(self) -> None:
        self.measure()

    @property
    def is_lasting(self) -> bool:
        return any(member.is_lasting for member in self.members)

    def moves(self, channel: int) -> bool:
        return self.outage is None and any(
            one.kind == LEVEL and one.channel == channel for one in self.members
        )

    def measure(self) -> None:
        self.start = min([self.start, *(member.start for member in self.members)])
        self.stop = max([self.stop, *(member.stop for member in self.members)])
        self.severity = max((member.severity for member in self.members), default=0.0)
        self.channels = {member.channel for member in self.members if member.kind not in (JOINT, SCORE)}
        self.outage = next((member.kind for member in self.members if member.kind >= BLANK), None)
        runs = [member for member in self.members if member.kind == STUCK]
        if runs and {member.channel for member in self.members if member.kind == LEVEL} <= {
            run.channel for run in runs
        }:
            self.outage = STUCK if 3 * max(run.rows for run in runs) > 2 * (self.stop - self.start) else None


class Grouper:
    """Takes candidates in the order of their rows. `place` gives a recent row's."""

    def __init__(self, clock: Clock, place: Callable[[int], Place], lookahead: bool) -> None:
        self.open: list[Group] = []
        self.disturbed = -2 * ECHO_ROWS
        """Where the latest candidate stops that would raise the detector's scores."""
        self.closed: dict[int, int] = {}
        """For each channel, where its latest incident stopped."""
        days, hours, fewest, most = NEAR_ROWS
        self.near = days if clock.step > 6 * HOUR else hours if clock.step >= HOUR else fewest
        self.near = min(max(HOUR // clock.step, self.near), most) if clock.step else fewest
        self._place, self._echo = place, ECHO_ROWS // 2 if lookahead else ECHO_ROWS * 3 // 2

    def add(self, one: Candidate, is_return: bool = False) -> None:
        if (
            one.severity < 1
            and one.is_large
            and any(member.goes_on_with(one) for group in self.open for member in group.members)
        ):
            one = one._replace(severity=1.0)
        if one.severity < GROUPED:
            return
        start = one.start
        if one.kind == SCORE and start < self.disturbed + self._echo:
            self.disturbed = max(self.disturbed, one.stop + ECHO_ROWS // 4 - self._echo)
            return
        if one.kind < STUCK:  # long windows reach back into an incident that has closed
            start = max(
                start,
                self.closed.get(one.channel, 0) if one.kind < JOINT else max(self.closed.values(), default=0),
            )
            if 2 * (one.stop - start) < one.stop - one.start:
                return
        if one.kind != SCORE and one.severity >= 1:
            self.disturbed = max(self.disturbed, one.stop)
        takers = [group for group in reversed(self.open) if self._takes(group, one, is_return)]
        group = max(
            takers, key=lambda group: one.kind < JOINT and one.channel in group.channels, default=None
        )
        if group is None:
            self.open.append(group := Group(is_return=is_return))
        for member in group.members:
            if (member.kind, member.channel, member.sign) == (one.kind, one.channel, one.sign):
                self._extend(member, one, start)
                group.start, group.stop = min(group.start, start), max(group.stop, one.stop)
                group.severity = max(group.severity, one.severity)
                if one.kind == STUCK:
                    group.measure()
                return
        group.members += self.alone(one._replace(start=start)).members
        group.measure()

    def alone(self, one: Candidate) -> Group:
        first, last, when = map(self._place, (one.start, one.stop - 1, one.peak))
        span, peak = (one.start, one.stop, first, last), (one.peak, when, one.observed, one.expected)
        return Group(
            [Member(one.kind, one.channel, one.sign, *span, one.severity, *peak, one.stop - one.start)]
        )

    def closes(self, group: Group) -> int:
        """The count of rows at which it closes, unless more comes."""
        if group.outage == BLANK and any(member.sign == PATCHY for member in group.members):
            return group.stop + LONGEST_RESPITE
        if group.outage is not None:
            return group.stop + (group.outage != PAUSE)
        return group.stop + min(max(group.stop - group.start, self.near), LONGEST_WAIT)

    def close(self, group: Group, stop: int | None = None) -> None:
        self.open = [other for other in self.open if other is not group]
        if group.severity >= 1 and group.outage not in (BLANK, PAUSE):
            self.closed |= dict.fromkeys(group.channels, stop or group.stop)

    def cut(self, group: Group, channel: int, onset: int) -> None:
        """Leave only the first rows of a channel's change that has lasted, and of what only echoes it."""
        own = [member for member in group.members if member.channel == channel and member.kind == LEVEL]
        stop = max(onset, max(own, key=lambda member: member.severity).start) + ONSET_ROWS
        for member in group.members:
            if member.channel == channel or member.kind > LEVEL:
                member.is_lasting = member.channel == channel
                if member.start < stop < member.stop:
                    member.stop, member.last = stop, self._place(stop - 1)
        group.members = [
            m for m in group.members if m.start < stop or (m.channel != channel and m.kind == LEVEL)
        ]
        group.stop = 0
        group.measure()

    def _takes(self, group: Group, one: Candidate, is_return: bool) -> bool:
        if one.start >= self.closes(group) + (group.outage is None) or one.stop < group.start - self.near:
            return False
        starts_with_it = abs(one.start - group.start) <= self.near
        if one.kind >= BLANK or group.outage in (BLANK, PAUSE):
            return one.kind == group.outage and (
                starts_with_it or one.channel in group.channels
                if one.kind == BLANK
                else one.start == group.start
            )
        if one.kind not in (LEVEL, STUCK):
            return True
        if one.kind == LEVEL and is_return != group.is_return:
            return False
        if one.channel in group.channels or not group.channels:
            return True
        # A dead sensor, or a long fault in one channel, must not swallow what happens to the others.
        if group.outage == STUCK or one.kind == STUCK:
            return starts_with_it and (one.kind == STUCK or group.outage != STUCK)
        return one.start - group.start <= max(LONGEST_WAIT, one.stop - one.start)

    def _extend(self, member: Member, one: Candidate, start: int) -> None:
        if one.severity < 1 <= member.severity:  # it keeps the incident open, but would blur its span
            return
        if member.severity < 1 <= one.severity:
            vars(member).update(vars(self.alone(one._replace(start=start)).members[0]))
        member.rows += max(one.stop - max(start, member.stop), 0) + max(member.start - start, 0)
        if start < member.start:
            member.start, member.first = start, self._place(start)
        if one.stop > member.stop:
            member.stop, member.last = one.stop, self._place(one.stop - 1)
        member.severity = max(member.severity, one.severity)
        if abs(one.observed - one.expected) > member.change:
            member.peak, member.when = one.peak, self._place(one.peak)
            member.observed, member.expected = one.observed, one.expected
