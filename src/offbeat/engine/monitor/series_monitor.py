"""The monitor of one series: rows in, events out."""

import time
import zlib
from dataclasses import replace
from datetime import UTC, datetime, timezone, tzinfo
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Floats32, Ints
from offbeat.core.series import NO_TIME, microseconds, on_wall_clock, zone_from_text, zone_text
from offbeat.engine.incidents.describing import Describer
from offbeat.engine.incidents.incident import Event
from offbeat.engine.model.learning import Lesson
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.monitor import state
from offbeat.engine.monitor.admission import FEED_CLOCK, STRAY_ROWS, admit
from offbeat.engine.monitor.strays import LATE, REPEATED, StrayFilter
from offbeat.engine.options import Options
from offbeat.engine.passes.jumps import Jumps
from offbeat.engine.passes.online import OnlinePass
from offbeat.engine.passes.room import Room
from offbeat.engine.passes.youth import Youth
from offbeat.engine.rows.clock import DAY
from offbeat.engine.rows.counters import new_readings
from offbeat.engine.rows.rows import PLACE, Records, Rows, held_values, join_history, joined
from offbeat.engine.scan.signals import PAUSE
from offbeat.io.feed.matching import require_step
from offbeat.io.times.moments import plain_moment

OTHER_ZONE = "Passed over {} whose time has a zone where the first had none, or the other way round."
STEP_ROWS = 16
"""The step is checked on so many first rows."""


