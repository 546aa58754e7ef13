"""The period that TSB-AD uses as its metric window."""

import numpy as np
from numpy.typing import ArrayLike

from offbeat.core.arrays import finite_matrix

_FALLBACK = 125
_ROWS = 20_000
_FIRST_LAG, _LAST_LAG = 3, 400
_ACCEPTED = range(6, 304)


def period(values: ArrayLike) -> int:
    """The lag of the highest autocorrelation peak of channel 0's first 20,000 rows.

    It is 125 if there is no peak, or if the highest lies outside 6 to 303. This is the benchmark's rule,
    kept for comparable figures; it is not a general way to find a season.

    Args:
        values: An array shaped (rows,) or (rows, channels).

    Returns:
        The lag, in rows.

    Examples:
        >>> period(np.sin(np.arange(2000) * 2 * np.pi / 50))
        50
    """
    x = finite_matrix(values)[:_ROWS, 0]
    size = 1 << (len(x) + _LAST_LAG).bit_length()
    power = np.abs(np.fft.rfft(x - x.mean(), size)) ** 2
    covariance = np.fft.irfft(power, size)[_FIRST_LAG : min(_LAST_LAG + 1, len(x))]
    inner = covariance[1:-1]
    peaks = np.flatnonzero((inner > covariance[:-2]) & (inner > covariance[2:]))
    if len(peaks) == 0:
        return _FALLBACK
    lag = int(peaks[np.argmax(inner[peaks])]) + 1 + _FIRST_LAG
    return lag if lag in _ACCEPTED else _FALLBACK
