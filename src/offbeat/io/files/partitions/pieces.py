"""Pieces of a dataset that each hold whole series, and read their own rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from offbeat.core.arrays import Ints
from offbeat.core.errors import InputError
from offbeat.core.series import Series
from offbeat.io.files.partitions.parts import UNREADABLE, DatasetFile, IdCounts
from offbeat.io.options import ReadOptions
from offbeat.io.reader import read_each
from offbeat.io.tables.arrow import from_arrow

ROWS_PER_PIECE = 500_000
MOST_ROWS_PER_PIECE = 16_000_000
PIECES_PER_WORKER = 4
MOST_PASSES = 8
"""How many times over the pieces may read the data between them, before they are made larger."""


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of a dataset's series."""

    ids: list[str]
    first: int
    """The place of the first of them among all the dataset's."""
    input_length: int
    filled: set[str]
    """The columns that have a value somewhere in the dataset."""
    latest: dict[str, Any]
    """As in `IdCounts`, for the whole dataset."""
    groups: list[tuple[DatasetFile, list[tuple[int, int]]]] = field(default_factory=list)
    """The row groups to read in each file, each with the place of its first row in the dataset."""

    def read(self, reading: ReadOptions) -> Mapping[str | None, Series]:
        wanted, tables, places = set(self.ids), [], []
        for part, groups in self.groups:
            try:
                file = part.open()
                for group, first_row in groups:
                    table = file.read_row_group(group)
                    codes, ids = part.ids(table)
                    rows = np.flatnonzero(np.array([id in wanted for id in ids])[codes])
                    tables.append(part.with_keys(table.take(rows)))
                    places.append(first_row + rows)
            except UNREADABLE as error:
                raise InputError(f"{part.name}: {part.why_unreadable(error)}") from None
        try:
            whole = pa.concat_tables(tables, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"The files' columns differ ({error}); give them the same types.") from None
        own = from_arrow(whole)
        own.filled_elsewhere, own.latest_elsewhere = self.filled, self.latest
        everything = read_each(own, **reading | {"id": ",".join(self.groups[0][0].id)})
        return _Placed(everything, np.concatenate(places), self.input_length)


@dataclass(frozen=True, eq=False)
class _Placed(Mapping[str | None, Series]):
    """Series whose input rows count from the start of the dataset."""

    everything: Mapping[str | None, Series]
    places: Ints
    input_length: int

    def __getitem__(self, id: str | None) -> Series:
        series = self.everything[id]
        return replace(series, input_rows=self.places[series.input_rows], input_length=self.input_length)

    def __contains__(self, id: object) -> bool:
        return id in self.everything

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.everything)

    def __len__(self) -> int:
        return len(self.everything)


def cut(parts: Sequence[tuple[DatasetFile, IdCounts]], workers: int) -> list[Piece]:
    """Pieces of about equal size, in the order in which their ids first come."""
    place: dict[str, int] = {}
    places = [np.array([place.setdefault(id, len(place)) for id in c.ids], np.int64) for _, c in parts]
    if not place:
        return []
    rows = np.bincount(np.concatenate(places), np.concatenate([id_counts.rows for _, id_counts in parts]))
    total, before = int(rows.sum()), np.cumsum(rows) - rows
    rounds = max(PIECES_PER_WORKER, math.ceil(total / ROWS_PER_PIECE / workers))
    while True:
        _, firsts, owner = np.unique(before * rounds * workers // total, True, True)
        needs = [_needs(id_counts, owner[at]) for (_, id_counts), at in zip(parts, places, strict=True)]
        read = sum(c.group_rows[n[:, 1]].sum() for (_, c), n in zip(parts, needs, strict=True))
        # In a table sorted by time, every piece reads every row group.
        if rounds == 1 or read <= MOST_PASSES * total or total > MOST_ROWS_PER_PIECE / 2 * rounds * workers:
            break
        rounds = math.ceil(rounds / 2)

    ids, bounds, offset = list(place), [*firsts.tolist(), len(place)], 0
    filled = set[str]().union(*(id_counts.filled for _, id_counts in parts))
    latest = dict(parts[0][1].latest)
    for name, cell in (pair for _, id_counts in parts for pair in id_counts.latest.items()):
        with suppress(TypeError):  # files whose columns differ are refused when they are read
            latest[name] = max(latest.get(name, cell), cell)
    pieces = [Piece(ids[first:stop], first, total, filled, latest) for first, stop in pairwise(bounds)]
    for (part, id_counts), pairs in zip(parts, needs, strict=True):
        starts = (offset + np.cumsum(id_counts.group_rows) - id_counts.group_rows).tolist()
        for piece, own in groupby(pairs.tolist(), key=lambda pair: pair[0]):
            pieces[piece].groups.append((part, [(group, starts[group]) for _, group in own]))
        offset += int(id_counts.group_rows.sum())
    return pieces


def _needs(id_counts: IdCounts, owner: Ints) -> Ints:
    """The (piece, row group) pairs of one file, sorted."""
    spans = np.unique(np.column_stack([owner, id_counts.first_group, id_counts.last_group]), axis=0).tolist()
    pairs = {
        (piece, g) for piece, first, last in spans for g in range(first, last + 1) if id_counts.group_rows[g]
    }
    return np.array(sorted(pairs), np.int64).reshape(-1, 2)
