"""The results file: a row per file and detector, written as each is done, and the memory of a resumed run."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.files import atomic_text, lock
from offbeat.research.bench.protocols import METRICS

Row = dict[str, Any]
Key = tuple[str, str]
"""The detector's label and the file's name."""

NUMBERS = ("rows", "channels", "window", "seconds", *METRICS)
COLUMNS = ("file", "family", "detector", "status", *NUMBERS, "error", "settings", "data")
_WHOLE_ROW = re.compile(r",sha256:\w{12}\r?$")
_ADVICE = "give another --out, or move that file away"


def key_of(row: Row) -> Key:
    return row["detector"], row["file"]


@contextmanager
def open_ledger(
    path: Path, settings: Mapping[str, str], data: Mapping[str, str]
) -> Iterator[tuple[list[Row], Callable[[Row], None]]]:
    """Give the rows that `path` holds, and a function that adds one.

    `settings` describes each detector of this run, and `data` each file. A results file that disagrees with
    either is refused, and left as it is. Only failures that will be tried again, and a row torn by a crash,
    are ever removed.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file, so a run could not resume from it; give another.")
    with ExitStack() as stack:
        file = stack.enter_context(_open_alone(path))
        try:
            text = path.read_bytes().decode("utf-8-sig")
            rows = _parse(text)
        except (ValueError, csv.Error):
            raise InputError(f"{path} exists, and is not as offbeat bench writes it; {_ADVICE}.") from None
        for row in rows:
            _require_same_settings(path, row, settings, data)
        kept = [row for row in rows if row["status"] == "ok" or row["file"] not in data]
        if len(kept) < len(rows) or not text.endswith("\n"):
            stack.close()
            with atomic_text(path) as draft:
                _writer(draft).writerows([dict(zip(COLUMNS, COLUMNS, strict=True)), *kept])
            file = stack.enter_context(_open_alone(path))

        def add(row: Row) -> None:
            with _writing(path):
                _writer(file).writerow(row)
                file.flush()

        yield kept, add


def _writer(file: TextIO) -> "csv.DictWriter[str]":
    return csv.DictWriter(file, COLUMNS, lineterminator="\n")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BlockingIOError:
        raise OffbeatError(f"Another run is writing {path}; wait for it, or give another --out.") from None
    except OSError as error:
        raise OffbeatError(f"Cannot write {path} ({error.strerror}); choose another path.") from error


@contextmanager
def _open_alone(path: Path) -> Iterator[TextIO]:
    with _writing(path):
        file = path.open("a+", encoding="utf-8", newline="")
    try:
        with _writing(path):
            lock(file, wait=False)
        yield file
    finally:
        with _writing(path):
            file.close()


def _parse(text: str) -> list[Row]:
    if not text:
        return []
    whole, newline, tail = text.rpartition("\n")
    if newline and not _WHOLE_ROW.search(tail):
        text = whole
    header, *lines = [line for line in csv.reader(io.StringIO(text, newline="")) if line]
    if tuple(header) != COLUMNS:
        raise ValueError("other columns")
    rows: list[Row] = [dict(zip(COLUMNS, line, strict=True)) for line in lines]
    for row in rows:
        for name in NUMBERS:
            float(row[name] or "nan")
    if len(set(map(key_of, rows))) < len(rows):
        raise ValueError("repeated rows")
    return rows


def _require_same_settings(
    path: Path, row: Row, settings: Mapping[str, str], data: Mapping[str, str]
) -> None:
    label, name = key_of(row)
    if label not in settings:
        raise InputError(f"{path} holds results of `{label}`, which is not in this run; {_ADVICE}.")
    if row["status"] != "ok" and name in data:
        return  # it is tried again, perhaps because the code or the file was mended
    if row["settings"] != settings[label]:
        raise InputError(
            f"{path} holds results of `{label}` with other settings ({row['settings']}; this run has "
            f"{settings[label]}); {_ADVICE}."
        )
    if row["data"] != data.get(name, row["data"]):
        raise InputError(f"{path} holds results for another version of {name}; {_ADVICE}.")
