"""A program with one function, `score(train, test)`, as a detector. The program never runs unconfined."""

import hashlib
import os
import threading
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.evidence import Evidence
from offbeat.core.sandbox import Limits, ProgramError, Sandbox, read_program, takes_default
from offbeat.detectors.base import Detector

_FOLDS = 4
_LEAST_ROWS_TO_FOLD = 16
_ADVICE = {"Timeout": "allow more with --set seconds=N", "MemoryError": "allow more with --set gigabytes=N"}
_last_used = threading.local()


class Confined(Detector):
    """Runs a file such as the one that `offbeat discover` finds, with no network, files or environment.

    The program learns anew at every call, so the state is the history. A search only ever tries it on rows
    that it did not learn from, and `scan` keeps to that: it scores each quarter of the normal part from the
    other three. A program with `score(train, test, default)` also gets what the default detector says of the
    same rows in the same call, and the default's channel scores and expected values are passed on.
    """

    def __init__(self, path: str | os.PathLike[str], seconds: float = 600, gigabytes: float = 4) -> None:
        from offbeat.detectors.registry import detector  # which imports this module

        self.path = os.fspath(path)
        self.seconds = seconds
        self.gigabytes = gigabytes
        self.source = read_program(path)
        self._limits = Limits(seconds, gigabytes)
        self.default = detector() if takes_default(self.source) else None
        self.min_rows = (self.default or self).min_rows  # type: ignore[misc]

    @property
    def digest(self) -> str:
        """Tells one program from another, where the program itself must not be stored."""
        return hashlib.sha256(self.source.encode()).hexdigest()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        return self.fit(state["history_"])

    def _fit(self, history: Floats) -> None:
        self.history_ = history.copy()
        if self.default:
            self.default.fit(history)

    def _score(self, x: Floats) -> Floats:
        return self._explain(x).scores

    def _explain(self, x: Floats) -> Evidence:
        return self._in_parts(x, [0, len(x)], 0, self.default.explain(x) if self.default else None)

    def _scan(self, x: Floats, normal: int) -> Floats:
        return self._explain_scan(x, normal).scores

    def _explain_scan(self, x: Floats, normal: int) -> Evidence:
        default, known = self.default.explain_scan(x, normal) if self.default else None, normal or len(x)
        self.fit(x[:known])
        if known < _LEAST_ROWS_TO_FOLD:
            return self._in_parts(x, [0, len(x)], 0, default)
        edges = {*np.linspace(0, known, _FOLDS + 1).astype(int).tolist(), len(x)}
        return self._in_parts(x, sorted(edges), known, default)

    def _in_parts(self, x: Floats, edges: list[int], known: int, default: Evidence | None) -> Evidence:
        """The first `known` rows of `x` are the history, so a part of them is scored from the rest."""
        parts = []
        for start, stop in pairwise(edges):
            train = np.delete(self.history_, slice(start, stop), 0) if start < known else self.history_
            parts.append(self._run(train, x[start:stop], default.scores[start:stop] if default else None))
        scores = np.concatenate(parts)
        return replace(default, scores=scores, held_out=None) if default else Evidence(scores)

    def _run(self, train: Floats, test: Floats, default: Floats | None) -> Floats:
        # Starting takes a tenth of a second, so a process serves on while most of its time is left.
        box: Sandbox | None = getattr(_last_used, "box", None)
        is_same = box and (box.program, box.limits) == (self.source, self._limits)
        if not (box and is_same and box.is_open and box.seconds < self.seconds / 10):
            box = _last_used.box = Sandbox(self.source, self._limits)
        try:
            return box.score(train, test, default)
        except ProgramError as error:
            detail = f"{error}, {error.message}" if error.message else error
            advice = _ADVICE.get(error.type, "mend it, or choose another detector")
            if "\ndef score" not in f"\n{self.source}" and "class " in self.source:
                advice = f"for a class that you trust, give {self.path}:ClassName"
            raise InputError(f"The program {self.path} failed ({detail}); {advice}.") from None
