"""Times that are written as numbers."""

from datetime import UTC, tzinfo
from typing import Any

import numpy as np

from offbeat.io import names
from offbeat.io.table import kind
from offbeat.io.wording import quoted

_EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}


def from_numbers(numbers: Any, name: str, insist: bool, notes: list[str]) -> tuple[Any, tzinfo | None] | None:
    """Epochs, 20240131 or spreadsheet serial numbers, told apart by their size."""
    known = np.isfinite(numbers)
    seen = numbers if known.all() else numbers[known]
    is_sure = insist or names.is_time(name)
    if not is_sure and not _is_rising(seen):
        return None
    middle = float(np.median(seen[:: max(1, len(seen) // 1000)]))
    for digits in (8, 10, 12, 14):
        if (
            1900 <= middle / 10 ** (digits - 4) < 2100
            and (times := _packed_digits(numbers, digits)) is not None
        ):
            notes.append(f"Read {quoted(name)} as dates written like {'20240131235959'[:digits]}.")
            return times, None
    low, high = (1e8, 4.2e9) if is_sure else (1e9, 2.2e9)
    for unit, per_second in _EPOCH_UNITS.items():
        if low <= middle / per_second < high:
            notes.append(f"Read {quoted(name)} as {unit} since 1970, in UTC.")
            # A zero stands for "no time", and a time in another unit would land in another age.
            known &= (numbers > middle / 30) & (numbers < min(middle * 30, 9e9 * per_second))
            whole = np.where(known, numbers, 0)
            if unit == "nanoseconds":
                times = whole.astype(np.int64).view("M8[ns]")
            else:
                whole = whole.astype(np.float64 if kind(whole) == "f" else np.int64) * (10**6 // per_second)
                times = whole.round().astype(np.int64).view("M8[us]")
            times[~known] = np.datetime64("NaT")
            return times, UTC
    if (
        is_sure and seen.min() >= 25_569 and seen.max() < 73_051 and (insist or _is_rising(seen))
    ):  # 1970 to 2099
        notes.append(f"Read {quoted(name)} as spreadsheet serial dates.")
        seconds = (numbers.astype(np.float64) - 25_569) * 86_400
        # Spreadsheets save too few decimals to hit the second exactly.
        fine = len(np.unique(seconds.round())) < len(np.unique(seconds))
        return ((seconds * 1000).round() if fine else seconds.round() * 1000).astype("M8[ms]"), None
    return None


def _is_rising(numbers: Any) -> bool:
    """Whether numbers move as times do: nearly always the same way."""
    up, down = (numbers[1:] > numbers[:-1]).sum(), (numbers[1:] < numbers[:-1]).sum()
    return bool(max(up, down) >= max(4 * min(up, down), 1))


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
    days = calendar(full // 10**10, month, day)
    if ((np.isnat(days) | (hour > 24) | (minute > 59) | (second > 59)) & (full != 0)).any():
        return None
    return days + (hour * 3600 + minute * 60 + second).view("m8[s]")
