"""What is done, now and then, between runs of the kernel: bound a departure, mend it, or accept it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.arrays import Floats, running_total
from offbeat.incidents.departures import ONSET_ROWS, QUANTA
from offbeat.incidents.flag import Cause, Flag
from offbeat.incidents.shapes import LONE, SHORTEST_SHAPE, most_similar
from offbeat.monitor import records as r
from offbeat.monitor.episodes import Place
from offbeat.monitor.profile import Profile
from offbeat.monitor.records import RING, Records

FORECAST_SCALE = 2
"""Up to this scale, the forecast tells the normal level better than the few rows before a departure do."""
LONGEST_SHAPE = 512
NOISE = 1.5
"""Where the calendar says what to expect, a shape must be off by this many typical row-to-row changes."""
DOWN = 0.1
"""A channel that has fallen to under this share of its usual value is down, which is never the new normal."""
CAUSES: tuple[Cause, ...] = ("level", "spread", "relation", "level", "shape")
OUTAGES: dict[int, Cause] = {r.STUCK: "stuck", r.BLANK: "blank", r.NEW_STATE: "state"}


@dataclass(frozen=True, eq=False)
class Memory:
    """The arrays that the kernel changes, in the order in which it takes them."""

    progresses: Records
    channels: Records
    signals: Records
    tracks: Records
    cycles: Floats
    rhythms: list[str]

    @classmethod
    def blank(cls, profile: Profile) -> Self:
        width, related = len(profile.channels), len(profile.relations) > 0
        channels, signals = np.zeros(width, r.CHANNEL), np.zeros((width, 2 + related), r.SIGNAL)
        channels["doubt"] = 1
        channels["traits"], channels["value"], channels["forecast_from"] = profile.traits, np.nan, r.ORDER
        signals["is_used"], signals["former"] = True, np.nan
        signals["low"], signals["high"], signals["seam"] = np.inf, -np.inf, -RING
        if related:
            signals["is_used"][:, r.RELATION] = profile.relations.any(axis=1)
        for records in channels, signals:
            records["peaks"], records["limits"] = -1, np.inf
        cycles = np.zeros((width, 3, profile.cycles.shape[1]))
        cycles[:, r.SEASON] = profile.cycles
        tracks = np.zeros((width, r.OUTAGE + 1), r.TRACK)
        return cls(np.zeros(1, r.PROGRESS), channels, signals, tracks, cycles, _rhythms(profile))

    @property
    def progress(self) -> Records:
        return self.progresses[0]

    def arrays(self) -> dict[str, Records]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def place(self, row: int) -> Place:
        return int(self.progress["times"][row % RING]), int(self.progress["sources"][row % RING])


def _rhythms(profile: Profile) -> list[str]:
    week = np.timedelta64(7, "D") / np.timedelta64(profile.step or 1, "us")
    calendar = np.where(profile.traits["period"] >= round(week), "time of the week", "time of day")
    cycles = np.where(profile.traits["is_calendar"], calendar, "point of its cycle")
    return [
        f"at this {words}" if period else ""
        for words, period in zip(cycles, profile.traits["period"], strict=True)
    ]


def latest(ring: Floats, stop: int, count: int) -> Floats:
    """Up to `count` rows that end before row `stop`."""
    return ring[np.arange(max(stop - count, 0), stop) % RING]


def open_track(memory: Memory, channel: int, kind: int) -> None:
    """Bound what the kernel has opened. A jump ends at once."""
    track, own, row = memory.tracks[channel, kind], memory.channels[channel], int(memory.progress["row"])
    track["state"], track["is_muted"] = r.OPEN, False
    if kind == r.JUMP:
        level = memory.tracks[channel, r.LEVEL]
        track["state"], track["is_muted"] = r.ENDED, level["state"] != r.IDLE and level["is_muted"]
    elif kind == r.SHAPE:
        _bound_shape(track, own, row, int(memory.progress["live"]))
    elif kind == r.OUTAGE:
        track["start"] = max(track["start"], row - RING + 1, memory.progress["live"])
        track["base"] = own["former"]
    else:
        _bound_departure(memory, channel, kind)


def _bound_departure(memory: Memory, channel: int, kind: int) -> None:
    """Find the run of rows that are, on the whole, nearer to the departure's level than to the normal one."""
    track, signal, row = (
        memory.tracks[channel, kind],
        memory.signals[channel, kind],
        int(memory.progress["row"]),
    )
    own = memory.channels[channel]
    first = max(row - min(4 << int(track["kind"]), RING), int(memory.progress["live"]))
    off = latest(signal["mended"], row, row - first) - track["base"]
    for _ in range(2):
        total = running_total(np.clip(off / track["height"] - 0.5, -1, 0.5))
        gains = total[1:] - np.minimum.accumulate(total[:-1])
        recent = max(len(off) - (1 << int(track["kind"])), 0)  # it must reach the rows that gave it away
        stop = recent + int(gains[recent:].argmax()) + 1
        start = stop - 1 - int(total[:stop][::-1].argmin())
        if (height := off[start:stop].mean()) / track["height"] > 1:
            track["height"] = height
    if kind == r.LEVEL and track["kind"] <= FORECAST_SCALE and first + start >= own["forecast_from"]:
        better = (
            latest(signal["mended"], first + start, r.ORDER)[::-1] @ own["traits"]["forecast"] - track["base"]
        )
        if better / track["height"] < 0.5:
            track["base"], track["height"], off = (
                track["base"] + better,
                track["height"] - better,
                off - better,
            )
    worst = start + int((off[start:stop] / track["height"]).argmax())
    track["start"], track["last"], track["row"] = first + start, first + stop - 1, first + worst
    track["lost"], track["off"] = total[stop] - total[-1], off[worst]
    track["observed"] = own["values"][(first + worst) % RING]
    # A way back to the normal before the last step is no news.
    track["is_muted"] = abs(track["base"] + track["height"] - signal["former"]) < abs(track["height"]) / 2
    track["deadline"] = track["start"] + (ONSET_ROWS if track["is_muted"] else memory.progress["settle"])
    # A spread is slow to show, and may only now show an incident that has closed.
    track["is_muted"] |= kind == r.SPREAD and track["start"] <= own["closed"] + 1


