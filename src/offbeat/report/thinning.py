"""Fewer points that draw the same line."""

from collections.abc import Iterable, Sequence

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.engine.detection import Checked


def extremes(values: Floats, points: int) -> Ints:
    """At most `points` positions: both ends, and each stretch's lowest and highest value."""
    if len(values) <= points:
        return np.arange(len(values))
    size = -(-len(values) // max(1, points // 2 - 1))
    stretches = np.concatenate([values, values[-1:].repeat(-len(values) % size)]).reshape(-1, size)
    starts, is_kept = np.arange(0, stretches.size, size), np.zeros(len(values), bool)
    for rows in 0, starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1), -1:
        is_kept[rows] = True
    return np.flatnonzero(is_kept)


def rows_to_draw(
    signals: Sequence[Floats], missing: Bools, points: int, close_ups: Iterable[tuple[tuple[int, int], int]]
) -> Ints:
    """About `points` rows that keep every signal's extremes, and so many more around each close-up's span.

    They are in no order, and may repeat. Missing rows are never among them.
    """
    present = np.flatnonzero(~missing)
    if len(present) <= points:
        return present
    signals = [np.ascontiguousarray(y) if len(present) == len(y) else y[present] for y in signals]
    parts = [(0, len(present), points)]
    for span, detail in close_ups:
        start, stop = np.searchsorted(present, span)
        margin = max((detail - (stop - start)) // 2, 0)
        parts.append((max(0, start - margin), min(len(present), stop + margin), detail))
    kept = [
        first + extremes(y[first:last], most if last - first <= most else most // len(signals))
        for first, last, most in parts
        for y in signals
    ]
    return present[np.concatenate(kept)]


def sparkline(checked: Checked, width: int) -> tuple[Floats, Bools]:
    """Each column's highest score, from 0 to 1 or NaN with no data, and whether an incident touches it."""
    scores, missing = checked.scores, checked.series.missing.all(axis=1)
    starts = np.unique(np.arange(width) * len(scores) // width)
    heights = np.fmax.reduceat(np.where(missing, np.nan, scores), starts)
    heights = heights - min(np.nanmin(heights), np.median(scores))
    flagged = np.zeros(len(starts), bool)
    for start, stop in checked.spans:
        first, last = np.searchsorted(starts, [start, max(start, stop - 1)], side="right") - 1
        flagged[first : last + 1] = True
    return heights / (np.nanmax(heights) or 1), flagged
