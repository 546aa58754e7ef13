"""Detectors that score windows one by one, and so can be the backend of a cascade."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from offbeat.core import progress
from offbeat.core.arrays import Floats, Ints
from offbeat.core.compiled import kernel
from offbeat.core.errors import InputError
from offbeat.detectors.base import Detector

VALUES_PER_BATCH = 1_000_000


class WindowDetector(Detector):
    """A detector that judges each window alone. A row's score is the mean over the windows that hold it.

    A subclass writes `_fit`, which sets `window_` and perhaps `stride_`, and `score_windows`.

    Examples:
        >>> class Range(WindowDetector):
        ...     def _fit(self, history):
        ...         self.window_ = 2
        ...
        ...     def score_windows(self, windows):
        ...         return np.ptp(windows, axis=1).max(axis=1)
        >>> Range().scan([0, 0, 0, 4, 4]).tolist()
        [0.0, 0.0, 2.0, 2.0, 0.0]
    """

    window_: int
    stride_: int = 1

    @abstractmethod
    def score_windows(self, windows: Floats) -> Floats:
        """From raw values shaped (count, window, channels) to a score for each window, shaped (count,).

        A detector that knows where in a window the fault lies may give (count, window) instead.
        """

    def _score(self, x: Floats) -> Floats:
        grid = Grid(x, self.window_, self.stride_)
        rows = RowMeans(grid)
        for starts, scores in grid.scored(self.score_windows, grid.starts):
            rows.add(starts, scores)
        return rows.means()[:, 0]


class Grid:
    """A series' windows: one every `stride` rows, and one at its end. A short series is mirrored."""

    def __init__(self, x: Floats, window: int, stride: int) -> None:
        if not 1 <= stride <= window:
            raise InputError(f"The stride must be from 1 to the window ({window}), not {stride}.")
        self.rows, self.window = len(x), window
        self.values = x if len(x) >= window else np.pad(x, ((0, window - len(x)), (0, 0)), "reflect")
        self.every = sliding_window_view(self.values, window, axis=0).transpose(0, 2, 1)
        """A view of the window at each row: (starts, window, channels)."""
        last = len(self.every) - 1
        self.starts = np.minimum(np.arange(0, last + stride, stride), last)

    def scored(self, score: Callable[[Floats], Any], starts: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Batches of `starts`, with what `score` says of their windows, shaped (count, 1 or window)."""
        size = max(1, VALUES_PER_BATCH // self.every[0].size)
        for first in range(0, len(starts), size):
            batch = starts[first : first + size]
            scores = np.asarray(score(self.every[batch]), dtype=np.float64)
            if scores.shape not in ((len(batch),), (len(batch), 1), (len(batch), self.window)):
                raise InputError(
                    f"score_windows gave {scores.shape} for {len(batch)} windows; give one each."
                )
            if not np.isfinite(scores).all():
                raise InputError("score_windows gave NaN or infinity; it must give finite scores.")
            progress.report(first + len(batch), len(starts), "Scoring")
            yield batch, scores.reshape(len(batch), -1)


class RowMeans:
    """For each row of a grid's series, the mean of what its windows say of it, in one or more columns."""

    def __init__(self, grid: Grid, columns: int = 1) -> None:
        self._grid = grid
        self._totals, self._counts = np.zeros((len(grid.values), columns)), np.zeros(len(grid.values))

    def add(self, starts: Ints, scores: NDArray[Any]) -> None:
        """Take scores shaped (windows, 1 or window, ...)."""
        shaped = np.ascontiguousarray(scores, np.float64).reshape(*scores.shape[:2], self._totals.shape[1])
        _add_windows(self._totals, self._counts, starts, shaped, self._grid.window)

    def means(self) -> Floats:
        return (self._totals / self._counts[:, None])[: self._grid.rows]


@kernel
def _add_windows(totals: Floats, counts: Floats, starts: Ints, scores: Floats, window: int) -> None:
    step = 1 if scores.shape[1] > 1 else 0
    for index, start in enumerate(starts):
        for offset in range(window):
            counts[start + offset] += 1
            for column in range(totals.shape[1]):
                totals[start + offset, column] += scores[index, offset * step, column]
