"""Admit rows: pass over late ones, place the rest in the cycle, and turn counters into rates."""

from typing import Any

import numpy as np

from offbeat.arrays import Floats, Ints
from offbeat.compiled import kernel
from offbeat.incidents.feed import SHORTEST_GAP
from offbeat.monitor.records import NO_TIME

HOUR = 3_600_000_000
DAY = 24 * HOUR
STRAY_ROWS = 3
"""If time goes on from before a pause within so many rows, their times were wrong, not the later ones."""
LARGEST = 1e100
"""Squares of larger values overflow."""


@kernel
def admit(
    values: Floats,
    times: Ints,
    wall: Ints,
    sources: Ints,
    clocks: Any,
    readings: Any,
    rows: Any,
    rates: Floats,
    held: Floats,
    corrections: Floats,
) -> int:
    """Fill the start of the last four arrays, and count the rows there.

    `rates` has NaN for a missing value, where `held` repeats the last one.
    """
    clock, count = clocks[0], 0
    for i in range(len(values)):
        row = rows[count]
        row.source, row.time, row.absent, row.clock_changed = sources[i], times[i], 0.0, False
        if clock.is_timed and not _place(clock, row, wall[i]):
            continue
        if clock.is_timed and clock.step and clock.origin != NO_TIME:
            clock.slot = (wall[i] - clock.origin + clock.step // 2) // clock.step
        else:
            clock.slot += 1
        row.slot = clock.slot
        for c in range(len(readings)):
            reading = readings[c]
            value = min(max(values[i, c], -LARGEST), LARGEST) if np.isfinite(values[i, c]) else np.nan
            if reading.is_counter:
                value = _rate(reading, value, clock)
            if not np.isnan(value):
                reading.held = value
            rates[count, c], held[count, c], corrections[count, c] = value, reading.held, 0.0
        count += 1
    return count


@kernel
def _place(clock: Any, row: Any, wall: int) -> bool:
    """Whether the row is later than the last."""
    is_first, ahead = clock.time == NO_TIME, clock.ahead if clock.is_naive else wall - row.time
    if clock.is_naive and not is_first and 0 < clock.step <= HOUR and _clocks_may_change(wall):
        jump = wall - ahead - clock.time - clock.step
        if abs(abs(jump) - HOUR) <= clock.step // 2 and wall % HOUR < clock.step:
            ahead += HOUR if jump > 0 else -HOUR
    time = wall - ahead
    if time <= clock.time and not (
        clock.since_pause <= STRAY_ROWS and clock.before_pause < time < clock.pause
    ):
        return False
    if time <= clock.time:
        clock.time, clock.since_pause = clock.before_pause, STRAY_ROWS
    if clock.step and not is_first:
        row.absent = max((time - clock.time) / clock.step - 1, 0.0)
    if row.absent > SHORTEST_GAP:
        # Rows that arrive late are nearer to the end of a real pause than to its start.
        clock.before_pause, clock.pause, clock.since_pause = clock.time, clock.time // 2 + time // 2, 0
    clock.since_pause += 1
    row.clock_changed = ahead != clock.ahead
    clock.time, clock.ahead = time, ahead
    return True


@kernel
def _clocks_may_change(wall: int) -> bool:
    """Whether it is early on a Sunday from March to mid-April, or from late September to mid-November."""
    days = wall // DAY
    of_year = days % 365.2425
    return days % 7 == 3 and wall % DAY <= 4 * HOUR and (60 < of_year < 105 or 260 < of_year < 318)


@kernel
def _rate(reading: Any, total: float, clock: Any) -> float:
    """The increase for each step; NaN at the start and at a reset."""
    if np.isnan(total):
        return total
    timed = clock.is_timed and clock.step > 0
    now = clock.time if timed else clock.slot
    rate = (total - reading.total) / ((now - reading.when) / (clock.step if timed else 1))
    reading.total, reading.when = total, now
    # Subtracting large totals leaves rounding error, which would pass for noise.
    grain = 2.0 ** np.ceil(np.log2(1e-13 * abs(total) + 1e-300))
    return np.rint(rate / grain) * grain if 0 <= rate < np.inf else np.nan
