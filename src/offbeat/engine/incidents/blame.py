"""The one rule that ranks an incident's channels: by their departure in spreads and by its relative size."""

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.engine.incidents.grouping import ONSET_ROWS
from offbeat.engine.scan.signals import EXPECTED, SPREAD, standard_residuals

OF_LEVEL = 0.01
"""A channel's unit is its spread plus this share of its level ..."""
EARLIER_ROWS = 256
"""... and its spread is at least the departure of so many rows before the incident."""
CLEAR, OF_WORST = 4.0, 0.5
"""A channel with no candidate is named if it departs by so many units, and by this share of the worst."""


def ranked_channels(
    values: Floats, baseline: Floats, rows: slice, named: set[int], scores: Floats | Floats32 | None
) -> list[int]:
    """Those that are `named`, and any that clearly depart in `rows`. `scores` are the detector's, there."""
    if values.shape[1] == 1:
        return [0]
    first = max(rows.start - EARLIER_ROWS, 0)
    expected, spread = (baseline[first : rows.stop, :, part] for part in (EXPECTED, SPREAD))
    standard = np.nan_to_num(standard_residuals(values[first : rows.stop], baseline[first : rows.stop]))
    before = standard[: rows.start - first]
    earlier = np.maximum(np.sqrt(np.mean(before**2, axis=0)), 1) if len(before) else 1
    departures = (standard / (earlier + OF_LEVEL * np.abs(expected) / spread))[rows.start - first :]
    # Of a lasting change, only the first rows depart.
    sizes = np.sqrt(np.mean(np.sort(departures**2, axis=0)[-ONSET_ROWS:], axis=0))
    chosen = named | set(np.flatnonzero(sizes >= max(CLEAR, OF_WORST * sizes.max())).tolist())
    # Scores are compressed, and their cube is about as wide as the sizes.
    blame = (
        sizes * scores.mean(axis=0, dtype=float) ** 3 if scores is not None and scores.min() >= 0 else sizes
    )
    return sorted(chosen or {int(blame.argmax())}, key=lambda channel: (-blame[channel], channel))
