"""The simplest baseline: how far a value lies from the history's median."""

import numpy as np

from offbeat.core.arrays import MAD_TO_SIGMA, Floats
from offbeat.core.evidence import Evidence
from offbeat.detectors.base import Detector


class ZScore(Detector):
    """The largest robust z-score over the channels.

    It finds values outside the usual range, and misses everything inside it: shapes, periods and relations.

    >>> ZScore().fit([1, 2, 3, 4, 5]).score([3, 30]).round().tolist()
    [0.0, 18.0]
    """

    def _fit(self, history: Floats) -> None:
        self.centre_ = np.median(history, axis=0)
        departures = np.abs(history - self.centre_)
        scale = MAD_TO_SIGMA * np.median(departures, axis=0)
        # A mostly constant channel has no median departure, and a constant one has none at all.
        scale = np.where(scale > 0, scale, np.sqrt(np.mean(departures**2, axis=0)))
        self.scale_ = np.where(scale > 0, scale, 1e-6 * np.where(self.centre_ == 0, 1, np.abs(self.centre_)))

    def _score(self, x: Floats) -> Floats:
        return self._explain(x).scores

    def _explain(self, x: Floats) -> Evidence:
        channel_scores = np.abs(x - self.centre_) / self.scale_
        return Evidence(channel_scores.max(axis=1), channel_scores)
