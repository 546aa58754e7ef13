"""The flagged rows at every threshold of a sweep, without a pass for each threshold.

A row's *level* is the number of thresholds that it exceeds, so it is flagged at threshold k if level > k.
Predictions are a sweep of one threshold.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.compiled import kernel
from offbeat.core.errors import InputError
from offbeat.metrics.ranking import Ranking

Sweep = Literal["levels", "quantiles"]
Levels = NDArray[np.int16]

_EVEN_LEVELS = 100
_QUANTILES = 1500


def sweep_thresholds(ranking: Ranking, sweep: Sweep) -> Floats:
    """Ascending thresholds: TSB-AD's even levels, or Time-RCD's quantiles."""
    ascending = ranking.ascending
    if sweep == "levels":
        if not np.isfinite(float(ascending[-1]) - float(ascending[0])):
            raise InputError("The scores span more than a float can hold; scale them down.")
        return np.linspace(ascending[0], ascending[-1], _EVEN_LEVELS)
    if sweep == "quantiles":
        positions = np.linspace(0, 1, _QUANTILES) * (len(ascending) - 1)
        neighbours = np.union1d(np.floor(positions), np.ceil(positions)).astype(np.int64)
        return np.interp(positions, neighbours, ascending[neighbours])
    raise InputError(f"The sweep must be 'levels' or 'quantiles', not {sweep!r}.")


def levels_of(scores: Floats, thresholds: Floats) -> Levels:
    """How many of the ascending `thresholds` each score exceeds."""
    levels = np.empty(len(scores), np.int16)
    scores = scores.view()
    scores.flags.writeable = False  # or Numba would compile a second version for read-only columns
    _fill_levels(scores, np.concatenate([[-np.inf], thresholds, [np.inf]]), levels)
    return levels


@kernel
def _fill_levels(scores: Floats, fences: Floats, levels: Levels) -> None:
    count = len(fences) - 2
    density = (count - 1) / (fences[count] - fences[1])
    for row in range(len(scores)):
        score = scores[row]
        # Even thresholds give the level by arithmetic; a search mends any miss.
        guess = (score - fences[1]) * density + 1
        level = int(guess) if 0 <= guess <= count else 0
        if not fences[level] < score <= fences[level + 1]:
            level, span = 0, count + 1
            while span > 1:
                half = span // 2
                level += half * (fences[level + half] < score)
                span -= half
        levels[row] = level


class Runs(NamedTuple):
    """Maximal runs of flagged rows that touch an event, each with the thresholds at which it exists."""

    start: Ints
    stop: Ints
    lowest: Ints
    beyond: Ints
    """The run exists at thresholds from `lowest` up to, but not including, this."""
    first_event: Ints
    last_event: Ints

    def total(self, values: Floats, count: int) -> Floats:
        """For each of `count` thresholds, the sum of `values` over the runs that exist at it."""
        change = np.bincount(self.beyond, values, count + 1) - np.bincount(self.lowest, values, count + 1)
        return np.cumsum(change[:0:-1])[::-1]


def runs_at_events(levels: Levels, labels: Bools, starts: Ints, stops: Ints) -> Runs:
    """Every run that touches an event at any threshold. They nest, so there is at most one per row."""
    keep = labels.copy()
    _mark_barriers(levels, starts, stops, keep)
    rows = np.flatnonzero(keep)
    # Level 0 just outside either end closes every run.
    heights = np.concatenate([[0], levels[rows], [0]])
    rows = np.concatenate([[-1], rows, [len(levels)]])
    left, right = np.zeros((2, len(rows)), np.int64)
    _nearest_lower(heights, left, right)
    lowest = np.maximum(heights[left], heights[right])
    real = np.flatnonzero(lowest < heights)
    start, stop = rows[left[real]] + 1, rows[right[real]]
    first = np.searchsorted(stops, start, side="right")
    last = np.searchsorted(starts, stop, side="left") - 1
    touches = first <= last
    real = real[touches]
    return Runs(start[touches], stop[touches], lowest[real], heights[real], first[touches], last[touches])


@kernel
def _mark_barriers(levels: Levels, starts: Ints, stops: Ints, keep: Bools) -> None:
    """Mark the normal rows that can end a run leaving an event: each is lower than all those nearer."""
    for event in range(len(starts)):
        floor = levels[starts[event]]
        for row in range(starts[event] - 1, stops[event - 1] - 1 if event else -1, -1):
            if levels[row] < floor:
                floor, keep[row] = levels[row], True
        floor = levels[stops[event] - 1]
        for row in range(stops[event], starts[event + 1] if event + 1 < len(starts) else len(levels)):
            if levels[row] < floor:
                floor, keep[row] = levels[row], True


@kernel
def _nearest_lower(heights: Ints, left: Ints, right: Ints) -> None:
    """For each entry, the nearest lower one to its left, and the nearest that is no higher to its right."""
    for entry in range(1, len(heights)):
        other = entry - 1
        while other > 0 and heights[other] >= heights[entry]:
            right[other] = entry
            other = left[other]
        left[entry] = other
