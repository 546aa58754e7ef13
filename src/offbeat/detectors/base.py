"""The interface that every detector has."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offbeat.core.arrays import Floats, finite_matrix
from offbeat.core.errors import InputError, NotFittedError
from offbeat.core.evidence import Evidence
from offbeat.detectors.trailing import Rescoring, Trailing


class Detector(ABC):
    """Turns finite arrays into one score per row; higher is more anomalous.

    A subclass writes `_fit` and `_score`, which get checked arrays shaped (rows, channels). Its constructor
    only stores parameters. What it learns goes into attributes that end in `_` and hold arrays or numbers.

    Examples:
        >>> class Distance(Detector):
        ...     def _fit(self, history):
        ...         self.centre_ = history.mean(axis=0)
        ...
        ...     def _score(self, x):
        ...         return np.abs(x - self.centre_).max(axis=1)
        >>> Distance().fit([1, 2, 3]).score([2, 9]).tolist()
        [0.0, 7.0]
        >>> Distance().scan([1, 2, 3, 9], normal=3).tolist()
        [1.0, 0.0, 1.0, 7.0]
    """

    min_rows: ClassVar[int] = 2
    """The shortest history that it can learn from."""
    channel_count_: int

    @abstractmethod
    def _fit(self, history: Floats) -> None: ...

    @abstractmethod
    def _score(self, x: Floats) -> Floats: ...

    def _explain(self, x: Floats) -> Evidence:
        return Evidence(self._score(x))

    def _scan(self, x: Floats, normal: int) -> Floats:
        return self.fit(x[: normal or None])._score(x)

    def _explain_scan(self, x: Floats, normal: int) -> Evidence:
        if (type(self).scan, type(self)._scan) != (Detector.scan, Detector._scan):  # it has a scan of its own
            return Evidence(self.scan(x, normal))
        return self.fit(x[: normal or None])._explain(x)

    def fit(self, history: ArrayLike) -> Self:
        """Learn what is normal.

        Args:
            history: Finite numbers, shaped (rows,) or (rows, channels).

        Returns:
            The detector itself.
        """
        rows = finite_matrix(history)
        self._require_rows(len(rows))
        self._fit(rows)
        self.channel_count_ = rows.shape[1]
        return self

    def score(self, x: ArrayLike) -> Floats:
        """Score new rows, from the history and from nearby rows only.

        Args:
            x: Rows with the history's channels.

        Returns:
            A score for each row.
        """
        return self._score(self._like_history(x))

    def explain(self, x: ArrayLike) -> Evidence:
        """Take the argument of `score`, and return the scores as `Evidence`."""
        return self._explain(self._like_history(x))

    def scan(self, x: ArrayLike, normal: int = 0) -> Floats:
        """Look back over a whole series whose first `normal` rows are believed normal.

        Args:
            x: Finite numbers, shaped (rows,) or (rows, channels).
            normal: How many of the first rows are believed normal, perhaps none.

        Returns:
            A score for each row.
        """
        return self._scan(self._with_prefix(x, normal), int(normal))

    def explain_scan(self, x: ArrayLike, normal: int = 0) -> Evidence:
        """Take the arguments of `scan`, and return the scores as `Evidence`."""
        return self._explain_scan(self._with_prefix(x, normal), int(normal))

    def trailing(self, history: Floats, calibration: Floats | None = None) -> Trailing:
        """A scorer of the rows that follow `history`, each from the rows before it alone.

        `calibration` is that of an earlier such scorer, and saves working it out again.
        """
        self._require_fit()
        return Rescoring(self, history, calibration)

    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def state(self) -> dict[str, NDArray[Any]]:
        """What `fit` learned, as arrays that save without pickle."""
        self._require_fit()
        return {name: np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        """Take back a `state`, in place of `fit`."""
        for name, value in state.items():
            setattr(self, name, value.item() if value.ndim == 0 else value)
        return self

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters().items())
        return f"{type(self).__name__}({arguments})"

    def _require_fit(self) -> None:
        if not hasattr(self, "channel_count_"):
            raise NotFittedError("This detector has no history yet; call fit(history) first, or use scan.")

    def _require_rows(self, rows: int) -> None:
        if rows < self.min_rows:
            raise InputError(f"Too few rows to learn what is normal ({rows}); give at least {self.min_rows}.")

    def _like_history(self, x: ArrayLike) -> Floats:
        self._require_fit()
        rows = finite_matrix(x)
        if rows.shape[1] != self.channel_count_:
            raise InputError(
                f"The history had {self.channel_count_} channels and these rows have {rows.shape[1]}; "
                "give the same channels in the same order."
            )
        return rows

    def _with_prefix(self, x: ArrayLike, normal: int) -> Floats:
        rows = finite_matrix(x)
        if not isinstance(normal, Integral) or not 0 <= normal <= len(rows):
            raise InputError(f"`normal` must be a count of rows from 0 to {len(rows)}, not {normal!r}.")
        self._require_rows(normal or len(rows))
        return rows
