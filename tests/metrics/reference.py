"""The metrics' definitions, written as plainly as possible, and the cases to try them on."""

from itertools import groupby

import numpy as np
from hypothesis import strategies as st


@st.composite
def cases(draw, longest=40):
    """Labels and scores with ties, one-row events, events a row apart and events at either end."""
    lengths = draw(st.lists(st.sampled_from([1, 1, 1, 2, 3, 4, 7, 12]), min_size=2, max_size=9))
    first = draw(st.integers(0, 1))
    labels = np.repeat((np.arange(len(lengths)) + first) % 2, lengths)[:longest]
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    distinct = draw(st.sampled_from([1, 2, 3, 10, 1000, 1000]))
    return labels, rng.integers(0, distinct, len(labels)) * 0.37 - 1


def runs_of(flags):
    return [
        set(rows) for flagged, rows in groupby(range(len(flags)), key=lambda row: bool(flags[row])) if flagged
    ]


def harmonic(precision, recall):
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def range_auc(labels, scores, buffer):
    """(ROC, PR) over every distinct score."""
    rows, reach = np.arange(len(labels)), buffer // 2
    weights, groups = np.zeros(len(labels)), []
    for event in runs_of(labels):
        distance = np.maximum(min(event) - rows, rows - max(event))
        near = (distance >= 1) & (distance <= reach)
        weights[near] += np.sqrt(1 - distance[near] / max(buffer, 1))
        widened = distance <= reach
        groups.append(groups.pop() | widened if groups and (groups[-1] & widened).any() else widened)
    weights = np.minimum(weights, 1) * (labels == 0)
    tpr, fpr, pr = [0], [0], 0
    for threshold in sorted(set(scores), reverse=True):
        flagged = scores >= threshold
        found = labels[flagged].sum() + weights[flagged].sum()
        positives = labels.sum() + weights[flagged].sum() / 2
        tpr.append(min(1, found / positives) * np.mean([(group & flagged).any() for group in groups]))
        fpr.append((flagged.sum() - found) / (len(labels) - positives))
        pr += (tpr[-1] - tpr[-2]) * found / flagged.sum()
    return np.trapezoid([*tpr, 1], [*fpr, 1]), pr


def temporal_f1(labels, predictions):
    def credit(run, others):
        met = [other for other in others if run & other]
        discount = ((len(run) - 1) / len(run)) ** (len(met) - 1) if met else 0
        return sum(len(run & other) for other in met) * discount

    events, alarms = runs_of(labels), runs_of(predictions)
    recall = np.mean([credit(event, alarms) / len(event) for event in events])
    precision = sum(credit(alarm, events) for alarm in alarms) / max(sum(map(len, alarms)), 1)
    return harmonic(precision, recall)


def incident_scores(labels, spans):
    events, incidents = runs_of(labels), [set(range(*span)) for span in spans]
    precision = np.mean([any(i & event for event in events) for i in incidents]) if incidents else 0
    recall = np.mean([any(i & event for i in incidents) for event in events])
    spill = np.mean([any(row in i for i in incidents) for row in np.flatnonzero(labels == 0)])
    return precision, recall, harmonic(precision, recall), spill
