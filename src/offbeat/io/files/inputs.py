"""What the files, folders and patterns that a user names stand for."""

import glob
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offbeat.core.errors import InputError
from offbeat.core.phrases import listed
from offbeat.io import read_each
from offbeat.io.prometheus import Prometheus, is_response

STDIN = "-"
_TEXTS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (
    *(text + packing for text in _TEXTS for packing in ("", ".gz", ".bz2", ".xz", ".zip")),
    *(".parquet", ".arrow", ".feather", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
_LARGEST_SETTINGS, _FEWEST_ROWS = 2**20, 30


@dataclass(frozen=True)
class Inputs:
    """The files under each name, each only once; or else `data`."""

    files: dict[str, list[str]] = field(default_factory=dict)
    empty: dict[str, str] = field(default_factory=dict)
    """The folders and patterns that gave no file, and what to do about it."""
    notes: list[str] = field(default_factory=list)
    data: Any = None
    """An array, a table, an open file or a query."""

    @property
    def paths(self) -> list[str]:
        return [path for paths in self.files.values() for path in paths]

    @property
    def title(self) -> str:
        """What a report on them is called."""
        if not self.files:
            return self.data.query if isinstance(self.data, Prometheus) else "Incidents"
        name, *others = self.files
        first = "Standard input" if name == STDIN else Path(name).name or name
        return f"{first} and {len(others):,} more" if others else first


def find_inputs(data: Any) -> Inputs:
    """Expand a name, or a list of names. Anything else is the data itself."""
    if isinstance(data, str | os.PathLike):
        data = [data]
    elif not (
        isinstance(data, list | tuple) and data and all(map(_is_name, data)) and not _are_numbers(data)
    ):
        return Inputs(data=data)
    inputs, seen, others = Inputs(), set[str](), list[str]()
    for name in dict.fromkeys(map(os.path.expanduser, data)):
        if not (found := _expand(name, others)):
            inputs.empty[name] = (
                "No CSV, JSON, Parquet or workbook file is there; check the folder or pattern."
            )
        inputs.files[name] = []
        for path in found:
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                inputs.files[name].append(path)
    if others := [path for path in others if os.path.realpath(path) not in seen]:
        inputs.notes.append(f"Left out {listed(others, 3)} (JSON, but not a table); name one to read it.")
    return inputs


def is_plain_file(path: str) -> bool:
    """Whether another process could read it: only this one has its standard input and pipes open."""
    return path != STDIN and os.path.isfile(path) and not path.startswith(("/dev/", "/proc/"))  # noqa: PTH113


def _is_name(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _are_numbers(names: Any) -> bool:
    """A list of texts may also be a column of values."""
    return any(re.fullmatch(r"\s*[-+]?\d[-+\d.,e\s]*", str(n)) for n in names) and not any(
        map(os.path.lexists, names)
    )


def _expand(place: str, others: list[str]) -> list[str]:
    if place == STDIN:
        return [place]
    if os.path.isdir(place):  # noqa: PTH112 (Path raises for a name that is too long or not permitted)
        inside = glob.glob(f"{glob.escape(place.rstrip('/'))}/**/*", recursive=True)  # noqa: PTH207
        found: list[str] = []
        for path in sorted(path for path in inside if path.lower().endswith(TABLE_SUFFIXES)):
            # Excel keeps a lock file, ~$name.xlsx, beside a workbook that is open.
            if not Path(path).is_dir() and not Path(path).match("~$*"):
                (others if _is_other_json(path) else found).append(path)
        return found
    if os.path.lexists(place) or glob.escape(place) == place:
        return [place]
    matches = sorted(glob.glob(place, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return [path for match in matches for path in _expand(match, others)]


def _is_other_json(path: str) -> bool:
    """Settings and labels often lie beside the data: one small, whole object, with no table in it."""
    if not path.lower().endswith(".json") or not is_plain_file(path):
        return False
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_LARGEST_SETTINGS)
        if is_response(raw) or not isinstance(json.loads(raw), dict):
            return False
    except (OSError, ValueError, RecursionError):
        return False
    with suppress(InputError):
        return sum(map(len, read_each(path).values())) < _FEWEST_ROWS
    return True
