"""Which of a feed's columns hold the times and the ids."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.io import ReadOptions
from offbeat.io.feed.cells import moment
from offbeat.io.options import split_time
from offbeat.io.tables import cells, names
from offbeat.io.tables.ids import spell_id

MOST_ID_COLUMNS = 3


@dataclass(frozen=True)
class Roles:
    """What a feed's columns are for."""

    time: tuple[str, ...]
    """None, one, or a date and a time of day."""
    form: str | None
    id: tuple[str, ...]
    unused_ids: tuple[str, ...]
    """Named as ids usually are, where neither the model nor the user spoke of any."""


def find_roles(
    row: Mapping[str, Any], options: ReadOptions, channels: Collection[str], ids: Collection[str | None]
) -> Roles | None:
    """From the options, the names, and one row. None if that row does not show where the ids are."""
    wanted, form = options.get("time"), None
    if wanted and wanted not in row:
        wanted, form = split_time(wanted)
    form = form or options.get("day_order")
    free = [name for name in row if name not in channels]
    id = _named(options.get("id"), row, "--id")
    time = _named(wanted, row, "--time") if wanted else _times([n for n in free if n not in id], row, form)
    if not options.get("id") and None not in ids:
        others = [name for name in free if name not in time and not isinstance(row[name], float)]
        tries = (some for count in range(1, MOST_ID_COLUMNS + 1) for some in permutations(others[:12], count))
        id = next((some for some in tries if spell_id(*(row[name] for name in some)) in ids), ())
        if not id and len(ids) > 1 and not others:
            raise InputError(f"The model holds the series {listed(ids)}; give the rows a column of ids.")
        if not id and (len(ids) > 1 or any(map(names.is_id, others))):
            return None
    unused = () if id or options.get("id") else tuple(filter(names.is_id, free))
    return Roles(() if form == "order" else time, form, id, unused)


def _named(option: str | None, row: Collection[str], flag: str) -> tuple[str, ...]:
    if not option or (option == "none" and option not in row):
        return ()
    known = {name.casefold(): name for name in row} | {name: name for name in row}
    found = []
    for wanted in [option] if option in row else map(str.strip, option.split(",")):
        if (name := known.get(wanted, known.get(wanted.casefold()))) is None:
            raise InputError(
                f"There is no column {quoted(wanted)} for {flag}; choose from {listed(row, 12)}."
            )
        found.append(name)
    return tuple(found)


def _times(free: Sequence[str], row: Mapping[str, Any], form: str | None) -> tuple[str, ...]:
    clocks = [name for name in free if isinstance(row[name], str) and cells.is_clock(row[name])]
    for name in sorted((name for name in free if name not in clocks), key=names.is_time, reverse=True):
        cell = row[name]
        is_date = isinstance(cell, str) and cells.is_date(cell)
        if is_date and ":" not in cell and clocks:
            return name, clocks[0]
        if is_date or (names.is_time(name) and not _is_number(cell)):
            return (name,)
        with suppress(ValueError):
            if names.mentions_time(name) or not _is_number(cell):
                moment(cell, form)
                return (name,)
    return ()


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | np.number) or (
        isinstance(cell, str) and cells.sort_of(cell) == "number"
    )
