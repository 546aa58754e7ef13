"""Where a time lies on an even grid of slots, by which seasons and calendar days are counted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.core.arrays import Floats, Ints, thinned

HOUR = 3_600_000_000
DAY = 24 * HOUR
MONTH = 2_629_746_000_000
EMPTIEST_GRID = 8
"""Times that would need more than this many slots a row are too irregular for a grid."""


@dataclass(frozen=True)
class Clock:
    """Times are microseconds. A slot is a whole fraction of a day, or whole months, so it never drifts."""

    step: int = 0
    """The usual distance between rows; 0 if they have no times."""
    width: float = 0.0
    """Of a slot; 0 if rows are simply counted."""
    origin: float = 0.0
    """Where slot 0 starts on the wall clock. It puts the rows in the middle of their slots."""

    @classmethod
    def of(cls, wall: Ints, step: int) -> Self:
        if step <= 1.5 * DAY:
            width = DAY / round(DAY / step)
        else:
            width = MONTH * round(step / MONTH) if step > 0.9 * MONTH else step
        pauses = np.minimum(np.diff(wall), max(7 * DAY, step))
        if pauses.sum() > EMPTIEST_GRID * width * len(wall):
            return cls(step)
        turn = np.angle(np.exp(2j * np.pi * (thinned(wall, 512) % width / width)).sum()) / (2 * np.pi)
        return cls(step, float(width), float(width * (round(turn, 6) % 1 - 0.5)))

    @property
    def day(self) -> int:
        """The slots in a day; 0 if a slot is longer, or there are none."""
        return round(DAY / self.width) if 0 < self.width <= DAY else 0

    @property
    def year(self) -> int:
        """The slots in a year, if a slot is longer than a day."""
        return round(12 * MONTH / self.width) if self.width > DAY else 0

    def slots(self, wall: Ints) -> Ints:
        return np.floor((wall - self.origin) / self.width).astype(np.int64)


def elapsed_slots(slots: Ints, absent: Floats) -> Ints:
    """Slots that no change of the clocks disturbs, as machines keep them. The last one is the wall's."""
    elapsed = np.cumsum(np.rint(absent).astype(np.int64) + 1)
    return elapsed + (slots[-1] - elapsed[-1])
