"""Lasting changes: a level that has stayed away for long enough is the new normal."""

from typing import NamedTuple

import numpy as np

from offbeat.core.arrays import Bools, Floats, imputed
from offbeat.engine.baseline.level import trace
from offbeat.engine.baseline.robust import medians, quantiles
from offbeat.engine.rows.clock import DAY, Clock
from offbeat.engine.rows.rows import Records

SETTLING_ROWS = 42, 512, 1000
"""A change lasts if it stays for a week: at least, with no times, and at most so many rows."""
LONGEST_FAULT = 1 / 3
"""In past rows, a change that is undone within this share of them was one fault."""
WHILE_DOWN = 1.5
"""A channel that is down gets so many times as long, since that is hardly ever its new normal."""


class Step(NamedTuple):
    onset: int
    taken: int
    """The row from which the new level is expected."""
    change: float
    """In the level, as `level.CHANNEL` has it."""
    is_return: bool
    """To the level from before the last step."""

    def ends(self, start: int, stop: int) -> bool:
        """Whether a departure over these rows is this step."""
        return start <= self.taken and self.onset < stop <= self.taken + 2 * (self.taken - self.onset)


def settling_rows(clock: Clock) -> int:
    fewest, untimed, most = SETTLING_ROWS
    return min(max(7 * DAY // clock.step, fewest), most) if clock.step else untimed


def patience_for(rows: int, clock: Clock) -> int:
    """The most rows for which the level waits."""
    settling = settling_rows(clock)
    return int(min(max(LONGEST_FAULT * rows, min(settling, rows / 2)), max(10 * settling, SETTLING_ROWS[-1])))


def follow_past(
    states: Records,
    season: Floats,
    places: Records,
    values: Floats,
    effects: Floats,
    levels: Floats,
    clock: Clock,
    is_history: bool,
) -> tuple[Floats, Floats, Bools, list[Step]]:
    """Each row's expected value and spread, whether the level waited there, and the lasting changes.

    `levels` are the values less their season. With hindsight, a new level holds from just after its onset,
    which leaves enough rows for the step to be found; and a return to the earlier one from its very onset.
    A history ends in what is normal, so there a change need not have lasted as long.
    """
    state, count, patience = states[0], len(values), patience_for(len(values), clock)
    settling, longest = min(settling_rows(clock), patience), min(SETTLING_ROWS[-1], patience)
    patience = patience if is_history else int(WHILE_DOWN * patience)
    out, steps, row = np.empty((count, 3)), list[Step](), 0
    while row < count:
        rows = slice(row, None)
        stop = row + trace(
            states, season, places[rows], values[rows], effects[rows], patience, longest, out[rows]
        )
        steady, has_lasted = int(state["steady"]), state["away"] >= patience or state["steady"] >= settling
        is_down = not has_lasted and 8 * steady < settling
        if is_down and 8 * state["away"] < settling:
            break
        calm = np.flatnonzero(out[row:stop, 2] == 0)
        left = row + int(calm[-1]) + 1 if len(calm) else row
        began = max(left, stop - steady if 4 * steady > settling else 0)
        rows = slice((began + stop) // 2, stop)
        mode = int(np.abs(state["levels"][: state["modes"]] - quantiles(levels[rows], 0.5)[0]).argmin())
        old = state["levels"][mode] + state["slope"] * (places["slot"][began] - state["slot"])
        tolerance = state["gate"] * state["spreads"].mean()
        level, slope = _line(imputed(levels[began:stop]), state["slope"], tolerance)
        leeway = tolerance if is_down else abs(level - old) / 3  # an outage must not pass for a return
        is_return = bool(steps) and abs(level - old + steps[-1].change) < leeway
        if not (has_lasted or is_return or (is_history and not is_down)):
            break
        onset, shown = began, min(max(int(state["smoothing"]) // 2, 12), 64)
        if slope == state["slope"]:
            first = max((left if is_return else began) - 8 * int(state["recent_rows"]), row)
            onset = first + _onset(
                levels[first:stop] - slope * np.arange(first - began, stop - began), old, level
            )
        else:
            shown = max(
                shown, min(int((6 * tolerance - abs(level - old)) / abs(slope - state["slope"])), settling)
            )
        row = max(onset, row + 1) if is_return else min(max(onset, began) + shown, stop)
        steps.append(Step(onset, row, level - old, is_return))
        state["levels"][mode], state["slope"] = level + slope * (row - began), slope * (state["modes"] == 1)
        state["slot"] = places["slot"][min(row, count - 1)]
        state["away"] = state["back"] = state["steady"] = state["recent"] = 0
    return out[:, 0], out[:, 1], out[:, 2] > 0, steps


def _line(levels: Floats, slope: float, tolerance: float) -> tuple[float, float]:
    """The level at the start, and its slope: the old one, unless each quarter clearly follows a new one."""
    if part := len(levels) // 4:
        rises = np.diff(medians(levels[: 4 * part].reshape(4, part))) - slope * part
        is_even = rises.min() > rises.max() / 2 > 0 or rises.max() < rises.min() / 2 < 0
        if is_even and abs(rises.sum()) > tolerance:
            slope += float(np.median(rises)) / part
    return quantiles((levels - slope * np.arange(len(levels)))[len(levels) // 2 :], 0.5)[0], slope


def _onset(levels: Floats, old: float, new: float) -> int:
    """The row from which the values are nearer to the new level than to the old."""
    votes = np.sign(np.nan_to_num((levels - (old + new) / 2) * (new - old)))
    return int(np.append(0, np.cumsum(votes[:-1])).argmin())
