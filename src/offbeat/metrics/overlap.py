"""The F1 scores that count overlap between flagged rows and events, at every threshold of a sweep."""

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.compiled import kernel
from offbeat.metrics.sweep import Levels, runs_at_events

_EXISTENCE_WEIGHT = 0.2


def f1(precision: Floats, recall: Floats) -> Floats:
    """The harmonic mean, and 0 where both are 0."""
    return _ratio(2 * precision * recall, precision + recall)


def overlap_curves(levels: Levels, count: int, labels: Bools, starts: Ints, stops: Ints) -> dict[str, Floats]:
    """Point, point-adjusted, event, range and temporal F1 at each of `count` thresholds."""

    def exceeding(some_levels: Levels, weights: Ints | None = None) -> Floats:
        return _from_top(np.bincount(some_levels, weights, count + 1).astype(np.float64))

    rows, rises, recalls = np.zeros(count + 1), np.zeros(count + 1), np.zeros((2, count))
    _tally(levels, starts, stops, rows, rises, recalls)
    flagged, flagged_runs = _from_top(rows), _from_top(rises)
    lengths = stops - starts
    true_before = np.cumsum(lengths) - lengths
    true_levels = levels[labels]
    events, positives = len(starts), len(true_levels)
    found = exceeding(true_levels)
    peaks = np.maximum.reduceat(true_levels, true_before)
    hit = exceeding(peaks)

    # TSB-AD's point adjustment never fills in row 0, and its event recall never looks at the last row.
    adjusted = exceeding(peaks, lengths)
    if labels[0]:
        adjusted += exceeding(levels[:1]) - exceeding(peaks[:1])
    if labels[-1]:
        peaks[-1] = levels[starts[-1] : -1].max(initial=0)

    runs = runs_at_events(levels, labels, starts, stops)
    first, last = runs.first_event, runs.last_event
    shared = true_before[last] + np.minimum(runs.stop, stops[last]) - starts[last]
    shared -= true_before[first] + np.maximum(runs.start - starts[first], 0)
    size, met = runs.stop - runs.start, last - first + 1
    # TSB-AD finds runs by their edges, so to it a series flagged throughout has none.
    range_precision = _ratio(runs.total(shared / size / met, count), flagged_runs * (flagged < len(levels)))
    range_recall = (_EXISTENCE_WEIGHT * hit + (1 - _EXISTENCE_WEIGHT) * recalls[0]) / events
    temporal_precision = _ratio(runs.total(shared * (1 - 1 / size) ** (met - 1), count), flagged)
    return {
        "point_f1": 2 * found / (flagged + positives),
        "point_adjusted_f1": 2 * adjusted / (flagged - found + adjusted + positives),
        "event_f1": f1(_ratio(found, flagged), exceeding(peaks) / events),
        "range_f1": f1(range_precision, range_recall),
        "temporal_f1": f1(temporal_precision, recalls[1] / events),
    }


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole != 0)


def _from_top(by_level: Floats) -> Floats:
    """For each threshold, the sum over the levels that exceed it."""
    return np.cumsum(by_level[:0:-1])[::-1]


@kernel
def _tally(levels: Levels, starts: Ints, stops: Ints, rows: Floats, rises: Floats, recalls: Floats) -> None:
    """Count rows and run starts by level; sum the events' range and temporal recalls by threshold."""
    previous = levels[0]
    for row in range(len(levels)):
        rows[levels[row]] += 1
        if row:
            # Runs are flagged rows less flagged pairs of neighbours.
            rises[min(previous, levels[row])] -= 1
        previous = levels[row]
    for level in range(len(rows)):
        rises[level] += rows[level]

    inside, pairs = np.zeros(len(rows)), np.zeros(len(rows))
    for event in range(len(starts)):
        length, peak = stops[event] - starts[event], 0
        for row in range(starts[event], stops[event]):
            inside[levels[row]] += 1
            peak = max(peak, levels[row])
            if row > starts[event]:
                pairs[min(levels[row - 1], levels[row])] += 1
        shared = pieces = range_recall = temporal_recall = 0.0
        for level in range(peak, 0, -1):
            if inside[level]:
                shared += inside[level]
                pieces += inside[level] - pairs[level]
                inside[level] = pairs[level] = 0
                range_recall = shared / length / pieces
                temporal_recall = shared / length * (1 - 1 / length) ** (pieces - 1)
            recalls[0, level - 1] += range_recall
            recalls[1, level - 1] += temporal_recall
