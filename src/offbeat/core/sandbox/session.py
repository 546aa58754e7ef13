"""The parent's side of a confined program. Nothing that comes back is trusted."""

import ast
import json
import os
import signal
import time
import warnings
import weakref
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.files import expanded
from offbeat.core.sandbox import launch
from offbeat.core.sandbox.failures import ProgramError

MOST_PROGRAM_BYTES = 200_000
_MOST_REPLY_BYTES = 4096


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    """On the clock, over all of a sandbox's calls."""
    gigabytes: float = 4
    """Of address space, with Python, NumPy and the data."""

    def __post_init__(self) -> None:
        for name, least in ("seconds", 0.01), ("gigabytes", 0.25):
            if not isinstance(value := getattr(self, name), Real) or not least <= float(value) <= 1e6:
                raise InputError(f"The limit in {name} must be from {least} to a million, not {value!r}.")


def read_program(path: str | os.PathLike[str]) -> str:
    try:
        with expanded(path).open(encoding="utf-8-sig", errors="replace") as file:
            source = file.read(MOST_PROGRAM_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the program {path} ({error.strerror}); check the path.") from None
    if len(source) > MOST_PROGRAM_BYTES:
        raise InputError(f"{path} is over {MOST_PROGRAM_BYTES // 1000} kB; give a short Python program.")
    return source


def parsed(program: str) -> ast.Module:
    """Its syntax tree, which is empty if it has none. Nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(program)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def takes_default(program: str) -> bool:
    """Whether its `score` requires a third argument, which is for the default detector's scores."""
    required = [
        len(node.args.posonlyargs + node.args.args) - len(node.args.defaults)
        for node in parsed(program).body
        if isinstance(node, ast.FunctionDef) and node.name == "score"
    ]
    return required[-1:] == [3]


class Sandbox:
    """One program in one confined process, which is frozen between calls and ends at the first failure.

    It belongs to the thread that made it, and dies with that thread.
    """

    def __init__(self, program: str, limits: Limits, methods: tuple[str, ...] = launch.METHODS) -> None:
        self.program = program
        self.limits = limits
        self.seconds = 0.0
        """How long its calls have taken."""
        self._owner = os.getpid()
        self._process = launch.start(limits.seconds, int(limits.gigabytes * 2**30), methods)
        self.close = weakref.finalize(self, _stop, self._process, self._owner)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    def score(self, train: Floats, test: Floats, default: Floats | None = None) -> Floats:
        """The program's finite score for each row of `test`, or a ProgramError."""
        arrays = [train, test] if default is None else [train, test, default]
        began = time.monotonic()
        try:
            try:
                with launch.killed_after(self._process, self.limits.seconds - self.seconds):
                    launch.send(self._process, signal.SIGCONT)
                    scores = self._exchange(arrays)
                    launch.send(self._process, signal.SIGSTOP)
            finally:
                self.seconds += time.monotonic() - began
            if self.seconds >= self.limits.seconds:
                raise ProgramError("Timeout")
            if scores is None:
                raise ProgramError("Crash")
            if not np.isfinite(scores).all():
                raise ProgramError("NotFinite")
        except BaseException:
            self.close()
            raise
        return scores

    def _exchange(self, arrays: list[Floats]) -> Floats | None:
        """None if the process died or spoke nonsense."""
        requests, replies = self._process.stdin, self._process.stderr
        assert requests and replies
        try:
            request = {"program": self.program, "shapes": [array.shape for array in arrays]}
            requests.write(json.dumps(request).encode() + b"\n")
            for array in arrays:
                requests.write(np.ascontiguousarray(array, np.float64).data)
            requests.flush()
        except BrokenPipeError:
            pass  # it may have said why before it left
        try:
            reply = json.loads(replies.readline(_MOST_REPLY_BYTES))
        except (ValueError, RecursionError):
            return None
        if not isinstance(reply, dict):
            return None
        if reply:
            line = reply.get("line")
            is_a_line = type(line) is int and 1 <= line <= self.program.count("\n") + 1
            raise ProgramError(
                str(reply.get("error")), line if is_a_line else None, str(reply.get("message", ""))
            )
        scores = np.empty(len(arrays[1]))
        return scores if replies.readinto(scores) == scores.nbytes else None  # type: ignore[attr-defined]


def require_confinement() -> None:
    """Raise a ConfinementError now, if one is to come."""
    Sandbox("", Limits()).close()


def _stop(process: launch.Process, owner: int) -> None:
    if os.getpid() == owner:  # not a fork's copy
        launch.stop(process)
