"""Scores for live rows: each from the rows before it, and the same however the rows are chunked."""

import copy
from typing import Any, Protocol, Self

import numpy as np

from offbeat.core.arrays import Floats, Floats32, running_total
from offbeat.core.errors import InputError
from offbeat.core.evidence import Evidence

STANDS_OUT = 3.0
"""Trailing scores are about 1 for an ordinary row, and stand out from this on."""
HOP = 4
"""Scores are renewed after every so many rows, counted from the history's first."""
CONTEXT = 512
"""How many of the latest rows a detector is shown."""
HELD_OUT_SHARE, MOST_HELD_OUT, MOST_TRIALS = 0.3, 16_384, 64
"""The end of the history on which scores are calibrated, and how many trailing scores are tried there."""


class Trailing(Protocol):
    """Scores are shaped (rows, channels)."""

    held_out: Floats32
    """The history's scores, each given without that row's own help. NaN where there is none."""
    calibration: Floats
    """What was slow to learn from the history, and is worth saving."""

    def push(self, rows: Floats) -> Floats32:
        """Score the next rows."""
        ...

    def resume(self, rows: Floats) -> Any:
        """Carry on after these rows, as if they had been pushed."""
        ...


class Scorer(Protocol):
    """What is needed of a detector."""

    def fit(self, history: Floats) -> Self: ...

    def explain(self, x: Floats) -> Evidence: ...


class Rescoring:
    """For any detector: score the latest rows again at every hop."""

    def __init__(self, detector: Scorer, history: Floats, calibration: Floats | None) -> None:
        self._detector = detector
        self._width = min(CONTEXT, len(history))
        # A detector of windows needs only the last two.
        self._shown = 2 * getattr(getattr(detector, "fitted_backend", detector), "window_", CONTEXT) + HOP
        means = self._moving_means(history)
        self._lowest, self._highest = means.min(axis=0), means.max(axis=0)
        self.calibration = self._calibrate(history) if calibration is None else calibration
        self._centre = np.median(self.calibration)
        reach = min(np.sqrt(np.mean(self.calibration**2)), self.calibration.max() - self._centre) or 1.0
        self._gain = (STANDS_OUT - 1) / (STANDS_OUT * reach)
        self.held_out = np.full(history.shape, np.nan, np.float32)
        self.held_out[-len(self.calibration) :] = self._by_channel(Evidence(self.calibration))[
            -len(history) :
        ]
        self._rows, self._count = history[-self._width :], len(history)
        self._latest = np.ones(history.shape[1], np.float32)

    def push(self, rows: Floats) -> Floats32:
        seen, latest = np.concatenate([self._rows, rows]), self._latest
        scores = np.tile(latest, (len(rows), 1))
        for row in range((-self._count - 1) % HOP, len(rows), HOP):
            context = self._levelled(seen[row + 1 : row + 1 + self._width])
            evidence = _explained(self._detector, context[-self._shown :])
            scores[row : row + HOP] = latest[:] = self._by_channel(evidence)[-HOP:].max(axis=0)
        self._rows, self._count = seen[len(rows) :].copy(), self._count + len(rows)
        return scores

    def resume(self, rows: Floats) -> None:
        self._rows = np.concatenate([self._rows, rows[:-HOP]])[-self._width :]
        self._count += len(rows[:-HOP])
        self.push(rows[-HOP:])

    def look_back(self, rows: Floats) -> Floats32:
        """Score the last rows that will come, all at once."""
        return self._by_channel(_explained(self._detector, self._levelled(rows)))

    def _calibrate(self, history: Floats) -> Floats:
        """Fitted on all of the history, a detector would find the history too ordinary."""
        first = len(history) - min(int(HELD_OUT_SHARE * len(history)), MOST_HELD_OUT)
        try:
            detector = copy.deepcopy(self._detector).fit(history[:first])
        except InputError:  # too few rows to spare any
            detector = self._detector
        scores = np.full(len(history), np.nan)
        scores[first:] = _explained(detector, history[first:]).scores
        # The last rows of a batch, which are all that live rows ever are, may score higher.
        for stop in np.unique(np.linspace(first + HOP, len(history), MOST_TRIALS).astype(int)):
            shown = history[max(stop - min(self._width, self._shown), 0) : stop]
            last = _explained(detector, shown).scores[-HOP:]
            scores[stop - HOP : stop] = np.maximum(scores[stop - HOP : stop], last)
        return scores[first:]

    def _moving_means(self, rows: Floats) -> Floats:
        width = min(self._width, len(rows))
        totals = np.column_stack([running_total(column) for column in rows.T])
        return (totals[width:] - totals[:-width]) / width

    def _levelled(self, rows: Floats) -> Floats:
        """Moved back within the history's levels, so that growth or a new normal is not novel for ever."""
        if len(rows) < self._width:
            return rows
        means = self._moving_means(rows)
        excess = means - np.clip(means, self._lowest, self._highest)
        return rows - np.pad(excess, ((self._width // 2, (self._width - 1) // 2), (0, 0)), mode="edge")

    def _by_channel(self, evidence: Evidence) -> Floats32:
        """The score goes to the channel that the detector blames, or else to all."""
        scores = np.clip(1 + (evidence.scores[:, None] - self._centre) * self._gain, 0, 1e30)
        own = evidence.channel_scores
        blamed = np.ones(len(self._lowest), bool) if own is None else own == own.max(axis=1, keepdims=True)
        return np.where(blamed, scores, np.minimum(scores, 1)).astype(np.float32)


def _explained(detector: Scorer, rows: Floats) -> Evidence:
    evidence = detector.explain(rows)
    evidence.require_scores(len(rows))
    return evidence
