"""Clock changes in local times: the hour that comes twice, and the hour that never comes."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from offbeat.core.arrays import Bools, Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted

# Between them, these follow the rules of nearly everyone who changes clocks.
_USUAL_ZONES = (
    "Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York", "Australia/Sydney",
    "Pacific/Auckland", "America/Santiago", "America/Mexico_City", "America/Sao_Paulo", "Asia/Jerusalem",
)  # fmt: skip
_HOUR = np.timedelta64(1, "h")


def find_zone(name: str | tzinfo) -> tzinfo:
    if isinstance(name, tzinfo):
        return name
    try:
        if name[:1] in "+-":
            return timezone(datetime.strptime(name, "%z").utcoffset() or timedelta())
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"There is no time zone {quoted(name)}; give one like Europe/Berlin or +01:00."
        ) from None


@cache
def _changes(zone: tzinfo, year: int) -> list[tuple[Any, Any]]:
    """Each clock change of a year: the local time at which it comes, and how far the clock moves."""

    def offset(moment: datetime) -> timedelta:
        return moment.astimezone(zone).utcoffset() or timedelta()

    changes, week = [], timedelta(days=7)
    moment, end = datetime(year, 1, 1, tzinfo=UTC), datetime(year + 1, 1, 1, tzinfo=UTC)
    while moment < end:
        low, high = moment, min(moment + week, end)
        moment, before = high, offset(low)
        if before != offset(high):
            while (seconds := (high - low).total_seconds()) > 1:
                middle = low + timedelta(seconds=seconds // 2)
                low, high = (middle, high) if offset(middle) == before else (low, middle)
            local = np.datetime64((high + before).replace(tzinfo=None), "s")
            changes.append((local, np.timedelta64(offset(high) - before, "s")))
    return changes


def _years(times: Any) -> range:
    first, last = (int(t.astype("M8[Y]").astype(np.int64)) + 1970 for t in (times.min(), times.max()))
    return range(min(max(first, 1900), 2200), min(max(last, 1900), 2200) + 1)


@cache
def usual_hours(years: range, backward: bool) -> Any:
    """The starts of the hours that the usual zones repeat, or those that they skip."""
    changes = [c for name in _USUAL_ZONES for year in years for c in _changes(ZoneInfo(name), year)]
    return np.unique(np.array([at - backward * _HOUR for at, by in changes if (by < 0) == backward], "M8[s]"))


def _second_pass(times: Any, rows: Ints) -> Bools:
    """Which of the rows in a repeated hour came after the clock went back."""
    is_newest_first = 2 * np.count_nonzero(times[1:] < times[:-1]) > len(times)
    way = -1 if is_newest_first else 1
    hour = times[rows][::way]
    later = np.zeros(len(hour), bool)
    if len(back := np.flatnonzero(hour[1:] < hour[:-1])) == 1:
        later[back[0] + 1 :] = True
    else:  # sorted by local time, so the second copy of each time is the later one
        later[:] = True
        later[np.unique(hour, return_index=True)[1]] = False
    return later[::way]


def to_utc(times: Any, zone: tzinfo, notes: list[str]) -> Any:
    """One series' local times, in the input's order, as UTC."""
    years = _years(times)
    changes = [change for year in range(years[0] - 1, years[-1] + 2) for change in _changes(zone, year)]
    first = datetime(years[0] - 1, 1, 1, tzinfo=UTC).astimezone(zone).utcoffset() or timedelta()
    offsets = np.cumsum(np.array([first, *(by for _, by in changes)], "m8[s]"))
    # The old offset lasts through a skipped hour and through the first pass of a repeated one.
    edges = np.array([max(at, at + by) for at, by in changes], times.dtype)
    utc = times - offsets[np.searchsorted(edges, times, side="right")]
    low, high = times.min(), times.max()
    for at, by in changes:
        start, stop = sorted((at, at + by))
        if stop <= low or start > high or not len(rows := np.flatnonzero((times >= start) & (times < stop))):
            continue
        if by < 0 and (later := _second_pass(times, rows)).any():
            utc[rows[later]] -= by
            notes.append(f"Kept both passes of the hour that came twice on {start.astype('M8[D]')}.")
        elif by > 0 and ((times >= stop) & (times < stop + by)).any():
            raise InputError(
                f"{times[rows[0]].astype('M8[s]')} does not exist in {zone}, which skipped that hour; "
                "give the --timezone that the times were written in (perhaps UTC), or none."
            )
    return utc


def keep_repeated_hours(times: Any, notes: list[str]) -> Any:
    """With no zone known, fit both passes of a repeated hour into that hour, so that no row is lost."""
    behind = (
        times[1:][times[1:] <= times[:-1]] if times[0] <= times[-1] else times[:-1][times[:-1] <= times[1:]]
    )
    if not len(behind):
        return times
    starts = usual_hours(_years(times), backward=True)
    if not len(starts):
        return times
    start_of = starts[np.maximum(np.searchsorted(starts, behind, side="right") - 1, 0)]
    suspects = np.unique(start_of[(behind >= start_of) & (behind < start_of + _HOUR)])
    fitted = times.copy() if len(suspects) else times
    for start in suspects:
        rows = np.flatnonzero((times >= start) & (times < start + _HOUR))
        later = _second_pass(times, rows)
        nearby = times[(abs(times - start) < 24 * _HOUR) & ((times < start) | (times >= start + _HOUR))]
        # Where times repeat all day, a repeat in this hour says nothing about the clock.
        if later.any() and 10 * (len(nearby) - len(np.unique(nearby))) <= len(nearby):
            fitted[rows] = start + (times[rows] - start + later * _HOUR) // 2
            notes.append(
                f"The hour from {start.astype('M8[m]')} comes twice, as when clocks go back: kept both "
                "passes, fitted into that hour. Give --timezone for their exact times."
            )
    return fitted


def skipped_hours(times: Any, step: np.timedelta64, notes: list[str]) -> Ints:
    """With no zone known, the rows of sorted times that follow an hour which the clocks skipped."""
    if step > _HOUR:
        return np.empty(0, np.int64)
    ticks = times.view(np.int64)  # NumPy is much quicker with integers than with times
    rows = (ticks[1:] - ticks[:-1] > _HOUR.astype(step.dtype).view(np.int64)).nonzero()[0] + 1
    if len(rows):
        rows = rows[times[rows] - times[rows - 1] <= _HOUR + 1.5 * step]
    if not len(rows) or not len(starts := usual_hours(_years(times), backward=False)):
        return rows[:0]
    start_of = starts[np.minimum(np.searchsorted(starts, times[rows - 1], side="right"), len(starts) - 1)]
    skipped = (start_of > times[rows - 1]) & (start_of + _HOUR <= times[rows])
    notes += [
        f"The hour from {s.astype('M8[m]')} is absent, as when clocks go forward." for s in start_of[skipped]
    ]
    return rows[skipped]
