"""One channel: a Gaussian for each of several window widths, fused by rank."""

import numpy as np

from offbeat.core.arrays import MAD_TO_SIGMA, Floats
from offbeat.detectors.base import Detector
from offbeat.detectors.spectral.descriptor import MOST_FEATURES, SPREAD_FLOOR, Descriptor, descriptor
from offbeat.detectors.spectral.fusion import add_votes, spread_over_rows

SHORTEST_BATCH = 12
COVARIANCE_WEIGHT = 0.95
# A longer history is sampled in evenly spaced stretches, which bounds the memory and the model's size.
MOST_HISTORY_ROWS = 500_000
STRETCHES = 100


class Multiscale(Detector):
    """The mean over widths of a window's rank among the history's, amplified far beyond their range."""

    def _fit(self, history: Floats) -> None:
        stretches = _stretches(history[:, 0])
        base = min(96, max(24, len(history) // 10))
        widths = {6, 10, max(16, base // 4), max(16, base // 2), base, 2 * base, min(300, 4 * base)}
        self.widths_ = np.minimum(sorted(widths), len(history))
        self.smoothing_ = max(3, base // 8)
        self.level_ = np.array(_median_and_spread(stretches.flatten()))

        # A narrow window has fewer bands, and leaves the ends of its rows unused.
        self.centres_ = np.zeros((len(widths), MOST_FEATURES))
        self.spreads_ = np.ones((len(widths), MOST_FEATURES))
        self.precisions_ = np.zeros((len(widths), MOST_FEATURES, MOST_FEATURES))
        self.usual_distances_ = np.zeros((len(widths), 2))
        self.sorted_novelty_ = np.empty((len(widths), stretches.size))
        for scale, width in enumerate(self.widths_):
            self._fit_scale(scale, descriptor(int(width)), stretches)

    def _fit_scale(self, scale: int, windows: Descriptor, stretches: Floats) -> None:
        used, count = windows.features, windows.count(stretches.shape[1])
        blocks = [list(windows.blocks(stretch)) for stretch in stretches]
        features = np.hstack([block for group in blocks for block in _trimmed(group, count)])
        centre, spread = np.array([_median_and_spread(feature.copy()) for feature in features]).T
        self.centres_[scale, :used], self.spreads_[scale, :used] = centre, spread

        covariance = np.eye(used)
        if features.shape[1] > MOST_FEATURES:
            features -= features.mean(axis=1, keepdims=True)
            sample = features @ features.T / (features.shape[1] - 1) / np.outer(spread, spread)
            covariance = COVARIANCE_WEIGHT * sample + (1 - COVARIANCE_WEIGHT) * covariance
        self.precisions_[scale, :used, :used] = np.linalg.pinv(covariance)

        distances = np.array(
            [np.hstack([self._distances(scale, b) for b in group])[:count] for group in blocks]
        )
        middle, width = self.usual_distances_[scale] = _median_and_spread(distances.flatten())
        curves = self.sorted_novelty_[scale].reshape(stretches.shape)
        for novelty, curve in zip((distances - middle) / width, curves, strict=True):
            spread_over_rows(novelty, windows.width // 2, windows.hop, 0, curve)
        self.sorted_novelty_[scale].sort()

    def _score(self, x: Floats) -> Floats:
        values = x[:, 0]
        if len(values) < SHORTEST_BATCH:
            return np.abs(values - self.level_[0]) / self.level_[1]
        votes = np.zeros(len(values))
        for scale, width in enumerate(self.widths_):
            windows = descriptor(int(width))
            padded = values if len(values) >= width else np.pad(values, (0, width - len(values)), "edge")
            novelty = np.hstack([self._distances(scale, block) for block in windows.blocks(padded)])
            novelty = novelty[: windows.count(len(padded))]
            novelty -= self.usual_distances_[scale, 0]
            novelty /= self.usual_distances_[scale, 1]
            add_votes(novelty, windows.width // 2, windows.hop, self.sorted_novelty_[scale], votes)
        weights = np.full(self.smoothing_, 1 / (self.smoothing_ * len(self.widths_)))
        return np.convolve(votes, weights, mode="same")

    def _distances(self, scale: int, features: Floats) -> Floats:
        """Mahalanobis distances from the history's medians. Overwrites `features`."""
        used = len(features)
        features -= self.centres_[scale, :used, None]
        features *= 1 / self.spreads_[scale, :used, None]
        squares = np.einsum("fw,fw->w", features, self.precisions_[scale, :used, :used] @ features)
        return np.sqrt(np.maximum(squares, 0))


def _stretches(history: Floats) -> Floats:
    """The rows to learn from, (stretches, rows)."""
    if len(history) <= MOST_HISTORY_ROWS:
        return history[None]
    length = MOST_HISTORY_ROWS // STRETCHES
    starts = np.linspace(0, len(history) - length, STRETCHES).astype(int)
    return np.array([history[start : start + length] for start in starts])


def _trimmed(blocks: list[Floats], count: int) -> list[Floats]:
    """Without the windows that fill up the last block."""
    return [*blocks[:-1], blocks[-1][:, : count - (len(blocks) - 1) * blocks[0].shape[1]]]


def _median_and_spread(values: Floats) -> tuple[float, float]:
    """The median and the robust standard deviation. Overwrites `values`."""
    median = _median(values)
    values -= median
    return median, MAD_TO_SIGMA * _median(np.abs(values, out=values)) + SPREAD_FLOOR


def _median(values: Floats) -> float:
    # np.median asks for several ranks at once, and so misses NumPy's vectorised selection.
    upper = len(values) // 2
    values.partition(upper)
    return values[upper] if len(values) % 2 else (values[:upper].max() + values[upper]) / 2
