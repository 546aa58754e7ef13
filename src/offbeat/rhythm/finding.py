"""Each channel's rhythm."""

import numpy as np

from offbeat.arrays import Bools, thinned
from offbeat.evidence import Rhythm
from offbeat.rhythm.clocks import DAY, clocks
from offbeat.rhythm.cycles import FEWEST_CYCLES, rhythm
from offbeat.rhythm.weekends import with_quiet_weekends
from offbeat.series import Series


def rhythms(series: Series, unknown: Bools) -> list[Rhythm]:
    """Each channel's rhythm, by the clock that fits best. `unknown`, as (channels, rows), is passed over."""
    times, found = clocks(series), []
    for values, passed_over in zip(series.values.T, unknown, strict=True):
        known = np.flatnonzero(~passed_over) if passed_over.any() else slice(None)
        if passed_over.all():
            found.append(Rhythm(np.zeros(len(values)), 0.0, ""))
            continue
        centred = values - np.median(thinned(values[known]))
        fits = [
            with_quiet_weekends(centred, passed_over, clock) or rhythm(centred, known, clock)
            for clock in times
        ]
        found.append(min(fits, key=lambda fit: (centred - fit.values)[known].var()) if fits[1:] else fits[0])
    return found


def rhythm_notes(series: Series) -> list[str]:
    """What the series is too short to show."""
    if series.time is None or series.step is None or series.step >= DAY:
        return []
    if series.time[-1] - series.time[0] + series.step >= FEWEST_CYCLES * DAY:
        return []
    return [f"The data covers under {FEWEST_CYCLES} days, so any daily pattern is not yet known."]
