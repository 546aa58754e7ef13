"""What the one-channel method measures in a window: the shape of its spectrum, and its loudness."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.arrays import Floats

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

        # About the window's middle the taper and the cosines are even and the sines odd, so the transform
        # needs only the sums and the differences of mirrored rows: half the work.
        bins, half = np.arange(1, width // 2 + 1), (width + 1) // 2
        angles = 2 * np.pi / width * np.outer(bins, np.arange(half) - (width - 1) / 2)
        taper = np.hanning(width)[:half]
        taper[width // 2 :] /= 2  # an odd width's middle row mirrors itself
        self._cosines, self._sines = np.cos(angles) * taper, np.sin(angles) * taper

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
        windows = sliding_window_view(x, self.width)[:: self.hop].T
        block = np.empty((self.width, self._block))
        for first in range(0, windows.shape[1], self._block):
            part = windows[:, first : first + self._block]
            block[:, : part.shape[1]] = part
            block[:, part.shape[1] :] = part[:, -1:]
            yield self._describe(block)

    def _describe(self, windows: Floats) -> Floats:
        out = np.empty((self.features, windows.shape[1]))
        entropy, centroid, peak, slope, flatness, loudness, balance, lull = out[:SHAPE_FEATURES]

        _remove_mean(windows)
        share = self._power(windows)
        total = share.sum(axis=0)
        share *= 1 / total
        log_share = np.log(share)
        sums, log_sums = self._share_weights @ share, self._log_share_weights @ log_share

        entropy[:] = -np.einsum("bw,bw->w", share, log_share)
        centroid[:] = sums[0]
        share.max(axis=0, out=peak)
        slope[:] = log_sums[1]
        flatness[:] = np.exp(log_sums[0]) * len(share) + POWER_FLOOR
        loudness[:] = np.sqrt(np.einsum("rw,rw->w", windows, windows) / self.width) + SPREAD_FLOOR
        balance[:] = sums[1] / (sums[2] + POWER_FLOOR / total) + POWER_FLOOR
        lull[:] = (_quietest_quarter(windows) + SPREAD_FLOOR) / loudness if self.width >= 8 else 1
        np.add(sums[3:], SHARE_FLOOR, out=out[SHAPE_FEATURES:])
        np.log(out[4:], out=out[4:])  # from flatness on
        return out

    def _power(self, windows: Floats) -> Floats:
        half = self._cosines.shape[1]
        front, back = windows[:half], windows[::-1][:half]
        power, odd = self._cosines @ (front + back), self._sines @ (front - back)
        power *= power
        odd *= odd
        power += odd
        power += POWER_FLOOR
        return power


descriptor = lru_cache(maxsize=64)(Descriptor)


def _remove_mean(windows: Floats) -> None:
    # Going through the first value makes a flat window exactly zero, at any level.
    windows -= windows[..., :1, :].copy()
    windows -= windows.sum(axis=-2, keepdims=True) / windows.shape[-2]


def _quietest_quarter(windows: Floats) -> Floats:
    """The least standard deviation of a window's four quarters. Overwrites `windows`."""
    length = len(windows) // 4
    quarters = windows[: 4 * length].reshape(4, length, -1)
    _remove_mean(quarters)
    return np.sqrt(np.einsum("qrw,qrw->qw", quarters, quarters).min(axis=0) / length)
