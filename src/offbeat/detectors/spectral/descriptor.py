"""What the one-channel method measures in a window: the shape of its spectrum, and its loudness."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.compiled import kernel
from offbeat.detectors.spectral.fourier import folded_transform

MOST_BANDS = 11
SHAPE_FEATURES = 8
MOST_FEATURES = SHAPE_FEATURES + MOST_BANDS
POWER_FLOOR = 1e-12
SHARE_FLOOR = 1e-6
SPREAD_FLOOR = 1e-8
# Sized so that a block's windows and spectra stay in the second-level cache.
BLOCK_CELLS = 1 << 15


class Descriptor:
    """Describes the windows of one width.

    Arrays hold a window per column, so that every step runs along contiguous rows, and each weighted
    sum over a window, the Fourier transform included, is one matrix product.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        self.hop = max(2, width // 6)
        self._block = 64 * max(1, min(BLOCK_CELLS // width, 2048) // 64)

        self._transform = np.ascontiguousarray(folded_transform(width)[:, 1:])

        bins = np.arange(1, width // 2 + 1)
        firsts = np.unique(np.geomspace(1, len(bins), MOST_BANDS + 1).round())
        band_of_bin = np.searchsorted(firsts, bins, side="right") - 1
        bands = band_of_bin == np.arange(min(len(firsts), MOST_BANDS))[:, None]
        low = bins <= len(bins) // 2
        self._share_weights = np.vstack([bins, low, ~low, bands]).astype(np.float64)
        log_bins = np.log(bins) - np.log(bins).mean()
        slope = log_bins / (log_bins @ log_bins + POWER_FLOOR)
        self._log_share_weights = np.vstack([np.full(len(bins), 1 / len(bins)), slope])
        self.features = SHAPE_FEATURES + len(bands)

    def count(self, rows: int) -> int:
        """How many windows fit."""
        return (rows - self.width) // self.hop + 1

    def blocks(self, x: Floats) -> Iterator[Floats]:
        """The features of all windows, (features, windows), a block at a time.

        The last block is filled up with copies of its last window. Equal windows then get equal bits
        wherever they lie, which the ranking of ties depends on.
        """
        folded = np.empty((2, self._transform.shape[2], self._block))
        windows, variances = np.empty((self.width, self._block)), np.empty((5, self._block))
        for start in range(0, len(x) - self.width + 1, self._block * self.hop):
            rows = x[start : start + (self._block - 1) * self.hop + self.width].copy()
            _gather(rows, self.hop, windows, folded)
            _variance(windows, variances[0])
            quarter = self.width // 4
            for i in range(4):
                _variance(windows[i * quarter : (i + 1) * quarter], variances[1 + i])
            yield self._describe(self._transform @ folded, variances)

    def _describe(self, spectra: Floats, variances: Floats) -> Floats:
        out = np.empty((self.features, self._block))
        entropy, centroid, peak, slope, flatness, loudness, balance, lull = out[:SHAPE_FEATURES]

        share, total = spectra[0], np.zeros(self._block)
        _to_shares(share, spectra[1], total)
        log_share = np.log(share, out=spectra[1])
        sums, log_sums = self._share_weights @ share, self._log_share_weights @ log_share

        entropy[:] = -np.einsum("bw,bw->w", share, log_share)
        centroid[:] = sums[0]
        share.max(axis=0, out=peak)
        slope[:] = log_sums[1]
        flatness[:] = np.exp(log_sums[0]) * len(share) + POWER_FLOOR
        loudness[:] = np.sqrt(variances[0]) + SPREAD_FLOOR
        balance[:] = sums[1] / (sums[2] + POWER_FLOOR / total) + POWER_FLOOR
        lull[:] = (np.sqrt(variances[1:].min(axis=0)) + SPREAD_FLOOR) / loudness if self.width >= 8 else 1
        np.add(sums[3:], SHARE_FLOOR, out=out[SHAPE_FEATURES:])
        np.log(out[4:], out=out[4:])  # from flatness on
        return out


descriptor = lru_cache(maxsize=64)(Descriptor)


@kernel
def _gather(rows: Floats, hop: int, windows: Floats, folded: Floats) -> None:
    """Lay out windows less their first value, so that a flat one is exactly zero at any level."""
    width, count = windows.shape
    last = (len(rows) - width) // hop
    for j in range(width):
        for i in range(count):
            start = np.uint64(min(i, last) * hop)
            windows[j, i] = rows[start + np.uint64(j)] - rows[start]
    for j in range(folded.shape[1]):
        front, back = windows[j], windows[width - 1 - j]
        for i in range(count):
            folded[0, j, i] = front[i] + back[i]
            folded[1, j, i] = front[i] - back[i]


@kernel
def _variance(windows: Floats, out: Floats) -> None:
    """Each column's variance, taken about its first value, which keeps it exact where the column is flat."""
    width, count = windows.shape
    sums = np.zeros(count)
    for i in range(count):
        out[i] = 0
    for j in range(1, width):
        for i in range(count):
            departure = windows[j, i] - windows[0, i]
            sums[i] += departure
            out[i] += departure * departure
    for i in range(count):
        out[i] = max((out[i] - sums[i] * sums[i] / width) / width, 0.0)


@kernel
def _to_shares(cosines: Floats, sines: Floats, total: Floats) -> None:
    """Overwrite `cosines` with each bin's share of its window's power, and add that power to `total`."""
    bins, count = cosines.shape
    for b in range(bins):
        for i in range(count):
            cosines[b, i] = cosines[b, i] ** 2 + sines[b, i] ** 2 + POWER_FLOOR
            total[i] += cosines[b, i]
    for b in range(bins):
        for i in range(count):
            cosines[b, i] /= total[i]
