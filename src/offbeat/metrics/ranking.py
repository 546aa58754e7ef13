"""Scores sorted once against their labels: the work that all metrics share."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from offbeat.core.arrays import Floats, Ints
from offbeat.metrics.inputs import as_labels, as_scores, events_of


class Ranking:
    """Checked labels and scores, with the events as starts and exclusive stops."""

    def __init__(self, labels: ArrayLike, scores: ArrayLike) -> None:
        self.labels = as_labels(labels)
        self.scores = as_scores(scores, len(self.labels))
        self.starts, self.stops = events_of(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def ascending(self) -> Floats:
        # Values only: several times faster than an argsort, and few rows ever need their rank.
        return np.sort(self.scores)

    def at_least(self, thresholds: Floats) -> Ints:
        """How many rows score each threshold or more."""
        return len(self) - np.searchsorted(self.ascending, thresholds, side="left")

    def above(self, thresholds: Floats) -> Ints:
        """How many rows score more than each threshold."""
        return len(self) - np.searchsorted(self.ascending, thresholds, side="right")

    @cached_property
    def _steps(self) -> tuple[Floats, Ints, Ints, Ints]:
        """Per distinct score of a true row: the score, true rows gained, true rows found, rows flagged."""
        levels, gained = np.unique(self.scores[self.labels], return_counts=True)
        return levels, gained, np.cumsum(gained[::-1])[::-1], self.at_least(levels)

    def auc_pr(self) -> float:
        _, gained, found, flagged = self._steps
        return float(np.sum(gained * (found / flagged)) / found[0])

    def auc_roc(self) -> float:
        levels, gained, found, flagged = self._steps
        # A normal row that ties with a true one counts as half an inversion.
        ahead = ((flagged - found) + (self.above(levels) - (found - gained))) / 2
        return float(1 - np.sum(gained * ahead) / found[0] / (len(self) - found[0]))

    def best_point_f1(self) -> float:
        """The best F1 over every threshold."""
        _, _, found, flagged = self._steps
        precision, recall = found / flagged, found / found[0]
        # The benchmark's guard against 0/0 is large enough to show in its figures.
        return float(np.max(2 * precision * recall / (precision + recall + 1e-5)))
