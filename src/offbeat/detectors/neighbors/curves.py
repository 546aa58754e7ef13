"""From the distances of windows to a score for each row. Curves are (groups, cells); a cell is one stride."""

import numpy as np

from offbeat.arrays import Floats, Floats32
from offbeat.compiled import kernel, vector_kernel
from offbeat.detectors.neighbors.descriptions import QUIET

SURROUNDINGS = 4
"""In window lengths."""
CONTRAST = 0.5
"""How much of its surroundings' distance a cell is let off, since a whole era may be restless."""
HEAD_START = 0.5
"""Standard scores count from this far below the mean, so that ordinary rows are still ranked."""
STRONG = 100.0
"""Beyond about this square of a standard score, it grows only as a logarithm, so no curve drowns the rest."""
POINT_SURROUNDINGS = 65
"""In rows."""


@kernel
def moving_mean(values: Floats32, width: int, ahead: int, count: int) -> Floats32:
    """At each of `count` places, the mean of the values that exist among `width` ending `ahead` places on."""
    means = np.empty(count, np.float32)
    total, first, last = 0.0, 0, 0
    for i in range(count):
        while last < min(i + ahead + 1, len(values)):
            total += values[last]
            last += 1
        while first < i + ahead + 1 - width:
            total -= values[first]
            first += 1
        means[i] = total / (last - first)
    return means


def window_curves(squared: Floats32, overlap: int) -> Floats32:
    """Each cell's mean over the `overlap` windows that cover it, less a part of its surroundings'."""
    # The root of a distance is about as symmetric as a standard score assumes.
    roots = np.sqrt(np.sqrt(squared + np.float32(1e-6)))
    cells, reach = squared.shape[1] + overlap - 1, overlap * SURROUNDINGS // 2
    curves = np.empty((len(squared), cells), np.float32)
    for curve, group in zip(curves, roots, strict=True):
        curve[:] = moving_mean(group, overlap, 0, cells)
        curve -= np.float32(CONTRAST) * moving_mean(curve, 2 * reach + 1, reach, cells)
    return curves


def point_curves(rows: Floats) -> Floats32:
    """How far each row is from the median of the four beside it, against the same for the rows around."""
    curves = np.empty(rows.shape, np.float32)
    for curve, values in zip(curves, rows, strict=True):
        # An odd reflection continues a slope, so that the ends of a smooth signal do not stand out.
        curve[:] = _off_median(np.pad(values, 2, mode="reflect", reflect_type="odd"))
        usual = moving_mean(np.sqrt(curve), POINT_SURROUNDINGS, POINT_SURROUNDINGS // 2, len(curve))
        curve /= usual * usual + np.float32(QUIET)
    return curves


@vector_kernel
def _off_median(padded: Floats) -> Floats32:
    off = np.empty(len(padded) - 4, np.float32)
    for i in range(len(off)):
        a, b, c, d = padded[i], padded[i + 1], padded[i + 3], padded[i + 4]
        off[i] = abs(padded[i + 2] - (max(min(a, b), min(c, d)) + min(max(a, b), max(c, d))) / 2)
    return off


def standard_scale(curves: Floats32, normal_cells: int) -> tuple[Floats32, Floats32]:
    """Each curve's mean over its first `normal_cells`, and its deviation over all of them."""
    mean = curves[:, :normal_cells].mean(axis=1, keepdims=True)
    return mean, curves.std(axis=1, keepdims=True) + np.float32(1e-3)


def excess(curves: Floats32, scale: tuple[Floats32, Floats32]) -> Floats32:
    """The squares of the positive standard scores. This overwrites `curves`."""
    mean, deviation = scale
    curves -= mean - np.float32(HEAD_START) * deviation
    curves /= deviation * np.float32(STRONG**0.5)
    np.square(np.maximum(curves, 0, out=curves), out=curves)
    return np.multiply(np.log1p(curves, out=curves), np.float32(STRONG), out=curves)


@vector_kernel
def add_to_rows(cells: Floats32, step: int, rows: Floats32) -> None:
    """Add the line through the middles of cells that are `step` rows wide, held level at the ends."""
    lead, start = step // 2, np.float32(step // 2 - (step - 1) / 2)
    for row in range(lead):
        rows[row] += cells[0]
    for cell in range(len(cells)):
        slope = (cells[min(cell + 1, len(cells) - 1)] - cells[cell]) / np.float32(step)
        first = lead + cell * step
        for j in range(min(step, len(rows) - first)):
            rows[np.uint64(first + j)] += cells[cell] + slope * (start + np.float32(j))