def _bound_shape(track: Records, channel: Records, row: int, live: int) -> None:
    """Compare the rows with their most similar stretch. Mute them if they differ only by noise."""
    traits = channel["traits"]
    track["start"] = max(track["start"] - SHORTEST_SHAPE, row - LONGEST_SHAPE, live)
    length, residuals = row - int(track["start"]), latest(channel["residuals"], row, RING)
    off = residuals[-length:] - most_similar(residuals, len(residuals) - length, len(residuals))
    worst, sizes = int(np.abs(off).argmax()), np.sort(np.abs(off))
    track["row"], track["off"] = track["start"] + worst, off[worst]
    track["observed"] = channel["values"][track["row"] % RING]
    track["is_muted"] = (
        sizes[-1] <= traits["least"] + QUANTA * traits["quantum"]
        or (traits["is_calendar"] and np.sqrt(np.mean(sizes**2)) <= NOISE * traits["change"])
        or sizes[-3:][0] < LONE * sizes[-1]
    )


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
        cause, stop = (
            "step" if kind == r.LEVEL else cause,
            min(stop, start + max(ONSET_ROWS, 1 << int(track["kind"]))),
        )
    if kind == r.SPREAD:
        return Flag(cause, channel, start, stop, severity, 0, base + float(track["height"]), base)
    if kind < r.JUMP:
        severity = max(severity, abs(off) / float(memory.signals[channel, kind]["limits"][0]))
    rhythm = memory.rhythms[channel] if kind in (r.LEVEL, r.JUMP) else ""
    return Flag(
        cause,
        channel,
        start,
        stop,
        severity,
        1 if off > 0 else -1,
        seen,
        seen - off,
        rhythm,
        int(track["row"]),
    )


