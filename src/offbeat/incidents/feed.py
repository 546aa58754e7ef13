"""Faults of the feed itself: pauses, blanks, frozen values and new states, each against the feed's habit."""

from collections.abc import Iterator

import numpy as np

from offbeat.arrays import Bools, Floats, Ints, runs, thinned
from offbeat.incidents import tail
from offbeat.incidents.flag import Flag
from offbeat.series import Series

SHORTEST_GAP = 10
"""Up to this many missing rows in a row are only bridged and noted."""
SHORTEST_STUCK = 12
"""A value may repeat for this many rows in any channel."""
HABIT = 12
"""What a feed does this many times is its habit ..."""
BEYOND_HABIT = 2.5
"""... and a fault lasts this many times as long."""
VISITS = 4
"""A switch has typically been in each of its states this many times."""
AT_REST = 10
"""A channel is at rest if its one excursion takes less than one part in this many."""
MOST_STATES = 8
"""A channel with no more values than this, each held for a while, is a switch."""
SWITCH_STATES = 3
"""With more, evenly spaced and taken one by one, it is a count, and one step further is no news."""
SHORTEST_STATE = 3
"""The rows for which a switch typically holds a state; counts change faster."""


def pauses(series: Series, strictness: float, normal: int) -> Iterator[Flag]:
    """Jumps in time. A flag spans the rows on either side."""
    absent = _absent_rows(series)
    limit = strictness * longest_usual(absent, SHORTEST_GAP, normal - 1)
    for row in np.flatnonzero(absent > limit).tolist():
        yield Flag("pause", 0, row, row + 2, float(absent[row] / limit))


def blanks(channel: int, missing: Bools, strictness: float, normal: int) -> Iterator[Flag]:
    """Long runs of missing cells."""
    if missing.any():
        for start, stop, severity in _long_runs(missing, SHORTEST_GAP, strictness, normal):
            yield Flag("blank", channel, start, stop, severity)


def stuck(channel: int, values: Floats, missing: Bools, strictness: float, normal: int) -> Iterator[Flag]:
    """Long runs of one value, in a channel that otherwise moves on most rows."""
    same = (values[1:] == values[:-1]) & ~missing[1:] & ~missing[:-1]
    found = _long_runs(same, SHORTEST_STUCK, strictness, normal - 1) if same.any() else []
    moves = len(same) - int(same.sum()) - int(missing.sum())
    others = int(same.sum()) - sum(stop - start for start, stop, _ in found)
    if moves > max(others, len(values) // 10):
        for start, stop, severity in found:
            yield Flag("stuck", channel, start, stop + 1, severity, observed=float(values[start]))


def new_states(channel: int, values: Floats, missing: Bools, strictness: float) -> Iterator[Flag]:
    """A state that a switch takes only once, where it has come back to each of its others or is at rest."""
    if len(np.unique(thinned(values)[~thinned(missing)])) > MOST_STATES:
        return
    rows = np.flatnonzero(~missing)
    values = values[rows]
    edges = np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])
    visits, rarity = _lone_visits(values, edges)
    for visit in visits if rarity >= strictness else ():
        start, stop = int(rows[edges[visit]]), int(rows[edges[visit + 1] - 1]) + 1
        seen, before = float(values[edges[visit]]), float(values[edges[visit] - 1])
        yield Flag("state", channel, start, stop, rarity / strictness, 0, seen, before)


def _lone_visits(values: Floats, edges: Ints) -> tuple[list[int], float]:
    """Which of the stretches between `edges` show a state of their own, and how surprising that is."""
    held = np.diff(edges)
    if len(held) == 3 and values[0] == values[-1] and held[1] >= SHORTEST_STATE:
        return [1], float(np.log(len(values) / held[1]) / np.log(AT_REST))
    if not 2 * VISITS <= len(held) - 1 <= len(values) // SHORTEST_STATE:
        return [], 0.0
    states, first, visits = np.unique(values[edges[:-1]], return_index=True, return_counts=True)
    if len(states) > MOST_STATES or np.quantile(held, 0.25) < SHORTEST_STATE or np.median(visits) < VISITS:
        return [], 0.0
    steps = np.abs(np.diff(np.searchsorted(states, values[edges[:-1]])))
    if len(states) > SWITCH_STATES and (steps == 1).all() and np.ptp(np.diff(states)) == 0:
        return [], 0.0
    # The more often the switch has moved without showing this state, the more surprising it is.
    return first[(visits == 1) & (first > 0)].tolist(), float(np.log(len(held)) / np.log(2 * VISITS))


def long_silences(series: Series) -> int:
    """How many pauses and blank stretches would be gaps in a feed with no such habit."""
    count = int((_absent_rows(series) > SHORTEST_GAP).sum())
    for channel in np.flatnonzero(series.missing.any(axis=0)):
        starts, stops = runs(series.missing[:, channel])
        count += int((stops - starts > SHORTEST_GAP).sum())
    return count


def _absent_rows(series: Series) -> Floats:
    """After each row but the last, how many rows would fit before the next."""
    if series.time is None or series.step is None:
        return np.zeros(len(series) - 1)
    absent = np.maximum(np.diff(series.time) / series.step - 1, 0)
    absent[series.clock_skips - 1] = 0
    return absent


def _long_runs(mask: Bools, shortest: int, strictness: float, normal: int) -> list[tuple[int, int, float]]:
    starts, stops = runs(mask)
    lengths = np.zeros(len(mask))
    lengths[stops - 1] = stops - starts
    limit = strictness * longest_usual(lengths, shortest, normal)
    long = stops - starts > limit
    return [(a, b, (b - a) / limit) for a, b in zip(starts[long].tolist(), stops[long].tolist(), strict=True)]


def longest_usual(lengths: Floats, shortest: int, normal: int) -> float:
    """The limit for the length of a run, given one length (mostly 0) for each row."""
    if lengths.max() <= shortest / 2:
        return shortest
    ordered = np.sort(lengths[lengths > 0])
    habit = ordered[-HABIT] if len(ordered) >= HABIT else 0
    usual = max(BEYOND_HABIT * habit, tail.limit(lengths, grain=1))
    if normal > 0:
        known = BEYOND_HABIT * lengths[:normal].max()
        usual = max(known, min(usual, tail.limit(lengths[:normal], grain=1, trials=len(lengths) / normal)))
    return max(float(usual), shortest)
