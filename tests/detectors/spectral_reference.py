"""The spectral detectors one window at a time, as docs/spectral.md defines them."""

import itertools

import numpy as np


def powers(window):
    steps = np.arange(len(window))
    tapered = (window - window.mean()) * (0.5 - 0.5 * np.cos(2 * np.pi * steps / (len(window) - 1)))
    return np.abs(np.fft.fft(tapered)[: len(window) // 2 + 1]) ** 2


def describe(window):
    power = powers(window)[1:] + 1e-12
    share, bins = power / power.sum(), np.arange(1, len(power) + 1)
    loudness, quarter = window.std() + 1e-8, len(window) // 4
    quietest = min(window[i * quarter : (i + 1) * quarter].std() for i in range(4)) + 1e-8
    firsts = sorted({round(len(power) ** (i / 11)) for i in range(12)})
    bands = [
        np.log(share[a - 1 : b - 1].sum() + 1e-6) for a, b in itertools.pairwise([*firsts, len(power) + 2])
    ]
    low, high = power[: len(power) // 2].sum(), power[len(power) // 2 :].sum()
    return [
        -share @ np.log(share),
        np.log(np.exp(np.log(power).mean()) / power.mean() + 1e-12),
        share @ bins,
        share.max(),
        np.log(loudness),
        np.polyfit(np.log(bins), np.log(power), 1)[0],
        np.log(low / (high + 1e-12) + 1e-12),
        np.log(quietest / loudness) if quarter >= 2 else 0,
        *(bands + [0] * 11)[:11],
    ]


def robust_z(values, usual):
    median = np.median(usual, axis=0)
    return (values - median) / (1.4826 * np.median(np.abs(usual - median), axis=0) + 1e-8)


def per_window(function, x, width, hop):
    return np.array([function(x[start : start + width]) for start in range(0, len(x) - width + 1, hop)])


def per_row(values, rows, width, hop):
    return np.interp(range(rows), [i * hop + width // 2 for i in range(len(values))], values)


def votes_at(width, history, x):
    hop = max(2, width // 6)
    old = per_window(describe, history, width, hop)
    new = per_window(describe, np.append(x, [x[-1]] * (width - len(x))), width, hop)
    old, new = robust_z(old, old), robust_z(new, old)
    covariance = 0.95 * np.cov(old.T) + 0.05 * np.eye(19) if len(old) > 19 else np.eye(19)
    old, new = (np.sqrt([z @ np.linalg.solve(covariance, z) for z in group]) for group in (old, new))
    usual = per_row(robust_z(old, old), len(history), width, hop)
    novelty = per_row(robust_z(new, old), len(x), width, hop)
    return [np.mean(usual <= e) ** 6 * (1 + 8 / (1 + np.exp(3 - e))) for e in novelty]


def one_channel(history, x):
    base = min(96, max(24, len(history) // 10))
    widths = {6, 10, max(16, base // 4), max(16, base // 2), base, min(200, 2 * base), min(300, 4 * base)}
    votes = np.mean([votes_at(min(width, len(history)), history, x) for width in widths], axis=0)
    span = max(3, base // 8)
    return np.array([votes[max(0, i - span // 2) : i + (span + 1) // 2].sum() / span for i in range(len(x))])


def band_powers(window):
    edges = [int(i * (len(window) // 2 + 1) / 6) for i in range(7)]
    spectra = [powers(channel) for channel in window.T]
    return [np.log(1 + p[a : max(b, a + 1)].sum()) for p in spectra for a, b in itertools.pairwise(edges)]


def many_channels(history, x):
    deviation = np.where(history.std(axis=0) > 1e-8, history.std(axis=0), 1)
    width = min(80, max(8, len(history) // 4))
    old = per_window(band_powers, history / deviation, width, max(width // 2, -(-len(history) // 4000)))
    new = per_window(band_powers, x / deviation, width, width // 4) - old.mean(axis=0)
    covariance = np.cov(old.T) + 0.01 * np.eye(old.shape[1])
    return per_row([z @ np.linalg.solve(covariance, z) for z in new], len(x), width, width // 4)
