"""Add to the default each row's own, unsmoothed residual from the best-matching training stretches."""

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


def score(train, test, default):
    width = min(len(train) // 3, 600)
    x = np.vstack([train[-width:], test])
    left = np.column_stack([residuals(a, b, width) for a, b in zip(train[:-width].T, x.T, strict=True)])
    size = np.abs(left[width:] / (np.median(np.abs(left), axis=0) * 1.5 + 1e-9)).max(axis=1)
    return default + np.log1p(size)
