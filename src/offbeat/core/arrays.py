"""Array types and the small operations that several parts share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offbeat.core.errors import InputError

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
MAD_TO_SIGMA = 1.4826


def finite_matrix(data: ArrayLike) -> Floats:
    """View `data` as finite floats shaped (rows, channels). The result may share memory with `data`."""
    try:
        matrix = np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("A detector takes only numbers; pass tables through offbeat.read first.") from None
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"Give a non-empty array shaped (rows,) or (rows, channels), not {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError("The values hold NaN or infinity; offbeat.read and offbeat.detect bridge them.")
    return matrix


def running_total(values: Floats) -> Floats:
    """Sums from 0, so that `total[stop] - total[start]` is the sum of `values[start:stop]`."""
    total = np.zeros(len(values) + 1)
    np.cumsum(values, out=total[1:])
    return total


def thinned(values: NDArray[Any], about: int = 8192) -> NDArray[Any]:
    """An even sample of about so many values. Its step is odd, so that it does not follow an even period."""
    return values[:: len(values) // about | 1]


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """The starts and the exclusive stops of the runs of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[0::2], edges[1::2]


def imputed(values: Floats) -> Floats:
    """A copy with straight lines across its NaNs."""
    holes = np.isnan(values)
    whole = values.copy()
    if holes.all():
        whole[:] = 0
    elif holes.any():
        whole[holes] = np.interp(np.flatnonzero(holes), np.flatnonzero(~holes), values[~holes])
    return whole


def mean_interval(values: Floats) -> tuple[float, float]:
    """The 95% interval of their mean, from 10,000 seeded bootstrap samples."""
    rng = np.random.default_rng(0)
    means = [rng.choice(values, (100, len(values))).mean(axis=1) for _ in range(100)]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
