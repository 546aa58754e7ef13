"""The ways in which a window is described. Rows come as (channels, rows), in units of a typical step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from offbeat.core.arrays import Floats, Floats32, Ints
from offbeat.core.compiled import vector_kernel

Describe = Callable[[Floats, Ints], Floats32]
"""From rows and the starts of windows to (channels, windows, features)."""

POINTS = 32
"""A longer window is averaged down to this many points."""
QUIET = 0.1
"""Variation far below this share of a typical step counts as none, so that rounding is never a pattern."""
RIDGE = 0.01
"""The least variance believed of a direction, which keeps whitening from blowing up noise."""
LEAST_SCALE = 0.1
"""Added to each statistic's deviation; for levels, as a share of the channel's. A prefix may be flat."""


@vector_kernel
def statistics(rows: Floats, starts: Ints, length: int) -> Floats32:
    """Mean, highest and lowest value; then the logarithms of the deviation and of three sizes of step."""
    described = np.empty((len(rows), len(starts), 7), np.float32)
    for channel in range(len(rows)):
        for i in range(len(starts)):
            window = rows[channel, starts[i] : starts[i] + length]
            base = window[0]
            total = squares = high = low = steps = step_squares = longest = 0.0
            for j in range(1, length):
                value, step = window[j] - base, abs(window[j] - window[j - 1])
                total += value
                squares += value * value
                high, low = max(high, value), min(low, value)
                steps += step
                step_squares += step * step
                longest = max(longest, step)
            mean = total / length
            out = described[channel, i]
            out[0], out[1], out[2] = base + mean, base + high, base + low
            out[3] = np.log(np.float32(QUIET + np.sqrt(max(squares / length - mean * mean, 0.0))))
            out[4] = np.log(np.float32(QUIET + steps / length))
            out[5] = np.log(np.float32(QUIET + np.sqrt(step_squares / length)))
            out[6] = np.log(np.float32(QUIET + longest))
    return described


@vector_kernel
def outline(rows: Floats, starts: Ints, length: int, amplitude: Floats, sized: bool) -> Floats32:
    """The window less its mean, over its deviation: if `sized`, its geometric mean with `amplitude`."""
    points = min(length, POINTS)
    pool = length // points
    described = np.empty((len(rows), len(starts), points), np.float32)
    pooled = np.empty(points)
    for channel in range(len(rows)):
        for i in range(len(starts)):
            window = rows[channel, starts[i] : starts[i] + length]
            mean = variance = 0.0
            for point in range(points):
                total = 0.0
                for j in range(pool):
                    total += window[np.uint64(point * pool + j)]
                pooled[point] = total / pool
                mean += total / length
            for point in range(points):
                variance += (pooled[point] - mean) ** 2 / points
            size = np.sqrt(variance + QUIET)
            gain = 1 / (np.sqrt(size * amplitude[channel]) if sized else size)
            for point in range(points):
                described[channel, i, point] = (pooled[point] - mean) * gain
    return described


def _whitened_statistics(rows: Floats, starts: Ints, length: int, amplitude: Floats) -> Describe:
    """Statistics in which each direction varies alike over the windows at `starts`, channel by channel."""
    sample = statistics(rows, starts, length).astype(np.float64)
    centre = sample.mean(axis=1, keepdims=True)
    least = np.full_like(centre, LEAST_SCALE)
    least[:, 0, :3] *= amplitude[:, None]
    scale = sample.std(axis=1, keepdims=True) + least
    standard = (sample - centre) / scale
    variances, directions = np.linalg.eigh(standard.mT @ standard / len(starts))
    whiten = (directions / np.sqrt(variances + RIDGE)[:, None] / scale.mT).astype(np.float32)
    origin = centre.astype(np.float32)
    return lambda rows, starts: (statistics(rows, starts, length) - origin) @ whiten


def _outline(rows: Floats, starts: Ints, length: int, amplitude: Floats, *, sized: bool) -> Describe:
    return lambda rows, starts: outline(rows, starts, length, amplitude, sized)


def _value(rows: Floats, starts: Ints, length: int, amplitude: Floats) -> Describe:
    return lambda rows, starts: (rows[:, starts] / amplitude[:, None]).astype(np.float32, order="C")[
        :, :, None
    ]


@dataclass(frozen=True)
class Description:
    """One way to describe windows, and what they are then compared with."""

    learn: Callable[[Floats, Ints, int, Floats], Describe]
    """From rows, the starts of the references, the length and the channels' amplitude."""
    references: int
    rank: int
    """In how many eras of the series something alike must have been seen."""
    prefers_normal: bool = False
    """Where some rows are believed normal, compare with those alone, and let one match be enough."""


DESCRIPTIONS = {
    "statistics": Description(_whitened_statistics, references=512, rank=12, prefers_normal=True),
    "outline": Description(partial(_outline, sized=True), references=512, rank=4),
    "shape": Description(partial(_outline, sized=False), references=4096, rank=1),
}
VALUE = Description(_value, references=128, rank=1)
