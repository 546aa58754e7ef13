"""The ways in: series for detection, and plain columns for evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, Unpack

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.notes import Note
from offbeat.core.phrases import quoted
from offbeat.core.series import Series, microseconds
from offbeat.io.assemble import ParsedTable
from offbeat.io.files.formats import load, load_any
from offbeat.io.logs.aggregating import aggregated
from offbeat.io.logs.options import is_aggregated
from offbeat.io.options import FileOptions, ReadOptions
from offbeat.io.sheets import Sheets
from offbeat.io.tables.cells import is_date
from offbeat.io.tables.channels import as_numbers, chosen_channels, find_channels
from offbeat.io.tables.ids import find_ids
from offbeat.io.tables.labels import Labels
from offbeat.io.tables.table import Table
from offbeat.io.times.lifetimes import due_until, end_of_input
from offbeat.io.times.moments import moment
from offbeat.io.times.strays import find_strays
from offbeat.io.times.timeline import Timeline, find_elapsed, find_timeline
from offbeat.io.times.zones import find_zone


def read(data: Any, **options: Unpack[ReadOptions]) -> Series | dict[str, Series]:
    """Turn a file or a table into finite values in time order.

    Args:
        data: A path, `-` for standard input, an open file, an array, or a pandas, polars or Arrow table.
        **options: Those of `ReadOptions`. What they leave open is worked out, and recorded in the notes.

    Returns:
        One series, or from a long table a dict of them by id.

    Examples:
        >>> series = read({"date": ["2025-03-12", "2025-03-10", "2025-03-11"], "cpu": [3, 1, None]})
        >>> series.values[:, 0].tolist()
        [1.0, 2.0, 3.0]
        >>> series.notes
        ['Sorted the rows by time.', "Imputed 1 missing value in 'cpu'."]
    """
    found = _read(data, options, is_every_sheet=False)
    return found[None] if None in found else {str(id): series for id, series in found.items()}


def read_each(data: Any, **options: Unpack[ReadOptions]) -> Mapping[Any, Series]:
    """As `read`, but always by id, which is None for a single series. Each is put together when asked for.

    Of a workbook it gives every sheet that holds a table, where `read` gives only the largest.

    Args:
        data: A path, `-` for standard input, an open file, an array, or a pandas, polars or Arrow table.
        **options: Those of `ReadOptions`. What they leave open is worked out, and recorded in the notes.

    Returns:
        A mapping from id to series.

    Examples:
        >>> list(read_each({"host": ["a", "b", "a", "b"], "cpu": [1, 5, 2, 6]}, id="host"))
        ['a', 'b']
    """
    return _read(data, options, is_every_sheet=True)


def _read(data: Any, options: ReadOptions, is_every_sheet: bool) -> Mapping[Any, Series]:
    zone = find_zone(timezone) if (timezone := options.get("timezone")) else None
    loaded = load_any(data, stated := FileOptions.of(options), zone)
    if isinstance(loaded, Table) and loaded.sheets and is_every_sheet:
        return Sheets.of(loaded, lambda sheet: _from_table(load(sheet, stated), options, zone))
    if isinstance(loaded, Table):
        return _from_table(loaded, options, zone)
    if is_aggregated(options):
        raise InputError("Prometheus aggregates by itself; put sum by (...) or the like in the query.")
    if given := [key for key in ("columns", "ignore") if options.get(key)]:
        raise InputError(
            f"A Prometheus response has no columns; leave out --{given[0]}, and choose series in the query."
        )
    if options.get("id"):
        loaded.notes.append(Note("Took each label set as a series, since Prometheus has no id column."))
    return loaded.series(zone)


def read_with_cells(data: Any, **options: Unpack[ReadOptions]) -> tuple[Series | dict[str, Series], Table]:
    """What `read` gives, and the table behind it, in which the cells of a text file keep their spelling."""
    table = load(data, replace(FileOptions.of(options), is_all_text=True))
    return read(table, **options | {"every": "none"}), table


@dataclass(eq=False)
class _Each(Mapping[Any, Series]):
    rows: ParsedTable
    groups: Mapping[Any, Ints | None]
    labels: Labels | None = None

    def __getitem__(self, id: str | None) -> Series:
        series = self.rows.series(self.groups[id], id)
        return replace(series, labels=self.labels.of(series.input_rows)) if self.labels else series

    def __contains__(self, id: object) -> bool:
        return id in self.groups

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)


def _from_table(table: Table, options: ReadOptions, zone: tzinfo | None) -> Mapping[Any, Series]:
    time, id, notes = options.get("time"), options.get("id"), table.notes
    ignored = table.find_all(options.get("ignore"), "--ignore")
    keys = [] if table.is_none(id) else table.find_all(id, "--id")
    wanted = table.find_all(options.get("columns"), "--columns")
    chosen = [name for name in wanted if name not in ignored]
    if wanted and not chosen:
        raise InputError("--ignore leaves out every column of --columns; name at least one to check.")
    taken = {*ignored, *keys, *chosen}

    table.day_order = options.get("day_order")
    timeline = find_timeline(table, time, taken, notes)
    times = timeline.values if timeline else None
    taken.update(timeline.columns if timeline else ())
    if found := aggregated(table, timeline, options, zone, taken):
        return found
    has_dates = times is not None and times.dtype.kind == "M"
    if not timeline and not time and (zone or table.delimiter):
        notes.append("Found no time column, so the rows are taken in order, evenly spaced.")
    ids = None
    if keys or (table.matrix is None and id is None):
        clock = timeline or find_elapsed(table, taken)
        order, used = (clock.values, clock.columns) if clock else (None, [])
        ids = find_ids(table, keys, order, {*taken, *used}, bool(chosen), notes)
    if ids:
        taken.update(ids.columns)
        table.ids, table.groups = ids.columns, ids.groups()
    if chosen:
        channels, blank = chosen_channels(table, chosen, notes), list[str]()
    else:
        channels, blank = find_channels(table, [name for name in table.columns if name not in taken], notes)
    if not timeline and not chosen and len(channels) > 2 and all(map(is_date, channels)):
        raise InputError("The times run along the header; transpose the table, so that each row is one time.")

    is_local = has_dates and timeline is not None and timeline.zone is None
    zone = (zone or timeline.zone) if has_dates and timeline else None
    rows = ParsedTable(
        _matrix(table, channels),
        list(channels),
        times,
        zone,
        is_local,
        list(map(Note, notes)),
        blank,
        table.units,
        table.day_order,
    )
    timed = None if times is None or not np.isnan(times).any() else ~np.isnan(times)
    if not ids:
        return _Each(rows, {None: None if timed is None else np.flatnonzero(timed)})
    groups = table.groups if timed is None else [group[timed[group]] for group in table.groups]
    if timeline and has_dates:
        rows.due_until = _due_until(table, timeline, ids.labels, groups, rows.notes)
    labels = Labels(table, {*channels, *ignored, *(timeline.columns if timeline else ())})
    return _Each(
        rows, {id: own for id, own in zip(ids.labels, groups, strict=True) if id or len(own)}, labels
    )


def _due_until(
    table: Table, timeline: Timeline, ids: list[str], groups: list[Ints], notes: list[Note]
) -> dict[str, int]:
    strays, remarks = find_strays(timeline.values), list[str]()
    times = microseconds(timeline.values)
    end = end_of_input(times if strays is None else times[~strays])
    if len(timeline.columns) == 1 and (cell := table.latest_elsewhere.get(timeline.columns[0])):
        with suppress(ValueError):
            end = max(end, moment(cell)[0])
    found = due_until(ids, (times[rows] for rows in groups), end, remarks)
    notes += map(Note, [] if table.latest_elsewhere else remarks)
    return found


def read_columns(data: Any, columns: Sequence[str] | None = None) -> dict[str, Floats]:
    """Read the numeric columns, labels included, in the input's own row order, with NaN for missing cells.

    Args:
        data: A path, `-` for standard input, an open file, an array, or a pandas, polars or Arrow table.
        columns: The only columns to return, under the names asked for.

    Returns:
        An array for each column's name.

    Examples:
        >>> read_columns({"score": [0.5, None], "label": [0, 1]})["score"].tolist()
        [0.5, nan]
    """
    table = load(data)
    found = {}
    for wanted in table.columns if columns is None else columns:
        values = as_numbers(table, table.find(wanted), [], insist=columns is not None)
        if values is not None and (columns is not None or not np.isnan(values).all()):
            found[wanted] = values
        elif columns is not None:
            raise InputError(f"Column {quoted(wanted)} holds no numbers; name another.")
    return found


def _matrix(table: Table, channels: dict[str, Floats]) -> Floats:
    if table.matrix is not None and list(channels) == list(table.columns):
        return np.ascontiguousarray(table.matrix, np.float64)
    columns = list(channels.values())
    if len(columns) == 1:
        return np.ascontiguousarray(columns[0]).reshape(-1, 1)
    matrix = np.empty((len(table), len(columns)))
    block = max(1024, 2**16 // len(columns))  # rows that stay in the cache while every column is written
    for start in range(0, len(matrix), block):
        for position, column in enumerate(columns):
            matrix[start : start + block, position] = column[start : start + block]
    return matrix