def is_down(memory: Memory, channel: int, kind: int) -> bool:
    """Whether an overdue departure of the level is an outage."""
    track, row = memory.tracks[channel, kind], int(memory.progress["row"])
    if kind != r.LEVEL or track["is_muted"] or track["height"] > 0:
        return False
    count = min(row - int(track["start"]), RING)
    values = latest(memory.channels[channel]["values"], row, count)
    usual = values - latest(memory.signals[channel, kind]["mended"], row, count) + track["base"]
    return bool(np.median(np.abs(values)) < DOWN * np.median(usual))


def end_track(memory: Memory, channel: int, kind: int) -> None:
    """Take a departure that came back out of the signal, or accept one that did not."""
    track, own, row = memory.tracks[channel, kind], memory.channels[channel], int(memory.progress["row"])
    start, last, jump = int(track["start"]), int(track["last"]), memory.tracks[channel, r.JUMP]
    if kind == r.OUTAGE and track["state"] == r.OVERDUE:
        states = own["traits"]["states"]
        free = np.flatnonzero(np.isnan(states))
        states[free[:1] if len(free) else slice(None)] = own["value"] if len(free) else np.nan
    elif track["state"] == r.OVERDUE:
        settle(memory, channel, kind)
    elif kind == r.JUMP and last == row - 1 >= own["forecast_from"]:
        level = memory.signals[channel, r.LEVEL]
        level["mended"][last % RING] -= track["off"]
        _add_up(level, row, last)
    elif kind < r.JUMP and not (kind == r.LEVEL and start == last == jump["last"]):
        signal, start = memory.signals[channel, kind], max(start, row - RING + 1)
        after = latest(signal["mended"], row, row - last - 1)
        ends = track["base"], np.median(after) if len(after) and track["state"] == r.ENDED else track["base"]
        line = np.linspace(*ends, max(last - start + 3, 2))[1:-1]
        signal["mended"][np.arange(start, last + 1) % RING], signal["base"] = line, ends[1]
        _add_up(signal, row, start)
        if kind == r.LEVEL:
            own["forecast_from"] = last + r.ORDER
    track["state"] = r.IDLE


def settle(memory: Memory, channel: int, kind: int) -> None:
    """Make an open departure the new normal."""
    track, signal, row = (
        memory.tracks[channel, kind],
        memory.signals[channel, kind],
        int(memory.progress["row"]),
    )
    level = float(np.median(latest(signal["mended"], row, min(row - int(track["start"]), RING))))
    signal["settled"], signal["base"] = track["start"], level
    signal["former"] = np.nan if track["is_muted"] else track["base"]
    signal["low"], signal["high"] = min(signal["low"], level), max(signal["high"], level)
    if kind == r.LEVEL:
        own = memory.channels[channel]
        own["level"], own["forecast_from"] = level, track["start"] + r.ORDER


def tidy(memory: Memory) -> None:
    """Keep the running totals small, and widen the range of levels that may follow a seam."""
    row = int(memory.progress["row"])
    for kind in range(memory.signals.shape[1]):
        for signal, track in zip(memory.signals[:, kind], memory.tracks[:, kind], strict=True):
            first = max(row - RING + 1, 0)
            signal["totals"][(first - 1) % RING] = 0
            _add_up(signal, row, first)
            if track["state"] == r.IDLE:
                rows = latest(signal["mended"], row, RING)
                means = np.sort(rows[len(rows) % 8 :].reshape(-1, 8).mean(axis=1))
                low, high = means[len(means) // 50], means[-1 - len(means) // 50]
                signal["low"], signal["high"] = min(signal["low"], low), max(signal["high"], high)


def _add_up(signal: Records, row: int, first: int) -> None:
    places = np.arange(first, row) % RING
    signal["totals"][places] = signal["totals"][(first - 1) % RING] + np.cumsum(signal["mended"][places])