class SeriesMonitor:
    """Judges the rows that follow a model's history or a `lesson`, or carries on from a `saved` state."""

    def __init__(
        self,
        part: SeriesModel,
        series: str | None,
        options: Options,
        room: Room,
        saved: Any = None,
        lesson: Lesson | None = None,
    ) -> None:
        self.part, self.judged, history = part, 0, part.history
        self.columns: list[int] | None = saved and saved["columns"]
        """Those of the given values that are its channels, if not all are."""
        self.excused = 0
        """The microseconds since the last row for which the source could not be asked. They are no gap."""
        self.passed_over: list[tuple[str, int, int]] = []
        """Rows for the caller to note and clear: why, the position of the first, and their count."""
        self._series, self._options, self._has_occasions = series, options, bool(options.occasions)
        describer = Describer(series, history.channels, part.clock.step, history.zone, options)
        rows = part.rows(series, options.occasions)
        self.online = online = OnlinePass(rows, part.clock, describer, part.scorer)
        self._last_of_history, online.room = rows.places[-1:].copy()[0], None if series is None else room
        times = (lesson.rows if lesson else rows).places["time"]
        own = {"borrowed": lesson.borrowed, "span": int(times[-1]) - int(times[0])} if lesson else None
        self._own = own = saved["own"] if saved else own
        """If it taught itself: how many rows it borrowed, and how long its first history was."""
        if own:
            online.youth = Youth(part.clock, own["borrowed"], zlib.crc32(ascii(series).encode()) / 2**32)
            online.jumps = Jumps(lesson.rows if lesson else rows)
        span = own["span"] if own else int(times[-1]) - int(times[0])
        self.strays = StrayFilter(online, self.passed_over, span)
        self._holds_history = bool(lesson or (saved and saved["history"] is not None))
        self._clock = np.zeros(1, FEED_CLOCK)
        self._readings = new_readings([name in history.rates for name in history.channels])
        self._one = self._buffers(1)
        self._expect(history.time is not None, history.zone)
        if lesson:
            online.begun = len(lesson.rows)
            online.grouper.closed = dict.fromkeys(online.grouper.closed, online.begun)
            online.start(lesson.rows)
        elif saved:
            self._restore(saved, rows)
        else:
            online.start()
        online.history = joined(rows[-1:])  # the pass keeps what it needs of the rest
        latest = online.buffer.rows.values[: online.buffer.used]
        has_values = not np.isnan(latest).all(axis=0).any()
        self._readings["held"] = held_values(latest if has_values else online.kept.values)[-1]

    @property
    def scores(self) -> Floats32:
        """The last row's."""
        return self.online.scores[-1]

    @property
    def last_time(self) -> int | None:
        """The time of the last row that was judged."""
        return self.online.last_place[0] if self.judged and self._is_timed else None

    @property
    def is_on_time(self) -> bool:
        """Whether its rows have times to tell silence by, and no gap is open."""
        return self._is_paced and not self.is_paused

    @property
    def is_paused(self) -> bool:
        return any(group.outage == PAUSE for group in self.online.grouper.open)

    def push(
        self, values: Floats, times: Ints, zone: tzinfo | None, sources: Ints
    ) -> list[tuple[int, Event]]:
        """Judge the next rows. `sources` are their input positions; each event comes with its row's."""
        if self.columns:
            values = values[:, self.columns]
        if not self.judged and not self.strays.holds:
            self._expect(times[0] != NO_TIME, zone and (self.part.history.zone or zone))
        if (zone is None) != (self._zone is None):
            self.passed_over.append((OTHER_ZONE, int(sources[0]), len(sources)))
            return []
        if not self._is_paced or self.strays.is_plain(times):
            return self._run(values, times, sources)
        runs = self.strays.runs(values, times, sources)
        return [(max(source, told), event) for run, told in runs for source, event in self._run(*run)]

    def finish(self) -> list[tuple[int, Event]]:
        """Judge the row that waits for a later one, if any."""
        return [] if (run := self.strays.last()) is None else self._run(*run)

    def silence(self, lasted: int) -> list[Event]:
        """Note that no row has come for so many microseconds."""
        if not self._is_paced:
            return []
        first = self.online.last_place
        if not self.judged:
            began = plain_moment(datetime.fromtimestamp(round(time.time() - lasted / 1e6), self._zone))[0]
            first = next((group.members[0].first for group in self.online.grouper.open), (began, 0))
        now = np.zeros(1, PLACE)
        now["time"], now["absent"] = (
            first[0] + lasted,
            max((lasted - self.excused) / self.part.clock.step - 1, 0),
        )
        self._options.occasions.mark(now, self._series, self._zone, self.part.clock.step)
        return self.online.silence(first, lasted, float(now["absent"][0] - now["excused"][0]))

    def state(self) -> dict[str, Any]:
        return {
            "id": self._series,
            "form": self.part.form,
            "own": self._own,
            "sample": self.part.as_data() if self._own else None,
            "columns": self.columns,
            "excused": self.excused,
            "judged": self.judged,
            "zone": zone_text(self._zone),
            "clock": {name: self._clock[name].item() for name in state.CLOCK_FIELDS},
            "counters": {name: self._readings[name].copy() for name in state.COUNTER_FIELDS},
            "waiting": {"values": self.strays.values, "place": self.strays.place.tolist()}
            if self.strays.holds
            else None,
            **state.pass_as_data(self.online, self._holds_history),
        }

    def _restore(self, saved: dict[str, Any], history: Rows) -> None:
        if saved.get("is_of_other_model"):
            saved, self._holds_history = state.with_other_history(saved, history), True
        self._expect(bool(saved["clock"]["is_timed"]), zone_from_text(saved["zone"]))
        self.judged, self.excused = saved["judged"], saved["excused"]
        for name in state.CLOCK_FIELDS:
            self._clock[name] = saved["clock"][name]
        for name in state.COUNTER_FIELDS:
            self._readings[name] = saved["counters"][name]
        if saved["waiting"]:
            self.strays.values[:], self.strays.place[:] = (
                saved["waiting"]["values"],
                saved["waiting"]["place"],
            )
        state.resume_pass(self.online, saved)

    def _expect(self, is_timed: bool, zone: tzinfo | None) -> None:
        """Before the first row, say whether the rows have times, and in which zone to tell them."""
        grid, clock, last = self.part.clock, self._clock[0], self._last_of_history
        self._is_timed, self._is_paced, self._zone = is_timed, bool(is_timed and grid.step), zone
        self._options.least_duration(self._is_paced)
        self.online.describer = replace(self.online.describer, zone=zone)
        clock["is_timed"], clock["is_naive"], clock["slot"] = is_timed, zone is None, last["slot"]
        clock["step"], clock["width"], clock["origin"] = grid.step, grid.width, grid.origin
        clock["time"], clock["since_pause"], clock["ahead"] = NO_TIME, STRAY_ROWS + 1, 0

    def _run(self, values: Floats, times: Ints, sources: Ints) -> list[tuple[int, Event]]:
        if self.judged < STEP_ROWS and self._is_timed and not self._own:
            earlier = [self.online.place(self.online.rows - back)[0] for back in range(self.judged, 0, -1)]
            if len(seen := np.unique(np.maximum.accumulate([*earlier, *times[:1000]]))) >= STEP_ROWS:
                require_step(self.part.history, seen[:STEP_ROWS])
        times, sources = np.ascontiguousarray(times, np.int64), np.ascontiguousarray(sources, np.int64)
        places, rates, held = self._one if len(values) == 1 else self._buffers(len(values))
        wall = times if self._zone is None or self._zone is UTC else self._on_wall(times)
        count = admit(
            np.ascontiguousarray(values, float),
            times,
            wall,
            sources,
            self._clock,
            self._readings,
            places,
            rates,
            held,
        )
        late = None
        if count < len(values):
            is_late = ~np.isin(sources, places["source"][:count])
            late = values[is_late], times[is_late], sources[is_late]
            if not count:
                self._pass_over(*late)
                return []
            places, rates, held = places[:count], rates[:count], held[:count]
        if self._has_occasions:
            self._options.occasions.mark(places, self._series, self._zone, self.part.clock.step)
        if not self.judged:
            join_history(places, self._last_of_history, self.part.clock)
        if self.excused:
            places["excused"][0] += self.excused / self.part.clock.step
        self.judged, self.excused = self.judged + count, 0
        events = self.online.push(places, rates, held)
        if late:
            self._pass_over(*late)
        return events

    def _pass_over(self, values: Floats, times: Ints, sources: Ints) -> None:
        """A late row was checked only if it was sent before, with the same values."""
        online, is_gauge = self.online, self._readings["is_counter"] == 0
        seen = online.kept if self._own else joined(*online.later.pieces(), online.block)
        seen = seen[np.argsort(seen.places["time"], kind="stable")]
        # Rows that are too old to be held any more get the benefit of the doubt.
        is_repeat = (times < seen.places["time"][0]) & (
            online.first > 0 if self._own else self.judged > len(seen)
        )
        values = np.where(np.isinf(values), np.nan, values)
        for at in (
            seen.places["time"].searchsorted(times),
            seen.places["time"].searchsorted(times, "right") - 1,
        ):
            earlier = seen[at.clip(0, len(seen) - 1)]
            is_same = np.isclose(earlier.values, values, 1e-9, 8 * online.buffer.precisions, True)
            is_repeat |= (earlier.places["time"] == times) & is_same[:, is_gauge].all(axis=1)
        for why, rows in (REPEATED, sources[is_repeat]), (LATE, sources[~is_repeat]):
            self.passed_over += [(why, int(rows[0]), len(rows))] if len(rows) else []

    def _buffers(self, count: int) -> tuple[Records, Floats, Floats]:
        shape = count, len(self._readings)
        return np.zeros(count, PLACE), np.empty(shape), np.empty(shape)

    def _on_wall(self, times: Ints) -> Ints:
        first, last = (times.item(),) * 2 if len(times) == 1 else (int(times.min()), int(times.max()))
        ahead = self._ahead(first)
        if (
            first == last
            or isinstance(self._zone, timezone)
            or (last - first < 7 * DAY and ahead == self._ahead(last))
        ):
            return times + ahead
        return microseconds(on_wall_clock(times.view("M8[us]"), self._zone))

    def _ahead(self, moment: int) -> int:
        offset = datetime.fromtimestamp(min(max(moment // 10**6, 0), 2**37), self._zone).utcoffset()
        return round(offset.total_seconds()) * 10**6 if offset else 0
