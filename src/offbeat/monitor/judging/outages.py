"""The kernel that watches the feed itself."""

from typing import Any

import numpy as np

from offbeat.compiled import kernel
from offbeat.monitor import records as r
from offbeat.monitor.records import ENDED, IDLE, OPEN, OPENED

BRIDGED = 3
"""Up to so many missing rows are filled in. More are a seam: what follows need not carry on from before."""


@kernel
def note_peak(channel: Any, which: int, segment: int, size: float) -> None:
    channel.peaks[which, segment] = max(channel.peaks[which, segment], size)


@kernel
def follow_feed(
    channel: Any, track: Any, t: int, value: float, absent: float, segment: int, settle: int
) -> None:
    """Blanks, repeats and new states. While one lasts, the channel's values are not known."""
    is_blank = np.isnan(value)
    note_peak(channel, r.PAUSES, segment, absent)
    note_peak(channel, r.BLANKS, segment, 0 if is_blank else channel.blanks)
    channel.blanks = channel.blanks + 1 if is_blank else 0
    if not is_blank:
        note_peak(channel, r.REPEATS, segment, 0 if value == channel.value else channel.repeats)
        channel.repeats = channel.repeats + 1 if value == channel.value else 0
        if value != channel.value:
            channel.former, channel.value = channel.value, value
    is_new = not np.isnan(channel.traits.states[0])
    for state in channel.traits.states[: r.MOST_STATES if is_new else 0]:
        is_new &= state != channel.value

    kind, start, severity = r.MOVING, t, 1.0
    if channel.blanks > channel.limits[r.BLANKS]:
        kind, start, severity = r.BLANK, t + 1 - channel.blanks, channel.blanks / channel.limits[r.BLANKS]
    elif channel.repeats > channel.limits[r.REPEATS]:
        kind, start, severity = r.STUCK, t - channel.repeats, channel.repeats / channel.limits[r.REPEATS]
    elif is_new:
        kind = r.NEW_STATE
    if track.state == OPEN and kind != track.kind:
        track.state = ENDED
    elif kind != r.MOVING:
        if track.state == IDLE:
            track.state, track.kind, track.start, track.observed = OPENED, kind, start, channel.value
        elif kind == r.NEW_STATE and t - track.start >= settle:
            track.state = r.OVERDUE
        track.last, track.severity = t, severity
    channel.is_known = not is_blank and kind == r.MOVING
    channel.unknown = 0 if channel.is_known else channel.unknown + 1
    if absent >= 0.5 or channel.unknown > BRIDGED or kind != r.MOVING:
        channel.forecast_from = t + r.ORDER
