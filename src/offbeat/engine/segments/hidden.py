"""A quick look at every sizeable segment, to choose the few that the engine checks in full."""

from collections.abc import Iterator

import numpy as np

from offbeat.core.arrays import MAD_TO_SIGMA, Bools, Floats, Ints
from offbeat.core.events import sums_by
from offbeat.engine.baseline.denominators import is_proportion
from offbeat.engine.segments.cube import FEWEST_WINDOWS, Cube
from offbeat.engine.segments.search import STEADY, Where, cuboids, deviance

SIZEABLE = 0.005
"""The least share of the total that a segment must have."""
SUSPECT = 5.0
MOST_CELLS, MOST_SUSPECTS = 4_000_000, 16


def suspects(cube: Cube, channel: str, faulty: Bools) -> Iterator[Where]:
    """The segments that depart most from their usual part of the total, outside the `faulty` rows.

    The caller marks what it finds in `faulty` as it goes, so that one fault does not use up every turn.
    """
    measure, rows, length = cube.additive(channel), cube.series.row_of_input, len(cube.series)
    sizes = np.bincount(cube.leaves, np.abs(measure.amounts if measure.weights is None else measure.weights))
    groups = {key: (group, np.bincount(group, sizes)) for key, group in cuboids(cube.codes).items()}
    largest = np.sort(np.concatenate([own for _, own in groups.values()]))[::-1]
    least = max(SIZEABLE * sizes.sum(), largest[: MOST_CELLS // length + 8][-1])
    period = cube.seasonality(channel).period
    phases = np.arange(length) % (period if 0 < period <= length / (2 * FEWEST_WINDOWS) else 1)
    names: list[Where] = []
    departures = []
    for dimensions, (group, own) in groups.items():
        if not len(chosen := np.flatnonzero(own >= least)):
            continue
        column = np.full(len(own), len(chosen))
        column[chosen] = np.arange(len(chosen))
        cells = (column[group] * length)[cube.leaves] + rows
        amounts, weights = (
            None if one is None else sums_by(cells, one, (len(chosen) + 1) * length).reshape(-1, length)
            for one in (measure.amounts, measure.weights)
        )
        assert amounts is not None
        departures.append(_departures(amounts, weights, phases, faulty, STEADY * is_proportion(measure))[:-1])
        names += [{k: int(cube.codes[k, np.argmax(group == one)]) for k in dimensions} for one in chosen]
    table = np.vstack(departures) if names else np.zeros((1, length))
    for _ in range(MOST_SUSPECTS):
        if (peaks := (table * ~faulty).max(axis=1)).max() < SUSPECT:
            return
        # Groups that overlap share their peak, and must leave turns for other times.
        table[:, table[peaks.argmax()] * ~faulty >= peaks.max()] *= 0.7
        table[peaks.argmax()] = 0
        yield names[peaks.argmax()]


@np.errstate(divide="ignore", invalid="ignore")
def _departures(
    amounts: Floats, weights: Floats | None, phases: Ints, faulty: Bools, steady: float
) -> Floats:
    """For each group and row, the largest departure in spreads of a window around that row."""
    weights = np.ones_like(amounts) if weights is None else np.abs(weights)
    if amounts.min() < 0:
        amounts = amounts - np.nanmin(np.where(weights > 0, amounts / weights, np.nan)) * weights
    amounts = amounts * ~faulty
    above, below = amounts.sum(axis=0), weights.sum(axis=0)
    base = weights * np.nan_to_num((above + steady) / (below + steady * below.sum() / above.sum())) * ~faulty
    usual = np.array(
        [np.bincount(phases, a) / np.bincount(phases, b) for a, b in zip(amounts, base, strict=True)]
    )
    sums = np.stack([amounts, np.nan_to_num(usual[:, phases] * base)])
    largest, width = np.zeros(amounts.shape), 1
    while sums.shape[2] >= 8:
        # Each window is compared with the eight before it, so that a step stands out and a drift does not.
        totals = np.cumsum(sums, axis=2) - sums
        totals[..., 8:] -= totals[..., :-8].copy()
        before = np.maximum(totals, 0) + sums[1].mean(axis=1, keepdims=True)
        sizes = np.sqrt(np.abs(np.nan_to_num(deviance(sums[0], sums[1] * before[0] / before[1]), posinf=0)))
        spread = MAD_TO_SIGMA * np.median(
            sizes[:, sums[1].any(axis=0) | ~sums[1].any()], axis=1, keepdims=True
        )
        # A thin group mostly shows no events, so its median says nothing, and Pearson's estimate serves.
        pearson = np.nan_to_num(np.sum((sums[0] - sums[1]) ** 2, axis=1) / sums[1].sum(axis=1))[:, None]
        is_thin = np.mean(sums[0] == 0, axis=1, keepdims=True) > 0.4
        spread = np.maximum(spread, np.where(is_thin, np.sqrt(np.median(pearson)), np.median(spread)))
        sizes = np.nan_to_num(sizes / spread, posinf=1e9)
        largest = np.maximum(largest, np.repeat(sizes, width, axis=1)[:, : len(phases)])
        sums, width = np.add.reduceat(sums, np.arange(0, sums.shape[2], 2), axis=2), 2 * width
    return largest
