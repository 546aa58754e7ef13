"""Kernels for a channel's cycle and drift: what it expects of a row, and what it learns from one."""

from typing import Any

import numpy as np

from offbeat.arrays import Floats
from offbeat.compiled import kernel
from offbeat.incidents.wobble import LATE_ROWS
from offbeat.monitor.records import JUMPS, MISFIT, RING, SEASON, STREAK

LEARNING = 0.15
"""The share of a row's departure, cut to the limit, that its phase takes over."""
ROUTINE = 3
"""What happens at the same phase of so many cycles in a row is taken over whole."""
SHARP = 6.0
"""A cycle that jumps by this many typical changes in one row may do so a few rows early or late ..."""
SHARP_PERIOD = 48
"""... if it follows the calendar and has at least this many rows."""
CLOCK_MEMORY = 16
"""After a clock change, the cycle follows whichever clock has fitted about so many rows best."""
DRIFT_REACH = 4
"""A drift may go on, unseen, for at most this many times the history that showed it."""


@kernel
def resume_drift(channel: Any, cycle: Floats, slot: int, jump: int, history: int, value: float) -> None:
    """After a `jump` of so many slots, take as much of the drift as `value` bears out, or else none.

    It may have gone on, stopped, or been undone as far as the history's start.
    """
    traits, grown = channel.traits, 0.0
    if not np.isnan(value):
        season = cycle[SEASON, (slot + channel.shift) % traits.period] if traits.period else 0.0
        line = traits.centre + channel.lift + traits.drift * slot
        most = min(max(jump, -DRIFT_REACH * history), DRIFT_REACH * history)
        grown = jump + (value - line - season - channel.level) / traits.drift
        grown = min(max(grown, min(most, -history)), most if jump > 0 else history)
    channel.lift += traits.drift * (grown - jump)


@kernel
def lock_on(channel: Any, cycle: Floats, slot: int, off: float, hour: int) -> None:
    """Shift the cycle if another phase clearly fits better: by an hour, or with no `hour` by anything."""
    period, misfit = channel.traits.period, cycle[MISFIT]
    reach, keep = (1, 1 - 1 / CLOCK_MEMORY) if hour else (period // 2, 1.0)
    best = stay = (channel.shift if hour else channel.first_shift) % period
    lowest = np.inf
    for k in range(-reach, min(reach + 1, period - reach)):
        shift = (channel.first_shift + k * max(hour, 1)) % period
        miss = (off - cycle[SEASON, (slot + shift) % period]) / (SHARP * channel.traits.change + 1e-300)
        misfit[shift] = keep * misfit[shift] + min(miss * miss, 1.0)
        if misfit[shift] < lowest:
            best, lowest = shift, misfit[shift]
    channel.shift = best if misfit[stay] > 2 * lowest + 0.5 else stay


@kernel
def around(channel: Any, cycle: Floats, phase: int) -> tuple[float, float]:
    """The cycle's lowest and highest value within a few rows if it jumps there, else its value twice."""
    period, own = channel.traits.period, cycle[SEASON, phase]
    if period < SHARP_PERIOD or not channel.traits.is_calendar:
        return own, own
    at = phase - LATE_ROWS + (period if phase < LATE_ROWS else 0)
    low = high = before = cycle[SEASON, at]
    jump = 0.0
    for _ in range(2 * LATE_ROWS):
        at = at + 1 if at + 1 < period else 0
        value = cycle[SEASON, at]
        low, high, jump, before = min(low, value), max(high, value), max(jump, abs(value - before)), value
    is_sharp = jump > max(SHARP * channel.traits.change, channel.traits.swing / SHARP, channel.traits.least)
    return (low, high) if is_sharp else (own, own)


@kernel
def shortfall(channel: Any, cycle: Floats, phase: int, t: int, base: float) -> float:
    """If the cycle had a sharp peak or trough a few rows ago, how far the rows around fell short of it."""
    period = channel.traits.period
    phase += (period if phase < LATE_ROWS else 0) - LATE_ROWS
    low, high = around(channel, cycle, phase)
    own = cycle[SEASON, phase]
    if low == high or low < own < high:
        return 0.0
    sign = 1.0 if own == high else -1.0
    reached = -np.inf
    for row in range(t - 2 * LATE_ROWS, t + 1):
        reached = max(reached, sign * (channel.values[row % RING] - base))
    return sign * min(reached - sign * own, 0.0)


@kernel
def learn(channel: Any, cycle: Floats, phase: int, residual: float, off: float, limit: float) -> None:
    """Follow slow changes of the cycle; and take over a departure, `off`, that has become routine."""
    tame = min(max(residual - channel.level, -limit), limit)
    channel.level += tame / channel.traits.period
    # Where learning starts or stops it leaves a kink, which must not pass for a jump.
    most = channel.limits[JUMPS] / 3
    streak = cycle[STREAK, phase]
    streak = np.sign(off) * (abs(streak) + 1 if off * streak > 0 else 1) if abs(off) > limit else 0.0
    is_routine = abs(streak) >= ROUTINE
    cycle[SEASON, phase] += off if is_routine else min(max(LEARNING * tame, -most), most)
    cycle[STREAK, phase] = 0 if is_routine else streak
