"""The monitor that a model gives: it sends each row to its series' own monitor."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from offbeat.core import archive
from offbeat.core.errors import InputError
from offbeat.core.files import expanded
from offbeat.core.phrases import listed
from offbeat.core.series import NO_TIME
from offbeat.engine.incidents.incident import Event, Incident
from offbeat.engine.incidents.near_misses import NEAR_MISSES
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.monitor.roster import Id, Roster
from offbeat.engine.monitor.series_monitor import SeriesMonitor
from offbeat.engine.monitor.strays import REPEATED
from offbeat.engine.options import Options
from offbeat.engine.passes.bands import Bands, bands_frame
from offbeat.engine.passes.excuses import constant_channels
from offbeat.io import ReadOptions
from offbeat.io.feed.batches import MOST_SERIES, Batch, Feed
from offbeat.io.feed.chunks import Chunk, as_chunk
from offbeat.io.feed.log import FeedLog
from offbeat.io.tables.ids import spell_id
from offbeat.io.times.moments import plain_moment

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 3


class Monitor:
    """Judges rows as they come, and learns the series that have no part in the model, which may be all.

    The events are the same however the rows are split between calls, but for what a new series borrows.

    Examples:
        >>> import offbeat
        >>> monitor = offbeat.fit(np.random.default_rng(0).normal(size=2000)).monitor()
        >>> [(event.status, event.kind) for event in monitor.update([0.5, 25.0])]
        [('open', 'spike')]
    """

    def __init__(
        self,
        parts: Mapping[str | None, SeriesModel],
        options: Options,
        reading: ReadOptions,
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        self.parts, self.options = parts, options
        self.log = FeedLog()
        self.roster = Roster(parts, options, self.log)
        self.monitors = self.roster.monitors
        self.heard = Counter[Id]()
        """Each series' count of rows, since the caller last cleared it."""
        self.refused: dict[Id, int] = {}
        """The series that are over the cap, with their latest times. They are `unchecked` too."""
        self.rows = 0
        """How many data rows it has been given."""
        self.unchecked: dict[str, str] = {}
        """For each series whose rows are passed over, its id and why."""
        self.position: dict[str, Any] = {}
        """Where the caller is in its input: anything that JSON can hold. It is saved with the state."""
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
        return self.roster.judged_by_dropped + sum(one.judged for one in self.monitors.values())

    @property
    def learning(self) -> list[Id]:
        """The series that are still learning. Of those, only plain faults are reported, and none at first."""
        return self.roster.learning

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

    def constant(self) -> list[str]:
        """The channels that have had one value in all of their latest rows, as `name` or `id:name`."""
        names = []
        for id, one in self.monitors.items():
            buffer = one.online.buffer
            own = constant_channels(buffer.rows[: buffer.used], one.online.describer.channels)
            names += [name if id is None else f"{id}:{name}" for name in own]
            buffer.rest()
        return names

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
        events, self.roster.closings = self.roster.closings, []
        found = [pair for batch in self.oldest_first(batches) for pair in self._push(batch)]
        return events + [event for _, event in sorted(found, key=lambda pair: pair[0])]

    def recall(self, batches: list[Batch]) -> None:
        """Take earlier rows as the history of the series that it does not know."""
        for batch in self.oldest_first(batches):
            if not self.knows(batch.series):
                if not self._admits(batch):
                    continue
                self.roster.recall(batch, self.feed.like)
            self.heard[batch.series] += len(batch.times)

    def oldest_first(self, batches: list[Batch]) -> list[Batch]:
        """A new series is compared with its siblings, so their rows must come before its own."""
        return sorted(batches, key=lambda one: (one.series not in self.monitors, one.sources[0]))

    def knows(self, series: Id) -> bool:
        return series in self.monitors or series in self.parts or None in self.parts

    def drop(self, series: Id, why: str) -> None:
        """Forget a series. `why` ends the reasons of its open incidents, which close with the next rows."""
        self.roster.drop(series, why)
        self.refused.pop(series, None)
        self.unchecked.pop(series or "", None)
        self.feed.sources.pop(series, None)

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
        if series is None and len(self.parts) > 1:
            raise InputError(f"The model holds the series {listed(self.parts)}; name one.")
        is_due = series not in self.monitors and (series in self.parts or self.roster.has_room)
        series_monitor = self.roster.start(series) if is_due else self.monitors.get(series)
        return series_monitor.silence(round(seconds * 1e6)) if series_monitor else []

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state, for `model.monitor(state=path)`. A kill meanwhile leaves the old one whole."""
        content = {"model": self._digest, "rows": self.rows, "position": self.position}
        archive.write(path, "state", FORMAT, content | {"feed": self.feed.as_data()} | self.roster.as_data())

    def _restore(self, path: str | os.PathLike[str]) -> None:
        with archive.reading(path, "state", FORMAT, "delete it to start afresh, or give another") as content:
            if content["model"] != self._digest and content["format"] < 3:
                raise InputError(
                    f"The state {path} is of another model and an older offbeat; run it once with that model."
                )
            self.rows, self.position = content["rows"], content["position"]
            self.feed.restore(content.get("feed"))
            self.roster.restore(content, content["model"] == self._digest)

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
        found = self._push(Batch(series, self._values, self._time, zone, self._source))
        return [event for _, event in found] if found else []

    def _push(self, batch: Batch) -> list[tuple[int, Event]]:
        series, roster = batch.series, self.roster
        if series not in self.monitors:
            if not self._admits(batch):
                return []
            roster.start(series, int(batch.times[0]))
        self.heard[series] += len(batch.times)
        if series in self.unchecked:
            return []
        if one := self.monitors.get(series):
            one.online.on_rows = self.on_rows
        try:
            if one and series not in roster.newcomers:
                return one.push(batch.values, batch.times, batch.zone, batch.sources)
            return roster.teach(batch, self.feed.like, self.on_rows)
        except InputError as error:
            if series is None or len(self.monitors) == len(self.unchecked) + 1 >= len(self.parts) > 0:
                raise
            self.unchecked[series] = str(error)  # the others are still watched
            return []
        finally:
            if (one := self.monitors.get(series)) and one.passed_over:
                self._note(one)

    def _admits(self, batch: Batch) -> bool:
        series, roster = batch.series, self.roster
        if roster.has_room or series in self.parts or series in roster.newcomers:
            if self.refused.pop(series, None) is not None:
                del self.unchecked[series or ""]
            return True
        if series in self.refused or len(self.refused) < MOST_SERIES:
            self.refused[series] = int(batch.times[-1])
            self.unchecked[series or ""] = (
                f"The cap of {roster.most:,} series is reached; raise --max-series."
            )
        return False

    def _note(self, series_monitor: SeriesMonitor) -> None:
        for kind, first, count in series_monitor.passed_over:
            (self.log.add if kind is REPEATED else self.log.lose)(kind, first, count=count)
        series_monitor.passed_over.clear()
