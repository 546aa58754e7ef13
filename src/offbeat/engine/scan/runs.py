"""Faults of the feed itself: pauses, blanks and frozen values, each against the feed's habit."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.compiled import kernel
from offbeat.engine.baseline.robust import in_blocks, quantiles
from offbeat.engine.rows.rows import PLANNED, SHORTEST_GAP, Records, Rows
from offbeat.engine.scan.signals import BLANK, PAUSE, STUCK

SHORTEST_STUCK = 12
"""A value may repeat this many times in any channel."""
HABIT = 12
"""What a feed does this many times, or three times at one time of day, is its habit ..."""
BEYOND_HABIT = 2.5
"""... and a fault lasts this many times as long; as much again, where lengths vary."""
PATCHY = 1
"""The sign of a stretch in which many values are missing, but not all."""
NOTABLE_SHARE = 0.3
"""Such a stretch lacks this share of the values that the channel usually has ..."""
RECOVERY, LONGEST_RESPITE = 8.0, 20
"""... and ends once its lack has fallen by so much, which takes at most so many rows."""
PATCHY_HABIT = 4
"""A feed that is patchy so many times is so by habit, as a sensor is that reports only traffic."""

RUN = np.dtype(
    [
        ("thresholds", "f8", 3),  # for STUCK, BLANK and PAUSE
        ("rest", "f8"),  # a value at which the channel may stay, or NaN
        ("value", "f8"),
        ("repeats", "i8"),
        ("credit", "f8"),  # what a value takes off the lack, where a missing one adds 1
        ("lack", "f8"),  # that cumulative sum, which never falls below 0
        ("most_lack", "f8"),  # its peak in the present stretch
        ("blanks", "i8"),  # the rows of that stretch
        ("since_peak", "i8"),
        ("is_patchy", "i8"),
    ]
)


def new_runs(floors: Floats, rows: Rows) -> Records:
    runs = np.zeros(len(floors), RUN)
    runs["thresholds"], runs["value"] = np.add((SHORTEST_STUCK, SHORTEST_GAP, SHORTEST_GAP), 0.5), np.nan
    runs["rest"], length = floors, max(len(rows) // 16, min(len(rows), 32))
    skipped = _skipped.py_func(rows.places["absent"] - rows.places["excused"])  # type: ignore[attr-defined]
    for run, column in zip(runs, rows.values.T, strict=True):
        lacking, due = (in_blocks(skipped + own, length).sum(axis=1) for own in (np.isnan(column), 1))
        usual = min(quantiles(lacking / due, 0.1)[0], 0.999)
        run["credit"] = 1 / ((1 - usual) * (1 - NOTABLE_SHARE)) - 1
    return runs


@kernel
def _skipped(absent: Any) -> Any:
    """The rows that a short pause in an evenly spaced feed lacks. A longer one is a fault by itself."""
    whole = np.rint(absent)
    return whole * ((np.abs(absent - whole) < 0.1) & (whole > 0) & (whole <= SHORTEST_GAP))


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
            run.value = value
            goes_on = row + 1 < last and places[row + 1].occasion != PLANNED
            if run.repeats > least * run.thresholds[0] and not (goes_on and values[row + 1, c] == value):
                count = _add(found, count, STUCK, c, row - run.repeats, row, float(run.repeats))
            skipped = 0.0 if is_planned or absent < 0.5 else _skipped(absent)
            if run.blanks or skipped or (value != value and not is_planned):
                count = _follow_lack(
                    run, c, row, last, value != value, skipped, is_planned, least, found, count
                )
    return count


@kernel
def _follow_lack(
    run: Any, c: int, row: int, last: int, is_blank: bool, skipped: float, is_planned: bool, least: float,
    found: Any, count: int,
) -> int:  # fmt: skip
    """One row of a cumulative sum of missing values. For a run of blanks alone, it is the run's length."""
    is_blank = is_blank and not is_planned
    if is_blank or skipped:
        run.is_patchy = (run.blanks > 0 and (run.is_patchy or run.lack < run.most_lack)) or skipped > 0
    run.blanks, run.since_peak, run.lack = run.blanks + 1, run.since_peak + 1, run.lack + skipped + is_blank
    if run.lack > run.most_lack:
        run.most_lack, run.since_peak = run.lack, 0
    run.lack -= 0.0 if is_blank else run.credit
    is_whole_run = not (is_blank or run.is_patchy) and run.most_lack > SHORTEST_GAP
    has_ended = is_planned or is_whole_run or run.lack <= max(run.most_lack - RECOVERY - run.credit, 0.0)
    if run.most_lack > least * run.thresholds[1] and (
        has_ended or row + 1 == last if last else is_blank or skipped
    ):
        end = row - run.since_peak if last else row
        count = _add(found, count, BLANK, c, row + 1 - run.blanks, end, run.most_lack)
        found[min(count, len(found)) - 1].sign = PATCHY * (
            run.is_patchy and run.most_lack != end - row + run.blanks
        )
    if has_ended:
        run.blanks = run.is_patchy = 0
        run.lack = run.most_lack = 0.0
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
        patchy = np.sort(own["height"][(own["sign"] == PATCHY) & (own["height"] > SHORTEST_GAP)])
        if len(patchy) >= PATCHY_HABIT:
            habit = max(habit, 2.5 * patchy[-PATCHY_HABIT])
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
