"""Admit live rows: pass over late ones, place the rest on the clock, and turn counters into rates."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.compiled import kernel
from offbeat.core.series import NO_TIME
from offbeat.engine.rows.clock import DAY, HOUR
from offbeat.engine.rows.counters import rate_of
from offbeat.engine.rows.rows import LARGEST, SHORTEST_GAP

STRAY_ROWS = 3
"""If time goes on from before a pause within so many rows, their times were wrong, not the later ones."""

FEED_CLOCK = np.dtype(
    [
        ("is_timed", "i8"),
        ("is_naive", "i8"),
        ("step", "i8"),  # these three as in `Clock`
        ("width", "f8"),
        ("origin", "f8"),
        ("slot", "i8"),
        ("time", "i8"),  # of the last row, with no clock changes in it
        ("ahead", "i8"),  # how far the wall clock is ahead of that
        ("before_pause", "i8"),
        ("pause", "i8"),  # the middle of the last pause
        ("since_pause", "i8"),
    ]
)


@kernel
def admit(
    values: Floats,
    times: Ints,
    wall: Ints,
    sources: Ints,
    clocks: Any,
    readings: Any,
    places: Any,
    rates: Floats,
    held: Floats,
) -> int:
    """Fill the start of the last three arrays, and count the rows there.

    `rates` has NaN for a missing value, where `held` repeats the last one.
    """
    clock, count = clocks[0], 0
    for i in range(len(values)):
        row = places[count]
        row.source, row.time = sources[i], times[i]
        row.absent = row.excused = row.clock_change = row.restarts = row.occasion = 0
        if clock.is_timed and not _place(clock, row, wall[i]):
            continue
        if clock.is_timed and clock.width:
            clock.slot = int(np.floor((wall[i] - clock.origin) / clock.width))
        else:
            clock.slot += 1
        row.slot = clock.slot
        when = clock.time / clock.step if clock.is_timed and clock.step else float(clock.slot)
        for c in range(len(readings)):
            reading = readings[c]
            value = min(max(values[i, c], -LARGEST), LARGEST) if np.isfinite(values[i, c]) else np.nan
            if reading.is_counter:
                value = rate_of(reading, value, when)
            if not np.isnan(value):
                reading.held = value
            rates[count, c], held[count, c] = value, reading.held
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
    row.clock_change = 0 if is_first or ahead == clock.ahead else 1 if ahead > clock.ahead else -1
    clock.time, clock.ahead = time, ahead
    return True


@kernel
def _clocks_may_change(wall: int) -> bool:
    """Whether it is early on a Sunday from March to mid-April, or from late September to mid-November."""
    days = wall // DAY
    of_year = days % 365.2425
    return days % 7 == 3 and wall % DAY <= 4 * HOUR and (60 < of_year < 105 or 260 < of_year < 318)
