"""A week or two cannot show a weekly cycle, but a quiet weekend should surprise nobody."""

from dataclasses import replace

import numpy as np

from offbeat.arrays import Bools, Floats
from offbeat.evidence import Rhythm
from offbeat.rhythm.clocks import Clock
from offbeat.rhythm.cycles import FEWEST_CYCLES, moving_mean, rhythm

QUIETEST = 0.15
"""A weekend keeps at least this share of the daily swing. Less is an outage."""
EDGE_HOURS = 3
"""This near to its start or end, a row may be like either a weekday or the weekend."""
NOTE = "The weekend is quieter than every weekday, which was taken as usual."


def with_quiet_weekends(values: Floats, unknown: Bools, clock: Clock) -> Rhythm | None:
    """The weekdays' daily cycle, and a lower copy for weekends, if all their days are clearly the lowest."""
    if clock.dates is None:
        return None
    days, day_of_row, counts = np.unique(clock.dates[~unknown], return_inverse=True, return_counts=True)
    means, is_whole = np.bincount(day_of_row, values[~unknown]) / counts, counts > 0.9 * counts.max()
    working, resting = means[is_whole & np.is_busday(days)], means[is_whole & ~np.is_busday(days)]
    if (
        len(resting) < 2
        or len(working) < FEWEST_CYCLES
        or working.min() - resting.max() <= np.ptp(working) / 2
    ):
        return None
    day, is_weekend = min(clock.calendar), ~np.is_busday(clock.dates)
    weekdays = rhythm(values, np.flatnonzero(~unknown & ~is_weekend), clock)
    if weekdays.period != day or not weekdays.swing:
        return None
    usual, seen = weekdays.values, ~unknown & is_weekend
    level = float(np.median((values - usual)[~unknown & ~is_weekend]))
    gain, offset = np.polyfit(usual[seen] / weekdays.swing, (values[seen] - level) / weekdays.swing, 1)
    if gain < QUIETEST:
        return None
    quiet = gain * usual + offset * weekdays.swing
    share = moving_mean(is_weekend.astype(np.float64), max(day * 2 * EDGE_HOURS // 24, 1))
    # Only the slow part of the values may choose, or the edges would have no noise left.
    between = quiet + np.clip(
        moving_mean(values - level - quiet, max(day // 48, 1)), 0, np.maximum(usual - quiet, 0)
    )
    return replace(weekdays, values=np.select([share == 0, share == 1], [usual, quiet], between), note=NOTE)
