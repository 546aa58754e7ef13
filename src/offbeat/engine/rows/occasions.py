"""The times that the user knows to be different: public holidays, and planned periods."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import Any, Self

import numpy as np

from offbeat.core.arrays import Ints
from offbeat.core.errors import InputError
from offbeat.core.series import NO_TIME, microseconds, on_wall_clock
from offbeat.engine.rows.clock import DAY
from offbeat.engine.rows.rows import HOLIDAY, PLANNED, Records
from offbeat.io.times.planned import Period, read_periods


@dataclass(frozen=True)
class Occasions:
    holidays: str | None = None
    """A country's code, such as US, or a region's, such as DE-BY."""
    planned: tuple[Period, ...] = ()

    def __post_init__(self) -> None:
        if self.holidays is not None:
            _holidays(self.holidays, 2020)

    @classmethod
    def of(cls, holidays: str | None, planned: Any) -> Self:
        """`planned` is a file, a table or a list of periods."""
        return cls(holidays, () if planned is None else read_periods(planned))

    def __or__(self, later: Self) -> Self:
        return type(self)(later.holidays or self.holidays, tuple(dict.fromkeys(self.planned + later.planned)))

    def __bool__(self) -> bool:
        return bool(self.holidays or self.planned)

    def mark(self, places: Records, series: str | None, zone: tzinfo | None, step: int) -> None:
        """Set each row's occasion. A pause is not counted as far as it was planned."""
        if not self or not len(places):
            return
        times, is_timed = places["time"], places["time"][0] != NO_TIME
        wall = microseconds(on_wall_clock(times.view("M8[us]"), zone))
        if self.holidays:
            if not is_timed or step > 1.5 * DAY:
                raise InputError("Holidays need rows with times, at most a day apart; leave out --holidays.")
            years = np.unique(wall.view("M8[us]").astype("M8[Y]")).astype(int) + 1970
            days = [day for year in years.tolist() for day in _holidays(self.holidays, year)]
            places["occasion"][np.isin(wall // DAY, days)] = HOLIDAY
        for start, end, _ in (period for period in self.planned if period.series in (None, series)):
            if isinstance(start, int) or isinstance(end, int):
                if is_timed:
                    raise InputError("The data has times, so give the planned periods as times, not as rows.")
                places["occasion"][(start <= places["source"]) & (places["source"] <= end)] = PLANNED
                continue
            if not is_timed:
                raise InputError("The data has no time column, so give the planned periods as row numbers.")
            if start.tzinfo and not zone:
                raise InputError(
                    "The data's times have no zone; name one, or give the planned times without one."
                )
            _plan(places, times if start.tzinfo else wall, _microseconds(start), _microseconds(end), step)


def _plan(places: Records, times: Ints, start: int, end: int, step: int) -> None:
    places["occasion"][(start <= times) & (times <= end)] = PLANNED
    paused = np.flatnonzero(places["absent"])
    if len(paused) and step:
        since = times[paused] - (places["absent"][paused].astype(np.float64) + 1) * step
        excused = np.maximum(np.minimum(times[paused], end) - np.maximum(since, start), 0)
        places["excused"][paused] += excused / step


def _microseconds(moment: datetime) -> int:
    offset = moment.utcoffset()
    return int(
        np.datetime64(
            moment.replace(tzinfo=None) - offset if offset else moment.replace(tzinfo=None), "us"
        ).astype(np.int64)
    )


@lru_cache(256)
def _holidays(code: str, year: int) -> list[int]:
    """As days since 1970."""
    import holidays

    country, _, region = re.sub(r"[\s_]+", "-", str(code).strip()).partition("-")
    known = holidays.list_supported_countries()
    if (country := country.upper()) not in known:
        raise InputError(
            f"There are no holidays for {code!r}; give a country's code, such as US, or DE-BY for a region."
        )
    regions = {name.upper(): name for name in known[country]}
    if region and region.upper() not in regions:
        codes = ", ".join([country, *(f"{country}-{name}" for name in regions)])
        raise InputError(f"{country} has no region {region!r}; choose from {codes}.")
    dates = holidays.country_holidays(country, subdiv=regions.get(region.upper()), years=year)
    return np.array(list(dates), "M8[D]").astype(np.int64).tolist()
