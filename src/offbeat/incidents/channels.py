"""Where departures are sought: a channel's level, slope and spread."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from offbeat.arrays import Bools, Floats, bridged, thinned
from offbeat.evidence import Rhythm
from offbeat.incidents import texture
from offbeat.incidents.departures import Departure, departures
from offbeat.incidents.flag import Cause, Flag
from offbeat.incidents.limits import OF_SWING, UNBACKED, Burden, Scale
from offbeat.incidents.texture import deviation, local_level, typical
from offbeat.incidents.trend import PARTS, turn
from offbeat.incidents.wobble import Wobble

LEAST_LEVEL = 2.0
"""A level must be off by this many typical row-to-row changes, however long it lasts."""
LEAST_SPREAD = 0.8
"""Row-to-row changes must grow or shrink by this share of their usual size."""
LARGEST_CHANGE = 5.0
"""In the spread, one change counts as at most this many typical ones, so a lone outlier is not noise."""
SPREAD_ROWS = 16
"""The shortest stretch whose spread is judged."""
FEWEST_NOISY = 12
"""A few outliers that fall close together are not a noisy spell."""
WAVEFORM = 10.0
"""A smooth waveform swings widely by nature, so its usual range counts this many times."""
LEAST_NOISE = 0.125
"""Local noise counts as at least this share of a typical change, and of the least departure."""
LEAST_OF_NOISE = 4.0
"""A row must be off by this many times the local noise."""
DWARFING = 30.0
"""A fault raises a channel's deviation to at most this many times what it is without."""


