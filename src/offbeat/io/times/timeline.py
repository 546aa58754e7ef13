"""Find when each row was measured."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, listed, located, quoted
from offbeat.io.options import split_time
from offbeat.io.tables import cells, names
from offbeat.io.tables.channels import as_numbers, moves_like_time
from offbeat.io.tables.frames import spelled
from offbeat.io.tables.table import Table, kind
from offbeat.io.times import epochs
from offbeat.io.times.time_columns import check_one_clock, filled_cells, find_candidates, holds_dates

_PART_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_PART_NAMES = {"hr": "hour", "hh": "hour", "hour of day": "hour", "hourofday": "hour"}
_MOST_UNREADABLE = 0.25
_LONGEST_SLIP = 5


@dataclass
class Timeline:
    values: Any
    """Times, or numbers that only order the rows. NaT or NaN where a row has none."""
    columns: list[str]
    zone: tzinfo | None = None
    """Set where the times are UTC."""
    format: str | None = None
    """As `--time` states it: the one that was stated, or the order of day and month that was found."""


def find_timeline(table: Table, option: Any, taken: set[str], notes: list[str]) -> Timeline | None:
    """The times in the columns that `option` names, or else in the likeliest ones outside `taken`."""
    timeline = (
        None if table.is_none(option) else read_times(table, *stated_times(table, option), taken, notes)
    )
    if timeline:
        _check_unreadable(timeline, table, notes)
    return timeline


def stated_times(table: Table, option: Any) -> tuple[list[str], str | None]:
    """The columns and the format that `--time` gives."""
    order = None
    if isinstance(option, str) and option not in table.columns:
        option, order = split_time(option)
    return table.find_all(None if option == "" else option, "--time"), order


def read_times(
    table: Table, given: list[str], order: str | None, taken: set[str], notes: list[str]
) -> Timeline | None:
    """As `find_timeline`, however many of the times are unreadable."""
    free = [name for name in table.columns if name not in taken]
    timeline = _from_parts(table, given)
    if timeline is None:
        candidates = given[:1] or find_candidates(table, free)
        found = (_from_column(table, name, order, bool(given or order), notes) for name in candidates)
        timeline = next(filter(None, found), None)
    # `year` and `month` beside a full time are only parts of it. Beside a date of export they are the time.
    parts = None if given else _from_parts(table, free)
    if parts and (timeline is None or len(np.unique(parts.values)) > len(np.unique(timeline.values))):
        timeline = parts
    if timeline and not given:
        check_one_clock(table, free, timeline.columns)
    if timeline is None:
        if given:
            raise InputError(
                f"Column {quoted(given[0])} holds no dates or numbers that can be read; "
                "name another with --time, or write the times like 2024-01-31 09:00:00."
            )
        elapsed = find_elapsed(table, taken)
        # Time that starts again is a logger that was restarted, so only a countdown, an index, or time
        # with slips of a few steps is sorted.
        if elapsed and (kind(elapsed.values) == "m" or _is_one_run(elapsed.values)):
            notes.append(_only_orders(elapsed.columns[0]))
            return elapsed
        return None
    if timeline.values.dtype.kind == "M":
        _add_time_of_day(timeline, table, given[1:] or free, len(given) > 1, notes)
        if unused := [name for name in given if name not in timeline.columns and _are_dates(timeline)]:
            raise InputError(
                f"Column {quoted(unused[0])} holds no time of day to add to the dates; "
                "give hours from 0 to 24, or times like 09:30."
            )
        timeline.values = _without_placeholders(_finest_needed(timeline.values))
    if not given and not (len(timeline.columns) == 1 and names.is_time(timeline.columns[0])):
        notes.append(f"Took the times from {listed(timeline.columns, 6)}.")
    timeline.format = order or timeline.format
    return timeline


def _is_one_run(elapsed: Any) -> bool:
    steps = np.diff(elapsed)
    return bool((steps <= 0).all() or 0 >= steps.min() >= -_LONGEST_SLIP * np.median(steps))


def find_elapsed(table: Table, taken: set[str]) -> Timeline | None:
    """A column of time since some start: an index of durations, or numbers named and moving like a time."""
    for name, column in table.columns.items():
        if name in taken:
            continue
        if name in table.index and kind(column) == "m" and not np.isnat(column).any():
            return Timeline(column, [name])
        values = as_numbers(table, name, []) if names.is_elapsed(name) else None
        if values is not None and np.isfinite(values).all() and moves_like_time(name, values):
            return Timeline(values, [name])
    return None


def _from_column(
    table: Table, name: str, order: str | None, insist: bool, notes: list[str]
) -> Timeline | None:
    column = table.columns[name]
    if kind(column) == "M":
        return Timeline(column, [name], table.zones.get(name))
    if "%" in (order or "") and kind(column) != "U":
        from offbeat.io.tables.arrow import texts

        column = texts(map(spelled, column.tolist()))
    if kind(column) == "U":
        if "%" in (order or "") or any(map(cells.is_date, filled_cells(column))):
            return _from_dates(table, column, name, order, notes)
        column = as_numbers(table, name, [])
    if column is not None and kind(column) == "f":
        column = np.where(abs(column) < 9e18, column, np.nan)
    if column is None or not np.isfinite(column).any():
        return None
    if kind(column) in "fiu" and order != "order":
        stated = epochs.in_format(column, order) if order in epochs.FORMATS else None
        if found := stated or epochs.from_numbers(column, name, insist, notes):
            return Timeline(found[0], [name], found[1])
    if not insist:
        return None
    notes.append(_only_orders(name))
    return Timeline(column, [name])


def _from_dates(table: Table, text: Any, name: str, order: str | None, notes: list[str]) -> Timeline | None:
    from offbeat.io.tables.arrow import encoded
    from offbeat.io.times.dates import ORDERS
    from offbeat.io.times.stamps import to_stamps

    if order and order not in ORDERS and "%" not in order:
        raise InputError(f"Column {quoted(name)} holds dates, not numbers; leave :{order} out of --time.")
    is_short = all(len(cell) <= 7 for cell in filled_cells(text))
    if not order and is_short and cells.lacks_year(encoded(text)[1].to_pylist()):
        return None
    stamps = to_stamps(text, name, order, notes, table.day_order)
    table.day_order = stamps.day_order or table.day_order
    return Timeline(stamps.values, [name], stamps.zone, stamps.day_order)


def _only_orders(name: str) -> str:
    return f"Column {quoted(name)} holds no dates, so it only orders the rows."


def _numeric_parts(table: Table, free: list[str], wanted: Any) -> dict[str, tuple[str, Any]]:
    """The numeric columns that are named as parts of a time, such as `Year` and `hour`."""
    said = {" ".join(names.words(name)): name for name in free}
    named = {part: name for words, name in said.items() if (part := _PART_NAMES.get(words, words)) in wanted}
    found = {
        part: (name, as_numbers(table, name, []))
        for part, name in named.items()
        if not holds_dates(table.columns[name])
    }
    return {part: (name, values) for part, (name, values) in found.items() if values is not None}


def _from_parts(table: Table, free: list[str]) -> Timeline | None:
    parts = _numeric_parts(table, free, ("year", "month", "day"))
    if not {"year", "month"} <= set(parts):
        return None
    days = epochs.calendar(
        parts["year"][1], parts["month"][1], parts["day"][1] if "day" in parts else np.ones(1)
    )
    return None if np.isnat(days).all() else Timeline(days, [name for name, _ in parts.values()])


def _add_time_of_day(
    timeline: Timeline, table: Table, free: list[str], is_stated: bool, notes: list[str]
) -> None:
    """Complete bare dates with a column of clock times, or with columns of hours and minutes."""
    days = timeline.values
    if not _are_dates(timeline):
        return
    parts = _numeric_parts(table, free, _PART_SECONDS)
    if is_stated and 1 < len(rest := [name for name in free if name not in timeline.columns]) <= 3:
        stated = {
            part: (name, as_numbers(table, name, [])) for part, name in zip(_PART_SECONDS, rest, strict=False)
        }
        parts = stated if all(values is not None for _, values in stated.values()) else parts
    # Beside distinct dates, a column such as "sunrise" or "duration" is not the time of the row.
    is_wanted = is_stated or len(np.unique(days)) < len(days) or _is_one_date(table, timeline)
    for name in sorted(free, key=names.is_time, reverse=True):
        column, zone = table.columns[name], None
        if name in timeline.columns or name in dict(parts.values()):
            continue
        if kind(column) == "m" and (is_stated or names.is_time(name)):
            clock = column
        elif kind(column) == "U" and 2 * sum(map(cells.is_clock, seen := filled_cells(column))) > len(seen):
            from offbeat.io.times.stamps import to_clock

            stamps = to_clock(column, name, notes)
            clock, zone = stamps.values, stamps.zone
        elif is_stated or (is_wanted and names.is_time_of_day(name)):
            numbers = as_numbers(table, name, [])
            if numbers is None or (clock := epochs.time_of_day(numbers, table.latest_clock)) is None:
                continue
            table.latest_clock = np.nanmax(numbers, initial=table.latest_clock)
        else:
            continue
        if is_wanted or names.mentions_time(name):
            timeline.values, timeline.zone = days + clock, zone
            timeline.columns.append(name)
            return
    if "hour" in parts and np.nanmax(parts["hour"][1], initial=0) <= 24:
        seconds = sum(
            np.where((values >= 0) & (values <= 86_400), values, np.nan) * _PART_SECONDS[part]
            for part, (_, values) in parts.items()
        )
        timeline.values = days + np.round(seconds * 1e6).astype("m8[us]")
        timeline.columns += [name for name, _ in parts.values()]


def _are_dates(timeline: Timeline) -> bool:
    """Whether the times have no time of day."""
    days = timeline.values
    return not (timeline.zone or any((some.astype("M8[D]") < some).any() for some in (days[:100], days)))


def _is_one_date(table: Table, timeline: Timeline) -> bool:
    """A feed's first row cannot show that its date comes again."""
    return len(table) == 1 and ":" not in str(table.cell(timeline.columns[0], 0))


