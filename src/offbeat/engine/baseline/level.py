"""The baseline row by row: a level that follows the healthy rows, and waits while they depart."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.compiled import inlined, kernel
from offbeat.engine.baseline.modes import MOST_MODES
from offbeat.engine.baseline.spread import KNOTS, OF_PEAK, PARTS
from offbeat.engine.rows.rows import HOLIDAY, ORDINARY

SEASON_RATE = 0.1
"""The share of its residual by which a live row moves its phase of the season."""
DOWN = 0.3
"""A channel is down while it departs to under this share of what was expected."""
HOLIDAY_RANGE = 0.25, 2.0
"""On a holiday, any value between these multiples of a working day's and a Sunday's is expected."""
LONGEST_DRIFT = 4
"""Through a pause, a level may drift by this many times the range that it has had."""
SLOPE_ROWS = 1024
"""A slope takes at least about so many rows to follow a change, so that it does not follow a fault."""
MOST_SHIFTS = 288

# Levels, seasons and spreads are those of log(value + knee) if the channel is multiplicative.
CHANNEL = np.dtype(
    [
        ("knee", "f8"),  # 0 if it is additive
        ("floor", "f8"),  # the least value that is possible
        ("ceiling", "f8"),
        ("resolution", "f8"),  # the least spread, in the channel's unit
        ("period", "i8"),
        ("week", "i8"),  # the slots in a week, if that is the period
        ("is_calendar", "i8"),  # whether the period is the clock's
        ("shift", "i8"),  # of the season, in slots
        ("cycle", "i8"),  # the slots that `factors` cover
        ("knots", "f8", KNOTS),
        ("spreads", "f8", KNOTS),
        ("factors", "f8", PARTS),
        ("routines", "f8", PARTS),
        ("modes", "i8"),
        ("levels", "f8", MOST_MODES),
        ("mode_factors", "f8", MOST_MODES),
        ("slope", "f8"),  # a slot; 0 for a channel with no drift, and any other follows the rows
        ("lowest", "f8"),  # of the levels so far
        ("highest", "f8"),
        ("smoothing", "f8"),  # the rows that the level averages
        ("age", "f8"),  # the rows since it was last set
        ("slot", "i8"),
        ("recent", "f8"),  # the mean standard residual of the last few rows
        ("recent_rows", "f8"),
        ("gate", "f8"),  # beyond this, `recent` departs
        ("away", "i8"),  # the rows since it began to
        ("back", "i8"),  # how far the latest rows speak for a return
        ("steady", "i8"),  # the rows away since it was last down
        ("trial", "i8"),  # for so many more rows, other shifts are tried
        ("shifts", "i8", 3),  # the first of them, their step and their count
        ("misfits", "f4", MOST_SHIFTS),
    ]
)


@kernel
def expect(channel: Any, season: Floats, place: Any, value: float, effect: float, learns: bool) -> Any:
    """Give the row's expected value and spread, and then follow it. `effect` adds to the season."""
    slot = place.slot + channel.shift
    phase = slot % channel.period
    usual, knee = season[phase] + effect, channel.knee
    seen = np.log(max(value, 0.0) + knee) if knee else value
    known = value == value and place.occasion == ORDINARY
    if known:
        _advance(channel, place.slot, seen - usual)
    mode = 0
    for other in range(1, channel.modes):
        if seen > (channel.levels[other - 1] + channel.levels[other]) / 2:
            mode = other
    centre = channel.levels[mode] + channel.slope * (place.slot - channel.slot) + usual
    part = slot % channel.cycle * PARTS // channel.cycle
    spread = max(
        _spread(channel, usual) * channel.mode_factors[mode] * channel.factors[part], channel.routines[part]
    )

    expected = np.exp(min(centre, 700.0)) - knee if knee else centre
    unit = expected + knee if knee else 1.0
    if not value < channel.floor:
        expected = max(expected, channel.floor)
    if not value > channel.ceiling:
        expected = min(expected, channel.ceiling)
    spread = max(spread, channel.resolution / unit)
    if place.occasion == HOLIDAY and _suits_holiday(channel, season, phase, value, expected):
        expected = value
    if known:
        is_down = 0 <= value < DOWN * expected
        moved = _follow(channel, mode, (seen - centre) / spread, is_down) * spread
        channel.levels[mode] += moved / min(channel.age, channel.smoothing)
        if channel.slope and channel.age > channel.smoothing:  # Holt's method, with no overshoot
            channel.slope += moved / (channel.smoothing * max(4 * channel.smoothing, SLOPE_ROWS))
        if learns and channel.period > 1 and not is_down:
            season[phase] += SEASON_RATE * moved
    return expected, spread * unit


