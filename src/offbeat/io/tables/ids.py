"""Tell the series of a long table apart."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.phrases import listed
from offbeat.io import limits
from offbeat.io.tables import names
from offbeat.io.tables.channels import as_numbers
from offbeat.io.tables.table import Column, Table, factorized, kind

_SAMPLE_ROWS = 100_000


@dataclass
class Ids:
    columns: list[str]
    codes: Ints
    """For each row, the position of its id in `labels`."""
    labels: list[str]

    def groups(self) -> list[Ints]:
        """The rows of each id, in the input's order."""
        order = np.argsort(self.codes.astype(np.min_scalar_type(len(self.labels))), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes, minlength=len(self.labels)))[:-1])

    def joined(self, other: "Ids") -> "Ids":
        pairs, codes = factorized(self.codes * np.int64(len(other.labels)) + other.codes)
        firsts, seconds = np.divmod(pairs, len(other.labels))
        labels = [_joined(self.labels[a], other.labels[b]) for a, b in zip(firsts, seconds, strict=True)]
        return Ids(self.columns + other.columns, codes, labels)


def spell_id(*cells: Any) -> str:
    """The id of a row that has these cells in its id columns."""
    return reduce(_joined, map(_label, cells))


def _label(cell: Any) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).strip("\0").strip()
    return "" if cell is None or cell != cell else str(cell).removesuffix(".0")


def _joined(outer: str, inner: str) -> str:
    """Escaped, so that "a/b" with "c" stays apart from "a" with "b/c"."""
    return outer + "/" + inner.replace("/", "\\/")


