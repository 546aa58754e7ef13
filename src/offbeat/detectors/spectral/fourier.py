"""The Hann-tapered Fourier transform of short windows, as two matrix products.

About a window's middle the taper and the cosines are even and the sines are odd. So the transform needs
only the sums and the differences of mirrored rows, which is half the work.
"""

import numpy as np

from offbeat.core.arrays import Floats


def folded_transform(width: int) -> Floats:
    """(2, bins, half): cosines for the sums and sines for the differences. Bin 0 is the constant.

    The window's mean is removed on the way.
    """
    half = (width + 1) // 2
    angles = 2 * np.pi / width * np.outer(np.arange(width // 2 + 1), np.arange(width) - (width - 1) / 2)
    waves = np.array([np.cos(angles), np.sin(angles)]) * np.hanning(width)
    waves -= waves.mean(axis=2, keepdims=True)
    waves[:, :, width // 2 : half] /= 2  # an odd width's middle row mirrors itself
    return np.ascontiguousarray(waves[:, :, :half])
