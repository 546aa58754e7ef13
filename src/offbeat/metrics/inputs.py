"""Checks of what the metrics are given."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offbeat.core.arrays import Bools, Floats, Ints, runs
from offbeat.core.errors import InputError


def as_flags(values: ArrayLike, what: str, length: int | None = None) -> Bools:
    """One 0 or 1 per row, as booleans."""
    column = _column(values, what, length)
    if column.dtype == np.bool_:
        return np.ascontiguousarray(column)
    flags = column == 1
    if np.count_nonzero(flags) != np.count_nonzero(column):
        row = int(np.argmax(~flags & (column != 0)))
        raise InputError(f"The {what} must be 0 (normal) or 1 (anomalous), but row {row} has {column[row]}.")
    return flags


def as_labels(values: ArrayLike) -> Bools:
    """Flags that hold both classes."""
    labels = as_flags(values, "labels")
    if not labels.any() or labels.all():
        absent = "normal" if labels[0] else "anomalous"
        raise InputError(
            f"No row is labelled {absent}, so the metrics are undefined; they need both classes."
        )
    return labels


def events_of(labels: Bools) -> tuple[Ints, Ints]:
    """The events' starts and exclusive stops, laid out as the kernels expect."""
    starts, stops = runs(labels)
    return starts.copy(), stops.copy()


def as_scores(values: ArrayLike, length: int) -> Floats:
    """One finite number per row."""
    scores = np.ascontiguousarray(_column(values, "scores", length), dtype=np.float64)
    finite = np.isfinite(scores)
    if not finite.all():
        raise InputError(
            f"{length - np.count_nonzero(finite)} of the scores are missing or infinite, the first at row "
            f"{np.argmin(finite)}; fill them, or drop those rows from the labels too."
        )
    return scores


def as_count(value: int, what: str, least: int, most: int) -> int:
    """A whole number within limits."""
    if not isinstance(value, Integral) or not least <= value <= most:
        raise InputError(f"The {what} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def _column(values: ArrayLike, what: str, length: int | None) -> NDArray[np.generic]:
    try:
        column = np.asarray(values)
        if column.dtype.kind not in "biuf":
            column = column.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be numbers, one per row.") from None
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or column.size == 0:
        raise InputError(f"The {what} must be one number per row, not an array shaped {column.shape}.")
    if length is not None and len(column) != length:
        raise InputError(f"There are {length} labels but {len(column)} {what}; give one of each per row.")
    return column
