"""Where departures are sought: a channel's level, slope and spread, and its relation to the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from offbeat.arrays import Bools, Floats, Ints, bridged, thinned
from offbeat.evidence import Rhythm
from offbeat.incidents.departures import Burden, Departure, departures
from offbeat.incidents.flag import Cause, Flag

LEAST_LEVEL = 2.0
"""A level must be off by this many typical row-to-row changes, however long it lasts."""
LEAST_OF_RANGE = 0.02
"""It must also be off by this share of the channel's usual range, which matters where there is no noise."""
LEAST_SPREAD = 0.8
"""Row-to-row changes must grow or shrink by this share of their usual size."""
LARGEST_CHANGE = 5.0
"""In the spread, one change counts as at most this many typical ones, so a lone outlier is not noise."""
SPREAD_ROWS = 16
"""The shortest stretch whose spread is judged."""
TREND_PARTS = 20
"""The slope is the rise over one such part of the series."""
LEAST_TREND = 0.6
"""That rise must change by this many typical row-to-row changes."""
LATE_ROWS = 3
"""A part of the cycle may come this many rows early or late."""
RELATED = 0.5
"""A channel has a relation when the others explain this share of its variance."""
RIDGE = 1e-3
"""Keeps the regression stable when channels are copies of each other."""
ROWS_PER_CHANNEL = 10
"""Relations are learnt only from at least this many rows for each channel."""


