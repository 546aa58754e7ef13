"""Evaluating a table that some tool wrote."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from offbeat import io, metrics
from offbeat.core.arrays import Bools, Floats
from offbeat.core.errors import InputError
from offbeat.io.files.formats import load
from offbeat.io.tables import names
from offbeat.io.times.timeline import find_timeline
from offbeat.metrics.sweep import Sweep
from offbeat.metrics.volume import DEFAULT_WINDOW, OFFICIAL_THRESHOLDS

# Tools call their own verdict `anomaly` or `outlier`, so these names outrank the other names of labels.
_TRUTH = (["label"], ["labels"], ["ground", "truth"], ["truth"], ["y", "true"])
_PREDICTION_WORDS = {"pred", "preds", "prediction", "predictions", "predicted"}
_SCORE_WORDS = {"score", "scores"}


class Evaluation(NamedTuple):
    """The metrics, and every guess that led to them."""

    metrics: dict[str, float]
    notes: list[str]


def evaluate_file(
    path: str,
    *,
    score: str | None = None,
    label: str | None = None,
    prediction: str | None = None,
    labels_from: str | None = None,
    threshold: float | None = None,
    window: int | None = None,
    period_of: str | None = None,
    every_threshold: bool = False,
    sweep: Sweep = "levels",
    skip_missing: bool = False,
) -> Evaluation:
    """Score a table's columns against its labels, or those of `labels_from`, in the table's own row order."""
    if window is not None and period_of is not None:
        raise InputError("--window and --period-of both set the window; give one of them.")
    if threshold is not None and (prediction is not None or np.isnan(threshold)):
        raise InputError("Give either --prediction with a column, or --threshold with a number.")
    notes: list[str] = []
    output = _Columns(path, notes)
    truth = _Columns(labels_from, notes) if labels_from else output
    cycle = truth.take(period_of, "period") if period_of else None
    labels = truth.take(label or truth.guess_label(is_apart=truth is not output), "labels")
    scores = output.take(score, "scores") if score else None
    if prediction is None and threshold is None:
        prediction = output.only(output.is_prediction, "--prediction")
    flags = output.take(prediction, "predictions") if prediction else None
    if scores is None and (score := output.guess_score(needed=flags is None)):
        scores = output.take(score, "scores")

    given = [column for column in (scores, flags) if column is not None]
    if len(given[0]) != len(labels):
        raise InputError(
            f"{path} has {len(given[0]):,} rows, but the labels have {len(labels):,}; align them."
        )
    if truth is not output:
        _check_order(output, truth)
    keep = ~np.isnan([labels, *given]).any(axis=0)
    if missing := int(np.count_nonzero(~keep)):
        if not skip_missing:
            raise InputError(
                f"{missing:,} of {len(labels):,} rows lack a label, score or prediction, the first being row "
                f"{np.argmin(keep)}; fill them, or give --skip-missing to leave them out."
            )
        lost = np.count_nonzero(labels[~keep] == 1)
        notes.append(f"Left out {missing:,} rows with a missing value, {lost:,} of them labelled anomalous.")
    if scores is not None and threshold is not None:
        flags = (scores > threshold).astype(np.float64)
    if cycle is not None:
        window = metrics.period(cycle[np.isfinite(cycle)])
        notes.append(f"The window is {window}, the benchmark's period of {period_of}.")
    elif window is None:
        window = DEFAULT_WINDOW
        if scores is not None:
            notes.append(f"The window is {window} rows; set it with --window or --period-of.")
    panel = metrics.evaluate(
        labels[keep],
        None if scores is None else scores[keep],
        window,
        predictions=None if flags is None else flags[keep],
        thresholds=None if every_threshold else OFFICIAL_THRESHOLDS,
        sweep=sweep,
    )
    return Evaluation(panel, notes)


def _check_order(output: "_Columns", truth: "_Columns") -> None:
    """The order of the times is compared, not the times, which another tool may have put in another zone."""
    ours, theirs = output.rising(), truth.rising()
    if ours is not None and theirs is not None and np.count_nonzero(ours != theirs) > len(ours) / 4:
        raise InputError(
            f"The times of {output.path} and {truth.path} are in different orders; sort both alike."
        )


class _Columns:
    """A table's numeric columns, each of which can be taken for one role."""

    def __init__(self, path: str, notes: list[str]) -> None:
        self.path, self.notes = path, notes
        self.table = load(path)
        self.free = io.read_columns(self.table)
        notes += [f"{path}: {note}" for note in self.table.notes]
        self.listing = ", ".join(list(self.free)[:12]) or "none"

    def take(self, wanted: str, role: str) -> Floats:
        alike = (
            [wanted] if wanted in self.free else [n for n in self.free if n.casefold() == wanted.casefold()]
        )
        if len(alike) != 1:
            raise self._refusal(f"has no column {wanted!r} to use for the {role}")
        self.notes.append(f"Column {alike[0]!r} gives the {role}.")
        return self.free.pop(alike[0])

    def rising(self) -> Bools | None:
        """Whether each row is later than the one before, if the table has times."""
        try:
            timeline = find_timeline(self.table, None, set(), [])
        except InputError:  # the metrics need no times, so unreadable ones are no fault
            return None
        return timeline.values[1:] > timeline.values[:-1] if timeline else None

    def only(self, fits: Callable[[str], bool], option: str) -> str | None:
        found = [name for name in self.free if fits(name)]
        if len(found) > 1:
            raise self._refusal(f"has several columns that could be meant, so name one with {option}")
        return found[0] if found else None

    def guess_label(self, is_apart: bool) -> str:
        name = self.only(lambda n: names.words(n) in _TRUTH, "--label") or self.only(
            names.is_label, "--label"
        )
        if name is None and len(self.table.columns) == 1 and self.free and is_apart:
            name = next(iter(self.free))
        if name is None:
            raise self._refusal("has no column that looks like labels, so give --label or --labels-from")
        return name

    def is_prediction(self, name: str) -> bool:
        # A forecast is called a prediction too.
        values = self.free[name]
        return not _PREDICTION_WORDS.isdisjoint(names.words(name)) and bool(
            np.isin(values[~np.isnan(values)], (0, 1)).all()
        )

    def guess_score(self, needed: bool) -> str | None:
        name = self.only(lambda n: not _SCORE_WORDS.isdisjoint(names.words(n)), "--score")
        if name is None and needed:
            others = (names.is_counter, names.is_time, names.is_label)
            name = self.only(lambda n: not any(fits(n) for fits in others), "--score")
            if name is None:
                raise self._refusal("has no column that looks like scores, so give --score or --prediction")
        return name

    def _refusal(self, what: str) -> InputError:
        return InputError(f"{self.path} {what}; its numeric columns are: {self.listing}.")
