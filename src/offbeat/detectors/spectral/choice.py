"""Which of the spectral methods suits the data."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats
from offbeat.core.evidence import Evidence
from offbeat.detectors.base import Detector
from offbeat.detectors.spectral.joint import JointBands
from offbeat.detectors.spectral.multiscale import Multiscale
from offbeat.detectors.zscore import ZScore

SHORTEST_HISTORY = 24
# Squares of larger values overflow. Some loggers write 1e308 for "no reading".
LARGEST_VALUE = 1e100


class Spectral(Detector):
    """How unusual the spectrum of a sliding window is, by a Gaussian fitted to the history's windows.

    It finds changes of period, noise and loudness. Each window's mean is removed, so it sees a level
    shift only at its edges. Where there are too few rows for a window, it gives a z-score.

    >>> wave = np.sin(np.arange(3000) / 4) + np.random.default_rng(0).normal(0, 0.1, 3000)
    >>> wave[2000:2050] = 0
    >>> 1990 < int(Spectral().scan(wave, normal=1000).argmax()) < 2060
    True
    """

    def _fit(self, history: Floats) -> None:
        self.history_rows_ = len(history)
        self._method = _method_for(*history.shape)
        self._method._fit(_bounded(history))
        self._method.channel_count_ = history.shape[1]

    def _score(self, x: Floats) -> Floats:
        return self._method._score(_bounded(x))

    def _explain(self, x: Floats) -> Evidence:
        return self._method._explain(_bounded(x))

    def state(self) -> dict[str, NDArray[Any]]:
        return super().state() | self._method.state()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        self.history_rows_ = int(state["history_rows_"])
        self.channel_count_ = int(state["channel_count_"])
        self._method = _method_for(self.history_rows_, self.channel_count_).restore(state)
        return self


def _method_for(rows: int, channels: int) -> Detector:
    if rows < SHORTEST_HISTORY:
        return ZScore()
    return Multiscale() if channels == 1 else JointBands()


def _bounded(x: Floats) -> Floats:
    return np.clip(x, -LARGEST_VALUE, LARGEST_VALUE) if max(x.max(), -x.min()) > LARGEST_VALUE else x
