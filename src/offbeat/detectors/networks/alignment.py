"""Putting two models' scores on one scale: minus the log of the chance that a normal window scores higher."""

import numpy as np
import torch

from offbeat.core.arrays import Floats

ALIGNMENTS = ("log-normal", "gaussian", "empirical", "none")
_SMALLEST = float(np.finfo(np.float32).tiny)
# Scores that differ by less than this share differ only by rounding.
_RESOLUTION = 1e-4


class Alignment:
    """Fitted to one model's sorted scores of the history. Scores beyond those stay finite and in order."""

    def __init__(self, kind: str, usual: Floats) -> None:
        self.kind = "empirical" if kind == "log-normal" and usual[0] <= 0 else kind
        least_spread = _RESOLUTION * (np.abs(usual).mean() or 1)
        if self.kind == "log-normal":
            self.centre, self.spread = np.log(usual).mean(), max(np.log(usual).std(), _RESOLUTION)
        elif self.kind == "gaussian":
            self.centre, self.spread = usual.mean(), max(usual.std(), least_spread)
        elif self.kind == "empirical":
            self.levels, below = np.unique(usual, return_index=True)
            self.surprises = -np.log1p(-below / len(usual))
            # The tail goes on as an exponential one, with the mean excess of the top tenth.
            top = usual[int(0.9 * len(usual)) :]
            self.spread = max(top.mean() - top[0], least_spread)

    def __call__(self, scores: Floats) -> Floats:
        if self.kind == "none":
            return scores
        if self.kind == "empirical":
            beyond = np.maximum(scores - self.levels[-1], 0) / self.spread
            return np.interp(scores, self.levels, self.surprises) + beyond
        if self.kind == "log-normal":
            scores = np.log(np.maximum(scores, _SMALLEST))
        return -torch.special.log_ndtr(torch.from_numpy((self.centre - scores) / self.spread)).numpy()
