"""Choose the columns that are measurements."""

from collections import defaultdict

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.io.tables import cells, names
from offbeat.io.tables.table import Column, Table, kind


class NoChannelError(InputError):
    """A table holds nothing to check."""


def as_numbers(table: Table, name: str, notes: list[str], insist: bool = False) -> Floats | None:
    """A column's values, NaN where missing, or None if it holds text or times. Durations become seconds."""
    column = table.columns[name]
    if kind(column) == "U":
        if _is_words(column):
            return None
        from offbeat.io.tables.numbers import to_numbers

        return to_numbers(table, name, notes, insist)
    if kind(column) == "m":
        return column / np.timedelta64(1, "s")
    return None if kind(column) == "M" else column.astype(np.float64, copy=False)


def _is_words(text: Column) -> bool:
    """A quick way out for states and names, which come as a dictionary of a few texts."""
    if len(getattr(text, "dictionary", range(101))) > 100:
        return False
    spelled = [cell.strip().lower() for cell in text.dictionary.to_pylist() if cell.strip()]
    return {cells.sort_of(cell) for cell in spelled if cell not in cells.SWITCH} - {"missing"} == {"text"}


def chosen_channels(table: Table, chosen: list[str], notes: list[str]) -> dict[str, Floats]:
    channels = {}
    for name in chosen:
        values = as_numbers(table, name, notes, insist=True)
        if values is None or not _has_values(table, name, values):
            raise InputError(f"Column {quoted(name)} holds no numbers; take it out of --columns.")
        channels[name] = values
    return channels


def find_channels(table: Table, free: list[str], notes: list[str]) -> tuple[dict[str, Floats], list[str]]:
    """The numeric columns, but for those that name and values show to be something else; and the blank."""
    channels = {}
    left_out = defaultdict(list)
    for name in free:
        remarks: list[str] = []
        is_key = name in table.index or (names.is_identifier(name) and not _has_fractions(table, name))
        values = None if is_key else as_numbers(table, name, remarks)
        if is_key:
            left_out["identifiers"].append(name)
        elif values is None:
            left_out["times" if kind(table.columns[name]) == "M" else "text"].append(name)
        elif not _has_values(table, name, values):
            left_out["no values"] += [] if name in table.unnamed else [name]
        elif len(free) > 1 and (role := _role(table, name, values)):
            left_out[role].append(name)
        else:
            channels[name] = values
            if len(free) > 1 and names.is_id(name) and _has_few_labels(values):
                notes.append(f"Checked {quoted(name)} as a channel; if it names the series, give it as --id.")
            notes += [remark for remark in remarks if remark not in notes]
    reasons = [f"{listed(group, 8)} ({role})" for role, group in left_out.items() if group]
    if not channels:
        found = f", only {', '.join(reasons)}" if reasons else ""
        raise NoChannelError(
            f"There is no numeric column to check{found}; add one, or name one with --columns."
        )
    notes += [f"Left out {reason}." for reason in reasons]
    return channels, [name for name in left_out["no values"] if not names.may_be_blank(name)]


def _has_few_labels(values: Floats) -> bool:
    head = values[:10_000][np.isfinite(values[:10_000])]
    return not (head % 1).any() and 1 < len(np.unique(head)) <= len(head) / 10


def _has_values(table: Table, name: str, values: Floats) -> bool:
    return name in table.filled_elsewhere or bool(
        np.isfinite(values[:100]).any() or np.isfinite(values).any()
    )


def _has_fractions(table: Table, name: str) -> bool:
    """`Motor Id` and `Pipe ID` can be a current and a diameter."""
    try:
        values = as_numbers(table, name, [])
    except InputError:  # codes that only look like numbers
        return False
    return values is not None and bool((values[np.isfinite(values)] % 1 != 0).sum() > len(values) / 2)


@np.errstate(invalid="ignore")  # infinities simply fail each test
def _role(table: Table, name: str, values: Floats) -> str | None:
    if names.is_label(name) and np.isin(values[np.isfinite(values)], (-1, 0, 1)).all():
        return "labels"
    is_corner = name in table.unnamed and name == next(iter(table.columns))
    # pandas saves its index without a name. After filtering or sorting, it no longer counts in ones.
    is_saved_index = name.startswith("Unnamed: 0") or (is_corner and len(table.unnamed) < len(table.columns))
    if is_saved_index and (values >= 0).all() and (values % 1 == 0).all():
        return "row numbers"
    if (names.is_counter(name) or (is_corner and values[0] in (0, 1))) and len(values) > 2:
        steps = np.diff(values)
        if ((steps == 1) | ((steps < 0) & (values[1:] == values[0]))).all() and (steps == 1).mean() > 0.75:
            return "row numbers"
    if (names.is_time(name) or names.is_elapsed(name)) and moves_like_time(name, values):
        return "elapsed time"
    if bounds := names.calendar_range(name):
        known = values[np.isfinite(values)]
        if ((known >= bounds[0]) & (known <= bounds[1]) & (known % 1 == 0)).all():
            return "parts of the time"
    return None


def moves_like_time(name: str, values: Floats) -> bool:
    """`T` may be a temperature, even a rising one, so a one-letter name also needs an even step."""
    steps = np.diff(values[np.isfinite(values)])
    if len(name) == 1:
        usual = np.median(steps) if len(steps) > 1 else 0
        # A repeat and a swap disturb five steps between them.
        odd = np.count_nonzero(~np.isclose(steps, usual, rtol=1e-3))
        return bool(usual > 0 and odd <= max(len(steps) / 10, min(5, len(steps) / 4)))
    fewer, more = sorted([(steps > 0).sum(), (steps < 0).sum()])
    return bool(more >= max(10 * fewer, 1))
