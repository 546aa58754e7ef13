"""Cut a log's time into buckets, by the data's own clock."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints, thinned
from offbeat.core.errors import InputError
from offbeat.core.series import microseconds, on_wall_clock
from offbeat.io.logs.options import step_text
from offbeat.io.tables.table import factorized
from offbeat.io.times import zones

HOUR = 3_600_000_000
STEPS = [seconds * 10**6 for seconds in (1, 10, 60, 300, 900, 3600, 86_400, 604_800)]
MONDAY = 96 * HOUR
MOST_BUCKETS = 5_000_000
_REPEATED = "is twice as full as usual, as when clocks go back, so its counts were halved"


@dataclass(frozen=True, eq=False)
class Buckets:
    starts: Any
    """UTC if there is a zone."""
    of_row: Ints
    shares: Floats
    """What a bucket's counts and sums are multiplied by: NaN if it is partly covered, and mostly 1."""
    step: int | None
    """None where each distinct time is a bucket."""


def sensible_step(times: Any) -> int:
    """The shortest with 20 rows a bucket and at most 5,000 buckets, unless that leaves under 20."""
    ticks = microseconds(times)
    span, grain = int(np.ptp(ticks)), int(np.gcd.reduce(thinned(ticks) - ticks[0]))
    steps = [step for step in STEPS if step > 0.9 * min(grain, STEPS[-1])]
    steps = [step for step in steps if span >= 20 * step] or steps[:1]
    return next((step for step in steps if span / step <= min(len(ticks) / 20, 5000)), steps[-1])


def in_buckets(
    times: Any, step: int | None, zone: tzinfo | None, is_local: bool, notes: list[str]
) -> Buckets:
    """Days start at local midnight, and weeks on Monday. Buckets of up to an hour are all as long."""
    if step is None:
        starts, of_row = factorized(times)
        starts = zones.to_utc(starts, zone, notes) if zone and is_local else starts
        return Buckets(starts, of_row, np.ones(len(starts)), None)
    is_elapsed = zone is not None and step <= HOUR
    if zone and is_local and is_elapsed:
        times = zones.to_utc(times, zone, notes)
    ticks = microseconds(times if is_local or is_elapsed else on_wall_clock(times, zone))
    first = ticks.min(keepdims=True)
    wall = microseconds(on_wall_clock(first.view("M8[us]"), zone)) if is_elapsed else first
    origin = int(first[0] - (wall[0] - MONDAY * (step % STEPS[-1] == 0)) % step)
    if (length := (int(ticks.max()) - origin) // step + 1) > MOST_BUCKETS:
        raise InputError(f"--every {step_text(step)} would make {length:,} buckets; give a longer step.")
    starts, of_row = (origin + step * np.arange(length)).view("M8[us]"), (ticks - origin) // step
    counts, shares = np.bincount(of_row), np.ones(length)
    phases = (thinned(ticks, 2**17) - origin) % step
    for row, lead in (0, first[0] - origin), (length - 1, origin + length * step - 1 - ticks.max()):
        if _is_partial(lead, phases if row == 0 else step - 1 - phases, ticks, counts, row, step):
            shares[row] = np.nan
    if zone is None and step <= HOUR:
        _allow_for_clock_changes(starts, counts, shares, notes)
    return Buckets(
        zones.to_utc(starts, zone, []) if zone and not is_elapsed else starts, of_row, shares, step
    )


def _is_partial(lead: int, phases: Ints, ticks: Ints, counts: Ints, row: int, step: int) -> bool:
    """Whether rows usually come in the `lead` that an end bucket leaves out. `phases` count from that end."""
    moments = np.unique(ticks[:10_000])
    grain = int(np.gcd.reduce(np.diff(moments))) or step
    if len(counts) < 3:
        share = lead // grain * grain / step
    else:
        share = np.mean(phases < lead) / (1 - counts[row] / counts.sum())
    if np.ptp(counts[1:-1] if len(counts) > 2 else [0, 1]) == 0:  # rows on a schedule have no noise
        return bool(counts[row] < counts[1])
    lacking = share * max(counts[row] / max(1 - share, 1e-3), counts.mean() * (share > 0.25))
    return bool(lacking > max(min(5, counts.mean() / 4), np.sqrt(counts[row]) / 2))


def _allow_for_clock_changes(starts: Any, counts: Ints, shares: Floats, notes: list[str]) -> None:
    """With no zone known, an hour that clocks skip is empty, and one that they repeat is twice as full."""
    years = range(*(min(max(int(y) + 1970, 1900), 2200) for y in starts[[0, -1]].astype("M8[Y]").view("i8")))
    for backward in False, True:
        for hour in zones.usual_hours(range(years.start, years.stop + 1), backward):
            edges = starts.searchsorted(hour + np.arange(-1, 3) * np.timedelta64(1, "h"))
            before, own, after = (counts[edges[k] : edges[k + 1]].sum() for k in range(3))
            is_doubled = 0.8 * (before + after) < own - np.sqrt(own) < 1.3 * (before + after)
            if min(before, after) >= 5 and (is_doubled if backward else own == 0):
                shares[edges[1] : edges[2]] *= 0.5 if backward else 0
                told = _REPEATED if backward else "is empty, as when clocks go forward, so it was left out"
                notes.append(f"The hour from {hour.astype('M8[m]')} {told}; give --timezone to be exact.")
