"""Several channels: one Gaussian over the band powers of them all."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.arrays import Floats
from offbeat.detectors.base import Detector
from offbeat.evidence import Evidence

BANDS = 6
RIDGE = 0.01
MOST_HISTORY_WINDOWS = 4000
# Sized so that a block's spectra stay in the second-level cache.
BLOCK_CELLS = 1 << 16


class JointBands(Detector):
    """The squared Mahalanobis distance of a window's log band powers, with all channels stacked."""

    def _fit(self, history: Floats) -> None:
        self.centre_ = history.mean(axis=0)
        departures = history - self.centre_
        deviation = np.sqrt(np.einsum("rc,rc->c", departures, departures) / len(history))
        self.scale_ = np.where(deviation > 1e-8, deviation, 1.0)
        self.width_ = min(80, max(8, len(history) // 4))

        hop = max(self.width_ // 2, math.ceil(len(history) / MOST_HISTORY_WINDOWS))
        bands = np.concatenate(list(self._band_blocks(history, hop)))
        self.usual_bands_ = bands.mean(axis=0)
        covariance = np.cov(bands, rowvar=False) + RIDGE * np.eye(bands.shape[1])
        self.whitener_ = np.linalg.inv(np.linalg.cholesky(covariance))

    def _score(self, x: Floats) -> Floats:
        if len(x) < self.width_:
            return self._explain(x).scores
        distances = [np.einsum("wf,wf->w", white, white) for white in self._whitened_blocks(x)]
        return self._per_row(np.concatenate(distances), len(x))

    def _explain(self, x: Floats) -> Evidence:
        if len(x) < self.width_:
            z_scores = np.abs(x - self.centre_) / self.scale_
            return Evidence(z_scores.max(axis=1), z_scores)
        # A channel's score is what the distance loses when that channel is left out: the whitened
        # window's projection on the span of that channel's columns.
        columns = self.whitener_.reshape(-1, BANDS, x.shape[1]).transpose(2, 0, 1)
        spans = np.concatenate(np.linalg.qr(columns).Q, axis=1)
        distances, losses = [], []
        for white in self._whitened_blocks(x):
            distances.append(np.einsum("wf,wf->w", white, white))
            losses.append(np.square(white @ spans).reshape(len(white), -1, BANDS).sum(axis=2))
        channel_scores = np.array([self._per_row(loss, len(x)) for loss in np.concatenate(losses).T]).T
        return Evidence(self._per_row(np.concatenate(distances), len(x)), channel_scores)

    def _per_row(self, per_window: Floats, rows: int) -> Floats:
        middles = np.arange(len(per_window)) * (self.width_ // 4) + self.width_ // 2
        return np.interp(np.arange(rows), middles, per_window)

    def _whitened_blocks(self, x: Floats) -> Iterator[Floats]:
        for bands in self._band_blocks(x, self.width_ // 4):
            yield (bands - self.usual_bands_) @ self.whitener_.T

    def _band_blocks(self, x: Floats, hop: int) -> Iterator[Floats]:
        """Log band powers, (windows, bands x channels), a block of windows at a time."""
        width = self.width_
        transform, pooling = _transform(width), _pooling(width)
        # Enough windows that the product with the whitener pays for reading it.
        block = max(64, BLOCK_CELLS // (width * x.shape[1]))
        for start in range(0, len(x) - width + 1, block * hop):
            rows = np.subtract(x[start : start + (block - 1) * hop + width], self.centre_, order="C")
            rows /= self.scale_
            spectra = transform @ sliding_window_view(rows, width, axis=0)[::hop].transpose(0, 2, 1)
            bands = pooling @ np.square(spectra, out=spectra)
            yield np.log1p(bands, out=bands).reshape(len(bands), -1)


def _transform(width: int) -> Floats:
    """Mean removal, the Hann taper and the Fourier transform as one matrix: cosine rows, then sine rows."""
    angles = 2 * np.pi / width * np.outer(np.arange(width // 2 + 1), np.arange(width))
    tapered = np.concatenate([np.cos(angles), np.sin(angles)]) * np.hanning(width)
    return tapered - tapered.mean(axis=1, keepdims=True)


def _pooling(width: int) -> Floats:
    """Sums the squared rows of `_transform` into bands of equal width, each of at least one bin."""
    bins = np.arange(width // 2 + 1)
    edges = np.linspace(0, len(bins), BANDS + 1).astype(int)[:, None]
    inside = (bins >= edges[:-1]) & (bins < np.maximum(edges[1:], edges[:-1] + 1))
    return np.tile(inside, 2).astype(np.float64)
