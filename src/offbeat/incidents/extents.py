"""Where a departure begins and ends, and the signal without it."""

import numpy as np

from offbeat.arrays import Floats, running_total

ONSET_ROWS = 12
"""A lasting step is reported as its first rows: this many, or as many as it took to see it."""
FEWEST_BESIDE, MOST_BESIDE = 5, 12
"""A departure is mended with a line between its sides, each as long as itself within these bounds."""


def middle_of_best_run(gains: Floats) -> int:
    total = running_total(gains)
    stop = int((total - np.minimum.accumulate(total)).argmax())
    return (int(total[: stop + 1].argmin()) + max(stop - 1, 0)) // 2


def bounds(signal: Floats, anchor: int, base: float, height: float, length: int) -> tuple[int, int]:
    """The rows around `anchor` that are, on the whole, nearer to `base + height` than to `base`."""
    back = _extent(signal[:anchor][::-1], base, height, length)
    return anchor - back, anchor + 1 + _extent(signal[anchor + 1 :], base, height, length)


def _extent(rows: Floats, base: float, height: float, length: int) -> int:
    patience = 2 + length / 2
    reach = 16 * length
    while True:
        total = running_total(np.clip((rows[:reach] - base) / height - 0.5, -1, 0.5))
        lost = np.maximum.accumulate(total) - total > patience
        if lost.any() or reach >= len(rows):
            return int(total[: lost.argmax() if lost.any() else None].argmax())
        reach *= 8


def mend(signal: Floats, first: int, last: int, length: int, lasting: bool) -> Floats:
    """Take the departure out of the signal, and return it."""
    margin = max(length, ONSET_ROWS if lasting else min(max(last - first, FEWEST_BESIDE), MOST_BESIDE))
    beside = signal[max(first - margin, 0) : first], signal[first if lasting else last :][:margin]
    levels = [float(np.median(rows)) for rows in beside if len(rows)]
    if lasting:
        residual = signal[first:last] - levels[0]
        signal[first:] -= levels[-1] - levels[0]
        return residual
    line = np.interp(
        np.arange(first, last), [first - (margin + 1) / 2, last + (margin - 1) / 2], [levels[0], levels[-1]]
    )
    residual = signal[first:last] - line
    signal[first:last] = line
    return residual
