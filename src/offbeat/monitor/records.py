"""What a monitor remembers of one series. The records have a fixed size, and kernels change them in place.

Rows are counted from the history's first. Row `t` of a ring is at `t % RING`. Times are microseconds.
These records are saved in models and states, so a change to one needs a new format and a way from the old.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

SCALES = 9
"""Means are taken over 1, 2, 4, ... 256 rows."""
RING = 2048
ORDER = 32
"""How many rows a forecast looks back."""
SEGMENTS = 256
"""How many segments of the past each give their peak to a limit."""
MOST_STATES = 8
NEVER = 2**62
NO_TIME = np.iinfo(np.int64).min

LEVEL, SPREAD, RELATION, JUMP, SHAPE, OUTAGE = range(6)
"""A channel's tracks. The first three each follow a signal."""
IDLE, OPEN, OPENED, ENDED, OVERDUE = range(5)
"""A track's states. The kernel stops after a row that leaves a track in one of the last three."""
JUMPS, SCORES, REPEATS, BLANKS, PAUSES = range(5)
"""What has peaks and a limit, beside the signals."""
MOVING, STUCK, BLANK, NEW_STATE = range(4)
"""The kinds of outage."""
SEASON, STREAK, MISFIT = range(3)
"""For each phase of a cycle: the usual value, the cycles in a row that missed it, and its fit as a shift."""


def _record(**fields: Any) -> np.dtype[Any]:
    """With the flags last, and named padding, so that no stray byte is ever saved."""
    flags = [(name, kind) for name, kind in fields.items() if kind == "?"]
    others = [(name, kind) for name, kind in fields.items() if kind != "?"]
    return np.dtype([*others, *flags, ("spare", "u1", 8 - len(flags))], align=True)


TRAITS = _record(  # what `fit` learns of a channel
    is_counter="?",
    moves="?",  # on most rows, so that it can be stuck
    is_calendar="?",  # whether the period is the calendar's
    is_heavy_noise="?",  # whether the rows are independent, with a heavy tail
    period="i8",
    centre="f8",
    drift="f8",  # a slot
    swing="f8",
    change="f8",  # from row to row
    least="f8",
    quantum="f8",
    span="f8",  # the usual range; infinite where rows are independent
    forecast=("f8", ORDER),
    states=("f8", MOST_STATES),  # of a switch; NaN otherwise
)
CLOCK = _record(
    is_timed="?",
    is_naive="?",
    step="i8",  # 0 where rows are simply counted
    origin="i8",  # the wall time of slot 0
    slot="i8",
    time="i8",  # of the last row, with no clock changes in it
    ahead="i8",  # how far the wall clock is ahead of that
    before_pause="i8",
    pause="i8",  # the middle of the last pause
    since_pause="i8",
)
READING = _record(is_counter="?", total="f8", when="i8", held="f8")
ROW = _record(time="i8", source="i8", slot="i8", absent="f8", clock_changed="?")
PROGRESS = _record(
    row="i8",
    live="i8",  # the first row after the history
    wake="i8",  # the kernel also stops when `row` gets here
    first="i8",  # the row at which the first segment starts
    segment="i8",  # its length, as a power of two
    refresh="i8",  # the row at which the limits are next renewed
    renewed="i8",
    settle="i8",  # after so many rows, a departure is the new normal
    hour="i8",  # in slots
    slot="i8",  # of the last row
    learns="?",
    times=("i8", RING),
    sources=("i8", RING),
)
CHANNEL = _record(
    traits=TRAITS,
    level="f8",  # slow to move
    lift="f8",  # of the line of drift, by what the pauses took from it
    shift="i8",  # of the cycle, in slots
    phase="i8",  # of the last row
    first_shift="i8",
    slipped="i8",  # the row at which it was last shifted to fit
    lock_until="i8",
    lock_step="i8",
    value="f8",
    former="f8",  # the different value before it
    repeats="i8",
    blanks="i8",
    unknown="i8",  # rows in a row
    forecast_from="i8",  # the first row that a forecast can be trusted for
    quiet_until="i8",  # scores before this row only echo something else
    calm="i8",  # the last row with an ordinary score
    doubt="f8",  # how much more a long departure must show, since the detector sees little
    closed="i8",  # where its last incident stopped
    is_known="?",
    values=("f8", RING),
    residuals=("f8", RING),  # less the centre, drift and cycle
    peaks=("f8", (5, SEGMENTS)),
    limits=("f8", 5),
    habits=("f8", 5),  # what the history set as the least limits
)
SIGNAL = _record(
    is_used="?",
    base="f8",
    low="f8",
    high="f8",
    seam="i8",  # rows before this one may be unrelated to those after
    settled="i8",  # rows before this one are of an earlier normal
    former="f8",  # the level of that normal
    mended=("f8", RING),  # with departures taken out
    totals=("f8", RING),
    peaks=("f8", (SCALES, SEGMENTS)),
    limits=("f8", SCALES),
    ceilings=("f8", SCALES),  # what is too large for the detector's doubt to excuse
)
TRACK = _record(
    state="i8",
    is_muted="?",
    kind="i8",  # the scale that showed it, or the kind of outage
    start="i8",
    last="i8",
    deadline="i8",
    base="f8",
    height="f8",
    lost="f8",  # how far the rows since `last` speak against it
    severity="f8",
    off="f8",  # the largest departure
    observed="f8",
    row="i8",
)
