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
from offbeat.core.files import refusing_addresses
from offbeat.core.phrases import listed
from offbeat.io import read_each
from offbeat.io.prometheus import Prometheus, is_response

STDIN = "-"
_TEXTS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (
    *(text + packing for text in _TEXTS for packing in ("", ".gz", ".bz2", ".xz", ".zip")),
    *(".parquet", ".arrow", ".feather", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
_NO_DATA = re.compile(r"[/\\](~\$[^/\\]*|_[A-Za-z_]+)$|\.(png|jpe?g|svg|pdf|md|py|pyc|ipynb|model|state)$")
_LAKES = {
    "_delta_log": ("a Delta Lake", "the deltalake package"),
    "metadata/*.metadata.json": ("an Iceberg", "pyiceberg"),
    ".hoodie": ("a Hudi", "the hudi package"),
}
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
    inputs, seen, others = Inputs(), set[str](), dict[str, str]()
    for name in dict.fromkeys(map(os.path.expanduser, map(refusing_addresses, data))):
        found = _expand(name, others)
        if why := None if found == [name] else _lake_among(found):
            found = []
        if not found:
            inputs.empty[name] = (
                why or "No CSV, JSON, Parquet or workbook file is there; check the folder or pattern."
            )
        inputs.files[name] = []
        for path in found:
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                inputs.files[name].append(path)
    for why in dict.fromkeys(others.values()):
        if paths := [path for path in others if others[path] == why and os.path.realpath(path) not in seen]:
            inputs.notes.append(
                f"Left out {listed(Path(path).name for path in paths)} ({why}); name one to read it."
            )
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


def _lake_among(paths: list[str]) -> str | None:
    """Such a table keeps the files of deleted rows and old versions, and only its log tells which count."""
    for folder in {folder for own in {Path(path).parent for path in paths} for folder in (own, *own.parents)}:
        for mark, (kind, reader) in _LAKES.items():
            if glob.glob(mark, root_dir=folder):  # noqa: PTH207
                return (
                    f"{folder} is {kind} table, whose files hold removed rows too; read it with {reader}, "
                    "and pass offbeat.detect the table, or save that as Parquet."
                )
    return None


def _expand(place: str, others: dict[str, str]) -> list[str]:
    if place == STDIN:
        return [place]
    if os.path.isdir(place):  # noqa: PTH112 (Path raises for a name that is too long or not permitted)
        inside = glob.glob(f"{glob.escape(place.rstrip('/'))}/**/*", recursive=True)  # noqa: PTH207
        found: list[str] = []
        for path in sorted(inside):
            # Excel keeps a lock file, ~$name.xlsx, beside an open workbook, and Spark leaves _SUCCESS.
            if Path(path).is_dir() or _NO_DATA.search(path):
                continue
            if not path.lower().endswith(TABLE_SUFFIXES):
                others[path] = "not named as a table is"
            elif _is_other_json(path):
                others[path] = "JSON, but not a table"
            else:
                found.append(path)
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
