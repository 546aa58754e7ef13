"""Tell whether Parquet files are one long table, and which columns name its series."""

import os
import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from offbeat.errors import InputError
from offbeat.io import names
from offbeat.io.options import ReadOptions
from offbeat.io.partitions.parts import UNREADABLE, Part, is_text
from offbeat.io.reader import read_each
from offbeat.io.table import Table
from offbeat.io.wording import counted, listed

LARGE_ROWS = 2_000_000
"""A lone file with fewer is read whole."""

_NAMED_BY_A_TOOL = re.compile(r"part[-.]\d+.*|data_\d+\.parquet")
_SAMPLE_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Dataset:
    parts: list[Part]
    notes: list[str]


def find_dataset(name: str, paths: list[str], reading: ReadOptions) -> Dataset | None:
    """The Parquet files that `name` stands for as one long table, or None if each is a table of its own."""
    given = reading.get("id")
    if given == "none" or not _belong_together(name, paths):
        return None
    sample = next(filter(None, map(_sample, paths)), None)
    if sample is None or (paths == [name] and sample[0] < LARGE_ROWS):
        return None
    _, head, keys = sample
    columns = Table(dict.fromkeys([*head.column_names, *keys]))
    id = columns.find_all(given, "--id") if given else _likely_id(head, keys)
    # A key is a column only when it is named, or year=2025 would be checked as a channel.
    named = {*id, *re.split("[,:]", str(reading.get("time"))), *(reading.get("columns") or ())}
    parts = [
        Part(path, os.path.abspath(path), id, {k: v for k, v in _keys(path).items() if k in named})  # noqa: PTH100
        for path in paths
    ]
    if given:
        return Dataset(parts, [])
    if not id or not _tells_apart(
        replace(parts[0], keys={k: keys[k] for k in keys if k in named}), head, reading
    ):
        return None
    files = f" of {counted(len(paths), 'Parquet file')}" * (len(paths) > 1)
    return Dataset(parts, [f"Split the rows{files} into series by {listed(id)}."])


def _belong_together(name: str, paths: list[str]) -> bool:
    """Whether they lie as Spark, Dask, Arrow or DuckDB write one table."""
    if not os.path.isdir(name):  # noqa: PTH112
        return paths == [name] or all(map(_keys, paths))
    return name.rstrip("/").lower().endswith(".parquet") or all(
        _keys(os.path.relpath(path, name)) or _NAMED_BY_A_TOOL.fullmatch(PurePath(path).name)
        for path in paths
    )


def _keys(path: str) -> dict[str, str]:
    """What the key=value folders of a path say."""
    pairs = (folder.split("=", 1) for folder in PurePath(path).parts[:-1] if "=" in folder[1:])
    return {
        unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs
    }


def _sample(path: str) -> tuple[int, Any, dict[str, str]] | None:
    """How many rows a file has, its first ones, and its keys."""
    try:
        file = parquet.ParquetFile(path)
        return (
            file.metadata.num_rows,
            pa.Table.from_batches([next(file.iter_batches(_SAMPLE_ROWS))]),
            _keys(path),
        )
    except (*UNREADABLE, StopIteration):
        return None


def _likely_id(head: Any, keys: dict[str, str]) -> list[str]:
    def is_date(key: str) -> bool:
        is_named = key == "dt" or names.mentions_time(key) or names.calendar_range(key)
        return bool(is_named or re.match(r"\d{4}-\d\d", keys[key]))

    stored = [column.name for column in head.schema if names.is_id(column.name) and is_text(column.type)]
    return list(dict.fromkeys([*(key for key in keys if not is_date(key)), *stored]))


def _tells_apart(part: Part, head: Any, reading: ReadOptions) -> bool:
    """Whether, in the first rows, each series has one row for each time."""
    try:
        found = read_each(part.with_keys(head), **reading | {"id": ",".join(part.id), "columns": None})
        first = list(islice(found.values(), 20))
    except InputError:
        return False
    return all(len(series) >= 0.9 * len(series.input_rows) for series in first)
