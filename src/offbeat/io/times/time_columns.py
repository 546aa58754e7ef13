"""Which columns may hold the times, from a glimpse of each."""

from typing import Any

from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.io.tables import cells, names
from offbeat.io.tables.table import Table, kind
from offbeat.io.times import epochs


def check_one_clock(table: Table, free: list[str], chosen: list[str]) -> None:
    """Some historians give each tag a time column of its own. One tag's times would misplace the others."""
    if len(free) < 4 or len(free) % 2 or not set(chosen) <= set(free[::2]):
        return
    clocks = [table.columns[name] for name in free[::2]]
    if not all(holds_dates(column) for column in clocks):
        return
    if any(holds_dates(table.columns[name]) for name in free[1::2]):
        return
    # `start time` and `end time` are one row's. `Pump Time`, beside `Pump Value`, is the pump's alone.
    stems = [names.words(name)[:1] for name in free]
    is_paired = stems[::2] == stems[1::2] or all(stem == stems[0] for stem in stems[::2])
    if is_paired and any(_glimpse(column) != _glimpse(clocks[0]) for column in clocks):
        raise InputError(
            "Each column of values has times of its own; check them one by one, "
            f"as with --time {quoted(free[0])} --columns {quoted(free[1])}."
        )


def _glimpse(column: Any) -> list[Any]:
    """Some fifty cells from all along a column of text or times."""
    return filled_cells(column) if kind(column) == "U" else column[:: max(1, len(column) // 50)].tolist()


def holds_dates(column: Any) -> bool:
    if kind(column) != "U":
        return kind(column) == "M"
    seen = filled_cells(column)
    return 2 * sum(map(cells.is_date, seen)) >= len(seen) > 0


def filled_cells(column: Any) -> list[str]:
    from offbeat.io.tables.arrow import sample

    return sample(column, 50)


def find_candidates(table: Table, free: list[str]) -> list[str]:
    """Columns of dates, those that change first, then numeric columns that may hold epochs."""
    dated, numeric, others = {}, [], []
    for position, name in enumerate(free):
        column = table.columns[name]
        if holds_dates(column):
            seen = _glimpse(column)
            variety = len(set(seen))
            is_clock = kind(column) == "U" and all(map(cells.is_clock, seen))  # 18.00.00
            dated[name] = (
                variety > 1 and not is_clock,
                not is_clock,
                name in table.index,
                names.is_time(name),
                variety,
            )
        elif names.mentions_time(name) or (position == 0 and name in table.unnamed):
            numeric.append(name)
        elif table.matrix is None and len(free) > 1 and epochs.are_even_epochs(_glimpse(column[:50])):
            others.append(name)
    ranked = sorted(dated, key=dated.__getitem__, reverse=True)
    numeric.sort(key=names.is_time, reverse=True)
    numeric += others
    return ranked + numeric if ranked and dated[ranked[0]][0] else numeric + ranked
