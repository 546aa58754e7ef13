"""A program with one function, `score(train, test)`, as a detector. The program never runs unconfined."""

import hashlib
import os
import threading
from itertools import pairwise

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.sandbox import Limits, ProgramError, Sandbox, read_program
from offbeat.detectors.base import Detector

_FOLDS = 4
_LEAST_ROWS_TO_FOLD = 16
_ADVICE = {"Timeout": "allow more with --set seconds=N", "MemoryError": "allow more with --set gigabytes=N"}
_last_used = threading.local()


class Confined(Detector):
    """Runs a file such as the one that `offbeat discover` finds, with no network, files or environment.

    The program learns anew at every call, so the state is the history. A search only ever tries it on rows
    that it did not learn from, and `scan` keeps to that: it scores each quarter of the normal part from the
    other three.
    """

    def __init__(self, path: str | os.PathLike[str], seconds: float = 600, gigabytes: float = 4) -> None:
        self.path = os.fspath(path)
        self.seconds = seconds
        self.gigabytes = gigabytes
        self.source = read_program(path)
        self._limits = Limits(seconds, gigabytes)

    @property
    def digest(self) -> str:
        """Tells one program from another, where the program itself must not be stored."""
        return hashlib.sha256(self.source.encode()).hexdigest()

    def _fit(self, history: Floats) -> None:
        self.history_ = history.copy()

    def _score(self, x: Floats) -> Floats:
        return self._run(self.history_, x)

    def _scan(self, x: Floats, normal: int) -> Floats:
        known = x[: normal or None]
        self.fit(known)
        if len(known) < _LEAST_ROWS_TO_FOLD:
            return self._score(x)
        edges = np.linspace(0, len(known), _FOLDS + 1).astype(int)
        parts = [
            self._run(np.delete(known, slice(*fold), 0), known[slice(*fold)]) for fold in pairwise(edges)
        ]
        return np.concatenate(parts + ([self._score(x[len(known) :])] if len(known) < len(x) else []))

    def _run(self, train: Floats, test: Floats) -> Floats:
        # Starting takes a tenth of a second, so a process serves on while most of its time is left.
        box: Sandbox | None = getattr(_last_used, "box", None)
        is_same = box and (box.program, box.limits) == (self.source, self._limits)
        if not (box and is_same and box.is_open and box.seconds < self.seconds / 10):
            box = _last_used.box = Sandbox(self.source, self._limits)
        try:
            return box.score(train, test)
        except ProgramError as error:
            detail = f"{error}, {error.message}" if error.message else error
            advice = _ADVICE.get(error.type, "mend it, or choose another detector")
            if "\ndef score" not in f"\n{self.source}" and "class " in self.source:
                advice = f"for a class that you trust, give {self.path}:ClassName"
            raise InputError(f"The program {self.path} failed ({detail}); {advice}.") from None
