"""The rows of one series as the engine takes them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats, runs
from offbeat.core.errors import InputError
from offbeat.core.series import NO_TIME, Series, microseconds, on_wall_clock
from offbeat.engine.rows.clock import HOUR, Clock

Records = NDArray[Any]
Place = tuple[int, int]
"""A row's time, and its position among the input's rows."""

FEWEST_ROWS = 10
"""Fewer values than this cannot show what is ordinary."""
SHORTEST_GAP = 10
"""Up to this many missing rows in a row are only imputed. Rows further apart are not compared."""
LARGEST = 1e301
"""Sums of larger values overflow."""
ORDINARY, HOLIDAY, PLANNED = range(3)
PLACE = np.dtype(
    [
        ("time", "i8"),
        ("source", "i8"),  # the row's position in the input
        ("slot", "i8"),
        ("absent", "f4"),  # how many rows would fit between it and the one before
        ("excused", "f4"),  # how many of those were planned
        ("score", "f4"),  # the detector's; NaN if there is none
        ("suspect", "i4"),  # the channel that the detector blames
        ("restarts", "i2"),  # 1 if a feed starts here apart from its history, and 2 if it has no times
        ("occasion", "i2"),  # ORDINARY, HOLIDAY or PLANNED
        ("clock_change", "i4"),  # the hours by which the wall clock was just put forward
    ]
)


@dataclass(frozen=True, eq=False)
class Rows:
    places: Records
    values: Floats
    """(rows, channels), with NaN where a value is missing."""

    @classmethod
    def of(cls, series: Series, clock: Clock) -> Self:
        places = np.zeros(len(series), PLACE)
        places["source"] = series.input_length
        np.minimum.at(places["source"], series.row_of_input, series.input_rows)
        if series.events:  # an empty bucket stands at the next row
            filled = np.flatnonzero(places["source"] < series.input_length)
            nearest = np.minimum(filled.searchsorted(np.arange(len(series))), len(filled) - 1)
            places["source"] = places["source"][filled[nearest]]
        places["time"], places["slot"], places["score"] = NO_TIME, np.arange(len(series)), np.nan
        if series.time is not None:
            places["time"] = times = microseconds(series.time)
        if series.time is not None and clock.step:
            wall = microseconds(on_wall_clock(series.time, series.zone))
            steps = np.diff(series.time) / (
                series.step
                if series.step is not None and clock.step == 1
                else np.timedelta64(clock.step, "us")
            )
            places["absent"][1:] = np.maximum(steps - 1, 0)
            places["absent"][series.clock_skips] = 0
            if series.zone is not None:
                places["clock_change"][1:] = np.sign(np.diff(wall - times))
            places["clock_change"][series.clock_skips] = 1
            # With no zone, both passes of a repeated hour were fitted into it.
            starts, stops = runs(steps == 0.5)
            places["clock_change"][stops[(stops - starts) * clock.step == 2 * HOUR]] = -1
            if clock.width:
                places["slot"] = clock.slots(wall)
        values = np.clip(series.values, -LARGEST, LARGEST, order="C")
        values[series.missing] = np.nan
        return cls(places, values)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Any) -> "Rows":
        return Rows(self.places[rows], self.values[rows])

    def place(self, row: int) -> Place:
        return self.places[row].item()[:2]


def joined(*parts: Rows) -> Rows:
    """A copy."""
    return Rows(
        np.concatenate([np.ascontiguousarray(one.places).view(np.uint8) for one in parts]).view(PLACE),
        np.concatenate([one.values for one in parts]),
    )


def held_values(values: Floats) -> Floats:
    """With each missing value as the last known one, or at the start as the first."""
    if (is_known := ~np.isnan(values)).all():
        return values
    rows = np.maximum.accumulate(np.where(is_known, np.arange(len(values))[:, None], is_known.argmax(axis=0)))
    return np.nan_to_num(np.take_along_axis(values, rows, 0))


def join_history(places: Records, last: Records, clock: Clock) -> None:
    """Mark how the first of these rows follows the history's `last`. The time between them is no gap."""
    first = places[0]
    if first["time"] == NO_TIME or last["time"] == NO_TIME:
        first["restarts"] = 2
        return
    steps = (int(first["time"]) - int(last["time"])) / clock.step
    first["absent"] = first["excused"] = max(steps - 1, 0)
    first["restarts"] = not 0 < steps <= SHORTEST_GAP


def require_rows(series: Series) -> None:
    """Refuse a series that is too short to be judged."""
    rows = int((~series.missing).sum(axis=0).max())
    if not rows:
        raise InputError("There are no values to check.")
    if rows < FEWEST_ROWS and series.events:
        raise InputError(
            f"Too few whole buckets to check ({rows}); give {FEWEST_ROWS} or more, or a shorter --every."
        )
    if len(series) < FEWEST_ROWS <= len(series.input_rows):
        raise InputError(
            f"The {len(series.input_rows):,} rows have only {len(series)} different times; name a finer time "
            "column with --time, or the column that tells the series apart with --id."
        )
    if rows < FEWEST_ROWS:
        raise InputError(f"Too few rows to tell what is normal ({rows}); give at least {FEWEST_ROWS}.")


def clock_of(series: Series) -> Clock:
    if series.time is None or series.step is None:
        return Clock()
    step = int(series.step / np.timedelta64(1, "us"))
    return Clock.of(microseconds(on_wall_clock(series.time, series.zone)), step) if step else Clock(1)
