"""The arrays of one series, and the upkeep of their rings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.arrays import Floats
from offbeat.monitor import records as r
from offbeat.monitor.judging.episodes import Place
from offbeat.monitor.profile import Profile
from offbeat.monitor.records import RING, Records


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
        signals["ceilings"] = np.inf
        if related:
            signals["is_used"][:, r.RELATION] = profile.relations.any(axis=1)
        for records in channels, signals:
            records["peaks"], records["limits"] = -1, np.inf
        cycles = np.zeros((width, 3, profile.cycles.shape[1]))
        cycles[:, r.SEASON] = profile.cycles
        tracks = np.zeros((width, r.OUTAGE + 1), r.TRACK)
        return cls(np.zeros(1, r.PROGRESS), channels, signals, tracks, cycles, profile.rhythms)

    @property
    def progress(self) -> Records:
        return self.progresses[0]

    @property
    def row(self) -> int:
        """The next row to be judged."""
        return int(self.progresses["row"][0])

    def arrays(self) -> dict[str, Records]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def place(self, row: int) -> Place:
        return int(self.progress["times"][row % RING]), int(self.progress["sources"][row % RING])


def latest(ring: Floats, stop: int, count: int) -> Floats:
    """Up to `count` rows that end before row `stop`."""
    return ring[np.arange(max(stop - count, 0), stop) % RING]


def tidy(memory: Memory) -> None:
    """Keep the running totals small, and widen the range of levels that may follow a seam."""
    row = memory.row
    for kind in range(memory.signals.shape[1]):
        for signal, track in zip(memory.signals[:, kind], memory.tracks[:, kind], strict=True):
            first = max(row - RING + 1, 0)
            signal["totals"][(first - 1) % RING] = 0
            add_up(signal, row, first)
            if track["state"] == r.IDLE:
                rows = latest(signal["mended"], row, RING)
                means = np.sort(rows[len(rows) % 8 :].reshape(-1, 8).mean(axis=1))
                low, high = means[len(means) // 50], means[-1 - len(means) // 50]
                signal["low"], signal["high"] = min(signal["low"], low), max(signal["high"], high)


def add_up(signal: Records, row: int, first: int) -> None:
    """Work out the running totals again, from row `first` on."""
    places = np.arange(first, row) % RING
    signal["totals"][places] = signal["totals"][(first - 1) % RING] + np.cumsum(signal["mended"][places])
