"""Times that are written as numbers."""

import re
from datetime import UTC, tzinfo
from typing import Any

import numpy as np

from offbeat.core.phrases import quoted
from offbeat.io.tables import names
from offbeat.io.tables.table import kind

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
LIKELY_SECONDS = 1e8, 4.2e9
"""From 1973 to 2103: the size of a time tells its unit."""
FORMATS = (*PER_SECOND, "excel")
SERIAL_1970, _SERIAL_2100 = 25_569, 73_051


def from_numbers(numbers: Any, name: str, insist: bool, notes: list[str]) -> tuple[Any, tzinfo | None] | None:
    """Epochs, 20240131 or spreadsheet serial numbers, told apart by their size."""
    known = np.isfinite(numbers)
    seen = numbers if known.all() else numbers[known]
    is_sure = insist or names.is_time(name)
    if not is_sure and not _is_like_times(seen):
        return None
    some = np.sort(seen[:: max(1, len(seen) // 1000)])
    middle = float(some[len(some) // 2])
    for digits in (6, 8, 10, 12, 14):
        if (
            1900 <= middle / 10 ** (digits - 4) < 2100
            and (times := _packed_digits(numbers, digits)) is not None
        ):
            notes.append(f"Read {quoted(name)} as dates written like {'20240131235959'[:digits]}.")
            return times, None
    low, high = LIKELY_SECONDS if is_sure else (1e9, 2.2e9)
    for unit, per_second in PER_SECOND.items():
        if low <= middle / per_second < high:
            notes.append(f"Read {quoted(name)} as {_UNIT_NAMES[unit]} since 1970, in UTC.")
            # A zero stands for "no time", and a time in another unit would land in another age.
            return in_format(numbers, unit, (numbers > middle / 30) & (numbers < middle * 30))
    if not SERIAL_1970 <= middle < _SERIAL_2100:
        return None
    is_serial = (seen >= SERIAL_1970) & (seen < _SERIAL_2100)
    is_dated = is_sure or (_is_even(seen) and ((seen % 1).any() or names.mentions_date(name)))
    is_likely = is_dated and not names.has_unit(name) and _is_like_times(seen)
    if is_serial.mean() > 0.95 and (insist or is_likely):
        notes.append(f"Read {quoted(name)} as spreadsheet serial dates.")
        return in_format(numbers, "excel", numbers >= 1)
    return None


def in_format(numbers: Any, unit: str, known: Any = True) -> tuple[Any, tzinfo | None]:
    """The times, for numbers in one of `FORMATS`, and their zone."""
    if unit == "excel":
        seconds = np.where(known & (abs(numbers) < 3e6), numbers - np.float64(SERIAL_1970), np.nan) * 86_400
        # Spreadsheets save too few decimals to hit the second exactly.
        fine = len(np.unique(seconds.round())) < len(np.unique(seconds))
        return ((seconds * 1000).round() if fine else seconds.round() * 1000).astype("M8[ms]"), None
    known = known & (abs(numbers) < 9e9 * PER_SECOND[unit])
    if unit == "ns" and kind(numbers) == "f":  # a float is some hundred nanoseconds off
        numbers, unit = numbers / 1000, "us"
    whole = np.where(known, numbers, 0).astype(np.float64 if kind(numbers) == "f" else np.int64, copy=False)
    if unit != "ns":
        whole *= 10**6 // PER_SECOND[unit]
    times = whole.round(out=whole).astype(np.int64, copy=False).view("M8[ns]" if unit == "ns" else "M8[us]")
    times[~known] = np.datetime64("NaT")
    return times, UTC


def time_of_day(numbers: Any, earlier: float = 0) -> Any:
    """Distances from midnight, for a spreadsheet's fractions of a day, hours, 930 or 93000; else None.

    The largest of them, or of `earlier` ones, tells hours from 930 and 93000.
    """
    known = numbers[np.isfinite(numbers)]
    if not len(known) or known.min() < 0 or known.max() > 240_000:
        return None
    if (known % 1 != 0).any():
        seconds = 86_400 if max(known.max(), earlier) <= 1 else 3600
        return (numbers * seconds).round().astype("m8[s]") if known.max() <= 24 else None
    largest = max(known.max(), earlier)
    packed = numbers * (10_000 if largest <= 24 else 100 if largest <= 2400 else 1)
    minutes, seconds = packed // 100 % 100, packed % 100
    is_valid = not ((minutes > 59) | (seconds > 59)).any()
    return (packed // 10_000 * 3600 + minutes * 60 + seconds).astype("m8[s]") if is_valid else None


def _is_like_times(numbers: Any) -> bool:
    """Whether numbers nearly always move the same way or, once sorted, by the same step."""
    up, down = (numbers[1:] > numbers[:-1]).sum(), (numbers[1:] < numbers[:-1]).sum()
    return bool(max(up, down) >= max(4 * min(up, down), 1)) or _is_even(numbers)


def are_even_epochs(cells: list[Any]) -> bool:
    """Whether a column's first cells are times, whatever its name: no counter rises so evenly."""
    is_epoch = (re.fullmatch(r"1\d{9}(\d{3})*(\.\d+)?", str(cell)) for cell in cells)
    return len(set(cells)) >= 10 and all(is_epoch) and _is_even(np.array(cells, float))


def _is_even(numbers: Any) -> bool:
    distinct, copies = np.unique(numbers, return_counts=True)
    return len(distinct) > 2 and all(
        np.isclose(each, np.median(each), rtol=0.01).mean() > 0.8 for each in (np.diff(distinct), copies)
    )


@np.errstate(over="ignore", invalid="ignore")
def calendar(year: Any, month: Any, day: Any) -> Any:
    """Dates from their parts, NaT where there is no such day."""
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(valid, (year - 1970.0) * 12 + month - 1, 0).astype(np.int64).view("M8[M]")
    days = months.astype("M8[D]") + np.where(valid, day - 1, 0).astype(np.int64).view("m8[D]")
    return np.where(valid & (days.astype("M8[M]") == months), days, np.datetime64("NaT"))


def _packed_digits(numbers: Any, digits: int) -> Any:
    full = np.where(np.isfinite(numbers), numbers, 0).clip(-1, 10**digits).astype(np.int64) * 10 ** (
        14 - digits
    )
    month, day, hour, minute, second = (full // 10**shift % 100 for shift in (8, 6, 4, 2, 0))
    days = calendar(full // 10**10, month, day + (digits == 6))
    if ((np.isnat(days) | (hour > 24) | (minute > 59) | (second > 59)) & (full != 0)).any():
        return None
    return days + (hour * 3600 + minute * 60 + second).view("m8[s]")
