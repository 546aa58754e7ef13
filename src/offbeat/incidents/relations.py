"""A channel that leaves those that it moves with."""

import numpy as np

from offbeat.arrays import Floats, Ints, thinned
from offbeat.incidents.channels import Channel
from offbeat.incidents.departures import Departure
from offbeat.incidents.flag import Flag
from offbeat.incidents.limits import Burden

RELATED = 0.5
"""A channel has a relation when the others explain this share of its variance."""
ECHOES = 0.7
"""Two relations have one cause if what they leave is this alike, as a cosine."""
RIDGE = 1e-3
"""Keeps the regression stable when channels are copies of each other."""
ROWS_PER_CHANNEL = 10
"""Relations are learnt only from at least this many rows for each channel."""


class Relations:
    """For each channel that moves with the others, what a regression on them leaves."""

    def __init__(self, channels: list[Channel]) -> None:
        self._levels = np.stack([channel.level for channel in channels])
        related, self._weights = relation_weights(self._levels, np.array([one.least for one in channels]))
        self.channels = [channels[k] for k in related]
        sample = self._weights @ thinned(self._levels.T).T
        self._centres = np.median(sample, axis=1, keepdims=True)
        self._units = np.quantile(np.abs(sample - self._centres), 0.9, axis=1) + [
            one.least for one in self.channels
        ]

    def flags(self, index: int, burden: Burden) -> list[Flag]:
        """Where the relation of one of `channels` breaks."""
        signal = self._weights[index] @ self._levels
        departures = self.channels[index].level_departures(signal, burden, visible=False)
        return [self._flag(index, found) for found in departures if found.is_news]

    def _flag(self, index: int, found: Departure) -> Flag:
        """One channel that strays breaks the relations of all, and its own the most."""
        offs = self._weights @ self._levels[:, found.start : found.stop] - self._centres
        culprit = int((np.abs(offs).mean(axis=1) / self._units).argmax())
        alike = abs(offs[culprit] @ found.residual) > ECHOES * np.linalg.norm(offs[culprit]) * np.linalg.norm(
            found.residual
        )
        index, off = (culprit, offs[culprit]) if culprit != index and alike else (index, found.residual)
        return self.channels[index].flag("relation", found.start, off, found.severity)


def relation_weights(levels: Floats, least: Floats) -> tuple[Ints, Floats]:
    """The channels that move with others, and for each the weights that leave what those do not explain.

    `levels` is (channels, rows). A channel that moves by less than its `least` takes no part.
    """
    sample = thinned(levels.T, 16384).T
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
