"""Affiliation precision and recall (Huet, Navarro and Rossi, 2022), in closed form.

Row i is the interval [i, i + 1). An event's zone is the time nearer to it than to any other event. A distance
counts as the chance that a random instant of the zone would have done worse.
"""

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.compiled import kernel
from offbeat.metrics.sweep import Levels, runs_at_events


def affiliation_curves(
    levels: Levels, count: int, labels: Bools, starts: Ints, stops: Ints
) -> tuple[Floats, Floats]:
    """Precision and recall at each of `count` thresholds. Precision is NaN where nothing is flagged."""
    borders = np.concatenate([[0], (stops[:-1] + starts[1:]) / 2, [len(levels)]])
    sums = np.zeros((2, count))
    _sum_precisions(levels, starts, stops, borders, sums)
    precision = np.divide(sums[0], sums[1], out=np.full(count, np.nan), where=sums[1] > 0)

    # Recall is lost only in runs of unflagged rows, which are the flagged runs of the sweep upside down.
    gaps = runs_at_events((count - levels).astype(np.int16, copy=False), labels, starts, stops)
    first, last = gaps.first_event, gaps.last_event
    lost = _recall_lost(
        gaps.start, gaps.stop, starts[first], stops[first], borders[first], borders[first + 1]
    )
    wide = np.flatnonzero(last > first)
    first, last = first[wide], last[wide]
    lost[wide] += (last - first - 1) + _recall_lost(
        gaps.start[wide], gaps.stop[wide], starts[last], stops[last], borders[last], borders[last + 1]
    )
    recall = np.clip(1 - gaps.total(lost, count)[::-1] / len(starts), 0, 1)
    return precision, np.where(sums[1] > 0, recall, 0)


def _recall_lost(
    gap_start: Ints, gap_stop: Ints, start: Ints, stop: Ints, low: Floats, high: Floats
) -> Floats:
    """The recall that the event [start, stop) in the zone [low, high) loses to one unflagged gap."""

    def worse(near: Floats, far: Floats, room: Floats) -> Floats:
        # At distance d from the flag, min(2d, room) of the zone is nearer; this integrates that over d.
        return far**2 - np.maximum(far - room / 2, 0) ** 2 - near**2 + np.maximum(near - room / 2, 0) ** 2

    flag_before, flag_after = gap_start > low, gap_stop < high
    begin, end = np.maximum(start, gap_start).astype(float), np.minimum(stop, gap_stop).astype(float)
    middle = np.clip((gap_start + gap_stop) / 2, begin, end)
    split: Floats = np.where(flag_before, np.where(flag_after, middle, end), begin)
    area = worse(begin - gap_start, split - gap_start, high - gap_start)
    area += worse(gap_stop - end, gap_stop - split, gap_stop - low)
    return np.where(flag_before | flag_after, area / (high - low) / (stop - start), 1.0)


@kernel
def _sum_precisions(levels: Levels, starts: Ints, stops: Ints, borders: Floats, sums: Floats) -> None:
    """Per threshold: the sum of the zones' precisions, and the number of zones that hold a flag."""
    count = sums.shape[1]
    time, penalty = np.zeros(count + 1), np.zeros(count + 1)
    for event in range(len(starts)):
        start, stop = starts[event], stops[event]
        before, after = start - borders[event], borders[event + 1] - stop
        margin = min(before, after)
        for row in range(start, stop):
            time[levels[row]] += 1
        for side in range(2):
            room = after if side else before
            row, direction = (stop, 1) if side else (start - 1, -1)
            near = behind = 0.0
            while near < room:
                far = min(near + 1, room)  # a border can halve a row
                # At distance d, the event itself and d + min(d, margin) more of the zone are nearer.
                integral = (stop - start) * far + far * far - max(far - margin, 0.0) ** 2 / 2
                time[levels[row]] += far - near
                penalty[levels[row]] += integral - behind
                row, near, behind = row + direction, near + 1, integral
        flagged = lost = 0.0
        for level in range(count, 0, -1):
            flagged += time[level]
            lost += penalty[level]
            time[level] = penalty[level] = 0
            if flagged > 0:
                sums[0, level - 1] += 1 - lost / flagged / (before + stop - start + after)
                sums[1, level - 1] += 1
