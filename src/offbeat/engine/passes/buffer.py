"""The latest rows of a feed, with their baseline and signals, as far back as the scan reaches."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from offbeat.core.arrays import Floats, Floats32, Ints
from offbeat.core.compiled import kernel
from offbeat.engine.baseline.level import MOST_SHIFTS, align, expect, try_shifts
from offbeat.engine.incidents.describing import Recent
from offbeat.engine.incidents.grouping import GROUPED
from offbeat.engine.judge.judge import Candidate, Judge
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.passes.room import Room
from offbeat.engine.passes.row_log import precisions_of, round_to
from offbeat.engine.rows.rows import PLACE, Place, Records, Rows
from offbeat.engine.scan.runs import find_runs
from offbeat.engine.scan.scanner import PROPOSED_LIVE
from offbeat.engine.scan.signals import EXPECTED, SPREAD, add_rows
from offbeat.engine.scan.windows import CANDIDATE, CONTEXT, scan


class _Arrays(NamedTuple):
    rows: Rows
    baseline: Floats
    totals: Ints
    seasons: Floats
    effects: Floats
    found: Records


class RowBuffer:
    """Starts at the end of an offline pass whose first row is number `first`, with room for a block.

    Among many series it rests between rows, in a third of the memory, and wakes when it is next used.
    """

    def __init__(self, offline: OfflinePass, first: int, block: int, room: Room | None = None) -> None:
        self.used = min(len(offline.rows), CONTEXT)
        self.offset, self.room, self._block = first + len(offline.rows) - self.used, block, block
        self.model = replace(offline.baseline, seasons=np.empty((0, 0)))
        self.scanner = replace(offline.scanner, totals=np.empty((0, 0), np.int64))
        self.seasons, self._clock, self._shared = offline.recent().seasons, offline.clock, room
        self._day, self._has_calendar = offline.clock.day, any(self.model.calendars)
        self.precisions = precisions_of(offline.rows.values)
        """To which rows are learnt from and kept. They are judged as they came."""
        self._last_place: Place | None = offline.rows.place(-1)
        scanner, seasons = self.scanner, offline.baseline.seasons
        self._scanning = self.model.channels, scanner.signals, scanner.weights, scanner.usual, scanner.runs
        self._resting: tuple[Any, ...] = ()
        self._arrays = self._wake(
            offline.rows[-CONTEXT:],
            offline.past.baseline[-CONTEXT:],
            offline.scanner.totals[:, -self.used - 1 :],
            narrow if np.allclose(narrow := _single(seasons), seasons, 1e-6, 0) else seasons,
        )

    @property
    def rows(self) -> Rows:
        return self._arrays.rows

    @property
    def last_place(self) -> Place:
        """Looked up when it is asked for, as that would take a tenth of each live row's time."""
        self._last_place = self._last_place or self.rows.place(self.used - 1)
        return self._last_place

    @property
    def baseline(self) -> Floats:
        return self._arrays.baseline

    @property
    def judge(self) -> Judge:
        return Judge(self.rows, self.baseline, self.scanner, self.model.channels, True, self._clock.step)

    @property
    def recent(self) -> Recent:
        return Recent(self.rows.values, self.baseline, self.offset, self.seasons)

    @property
    def block(self) -> Rows:
        """The rows since it was last rewound."""
        return self.rows[self.used - (self._block - self.room) : self.used]

    def add(self, places: Records, values: Floats, scores: Floats32) -> Records | None:
        """Take rows that there is room for, and give their candidates, if any."""
        count, places, values = len(places), np.ascontiguousarray(places), np.ascontiguousarray(values, float)
        rows, baseline, totals, seasons, effects, found = self._arrays
        if self._has_calendar:
            for k, calendar in enumerate(self.model.calendars):
                effects[:count, k] = sum(calendar.effects(places["slot"] // self._day))
        found = found if count == 1 else np.empty(count * len(found), CANDIDATE)
        proposed = _advance(
            places, values, np.ascontiguousarray(scores, np.float32), self.used, self.offset, self._day,
            found, self.precisions, effects, rows.places, rows.values, baseline, seasons, totals,
            *self._scanning,
        )  # fmt: skip
        self.used, self.room = self.used + count, self.room - count
        self._last_place = None
        return found[:proposed] if proposed else None

    def rewind(self) -> None:
        """Make room for the next block."""
        dropped = max(self.used - CONTEXT, 0)
        for array in list[Any](
            [_words(self.rows.places), self.rows.values, self.baseline, *self._arrays.totals]
        ):
            array[: len(array) - dropped] = array[dropped:]
        self.used, self.offset, self.room = self.used - dropped, self.offset + dropped, self._block

    def rest(self) -> None:
        """Without loss. Places seldom change their pace, and totals grow by little."""
        self._last_place = self.last_place  # so that asking for it does not wake the rows
        rows, baseline, totals, seasons, *_ = vars(self).pop("_arrays")
        changes = _words(rows.places)[: self.used].T.copy()
        changes[:, 1:] -= changes[:, :-1].copy()
        changes[:3, 1:] -= changes[:3, :-1].copy()  # the time, the source and the slot
        cells, steps = np.flatnonzero(changes), np.diff(totals[:, : self.used + 1])
        self._resting = (
            (cells.astype(np.int16), changes.take(cells)),
            (rows.values[: self.used].copy(), baseline[: self.used].copy()),
            (totals[:, :1].copy(), steps.astype(np.min_scalar_type(-1 - int(np.abs(steps).max())))),
            narrow if np.array_equal(narrow := _single(seasons), seasons) else seasons,
        )

    @cached_property
    def _arrays(self) -> _Arrays:
        (cells, changed), (values, baseline), totals, seasons = self._resting
        changes, self._resting = np.zeros((PLACE.itemsize // 8, self.used), np.int64), ()
        changes.put(cells, changed)
        changes[:3] = changes[:3].cumsum(axis=1)
        places = changes.cumsum(axis=1).T.copy().view(PLACE).ravel()
        return self._wake(Rows(places, values), baseline, np.hstack(totals).cumsum(axis=1), seasons)

    def _wake(self, rows: Rows, baseline: Floats, totals: Ints, seasons: Any) -> _Arrays:
        size, width = CONTEXT + self._block, len(self.seasons)
        arrays = _Arrays(
            Rows(np.zeros(size, PLACE), np.zeros((size, width))),
            np.zeros((size, width, 2)),
            np.zeros((len(totals), size + 1), np.int64),
            seasons.astype(float),
            np.zeros((self._block, width)),
            np.empty(self.scanner.usual.size // 3 + 3 * width, CANDIDATE),
        )
        _words(arrays.rows.places)[: self.used] = _words(np.ascontiguousarray(rows.places))
        arrays.rows.values[: self.used], arrays.baseline[: self.used] = rows.values, baseline
        arrays.totals[:, : self.used + 1] = totals
        if self._shared:
            self._shared.woke(self.rest)
        return arrays

    def is_return(self, one: Candidate) -> bool:
        """Whether the rows lie at the level from before the channel's last lasting change."""
        steps, knee = self.model.steps[one.channel], self.model.channels["knee"][one.channel]
        if not steps or steps[-1].is_return or one.sign * steps[-1].change >= 0:
            return False
        rows = slice(one.start - self.offset, one.stop - self.offset)
        expected, spread = self.baseline[rows, one.channel].T
        former = (expected + knee) * np.exp(-steps[-1].change) - knee if knee else expected - steps[-1].change
        off = np.nan_to_num(self.rows.values[rows, one.channel] - former).mean()
        return bool(abs(off) < max(np.abs(former - expected).mean() / 3, 4 * spread.mean()))


def _words(places: Records) -> Ints:
    """NumPy moves records slowly."""
    return places.view(np.int64).reshape(len(places), -1)


def _single(values: Floats) -> Floats32:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


@kernel
def _advance(
    places: Any, values: Floats, scores: Floats32, first: int, offset: int, day: int, found: Any,
    precisions: Floats, effects: Floats, buffer: Any, seen: Floats, baseline: Floats, seasons: Floats,
    totals: Ints, channels: Any, signals: Any, weights: Floats, usual: Floats, runs: Any,
) -> int:  # fmt: skip
    """Put the rows in the buffer from row `first` on, with their baseline, and count their candidates."""
    for c in range(len(channels)):
        channel, season = channels[c], seasons[c]
        for i in range(len(places)):
            if c == 0:
                buffer[first + i] = places[i]
            place, value = buffer[first + i], round_to(values[i, c], precisions[c])
            if len(scores) and (c == 0 or scores[i, c] > place.score):
                place.score, place.suspect = round_to(np.float64(scores[i, c]), np.inf), c
            if channel.period > 1:
                if place.clock_change and day >= 24:  # a machine's season may not follow the wall clock
                    try_shifts(channel, -place.clock_change * (day // 24), 2, day)
                elif place.restarts > channel.is_calendar:
                    step = -(-channel.period // MOST_SHIFTS)
                    try_shifts(channel, step, channel.period // step, min(channel.period, 512))
                if channel.trial and value == value:
                    align(channel, season, place.slot, value)
            expected, spread = expect(channel, season, place, value, effects[i, c], True)
            phase = (place.slot + channel.shift) % channel.period
            if 1e-30 < abs(season[phase]) < 1e30:  # so that it can rest in single precision
                season[phase] = np.float32(season[phase])
            seen[first + i, c] = values[i, c]
            baseline[first + i, c, EXPECTED], baseline[first + i, c, SPREAD] = expected, spread
    stop = first + len(places)
    add_rows(first, stop, buffer, seen, baseline, signals, weights, totals)
    count = scan(first, stop, 0, offset, totals, signals, usual, PROPOSED_LIVE, None, None, found)
    return find_runs(first, stop, 0, buffer, seen, runs, GROUPED, found, count)
