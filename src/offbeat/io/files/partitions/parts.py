"""One file of a dataset, and the counts of its ids."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from offbeat.core.arrays import Ints
from offbeat.core.phrases import listed
from offbeat.io.tables import names
from offbeat.io.tables.arrow import from_arrow
from offbeat.io.tables.ids import stated_ids

_TIMES = "TIMESTAMP", "DATE"
UNREADABLE = (pa.ArrowException, OSError)


@dataclass(frozen=True, eq=False)
class DatasetFile:
    """One file."""

    name: str
    path: str
    id: list[str]
    keys: dict[str, str]
    """The columns that its key=value folders stand for, as far as they are needed."""

    def open(self) -> Any:
        texts = [column.name for column in parquet.read_schema(self.path) if is_text(column.type)]
        return parquet.ParquetFile(self.path, read_dictionary=[name for name in self.id if name in texts])

    def with_keys(self, table: Any) -> Any:
        first = pa.array(np.zeros(table.num_rows, np.int32))
        for key, value in self.keys.items():
            if key not in table.column_names:
                table = table.append_column(key, pa.DictionaryArray.from_arrays(first, [value]))
        return table

    def ids(self, table: Any) -> tuple[Ints, list[str]]:
        """Each row's place among the ids, and the ids as `read` spells them."""
        columns = from_arrow(self.with_keys(table).select(self.id))
        found = stated_ids(columns, list(columns.columns))
        return found.codes, found.labels

    def why_unreadable(self, error: Exception) -> str:
        if isinstance(error, FileNotFoundError):
            return f"The worker has no file {self.path}; all must see it at the same path."
        return "It is a damaged or incomplete Parquet file; export it again."


@dataclass(frozen=True, eq=False)
class IdCounts:
    """Which ids a file has, in how many rows, and from which of its row groups to which."""

    group_rows: Ints
    ids: list[str]
    rows: Ints
    first_group: Ints
    last_group: Ints
    filled: set[str]
    """The columns that are not all null."""
    latest: dict[str, Any]
    """The greatest cell of each column that may hold the times."""


def count_ids(part: DatasetFile) -> IdCounts | str:
    """Text says why the file cannot be read."""
    found: dict[str, list[int]] = {}
    group_rows, filled, latest = [], set[str](), dict[str, Any]()
    try:
        file = part.open()
        if lacking := [name for name in part.id if name not in (*file.schema_arrow.names, *part.keys)]:
            return f"It has no column {listed(lacking)}; move it out of the dataset."
        for group in range(file.num_row_groups):
            about = file.metadata.row_group(group)
            group_rows.append(about.num_rows)
            columns = list(map(about.column, range(about.num_columns)))
            for name, known in ((c.path_in_schema, c.statistics) for c in columns):
                if known and known.has_min_max and (known.logical_type.type in _TIMES or names.is_time(name)):
                    latest[name] = max(latest.get(name, known.max), known.max)
            filled |= {
                c.path_in_schema
                for c in columns
                if not c.statistics or c.statistics.null_count != about.num_rows
            }
            if group_rows[-1]:
                stored = [name for name in part.id if name in file.schema_arrow.names]
                codes, ids = part.ids(file.read_row_group(group, stored))
                for id, rows in zip(ids, np.bincount(codes, minlength=len(ids)).tolist(), strict=True):
                    if rows:
                        seen = found.setdefault(id, [0, group, group])
                        seen[0], seen[2] = seen[0] + rows, group
    except UNREADABLE as error:
        return part.why_unreadable(error)
    counts = np.array(list(found.values()), np.int64).reshape(-1, 3)
    return IdCounts(
        np.array(group_rows, np.int64), list(found), counts[:, 0], counts[:, 1], counts[:, 2], filled, latest
    )


def is_text(type_: Any) -> bool:
    return pa.types.is_string(type_) or pa.types.is_large_string(type_) or pa.types.is_dictionary(type_)
