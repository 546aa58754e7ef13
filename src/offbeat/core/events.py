"""The rows behind an aggregated series, kept so that any segment of them can be measured again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints


def sums_by(groups: Ints, values: Floats, length: int) -> Floats:
    return np.bincount(groups, values, length).astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Measure:
    """What each row adds to one channel. A row without a value has 0 in both arrays."""

    amounts: Floats
    weights: Floats | None = None
    """What a mean or a ratio divides by; None for a count or a sum."""
    quantile: float | None = None

    def __getitem__(self, rows: Any) -> "Measure":
        weights = None if self.weights is None else self.weights[rows]
        return Measure(self.amounts[rows], weights, self.quantile)

    def by(self, groups: Ints, length: int) -> Floats:
        """Its value in each group of rows. An empty one sums to 0, and has no mean."""
        sums = sums_by(groups, self.amounts, length)
        if self.weights is None:
            return sums
        if self.quantile is not None:
            import pandas as pd

            known = pd.Series(np.where(self.weights > 0, self.amounts, np.nan)).groupby(groups)
            return np.array(known.quantile(self.quantile).reindex(range(length)), np.float64)
        weights = sums_by(groups, self.weights, length)
        weights[weights == 0] = np.nan
        return np.divide(sums, weights, out=sums)


@dataclass(frozen=True, eq=False)
class Events:
    """Its arrays have an item for each of the series' `input_rows`."""

    measures: dict[str, Measure]
    """By channel."""
    dimensions: dict[str, tuple[Ints, list[str]]]
    """For each column of `by`, each row's code and each code's text."""
    options: dict[str, Any]
    """The reading options that aggregate later rows in the same way."""
    measured: dict[str, Floats]
    """Each channel's true values, for each row of the series."""
