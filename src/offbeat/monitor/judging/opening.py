"""A track has just opened: find where it began, and whether it is news."""

import numpy as np

from offbeat.arrays import Floats, running_total
from offbeat.incidents.extents import ONSET_ROWS
from offbeat.incidents.limits import QUANTA
from offbeat.incidents.shapes import LONE, NOISE, SHORTEST_SHAPE, most_similar
from offbeat.monitor import records as r
from offbeat.monitor.judging.memory import Memory, latest
from offbeat.monitor.records import RING, Records
from offbeat.windows import distance_profile

FORECAST_ROWS = 4
"""Up to this length, the forecast tells the normal level better than the few rows before a departure do."""
RECENT = 10
"""A step is recent for this many times the rows after which it became the new normal."""
LONGEST_SHAPE = 512
OF_SWING = 0.1
"""Days differ, so in a calendar's cycle a shape must be off by this share of the swing."""
SLIPPED = 0.3
"""A cycle has slipped if at another phase it leaves under this share of the variance."""


def open_track(memory: Memory, channel: int, kind: int) -> None:
    """Bound what the kernel has opened. A jump ends at once."""
    track, own, row = memory.tracks[channel, kind], memory.channels[channel], memory.row
    track["state"], track["is_muted"] = r.OPEN, False
    if kind in (r.LEVEL, r.SPREAD, r.JUMP) and _slipped(memory, channel):
        track["state"], track["is_muted"] = r.IDLE, True
    elif kind == r.JUMP:
        level = memory.tracks[channel, r.LEVEL]
        track["state"], track["is_muted"] = r.ENDED, level["state"] != r.IDLE and level["is_muted"]
    elif kind == r.SHAPE:
        _bound_shape(track, own, row, int(memory.progress["live"]))
    elif kind == r.OUTAGE:
        track["start"] = max(track["start"], row - RING + 1, memory.progress["live"])
        track["base"] = own["former"]
    else:
        _bound_departure(memory, channel, kind)


def _slipped(memory: Memory, channel: int) -> bool:
    """Whether a cycle that is not the calendar's has only run early or late. If so, shift it to fit."""
    own, row = memory.channels[channel], memory.row
    period = int(own["traits"]["period"])
    if own["slipped"] == row:
        return True
    if own["traits"]["is_calendar"] or not 0 < period <= min(row - memory.progress["live"], RING):
        return False
    values = latest(own["values"], row, period) - own["traits"]["drift"] * np.arange(period)
    cycle = np.roll(memory.cycles[channel, r.SEASON, :period], -own["phase"] - 1)
    if np.ptp(values) > 2 * np.ptp(cycle):
        return False
    cycle, values = ((rows - rows.mean()) / (rows.std() or 1) for rows in (cycle, values))
    misfits = distance_profile(np.tile(cycle, 2), values)[:period]
    if misfits.min() >= SLIPPED * misfits[0]:
        return False
    own["shift"] = own["first_shift"] = own["shift"] + misfits.argmin()
    own["slipped"], own["forecast_from"] = row, row + r.ORDER
    signals = memory.signals[channel, : r.RELATION]
    signals["settled"], signals["base"][r.LEVEL] = row, own["level"]
    return True


def _bound_departure(memory: Memory, channel: int, kind: int) -> None:
    track, signal, own = memory.tracks[channel, kind], memory.signals[channel, kind], memory.channels[channel]
    length = 1 << int(track["kind"])
    first = max(memory.row - 4 * length, int(memory.progress["live"]))
    rows = latest(signal["mended"], memory.row, memory.row - first)
    for _ in range(2):  # the stretch that gave it away may hold only a part of it
        start, stop, track["lost"] = _best_run((rows - track["base"]) / track["height"], length)
        track["height"] *= max((rows[start:stop].mean() - track["base"]) / track["height"], 1)
    if kind == r.LEVEL and length <= FORECAST_ROWS and first + start >= own["forecast_from"]:
        forecast = latest(signal["mended"], first + start, r.ORDER)[::-1] @ own["traits"]["forecast"]
        if (forecast - track["base"]) / track["height"] < 0.5:
            track["base"], track["height"] = forecast, track["base"] + track["height"] - forecast
    worst = start + int((rows[start:stop] * np.sign(track["height"])).argmax())
    track["start"], track["last"], track["row"] = first + start, first + stop - 1, first + worst
    track["off"], track["observed"] = rows[worst] - track["base"], own["values"][track["row"] % RING]

    settle = memory.progress["settle"]
    # A way back to the normal before a recent step is no news.
    is_back = abs(track["base"] + track["height"] - signal["former"]) < abs(track["height"]) / 2
    track["is_muted"] = is_back and memory.row - signal["settled"] < RECENT * settle
    track["deadline"] = track["start"] + (ONSET_ROWS if track["is_muted"] else settle)
    # A spread is slow to show, and may only now show an incident that has closed.
    if kind == r.SPREAD and track["start"] <= own["closed"]:
        track["start"] = min(own["closed"] + 1, track["last"])
        if track["last"] - track["start"] < ONSET_ROWS:
            track["state"], track["is_muted"] = r.ENDED, True


def _best_run(shares: Floats, reach: int) -> tuple[int, int, float]:
    """The run that is on the whole nearer to 1 than to 0, and ends within `reach` rows of the end.

    The last number is how far the rows after it speak against its going on.
    """
    total = running_total(np.clip(shares - 0.5, -1, 0.5))
    gains, recent = total[1:] - np.minimum.accumulate(total[:-1]), max(len(shares) - reach, 0)
    stop = recent + int(gains[recent:].argmax()) + 1
    return stop - 1 - int(total[:stop][::-1].argmin()), stop, total[stop] - total[-1]


def _bound_shape(track: Records, channel: Records, row: int, live: int) -> None:
    """Compare the rows with their most similar stretch. Mute them if they differ only by noise."""
    traits = channel["traits"]
    track["start"] = max(track["start"] - SHORTEST_SHAPE, row - LONGEST_SHAPE, live)
    length, residuals = row - int(track["start"]), latest(channel["residuals"], row, RING)
    off = residuals[-length:] - most_similar(residuals, len(residuals) - length, len(residuals))
    worst, sizes = int(np.abs(off).argmax()), np.sort(np.abs(off))
    track["row"], track["off"] = track["start"] + worst, off[worst]
    track["observed"] = channel["values"][track["row"] % RING]
    is_slight = sizes[-1] <= traits["least"] + QUANTA * traits["quantum"]
    is_lone = sizes[-3:][0] < LONE * sizes[-1]
    usual = max(NOISE * traits["change"], OF_SWING * traits["swing"]) if traits["is_calendar"] else 0
    track["is_muted"] = is_slight or is_lone or np.sqrt(np.mean(sizes**2)) <= usual
