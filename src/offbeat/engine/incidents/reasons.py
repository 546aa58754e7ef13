"""Names, numbers, times and lengths as a reason gives them."""

import math
import re
from datetime import UTC, datetime, tzinfo

import numpy as np

UNITS = (("day", 86400.0), ("hour", 3600.0), ("minute", 60.0), ("second", 1.0), ("millisecond", 0.001))
WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]


def channel(name: str) -> str:
    """A name that would read as a value says what it is.

    >>> channel("1"), channel("-0.5"), channel("cpu"), channel("5xx")
    ('channel 1', 'channel -0.5', 'cpu', '5xx')
    """
    return f"channel {name}" if re.fullmatch(r"[-+]?\d+([.,]\d+)*", name) else name


def two_numbers(observed: float, expected: float) -> tuple[str, str]:
    """Both to three figures, or to as many as show two of their difference.

    >>> two_numbers(300, 912.4), two_numbers(5_000_000_201, 5_000_000_112), two_numbers(1.00004e-9, 1e-9)
    (('300', '912'), ('5,000,000,201', '5,000,000,112'), ('1.00004e-09', '1e-09'))
    """
    size, apart = max(abs(observed), abs(expected)), abs(observed - expected)
    if not size:
        return "0", "0"
    magnitude = math.floor(math.log10(size))
    places = max(2 - magnitude, 1 - math.floor(math.log10(apart or size)))
    if not 1e-6 < size < 1e15:
        figures = min(places + magnitude + 1, 17)
        return f"{observed:.{figures}g}", f"{expected:.{figures}g}"
    if places <= 0:
        # What was seen is exact; what was expected is not, but keeps three figures of its own.
        coarsest = max(places, min(2 - math.floor(math.log10(abs(expected) or 1)), 0))
        return f"{observed:z,.0f}", f"{round(expected, coarsest):z,.0f}"
    seen, usual = (f"{value:z,.{places}f}".rstrip("0").rstrip(".") for value in (observed, expected))
    return seen, usual


def relative_size(observed: float, expected: float) -> str:
    """Empty where it would not help: for a small change, a fall to nothing, or a rise from next to it.

    >>> relative_size(300, 910), relative_size(1200, 100), relative_size(101, 100), relative_size(0, 5)
    (' 67%', ' 12-fold', '', '')
    """
    ratio = observed / expected if expected > 0 else 0
    if not 0.01 <= ratio < 1000 or abs(ratio - 1) < 0.1:
        return ""
    return f" {abs(ratio - 1):.0%}" if ratio < 3 else f" {ratio:.{ratio < 10:d}f}-fold"


def length_in_words(length: int | np.timedelta64) -> str:
    unit, amount = "row", 0.0
    if isinstance(length, np.timedelta64):
        seconds = float(length / np.timedelta64(1, "s"))
        unit, size = next(((unit, size) for unit, size in UNITS if seconds >= 2 * size), UNITS[-1])
        amount = round(seconds / size, 1)
    else:
        amount = length
    return f"{amount:,.10g} {unit}{'' if amount == 1 else 's'}"


def iso(time: np.datetime64, zone: tzinfo | None) -> str:
    """A series' time as ISO text."""
    moment = time.astype("datetime64[us]").item()
    if not isinstance(moment, datetime) or time != np.datetime64(moment):  # nanoseconds, or a far year
        import pandas as pd  # a short run must not wait for it

        moment = pd.Timestamp(time)
    return (moment if zone is None else moment.replace(tzinfo=UTC).astimezone(zone)).isoformat()


def when_usual(seasons: list[str], moment: str | int) -> str:
    """Words for the place in its seasons at which a value is usual."""
    if "weekly" in seasons and isinstance(moment, str):
        weekday = WEEKDAYS[np.datetime64(moment[: moment.index("T")]).astype(int).item() % 7 - 4]
        return f" {'at this time ' * ('daily' in seasons)}on a {weekday}"
    words = {"daily": " at this time of day", "yearly": " at this time of year"}
    return words.get(seasons[0], " at this point of its cycle") if seasons else ""
