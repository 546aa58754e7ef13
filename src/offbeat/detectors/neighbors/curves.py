"""From the distances of windows to standard scores. Curves are (groups, cells); a cell is one stride."""

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.core.compiled import kernel, vector_kernel
from offbeat.detectors.neighbors.descriptions import QUIET

CONTRAST = 0.5
"""How much of its surroundings' distance a cell is let off, since a whole era may be restless."""
SURROUNDINGS, FARTHEST_SURROUNDINGS = 4, 1024
"""On each side: in window lengths, and at most in rows."""
POINT_SURROUNDINGS = 32
"""On each side, in rows."""
LEAST_SPREAD = 0.02
"""As a share of a curve's mean. Distances over many channels hardly vary, and any bias would stand out."""
HEAD_START = 0.5
"""Standard scores count from this far below the mean, so that ordinary rows are still ranked."""
STRONG = 100.0
"""Beyond about this, a squared standard score grows only as a logarithm, so no curve drowns the rest."""


def stride(length: int) -> int:
    """The rows between one judged window and the next."""
    return max(length // 8, min(length // 4, 4), 1)


def covering_means(squared: Floats32, length: int) -> Floats32:
    """Each cell's mean, over the windows that cover it, of the root of their distance."""
    # The root is about as symmetric as a standard score assumes. The addend keeps rounding out of it.
    roots, overlap = np.sqrt(np.sqrt(squared + np.float32(1e-6))), length // stride(length)
    return moving_means(roots, overlap - 1, 0, roots.shape[1] + overlap - 1)


def against_surroundings(curves: Floats32, usual: Floats32, spread: Floats32, length: int) -> Floats32:
    """How far curves are above `usual`, less a part of how far their surroundings are."""
    above, overlap = curves - usual, length // stride(length)
    reach = min(SURROUNDINGS * length, FARTHEST_SURROUNDINGS) // stride(length)
    # Rows that repeat the history exactly are far below the usual, and must not lift those beside them.
    above -= np.float32(CONTRAST) * moving_means(np.maximum(above, -spread), reach, reach, above.shape[1])
    # Fewer windows cover the ends, so their means vary more.
    trust = np.sqrt(np.arange(1, overlap, dtype=np.float32) / overlap)
    above[:, : overlap - 1] *= trust
    above[:, :-overlap:-1] *= trust
    return above


def point_curves(rows: Floats) -> Floats32:
    """How far each row is from the median of the four beside it, against the same for the rows around."""
    # An odd reflection continues a slope, so that the ends of a smooth signal do not stand out.
    off = _off_median(np.pad(rows, ((0, 0), (2, 2)), mode="reflect", reflect_type="odd"))
    usual = moving_means(np.sqrt(off), POINT_SURROUNDINGS, POINT_SURROUNDINGS, off.shape[1])
    off /= usual * usual + np.float32(QUIET)
    return off


class Scale:
    """The zero and unit of each curve: its mean over the first `normal` cells, and its deviation over all."""

    def __init__(self, curves: Floats32, normal: int, least: Floats32 | float = 0.0) -> None:
        self.mean = curves[:, :normal].mean(axis=1, keepdims=True)
        self.deviation = curves.std(axis=1, keepdims=True) + least + np.float32(1e-3)

    def excess(self, curves: Floats32) -> Floats32:
        """The squares of the positive standard scores. This overwrites `curves`."""
        curves -= self.mean - np.float32(HEAD_START) * self.deviation
        curves /= self.deviation * np.float32(STRONG**0.5)
        np.square(np.maximum(curves, 0, out=curves), out=curves)
        return np.multiply(np.log1p(curves, out=curves), np.float32(STRONG), out=curves)


@kernel
def moving_means(curves: Floats32, behind: int, ahead: int, count: int) -> Floats32:
    """At each of `count` cells, the mean of those that exist from `behind` before it to `ahead` after."""
    means = np.empty((len(curves), count), np.float32)
    for group in range(len(curves)):
        total, first, last = 0.0, 0, 0
        for i in range(count):
            while last < min(i + ahead + 1, curves.shape[1]):
                total += curves[group, last]
                last += 1
            if first < i - behind:
                total -= curves[group, first]
                first += 1
            means[group, i] = total / (last - first)
    return means


@vector_kernel
def _off_median(padded: Floats) -> Floats32:
    off = np.empty((len(padded), padded.shape[1] - 4), np.float32)
    for channel in range(len(padded)):
        row = padded[channel]
        for i in range(off.shape[1]):
            a, b, c, d = row[i], row[i + 1], row[i + 3], row[i + 4]
            off[channel, i] = abs(row[i + 2] - (max(min(a, b), min(c, d)) + min(max(a, b), max(c, d))) / 2)
    return off


@vector_kernel
def add_to_rows(curves: Floats32, step: int, rows: Floats32) -> None:
    """Add the lines through the middles of cells that are `step` rows wide, held level at the ends."""
    lead, offset = step // 2, np.float32(step // 2 - (step - 1) / 2)
    for group in range(len(curves)):
        cells, out = curves[group], rows[group]
        for row in range(lead):
            out[row] += cells[0]
        for cell in range(len(cells)):
            slope = (cells[min(cell + 1, len(cells) - 1)] - cells[cell]) / np.float32(step)
            first = lead + cell * step
            for j in range(min(step, len(out) - first)):
                out[np.uint64(first + j)] += cells[cell] + slope * (offset + np.float32(j))
