"""The monitor that a model gives: it sends each row to its series' own monitor."""

import os
from collections.abc import Callable, Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import numpy as np

from offbeat.core import archive
from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.files import expanded
from offbeat.core.phrases import listed
from offbeat.core.series import NO_TIME
from offbeat.engine.incidents.incident import Event, Incident
from offbeat.engine.incidents.near_misses import NEAR_MISSES
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.monitor.migrations import state_from_format_1
from offbeat.engine.monitor.series_monitor import SeriesMonitor
from offbeat.engine.monitor.strays import REPEATED
from offbeat.engine.options import Options
from offbeat.engine.passes.bands import Bands, bands_frame
from offbeat.io import ReadOptions
from offbeat.io.feed.batches import MOST_SERIES, Batch, Feed
from offbeat.io.feed.chunks import Chunk, as_chunk
from offbeat.io.feed.log import FeedLog
from offbeat.io.tables.ids import spell_id
from offbeat.io.times.moments import plain_moment

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 3
"""Format 2 is the same, but for keys of a text feed's position that have defaults."""


class Monitor:
    """Judges rows as they come. The events are the same however the rows are split between calls."""

    def __init__(
        self,
        parts: Mapping[str | None, SeriesModel],
        options: Options,
        reading: ReadOptions,
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        self.parts, self.options = parts, options
        self.monitors: dict[str | None, SeriesMonitor] = {}
        self.rows = 0
        """How many data rows it has been given."""
        self.unchecked: dict[str, str] = {}
        """For each series whose rows are passed over, its id and why."""
        self.position: dict[str, Any] = {}
        """Where the caller is in its input: anything that JSON can hold. It is saved with the state."""
        self.log = FeedLog()
        self.feed = Feed({id: part.history for id, part in parts.items()}, reading, self.log)
        self.on_rows: Callable[[Bands], None] | None = None
        """Is given the baseline of each run of rows, once they are judged."""
        names = ascii([list(parts), [part.history.channels for part in parts.values()]]).encode()
        learnt = (array for part in parts.values() for array in (part.history.values, part.calibration))
        self._digest = archive.digest(np.frombuffer(names, np.uint8), *learnt)
        self._values = np.empty((1, 0))
        self._time, self._source = np.empty(1, np.int64), np.empty(1, np.int64)
        if state is not None and expanded(state).exists():
            self._restore(state)

    @property
    def notes(self) -> list[str]:
        """The rows and cells that were passed over so far."""
        return self.log.all()

    @property
    def judged(self) -> int:
        """How many rows it has judged."""
        return sum(series_monitor.judged for series_monitor in self.monitors.values())

    @property
    def open(self) -> list[Event]:
        """The incidents that are open, as they stand now."""
        return [
            event for series_monitor in self.monitors.values() for event in series_monitor.online.standing()
        ]

    @property
    def near_misses(self) -> list[Incident]:
        """The few stretches that have come closest to being incidents since it was made, closest first."""
        misses = (
            miss
            for series_monitor in self.monitors.values()
            for miss in series_monitor.online.near_misses.closest
        )
        return sorted(misses, key=lambda miss: -miss.severity)[:NEAR_MISSES]

    def baseline(self, rows: int = 1) -> "pd.DataFrame":
        """As `Result.baseline`, for so many of each series' latest rows, up to 1,024."""
        return bands_frame(series_monitor.online.bands(rows) for series_monitor in self.monitors.values())

    def update(self, rows: Any) -> list[Event]:
        """Judge the next rows, and give an event for each incident that they opened or closed.

        `rows` is a dict for one row, a list of such dicts, a table, or an array in the model's channel order.

        Raises:
            InputError: The rows lack a channel, or come at another step. Bad rows and cells only get a note.
        """
        if type(rows) is dict and (events := self._one(rows)) is not None:
            return events
        return self.take(as_chunk(rows, len(self.feed.channels)))

    def take(self, chunk: Chunk) -> list[Event]:
        """`update`, for rows that are a table already."""
        batches = list(self.feed.batches(chunk, self.rows))
        self.rows += len(chunk.table)
        return self.judge(batches)

    def judge(self, batches: list[Batch]) -> list[Event]:
        """Judge rows that are parsed already. The events come in the order of the rows that gave them."""
        found = [pair for batch in batches for pair in self._push(*batch)]
        return [event for _, event in sorted(found, key=lambda pair: pair[0])]

    def finish(self, may_go_on: bool = False) -> list[Event]:
        """Say that the input has ended. A row after a pause waits for the next; this judges it as it is.

        If the input `may_go_on` from a saved state, the row is left to wait.
        """
        found = []
        for series, series_monitor in self.monitors.items():
            if may_go_on and series_monitor.strays.holds:
                self.log.add("A last row follows a long pause, so it is left for the next run to confirm.")
            elif series not in self.unchecked:
                found += series_monitor.finish()
                self._note(series_monitor)
        return [event for _, event in sorted(found, key=lambda pair: pair[0])]

    def silence(self, seconds: float, series: str | None = None) -> list[Event]:
        """Say that no row has come for so long. If that is beyond the feed's habit, a gap opens."""
        if series is None and len(self.parts) == 1:
            series = next(iter(self.parts))
        series_monitor = self.monitors.get(series) or self._start(series)
        return series_monitor.silence(round(seconds * 1e6)) if series_monitor else []

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state, for `model.monitor(state=path)`. A kill meanwhile leaves the old one whole."""
        series = [{"id": id, **series_monitor.state()} for id, series_monitor in self.monitors.items()]
        content = {"model": self._digest, "rows": self.rows, "position": self.position, "series": series}
        archive.write(path, "state", FORMAT, content)

    def _restore(self, path: str | os.PathLike[str]) -> None:
        with archive.reading(path, "state", FORMAT, "delete it to start afresh, or give another") as content:
            if content["model"] != self._digest:
                raise InputError(f"The state {path} is of another model; delete it, or give another file.")
            self.rows, self.position = content["rows"], content["position"]
            for saved in content["series"]:
                part = self.parts.get(saved["id"]) or self.parts[None]
                if content["format"] == 1:
                    saved = state_from_format_1(saved, part)
                self.monitors[saved["id"]] = SeriesMonitor(part, saved["id"], self.options, saved)

    def _one(self, row: dict[Any, Any]) -> list[Event] | None:
        """The short way for a clean row like the last, which is most of them. None for any other."""
        feed, times, series, zone = self.feed, self.feed.times, self.feed.only, None
        if feed.id_columns is None or len(row) != feed.width or not feed.is_plain:
            return None
        try:
            if feed.id_columns:
                series = spell_id(*[row[name] for name in feed.id_columns])
            values, self._time[0] = [float(row[name]) for name in feed.sources[series]], NO_TIME
            if times.columns:
                (name,) = times.columns
                self._time[0], zone = plain_moment(row[name], times.format, times.is_epoch)
        except (LookupError, TypeError, ValueError, OverflowError):
            return None
        if self.feed.first_time == self._time[0]:
            return None
        if len(values) != self._values.shape[1]:
            self._values = np.empty((1, len(values)))
        self._values[0], self._source[0] = values, self.rows
        self.rows += 1
        found = self._push(series, self._values, self._time, zone, self._source)
        return [event for _, event in found] if found else []

    def _push(
        self, series: str | None, values: Floats, times: Ints, zone: tzinfo | None, sources: Ints
    ) -> list[tuple[int, Event]]:
        series_monitor = self.monitors.get(series) or self._start(series)
        if series_monitor is None or series in self.unchecked:
            return []
        series_monitor.online.on_rows = self.on_rows
        try:
            return series_monitor.push(values, times, zone, sources)
        except InputError as error:
            if series is None or len(self.monitors) == len(self.unchecked) + 1 >= len(self.parts):
                raise
            self.unchecked[series] = str(error)  # the others are still watched
            return []
        finally:
            if series_monitor.passed_over:
                self._note(series_monitor)

    def _note(self, series_monitor: SeriesMonitor) -> None:
        for kind, first, count in series_monitor.passed_over:
            (self.log.add if kind is REPEATED else self.log.lose)(kind, first, count=count)
        series_monitor.passed_over.clear()

    def _start(self, series: str | None) -> SeriesMonitor | None:
        part = self.parts.get(series) or self.parts.get(None)
        if part is None and series is None:
            raise InputError(f"The model holds the series {listed(self.parts)}; name one.")
        if part is not None and (series in self.parts or len(self.monitors) < MOST_SERIES):
            return self.monitors.setdefault(series, SeriesMonitor(part, series, self.options))
        if len(self.unchecked) < MOST_SERIES:
            many = f"Only {MOST_SERIES:,} series are watched with one model."
            self.unchecked[series or ""] = many if part else "The model has no such series; fit it again."
        return None
