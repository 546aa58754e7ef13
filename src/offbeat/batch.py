"""The main job over several inputs: find the files, check each, and join what they gave."""

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from offbeat import pipeline
from offbeat.detectors import DEFAULT, detector
from offbeat.errors import InputError, OffbeatError
from offbeat.pipeline import Findings

STDIN = "-"
TABLE_SUFFIXES = (
    *(text + packing for text in (".csv", ".tsv") for packing in ("", ".gz", ".bz2", ".xz", ".zip")),
    *(".parquet", ".arrow", ".feather", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)


@dataclass(frozen=True)
class Inputs:
    """What the files, folders and patterns that a user named stand for."""

    paths: list[str]
    empty: dict[str, str]
    """The folders and patterns that gave no file, and what to do about it."""
    several: bool
    """Whether results carry their file's name. A folder or pattern counts, however few files it has."""


@dataclass(frozen=True, eq=False)
class Batch:
    """What the inputs gave, together and one by one."""

    findings: Findings
    """With several inputs, an id is `path` or `path:id`, and `unchecked` holds the failed files too."""
    by_input: dict[str, Findings]


def find_inputs(names: Sequence[str]) -> Inputs:
    """Expand folders and patterns. A file that is named twice is checked once."""
    paths: dict[str, str] = {}
    empty = {}
    for name in names:
        found = _expand(name)
        if not found:
            empty[name] = "No CSV, TSV, Parquet or workbook file is there; check the folder or pattern."
        for path in found:
            paths.setdefault(os.path.realpath(path), path)
    return Inputs(list(paths.values()), empty, several=list(paths.values()) != list(names) or len(names) > 1)


def _expand(name: str) -> list[str]:
    place = os.path.expanduser(name)  # noqa: PTH111 (Path raises for a name like ~notes.csv)
    if name == STDIN:
        return [name]
    if os.path.isdir(place):  # noqa: PTH112 (Path raises for a name that is too long or not permitted)
        inside = glob.glob(f"{glob.escape(place.rstrip('/'))}/**/*", recursive=True)  # noqa: PTH207
        tables = (path for path in inside if path.lower().endswith(TABLE_SUFFIXES))
        # Excel keeps a lock file, ~$name.xlsx, beside a workbook that is open.
        return sorted(path for path in tables if not Path(path).is_dir() and not Path(path).match("~$*"))
    if os.path.lexists(place) or glob.escape(place) == place:
        return [name]
    matches = sorted(glob.glob(place, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return [path for match in matches for path in _expand(match)]


def run(
    inputs: Inputs, *, jobs: int = 1, progress: Callable[[int, int, str], None] | None = None, **options: Any
) -> Batch:
    """Check every input with `pipeline.run`'s options. One that fails does not stop the others."""
    if not inputs.several:
        findings = pipeline.run(inputs.paths[0], progress=progress, **options)
        return Batch(findings, {inputs.paths[0]: findings})

    # A wrong detector or parameter is one mistake, not one per file.
    detector(options.get("detector") or DEFAULT, **(options.get("parameters") or {}))
    outcomes: dict[str, Findings | str] = {}
    for path, outcome in _attempts(inputs.paths, jobs, options):
        outcomes[path] = outcome
        if progress:
            progress(len(outcomes), len(inputs.paths), "Checking files")
    by_input = {path: found for path in inputs.paths if isinstance(found := outcomes[path], Findings)}
    failed = inputs.empty | {path: why for path in inputs.paths if isinstance(why := outcomes[path], str)}
    if not by_input:
        name, why = next(iter(failed.items()))
        others = f"None of the {len(failed)} inputs could be checked, starting with " * (len(failed) > 1)
        raise InputError(f"{others}{name}: {why}")
    return Batch(_joined(by_input, failed), by_input)


def _attempts(paths: list[str], jobs: int, options: dict[str, Any]) -> Iterator[tuple[str, Findings | str]]:
    if jobs == 1 or len(paths) < 2:
        return (_attempt(path, options) for path in paths)
    from joblib import Parallel, delayed

    # Only this process has standard input and pipes open.
    files = dict.fromkeys(path for path in paths if os.path.isfile(path) and not path.startswith("/dev/"))  # noqa: PTH113
    workers = Parallel(min(jobs, len(paths)), return_as="generator_unordered")
    here = (_attempt(path, options) for path in paths if path not in files)
    return chain(here, workers(delayed(_attempt)(path, options) for path in files))


def _attempt(path: str, options: dict[str, Any]) -> tuple[str, Findings | str]:
    try:
        return path, pipeline.run(path, **options)
    except OffbeatError as error:
        return path, str(error)
    except Exception as error:  # even a fault in a detector must not cost the other files' results
        return path, f"It raised {error!r}; check this file alone for the details."


def _named(path: str, findings: Findings) -> Findings:
    def name(series_id: str | None) -> str:
        return f"{path}:{series_id}" if series_id else path

    checked = [
        replace(
            one,
            series=replace(one.series, id=name(one.series.id)),
            incidents=[replace(incident, series=name(incident.series)) for incident in one.incidents],
        )
        for one in findings.checked
    ]
    return Findings(
        incidents=[incident for one in checked for incident in one.incidents],
        scores=findings.scores,
        notes=findings.notes,
        unchecked={name(series_id): why for series_id, why in findings.unchecked.items()},
        checked=checked,
    )


def _joined(by_input: dict[str, Findings], failed: dict[str, str]) -> Findings:
    parts = [_named(path, found) for path, found in by_input.items()]
    noted: dict[str, list[str]] = {}
    for path, found in by_input.items():
        for note in found.notes:
            noted.setdefault(note, []).append(path)
    return Findings(
        incidents=[incident for part in parts for incident in part.incidents],
        scores=np.concatenate([part.scores for part in parts]),
        notes=[f"{_listed(paths)}: {note}" for note, paths in noted.items()],
        unchecked=failed | {name: why for part in parts for name, why in part.unchecked.items()},
        checked=[one for part in parts for one in part.checked],
    )


def _listed(paths: list[str]) -> str:
    return " and ".join(paths) if len(paths) <= 2 else f"{paths[0]} and {len(paths) - 1:,} more"
