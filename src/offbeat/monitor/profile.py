"""What `fit` learns of one series, and all that a monitor needs to start."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from offbeat.arrays import Bools, Floats, Ints
from offbeat.detectors import Detector
from offbeat.monitor.records import Records


@dataclass(frozen=True, eq=False)
class Profile:
    """Times are in microseconds."""

    channels: list[str]
    rhythms: list[str]
    """Words for each channel's cycle."""
    step: int
    """0 if the history had no times."""
    is_regular: bool
    """Whether most rows were one step apart."""
    zone: tzinfo | None
    origin: int
    """The wall time of slot 0, or NO_TIME if rows are simply counted."""
    rows: Records
    values: Floats
    """(rows, channels): counters as rates, and bridged where `missing`."""
    missing: Bools
    traits: Records
    cycles: Floats
    """(channels, longest period)"""
    corrections: Floats
    """(rows, channels): how the cycle that the other rows give differs from `cycles`."""
    relations: Floats
    """Each channel's weights on all residuals, or zeros; no rows if none is related."""
    calibration: Floats
    """The detector's."""
    units: list[str]
    """Each channel's; empty if its cells had none."""


class Part(NamedTuple):
    """A model's share for one series."""

    detector: Detector
    profile: Profile


def microseconds(times: Records) -> Ints:
    return times.astype("M8[us]", copy=False).view(np.int64)


def zone_text(zone: tzinfo | None) -> str | None:
    """A zone's name, or else its offset, as in +01:00."""
    if zone is None:
        return None
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or datetime.now(zone).isoformat()[-6:]


def zone_from_text(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    return datetime.strptime(text, "%z").tzinfo if text[0] in "+-" else ZoneInfo(text)
