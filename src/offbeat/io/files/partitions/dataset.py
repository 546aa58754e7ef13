"""Tell whether Parquet files are one long table, and which columns name its series."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, listed
from offbeat.io.files.partitions.parts import UNREADABLE, DatasetFile, is_text
from offbeat.io.options import ReadOptions
from offbeat.io.reader import read_each
from offbeat.io.tables import names
from offbeat.io.tables.table import Table

LARGE_ROWS = 2_000_000
"""A lone file with fewer is read whole."""

_NAMED_BY_A_TOOL = re.compile(r"part[-.]\d+.*|data_\d+\.parquet")
_DATE = re.compile(r"\d{4}-\d\d")
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Dataset:
    parts: list[DatasetFile]
    notes: list[str]


def find_dataset(name: str, paths: list[str], reading: ReadOptions) -> Dataset | None:
    """The Parquet files that `name` stands for as one long table, or None if each is a table of its own."""
    given, is_lone = reading.get("id"), paths == [name]
    if given == "none" or not _belong_together(name, paths) or not (heads := _heads(paths, is_lone)):
        return None
    path, head = next(iter(heads.items()))
    keys, places = _keys(path), list(_places(path))
    if given:
        stated = Table(dict.fromkeys([*head.column_names, *keys])).find_all(given, "--id")
        choices = [stated, list(dict.fromkeys(places + stated))]
    else:
        stored = [column.name for column in head.schema if names.is_id(column.name) and is_text(column.type)]
        choices = [list(dict.fromkeys(places + stored))]
    id = next((id for id in choices if id and _tells_apart(heads, id, reading)), None)
    if id is None and given and (is_lone or keys.keys() & stated):
        id = stated  # the files cannot be read one by one
    if id is None:
        return None
    files = f" of {counted(len(paths), 'Parquet file')}" * (len(paths) > 1)
    notes = [] if given and id == stated else [f"Split the rows{files} into series by {listed(id)}."]
    return Dataset([_part(path, id, reading) for path in paths], notes)


def _part(path: str, id: list[str], reading: ReadOptions) -> DatasetFile:
    # A key is a column only when it is named, or year=2025 would be checked as a channel.
    named = {*id, *re.split("[,:]", reading.get("time") or ""), *(reading.get("columns") or ())}
    keys = {key: value for key, value in _keys(path).items() if key in named}
    return DatasetFile(path, os.path.abspath(path), id, keys)  # noqa: PTH100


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


def _places(path: str) -> dict[str, str]:
    """The keys that are not dates."""

    def is_date(key: str, value: str) -> object:
        return key == "dt" or names.mentions_time(key) or names.calendar_range(key) or _DATE.match(value)

    return {key: value for key, value in _keys(path).items() if not is_date(key, value)}


def _heads(paths: list[str], is_lone: bool) -> dict[str, Any]:
    """The first rows of the files likeliest to overlap in time: those of other places, or of one folder."""
    firsts: dict[tuple[str, ...], str] = {}
    folders = defaultdict(list)
    for path in paths:
        firsts.setdefault(tuple(_places(path).values()), path)
        folders[PurePath(path).parent].append(path)
    heads: dict[str, Any] = {}
    for path in [*islice(firsts.values(), 3), *max(folders.values(), key=len)[:3], paths[-1]]:
        with suppress(*UNREADABLE, StopIteration):
            file = parquet.ParquetFile(path)
            if not is_lone or file.metadata.num_rows >= LARGE_ROWS:
                heads[path] = heads.get(path) or pa.table(next(file.iter_batches(_SAMPLE_ROWS)))
    return heads


def _tells_apart(heads: dict[str, Any], id: list[str], reading: ReadOptions) -> bool:
    """Whether an id leaves a series one row for each time. A stated one need only keep the files apart."""
    tables = [_part(path, id, reading).with_keys(head) for path, head in heads.items()]

    def times(table: Any) -> int:
        found = read_each(table, **reading | {"id": ",".join(id), "columns": None})
        return sum(len(series) for series in found.values() if series.time is not None or is_stated)

    is_stated = bool(reading.get("id"))
    try:
        apart = sum(map(times if is_stated else len, tables))
        return times(pa.concat_tables(tables, promote_options="permissive")) >= 0.9 * apart
    except (InputError, pa.ArrowException):
        return is_stated
