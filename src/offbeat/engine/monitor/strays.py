"""A row that would open a gap waits for the next, which shows whether its time was only wrong."""

from collections.abc import Iterator

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.series import NO_TIME
from offbeat.engine.incidents.grouping import GROUPED
from offbeat.engine.passes.online import OnlinePass
from offbeat.engine.rows.clock import DAY
from offbeat.engine.rows.rows import SHORTEST_GAP

REPEATED = "Passed over {} that repeated an earlier one."
LATE = (
    "Did not check {} whose time is not after the latest; send rows oldest first, or use detect --model. "
    "If a clock was set back, start without the state."
)
STRAY = "Passed over {} whose time is far from the others."
FAR = 183 * DAY
"""With no row to follow it, a time is stray if it is so far ahead."""

Run = tuple[Floats, Ints, Ints]
"""Values, times and input positions."""


class StrayFilter:
    """Holds at most one row. Those that it passes over are added to `dropped`."""

    def __init__(self, online: OnlinePass, dropped: list[tuple[str, int, int]], history: int) -> None:
        """`history` is how long that is, in microseconds."""
        self.values, self.place = np.zeros((1, online.history.values.shape[1])), np.array([NO_TIME, 0])
        """Of the row that waits: its time and its input position."""
        self._dropped = dropped
        self._online, self._step = online, online.clock.step
        self._history = history
        self._least = int(GROUPED * SHORTEST_GAP * self._step)
        self._previous: int | None = None

    @property
    def holds(self) -> bool:
        return bool(self.place[0] != NO_TIME)

    def is_plain(self, times: Ints) -> bool:
        """The short way for one row that closely follows the one before."""
        if len(times) > 1 or self._previous is None or (time := times.item()) - self._previous > self._least:
            return False
        self._previous = time
        return True

    def runs(self, values: Floats, times: Ints, sources: Ints) -> Iterator[tuple[Run, int]]:
        """The rows to judge, each run before the next is asked for, and the position that freed them."""
        jumps = np.append(np.flatnonzero(np.diff(times) > self._least) + 1, len(times))
        row = 0
        while row < len(times):
            time, stop, last = int(times[row]), row + 1, self._online.last_place[0]
            if self.holds and time != self.place[0] and (time > last or self._is_first):
                if (run := self._release(self._refutes(time, last))) is not None:
                    yield run, int(sources[row])
                continue
            if self.holds and time == self.place[0]:
                is_same = np.array_equal(values[row], self.values[0], equal_nan=True)
                self._dropped.append((REPEATED if is_same else LATE, int(sources[row]), 1))
            elif self.holds:
                yield (values[row:stop], times[row:stop], sources[row:stop]), 0
            elif self._is_doubtful(time - last):
                self.values[0], self.place[:] = values[row], (time, sources[row])
            else:
                stop = int(jumps[jumps.searchsorted(row, "right")])
                yield (values[row:stop], times[row:stop], sources[row:stop]), 0
            row = stop
        self._previous = None if self.holds else int(times[-1])

    def last(self) -> Run | None:
        """The row that waits, now that none will follow it."""
        if not self.holds:
            return None
        return self._release(not self._is_first and self.place[0] - self._online.last_place[0] > FAR)

    @property
    def _is_first(self) -> bool:
        return self._online.rows == self._online.begun

    @property
    def _longest_pause(self) -> float:
        return (GROUPED * self._online.longest_pause + 1) * self._step

    def _is_doubtful(self, ahead: int) -> bool:
        """A feed may start at any time near its history."""
        return abs(ahead) > self._history if self._is_first else ahead > self._longest_pause

    def _refutes(self, time: int, last: int) -> bool:
        """Rows that arrive late are nearer to the end of a real pause than to its start."""
        return abs(time - last) < abs(time - int(self.place[0]))

    def _release(self, is_stray: bool) -> Run | None:
        run = self.values.copy(), self.place[:1].copy(), self.place[1:].copy()
        self.place[0] = NO_TIME
        if is_stray:
            self._dropped.append((STRAY, int(self.place[1]), 1))
        return None if is_stray else run
