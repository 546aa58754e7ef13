"""Each channel's rhythm."""

import numpy as np

from offbeat.arrays import Bools, Floats, thinned
from offbeat.compiled import map_channels
from offbeat.evidence import Rhythm
from offbeat.rhythm.clocks import DAY, Clock, clocks
from offbeat.rhythm.cycles import FEWEST_CYCLES, rhythm
from offbeat.rhythm.weekends import with_quiet_weekends
from offbeat.series import Series


def rhythms(series: Series, unknown: Bools) -> list[Rhythm]:
    """Each channel's rhythm, by the clock that fits best. `unknown`, as (channels, rows), is passed over."""
    times = clocks(series)
    return map_channels(
        lambda k: _best(series.values[:, k], unknown[k], times), range(len(unknown)), len(series)
    )


def _best(values: Floats, unknown: Bools, times: list[Clock]) -> Rhythm:
    if unknown.all():
        return Rhythm(np.zeros(len(values)), 0.0, "")
    known = np.flatnonzero(~unknown) if unknown.any() else slice(None)
    centred = values - np.median(thinned(values[known]))
    fits = [with_quiet_weekends(centred, unknown, clock) or rhythm(centred, known, clock) for clock in times]
    return min(fits, key=lambda fit: (centred - fit.values)[known].var()) if fits[1:] else fits[0]


def rhythm_notes(series: Series) -> list[str]:
    """What the series is too short to show."""
    if series.time is None or series.step is None or series.step >= DAY:
        return []
    if series.time[-1] - series.time[0] + series.step >= FEWEST_CYCLES * DAY:
        return []
    return [f"The data covers under {FEWEST_CYCLES} days, so any daily pattern is not yet known."]
