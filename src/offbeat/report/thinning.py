"""Fewer points that draw the same line."""

from collections.abc import Iterable

import numpy as np

from offbeat.arrays import Bools, Floats, Ints

# A line is broken across a pause of this many usual steps.
LONG_PAUSE = 10


def extremes(values: Floats, points: int) -> Ints:
    """At most `points` positions: both ends, and each stretch's lowest and highest value."""
    if len(values) <= points:
        return np.arange(len(values))
    size = -(-len(values) // max(1, points // 2 - 1))
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    starts = np.arange(len(stretches)) * size
    return np.unique(
        np.r_[0, starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1), len(values) - 1]
    )


def line(
    x: Floats, y: Floats, missing: Bools | None, points: int, spans: Iterable[tuple[int, int]], detail: int
) -> tuple[Floats, Floats]:
    """About `points` points for the whole line and `detail` more around each span, with NaN at long pauses.

    Values that were bridged are not drawn.
    """
    present = np.arange(len(y)) if missing is None or missing.all() else np.flatnonzero(~missing)
    x, y = (x, np.ascontiguousarray(y)) if len(present) == len(y) else (x[present], y[present])
    kept = [extremes(y, points)]
    for span in spans:
        start, stop = np.searchsorted(present, span)
        margin = max((detail - (stop - start)) // 2, (stop - start) // 2)
        first = max(0, start - margin)
        kept.append(first + extremes(y[first : stop + margin], detail))
    pauses = _pauses(x, points // 10)
    rows = np.unique(np.concatenate([*kept, pauses, pauses + 1]))
    after = np.searchsorted(rows, pauses) + 1
    return np.insert(x[rows], after, x[pauses]), np.insert(y[rows], after, np.nan)


def _pauses(x: Floats, most: int) -> Ints:
    """The rows before the longest pauses. A lone point stays joined, or it would not be drawn."""
    steps = np.diff(x)
    if len(steps) < 3:
        return np.zeros(0, np.int64)
    long = steps > LONG_PAUSE * np.median(np.abs(steps[:: max(1, len(steps) // 1000)]))
    rows = 1 + np.flatnonzero(long[1:-1] & ~long[:-2])
    return np.sort(rows[np.argsort(-steps[rows])[:most]])


def sparkline(scores: Floats, spans: Iterable[tuple[int, int]], width: int) -> tuple[Floats, Bools]:
    """Each column's highest score, from 0 to 1, and whether an incident touches it."""
    starts = np.unique(np.arange(width) * len(scores) // width)
    heights = np.maximum.reduceat(scores, starts)
    heights = heights - min(heights.min(), np.median(scores))
    flagged = np.zeros(len(starts), bool)
    for start, stop in spans:
        first, last = np.searchsorted(starts, [start, max(start, stop - 1)], side="right") - 1
        flagged[first : last + 1] = True
    return heights / (heights.max() or 1), flagged
