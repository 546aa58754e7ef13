"""Other people's models, as detectors."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError
from offbeat.detectors.base import Detector
from offbeat.detectors.windowed import Grid, RowMeans, WindowDetector

_VALUES_PER_WINDOW = 100


class Adapter(Detector):
    """Wraps an object with `fit(history)` and `score(x)`, which take arrays shaped (rows, channels).

    A foreign model cannot be saved without pickle, so the state is the history, and `restore` fits again.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def _fit(self, history: Floats) -> None:
        self.history_ = history.copy()
        self._fitted = copy.deepcopy(self.model)
        with self._blaming_the_model():
            self._fitted.fit(history.copy())

    def _score(self, x: Floats) -> Floats:
        with self._blaming_the_model():
            return self._checked(self._fitted.score(x.copy()), len(x))

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        return self.fit(state["history_"])

    @staticmethod
    def _checked(result: Any, count: int) -> Floats:
        scores = np.asarray(result, dtype=np.float64)
        if scores.shape not in ((count,), (count, 1)):
            raise ValueError(f"it gave scores shaped {scores.shape} for {count} rows")
        if not np.isfinite(scores).all():
            raise ValueError("it gave scores that are NaN or infinite")
        return scores.ravel()

    @contextmanager
    def _blaming_the_model(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            name, kind = type(self.model).__name__, type(error).__name__
            raise InputError(f"The model {name} failed ({kind}: {error}); check its parameters.") from error


class SlidingWindow(WindowDetector, Adapter):
    """Runs a PyOD or scikit-learn outlier model on standardised, flattened windows.

    A row's score is the mean over the windows that hold it. By default a window has about 100 values over
    all channels, and at most a quarter of the history's rows. The model learns from a seeded sample of at
    most `max_windows`. It does poorly where the window is far from the anomalies' own length.

    >>> from sklearn.neighbors import LocalOutlierFactor
    >>> x = np.sin(np.arange(600) / 5) + 3 * (np.arange(600) == 500)
    >>> int(SlidingWindow(LocalOutlierFactor(), window=8).scan(x, normal=400).argmax())
    500
    """

    centre_: Floats
    scale_: Floats
    sample_: Ints

    def __init__(self, model: Any, window: int | None = None, max_windows: int = 20_000) -> None:
        self.model = model
        self.window = window
        self.max_windows = max_windows

    @staticmethod
    def suits(kind: type) -> bool:
        """Whether a class has one of the methods that this adapter can score with."""
        return any(hasattr(kind, name) for name in ("decision_function", "score_samples", "transform"))

    def _fit(self, history: Floats) -> None:
        rows, channels = history.shape
        usual = max(1, min(_VALUES_PER_WINDOW // channels, rows // 4))
        self.window_ = usual if self.window is None else self.window
        if not isinstance(self.window_, int | np.integer) or not 1 <= self.window_ < rows:
            raise InputError(f"`window` must be a count of rows from 1 to {rows - 1}, not {self.window!r}.")
        if not isinstance(self.max_windows, int | np.integer) or self.max_windows < 2:
            raise InputError(f"`max_windows` must be a whole number from 2 up, not {self.max_windows!r}.")
        self.history_ = history.copy()
        self.centre_ = history.mean(axis=0)
        self.scale_ = np.where(np.ptp(history, axis=0) > 0, history.std(axis=0), 1)
        windows = Grid(history, self.window_, 1).every
        sample = np.random.default_rng(0).choice(len(windows), min(len(windows), self.max_windows), False)
        self.sample_ = np.sort(sample)
        self._fitted = model = copy.deepcopy(self.model)
        if getattr(model, "random_state", 0) is None:
            model.random_state = 0
        if hasattr(model, "novelty"):  # without it, LocalOutlierFactor cannot score new rows
            model.novelty = True
        with self._blaming_the_model():
            model.fit(self._vectors(windows[self.sample_]))

    def _scan(self, x: Floats, normal: int) -> Floats:
        model = self.fit(x[: normal or None])._fitted
        # Scored again, a training window would be its own nearest neighbour.
        if hasattr(model, "decision_scores_"):
            return self._row_scores(x, model.decision_scores_)
        if hasattr(model, "negative_outlier_factor_"):
            return self._row_scores(x, -model.negative_outlier_factor_)
        return self._score(x)

    def score_windows(self, windows: Floats) -> Floats:
        with self._blaming_the_model():
            return self._checked(self._ask(self._vectors(windows)), len(windows))

    def _vectors(self, windows: Floats) -> Floats:
        return ((windows - self.centre_) / self.scale_).transpose(0, 2, 1).reshape(len(windows), -1)

    def _row_scores(self, x: Floats, sample_scores: Floats) -> Floats:
        grid = Grid(x, self.window_, 1)
        rows = RowMeans(grid)
        with self._blaming_the_model():
            rows.add(self.sample_, self._checked(sample_scores, len(self.sample_))[:, None])
        for starts, scores in grid.scored(self.score_windows, np.delete(grid.starts, self.sample_)):
            rows.add(starts, scores)
        return rows.means()[:, 0]

    def _ask(self, vectors: Floats) -> Any:
        model = self._fitted
        if hasattr(model, "decision_scores_"):  # PyOD: higher is more anomalous
            return model.decision_function(vectors)
        if hasattr(model, "score_samples"):  # scikit-learn: higher is more normal
            return -model.score_samples(vectors)
        if hasattr(model, "cluster_centers_"):
            return model.transform(vectors).min(axis=1)
        raise TypeError("it has none of decision_scores_, score_samples and cluster_centers_")
