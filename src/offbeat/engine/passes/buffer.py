"""The latest rows of a feed, with their baseline and signals, as far back as the scan reaches."""

from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Floats32, Ints
from offbeat.core.compiled import kernel
from offbeat.engine.baseline.level import MOST_SHIFTS, align, expect, try_shifts
from offbeat.engine.incidents.describing import Recent
from offbeat.engine.incidents.grouping import GROUPED
from offbeat.engine.judge.judge import Candidate
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.passes.row_log import precisions_of, round_to
from offbeat.engine.rows.rows import Records, Rows
from offbeat.engine.scan.runs import find_runs
from offbeat.engine.scan.scanner import PROPOSED_LIVE
from offbeat.engine.scan.signals import EXPECTED, SPREAD, add_rows
from offbeat.engine.scan.windows import CANDIDATE, CONTEXT, scan


class RowBuffer:
    """Starts at the end of an offline pass whose first row is number `first`, with room for a block."""

    def __init__(self, offline: OfflinePass, first: int, block: int) -> None:
        def ending(array: Any) -> Any:
            return np.concatenate(
                [
                    array[-CONTEXT:],
                    np.zeros_like(array, shape=(CONTEXT + block - self.used, *array.shape[1:])),
                ]
            )

        self.used = min(len(offline.rows), CONTEXT)
        self.offset, self.room, self._block = first + len(offline.rows) - self.used, block, block
        self.rows, self.baseline = (
            Rows(ending(offline.rows.places), ending(offline.rows.values)),
            ending(offline.past.baseline),
        )
        self._totals = np.pad(
            offline.scanner.totals[:, -self.used - 1 :], ((0, 0), (0, len(self.rows) - self.used))
        )
        self.model, self.scanner = offline.baseline, replace(offline.scanner, totals=self._totals)
        self.judge = replace(offline.judge, rows=self.rows, baseline=self.baseline, scanner=self.scanner)
        self.seasons = offline.recent().seasons
        self._day, self._has_calendar = offline.clock.day, any(self.model.calendars)
        self.precisions = precisions_of(offline.rows.values)
        """To which rows are learnt from and kept. They are judged as they came."""
        self._effects = np.zeros((block, len(self.seasons)))
        self._found = np.empty(self.scanner.usual.size // 3 + 3 * len(self.seasons), CANDIDATE)
        self._arrays = (
            self.precisions,
            self._effects,
            self.rows.places,
            self.rows.values,
            self.baseline,
            self.model.channels,
            self.model.seasons,
        )
        self._scanning = (
            self.scanner.signals,
            self.scanner.weights,
            self._totals,
            self.scanner.usual,
            self.scanner.runs,
        )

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
        if self._has_calendar:
            for k, calendar in enumerate(self.model.calendars):
                self._effects[:count, k] = sum(calendar.effects(places["slot"] // self._day))
        found = self._found if count == 1 else np.empty(count * len(self._found), CANDIDATE)
        proposed = _advance(
            places,
            values,
            np.ascontiguousarray(scores, np.float32),
            self.used,
            self.offset,
            self._day,
            found,
            *self._arrays,
            *self._scanning,
        )
        self.used += count
        self.room -= count
        return found[:proposed] if proposed else None

    def rewind(self) -> None:
        """Make room for the next block."""
        dropped = max(self.used - CONTEXT, 0)
        places = self.rows.places.view(np.uint8).reshape(len(self.rows), -1)  # NumPy moves records slowly
        for array in list[Any]([places, self.rows.values, self.baseline, *self._totals]):
            array[: len(array) - dropped] = array[dropped:]
        self.used, self.offset, self.room = self.used - dropped, self.offset + dropped, self._block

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


@kernel
def _advance(
    places: Any, values: Floats, scores: Floats32, first: int, offset: int, day: int, found: Any,
    precisions: Floats, effects: Floats, buffer: Any, seen: Floats, baseline: Floats, channels: Any,
    seasons: Floats, signals: Any, weights: Floats, totals: Ints, usual: Floats, runs: Any,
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
            seen[first + i, c] = values[i, c]
            baseline[first + i, c, EXPECTED], baseline[first + i, c, SPREAD] = expected, spread
    stop = first + len(places)
    add_rows(first, stop, buffer, seen, baseline, signals, weights, totals)
    count = scan(first, stop, 0, offset, totals, signals, usual, PROPOSED_LIVE, None, None, found)
    return find_runs(first, stop, 0, buffer, seen, runs, GROUPED, found, count)
