"""Each channel's own level and unit."""

import numpy as np

from offbeat.core.arrays import Floats, thinned

SAMPLE_ROWS = 2**16
WILD = 0.01
"""This share of the steps, the largest, is cut down to the rest, so that a glitch does not set the unit."""
WILD_REACH = 100
"""The same share of the values is cut to this many times the reach of the rest."""
FARTHEST = 1e12
"""In typical steps. Distances beyond this would overflow single precision."""


class Channels:
    """Learns units from rows shaped (rows, channels).

    The `varied` channels are those with over two values, or else those with the most. The others are
    switches, of which every rare flip is as new as a window can be; they are judged only by themselves.
    """

    def __init__(self, x: Floats) -> None:
        self.level, self.step, self.amplitude, kinds = np.array([_measure(column) for column in x.T]).T
        self.varied = kinds == kinds.max()

    def rows(self, x: Floats) -> Floats:
        """`x` as (channels, rows), in typical steps from each channel's level."""
        with np.errstate(over="ignore"):
            rows = np.subtract(x.T, self.level[:, None], order="C")
            rows /= self.step[:, None]
        return np.clip(rows, -FARTHEST, FARTHEST, out=rows)


def _measure(column: Floats) -> tuple[float, float, float, int]:
    """The level, the typical step, the deviation in steps, and the count of values, up to three."""
    column = np.ascontiguousarray(column)
    low, high = column.min(), column.max()
    if low == high:
        return low, 1e-3 * (abs(low) or 1), 1, 1
    steps = np.abs(np.diff(column))
    moves = steps[steps > 0]
    step = _winsorised(thinned(moves, SAMPLE_ROWS), 1).mean() * len(moves) / len(steps)
    level = float(np.median(thinned(column, SAMPLE_ROWS)))
    away = np.abs(column[column != level] - level)
    reach = _winsorised(thinned(away, SAMPLE_ROWS), WILD_REACH).max()
    amplitude = (np.clip(column - level, -reach, reach) / step).std()
    return level, step, max(amplitude, 1), 2 + int(((column > low) & (column < high)).any())


def _winsorised(sizes: Floats, times: float) -> Floats:
    return np.minimum(sizes, times * np.quantile(sizes, 1 - WILD, method="lower"))
