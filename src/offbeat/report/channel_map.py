"""The map of channels over time: how far each was from what was expected, and where it had no data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Bools, Floats, Ints, thinned
from offbeat.engine.detection import Checked
from offbeat.report import axis

Codes = NDArray[np.int8]

MOST_ROWS = 40
"""Past this, the calmest channels share the last row."""
LEVELS = (4, 6, 10, 20)
"""The departures, in a channel's typical units, at which the colour deepens."""
STRETCH_ROWS = 100

# A cell's code is its place in this list. Of two cells that share a pixel, the later code shows.
USUAL, SOME_MISSING, NO_DATA = range(3)
KEY = [
    ("as expected", "#f8f9fb"),
    ("some data missing", "#d5d7da"),
    ("no data, or not checked", "#85898f"),
    *(
        (f"{level} or more typical units {side}", colour)
        for level, colours in zip(
            LEVELS,
            [("#d3e3f5", "#fbdfcb"), ("#8db8e4", "#f5a877"), ("#3c7cc4", "#de5b35"), ("#163f7d", "#96170f")],
            strict=True,
        )
        for side, colour in zip(("below", "above"), colours, strict=True)
    ),
]


@dataclass(frozen=True, eq=False)
class ChannelMap:
    """Each cell holds the largest departure among its rows, so that one row is never lost."""

    edges: Floats
    """The cells' bounds, as `axis.coordinates`."""
    codes: Codes
    """(channels, cells)"""


def typical_unit(sizes: Floats) -> float:
    """A third of the size that three stretches in four stay within: for Gaussian noise, its deviation.

    So a channel's habitual bursts are typical, and its rare ones are not. One that is mostly still gets the
    root mean square.
    """
    rows = int(np.clip(len(sizes) // 8, 1, STRETCH_ROWS))
    peaks = np.maximum.reduceat(sizes, np.arange(0, len(sizes), rows))
    if usual := float(np.quantile(peaks, 0.75)):
        return usual / 3
    return float(peaks.max() and peaks.max() * np.sqrt(np.mean((sizes / peaks.max()) ** 2)))


def row_codes(checked: Checked, column: int, ordinary: Bools, judged: bool) -> Codes:
    """One channel's code at each row. The typical unit comes from the `ordinary` rows."""
    series = checked.series
    if not judged:
        return np.full(len(series), NO_DATA, np.int8)
    expected, missing = np.ascontiguousarray(checked.expected[:, column]), series.missing[:, column]
    departure = series.values[:, column] - expected
    sizes = np.abs(departure)
    usual = sizes[ordinary & ~missing]
    unit = typical_unit(usual if len(usual) else sizes)
    unit = max(unit, 1e-12 * float(np.median(np.abs(thinned(expected)))))  # rounding error is no departure
    far = np.flatnonzero(sizes > LEVELS[0] * unit)
    codes = np.zeros(len(series), np.int8)
    codes[far] = 1 + 2 * np.searchsorted(np.multiply(LEVELS, unit), sizes[far]) + (departure[far] > 0)
    codes[missing] = NO_DATA
    return codes


def pooled(codes: Codes, starts: Ints) -> Codes:
    """One code for each stretch along the first axis. It has no data only if none of it has."""
    highest, lowest = np.maximum.reduceat(codes, starts), np.minimum.reduceat(codes, starts)
    return np.where((highest == NO_DATA) & (lowest < NO_DATA), SOME_MISSING, highest).astype(np.int8)


def build(
    checked: Checked,
    unchecked: Iterable[str],
    cells: int,
    close_ups: Sequence[tuple[int, int]] = (),
    detail: int = 0,
) -> ChannelMap:
    """About `cells` of equal width, and `detail` more in each close-up's rows."""
    series, x = checked.series, axis.coordinates(checked.series)
    # Rows are out of order on the axis when clocks go back.
    order = np.argsort(x, kind="stable")
    along, pauses = x[order], axis.pauses(series)
    half_step = float(np.median(thinned(np.diff(along)))) / 2
    resumed = np.searchsorted(along, x[pauses], side="right")
    resumed = resumed[resumed < len(along)]
    blank = np.unique(resumed[:cells])

    stretches = [(along[0], along[-1], cells), *((x[a:b].min(), x[a:b].max(), detail) for a, b in close_ups)]
    wanted = np.concatenate([np.linspace(*stretch, endpoint=False) for stretch in stretches])
    starts = np.union1d(np.searchsorted(along, wanted), blank)
    edges = np.r_[
        along[0] - half_step, (along[starts[1:] - 1] + along[starts[1:]]) / 2, along[-1] + half_step
    ]

    ordinary, left_out = np.ones(len(series), bool), set(unchecked)
    for start, stop in checked.spans:
        ordinary[start:stop] = False
    codes = np.array(
        [
            pooled(row_codes(checked, column, ordinary, name not in left_out)[order], starts)
            for column, name in enumerate(series.channels)
        ]
    )

    # The longest pauses get cells of their own, and the others mark the cell that they fall in.
    brief = np.searchsorted(starts, resumed[cells:], side="right") - 1
    codes[:, brief] = np.maximum(codes[:, brief], SOME_MISSING)
    at = np.searchsorted(starts, blank)
    margin = np.minimum(half_step, (along[blank] - along[blank - 1]) / 2)
    edges[at] = along[blank] - margin
    return ChannelMap(np.insert(edges, at, along[blank - 1] + margin), np.insert(codes, at, NO_DATA, axis=1))


def by_interest(codes: Codes, blamed: Iterable[int]) -> list[int]:
    """The channels: blamed ones, then by their deepest colour, and by how many cells have one.

    One that lacks data where another has it comes just after those with the deepest colour of all.
    """
    depth, blank = (codes.max(axis=1) + 1) // 2, (codes == NO_DATA).sum(axis=1)
    depth = np.maximum(depth, (blank > blank.min()) * (len(LEVELS) + 0.5))
    ranked = np.lexsort((-np.count_nonzero(codes, axis=1), -depth))
    return list(dict.fromkeys([*blamed, *ranked.tolist()]))
