"""Tell a log from a table of measurements: its rows come at random, however they are grouped."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints, thinned
from offbeat.core.errors import InputError
from offbeat.io.tables import names
from offbeat.io.tables.channels import find_channels
from offbeat.io.tables.ids import find_ids, stated_ids
from offbeat.io.tables.table import Table, combined, kind

FEWEST_ROWS, SAMPLE_ROWS, MOST_COLUMNS = 100, 20_000, 100
EVEN = 0.35
"""Rows keep a schedule if this share of their gaps is like the one before. At random, 0.2 are."""
_CODES = {"status", "code", "method", "level"}


def is_log(table: Table, times: Any, free: list[str], keys: list[str]) -> bool:
    """`free` are the columns besides the times, and `keys` those that the user groups by."""
    if times is None or times.dtype.kind != "M" or len(times) < FEWEST_ROWS:
        return False
    if evenness(times[:1000].view(np.int64)) > 0.9 or len(free) > MOST_COLUMNS:
        return False
    rows = _earliest(times)
    ticks = times[rows].view(np.int64)
    moments, copies = np.unique(ticks, return_counts=True)
    is_on_grid = evenness(moments) > 0.8
    is_copied = is_on_grid and copies.var() < 0.3 * copies.mean()
    if len(rows) < FEWEST_ROWS or len(moments) < 3 or is_copied or evenness(ticks) > EVEN:
        return False

    from offbeat.io.tables.arrow import take

    sample = Table({name: take(table.columns[name], rows) for name in free}, [], table.unnamed, table.index)
    sample.decimal, sample.delimiter = table.decimal, table.delimiter
    try:
        numbers = find_channels(sample, free, [])[0]
    except InputError:
        numbers = {}
    words = [name for name in free if name not in numbers and kind(sample.columns[name]) != "f"]
    codes = {name: stated_ids(sample, [name]).codes for name in free}
    is_described = any(codes[name].any() and not _names_a_sensor(name) for name in words)
    is_described |= any(_CODES.intersection(names.words(name)) for name in numbers)
    if numbers and not is_described and len(moments) > 0.8 * len(ticks):
        return False  # readings at odd times
    guessed = find_ids(sample, [], times[rows], set(), False, [])
    choices = [[], keys, words, guessed.columns if guessed else [], *([name] for name in free)]
    choices += [free[:count] for count in range(2, len(free))]  # a table's dimensions precede its measures
    for columns in dict.fromkeys(map(tuple, choices)):
        groups = combined([np.zeros(len(rows), np.int64), *(codes[name] for name in columns)])
        order = np.argsort(groups, kind="stable")
        if len(order) >= 3 * groups.max():
            is_same = np.diff(groups[order]) == 0
            others = (values[order] for name, values in numbers.items() if name not in columns)
            # Some logs follow a timetable in part, as flights on one route do.
            is_even = evenness(ticks[order], is_same) > (EVEN if is_on_grid or len(columns) < 2 else 2 * EVEN)
            if (
                is_even
                or _never_repeats(ticks[order], is_same)
                or any(_is_smooth(v, is_same) for v in others)
            ):
                return False
    return True


def _names_a_sensor(name: str) -> bool:
    return names.is_id(name) and names.words(name)[0] not in ("id", "store", "item")


def _never_repeats(ticks: Ints, is_same: Bools) -> bool:
    """Events that often fall one tick apart also fall on the same tick. Samples with holes do not."""
    gaps = np.diff(ticks)[is_same]
    return bool(np.mean(gaps == 0) < 0.01 and np.mean(gaps == gaps[gaps > 0].min()) > 0.25)


def evenness(ticks: Ints, is_same: Bools | bool = True) -> float:
    """The share of gaps that are about as long as the one before."""
    gaps = np.where(is_same, np.abs(np.diff(ticks)), np.nan)
    longer, shorter = np.maximum(gaps[1:], gaps[:-1]), np.minimum(gaps[1:], gaps[:-1])
    return float(np.sum(longer < 1.5 * shorter) / max(np.isfinite(longer).sum(), 1))


def _earliest(times: Any) -> Ints:
    """In time order, the rows of a first stretch. A sample of a shuffled table would look like a log."""
    seen = np.sort(thinned(times))
    seen = seen[~np.isnat(seen)]
    if not len(seen):
        return np.empty(0, np.int64)
    last = max(seen[min(len(seen) * SAMPLE_ROWS // len(times), len(seen) - 1)], np.unique(seen)[:12][-1])
    rows = np.flatnonzero(times <= last)
    return rows[np.argsort(times[rows], kind="stable")]


@np.errstate(invalid="ignore", over="ignore")
def _is_smooth(values: Floats, is_same: Bools) -> bool:
    """Whether each value follows on from the last of its group, as a sensor's readings do."""
    groups = np.concatenate([[0], np.cumsum(~is_same)])
    shuffled = values[np.lexsort((np.random.default_rng(0).random(len(values)), groups))]
    near, far = (np.diff(one)[is_same] for one in (values, shuffled))
    return bool((near < 0).any() and np.nansum(np.abs(near)) < 0.5 * np.nansum(np.abs(far)))
