"""Limits from the peaks of the recent past, renewed at fixed rows."""

import numpy as np

from offbeat.arrays import Floats
from offbeat.detectors.trailing import STANDS_OUT
from offbeat.incidents import feed, tail
from offbeat.incidents.channels import LEAST_LEVEL, LEAST_SPREAD
from offbeat.incidents.limits import OF_SWING, QUANTA, SWING_ROWS, WIDE
from offbeat.incidents.options import RARITY, STRICTNESS
from offbeat.incidents.texture import typical
from offbeat.monitor import records as r
from offbeat.monitor.judging.checks import SPREAD_SCALE
from offbeat.monitor.records import SEGMENTS, Records

RENEWAL = 64
"""Limits are renewed after so many segments."""
LONGEST_SEGMENT = 8
"""Segments double up to this power of two, so that limits remember 65,536 rows, or a longer history."""
RECORD, RECORD_SEGMENTS = 1.1, 3
"""A score must pass by this factor what ordinary ones reached in so many segments: one peak can fill two."""
SEEN_TIMES, BEYOND_SEEN = 10, 2.0
"""What has been seen in so many segments is no fault, until it is this many times as large."""
FEW = 40
"""With fewer stretches of a length than this, its limit is no lower than that of half the length."""
JUMP_MARGIN = 1.3
"""A forecast was fitted to the very rows that set its limit."""
TRIALS = 8.0
"""A monitor runs for longer than its limits remember, so they are set for so many such spans."""
LASTING_ROWS, BEYOND_HIGH = 32, 3.0
"""From this length on, a departure by more than the usual range, and so many high peaks, is a fault."""
BEYOND_OUTAGE = 1.5
"""An outage must last this many times as long as the history's second longest, which may be a weekend."""


def renew(channels: Records, signals: Records, segment: int, sensitivity: str) -> None:
    """Set the limits on values and scores. `segment` is in rows."""
    strictness, trials = STRICTNESS[sensitivity], TRIALS * RARITY[sensitivity] * len(channels)
    for channel, own in zip(channels, signals, strict=True):
        traits = channel["traits"]
        least, quantum, change = (float(traits[name]) for name in ("least", "quantum", "change"))
        is_heavy = bool(traits["is_heavy_noise"])
        for kind, signal in enumerate(own):
            if not signal["is_used"]:
                continue
            usual = typical(np.abs(np.diff(signal["mended"]))) if kind == r.RELATION else change
            small = max((LEAST_SPREAD if kind == r.SPREAD else LEAST_LEVEL) * usual, least)
            swing = 0.0 if kind == r.SPREAD else OF_SWING * float(traits["swing"])
            finest = SPREAD_SCALE if kind == r.SPREAD else 0
            for scale in range(finest, r.SCALES):
                length = 1 << scale
                grain = small + QUANTA * quantum / length**0.5
                found = _limit(
                    signal["peaks"][scale], grain, trials, -(-length // segment), is_heavy and kind == r.LEVEL
                )
                if scale > finest and (signal["peaks"][scale] >= 0).sum() * segment < FEW * length:
                    found = max(found, signal["limits"][scale - 1] / strictness)
                large = np.inf
                if kind == r.LEVEL and length >= LASTING_ROWS and found < np.inf:
                    large = _too_large(signal["peaks"][scale], float(traits["span"])) * len(channels) ** WIDE
                floor = max(swing * min(length / SWING_ROWS, 1), grain)
                signal["limits"][scale] = strictness * max(min(found, large), floor)
                signal["ceilings"][scale] = strictness * max(large, floor)
        jumps = _limit(channel["peaks"][r.JUMPS], least + QUANTA * quantum, trials, 1, is_heavy)
        # A long cycle with a period of its own slips by a row now and then, and its edges would be jumps.
        slips = traits["period"] > r.ORDER and not traits["is_calendar"]
        channel["limits"][r.JUMPS] = np.inf if slips else strictness * JUMP_MARGIN * jumps
        reached = float(np.sort(channel["peaks"][r.SCORES])[-RECORD_SEGMENTS])
        limit = max(STANDS_OUT, RECORD * reached) * strictness
        channel["limits"][r.SCORES] = limit if reached >= 0 else np.inf


def renew_outages(channels: Records, sensitivity: str, is_history: bool = False) -> None:
    """Set the longest runs of repeats, blanks and absent rows that are only the feed's habit."""
    kinds = (r.REPEATS, feed.SHORTEST_STUCK), (r.BLANKS, feed.SHORTEST_GAP), (r.PAUSES, feed.SHORTEST_GAP)
    for channel in channels:
        for kind, shortest in kinds:
            lengths = channel["peaks"][kind][channel["peaks"][kind] >= 0]
            if is_history and len(lengths) > 1:
                channel["habits"][kind] = BEYOND_OUTAGE * np.sort(lengths)[-2]
            usual = feed.longest_usual(lengths, shortest, 0) if len(lengths) else shortest
            channel["limits"][kind] = STRICTNESS[sensitivity] * max(usual, channel["habits"][kind])
        if not channel["traits"]["moves"]:
            channel["limits"][r.REPEATS] = np.inf


def make_room(progress: Records, channels: Records, signals: Records) -> None:
    """Once all segments are full, join them in pairs, or forget the oldest. Plan the next renewal."""
    if progress["row"] - progress["first"] >= SEGMENTS << progress["segment"]:
        grows = progress["segment"] < LONGEST_SEGMENT
        for peaks in channels["peaks"], signals["peaks"]:
            kept = np.maximum(peaks[..., ::2], peaks[..., 1::2]) if grows else peaks[..., RENEWAL:].copy()
            peaks[...] = -1
            peaks[..., : kept.shape[-1]] = kept
        progress["first"] += 0 if grows else RENEWAL << progress["segment"]
        progress["segment"] += grows
    every = RENEWAL << progress["segment"]
    progress["refresh"] = progress["row"] + every - (progress["row"] - progress["first"]) % every


def _limit(peaks: Floats, grain: float, trials: float, shortest: int, is_heavy: bool) -> float:
    peaks = peaks[peaks >= 0]
    if len(peaks) < tail.FEWEST_SEGMENTS * shortest:
        return np.inf
    found = tail.limit(peaks, grain=grain, trials=trials, shortest=shortest, plain=True, noise=is_heavy)
    return max(found, grain, BEYOND_SEEN * np.sort(peaks)[-SEEN_TIMES * shortest])


def _too_large(peaks: Floats, span: float) -> float:
    """A fault in the past makes the tail look heavy, and a heavy tail could excuse anything."""
    return max(span, BEYOND_HIGH * tail.usual_and_high(peaks[peaks >= 0])[1])