def _finest_needed(times: Any) -> Any:
    """Microseconds, which Python's datetime can hold, unless that would make different times equal."""
    if np.datetime_data(times.dtype)[0] != "ns":
        return times.astype("M8[us]", copy=False)
    coarse = times.astype("M8[us]")
    return times if ((coarse[1:] == coarse[:-1]) & (times[1:] != times[:-1])).any() else coarse


def _without_placeholders(times: Any) -> Any:
    """Databases write the year 1 or 9999 for "no time"."""
    if times.dtype != "M8[us]":
        return times
    ticks, (low, high) = times.view(np.int64), np.array(["0002", "9999"], "M8[us]").view(np.int64)
    if low <= ticks.min() and ticks.max() < high:
        return times
    return np.where((ticks < low) | (ticks >= high), np.datetime64("NaT"), times)


def _check_unreadable(timeline: Timeline, table: Table, notes: list[str]) -> None:
    absent = np.isnan(timeline.values)
    if not absent.any():
        return
    name, rows = timeline.columns[-1], np.flatnonzero(absent)
    cell = table.columns[name][int(rows[0])]
    where = located(rows + 1, "data row") + (f", {quoted(cell)}" if kind(table.columns[name]) == "U" else "")
    if absent.sum() > max(1, _MOST_UNREADABLE * len(absent)) or absent.all():
        raise InputError(
            f"Column {quoted(name)} has no readable time in {counted(absent.sum(), 'row')} ({where}); "
            "write the times like 2024-01-31 09:00:00, or name another column with --time."
        )
    notes.append(f"Did not check {counted(absent.sum(), 'row')} without a readable time ({where}).")
