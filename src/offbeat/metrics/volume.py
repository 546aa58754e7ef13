"""Range-AUC, and its mean over buffer lengths: the volume under the surface (VUS)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats, Ints
from offbeat.core.compiled import kernel, vector_kernel
from offbeat.metrics.inputs import as_count
from offbeat.metrics.ranking import Ranking

OFFICIAL_THRESHOLDS = 250
DEFAULT_WINDOW = 100
MAX_WINDOW = 1_000_000
_MAX_THRESHOLDS = 10_000_000


class Areas(NamedTuple):
    """The areas under the two curves, one for each buffer length asked for."""

    roc: Floats
    pr: Floats


def buffered_areas(ranking: Ranking, buffers: Ints, thresholds: int | None) -> Areas:
    """Range-AUC at each of the ascending `buffers`. `thresholds=None` takes every distinct score."""
    rows = _near_events(ranking, int(buffers[-1]) // 2)
    near = ranking.scores[rows]
    if thresholds is None:
        # Between the scores of these rows only false alarms accrue, so the curves run straight.
        levels, rank = np.unique(np.append(near, ranking.ascending[0]), return_inverse=True)
        rank = rank[:-1]
        flagged, before = ranking.at_least(levels), ranking.above(levels)
    else:
        count = as_count(thresholds, "number of thresholds", 2, _MAX_THRESHOLDS)
        levels = np.unique(ranking.ascending[::-1][np.linspace(0, len(ranking) - 1, count).astype(np.int64)])
        rank = np.searchsorted(levels, near, side="right") - 1
        flagged = ranking.at_least(levels)
        before = np.append(flagged[1:], 0)
    step_of_row = np.empty(len(ranking), dtype=np.int32)
    step_of_row[rows] = len(levels) - 1 - rank
    areas = np.empty((2, len(buffers)))
    _trace_curves(
        step_of_row,
        ranking.starts,
        ranking.stops,
        before[::-1].astype(np.float64),
        flagged[::-1].astype(np.float64),
        buffers,
        len(rows),
        areas,
    )
    return Areas(*areas)


def all_buffers(window: int) -> Ints:
    """The buffer lengths that VUS averages over."""
    return np.arange(as_count(window, "window", 0, MAX_WINDOW) + 1)


def _near_events(ranking: Ranking, reach: int) -> Ints:
    """The rows inside an event or within `reach` of one."""
    stops = np.minimum(ranking.stops + reach, len(ranking))
    starts = np.maximum(ranking.starts - reach, np.append(0, stops[:-1]))
    lengths = stops - starts
    ends = np.cumsum(lengths)
    return np.arange(ends[-1]) + np.repeat(stops - ends, lengths)


@kernel
def _trace_curves(
    step_of_row: NDArray[np.int32],
    starts: Ints,
    stops: Ints,
    before: Floats,
    flagged: Floats,
    buffers: Ints,
    near_rows: int,
    areas: Floats,
) -> None:
    """Lower the threshold step by step, once for each buffer length.

    A row is first flagged at `step_of_row`. Step k raises the number of flagged rows from `before[k]` to
    `flagged[k]`. Buffer rows are admitted outwards from their nearest event as the buffer grows.
    """
    length, events, steps = len(step_of_row), len(starts), len(flagged)
    buffer_gain, hit_gain = np.zeros(steps), np.zeros(steps)
    true_found, buffered, hit_share = np.zeros(steps + 1), np.zeros(steps + 1), np.zeros(steps + 1)
    first_hit = np.empty(events, np.int64)
    positives = 0
    for event in range(events):
        first_hit[event] = steps
        positives += stops[event] - starts[event]
        for row in range(starts[event], stops[event]):
            true_found[step_of_row[row] + 1] += 1
            first_hit[event] = min(first_hit[event], step_of_row[row])
    for step in range(steps):
        true_found[step + 1] += true_found[step]

    # Admitted rows: the step, the distance to the nearest event, and to the second nearest.
    admitted = np.empty((near_rows - positives, 3), np.int32)
    weights = np.zeros(buffers[-1] // 2 + 1)
    count = reach = 0
    for index in range(len(buffers)):
        buffer = buffers[index]
        while reach < buffer // 2:
            reach += 1
            for event in range(events):
                previous = stops[event - 1] - 1 if event else -MAX_WINDOW
                following = starts[event + 1] if event + 1 < events else length + MAX_WINDOW
                for side in range(2):
                    row = stops[event] - 1 + reach if side else starts[event] - reach
                    # A row midway between two events goes to the earlier.
                    if 0 <= row < length and row - previous > reach and following - row >= reach:
                        admitted[count, 0] = step_of_row[row]
                        admitted[count, 1] = reach
                        admitted[count, 2] = min(row - previous, following - row)
                        first_hit[event] = min(first_hit[event], step_of_row[row])
                        count += 1

        for distance in range(1, reach + 1):
            weights[distance] = np.sqrt(1 - distance / buffer)
        for entry in range(count):
            # Every weight is above 0.7, so two overlapping buffers always reach the cap.
            weight = 1.0 if admitted[entry, 2] <= reach else weights[admitted[entry, 1]]
            buffer_gain[admitted[entry, 0]] += weight

        groups, earliest = 0, steps
        for event in range(events):
            earliest = min(earliest, first_hit[event])
            if event + 1 == events or stops[event] + reach <= starts[event + 1] - reach:
                hit_gain[earliest] += 1
                groups, earliest = groups + 1, steps

        running_buffered = running_hits = 0.0
        for step in range(steps):
            running_buffered += buffer_gain[step]
            running_hits += hit_gain[step]
            buffer_gain[step] = hit_gain[step] = 0
            buffered[step + 1], hit_share[step + 1] = running_buffered, running_hits * (1 / groups)
        areas[0, index], areas[1, index] = _integrate(true_found, buffered, hit_share, before, flagged)


@vector_kernel
def _integrate(
    true_found: Floats, buffered: Floats, hit_share: Floats, before: Floats, flagged: Floats
) -> tuple[float, float]:
    """The ROC and PR areas. The first three arrays hold running totals, from before the first step."""
    positives, negatives = true_found[-1], flagged[-1] - true_found[-1]
    roc = pr = 0.0
    for step in range(len(flagged)):
        # Nothing is carried from step to step, so that the loop vectorises.
        found, next_found = true_found[step] + buffered[step], true_found[step + 1] + buffered[step + 1]
        tpr = min(1.0, found / (positives + buffered[step] / 2)) * hit_share[step]
        next_tpr = min(1.0, next_found / (positives + buffered[step + 1] / 2)) * hit_share[step + 1]
        fpr = (before[step] - found) / (negatives - buffered[step] / 2)
        next_fpr = (flagged[step] - next_found) / (negatives - buffered[step + 1] / 2)
        # Recall changes only at these steps and ends at 1, so the ROC area is 1 less the area to its left.
        roc += (next_tpr - tpr) * (fpr + next_fpr) / 2
        pr += (next_tpr - tpr) * next_found / flagged[step]
    return 1 - roc, pr
