"""The spectral detectors in plain vectorised NumPy, as the peer of `spectral`.

They take the published steps: copy out all windows, one FFT call, then each feature over the whole array.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def spectra(x, width, hop):
    windows = sliding_window_view(x, width, axis=0)[::hop].copy()
    transformed = np.fft.rfft((windows - windows.mean(axis=-1, keepdims=True)) * np.hanning(width))
    return windows, transformed.real**2 + transformed.imag**2


def features(x, width, hop):
    windows, power = spectra(x, width, hop)
    power = power[:, 1:] + 1e-12
    count, quarter = power.shape[1], width // 4
    share, log_power = power / power.sum(axis=1, keepdims=True), np.log(power)
    bins = np.arange(1.0, count + 1)
    log_bins = np.log(bins) - np.log(bins).mean()
    loudness = windows.std(axis=1) + 1e-8
    out = np.zeros((len(windows), 19))
    out[:, 0] = -np.sum(share * np.log(share), axis=1)
    out[:, 1] = np.log(np.exp(log_power.mean(axis=1)) / power.mean(axis=1) + 1e-12)
    out[:, 2], out[:, 3], out[:, 4] = share @ bins, share.max(axis=1), np.log(loudness)
    out[:, 5] = log_power @ log_bins / (log_bins @ log_bins)
    low, high = (half.sum(axis=1) for half in np.hsplit(power, [count // 2]))
    out[:, 6] = np.log(low / (high + 1e-12) + 1e-12)
    if quarter >= 2:
        quietest = windows[:, : 4 * quarter].reshape(-1, 4, quarter).std(axis=2).min(axis=1)
        out[:, 7] = np.log((quietest + 1e-8) / loudness)
    firsts = np.unique(np.geomspace(1, count, 12).round().astype(int)) - 1
    bands = np.add.reduceat(share, firsts, axis=1)[:, :11]
    out[:, 8 : 8 + bands.shape[1]] = np.log(bands + 1e-6)
    return out


def standardised(old, new):
    median = np.median(old, axis=0)
    spread = 1.4826 * np.median(np.abs(old - median), axis=0) + 1e-8
    return (old - median) / spread, (new - median) / spread


def to_rows(values, rows, width, hop):
    return np.interp(np.arange(rows), np.arange(len(values)) * hop + width // 2, values)


def one_channel(history, x):
    votes = np.zeros(len(x))
    for width in (6, 10, 24, 48, 96, 192, 300):
        hop = max(2, width // 6)
        pair = standardised(features(history[:, 0], width, hop), features(x[:, 0], width, hop))
        covariance = np.cov(pair[0].T) if len(pair[0]) > 19 else np.eye(19)
        precision = np.linalg.pinv(0.95 * covariance + 0.05 * np.eye(19))
        old, new = standardised(*(np.sqrt(np.einsum("wi,ij,wj->w", z, precision, z)) for z in pair))
        usual, novelty = np.sort(to_rows(old, len(history), width, hop)), to_rows(new, len(x), width, hop)
        ranks = np.searchsorted(usual, novelty, side="right") / len(usual)
        votes += ranks**6 * (1 + 8 / (1 + np.exp(3 - novelty)))
    return np.convolve(votes / 7, np.full(12, 1 / 12), mode="same")


def many_channels(history, x):
    mean, deviation = history.mean(axis=0), history.std(axis=0)

    def bands(rows, hop):
        power = spectra((rows - mean) / deviation, 80, hop)[1]
        return np.log1p(np.add.reduceat(power, [0, 6, 13, 20, 27, 34], axis=-1)).reshape(len(power), -1)

    old, new = bands(history, max(40, -(-len(history) // 4000))), bands(x, 20)
    factor = np.linalg.cholesky(np.cov(old.T) + 0.01 * np.eye(old.shape[1]))
    white = np.linalg.solve(factor, (new - old.mean(axis=0)).T)
    return to_rows(np.sum(white**2, axis=0), len(x), 80, 20)
