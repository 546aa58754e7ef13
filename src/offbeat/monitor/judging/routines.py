"""Jobs that run every night or week, but not to the minute, so that a cycle cannot hold them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from offbeat.monitor.clock import DAY, HOUR

MOST = 256
"""How many departures are remembered."""
CYCLES = (DAY, 3, 7), (7 * DAY, 2, 4)
"""A cycle, and in how many of how many last turns something must have been seen."""
SAME_TIME = 3 * HOUR // 2
"""Enough for a late start, and for a clock change."""
LIKE = 2.0
"""A routine may be this many times as large and as long as before ..."""
LATE_ROWS = 3
"""... and so many rows longer still."""


class Occurrence(NamedTuple):
    """One departure."""

    channel: int
    sign: int
    time: int
    rows: int
    size: float


@dataclass
class Routines:
    """The latest departures of one series."""

    seen: list[Occurrence] = field(default_factory=list)

    def add(self, occurrence: Occurrence) -> None:
        self.seen = [*self.seen[1 - MOST :], occurrence]

    def explain(self, new: Occurrence) -> bool:
        """Whether as much has happened at this time of several recent days or weeks."""
        apart = [
            new.time - old.time
            for old in self.seen
            if (old.channel, old.sign) == (new.channel, new.sign)
            and new.size <= LIKE * old.size
            and new.rows <= LIKE * old.rows + LATE_ROWS
        ]
        for cycle, times, last in CYCLES:
            turns = {round(by / cycle) for by in apart if abs(by - round(by / cycle) * cycle) <= SAME_TIME}
            if sum(0 < abs(turn) <= last for turn in turns) >= times:
                return True
        return False
