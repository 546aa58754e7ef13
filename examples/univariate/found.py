"""Distance to the nearest training window, by level and log roughness, among up to 4,000."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WIDTH = 9


def mean(x):
    return sliding_window_view(np.pad(x, WIDTH // 2, "reflect"), WIDTH).mean(axis=1)


def describe(x, floor):
    step = np.diff(x, prepend=x[0])
    level = mean(x)
    sizes = [mean(np.abs(part)) for part in (step, np.diff(step, prepend=0), x - level)]
    return np.column_stack([level, *(np.log(size + floor) for size in sizes)])


def nearest(known, new):
    scale = known.std(axis=0) + 0.03
    known, new = known[:: len(known) // 4000 + 1] / scale, new / scale
    lengths = (known**2).sum(axis=1)
    blocks = np.array_split(new, len(new) // 256 + 1)
    closest = np.concatenate([(lengths - 2 * block @ known.T).min(axis=1) for block in blocks])
    return np.sqrt(np.maximum(closest + (new**2).sum(axis=1), 0))


def score(train, test):
    centre, spread = train.mean(), train.std() + 1e-9
    past, now = ((x[:, 0] - centre) / spread for x in (train, test))
    floor = 0.002 * np.abs(np.diff(past)).mean() + 1e-6
    return mean(np.log(nearest(describe(past, floor), describe(now, floor)) + 0.1))
