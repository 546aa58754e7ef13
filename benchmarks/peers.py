"""Other libraries' detectors, at their defaults, in the shape that accuracy.py and `offbeat bench` take.

    python benchmarks/accuracy.py DATA --detector benchmarks/peers.py:TimeSeriesOD

They need the `peers` extra. Each is used as its own documentation shows: on the whole series, with no prefix.
"""

import numpy as np

from offbeat import Detector, metrics


class WholeSeries(Detector):
    """Learns from the rows that it scores. Channels are standardised, which none of the peers does itself."""

    def _fit(self, history):
        pass

    def _score(self, x):
        return self.look_back((x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1))


class TimeSeriesOD(WholeSeries):
    def look_back(self, x):
        from pyod.models import ts_od

        np.random.seed(0)  # noqa: NPY002 - its default forest draws from the global generator
        return ts_od.TimeSeriesOD().fit(x).decision_scores_


class KMeansAD(WholeSeries):
    def look_back(self, x):
        from aeon.anomaly_detection.series import distance_based

        return distance_based.KMeansAD(random_state=0).fit_predict(x, axis=0)


class Stumpy(WholeSeries):
    """The first channel's matrix profile. Having no default window, it gets the benchmark's period."""

    def look_back(self, x):
        import stumpy

        window = metrics.period(x)
        profile = stumpy.stump(x[:, 0], window).P_
        return np.pad(profile, (window // 2, window - 1 - window // 2), mode="edge")
