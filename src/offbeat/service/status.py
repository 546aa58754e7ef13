"""What a watch knows as of its last look, for another thread to read."""

import math
from typing import NamedTuple, Self

from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.series_monitor import SeriesMonitor


class SeriesStatus(NamedTuple):
    labels: dict[str, str]
    scores: dict[str, float]
    bands: dict[str, list[float]]
    """For each channel, the last row's observed, expected, lower and upper values. None during a gap."""
    open: list[Event]
    incidents: int
    rows: int
    heard: float | None
    """When it last had a row."""

    @classmethod
    def of(cls, one: SeriesMonitor, labels: dict[str, str], incidents: int, heard: float | None) -> Self:
        channels, standing = one.part.history.channels, one.online.standing()
        scores = zip(channels, one.scores.tolist(), strict=True)
        has_band = one.judged and not one.is_paused
        bands = zip(channels, one.online.bands(1).values[:, 0].T.tolist(), strict=True) if has_band else ()
        known = {channel: score for channel, score in scores if not math.isnan(score)}
        return cls(labels, known, dict(bands), standing, incidents, one.judged, heard)


class Status(NamedTuple):
    series: dict[str, SeriesStatus] = {}  # noqa: RUF012
    learning: list[str] = []  # noqa: RUF012
    unchecked: list[str] = []  # noqa: RUF012
    over_cap: int = 0
    is_up: bool = False
