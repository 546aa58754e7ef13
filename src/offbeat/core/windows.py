"""Comparing one stretch of rows with every stretch of a series."""

import numpy as np

from offbeat.core.arrays import Floats, running_total


def distance_profile(values: Floats, wanted: Floats) -> Floats:
    """The squared distance from `wanted` to the stretch of `values` that starts at each row.

    Both are (rows,) or (rows, channels). The channels' squared distances add up.
    """
    level = wanted.mean(axis=0)  # a large offset would cost the products their precision
    values, wanted = (values - level).reshape(len(values), -1), (wanted - level).reshape(len(wanted), -1)
    length, padded = len(wanted), 1 << (len(values) - 1).bit_length()
    spectrum = np.fft.rfft(values, padded, axis=0) * np.fft.rfft(wanted, padded, axis=0).conj()
    products = np.fft.irfft(spectrum.sum(axis=1), padded)[: len(values) - length + 1]
    energy = running_total((values**2).sum(axis=1))
    return energy[length:] - energy[:-length] - 2 * products + (wanted**2).sum()


def around(start: int, stop: int, size: int, rows: int) -> slice:
    """Up to `size` of a series' `rows`, with the stretch as near to their middle as the ends allow."""
    first = max(min((start + stop - size) // 2, rows - size), 0)
    return slice(first, min(first + size, rows))
