"""A folder in the TSB-AD layout."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from offbeat.core.arrays import Bools, Floats, finite_matrix
from offbeat.core.errors import InputError
from offbeat.core.escaping import printable
from offbeat.io.tables.cells import is_date
from offbeat.metrics.inputs import as_flags

_NAME = re.compile(r"(\d+_([^\W_][^_]*)_(?:.*_)?tr_(\d+)(?:_.*)?\.csv)(?:\.gz)?")
_EXAMPLE = "001_NAB_id_1_Facility_tr_1007_1st_2014.csv"


@dataclass(frozen=True)
class BenchFile:
    """One labelled series."""

    path: Path
    name: str
    """As in the official lists: without `.gz`. Control characters are spelled out."""
    family: str
    prefix: int
    """The number of training rows."""

    @cached_property
    def digest(self) -> str:
        """Changes when the file's bytes do."""
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:12]
        except OSError:  # `load` says why
            return "0" * 12

    def load(self) -> tuple[Floats, Bools]:
        """The values, shaped (rows, channels), and the labels. As in TSB-AD, rows with blanks are dropped."""
        try:
            table = _without_times(pd.read_csv(self.path, low_memory=False)).dropna()
            values = table.drop(columns="Label").to_numpy(dtype=np.float64)
        except KeyError:
            raise InputError(f"{self.name} has no column named Label; the layout needs one.") from None
        except (OSError, EOFError, ValueError) as error:
            raise InputError(f"Cannot read {self.name} as a table of numbers ({error}).") from None
        if self.prefix > len(values):
            raise InputError(f"{self.name} has {len(values)} whole rows, fewer than its training prefix.")
        return finite_matrix(np.ascontiguousarray(values)), as_flags(table["Label"].to_numpy(), "labels")


def _without_times(table: pd.DataFrame) -> pd.DataFrame:
    """`offbeat inject` keeps a table's times. Text in any other column is damage."""
    first = table.iloc[:, 0].dropna()
    is_dated = len(first) and all(is_date(str(cell)) for cell in first[:100])
    return table.iloc[:, 1:] if is_dated and first.dtype.kind not in "iuf" else table


def stated_prefix(path: str) -> int | None:
    """The number of training rows, if the file is named as in TSB-AD."""
    return int(match[3]) if (match := _NAME.fullmatch(Path(path).name)) else None


def find_files(folder: Path, listed: Path | None = None) -> tuple[list[BenchFile], list[str]]:
    """The series under `folder`, or those of them that a list names; and the CSV files with other names."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give the one that holds the benchmark's CSV files.")
    found: dict[str, BenchFile] = {}
    strangers = []
    for path in sorted(folder.resolve().rglob("*.csv*")):
        if path.name.startswith(".") or not path.name.endswith((".csv", ".csv.gz")):
            continue
        if not (match := _NAME.fullmatch(path.name)):
            strangers.append(path.name)
            continue
        file = BenchFile(path, printable(match[1]), printable(match[2]), int(match[3]))
        # A file beside its own gzipped copy counts once.
        if found.setdefault(match[1], file).path.parent != path.parent:
            raise InputError(f"{match[1]} is in two folders under {folder}; give just one of them.")
    if not found:
        raise InputError(
            f"{folder} has no file named like {_EXAMPLE}; check the path, or name yours "
            "NUMBER_FAMILY_tr_ROWS.csv, where ROWS counts the normal rows at the start."
        )
    if listed is None:
        return list(found.values()), strangers
    names = _read_list(listed)
    if absent := [name for name in names if name not in found]:
        raise InputError(
            f"{len(absent)} of the {len(names)} files in {listed} are not in {folder}, the first being "
            f"{absent[0]}; check that the list belongs to this folder."
        )
    return [found[name] for name in names], []


def _read_list(path: Path) -> list[str]:
    try:
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)[0].str.strip().tolist()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the list {path} ({error}); give one file name a line.") from None
    if not _NAME.fullmatch(Path(cells[0]).name):
        del cells[0]  # the header
    if not cells:
        raise InputError(f"The list {path} names no file; give one file name a line.")
    return list(dict.fromkeys(Path(cell).name.removesuffix(".gz") for cell in cells))