def find_ids(
    table: Table, given: list[str], times: Any, taken: set[str], has_channels: bool, notes: list[str]
) -> Ids | None:
    """The ids in the columns given, or else in those that a long table would have them in."""
    ids = stated_ids(table, given) if given else None
    if not given:
        free = [name for name in table.columns if name not in taken]
        ids = _guess(table, times, free, spare=len(free) - (not has_channels))
    if ids:
        limits.check_series(len(ids.labels))
        if not given:
            notes.append(f"Split the rows into {len(ids.labels):,} series by {listed(ids.columns)}.")
        spellings = defaultdict(list)
        for label in ids.labels:
            spellings[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
        if alike := next((group for group in spellings.values() if len(group) > 1), None):
            notes.append(f"Kept ids that look alike, such as {listed(alike)}, as separate series.")
    return ids


def stated_ids(table: Table, columns: list[str]) -> Ids:
    return reduce(Ids.joined, (_encode(name, table.columns[name]) for name in columns))


def _add(ids: Ids | None, more: Ids) -> Ids:
    return ids.joined(more) if ids else more


def _encode(name: str, column: Column) -> Ids:
    if kind(column) == "U":
        from offbeat.io.tables.arrow import encoded

        codes, distinct = encoded(column)
        distinct = distinct.to_pylist()
    else:
        distinct, codes = factorized(column)
    spellings = list(map(_label, distinct))
    labels = {label: code for code, label in enumerate(dict.fromkeys(spellings))}
    if len(labels) < len(spellings):
        codes = np.array([labels[cell] for cell in spellings])[codes]
    return Ids([name], codes, list(labels))


def _is_quantity(column: Column) -> bool:
    if kind(column) != "U":
        return True
    from offbeat.io.tables.arrow import sample
    from offbeat.io.tables.cells import sort_of

    return any(sort_of(cell) == "number" and not re.match(r"0\d", cell) for cell in sample(column, 20))


def _may_name_series(name: str, column: Column) -> bool:
    return names.is_id(name) or names.is_identifier(name) or not _is_quantity(column)


def _may_be_id(column: Column) -> bool:
    if kind(column) == "f":
        head = column[:1000]
        return bool((head == np.round(head)).all()) or 10 * len(set(head.tolist())) <= len(head)
    return kind(column) in "Uiub"


def _guess(table: Table, times: Any, free: list[str], spare: int) -> Ids | None:
    """At most `spare` columns can be ids, since one must be left to check."""
    if spare < 1:
        return None
    is_in_order = times is None or bool((times[1:] > times[:-1]).all())
    ids = None
    for name in sorted(filter(names.is_id, free), key=lambda name: not names.is_identifier(name)):
        column = table.columns[name]
        if _may_be_id(column) and (names.is_identifier(name) or not _is_quantity(column)):
            named = _encode(name, column)
            # An id on nearly every row names the rows, not their series.
            fewest_rows = 10 if is_in_order and name.lower() == "id" else 1.5
            if 1 < len(named.labels) <= len(table) / fewest_rows:
                ids = named
                break
    if times is None:
        return ids or _outer_levels(table, free)
    rest = [name for name in free if _may_be_id(table.columns[name]) and not (ids and name in ids.columns)]
    if rest and not is_in_order and not (ids and spare == 1):
        ids = _explain_repeats(table, times, ids, rest, spare - bool(ids)) or ids
    return ids or _each_on_its_beat(table, times, rest) or _interleaved(table, times, rest, free)


def _outer_levels(table: Table, free: list[str]) -> Ids | None:
    """In a frame's index of several levels, the one with the most values counts the rows of each series."""
    levels = [name for name in free if name in table.index]
    if len(levels) < 2:
        return None
    ids = None
    for level in sorted((_encode(n, table.columns[n]) for n in levels), key=lambda e: len(e.labels))[:-1]:
        if len(level.labels) > 1 and not names.is_time(level.columns[0]):
            ids = _add(ids, level)
    return ids


def _each_on_its_beat(table: Table, times: Any, rest: list[str]) -> Ids | None:
    """Series that take turns at slightly different instants: each id comes back at an even step."""
    first = min(len(times), _SAMPLE_ROWS)
    if first < 3 or not rest:
        return None
    steps = np.diff(times[:first]).astype(float)
    for name in sorted(rest, key=names.is_id, reverse=True):
        # In one evenly sampled series, a weekday or a phase also takes turns.
        if _is_even(steps, 0.6) and not names.is_id(name):
            break
        head = _encode(name, table.columns[name][:first])
        if 1 < len(head.labels) <= first / 10 and (np.diff(head.codes) != 0).mean() > 1 / 3:
            order = np.argsort(head.codes, kind="stable")
            own = np.diff(times[order]).astype(float)[np.diff(head.codes[order]) == 0]
            if (
                _is_even(own, 0.8)
                and np.median(own) > 1.5 * np.median(steps)
                and not names.calendar_range(name)
            ):
                return _encode(name, table.columns[name])
    return None


def _is_even(steps: Floats, share: float) -> bool:
    usual = np.median(steps)
    return bool(usual and (np.abs(steps - usual) <= abs(usual) / 4).mean() >= share)


def _interleaved(table: Table, times: Any, rest: list[str], free: list[str]) -> Ids | None:
    """Series logged at different instants, in one stream: each row follows on from the last of its id."""
    options = [name for name in rest if _may_name_series(name, table.columns[name])]
    if not options or len(times) < 3:
        return None
    first = min(len(times), _SAMPLE_ROWS)
    steps = np.diff(times[:first])
    # One evenly sampled series may have a weekday or a state beside it, which also sorts its values.
    is_daily = times.dtype.kind == "M" and (times[:first] == times[:first].astype("M8[D]")).all()
    if is_daily or (steps == np.sort(steps)[len(steps) // 2]).mean() > 0.9:
        return None
    numbers = [
        None if name in options and not names.is_id(name) else as_numbers(table, name, []) for name in free
    ]
    for name in options:
        head = _encode(name, table.columns[name][:first])
        if len(head.labels) > first / 10 or (np.diff(head.codes) != 0).mean() < 1 / 3:
            continue
        order = np.argsort(head.codes, kind="stable")
        is_same = np.diff(head.codes[order]) == 0
        for other, values in zip(free, numbers, strict=True):
            if (
                other != name
                and values is not None
                and 0 < 4 * _usual_move(values[order], is_same) < _usual_move(values[:first])
            ):
                return _encode(name, table.columns[name])
    return None


@np.errstate(invalid="ignore", over="ignore")
def _usual_move(values: Floats, counted: Any = True) -> float:
    """The mean distance between neighbours, without the largest tenth, which may be faults."""
    moves = np.abs(np.diff(values))
    moves = np.sort(moves[counted & np.isfinite(moves)])
    return float(moves[: len(moves) - len(moves) // 10].mean()) if len(moves) else np.nan


def _explain_repeats(table: Table, times: Any, ids: Ids | None, rest: list[str], spare: int) -> Ids | None:
    """The fewest columns that, with `ids`, account for nearly all repeated times."""
    moment = factorized(times)[1]
    copies = np.bincount(moment)

    def repeats(ids: Ids | None) -> int:
        if not ids:
            return len(times) - len(copies)
        keys: Any = ids.codes.astype(np.int32 if len(ids.labels) * len(copies) < 2**31 else np.int64)
        keys *= len(copies)
        keys += moment
        keys.sort()
        return int(np.count_nonzero(keys[1:] == keys[:-1]))

    before = left = repeats(ids)
    options = {name: table.columns[name] for name in rest}
    if before < len(times) / 5:
        return None if ids else _taking_turns(times, options)
    encodings = [_encode(name, column) for name, column in options.items()]
    # A measurement also differs between rows of one time, but it takes more values than there are such rows.
    measured = {
        name: _is_quantity(column) and not names.is_identifier(name) for name, column in options.items()
    }
    encodings = [
        e
        for e in encodings
        if 1 < len(e.labels) <= (copies.max() if measured[e.columns[0]] else len(times) / 2)
        and not names.is_label(e.columns[0])
    ]
    for _ in range(min(spare, 3)):
        tries = [
            (repeats(_add(ids, e)), measured[e.columns[0]], len(e.labels), i) for i, e in enumerate(encodings)
        ]
        if not tries or min(tries)[0] >= left:
            break
        left, *_, chosen = min(tries)
        ids = _add(ids, encodings.pop(chosen))
        if left <= before / 20:
            return ids if left == 0 or len(ids.labels) <= 4 * copies.max() else None
    return None


def _taking_turns(times: Any, options: dict[str, Column]) -> Ids | None:
    """Series that were logged at different instants, one below the other: time starts again with each."""
    restarts = np.flatnonzero(times[1:] < times[:-1])
    if not 0 < len(restarts) < len(times) / 3:
        return None
    for name, column in options.items():
        if not names.is_label(name):
            ids = _encode(name, column)
            changes = np.flatnonzero(np.diff(ids.codes))
            if 0 < len(changes) == len(ids.labels) - 1 and np.isin(changes, restarts).mean() > 0.5:
                return ids
    return None
