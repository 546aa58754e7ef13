"""The scan of a series' past rows, which also measures what is ordinary in each signal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints, thinned
from offbeat.engine.baseline.robust import in_blocks, quantiles
from offbeat.engine.rows.rows import ORDINARY, Records, Rows
from offbeat.engine.scan.masks import fault_mask, running_counts
from offbeat.engine.scan.runs import find_runs, learn_habits, new_runs
from offbeat.engine.scan.signals import PAUSE, SPREAD, STUCK, TICKS, add_rows, signals_of, standard_residuals
from offbeat.engine.scan.units import RARE, measure_units
from offbeat.engine.scan.windows import BASELINE, CANDIDATE, scan

PROPOSED, PROPOSED_LIVE = 1.9, 2.3
"""A window is a candidate from this size on. Live candidates are judged singly, which costs more."""
BLOCKS = 64
"""The rows are cut into at most so many blocks, and a candidate is compared with the blocks' peaks ..."""
PEAK_QUANTILES = 0.8, 0.94
"""... at these quantiles."""


@dataclass(frozen=True, eq=False)
class Scanner:
    signals: Records
    weights: Floats
    """Of the relations."""
    totals: Ints
    runs: Records
    usual: Floats
    """(signals, scales, signs, views): the RARE quantile; infinite for a length that is not scanned."""
    typical: Floats
    extreme: Floats
    """The same at TYPICAL and EXTREME."""
    peaks: Floats
    """With one more axis for PEAK_QUANTILES: the blocks' largest sizes. The last scale is all of them."""
    clean_peaks: Floats
    """The same, without the masked rows."""
    extremes: Floats
    """(channels, signs): the lowest and highest values of most blocks."""
    ranges: Floats
    """Between each channel's usual low and high values."""
    grains: Floats
    """Each channel's resolution as a share of its spread: 1 if it seldom moves."""
    persistence: Floats
    """For each channel, how far a large residual foretells another: 0 for noise, and 1 for events."""
    rows: int

    @property
    def band(self) -> Floats:
        """(channels, signs): how many spreads a healthy row may lie below and above its expected value."""
        levels = slice(len(self.ranges))
        return self.usual[levels, 0, :, BASELINE] * np.maximum(
            self.clean_peaks[levels, 0, :, BASELINE, 1], PROPOSED
        )

    @property
    def longest_pause(self) -> float:
        """The most rows that are absent at a time in a healthy feed."""
        return self.runs["thresholds"][0, PAUSE - STUCK].item()

    @classmethod
    def fit(
        cls, rows: Rows, baseline: Floats, away: Bools, channels: Records, day: int, lookahead: bool
    ) -> tuple[Self, Records]:
        """With it come the candidates in these rows."""
        count, last, standard = len(rows), len(rows) * lookahead, standard_residuals(rows.values, baseline)
        standard[rows.places["occasion"] != ORDINARY] = np.nan
        masks = list(map(fault_mask, standard.T, away.T))
        grains = np.minimum(channels["resolution"] / np.median(thinned(baseline[..., SPREAD]), axis=0), 1)
        signals, weights = signals_of(
            np.where(np.transpose(masks), np.nan, standard), grains, rows.places["score"]
        )
        totals = np.zeros((len(signals) + 1, count + 1), np.int64)
        add_rows(0, count, rows.places, rows.values, baseline, signals, weights, totals)
        if centre := round(quantiles(np.diff(totals[-3]).astype(float), 0.5)[0]):  # of the joint signal
            signals["centre"][-2] = centre / TICKS
            totals[-3] -= centre * np.arange(count + 1)
        typical, usual, extreme = measure_units(totals, signals, masks, grains, last)

        faults = running_counts([mask & ~np.isnan(own) for mask, own in zip(masks, standard.T, strict=True)])
        peaks = np.ones((*usual.shape[:-1], 6, min(BLOCKS, max(count // 8, 4))))
        least = PROPOSED if count > 1000 else 1.2  # a short series would have no near misses
        windows = _all(
            lambda out: scan(0, count, last, 0, totals, signals, usual, least, faults, peaks, out),
            totals.size,
        )
        peaks = np.sort(np.concatenate([peaks, peaks.max(axis=1, keepdims=True)], axis=1))
        peaks = peaks[..., [min(int(q * peaks.shape[-1]), peaks.shape[-1] - 3) for q in PEAK_QUANTILES]]

        habits, long_runs = _habits(rows, channels["floor"], day)
        extremes, ranges = map(np.array, zip(*map(_extremes, rows.values.T, masks), strict=True))
        persistence = np.array(list(map(_persistence, standard.T, masks)))
        units = usual, typical, extreme, peaks[..., :3, :], peaks[..., 3:, :]
        scanner = cls(signals, weights, totals, habits, *units, extremes, ranges, grains, persistence, count)
        return scanner, np.concatenate([windows, long_runs])


def _habits(rows: Rows, floors: Floats, day: int) -> tuple[Records, Records]:
    """The runs as they stand after the last row, with their thresholds; and all that are at all long."""
    fresh = new_runs(floors, rows)
    runs = fresh.copy()

    def find(out: Records) -> int:
        runs[:] = fresh
        return find_runs(0, len(rows), len(rows), rows.places, rows.values, runs, 0.3, out, 0)

    found = _all(find, len(rows))
    learn_habits(runs, found, rows.places, rows.values, day)
    return runs, found


def _all(fill: Callable[[Records], int], cells: int) -> Records:
    found = np.zeros(cells // 32 + 256, CANDIDATE)
    if (count := fill(found)) >= len(found):
        fill(found := np.zeros(count + 1, CANDIDATE))
    return found[:count]


def _extremes(values: Floats, mask: Bools) -> tuple[tuple[float, float], float]:
    low, middle, high = quantiles(np.where(mask, np.nan, values), 1 - RARE, 0.5, RARE)
    blocks = in_blocks(np.where(mask, middle, values), max(len(values) // 16, 1))
    return (quantiles(blocks.min(axis=1), 0.15)[0], quantiles(blocks.max(axis=1), 0.85)[0]), high - low


def _persistence(standard: Floats, mask: Bools) -> float:
    sizes = np.abs(standard[-(2**16) :][~mask[-(2**16) :]])
    is_large = sizes > quantiles(sizes, 0.95)[0]
    return np.count_nonzero(is_large[1:] & is_large[:-1]) / (np.count_nonzero(is_large) + 5)