class Channel:
    """One channel, less its drift and rhythm. `examine` comes first, and sets what is only declared here."""

    calm: Floats
    """The level without its passing departures."""
    usual: Floats
    """Where that was expected, from the rows nearby."""
    unit: float
    """The level's deviation, by which channels are compared."""

    def __init__(self, index: int, values: Floats, unknown: Bools, rhythm: Rhythm, normal: int) -> None:
        self.index = index
        self.values = values
        self.unknown = unknown
        self.rhythm = rhythm
        self.excused: list[tuple[int, int]] = []
        """Departures that are no news, and that the detector must not bring back."""
        sample = np.sort(thinned(values[~unknown] if unknown.any() else values))
        self.level = bridged(np.where(unknown, np.nan, values - sample[len(sample) // 2] - rhythm.values))
        self.change = typical(np.abs(np.diff(self.level)))
        self.quantum = texture.quantum_of(sample)
        low, high, self.least = texture.usual_range(sample)
        if low == high:
            self.least += texture.least_when_idle(
                np.abs(np.where(unknown, 0, values - low)), has_normal=normal > 0
            )
        self._leeway = WAVEFORM if texture.is_waveform(values) else 1.0
        self._span = self._leeway * (high - low + self.least + self.quantum)

    def examine(self, burden: Burden) -> list[Flag]:
        """Departures of the level, and then of the slope and the spread of what is left."""
        level, self.calm = self.level.copy(), self.level.copy()
        mended = np.zeros(len(level), dtype=bool)
        wobble, flags = Wobble(self.values, self.level, self.rhythm, burden), []
        for found in chain(self.level_departures(level, burden), self._quiet_spikes(level, burden)):
            if found.is_news and not wobble.explains(found):
                cause: Cause = "step" if found.lasting else "level"
                flags.append(self.flag(cause, found.start, found.residual, found.severity))
            elif not found.is_news:
                self.excused.append((found.start, found.stop))
            if not found.lasting:
                mended[found.start : found.stop] = True
                self.calm[found.start : found.stop] -= found.residual
        self.usual = local_level(self.calm)
        self.unit = deviation(self.level)
        if self.change:
            self.unit = min(self.unit, DWARFING * (deviation(level) + self.change + self.least))
        return [*flags, *self._trend_flags(level, burden), *self._spread_flags(level, mended, wobble)]

    def flag(self, cause: Cause, start: int, off: Floats, severity: float) -> Flag:
        """The flag of a stretch whose rows lie `off` from what was expected."""
        worst = int(np.abs(off).argmax())
        seen, sign = float(self.values[start + worst]), 1 if off[worst] > 0 else -1
        told = seen, seen - float(off[worst]), self.rhythm.words, start + worst, off
        return Flag(cause, self.index, start, start + len(off), severity, sign, *told)

    def is_usual(self, value: float, row: int) -> bool:
        """Whether the value, at that row, is within the channel's usual range about its drift and rhythm."""
        low, high = np.quantile(thinned(self.level), [0.01, 0.99])
        return bool(low <= value - self.values[row] + self.level[row] <= high)

    def _spread_flags(self, level: Floats, mended: Bools, wobble: Wobble) -> Iterator[Flag]:
        changes = np.abs(np.diff(level, prepend=level[1]))
        changes[self.unknown] = usual = typical(changes[~self.unknown])
        if usual == 0:
            return
        capped = np.minimum(changes, LARGEST_CHANGE * usual)
        # A mended stretch is a straight line, which must not read as calm.
        if mended.any():
            nearby = np.ones(2 * SPREAD_ROWS + 1)
            total, count = (
                np.convolve(v, nearby)[SPREAD_ROWS:-SPREAD_ROWS] for v in (capped * ~mended, ~mended)
            )
            capped[mended] = ((total + usual) / (count + 1))[mended]
        scale = Scale(max(LEAST_SPREAD * usual, self.least), self.quantum, span=self._leeway**2 * usual)
        for found in departures(capped.copy(), wobble.burden, scale, shortest=SPREAD_ROWS):
            rows = slice(found.start, found.stop)
            size, ordinary = float(changes[rows].mean()), float((capped[rows] - found.residual).mean())
            is_spell = found.is_news and len(found.residual) >= FEWEST_NOISY
            if is_spell and not wobble.is_noisy_then(changes, rows, ordinary):
                yield Flag("spread", self.index, found.start, found.stop, found.severity, 0, size, ordinary)

    def _trend_flags(self, level: Floats, burden: Burden) -> Iterator[Flag]:
        least = max(LEAST_LEVEL * self.change, self.least, OF_SWING * self.rhythm.swing / 2)
        if found := turn(level, least, burden.strictness):
            # As for a step, only the onset is told: until the turn is plain to see.
            rows = min(
                max(round(LEAST_LEVEL * self.change / abs(found.slope)), len(level) // PARTS),
                found.stop - found.start,
            )
            off = found.slope * np.arange(1, rows + 1, dtype=np.float64)
            yield self.flag("trend", found.start, off, found.severity)

    def level_departures(self, signal: Floats, burden: Burden, visible: bool = True) -> list[Departure]:
        """Departures of a signal in this channel's units, which is mended in place."""
        is_independent, is_heavy = texture.kind_of_noise(signal)
        scale = Scale(
            least=max(LEAST_LEVEL * typical(np.abs(np.diff(signal))), self.least),
            quantum=self.quantum,
            swing=self.rhythm.swing,
            span=math.inf if is_independent else self._span,
            is_heavy_noise=is_independent and is_heavy,
        )
        return departures(signal, burden, scale, visible=visible)

    def _quiet_spikes(self, level: Floats, burden: Burden) -> Iterator[Departure]:
        """Single rows against the noise near them, or the loud parts would set the limit for all."""
        noise = texture.uneven_noise(level, LEAST_NOISE * (self.change + self.least) + self.quantum)
        if noise is None:
            return
        signal = (level - local_level(level)) / noise
        is_independent, is_heavy = texture.kind_of_noise(signal)
        scale = Scale(least=LEAST_OF_NOISE, is_heavy_noise=is_independent and is_heavy)
        for found in departures(signal, burden, scale, longest=1):
            found.residual *= noise[found.start : found.stop]
            found.severity /= min(burden.doubt(found.start, found.stop), UNBACKED)
            if found.severity > 1 and not found.lasting:
                level[found.start : found.stop] -= found.residual
                yield found
