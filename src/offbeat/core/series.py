"""One clean series, and the way back to the rows that the user gave."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Bools, Floats, Ints
from offbeat.core.events import Events
from offbeat.core.notes import Note

NO_TIME = np.iinfo(np.int64).min
"""In place of a time in microseconds, for a row that has none."""


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """Finite values in time order, one row per distinct time.

    Absent rows are not inserted: a pause shows as a jump in `time`.

    Examples:
        >>> import offbeat
        >>> series = offbeat.read({"date": ["2025-03-10", "2025-03-11", "2025-03-12"], "cpu": [1, None, 3]})
        >>> series.channels, series.values.shape, int(series.missing.sum())
        (['cpu'], (3, 1), 1)
    """

    values: Floats
    """(rows, channels), with missing cells imputed."""
    channels: list[str]
    missing: Bools
    """(rows, channels): True where a value was imputed."""
    input_rows: Ints
    """The 0-based positions, among the input's data rows, of the rows that this series was made from."""
    row_of_input: Ints
    """For each of `input_rows`, the row of `values` that it became."""
    input_length: int
    """How many data rows the whole input has, those of other series included."""
    time: NDArray[np.datetime64] | None = None
    """Strictly increasing: UTC where `zone` is set, else as written."""
    zone: tzinfo | None = None
    step: np.timedelta64 | None = None
    """The usual distance between rows."""
    id: str | None = None
    typed_notes: list[Note] = field(default_factory=list)
    clock_skips: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """With no zone known, the rows that follow the hour skipped when clocks go forward: not gaps."""
    blank_channels: list[str] = field(default_factory=list)
    """Named columns that hold no value at all, as a dead sensor leaves them: not checked, so not healthy."""
    stopped: str | None = None
    """If its source lacks rows that were asked for: why the series was not wholly checked."""
    due_until: np.datetime64 | None = None
    """The later time to which the other series of its input go on, as in `time`."""
    units: dict[str, str] = field(default_factory=dict)
    """For each channel whose cells had units, the one that its values are in."""
    day_order: str | None = None
    """`dmy` or `mdy`, if the dates were spelt like 01/02/2025."""
    rates: list[str] = field(default_factory=list)
    """The channels that were counters, and now hold their increase per step."""
    labels: dict[str, str] = field(default_factory=dict)
    """In a fleet, what describes the whole series, such as its host and its zone."""
    events: Events | None = None
    """If it was aggregated, the rows that it was made from."""

    @property
    def notes(self) -> list[str]:
        """Every guess and repair."""
        return list(map(str, self.typed_notes))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        parts = [f"{len(self):,} rows", f"channels={self.channels[:12]}" + "..." * (len(self.channels) > 12)]
        if self.time is not None and len(self):
            ends = on_wall_clock(self.time[[0, -1]], self.zone)
            parts.append(" to ".join(np.datetime_as_string(ends, "s")))
        return f"Series({', '.join([repr(self.id)] * (self.id is not None) + parts)})"


def microseconds(times: NDArray[np.datetime64]) -> Ints:
    return times.astype("M8[us]", copy=False).view(np.int64)


def zone_text(zone: tzinfo | None) -> str | None:
    """A zone's name, or else its offset, as in +01:00."""
    if zone is None:
        return None
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or datetime.now(zone).isoformat()[-6:]


def zone_from_text(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    return datetime.strptime(text, "%z").tzinfo if text[0] in "+-" else ZoneInfo(text)


def on_wall_clock(time: NDArray[np.datetime64], zone: tzinfo | None) -> NDArray[np.datetime64]:
    """A series' times as a clock in its zone shows them."""
    if zone is None:
        return time
    import pandas as pd  # reading a small file must not wait for it

    return pd.DatetimeIndex(time, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
