"""What the checks hand on: one stretch of one channel that passed its limit."""

from dataclasses import dataclass, field
from typing import Literal

from offbeat.arrays import Floats

Cause = Literal["level", "step", "trend", "spread", "relation", "shape", "state", "stuck", "blank", "pause"]


@dataclass(frozen=True)
class Flag:
    """Flags that touch in time become one incident."""

    cause: Cause
    channel: int
    start: int
    stop: int
    """Exclusive."""
    severity: float
    sign: int = 0
    """1 above what was expected, -1 below, 0 where that has no meaning."""
    observed: float | None = None
    expected: float | None = None
    rhythm: str = ""
    """Words for the cycle that `expected` follows, such as "at this time of day"."""
    row: int = 0
    """Where `observed` is, for a departure of the level."""
    off: Floats | None = field(default=None, compare=False, repr=False)
    """How far each row lay from what was expected, where the check knows."""

    @property
    def rows(self) -> int:
        return self.stop - self.start

    @property
    def size(self) -> float:
        """The departure in the channel's units, or 0 where there is none."""
        return 0.0 if self.observed is None or self.expected is None else abs(self.observed - self.expected)
