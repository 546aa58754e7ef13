"""Where each row lies in the calendar."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from offbeat.arrays import Ints
from offbeat.series import Series, on_wall_clock

DAY = np.timedelta64(1, "D")
EMPTIEST_GRID = 8
"""Where the times would need more than this many slots a row, rows are taken as evenly spaced."""
OF_YEAR = "at this time of year"


@dataclass(frozen=True, eq=False)
class Clock:
    """Each row's slot on an even grid of time."""

    slots: Ints
    calendar: dict[int, str] = field(default_factory=dict)
    """The slots in a day, a week or a year, shortest first, with words for them."""
    dates: NDArray[np.datetime64] | None = None
    """Each row's day, where days have several rows and there are too few weeks for a weekly cycle."""


def clocks(series: Series) -> list[Clock]:
    """The wall clock, which people follow; and, if it changed, also elapsed time, which machines follow."""
    rows = np.arange(len(series))
    if series.time is None or series.step is None:
        return [Clock(rows)]
    time = on_wall_clock(series.time, series.zone)
    if series.step >= 28 * DAY:
        return [_by_months(time)]
    is_even = bool((np.diff(time) == series.step).all())
    wall = rows if is_even else np.rint((time - time.min()) / series.step).astype(np.int64)
    if wall.max() > EMPTIEST_GRID * len(series):
        return [Clock(rows)]
    day = float(DAY / series.step)
    cycles = {1: "at this time of day", 7: "at this time of the week", 364: OF_YEAR}
    calendar = {round(days * day): words for days, words in cycles.items() if days < 364 or day <= 1}
    dates = time.astype("datetime64[D]") if day >= 2 and wall.max() < 21 * day else None
    if is_even:
        return [Clock(wall, calendar, dates)]
    steps = np.maximum(np.rint(np.diff(series.time) / series.step), 1).astype(np.int64)
    steps[series.clock_skips - 1] = 1
    elapsed = np.concatenate([[0], np.cumsum(steps)])
    changed = abs(np.abs(elapsed - wall).max() - day / 24) <= 1 <= day / 24 and (elapsed != wall).any()
    return [Clock(slots, calendar, dates) for slots in ([wall, elapsed] if changed else [wall])]


def _by_months(time: NDArray[np.datetime64]) -> Clock:
    """Months differ in length, so a step of months is counted and not measured."""
    months = time.astype("datetime64[M]").astype(np.int64)
    step = max(int(np.median(np.diff(months))), 1)
    if np.diff(months).min() < step or np.ptp(months) > EMPTIEST_GRID * step * len(time):
        return Clock(np.arange(len(time)))
    return Clock((months - months[0]) // step, {12 // step: OF_YEAR} if 12 % step == 0 else {})