@kernel
def try_shifts(channel: Any, step: int, count: int, rows: int) -> None:
    """Over the next rows, let the season move by up to `count - 1` steps if that fits clearly better."""
    channel.trial, channel.shifts[0], channel.shifts[1], channel.shifts[2] = rows, channel.shift, step, count
    for k in range(count):
        channel.misfits[k] = 0 if k == 0 else 2


@kernel
def align(channel: Any, season: Floats, slot: int, value: float) -> None:
    """One row of `try_shifts`."""
    seen = (np.log(max(value, 0.0) + channel.knee) if channel.knee else value) - channel.levels[0]
    first, step, best = channel.shifts[0], channel.shifts[1], 0
    for k in range(channel.shifts[2]):
        usual = season[(slot + first + k * step) % channel.period]
        channel.misfits[k] += min(abs(seen - usual) / (_spread(channel, usual) + 1e-30), 10.0)
        if channel.misfits[k] < channel.misfits[best]:
            best = k
    channel.shift, channel.trial = first + best * step, channel.trial - 1


@inlined
def _advance(channel: Any, slot: int, level: float) -> None:
    """Through a long pause, a drift may have gone on, stopped or been undone: the first value decides."""
    pause, held = slot - channel.slot, channel.levels[0]
    grown = held + channel.slope * pause
    channel.slot, channel.levels[0] = slot, grown
    if channel.modes == 1 and not -channel.smoothing < pause < 2 * channel.smoothing:
        reach = LONGEST_DRIFT * (max(channel.highest, held) - min(channel.lowest, held))
        grown = min(max(grown, held - reach), held + reach)
        low, high = min(grown, channel.lowest), max(grown, channel.highest)
        margin = 3 * channel.spreads[KNOTS // 2] + 0.1 * abs(grown - held)
        if high - low > margin > 0 or abs(channel.levels[0] - grown) > margin:
            channel.levels[0] = level if low - margin < level < high + margin else held
            channel.age = 1.0
    channel.lowest, channel.highest = min(channel.lowest, held), max(channel.highest, held)


@inlined
def _spread(channel: Any, usual: float) -> float:
    if usual <= channel.knots[0]:
        return channel.spreads[0] + OF_PEAK * (channel.knots[0] - usual)
    for k in range(1, KNOTS):
        if usual < channel.knots[k]:
            share = (usual - channel.knots[k - 1]) / (channel.knots[k] - channel.knots[k - 1])
            return channel.spreads[k - 1] + share * (channel.spreads[k] - channel.spreads[k - 1])
    return channel.spreads[KNOTS - 1] + OF_PEAK * (usual - channel.knots[KNOTS - 1])


@inlined
def _follow(channel: Any, mode: int, residual: float, is_down: bool) -> float:
    """The part of a standard residual to learn from: none while the recent rows depart."""
    reach = max(2 * channel.gate, 3.0)
    winsorised = min(max(residual, -reach), reach)
    channel.recent += (winsorised - channel.recent) / channel.recent_rows
    departs = abs(channel.recent) > channel.gate * (0.5 if channel.away else 1.0)
    if departs or channel.away:
        channel.back = max(channel.back - 1, 0) if departs else channel.back + 1
        channel.away += 1
        channel.steady = 0 if is_down and departs else channel.steady + 1
        if 8 * channel.back > channel.away:
            channel.away = channel.back = channel.steady = 0
        return 0.0
    channel.age += 1
    return min(max(residual, -0.75 * reach), 0.75 * reach)


@kernel
def _suits_holiday(channel: Any, season: Floats, phase: int, value: float, expected: float) -> bool:
    sunday = expected
    if channel.week:
        day = channel.week // 7
        change = season[3 * day + phase % day] - season[phase]  # 1970 began on a Thursday
        sunday = (
            (expected + channel.knee) * np.exp(change) - channel.knee if channel.knee else expected + change
        )
    low, high = min(expected, sunday), max(expected, sunday)
    return low - (1 - HOLIDAY_RANGE[0]) * abs(low) <= value <= high + (HOLIDAY_RANGE[1] - 1) * abs(high)


@kernel
def trace(
    channels: Any,
    season: Floats,
    places: Any,
    values: Floats,
    effects: Floats,
    patience: int,
    steady: int,
    out: Floats,
) -> int:
    """Follow one channel's past rows, and count them. It stops at `patience` rows away, or so many `steady`.

    `out` gets each row's expected value, spread, and count of rows away.
    """
    channel = channels[0]
    for row in range(len(values)):
        out[row, 0], out[row, 1] = expect(channel, season, places[row], values[row], effects[row], False)
        out[row, 2] = channel.away
        if channel.away >= patience or channel.steady >= steady:
            return row + 1
    return len(values)
