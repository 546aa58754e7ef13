"""What the user may say about the verdict."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from offbeat.core import durations
from offbeat.core.errors import InputError
from offbeat.core.series import Series
from offbeat.engine.rows.occasions import Occasions

if TYPE_CHECKING:
    import pandas as pd

THRESHOLDS = {"low": 1.5, "normal": 1.0, "high": 0.75}
"""What each sensitivity divides the judge's severities by."""
SIGNS = {"up": (0, 1), "down": (0, -1), "both": (-1, 0, 1)}
LONGEST_SECONDS = 9e9
"""What a count of nanoseconds can hold."""

Duration = int | str | timedelta | np.timedelta64
Moment = int | str | date | np.datetime64


@dataclass(frozen=True)
class Options:
    """Checked when made, so that a slip is refused before any data is read."""

    sensitivity: str = "normal"
    direction: str = "both"
    min_duration: Duration | None = None
    """A count of rows, or a length of time such as "15m"."""
    normal_until: Moment | None = None
    """A count of rows, or the first time that is not known to be normal."""
    min_change: float | str | None = None
    """A number in the channel's unit, or a share of the expected value such as "30%"."""
    occasions: Occasions = field(default_factory=Occasions)

    def __post_init__(self) -> None:
        for name, known in ("sensitivity", THRESHOLDS), ("direction", SIGNS):
            if getattr(self, name) not in known:
                raise InputError(
                    f"There is no {name} {getattr(self, name)!r}; choose from {', '.join(known)}."
                )
        _duration(self.min_duration)
        _moment(self.normal_until)
        _change(self.min_change)

    @property
    def threshold(self) -> float:
        return THRESHOLDS[self.sensitivity]

    def is_large_enough(self, observed: float, expected: float) -> bool:
        amount, is_share = _change(self.min_change)
        return abs(observed - expected) >= amount * (abs(expected) if is_share else 1)

    def normal_rows(self, series: Series) -> int:
        """How many of the series' first rows are known to be normal. Some must be, and some must be left."""
        rows = self.rows_until(series)
        if rows == 0 and not isinstance(_moment(self.normal_until), int):
            raise InputError(f"No row comes before {self.normal_until}; end the normal part later.")
        if rows >= len(series):
            raise InputError(
                f"The normal part covers all {len(series):,} rows; end it earlier, to leave some to check."
            )
        return rows

    def rows_until(self, series: Series) -> int:
        """How many rows come before `normal_until`."""
        until = _moment(self.normal_until)
        if isinstance(until, int):
            return until
        if series.time is None:
            raise InputError("The data has no time column, so give the normal part as a count of rows.")
        if until.tzinfo is None and series.zone is not None:
            until = until.tz_localize(series.zone, ambiguous=True, nonexistent="shift_forward")
        elif until.tzinfo is not None and series.zone is None:
            raise InputError("The data's times have no zone; name one, or end the normal part without one.")
        return int(np.count_nonzero(series.time < until.to_datetime64()))

    def least_duration(self, is_timed: bool) -> int | np.timedelta64:
        """The least that an incident must last, in rows or in time."""
        least = _duration(self.min_duration)
        if not isinstance(least, int) and not is_timed:
            raise InputError("The data has no time column, so give the minimum duration as a count of rows.")
        return least


def _change(given: float | str | None) -> tuple[float, bool]:
    text = str(given or 0).strip()
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*%?", text):
        raise InputError(
            f"Give the minimum change as a share such as 30%, or a number such as 2.5, not {given!r}."
        )
    return float(text.rstrip("%")) / (100 if "%" in text else 1), "%" in text


def _count(given: object) -> int | None:
    if given is None:
        return 0
    whole = isinstance(given, Integral) and not isinstance(given, bool | np.timedelta64)
    return int(str(given)) if (whole or isinstance(given, str)) and str(given).strip().isdecimal() else None


def _duration(given: Duration | None) -> int | np.timedelta64:
    if (rows := _count(given)) is not None:
        return rows
    if isinstance(given, timedelta | np.timedelta64):
        import pandas as pd

        if pd.Timedelta(given) >= pd.Timedelta(0):
            return pd.Timedelta(given).to_timedelta64()
    seconds = durations.parse(str(given).lower())
    if seconds is None or seconds > LONGEST_SECONDS:
        raise InputError(
            f"Give the minimum duration as a count of rows or like 90s, 15m or 2h, not {given!r}."
        )
    return np.timedelta64(round(1000 * seconds), "ms")


def _moment(given: Moment | None) -> "int | pd.Timestamp":
    if (rows := _count(given)) is not None:
        return rows
    # Only ISO text: 03/04/2025 could be March or April.
    if isinstance(given, date | np.datetime64) or re.match(r"\s*\d{4}-\d\d-\d\d", str(given)):
        import pandas as pd

        moment = pd.to_datetime(str(given).strip(), format="ISO8601", errors="coerce")
        if not pd.isna(moment):
            return moment
    raise InputError(
        f"End the normal part with a count of rows or a time like 2025-03-10T09:00, not {given!r}."
    )
