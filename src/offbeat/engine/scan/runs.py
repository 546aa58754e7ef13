"""Faults of the feed itself: pauses, blanks and frozen values, each against the feed's habit."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.compiled import kernel
from offbeat.engine.rows.rows import PLANNED, SHORTEST_GAP, Records
from offbeat.engine.scan.signals import BLANK, PAUSE, STUCK

SHORTEST_STUCK = 12
"""A value may repeat this many times in any channel."""
HABIT = 12
"""What a feed does this many times, or three times at one time of day, is its habit ..."""
BEYOND_HABIT = 2.5
"""... and a fault lasts this many times as long; as much again, where lengths vary."""

RUN = np.dtype(
    [
        ("thresholds", "f8", 3),  # for STUCK, BLANK and PAUSE
        ("rest", "f8"),  # a value at which the channel may stay, or NaN
        ("value", "f8"),
        ("repeats", "i8"),
        ("blanks", "i8"),
    ]
)


def new_runs(floors: Floats) -> Records:
    runs = np.zeros(len(floors), RUN)
    runs["thresholds"], runs["value"] = np.add((SHORTEST_STUCK, SHORTEST_GAP, SHORTEST_GAP), 0.5), np.nan
    runs["rest"] = floors
    return runs


@kernel
def find_runs(
    first: int,
    stop: int,
    last: int,
    places: Any,
    values: Floats,
    runs: Any,
    least: float,
    found: Any,
    count: int,
) -> int:
    """Add the runs that pass `least` times their threshold. With lookahead, each comes only once."""
    for row in range(first, stop):
        is_planned = places[row].occasion == PLANNED
        absent = np.float64(places[row].absent - places[row].excused)
        if absent > least * runs[0].thresholds[2]:
            count = _add(found, count, PAUSE, 0, row - 1, row, absent)
        for c in range(len(runs)):
            run, value = runs[c], values[row, c]
            run.repeats = (
                run.repeats + 1 if value == run.value and value != run.rest and not is_planned else 0
            )
            run.blanks = run.blanks + 1 if value != value and not is_planned else 0
            run.value = value
            goes_on = row + 1 < last and places[row + 1].occasion != PLANNED
            if run.repeats > least * run.thresholds[0] and not (goes_on and values[row + 1, c] == value):
                count = _add(found, count, STUCK, c, row - run.repeats, row, float(run.repeats))
            if run.blanks > least * run.thresholds[1] and not (goes_on and np.isnan(values[row + 1, c])):
                count = _add(found, count, BLANK, c, row + 1 - run.blanks, row, float(run.blanks))
    return count


@kernel
def _add(found: Any, count: int, kind: int, channel: int, start: int, row: int, length: float) -> int:
    one = found[min(count, len(found) - 1)]
    one.signal, one.kind, one.channel, one.sign, one.scale = channel, kind, channel, 0, 0
    one.start, one.stop, one.known, one.peak, one.height, one.reference = start, row + 1, row, row, length, 0
    one.sizes[0] = one.sizes[1] = one.sizes[2] = one.score = one.joint = one.level = one.roughness = 1
    return count + 1


def learn_habits(runs: Records, found: Records, places: Records, values: Floats, day: int) -> None:
    """Raise the thresholds above the feed's habits. `found` are the runs in these rows."""
    for kind, channel in set(found[["kind", "channel"]].tolist()):
        own = found[(found["kind"] == kind) & (found["channel"] == channel)]
        lengths = np.sort(own["height"])
        habit = 0.0
        if len(own) >= HABIT:
            habit = lengths[-HABIT] * (1 if lengths[-HABIT // 2] == lengths[-HABIT] else 2.5)
        if day > 1:
            ends = places["slot"][own["known"]] % day
            is_regular = np.bincount(ends := np.unique(ends, return_inverse=True)[1])[ends] >= max(
                3, len(own) / 2
            )
            habit = max(habit, np.sort(own["height"][is_regular])[-3] if is_regular.any() else 0)
        thresholds = runs["thresholds"][channel]
        thresholds[kind - STUCK] = max(thresholds[kind - STUCK], BEYOND_HABIT * habit)
    for channel, column in enumerate(values.T):
        own = found[(found["kind"] == STUCK) & (found["channel"] == channel)]
        frozen = own["height"][own["height"] > runs["thresholds"][channel, 0]].sum()
        changes = np.diff(column)
        moves = np.count_nonzero(np.abs(changes) > 0)
        if moves <= max(np.count_nonzero(changes == 0) - frozen, len(column) / 10):
            runs["thresholds"][channel, 0] = np.inf
