"""Plain faults, found with no season: a jump away from the last few rows, until it is undone."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Bools, Floats
from offbeat.core.compiled import inlined, kernel
from offbeat.engine.baseline.level import DOWN
from offbeat.engine.judge.judge import JUDGED
from offbeat.engine.rows.rows import ORDINARY, SHORTEST_GAP, Records, Rows
from offbeat.engine.scan.signals import LEVEL

SHARE, ERRORS, PEAKS = 0.25, 7.0, 1.5
"""A jump passes this share of the level, so many typical errors, and so many times the recent largest."""
SETTLING = 8
"""After a fault or a pause, so many rows only set the level again."""
LONGEST = 256
"""A jump that holds for so many rows is the new level, unless the channel is down."""

JUMP = np.dtype(
    [
        ("level", "f8"),  # Holt's, with its slope
        ("slope", "f8"),
        ("error", "f8"),
        ("last", "f8"),  # error
        ("peak_down", "f8"),
        ("peak_up", "f8"),
        ("rows", "i8"),
        ("settling", "i8"),
        ("sign", "i8"),  # of the fault that is under way, or 0
        ("before", "f8"),  # the level that it left
        ("size", "f8"),
        ("bar", "f8"),
        ("length", "i8"),
        ("undoing", "f8"),  # the ratio that would undo a fault that faded from sight, or 0
    ]
)


class Jumps:
    """Follows every row, so that it knows a return from a fault."""

    def __init__(self, history: Rows) -> None:
        self.channels = np.zeros(history.values.shape[1], JUMP)
        self.channels["settling"] = 1
        history = history[-1024:]
        self.follow(
            history, np.full(history.values.shape, np.nan), 0, np.zeros((1, len(self.channels)), bool), 0
        )
        self.channels["sign"] *= self.channels["level"] < DOWN * self.channels["before"]

    def follow(self, rows: Rows, expected: Floats, first: int, wanted: Bools, day: int) -> Records | None:
        """JUDGED candidates, in the hours of the week that are `wanted`. `first` numbers the first row."""
        found = np.empty(rows.values.size, JUDGED)
        places, values, expected = map(np.ascontiguousarray, (rows.places, rows.values, expected))
        count = _follow(self.channels, places, values, expected, first, wanted, day, found)
        return found[:count] if count else None


@kernel
def _follow(
    channels: Any,
    places: Any,
    values: Floats,
    expected: Floats,
    first: int,
    wanted: Bools,
    day: int,
    found: Any,
) -> int:
    count = 0
    for i in range(len(places)):
        place = places[i]
        for c in range(len(channels)):
            one, value = channels[c], values[i, c]
            if place.absent > SHORTEST_GAP or place.occasion != ORDINARY:
                one.settling, one.sign = SETTLING // 2, 0
            if value != value:
                continue
            _take(one, value, expected[i, c])
            if one.sign and wanted[place.slot * 24 // max(day, 1) % len(wanted), c]:
                new, count = found[count], count + 1
                new.known = new.start = new.peak = first + i
                new.stop, new.kind, new.channel, new.sign = first + i + 1, LEVEL, c, one.sign
                new.observed, new.expected, new.is_large = value, one.before, True
                new.severity = 1 + np.log(min(max(abs(value - one.before) / one.bar, 1.0), 1e4))
    return count


@inlined
def _take(one: Any, value: float, expected: float) -> None:
    off = value - one.level - one.slope
    peak = one.peak_up if off > 0 else one.peak_down
    bar = max(SHARE * abs(one.level), ERRORS * one.error, PEAKS * peak)
    is_jump = abs(off) > bar > 0 and one.rows >= 2 * SETTLING
    if one.sign:
        one.length += 1
        is_undone = is_jump and off * one.sign < 0
        has_faded = one.sign * (value - one.before) < one.size / 3
        if is_undone or has_faded or (one.length > LONGEST and not 0 <= value < DOWN * one.before):
            one.sign, one.settling, one.undoing = 0, SETTLING, 0.0 if is_undone else one.undoing
        one.level = value
    elif one.settling:
        one.level, one.slope, one.settling = value, 0.0, one.settling - 1
    elif is_jump and (  # a return, from a fault that faded from sight or that began with no jump
        abs(value - one.undoing * one.level) < SHARE * value
        or 5 * abs(value - expected) < abs(one.level - expected)
    ):
        one.level, one.settling, one.undoing = value, SETTLING, 0.0
    else:
        # Bursts that keep coming raise the bar, and one huge fault raises it little.
        size, one.rows = min(abs(off), bar) if bar else abs(off), one.rows + 1
        size *= is_jump or abs(off) > one.last * 2  # not the later rows of one rise
        one.last = abs(off)
        one.peak_up = max(0.997 * one.peak_up, size * (off > 0))
        one.peak_down = max(0.997 * one.peak_down, size * (off < 0))
        if is_jump:
            one.sign, one.before, one.size, one.bar = 1 if off > 0 else -1, one.level, abs(off), bar
            one.undoing = one.level / value if min(one.level, value) > 0 else 0.0
            one.level, one.slope, one.length = value, 0.0, 1
        else:
            moved = min(abs(off), 3 * one.error) if one.error and one.rows > SETTLING else abs(off)
            one.error += (moved - one.error) / min(one.rows, 32)
            one.level += one.slope + np.sign(off) * moved / 3
            one.slope += np.sign(off) * moved / 24 - one.slope / 32
