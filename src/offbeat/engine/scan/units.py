"""The units of a window's size: how far the healthy windows of each signal, length and view go."""

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.engine.rows.rows import Records
from offbeat.engine.scan import windows
from offbeat.engine.scan.masks import running_counts
from offbeat.engine.scan.signals import JOINT, NOISE, RELATION
from offbeat.engine.scan.windows import AROUND, BASELINE, BEFORE, SCALES, SHORTEST_NOISE

QUANTILES = TYPICAL, RARE, EXTREME = 0.8, 0.97, 0.99
"""Sizes are measured in the RARE quantile of healthy windows. The others tell how heavy the tail is."""
BELL_SHAPED = np.array([0.84, 1.88, 2.33])
"""Those quantiles of normal noise."""
FEWEST_WINDOWS = 12
"""A length is scanned if the rows hold it this many times."""
SLIGHTEST = 0.3
"""However long a level departs, its unit is this share of a single row's. Less seldom matters to anyone."""


def measure_units(totals: Ints, signals: Records, masks: list[Bools], grains: Floats, last: int) -> Floats:
    """(QUANTILES, signals, scales, signs, views). RARE is infinite for a length that is not scanned."""
    owners = np.where(signals["kind"] >= JOINT, len(masks), signals["channel"])
    units = _with_floors(
        _quantiles(totals, owners, masks, last), signals, np.append(grains, 0)[owners], totals.shape[1] - 1
    )
    levels, (*_, joint, score) = units[:, : len(masks)], units[1]
    np.maximum(levels, SLIGHTEST * levels[:, :, :1], out=levels)
    units[1, signals["kind"] == NOISE, : SHORTEST_NOISE.bit_length() - 1] = np.inf
    joint[7 if len(masks) > 1 else 0 :] = score[1:] = np.inf
    return units


def _quantiles(totals: Ints, owners: Ints, masks: list[Bools], last: int) -> Floats:
    count = totals.shape[1] - 1
    scales = min(max((count // FEWEST_WINDOWS).bit_length(), 1), SCALES)
    found, masked = np.empty((len(QUANTILES), len(owners), scales, 2, 3)), running_counts(masks)
    masked[-1] = 0
    for scale in range(scales):
        length = 1 << scale
        stops = np.arange(length, count + 1, max(length // 4, count // 2048 | 1))
        sizes = np.empty((len(owners), 2, 3, len(stops)), np.float32)
        windows.sample(totals, stops, length, last, sizes)
        is_spoilt = masked[:, stops] > masked[:, stops - length]
        if is_spoilt.any():
            is_spoilt &= is_spoilt.mean(axis=1, keepdims=True) < 0.8
            np.copyto(sizes, np.nan, where=is_spoilt[owners, None, None])
        sizes.sort()
        known = np.isfinite(sizes).sum(axis=-1, keepdims=True)
        ranks = np.maximum(np.minimum((known * QUANTILES).astype(int), known - 3), 0)
        found[:, :, scale] = np.moveaxis(np.take_along_axis(sizes, ranks, -1), -1, 0)
    for view, other in (BEFORE, BASELINE), (AROUND, BEFORE):
        np.copyto(found[..., view], found[..., other], where=np.isnan(found[..., view]))
    return np.nan_to_num(found)


def _with_floors(units: Floats, signals: Records, grains: Floats, rows: int) -> Floats:
    # One side may be cut off or empty.
    units = np.maximum(units, 0.25 * units[..., ::-1, :])
    # Few windows, or rounded values, are no evidence of calm.
    lengths = 2.0 ** np.arange(units.shape[2])[:, None]
    doubt = FEWEST_WINDOWS / (FEWEST_WINDOWS + rows / lengths)
    least = grains[:, None, None] + np.array([0.15, 0.05, 0.05])
    least[signals["kind"] == NOISE], least[signals["kind"] == RELATION] = 0.3, 0.8
    least = np.minimum(least + doubt, 1) / np.sqrt(lengths)
    units = np.maximum(units, np.multiply.outer(BELL_SHAPED, least[:, :, None])) * (1 + doubt[:, None] / 2)
    # No mean settles much faster than that of independent rows.
    for scale in range(1, units.shape[2]):
        units[:, :, scale] = np.maximum(units[:, :, scale], 0.6 * units[:, :, scale - 1])
    return units
