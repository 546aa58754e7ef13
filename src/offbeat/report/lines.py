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
    expected: Floats | None
    blanks: Floats
    """(blanks, 2): where the longest stretches without data start and end."""
    remark: str = ""
    """To follow the name above the plot."""


class Lines:
    """Makes lines of about `points` points, with `detail` more around each span."""

    def __init__(self, checked: Checked, points: int, detail: int) -> None:
        self.checked, self.points, self.detail = checked, points, detail
        self.x, self.pauses = axis.coordinates(checked.series), np.sort(axis.pauses(checked.series))

    def channel(self, column: int, spans: Sequence[tuple[int, int]], judged: bool) -> Line:
        """Nothing is expected of a channel that was not judged."""
        series = self.checked.series
        expected = self.checked.expected[:, column] if judged else None
        line = self._line(series.values[:, column], expected, series.missing[:, column], spans)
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
        self, y: Floats, expected: Floats | None, missing: Bools, spans: Sequence[tuple[int, int]]
    ) -> Line:
        # A value that is wrong only for its time is an extreme of the departure, and not of the line.
        signals = [y] if expected is None else [y, y - expected]
        # Beside a dense close-up, a sparse line would look like a change in the data.
        points = max(self.points, self.detail) if spans else self.points
        rows = thinning.rows_to_draw(signals, missing, points, map(self.surroundings, spans), self.detail)
        before, after = self._blanks(missing).T
        ends = np.r_[before, after]
        rows = np.union1d(rows, ends[~missing[ends]])
        breaks = np.searchsorted(rows, before, side="right")

        def broken(values: Floats) -> Floats:
            return np.insert(values[rows], breaks, np.nan)

        return Line(
            np.insert(self.x[rows], breaks, self.x[before]),
            broken(y),
            None if expected is None else broken(expected),
            np.c_[self.x[before], self.x[after]],
        )

    def _blanks(self, missing: Bools) -> Ints:
        """The rows on either side of the longest silences. A channel's own sampling rate makes none."""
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
