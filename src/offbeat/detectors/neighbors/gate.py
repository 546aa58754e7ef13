"""Decides, without labels, whether a series' outliers are so common that its windows match each other."""

from typing import NamedTuple

import numpy as np

from offbeat.core.arrays import Bools, Floats, Floats32, thinned
from offbeat.detectors.neighbors.curves import Scale

OUTLIER_SHARE = 0.01
"""Outliers are common if they are more than this share of the rows."""
OUTLIER_WEIGHT = 8.0
"""Single values then weigh up to so many times all the other views."""
SAMPLE_ROWS = 20_000


class Gate(NamedTuple):
    """The numbers that `benchmarks/neighbors_gate.py` fits."""

    height: float
    """The squared standard score that outliers must pass. Gaussian noise reaches 12."""
    isolation: float
    """The autocorrelation under which outliers are isolated. At twice as much, the gate is shut."""

    def __call__(self, scores: Floats, rows: Floats, varied: Bools) -> Floats:
        """A whole series' scores, leaning on each row's distance from the level if the gate is open."""
        roots = np.sqrt(_far_from_level(rows[varied, :SAMPLE_ROWS]))
        roots -= roots.mean()
        # Two rows apart, since an outlier can also disturb the row after it.
        autocorrelation = float((roots[2:] * roots[:-2]).sum() / (np.square(roots).sum() + 1e-9))
        # Chance alone can give a short series a low one.
        isolated = 2 - (abs(autocorrelation) + len(roots) ** -0.5) / self.isolation
        if isolated <= 0:
            return scores
        curve = _far_from_level(rows[varied])
        common = 6 * (np.quantile(thinned(curve, SAMPLE_ROWS), 1 - OUTLIER_SHARE) / self.height - 1)
        weight = OUTLIER_WEIGHT * min(isolated, 1) * min(float(common), 1)
        return np.sqrt((scores**2 + weight * curve) / (1 + weight)) if weight > 0 else scores


GATE = Gate(height=13.0, isolation=0.08)


def _far_from_level(rows: Floats) -> Floats32:
    away = np.abs(rows, dtype=np.float32)
    return Scale(away, away.shape[1]).excess(away).mean(axis=0)
