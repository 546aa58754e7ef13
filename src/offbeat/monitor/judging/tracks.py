"""A track as a flag; and its end, at which a departure is mended or becomes the new normal."""

import numpy as np

from offbeat.incidents.extents import ONSET_ROWS
from offbeat.incidents.flag import Cause, Flag
from offbeat.monitor import records as r
from offbeat.monitor.judging.memory import Memory, add_up, latest
from offbeat.monitor.records import RING

DOWN = 0.1
"""A channel that has fallen to under this share of its usual value is down, which is never the new normal."""
CAUSES: tuple[Cause, ...] = ("level", "spread", "relation", "level", "shape")
OUTAGES: dict[int, Cause] = {r.STUCK: "stuck", r.BLANK: "blank", r.NEW_STATE: "state"}


def flag_of(memory: Memory, channel: int, kind: int) -> Flag:
    """The track as it stands."""
    track = memory.tracks[channel, kind]
    start, stop, severity = int(track["start"]), int(track["last"]) + 1, float(track["severity"])
    seen, off, base = float(track["observed"]), float(track["off"]), float(track["base"])
    if kind == r.OUTAGE:
        cause = OUTAGES[int(track["kind"])]
        numbers = {"blank": (None, None), "stuck": (seen, None), "state": (seen, base)}[cause]
        return Flag(cause, channel, start, stop, severity, 0, *numbers)
    cause = CAUSES[kind]
    if track["state"] == r.OVERDUE:
        cause = "step" if kind == r.LEVEL else cause
        stop = min(stop, start + max(ONSET_ROWS, 1 << int(track["kind"])))
    if kind == r.SPREAD:
        return Flag(cause, channel, start, stop, severity, 0, base + float(track["height"]), base)
    if kind < r.JUMP:
        severity = max(severity, abs(off) / float(memory.signals[channel, kind]["limits"][0]))
    rhythm = memory.rhythms[channel] if kind in (r.LEVEL, r.JUMP) else ""
    return Flag(cause, channel, start, stop, severity, 1 if off > 0 else -1, seen, seen - off, rhythm)


def is_down(memory: Memory, channel: int, kind: int) -> bool:
    """Whether an overdue departure of the level is an outage."""
    track, row = memory.tracks[channel, kind], memory.row
    if kind != r.LEVEL or track["is_muted"] or track["height"] > 0:
        return False
    count = min(row - int(track["start"]), RING)
    values = latest(memory.channels[channel]["values"], row, count)
    usual = values - latest(memory.signals[channel, kind]["mended"], row, count) + track["base"]
    centre = memory.channels[channel]["traits"]["centre"]  # it may only have come down from a burst
    return bool(np.median(np.abs(values)) < DOWN * min(np.quantile(usual, 0.25), centre))


def end_track(memory: Memory, channel: int, kind: int) -> None:
    """Take a departure that came back out of the signal, or accept one that did not."""
    track, own, row = memory.tracks[channel, kind], memory.channels[channel], memory.row
    start, last, jump = int(track["start"]), int(track["last"]), memory.tracks[channel, r.JUMP]
    if kind == r.OUTAGE and track["state"] == r.OVERDUE:
        states = own["traits"]["states"]
        free = np.flatnonzero(np.isnan(states))
        if len(free):
            states[free[0]] = own["value"]
        else:  # with so many states it is no switch
            states[:] = np.nan
    elif track["state"] == r.OVERDUE:
        settle(memory, channel, kind)
    elif kind == r.JUMP and last == row - 1 >= own["forecast_from"]:
        level = memory.signals[channel, r.LEVEL]
        level["mended"][last % RING] -= track["off"]
        add_up(level, row, last)
    elif kind < r.JUMP and not (kind == r.LEVEL and start == last == jump["last"]):
        signal, start = memory.signals[channel, kind], max(start, row - RING + 1)
        signal["mended"][np.arange(start, last + 1) % RING] = signal["base"] = track["base"]
        add_up(signal, row, start)
        if kind == r.LEVEL:
            own["forecast_from"] = last + r.ORDER
    track["state"] = r.IDLE


def settle(memory: Memory, channel: int, kind: int) -> None:
    """Make an open departure the new normal."""
    track, signal, row = memory.tracks[channel, kind], memory.signals[channel, kind], memory.row
    level = float(np.median(latest(signal["mended"], row, min(row - int(track["start"]), RING))))
    signal["settled"], signal["base"] = track["start"], level
    signal["former"] = np.nan if track["is_muted"] else track["base"]
    signal["low"], signal["high"] = min(signal["low"], level), max(signal["high"], level)
    if kind == r.LEVEL:
        own = memory.channels[channel]
        own["level"], own["forecast_from"] = level, track["start"] + r.ORDER
