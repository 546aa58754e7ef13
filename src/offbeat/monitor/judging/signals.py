"""Kernels for one signal: how far its latest rows lie from those before them, at each scale."""

from typing import Any

import numpy as np

from offbeat.compiled import kernel
from offbeat.detectors.trailing import HOP
from offbeat.incidents.departures import SIDE
from offbeat.incidents.limits import SEEN_ROWS
from offbeat.monitor.records import ENDED, IDLE, OPEN, OPENED, OVERDUE, RING, SCALES

LAST = RING - 1
"""`t & LAST` is row `t`'s place in a ring."""


@kernel
def take(signal: Any, t: int, value: float) -> None:
    """Add row `t` to the rings."""
    signal.mended[t & LAST] = value
    signal.totals[t & LAST] = signal.totals[(t - 1) & LAST] + value


@kernel
def follow(signal: Any, track: Any, t: int, observed: float) -> None:
    """Carry a departure on while its rows are nearer to its level than to the normal one."""
    off = signal.mended[t & LAST] - track.base
    track.lost -= min(max(off / track.height - 0.5, -1.0), 0.5)
    if track.lost <= 0:
        track.lost, track.last = 0.0, t
    if off / track.height > track.off / track.height:
        track.off, track.observed, track.row = off, observed, t
    if track.lost > 2 + (1 << track.kind) / 2:
        track.state = ENDED
    elif t >= track.deadline:
        track.state = OVERDUE


@kernel
def compare(signal: Any, track: Any, t: int, finest: int, segment: int, doubt: float, noise: float) -> None:
    """Note each scale's contrast among its peaks, and open the track at the one furthest past its limit.

    `noise` multiplies every limit, and `doubt` those of the lengths that a detector should see.
    """
    worst = 1.0
    for scale in range(finest, SCALES):
        length = 1 << scale
        if (SIDE + 1) * length > t - signal.settled or (length > 2 and (t + 1) % min(length // 2, HOP)):
            break
        latest = _mean(signal, t, length)
        a, b = _mean(signal, t - length, length), _mean(signal, t - 2 * length, length)
        c, d = _mean(signal, t - 3 * length, length), _mean(signal, t - 4 * length, length)
        e = _mean(signal, t - 5 * length, length)
        base = _middle(max(min(a, b), min(c, d)), min(max(a, b), max(c, d)), e)
        # A rise that went on through all five stretches may go on.
        rises = a - b, b - c, c - d, d - e
        onward = base + 3 * (max(min(rises), 0.0) + min(max(rises), 0.0))
        size = max(latest - max(base, onward), min(base, onward) - latest, 0.0)
        if (SIDE + 1) * length > t - signal.seam:
            size = min(size, max(latest - signal.high, signal.low - latest, 0.0))
        if scale <= max(finest, 2):
            signal.base = base
        signal.peaks[scale, segment] = max(signal.peaks[scale, segment], size)
        limit = signal.limits[scale] * (doubt if HOP <= length <= SEEN_ROWS else 1.0)
        limit = min(limit, signal.ceilings[scale]) * noise
        if size > worst * limit:
            worst = size / limit
            track.state, track.kind, track.severity = OPENED, scale, worst
            track.base, track.height = base, latest - base


@kernel
def judge_signal(
    signal: Any, track: Any, t: int, observed: float, finest: int, segment: int, doubt: float, noise: float
) -> None:
    if track.state == OPEN:
        follow(signal, track, t, observed)
    elif track.state == IDLE:
        compare(signal, track, t, finest, segment, doubt, noise)


@kernel
def _mean(signal: Any, last: int, length: int) -> float:
    return (signal.totals[last & LAST] - signal.totals[(last - length) & LAST]) * (1 / np.float64(length))


@kernel
def _middle(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))
