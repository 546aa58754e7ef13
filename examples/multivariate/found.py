"""Each channel's value, level and log roughness, predicted from all the others."""

import numpy as np


def mean(x, width):
    total = np.cumsum(np.pad(x, ((width // 2 + 1, width // 2), (0, 0)), "reflect"), axis=0)
    return (total[width:] - total[:-width]) / width


def describe(x):
    step = np.abs(np.diff(x, axis=0, prepend=x[:1]))
    return np.hstack([x, mean(x, 11), np.log(mean(step, 11) + 0.003)])


def score(train, test):
    centre, spread = train.mean(axis=0), train.std(axis=0) + 1e-6
    known, new = (describe((x - centre) / spread) for x in (train, test))
    known, new = ((x - known.mean(axis=0)) / (known.std(axis=0) + 0.03) for x in (known, new))
    precision = np.linalg.inv(known.T @ known / len(known) + 0.001 * np.eye(known.shape[1]))
    # Column j gives the error of feature j when it is predicted from all the others.
    to_errors = precision / np.sqrt(np.diag(precision))
    usual, errors = (mean(np.abs(x @ to_errors), 11) for x in (known, new))
    return np.linalg.norm(errors / (np.quantile(usual, 0.99, axis=0) + 0.5), 4, axis=1)
