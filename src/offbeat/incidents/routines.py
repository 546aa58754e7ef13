"""What recurs by the calendar is no news."""

import numpy as np

from offbeat.incidents.flag import Flag
from offbeat.incidents.joining import OUTAGES
from offbeat.series import Series

LIKE = 2.0
"""Two stretches are alike when their lengths and their sizes are within this ratio."""
MOSTLY = 0.6
"""A routine comes on this share of the days or weeks."""
SHORTEST_DAY = 24
"""With no times, the shortest cycle of at least this many rows stands for a day."""
SAME_TIME = 1 / 24
"""They come at the same time of the day or week when their starts are within this many days of it."""
MONTH, MONTH_SLACK = 365.25 / 12, 2.0
"""In days. The same date of each month comes within the slack of an even step."""


def routines(flags: list[Flag], series: Series, periods: set[int]) -> set[Flag]:
    """The flags that recur alike on most days, weeks or months: nights, weekends and scheduled jobs.

    The rhythm misses these when they wander by a few rows, or when it has seen only two cycles.
    """
    found: set[Flag] = set()
    if not flags:
        return found
    if series.time is not None:
        days = (series.time - series.time[0]) / np.timedelta64(1, "D")
    elif long := [period for period in periods if period >= SHORTEST_DAY]:
        days = np.arange(len(series)) / min(long)
    else:
        return found
    kinds: dict[tuple[int, int, bool], list[Flag]] = {}
    for flag in flags:
        kinds.setdefault((flag.channel, flag.sign, flag.cause in OUTAGES), []).append(flag)
    for kind in kinds.values():
        starts = days[[flag.start for flag in kind]]
        lengths = days[[flag.stop - 1 for flag in kind]] - starts
        sizes = np.log([lengths + SAME_TIME, [flag.size or flag.severity for flag in kind]])
        for k, flag in enumerate(kind):
            alike = np.flatnonzero((np.abs(sizes - sizes[:, [k]]) < np.log(LIKE)).all(axis=0))
            apart = starts[alike] - starts[k]
            for cycle, slack in (1, SAME_TIME), (7, SAME_TIME), (MONTH, MONTH_SLACK):
                turns = np.rint(apart / cycle)
                in_step = np.abs(apart - turns * cycle) <= slack + lengths[k] / 8
                times = len(set(turns[in_step]))
                # Two long stretches in step are hardly chance; short ones must come four times.
                if times >= max(2 if lengths[k] >= cycle / 24 else 4, MOSTLY * (days[-1] // cycle)):
                    # The only one of its day or week is the same job, run early or late.
                    _, first, count = np.unique(turns, return_index=True, return_counts=True)
                    found.update([flag], (kind[j] for j in alike[first[count == 1]]))
    return found
