"""The one rule that joins the views' curves: the root of a weighted mean of squared standard scores."""

from collections.abc import Callable, Sequence

import numpy as np

from offbeat.core.arrays import Bools, Floats, Floats32
from offbeat.core.compiled import thread_map
from offbeat.detectors.neighbors.curves import add_to_rows, stride
from offbeat.detectors.neighbors.views import View

TOGETHER = 8.0
"""The weight of all channels together, at every length: a few rows of many channels already say much."""
WORST = 0.25
"""The extra weight of each row's worst channel, so that one fault among fifty is not averaged away."""
SWITCH, WORST_SWITCH = 0.02, 0.5
"""A switch's weight in the mean, and how far it counts as the worst channel."""
THREADED_VALUES = 2000
"""With fewer, threads cost more than they save."""


def join(
    views: Sequence[View], curves_of: Callable[[View], Floats32], varied: Bools, count: int
) -> tuple[Floats, Floats32]:
    """The scores of `count` rows, and those of each channel alone as (rows, channels)."""
    width, several = len(varied), varied.sum() > 1
    alone, together = np.zeros((width, count), np.float32), np.zeros((1, count), np.float32)
    weight, weight_together = 0.0, 0.0
    run = thread_map if width * count >= THREADED_VALUES else map
    for view, curves in zip(views, run(curves_of, views), strict=True):
        curves[:width] *= np.float32(view.weight)
        add_to_rows(curves[:width], stride(view.length), alone)
        weight += view.weight
        if several and len(curves) > width:
            add_to_rows(curves[width:], stride(view.length), together)
            weight_together += TOGETHER

    total, worst = np.multiply(together[0], TOGETHER, dtype=np.float64), np.zeros(count, np.float32)
    for curve, full in zip(alone, varied, strict=True):
        total += curve * np.float32(1 / varied.sum() if full else SWITCH)
        np.maximum(worst, curve if full else curve * np.float32(WORST_SWITCH), out=worst)
    total += np.float32(WORST) * worst
    total /= weight * (1 + WORST) + weight_together
    alone /= np.float32(weight)
    return np.sqrt(total, out=total), np.sqrt(alone, out=alone).T
