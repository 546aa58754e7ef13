"""The monitor of one series: rows in, events out."""

import time
from datetime import UTC, datetime, timezone, tzinfo
from typing import Any

import numpy as np

from offbeat.arrays import Floats, Ints
from offbeat.errors import InputError
from offbeat.incidents import Options
from offbeat.incidents.options import SIGNS
from offbeat.monitor import records as r
from offbeat.monitor.clock import DAY, admit
from offbeat.monitor.feed.cells import moment
from offbeat.monitor.judging.episodes import Episode, Event, Teller
from offbeat.monitor.judging.judge import Judge
from offbeat.monitor.judging.routines import Occurrence
from offbeat.monitor.matching import require_step
from offbeat.monitor.profile import Part, microseconds, zone_from_text, zone_text
from offbeat.monitor.records import NO_TIME, Records
from offbeat.monitor.strays import LATE, Gate
from offbeat.series import on_wall_clock

OTHER_ZONE = "Passed over {} whose time has a zone where the first had none, or the other way round."
STEP_ROWS = 16
"""The step is checked on so many first rows."""


class Tracker:
    """Judges the rows that follow a history, or else carries on from a `saved` state."""

    def __init__(self, part: Part, series: str | None, options: Options, saved: Any = None) -> None:
        self.profile = profile = part.profile
        self.passed_over: list[tuple[str, int, int]] = []
        """Rows for the caller to note and clear: why, the position of the first, and their count."""
        self.scores = np.full(len(profile.channels), np.nan, np.float32)
        """The last row's."""
        self.judged = self.past_incidents = 0
        self._series, self._options = series, options
        self._trailing = part.detector.trailing(profile.values, profile.calibration)
        self._clock, self._readings = np.zeros(1, r.CLOCK), np.zeros(len(profile.channels), r.READING)
        self._readings["is_counter"], self._readings["total"] = profile.traits["is_counter"], np.nan
        self._readings["held"] = profile.values[-1]
        self._one = self._buffers(1)
        teller = Teller(series, profile.channels, profile.step, profile.zone, SIGNS["both"], 0)
        self.judge = Judge(profile, teller, options.sensitivity)
        self.gate = Gate(profile, self.judge, self.passed_over)
        if saved is None:
            self.past_incidents = self.judge.study(self._trailing.held_out)
            self.expect(profile.step > 0, profile.zone)
        else:
            self._restore(saved)

    def expect(self, is_timed: bool, zone: tzinfo | None) -> None:
        """Before the first row, say whether the rows have times, and in which zone to tell them."""
        profile, clock = self.profile, self._clock[0]
        self._set_zone(is_timed, zone)
        clock["is_timed"], clock["is_naive"], clock["step"] = is_timed, zone is None, profile.step
        clock["origin"], clock["slot"] = profile.origin, profile.rows["slot"][-1]
        clock["time"], clock["since_pause"], clock["ahead"] = NO_TIME, r.RING, 0
        if zone is not None and profile.zone is not None:
            clock["ahead"] = self._ahead(int(profile.rows["time"][-1]))
        self.judge.begin(knows_phase=is_timed and profile.origin != NO_TIME)

    @property
    def last_time(self) -> int | None:
        """The time of the last row that was judged."""
        return self.judge.last_place[0] if self.judged and self._is_timed else None

    @property
    def is_on_time(self) -> bool:
        """Whether its rows have times to tell silence by, and no gap is open."""
        is_silent = any(episode.outage == "pause" for episode in self.judge.episodes)
        return bool(self._is_timed and self.profile.step and not is_silent)

    def push(
        self, values: Floats, times: Ints, zone: tzinfo | None, sources: Ints
    ) -> list[tuple[int, Event]]:
        """Judge the next rows. `sources` are their input positions; each event comes with its row's."""
        if not self.judged and not self.gate.holds:
            self.expect(times[0] != NO_TIME, zone and (self.profile.zone or zone))
        if (zone is None) != (self._zone is None):
            self.passed_over.append((OTHER_ZONE, int(sources[0]), len(sources)))
            return []
        if not self._is_timed or not self.profile.step or self.gate.is_plain(times):
            return self._run(values, times, sources)
        runs = self.gate.runs(values, times, sources)
        return [(max(source, told), event) for run, told in runs for source, event in self._run(*run)]

    def finish(self) -> list[tuple[int, Event]]:
        """Judge the row that waits for a later one, if any."""
        return [] if (run := self.gate.last()) is None else self._run(*run)

    def _run(self, values: Floats, times: Ints, sources: Ints) -> list[tuple[int, Event]]:
        if self.judged < STEP_ROWS and self._is_timed:
            self._check_step(times)
        rows, rates, held, expected = self._admitted(values, times, sources)
        if not len(rows):
            return []
        scores = self._trailing.push(held)
        self.scores = scores[-1]
        return self.judge.run(rows, rates, scores, expected)

    def look_back(
        self, values: Floats, times: Ints, sources: Ints
    ) -> tuple[list[Event], list[tuple[int, int]], Floats, Floats]:
        """Judge the only rows that will come: their incidents, spans, rates and expected values."""
        spans = self.judge.teller.spans = {}
        rows, rates, held, expected = self._admitted(values, times, sources)
        if len(rows) < len(values):
            raise InputError(
                "Some rows are under a microsecond apart; give --time none, to count them instead."
            )
        told = [event for _, event in self.judge.run(rows, rates, self._trailing.look_back(held), expected)]
        latest = {event.id: event for event in told + self.judge.standing()}
        ids, first = sorted(latest, key=spans.__getitem__), len(self.profile.rows)
        return (
            [latest[id] for id in ids],
            [(spans[id][0] - first, spans[id][1] - first) for id in ids],
            rates,
            expected,
        )

    def silence(self, lasted: int) -> list[Event]:
        """Note that no row has come for so many microseconds."""
        if not self._is_timed or not self.profile.step:
            return []
        first = self.judge.last_place
        if not self.judged:
            began = moment(datetime.fromtimestamp(round(time.time() - lasted / 1e6), self._zone))[0]
            first = next((episode.marks[0].first for episode in self.judge.episodes), (began, 0))
        return self.judge.silence(first, lasted)

    def state(self) -> dict[str, Any]:
        return {
            "judged": self.judged,
            "sensitivity": self._options.sensitivity,
            "zone": zone_text(self._zone),
            "arrays": self._arrays(),
            "episodes": [episode.to_dict() for episode in self.judge.episodes],
            "departures": self.judge.routines.seen,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        for name, array in self._arrays().items():
            saved = state["arrays"].get(name)
            if saved is None or (saved.shape, saved.dtype) != (array.shape, array.dtype):
                raise ValueError(f"{name} does not fit")  # the kernels trust these
            array[...] = saved
        self.judged = state["judged"]
        self.judge.episodes = [Episode.from_dict(episode) for episode in state["episodes"]]
        self.judge.routines.seen = [Occurrence(*one) for one in state["departures"]]
        self._set_zone(bool(self._clock["is_timed"][0]), zone_from_text(state["zone"]))
        if state["sensitivity"] != self._options.sensitivity:
            self.judge.set_limits_anew()

    def _arrays(self) -> dict[str, Records]:
        scorer = {f"scorer.{name}": array for name, array in self._trailing.memory.items()}
        waiting = {"waiting.values": self.gate.values, "waiting.place": self.gate.place}
        return {
            "clock": self._clock,
            "readings": self._readings,
            **waiting,
            **self.judge.memory.arrays(),
            **scorer,
        }

    def _set_zone(self, is_timed: bool, zone: tzinfo | None) -> None:
        profile, options = self.profile, self._options
        self._is_timed, self._zone, self._wall_zone = is_timed, zone, zone and (profile.zone or zone)
        shortest = options.least_duration(is_timed and profile.step > 0)
        self.judge.teller = Teller(
            self._series, profile.channels, profile.step, zone, SIGNS[options.direction], shortest
        )

    def _check_step(self, times: Ints) -> None:
        row = self.judge.memory.row
        earlier = self.judge.memory.progress["times"][np.arange(row - self.judged, row) % r.RING]
        seen = np.unique(np.maximum.accumulate(np.concatenate([earlier, times])))[:STEP_ROWS]
        if len(seen) == STEP_ROWS:
            require_step(self.profile, seen)

    def _buffers(self, count: int) -> tuple[Records, Floats, Floats, Floats]:
        shape = count, len(self._readings)
        return np.empty(count, r.ROW), np.empty(shape), np.empty(shape), np.empty(shape)

    def _admitted(self, values: Floats, times: Ints, sources: Ints) -> tuple[Records, Floats, Floats, Floats]:
        rows, rates, held, expected = buffers = self._one if len(values) == 1 else self._buffers(len(values))
        wall = times if self._wall_zone is None or self._wall_zone is UTC else self._on_wall(times)
        count = admit(values, times, wall, sources, self._clock, self._readings, *buffers)
        self.judged += count
        if count == len(values):
            return buffers
        first = int(np.setdiff1d(sources, rows["source"][:count])[0])
        self.passed_over.append((LATE, first, len(values) - count))
        return rows[:count], rates[:count], held[:count], expected[:count]

    def _on_wall(self, times: Ints) -> Ints:
        first, last = (times.item(),) * 2 if len(times) == 1 else (int(times.min()), int(times.max()))
        ahead = self._ahead(first)
        if (
            first == last
            or isinstance(self._wall_zone, timezone)
            or (last - first < 7 * DAY and ahead == self._ahead(last))
        ):
            return times + ahead
        return microseconds(on_wall_clock(times.view("M8[us]"), self._wall_zone))

    def _ahead(self, moment: int) -> int:
        offset = datetime.fromtimestamp(min(max(moment // 10**6, 0), 2**37), self._wall_zone).utcoffset()
        return round(offset.total_seconds()) * 10**6 if offset else 0