class Channel:
    """One channel, less its drift and rhythm."""

    def __init__(self, index: int, values: Floats, unknown: Bools, rhythm: Rhythm) -> None:
        self.index = index
        self.values = values
        self.unknown = unknown
        known = np.flatnonzero(~unknown) if unknown.any() else slice(None)
        seen = values[known]
        sample = np.sort(thinned(seen))
        centred = values - sample[len(sample) // 2]
        self.swing, self.rhythm = rhythm.swing, rhythm.words
        self.level = bridged(np.where(unknown, np.nan, centred - rhythm.values))
        self.change = typical(np.abs(np.diff(self.level)))
        self.quantum = quantum_of(sample)
        low, high = sample[len(sample) // 20], sample[-1 - len(sample) // 20]
        # The last term is rounding error.
        self.least = LEAST_OF_RANGE * (high - low) + max(1e-12 * abs(low), 1e-12 * abs(high), 1e-300)

    def flags(self, burden: Burden) -> Iterator[Flag]:
        """Departures of the level, and then of the slope and the spread of what is left."""
        level = self.level.copy()
        mended = np.zeros(len(level), dtype=bool)
        for found in self._level_departures(level, burden):
            if not self._is_mistimed(found):
                yield self._flag("step" if found.lasting else "level", found)
            mended[found.start : found.stop] = not found.lasting
        yield from self._trend_flags(level, burden)
        yield from self._spread_flags(level, mended, burden)

    def relation_flags(self, unexplained: Floats, burden: Burden) -> Iterator[Flag]:
        """Departures of the part of the level that the other channels do not explain."""
        for found in self._level_departures(unexplained, replace(burden, within_channel=False)):
            yield self._flag("relation", found)

    def is_usual(self, value: float, row: int) -> bool:
        """Whether the value, at that row, is within the channel's usual range about its drift and rhythm."""
        low, high = np.quantile(thinned(self.level), [0.01, 0.99])
        return bool(low <= value - self.values[row] + self.level[row] <= high)

    def _is_mistimed(self, found: Departure) -> bool:
        """Whether the cycle has the same bump a few rows away, as when a nightly job starts late."""
        size = abs(found.residual.sum())
        if found.lasting or len(found.residual) > 2 * LATE_ROWS or not self.rhythm:
            return False
        near = slice(max(found.start - LATE_ROWS, 0), found.stop + LATE_ROWS)
        level = self.level[near]
        moved = abs((level - np.median(level)).sum()) < size / 2
        return bool(moved and np.ptp(self.values[near] - level) > np.abs(found.residual).max() / 2)

    def _spread_flags(self, level: Floats, mended: Bools, burden: Burden) -> Iterator[Flag]:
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
        least = max(LEAST_SPREAD * usual, self.least)
        for found in departures(
            capped.copy(), burden, least=least, quantum=self.quantum, shortest=SPREAD_ROWS
        ):
            rows = slice(found.start, found.stop)
            size, ordinary = float(changes[rows].mean()), float((capped[rows] - found.residual).mean())
            yield Flag("spread", self.index, found.start, found.stop, found.severity, 0, size, ordinary)

    def _trend_flags(self, level: Floats, burden: Burden) -> Iterator[Flag]:
        lag = len(level) // TREND_PARTS
        if lag < SPREAD_ROWS:
            return
        rise = level[lag:] - level[:-lag]
        rise = np.concatenate([rise[:lag][::-1], rise])
        least = max(LEAST_TREND * self.change, self.least)
        for found in departures(rise, burden, least=least, quantum=self.quantum, shortest=lag // 8 * 2):
            if found.lasting:
                # The rise over `lag` rows shows half of a new slope half a lag after it began.
                start = max(found.start - lag // 2, 0)
                yield replace(self._flag("trend", found), start=start)

    def _level_departures(self, signal: Floats, burden: Burden) -> list[Departure]:
        least = max(LEAST_LEVEL * typical(np.abs(np.diff(signal))), self.least)
        return departures(signal, burden, least=least, quantum=self.quantum, swing=self.swing)

    def _flag(self, cause: Cause, found: Departure) -> Flag:
        worst = int(np.abs(found.residual).argmax())
        seen, off = float(self.values[found.start + worst]), float(found.residual[worst])
        sign = 1 if off > 0 else -1
        told = seen, seen - off, self.rhythm, found.start + worst
        return Flag(cause, self.index, found.start, found.stop, found.severity, sign, *told)


def unexplained(channels: list[Channel]) -> Iterator[tuple[Channel, Floats]]:
    """For each channel that moves with the others, what a regression on them leaves."""
    if len(channels) > 1:
        levels = np.stack([channel.level for channel in channels])
        related, weights = relation_weights(levels, np.array([channel.least for channel in channels]))
        for k, signal in zip(related, weights @ levels, strict=True):
            yield channels[k], signal


def relation_weights(levels: Floats, least: Floats) -> tuple[Ints, Floats]:
    """The channels that move with others, and for each the weights that leave what those do not explain.

    `levels` is (channels, rows). A channel that moves by less than its `least` takes no part.
    """
    sample = levels[:, :: levels.shape[1] // 16384 | 1]
    low, high = np.quantile(sample, [0.01, 0.99], axis=1, keepdims=True)
    moving = np.flatnonzero((high - low)[:, 0] > least)
    if len(moving) < 2 or levels.shape[1] < ROWS_PER_CHANNEL * len(levels):
        return moving[:0], np.zeros((0, len(levels)))
    sample = np.clip(sample, low, high)[moving]
    scale = sample.std(axis=1)
    precision = np.linalg.inv(np.corrcoef(sample / scale[:, None]) + RIDGE * np.eye(len(moving)))
    related = np.flatnonzero(1 / precision.diagonal() < 1 - RELATED)
    weights = np.zeros((len(related), len(levels)))
    weights[:, moving] = (precision / precision.diagonal()[:, None] * scale[:, None] / scale)[related]
    return moving[related], weights


def typical(sizes: Floats) -> float:
    """The mean, without the largest hundredth."""
    sample = np.sort(thinned(sizes))
    return float(sample[: len(sample) - len(sample) // 100].mean()) if len(sample) else 0.0


def quantum_of(ordered: Floats) -> float:
    """The step between the values that a count or a rounded reading can take; 0 for a continuous one."""
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    step = float(np.diff(np.unique(ordered)).min()) if len(repeated) > 1 else np.inf
    whole = bool((ordered == np.rint(ordered)).all())
    return min(step, 1.0) if whole else step if step < np.inf else 0.0
