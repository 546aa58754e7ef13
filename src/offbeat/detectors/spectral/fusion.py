"""From the novelty of windows to the votes of rows."""

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.compiled import kernel

RANK_POWER = 6
GATE_CENTRE = 3.0
GATE_GAIN = 8.0
_ROWS_AT_ONCE = 1 << 14
_SEARCHES_AT_ONCE = 256


def add_votes(novelty: Floats, middle: int, hop: int, sorted_history: Floats, votes: Floats) -> None:
    """Add rank^6 x (1 + 8 x logistic(novelty - 3)) to each row's vote."""
    for start in range(0, len(votes), _ROWS_AT_ONCE):
        part = votes[start : start + _ROWS_AT_ONCE]
        curve = np.empty(len(part))
        spread_over_rows(novelty, middle, hop, start, curve)
        # Past these bounds the gate is fully shut or open, and exp would overflow or slow down.
        odds_against = np.exp(np.clip(GATE_CENTRE - curve, -50, 50))
        _add_gated_ranks(curve, odds_against, sorted_history, part)


@kernel
def spread_over_rows(per_window: Floats, middle: int, hop: int, start: int, out: Floats) -> None:
    """Interpolate to the rows from `start` on. Window i stands at row `middle + i * hop`."""
    last = len(per_window) - 1
    window, offset = (start - middle) // hop, (start - middle) % hop
    for row in range(len(out)):
        left = per_window[min(max(window, 0), last)]
        right = per_window[min(max(window + 1, 0), last)]
        out[row] = (right - left) / hop * offset + left
        offset += 1
        if offset == hop:
            window, offset = window + 1, 0


@kernel
def _add_gated_ranks(curve: Floats, odds_against: Floats, sorted_history: Floats, votes: Floats) -> None:
    # Many binary searches advance in step and without branches, so their reads from memory overlap.
    found = np.empty(_SEARCHES_AT_ONCE, np.uint64)
    for start in range(0, len(curve), _SEARCHES_AT_ONCE):
        values = curve[start : start + _SEARCHES_AT_ONCE]
        for i in range(len(values)):
            found[i] = 0
        remaining = len(sorted_history)
        while remaining > 1:
            half = np.uint64(remaining // 2)
            for i in range(len(values)):
                found[i] += half * np.uint64(sorted_history[found[i] + half] <= values[i])
            remaining -= remaining // 2
        for i in range(len(values)):
            rank = (found[i] + np.uint64(sorted_history[found[i]] <= values[i])) / len(sorted_history)
            votes[start + i] += rank**RANK_POWER * (1 + GATE_GAIN / (1 + odds_against[start + i]))
