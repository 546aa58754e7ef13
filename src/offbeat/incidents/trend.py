"""A slope that changes: growth that starts, stops or turns."""

from functools import cache
from typing import NamedTuple

import numpy as np

from offbeat.arrays import Floats, Ints

PARTS, FEWEST_ROWS = 48, 288
"""A series of at least so many rows is reduced to the medians of this many equal parts."""
SHORTEST_RAMP = 4
"""In parts. Anything shorter is a step, which the level shows."""
PROOF = 22.0
"""The ramp's size, in standard errors that allow for slow noise. Under 1 random walk in 1,000 reaches it."""
SHARPER = 0.7
"""The ramp must leave under this share of what a smooth curve leaves: compound growth has no turn."""


class Turn(NamedTuple):
    start: int
    stop: int
    """Where the new slope ends."""
    slope: float
    """Its difference from the old one, per row."""
    severity: float


def turn(level: Floats, least: float, strictness: float) -> Turn | None:
    """The one ramp that best explains what a straight line leaves, if it is clear and exceeds `least`."""
    rows = len(level) // PARTS
    if len(level) < FEWEST_ROWS:
        return None
    skipped = len(level) - rows * PARTS
    medians = np.median(level[skipped:].reshape(PARTS, rows)[:, :: rows // 512 | 1], axis=1)
    unit = float(np.abs(medians).max()) or 1.0  # squares of huge values would overflow
    medians, least = medians / unit, least / unit
    curves, ramps, sizes, ends = _shapes()
    left = medians - curves[:, :2] @ (medians @ curves[:, :2])
    fits = ramps @ left
    best = int(np.abs(fits).argmax())
    rest = left - fits[best] * ramps[best]
    error, smooth = float(rest @ rest), float(left @ left - ((left @ curves) ** 2).sum())
    if error >= SHARPER**2 * smooth:
        return None
    memory = np.clip(rest[1:] @ rest[:-1] / error, 0, 0.9) if error else 0
    noise = np.sqrt(error / PARTS * (1 + memory) / (1 - memory))
    first, last = ends[best].tolist()
    slope = float(fits[best] / sizes[best])
    severity = abs(fits[best]) / max(PROOF * noise, least * sizes[best] / (last - first)) / strictness
    if severity <= 1:
        return None
    return Turn(skipped + first * rows, skipped + last * rows, slope * unit / rows, float(severity))


@cache
def _shapes() -> tuple[Floats, Floats, Floats, Ints]:
    """Orthonormal cubics; each ramp less its straight line, at unit length; that length; and its ends."""
    middles = np.arange(PARTS) + 0.5
    curves = np.linalg.qr(np.vander(middles / PARTS, 4, increasing=True))[0]
    ends = np.array(
        [(a, b) for a in range(SHORTEST_RAMP, PARTS) for b in range(a + SHORTEST_RAMP, PARTS + 1)]
    )
    ramps = np.clip(middles, ends[:, :1], ends[:, 1:])
    ramps -= ramps @ curves[:, :2] @ curves[:, :2].T
    sizes = np.linalg.norm(ramps, axis=1)
    return curves, ramps / sizes[:, None], sizes, ends
