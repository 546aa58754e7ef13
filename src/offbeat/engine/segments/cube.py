"""An aggregated series taken apart by its dimensions, and any stretch of it compared with its like."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints, thinned
from offbeat.core.events import Events, Measure, sums_by
from offbeat.core.series import Series
from offbeat.engine.baseline.baseline import Baseline, Past, fit_baseline
from offbeat.engine.baseline.denominators import is_proportion
from offbeat.engine.baseline.seasons import Seasonality
from offbeat.engine.incidents.incident import Segment
from offbeat.engine.rows.rows import Rows, clock_of
from offbeat.engine.segments import search
from offbeat.io.tables.table import combined

FEWEST_WINDOWS, MOST_WINDOWS = 4, 10
FEWEST_FOR_A_BASELINE = 28


class Explanation(NamedTuple):
    segments: list[Segment]
    is_everywhere: bool
    observed: float
    """Of the total, like `expected`."""
    expected: float

    @property
    def words(self) -> str:
        if not self.segments:
            return (
                "the change is everywhere, in all segments" if self.is_everywhere else "no segment stands out"
            )
        return " and ".join(f"{one} accounts for {one.share:.0%}" for one in self.segments)


@dataclass(eq=False)
class Cube:
    series: Series
    events: Events

    def __post_init__(self) -> None:
        columns = [codes for codes, _ in self.events.dimensions.values()]
        self.leaves = combined(columns)
        """Of each event."""
        example = np.empty(self.leaves.max() + 1, np.int64)
        example[self.leaves] = np.arange(len(self.leaves))
        self.codes = np.array([codes[example] for codes in columns])

    @cached_property
    def _baseline(self) -> tuple[Baseline, Past] | None:
        clock = clock_of(self.series)
        is_long = len(self.series) >= FEWEST_FOR_A_BASELINE
        return fit_baseline(Rows.of(self.series, clock), clock, True) if is_long else None

    def seasonality(self, channel: str) -> Seasonality:
        fitted = self._baseline
        return fitted[0].seasonalities[self.series.channels.index(channel)] if fitted else Seasonality()

    def named(self, where: search.Where) -> dict[str, str]:
        columns = list(self.events.dimensions.items())
        return {columns[k][0]: columns[k][1][1][code] for k, code in where.items()}

    def additive(self, channel: str) -> Measure:
        """A quantile does not add up, but the share of rows beyond it does."""
        measure = self.events.measures[channel]
        if measure.quantile is None or measure.weights is None:
            return measure
        known = thinned(measure.amounts[measure.weights > 0])
        level = np.quantile(known, np.clip(measure.quantile, 0.01, 0.99)) if len(known) else 0
        return Measure((measure.amounts > level) * measure.weights, measure.weights)

    def explain(
        self,
        channel: str,
        span: tuple[int, int],
        faulty: Bools,
        sign: int = 0,
        usual: Floats | None = None,
        tries: int = 1,
    ) -> Explanation | None:
        """None if there is too little to compare with. `usual` is the total's baseline, if one is at hand."""
        column, rows = self.series.channels.index(channel), self.series.row_of_input
        windows = self._windows(channel, span, faulty)
        if windows is None:
            return None
        if usual is None and self._baseline:
            usual = self._baseline[1].baseline[:, column, 0]
        slots, count = np.full(len(self.series), -1, np.int8), len(windows)
        slots[windows] = np.arange(count)[:, None]
        chosen = np.flatnonzero((slots >= 0)[rows])
        if not len(chosen):
            return Explanation([], False, 0, 0)
        active, leaves = np.unique(self.leaves[chosen], return_inverse=True)
        slot, measure = slots[rows[chosen]].astype(np.int64), self.additive(channel)[chosen]

        def table(values: Floats) -> Floats:
            return sums_by(slot * len(active) + leaves, values, count * len(active)).reshape(count, -1)

        amounts, weights = (
            table(measure.amounts),
            None if measure.weights is None else np.abs(table(measure.weights)),
        )
        codes, pseudo = self.codes[:, active], 1.0
        if weights is not None and is_proportion(measure):
            pseudo = weights[1:].sum() / (amounts[1:].sum() + 1) or 1  # enough for one event
        elif weights is not None and weights.any():
            pseudo = 2 * float(np.median(np.abs(measure.weights[measure.weights != 0])))  # type: ignore[index]
        expected, size = (
            _expected(one, weights, codes, pseudo) for one in (amounts, table(np.abs(measure.amounts)))
        )
        true = self.events.measures[channel][chosen]
        if usual is not None and true.quantile is None and np.all(usual[windows] > 0):
            # The level may have drifted since the windows of reference.
            levels = usual[windows].mean(axis=1)
            drift = np.append(levels[0] / levels[1:].mean(), np.ones(count - 1))[:, None]
            expected, size = expected * drift, size * drift
        # Values that may be negative are compared as departures from their usual magnitude.
        sizes = np.stack([np.maximum(size + amounts - expected, 0), size], axis=1)
        is_lumpy = tries > 1 and not np.isin(measure.amounts, (0, 1)).all()
        causes, is_everywhere = search.Search(codes, sizes, sign, tries, is_lumpy).causes()

        def values(inside: Bools) -> tuple[float, float]:
            if true.quantile is not None:
                now, before = true[inside[leaves]].by(np.sign(slot[inside[leaves]]), 2)
                return float(np.nan_to_num(now)), float(np.nan_to_num(before))
            divisor = 1 if weights is None else weights[0, inside].sum() or 1
            return float(amounts[0, inside].sum() / divisor), float(expected[0, inside].sum() / divisor)

        changes = [(amounts[0] - expected[0])[own].sum() for _, own in causes]
        rest = (amounts[0] - expected[0]).sum() - sum(changes)
        whole = np.abs(changes).sum() + max(rest * np.sign(sum(changes)), 0) or 1
        segments = [
            Segment(
                self.named(where), round(float(abs(change) / whole), 3), *values(search.members(codes, where))
            )
            for (where, _), change in zip(causes, changes, strict=True)
        ]
        segments.sort(key=lambda segment: -segment.share)
        return Explanation(segments, is_everywhere, *values(np.ones(len(active), bool)))

    def _windows(self, channel: str, span: tuple[int, int], faulty: Bools) -> Ints | None:
        """The stretch's rows, and then those of healthy ones at the same place in the season."""
        column, seasonality = self.series.channels.index(channel), self.seasonality(channel)
        is_healthy = ~faulty
        is_healthy[slice(*span)] = False
        if self.events.measures[channel].weights is None:
            is_healthy &= ~self.series.missing[:, column]
        # A stretch too long to have its like is explained by its beginning.
        lengths = dict.fromkeys(-(-(span[1] - span[0]) // 2**k) for k in range(len(faulty).bit_length()))
        periods = seasonality.length, seasonality.period or clock_of(self.series).day or 1, 1
        for length, period in product(lengths, periods):
            own = np.arange(span[0], span[0] + length)
            shifts = np.arange(1, 4 * MOST_WINDOWS) * -(-length // period) * period
            earlier, later = (
                [
                    own + k
                    for k in way
                    if 0 <= own[0] + k <= len(faulty) - length and is_healthy[own + k].all()
                ]
                for way in (-shifts, shifts)
            )
            # Later ones are a second choice, since the change may have lasted.
            found = np.array((earlier if len(earlier) >= FEWEST_WINDOWS else earlier + later)[:MOST_WINDOWS])
            if len(found) >= FEWEST_WINDOWS:
                means = self.series.values[found, column].mean(axis=1)
                typical = np.argsort(np.abs(means - np.median(means)))  # the rest may hold unreported faults
                return np.vstack([own, found[typical[: max(FEWEST_WINDOWS, 3 * len(found) // 4)]]])
        return None


def _expected(amounts: Floats, weights: Floats | None, codes: Ints, pseudo: float) -> Floats:
    """For each window and leaf, from the other windows of reference. The first window is none of those."""

    def others(table: Floats) -> Floats:
        return table[1:].sum(axis=0) - table * (np.arange(len(table)) > 0)[:, None]

    if weights is None:
        return others(amounts) / others(np.ones((len(amounts), 1)))
    rates = []
    for above, below in zip(others(amounts), others(weights), strict=True):
        # A thin leaf is drawn towards what each of its values suggests, by the weight `pseudo`.
        usual = np.full(len(above), overall := above.sum() / (below.sum() or 1))
        for own in codes:
            usual += (np.bincount(own, above - usual * below) / (np.bincount(own, below) + 10 * pseudo))[own]
        usual = usual if amounts.min() < 0 else np.maximum(usual, overall / 4)
        rates.append((above + pseudo * usual) / (below + pseudo))
    return weights * np.array(rates)
