"""Make one series from its rows: sort, merge repeated times, bridge missing values."""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.notes import Note, about_series
from offbeat.core.phrases import counted, listed, located
from offbeat.core.series import Series
from offbeat.io.times import zones
from offbeat.io.times.strays import find_strays

_MOST_STATES = 8


@dataclass
class ParsedTable:
    """What the series of one input have in common."""

    values: Floats
    channels: list[str]
    times: Any
    """Times, numbers that only order the rows, or None."""
    zone: tzinfo | None
    is_local: bool
    """Whether `times` are wall-clock readings, not yet UTC."""
    notes: list[Note]
    blank_channels: list[str] = field(default_factory=list)
    units: dict[str, Any] = field(default_factory=dict)
    """By column, for each row."""
    day_order: str | None = None
    due_until: dict[str, int] = field(default_factory=dict)
    """For each series that stops before the others, when they do: in microseconds, as in `times`."""

    def series(self, rows: Ints | None = None, id: str | None = None) -> Series:
        """The series made of `rows`, in the input's order, or of all rows."""
        notes: list[str] = []
        values, times = self.values, self.times
        if rows is None:
            rows = back = np.arange(len(values))
        else:
            values, times, back = (
                values.take(rows, 0),
                None if times is None else times[rows],
                np.arange(len(rows)),
            )
        if (strays := find_strays(times)) is not None:
            where = f"{located(rows[strays] + 1, 'data row')}, {times[strays][0].astype('M8[s]')}"
            notes.append(
                f"Did not check {counted(strays.sum(), 'row')} whose time is far from all others ({where})."
            )
            values, times, rows = values[~strays], times[~strays], rows[~strays]
            back = back[: len(rows)]
        if self.is_local and self.zone and len(rows):
            times = zones.to_utc(times, self.zone, notes)
        if times is not None and not (times[1:] > times[:-1]).all():
            if self.is_local and not self.zone:
                times = zones.keep_repeated_hours(times, notes)
            values, times, back = _sorted_and_merged(values, times, notes)

        channels, missing = self.channels, np.zeros(values.shape, bool)
        if not np.isfinite(values).all():
            values, channels, missing = _imputed(values, channels, times, notes)
        if not channels or not len(rows):
            notes.append("There are no values to check.")
            values, channels = np.empty((0, len(self.channels))), self.channels
            missing, rows, back = np.empty(values.shape, bool), rows[:0], back[:0]
            times = None if times is None else times[:0]

        time = times if times is not None and times.dtype.kind == "M" else None
        step = _usual_step(time) if time is not None and len(time) > 1 else None
        skips = rows[:0]
        if step is not None and self.is_local and not self.zone:
            skips = zones.skipped_hours(time, step, notes)
        return Series(
            values,
            list(channels),
            missing,
            rows,
            back,
            len(self.values),
            time,
            self.zone,
            step,
            id,
            self.notes + about_series(id, notes),
            skips,
            self.blank_channels,
            units={
                name: unit
                for name in channels
                if name in self.units
                for unit in self.units[name][rows[:1]]
                if unit
            },
            day_order=self.day_order,
            due_until=self._end(id),
        )

    def _end(self, id: str | None) -> np.datetime64 | None:
        if id not in self.due_until:
            return None
        end = np.array([self.due_until[id]], "M8[us]")
        return (zones.to_utc(end, self.zone, []) if self.is_local and self.zone else end)[0]


def _usual_step(time: Any) -> np.timedelta64:
    """The median distance between rows, from at most 200,000 of them."""
    stride = (len(time) // 100_000) | 1
    steps = (time[1::stride] - time[:-1:stride]).view(np.int64)
    middle = (len(steps) - 1) // 2
    return np.partition(steps, middle).view(f"m8[{np.datetime_data(time.dtype)[0]}]")[middle]


def _sorted_and_merged(values: Floats, times: Any, notes: list[str]) -> tuple[Floats, Any, Ints]:
    """The values and times in order and without repeats, and the row that each given row became."""
    order = None
    if (times[1:] < times[:-1]).any():
        order = np.argsort(times.view(np.int64) if times.dtype.kind in "Mm" else times, kind="stable")
        values, times = values[order], times[order]
        notes.append("Sorted the rows by time.")
    is_first = np.concatenate([[True], times[1:] != times[:-1]])
    back = np.cumsum(is_first) - 1
    if order is not None:
        back[order] = back.copy()
    if not is_first.all():
        starts, known = np.flatnonzero(is_first), np.isfinite(values)
        counts = np.add.reduceat(known, starts, dtype=np.int64)
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is then missing
            sums = np.add.reduceat(np.where(known, values, 0), starts)
        # Equal copies keep their exact value, which a mean need not.
        highest, lowest = np.fmax.reduceat(values, starts), np.fmin.reduceat(values, starts)
        merged = np.where((highest == lowest) | (counts == 0), highest, sums / np.maximum(counts, 1))
        extra = len(times) - len(starts)
        advice = " If the rows belong to several series, name their column with --id." * (
            5 * extra > len(times)
        )
        notes.append(f"Merged {counted(extra, 'row')} with a repeated time, taking the mean.{advice}")
        values, times = merged, times[starts]
    return values, times, back


def _imputed(
    values: Floats, channels: list[str], times: Any, notes: list[str]
) -> tuple[Floats, list[str], Bools]:
    """Fill missing cells along a straight line in time. A switch holds its state instead."""
    missing = ~np.isfinite(values)
    infinite = np.count_nonzero(np.isinf(values))
    counts = np.count_nonzero(missing, axis=0)
    kept = counts < len(values)
    if kept.any() and not kept.all():
        notes.append(
            f"Left out {listed(c for c, k in zip(channels, kept, strict=True) if not k)} (no values)."
        )
    values, missing, counts = values.compress(kept, axis=1), missing.compress(kept, axis=1), counts[kept]
    channels = [name for name, keep in zip(channels, kept, strict=True) if keep]
    position = np.arange(len(values), dtype=float) if times is None else (times - times[0]).astype(float)
    for channel in np.flatnonzero(counts):
        column, holes = values[:, channel], np.flatnonzero(missing[:, channel])
        known = np.flatnonzero(~missing[:, channel])
        if _is_switch(column[known]):
            column[holes] = column[known[np.maximum(np.searchsorted(known, holes) - 1, 0)]]
        else:
            column[holes] = np.interp(position[holes], position[known], column[known])
    if counts.any():
        where = listed(name for name, count in zip(channels, counts, strict=True) if count)
        notes.append(f"Imputed {counted(int(counts.sum()), 'missing value')} in {where}.")
    if infinite:
        notes.append(f"Took {counted(int(infinite), 'infinite value')} as missing.")
    return values, channels, missing


def _is_switch(values: Floats) -> bool:
    """Whether a channel only ever takes a few values, again and again."""
    most = min(_MOST_STATES, len(values) // 4)
    return len(np.unique(values[:200])) <= most and len(np.unique(values)) <= most
