"""Several channels: one Gaussian over the band powers of them all."""

import math
from collections.abc import Iterator

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.core.compiled import kernel
from offbeat.core.evidence import Evidence
from offbeat.detectors.base import Detector
from offbeat.detectors.spectral.fourier import folded_transform

BANDS = 6
RIDGE = 0.01
MOST_HISTORY_WINDOWS = 4000
# In standard deviations. The power of a larger amplitude overflows single precision.
LARGEST_AMPLITUDE = 1e15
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
        self.usual_bands_ = bands.mean(axis=0, dtype=np.float64).astype(np.float32)
        covariance = np.cov(bands, rowvar=False) + RIDGE * np.eye(bands.shape[1])
        self.whitener_ = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)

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

    def _whitened_blocks(self, x: Floats) -> Iterator[Floats32]:
        for bands in self._band_blocks(x, self.width_ // 4):
            bands -= self.usual_bands_
            yield bands @ self.whitener_.T

    def _band_blocks(self, x: Floats, hop: int) -> Iterator[Floats32]:
        """Log band powers, (windows, bands x channels), a block of windows at a time."""
        width, channels = self.width_, x.shape[1]
        transform, pooling = folded_transform(width).astype(np.float32), _pooling(width)
        # Enough windows that the product with the whitener pays for reading it.
        block = max(64, BLOCK_CELLS // (width * channels))
        for start in range(0, len(x) - width + 1, block * hop):
            rows = np.ascontiguousarray(x[start : start + (block - 1) * hop + width])
            count = (len(rows) - width) // hop + 1
            folded = np.empty((2, transform.shape[2], count * channels), np.float32)
            _fold(rows, width, hop, 1 / self.scale_, folded)
            spectra = (transform @ folded).reshape(-1, count * channels)
            bands = np.log1p(pooling @ np.square(spectra, out=spectra))
            yield bands.reshape(BANDS, count, channels).transpose(1, 0, 2).reshape(count, -1)


@kernel
def _fold(rows: Floats, width: int, hop: int, gain: Floats, folded: Floats32) -> None:
    """The sums and differences of mirrored rows, with a column for each window and channel.

    Each window's level is taken out first, so single precision is enough from here on.
    """
    channels = np.uint64(len(gain))
    for j in range(folded.shape[1]):
        for window in range(folded.shape[2] // len(gain)):
            start, column = np.uint64(window * hop), np.uint64(window) * channels
            front, back = start + np.uint64(j), start + np.uint64(width - 1 - j)
            for c in range(channels):
                a = min(
                    max((rows[front, c] - rows[start, c]) * gain[c], -LARGEST_AMPLITUDE), LARGEST_AMPLITUDE
                )
                b = min(
                    max((rows[back, c] - rows[start, c]) * gain[c], -LARGEST_AMPLITUDE), LARGEST_AMPLITUDE
                )
                folded[0, j, column + c] = a + b
                folded[1, j, column + c] = a - b


def _pooling(width: int) -> Floats32:
    """Sums squared cosine and sine terms into bands of equal width, each of at least one bin."""
    bins = np.arange(width // 2 + 1)
    edges = np.linspace(0, len(bins), BANDS + 1).astype(int)[:, None]
    inside = (bins >= edges[:-1]) & (bins < np.maximum(edges[1:], edges[:-1] + 1))
    return np.tile(inside, 2).astype(np.float32)
