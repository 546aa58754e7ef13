"""The record of a search: JSON lines that are only ever added to. It holds no value of the user's data."""

import ast
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from offbeat.core.errors import InputError
from offbeat.core.files import lock
from offbeat.core.sandbox import Limits, failures, parsed

FORMAT = 2
"""It adds `improves` and `real`. The paper's search has neither, and is still written as format 1."""
NO_PROGRAM = {
    "NoCode": "the reply held no program",
    "CutOff": "the reply was cut off at its token limit",
    "Refused": "the model declined to answer",
}
_LONGEST_IDEA = 120
_SETUP = {"data", "series", "channels", "train_rows", "test_rows", "limits"}


@dataclass(frozen=True)
class Try:
    program: str
    score: float | None = None
    """Mean VUS-PR, or None after an error."""
    error: str | None = None
    line: int | None = None
    seconds: float = 0
    """The program's own."""
    model: str | None = None
    model_seconds: float = 0
    tokens: int = 0
    number: int = 0
    """The seed program is 0."""
    real: float | None = None
    """Mean VUS-PR on the user's labelled incidents, if there are any. It is half of the score."""

    @property
    def idea(self) -> str:
        """The first line of the program's docstring."""
        return (ast.get_docstring(parsed(self.program)) or "").partition("\n")[0][:_LONGEST_IDEA]

    @property
    def outcome(self) -> str:
        if self.error is None:
            return f"score {self.score:.4f}" + ("" if self.real is None else f" (real {self.real:.4f})")
        return failures.describe(self.error, self.line, (failures.MEANINGS | NO_PROGRAM).get(self.error, ""))


def best(tries: Sequence[Try]) -> Try | None:
    """The highest score overall, and of equals the first."""
    return max((one for one in tries if one.score is not None), key=lambda one: one.score or 0, default=None)


class Ledger:
    """`setup` and `tries` are as of the last read or write. Several processes may add to one file."""

    setup: dict[str, Any]
    limits: Limits
    tries: list[Try]
    reports: list[dict[str, Any]]

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parse(path.read_bytes())

    @staticmethod
    def first_lines(setup: dict[str, Any], seed: Try) -> str:
        format = FORMAT if "improves" in setup else 1
        return _line({"record": "search", "format": format} | setup) + _line(_record(seed))

    def add(self, attempt: Try) -> Try:
        """Give the try the next number, and write it."""
        with self._locked() as file:
            attempt = replace(attempt, number=len(self.tries))
            _append(file, _record(attempt))
        self.tries.append(attempt)
        return attempt

    def add_report(self, report: dict[str, Any]) -> None:
        with self._locked() as file:
            _append(file, {"record": "report"} | report)
        self.reports.append(report)

    def _locked(self) -> BinaryIO:
        file = self.path.open("a+b")
        try:
            lock(file)
            file.seek(0)
            text = file.read()
            self._parse(text)
        except BaseException:
            file.close()
            raise
        if not text.endswith(b"\n"):
            file.write(b"\n")
        return file

    def _parse(self, text: bytes) -> None:
        records: dict[str, list[dict[str, Any]]] = {"search": [], "try": [], "report": []}
        try:
            for line in text.splitlines():
                try:
                    record = json.loads(line)
                except ValueError:  # cut short by a kill; a lost try would show in the numbers
                    continue
                if record["record"] == "search" and record["format"] > FORMAT:
                    raise InputError(f"{self.path} was written by a newer offbeat; upgrade to open it.")
                records[record.pop("record")].append(record)
            (self.setup,), self.reports = records["search"], records["report"]
            self.tries = [Try(**record) for record in records["try"]]
            self.limits = Limits(**self.setup["limits"])
            if not self._is_sound():
                raise ValueError
        except InputError:
            raise
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"{self.path} is damaged or is not a ledger; restore it, or start anew."
            ) from None

    def _is_sound(self) -> bool:
        """An agent works beside the file, and may have edited it."""
        kinds = Try.__annotations__ | dict.fromkeys(["seconds", "model_seconds"], int | float)
        kinds["score"] = kinds["real"] = int | float | None
        return (
            self.setup.keys() >= _SETUP
            and self.tries[0].score is not None
            and all("winner" in report for report in self.reports)
            and all(
                one.number == number
                and all(isinstance(getattr(one, name), kind) for name, kind in kinds.items())
                and (one.error is not None if one.score is None else 0 <= one.score <= 1)
                for number, one in enumerate(self.tries)
            )
        )


def _record(attempt: Try) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(attempt).items() if (name, value) != ("real", None)}
    return {"record": "try"} | fields


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record) + "\n"


def _append(file: BinaryIO, record: dict[str, Any]) -> None:
    file.write(_line(record).encode())
    file.flush()
    os.fsync(file.fileno())
