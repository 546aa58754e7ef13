"""How far a stretch of one length must depart: by its own tail, by its size, and by the detector's word."""

import math
from dataclasses import dataclass

import numpy as np

from offbeat.arrays import Floats
from offbeat.incidents import tail

OF_SWING = 0.3
"""Cycles differ from each other, so a long stretch must be off by this share of their swing ..."""
SWING_ROWS = 16
"""... and one shorter than this, by proportionally less."""
QUANTA = 3.2
"""A single row of counts or rounded readings must be off by this many of their steps."""
ECHO = 0.6
"""What was ordinary at one length shows again at the next, whose limit is at least this share of it."""
BACKED = 0.75
"""A stretch that the detector finds less surprising than this must pass its limit by as much more ..."""
UNBACKED = 3.0
"""... up to this many times ..."""
UNBACKED_LONG = 1.4
SEEN_ROWS = 64
"""... or only UNBACKED_LONG times if it is longer than this: windows miss slow and calendar faults."""
WIDE = 0.33
"""Bounds that come from no tail grow as this power of the number of channels."""
LARGE = 1.8
"""A stretch is too large for any habit at this many times the cube root of high peak² x usual range ..."""
LARGE_ROWS = 8
"""... if it has this many rows. A shorter one must be higher, by the cube root of the ratio."""
LONE_ROW = 20.0
"""A single row is too large at this many times the median peak."""
ABOVE_HIGH = 1.1
"""Either must also be this many times a high peak, so that a channel may switch on and off by habit."""


@dataclass(frozen=True, eq=False)
class Burden:
    """How much proof a stretch needs."""

    surprise: Floats
    """The detector's view of each row: 0 for an ordinary one, 1 at its limit."""
    strictness: float
    """Multiplies every limit."""
    rarity: float
    """Divides the chance that a clean series passes one."""
    normal: int
    """How many leading rows are known to be normal."""
    channels: int
    """How many channels share that chance."""

    def doubt(self, start: int, stop: int) -> float:
        """How many times its limit a stretch would have to reach, by the detector's word alone."""
        seen = max(float(self.surprise[start:stop].max(initial=0)), 1e-9)
        return max(BACKED * min(self.strictness, 1) / seen, 1)


@dataclass(frozen=True)
class Scale:
    """What is small and what is large in one signal."""

    least: float
    """A mean departure under this is too small to matter."""
    quantum: float = 0.0
    """The step between possible values."""
    swing: float = 0.0
    """The size of the rhythm that was taken out."""
    span: float = math.inf
    """The usual range. Infinite where rows are independent, since noise may go any distance."""
    is_heavy_noise: bool = False


@dataclass(frozen=True, eq=False)
class Limit:
    """What the mean of a stretch must pass."""

    burden: Burden
    by_tail: float
    by_size: float

    @property
    def lowest(self) -> float:
        return min(self.by_tail, self.by_size)

    def at(self, start: int, stop: int, *, visible: bool = True) -> float:
        """The limit for these rows. A detector's silence counts for little unless it could see them."""
        doubt, brief = self.burden.doubt(start, stop), stop - start <= SEEN_ROWS
        if self.by_size == math.inf and brief:  # of independent rows, the tail says all there is
            return self.by_tail
        most = (UNBACKED if visible and brief else UNBACKED_LONG) * self.burden.channels**WIDE
        return min(self.by_tail * min(doubt, most), self.by_size * (1 if brief else min(doubt, UNBACKED)))


def limit_for(sizes: Floats, length: int, known: int, ordinary: float, scale: Scale, burden: Burden) -> Limit:
    """The limit for stretches of `length` rows, from the `sizes` of all of them, of which `known` are normal.

    `ordinary` is the largest size that passed at half the length. A heavy tail could excuse anything, so the
    limit is also bounded by what is large beside the signal's usual range.
    """
    shortest, has_range = 2 if length == 1 else 4, scale.span < math.inf
    grain = scale.least + QUANTA * scale.quantum / math.sqrt(length)
    echo = ordinary * (ECHO if has_range else 1)
    floor = max(grain, echo, OF_SWING * scale.swing * min(length / SWING_ROWS, 1))
    by_tail = tail.limit_given_normal(
        sizes,
        known,
        trials=burden.channels * burden.rarity,
        grain=grain,
        shortest=shortest,
        plain=True,
        noise=scale.is_heavy_noise,
    )
    by_size = math.inf
    if has_range and by_tail < math.inf:
        usual, high = tail.usual_and_high(tail.segment_peaks(sizes, shortest))
        shortfall = LARGE_ROWS / min(length, LARGE_ROWS)
        large = LARGE * np.cbrt(high + grain / 2) ** 2 * np.cbrt(scale.span * shortfall)
        by_size = max(large if length > 1 else LONE_ROW * (usual + grain), ABOVE_HIGH * high, floor)
        by_size = max(by_size * burden.channels**WIDE, tail.MARGIN * sizes[: max(known, 0)].max(initial=0))
    return Limit(burden, burden.strictness * max(by_tail, floor), burden.strictness * float(by_size))
