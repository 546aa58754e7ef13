"""Smooth the default widely, and add the move of the local means, averaged over the channels."""

import numpy as np


def moving_mean(x, width):
    total = np.cumsum(np.pad(x, ((width // 2 + 1, width // 2), (0, 0)), "edge"), axis=0)
    return (total[width:] - total[:-width]) / width


def score(train, test, default):
    level = moving_mean(np.vstack([train, test]), 15)
    old, new = level[: len(train)], level[len(train) :]
    moved = np.abs(new - np.median(old, axis=0)) / (old.std(axis=0) + 1e-9)
    return moving_mean(default[:, None], 91)[:, 0] + 2 * np.log1p(moved).mean(axis=1)
