"""Add to the default what it underrates: a lasting misfit to training, and unusual roughness."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def residuals(reference, x, width):
    """Each block of x is matched, in absolute error, so that a fault in it hardly moves the match."""
    candidates = sliding_window_view(reference, width)[:: max(1, width // 100)]
    candidates = candidates - np.median(candidates, axis=1, keepdims=True)
    out = np.zeros(len(x))
    for start in [*range(0, len(x) - width, width), len(x) - width]:
        block = x[start : start + width]
        gaps = block - np.median(block) - candidates
        best = np.argsort(np.abs(gaps).mean(axis=1))[:5]
        left = np.median(gaps[best], axis=0)
        out[start : start + width] = left - np.median(left)
    return out


def misfit(train, test):
    width = min(len(train) // 3, 600)
    x = np.vstack([train[-width:], test])
    left = np.column_stack([residuals(a, b, width) for a, b in zip(train[:-width].T, x.T, strict=True)])
    size = np.abs(left[width:] / (np.median(np.abs(left), axis=0) * 1.5 + 1e-9)).max(axis=1)
    size = np.median(sliding_window_view(np.pad(size, 4, "edge"), 9), axis=1)
    return np.log1p(size)


def moving_mean(x, width):
    total = np.cumsum(np.pad(x, ((width // 2 + 1, width // 2), (0, 0)), "edge"), axis=0)
    return (total[width:] - total[:-width]) / width


def texture(train, test):
    x = np.vstack([train, test])
    steps = np.abs(np.diff(x, axis=0, prepend=x[:1]))
    floor = 0.02 * steps[: len(train)].mean(axis=0) + 1e-12
    roughness = np.log(moving_mean(steps, 15) + floor)
    low, high = np.quantile(roughness[: len(train)], [0.005, 0.995], axis=0)
    new = roughness[len(train) :]
    return 2 * np.maximum(np.maximum(low - new, new - high), 0).max(axis=1)


def score(train, test, default):
    return default + misfit(train, test) + texture(train, test)
