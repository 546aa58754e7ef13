"""The lines of one series' plots: what was observed and expected, the score, and where there was no data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from offbeat.core.arrays import Bools, Floats, Ints, runs
from offbeat.engine.detection import Checked
from offbeat.report import axis, thinning

COLOURS = {
    "line": "#2b62ad",
    "expected": "#f0ad3d",
    "score": "#6b7686",
    "incident": "#d6452f",
    "missing": "#d5d7da",
    "grid": "#edf0f4",
    "text": "#1c2430",
}
MOST_CHANNELS = 6
"""Plotted at first. A series with more gets a map of them all."""
MOST_BLANKS = 100


@dataclass(frozen=True, eq=False)
class Line:
    """Thinned, and broken by NaN at each blank."""

    x: Floats
    y: Floats
    baseline: Floats | None
    """(3, points): what was expected, and the band's lower and upper bounds."""
    blanks: Floats
    """(blanks, 2): where the longest stretches without data start and end."""
    remark: str = ""
    """To follow the name above the plot."""


@dataclass(frozen=True)
class Shared:
    """What every line holds of some spans, whichever channels they blame."""

    spans: Sequence[tuple[int, int]] = ()
    most: int = 0
    """A span has all of its rows up to this many, and is thinned to this many beyond."""
    margin: int = 0
    """The rows on either side of a whole span."""

    def is_whole(self, span: tuple[int, int]) -> bool:
        return span[1] - span[0] <= self.most


NOTHING_SHARED = Shared()


class Lines:
    """Makes lines of about `points` points, with `detail` more around each of a line's own spans."""

    def __init__(self, checked: Checked, points: int, detail: int, shared: Shared = NOTHING_SHARED) -> None:
        self.checked, self.points, self.detail, self.shared = checked, points, detail, shared
        self._too_long = [(span, shared.most) for span in shared.spans if not shared.is_whole(span)]
        always = np.zeros(len(checked.series), bool)
        for start, stop in filter(shared.is_whole, shared.spans):
            always[max(0, start - shared.margin) : stop + shared.margin] = True
        self._always = np.flatnonzero(always)
        self.x, self.pauses = axis.coordinates(checked.series), np.sort(axis.pauses(checked.series))

    def channel(self, column: int, spans: Sequence[tuple[int, int]], judged: bool) -> Line:
        """Nothing is expected of a channel that was not judged."""
        series = self.checked.series
        baseline = self.checked.bands.values[1:, :, column] if judged else None
        line = self._line(series.values[:, column], baseline, series.missing[:, column], spans)
        is_rate = series.channels[column] in series.rates
        return replace(line, remark=" (increase per row)" * is_rate if judged else " (not checked)")

    def score(self, spans: Sequence[tuple[int, int]]) -> Line:
        return self._line(
            self.checked.scores, None, np.asarray(self.checked.series.missing.all(axis=1)), spans
        )

    def surroundings(self, span: tuple[int, int]) -> tuple[int, int]:
        """A close-up's rows: enough to see what is usual, and a day's cycle beside a fault of hours."""
        start, stop = span
        context = max(min(150, (self.detail - (stop - start)) // 2), 3 * (stop - start))
        return max(0, start - context), min(len(self.x), stop + context)

    def _line(
        self, y: Floats, baseline: Floats | None, missing: Bools, spans: Sequence[tuple[int, int]]
    ) -> Line:
        y, missing = np.ascontiguousarray(y), np.ascontiguousarray(missing)
        # A value that is wrong only for its time is an extreme of the departure, and not of the line.
        signals = [y] if baseline is None else [y, y - baseline[0]]
        # Beside a dense close-up, a sparse line would look like a change in the data.
        points = max(self.points, self.detail) if spans else self.points
        close_ups = [(self.surroundings(span), self.detail) for span in spans] + self._too_long
        before, after = self._blanks(missing).T
        is_drawn = np.zeros(len(y), bool)
        for rows in thinning.rows_to_draw(signals, missing, points, close_ups), self._always, before, after:
            is_drawn[rows] = True
        rows = np.flatnonzero(is_drawn & ~missing)
        breaks = np.searchsorted(rows, before, side="right")
        rows = np.insert(rows, breaks, before)

        def broken(values: Floats) -> Floats:
            drawn = values[..., rows]
            drawn[..., breaks + np.arange(len(breaks))] = np.nan
            return drawn

        return Line(
            self.x[rows],
            broken(y),
            None if baseline is None else broken(baseline),
            np.c_[self.x[before], self.x[after]],
        )

    def _blanks(self, missing: Bools) -> Ints:
        """The rows on either side of the longest silences. A channel's own sampling rate makes none."""
        if not len(self.pauses) and not missing.any():
            return np.zeros((0, 2), np.int64)
        starts, stops = runs(missing)
        sides = np.c_[starts - 1, stops].clip(0, len(missing) - 1)
        # A missing stretch that holds a pause is one blank, and a long one.
        holds_pause = np.searchsorted(self.pauses, sides[:, 0]) < np.searchsorted(self.pauses, sides[:, 1])
        if len(starts) > MOST_BLANKS:
            apart = stops - starts + 1
            sides = sides[holds_pause | (apart > axis.LONG_PAUSE * np.median(apart))]
        pauses = self.pauses[~(missing[self.pauses] | missing[self.pauses + 1])]
        sides = np.r_[sides, np.c_[pauses, pauses + 1]]
        longest = np.argsort(-np.abs(np.diff(self.x[sides])[:, 0]), kind="stable")[:MOST_BLANKS]
        return np.sort(sides[longest], axis=0)
