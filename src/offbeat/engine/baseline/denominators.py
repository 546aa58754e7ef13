"""A mean or a ratio of few rows is noisy, so it is drawn towards its baseline before it is judged."""

from dataclasses import replace

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.events import Measure
from offbeat.core.series import Series
from offbeat.engine.baseline.baseline import fit_baseline
from offbeat.engine.baseline.spread import spread_of
from offbeat.engine.rows.rows import FEWEST_ROWS, Rows, clock_of
from offbeat.engine.segments.search import deviance

BEYOND_CHANCE = 4.5


def steadied(series: Series) -> tuple[Series, dict[str, Floats]]:
    """With every row as noisy as one of a typical denominator; and by how much each was really noisier."""
    measures = series.events.measures if series.events else {}
    weighted = {name: measure for name, measure in measures.items() if measure.weights is not None}
    if not weighted or len(series) < FEWEST_ROWS:
        return series, {}
    clock, values, factors = clock_of(series), series.values.copy(), {}
    centres = fit_baseline(Rows.of(series, clock), clock, True)[1].baseline[..., 0]
    for name, measure in weighted.items():
        k = series.channels.index(name)
        sizes = np.abs(np.bincount(series.row_of_input, measure.weights, len(series)))
        if (known := ~series.missing[:, k]).sum() < FEWEST_ROWS:
            continue
        typical, centre = np.median(sizes[known], overwrite_input=True), centres[:, k]
        sizes = np.where(known, sizes, typical)
        residuals, is_large = values[:, k] - centre, known & (sizes >= typical)
        if is_proportion(measure):
            pooled = np.average(values[known, k], weights=sizes[known])
            rate = np.clip(centre, pooled / 2, (1 + pooled) / 2).clip(1e-9, 1 - 1e-9)
            unit, chance = rate * (1 - rate), _by_chance(values[:, k], rate, sizes)
            # Small counts are skewed, and where none is expected, a lone one says nothing.
            is_lone = (np.abs(residuals) * sizes < 1.01) & (unit * sizes < 0.5)
            variance = np.maximum(
                unit / sizes, (residuals / np.where(is_lone, 0.1, np.maximum(chance, 1))) ** 2
            )
        else:
            unit = spread_of((residuals * np.sqrt(sizes))[known & (sizes <= typical)], 5) ** 2
            variance = unit / sizes
        real = (
            np.maximum(spread_of(residuals[is_large]) ** 2 - unit * np.mean(1 / sizes[is_large]), 0) + 1e-300
        )
        factors[name] = np.sqrt(np.maximum((real + unit / sizes) / (real + unit / typical), 1))
        noisier = np.sqrt(np.maximum((real + variance) / (real + unit / typical), 1))
        values[:, k] = np.where(noisier > 1, centre + residuals / noisier, values[:, k])
    return replace(series, values=values), factors


def is_proportion(measure: Measure) -> bool:
    """Whether it counts some of the things that it divides by, as errors over requests does."""
    above, below = measure.amounts[:100_000], measure.weights
    if below is None or measure.quantile is not None:
        return False
    below = below[: len(above)]
    return bool(np.all((above >= 0) & (above <= below) & (above % 1 == 0) & (below % 1 == 0)))


def beyond_chance(series: Series, name: str, span: tuple[int, int], expected: Floats) -> float:
    """The most severity that a proportion's events in these rows support, one by one or all together."""
    assert series.events is not None
    if (measure := series.events.measures.get(name)) is None or not is_proportion(measure):
        return np.inf
    above, below = (
        np.bincount(series.row_of_input, one, len(series)) for one in (measure.amounts, measure.weights)
    )
    pooled, rows = (above.sum() + 0.5) / (below.sum() + 1), slice(*span)
    rate = np.clip(expected[rows], pooled / 2, (1 + pooled) / 2)
    seen, usual, sizes = (
        np.append(one, one.sum()) for one in (above[rows], rate * below[rows], below[rows] + 1e-9)
    )
    return float(_by_chance(seen / sizes, usual / sizes, sizes).max() / BEYOND_CHANCE)


def _by_chance(seen: Floats, rate: Floats, sizes: Floats) -> Floats:
    """The binomial departure in standard deviations, with half an event's benefit of the doubt."""
    seen = rate + np.sign(seen - rate) * np.maximum(np.abs(seen - rate) - 0.5 / sizes, 0)
    return np.sqrt(np.abs(sizes * (deviance(seen, rate) + deviance(1 - seen, 1 - rate))))
