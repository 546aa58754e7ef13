"""Dates from text. The order of day and month is proven by the column, given by the user, or asked for."""

import re
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.io.tables.cells import MONTHS, plain
from offbeat.io.times.strays import find_strays

Times = NDArray[np.datetime64]
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_LAST_YEAR = date.today().year + 10
"""A year of two digits lies in the century that ends here."""


class AmbiguousDatesError(InputError):
    """Day and month could be in either order."""


def _named_month(cell: str) -> int:
    """The month that a cell names, or the first of its quarter, or 0."""
    if quarter := re.search(r"Q([1-4])", cell):
        return 3 * int(quarter[1]) - 2
    words = reversed(re.findall(r"[^\W\d]{3,}", cell.lower()))  # a weekday comes first, and may look alike
    return next((i for word in words for i, month in enumerate(MONTHS, 1) if re.match(month, word)), 0)


def _date(cell: str, order: str, is_stated: bool) -> date | None:
    """The date under one order of its fields. A month's name or a long year in front overrules the order."""
    if week := re.fullmatch(r"(\d{4})-?W(\d\d)-?(\d?)", cell, re.IGNORECASE):
        try:
            return date.fromisocalendar(int(week[1]), int(week[2]), int(week[3] or 1))
        except ValueError:
            return None
    month = _named_month(cell)
    cell = re.sub(r"Q\d|(?<=\d)M(?=\d\d$)", " ", cell)
    fields = re.findall(r"\d{1,20}", cell)
    if not month and len(fields) < 3 and re.search(r"[a-zA-Z]", cell):
        return None  # the name of a month in some other language
    if len(fields) == 1 and len(fields[0]) == 8:
        fields = [fields[0][:4], fields[0][4:6], fields[0][6:]]
    if len(fields) + bool(month) == 2:  # a month and a year
        is_dated = len(fields[-1]) == 4 or (month and re.fullmatch(r"\w+\W\d\d", cell))
        fields = [*fields, "1"] if len(fields[0]) == 4 else ["1", *fields] if is_dated else []
        order = "dmy"
    if month and fields:
        fields.insert(1, str(month))
        order = order if is_stated and order == "ymd" else "dmy"
    if len(fields) != 3:
        return None
    field = dict(zip("ymd" if len(fields[0]) == 4 else order, fields, strict=False))
    if len(field["y"]) not in (2, 4):
        return None
    year = int(field["y"])
    if len(field["y"]) == 2:
        year = _LAST_YEAR - (_LAST_YEAR - year) % 100
    try:
        return date(year, int(field["m"]), int(field["d"]))
    except (ValueError, OverflowError):
        return None


def to_days(
    cells: list[str],
    codes: Any,
    clock: Any,
    name: str,
    order: str | None,
    notes: list[str],
    usual: str | None,
) -> tuple[Times, str | None]:
    """The date of each distinct cell, under the one order that fits the column, or else the `usual` one.

    With them comes that order, if it tells how to read a date such as 01/02/2025.
    """
    cells = [plain(cell) for cell in cells]
    readings = {o: np.array([_date(cell, o, o == order) for cell in cells], "M8[D]") for o in ORDERS}
    readable = {o: ~np.isnat(days) for o, days in readings.items()}
    best = order or max(readings, key=lambda o: readable[o].sum())
    if best != "ymd" and (stray := (readable["dmy"] | readable["mdy"]) & ~readable[best]).any():
        raise InputError(
            f"Column {quoted(name)} has its dates {ORDERS[best]}, but not {quoted(cells[stray.argmax()])}; "
            "write them all one way, best as 2024-01-31."
        )
    if order:
        return readings[order], None
    fitting = [o for o in readings if readable[o].sum() == readable[best].sum()]
    differing = [o for o in fitting if not np.array_equal(readings[o], readings[best], equal_nan=True)]
    first = int(readable[best].argmax())
    if not differing:
        if is_numeric := re.match(r"\d\d?\W+\d\d?\W+\d", cells[first]):
            notes.append(
                f"Read dates such as {quoted(cells[first])} {ORDERS[best]}; no other order fits them all."
            )
        # 01/01/2025 is the same day either way, and so shows no order.
        return readings[best], best if is_numeric and best != "ymd" and len(fitting) == 1 else None

    fitting = [best, *differing]
    steps = {o: _unevenness(readings[o][codes] + clock) for o in fitting}
    longest, tears = min(steps.values())
    # A long outage also makes one long step, but fewer tears than a swap does.
    fitting = [o for o in fitting if steps[o][0] < 3 * longest or steps[o][1] < tears]
    why = "only that gives an even step"
    if len(fitting) > 1 and usual in fitting:
        fitting, why = [usual], "earlier dates were"
    if len(fitting) > 1 and "-" not in cells[first]:
        fitting = [o for o in fitting if o != "ymd" and (o == "dmy" or "." not in cells[first])] or fitting
        why = "that is usual for this spelling"
    if len(fitting) > 1:
        choices = " or ".join(f"--time {quoted(f'{name}:{o}')}" for o in fitting)
        raise AmbiguousDatesError(
            f"Dates such as {quoted(cells[first])} could be {' or '.join(ORDERS[o] for o in fitting)}; "
            f"say which with {choices}."
        )
    notes.append(f"Read dates such as {quoted(cells[first])} {ORDERS[fitting[0]]}, because {why}.")
    return readings[fitting[0]], fitting[0] if fitting[0] != "ymd" else None


def _unevenness(times: Times) -> tuple[float, int]:
    """The longest step over the usual one, and how many are long. Swapping day and month tears a series."""
    times = times[~np.isnat(times)]
    strays = find_strays(times)
    steps: Any = np.diff(np.sort((times if strays is None else times[~strays]).view(np.int64)))
    steps = np.sort(steps[steps > 0])
    if not len(steps):
        return 1.0, 0
    usual = steps[(len(steps) - 1) // 2]
    return float(steps[-1] / usual), int((steps > max(4.5 * usual, 4 * 86_400e6)).sum())
