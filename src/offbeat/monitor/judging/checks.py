"""The kernel that takes rows through every check, and stops after one that opens or ends a track."""

from typing import Any

import numpy as np

from offbeat.arrays import Floats, Floats32
from offbeat.compiled import kernel
from offbeat.detectors.trailing import STANDS_OUT
from offbeat.incidents.channels import LARGEST_CHANGE, SPREAD_ROWS
from offbeat.incidents.shapes import HILL
from offbeat.incidents.wobble import LATE_ROWS
from offbeat.monitor import records as r
from offbeat.monitor.judging.cycle import SHARP_PERIOD, around, learn, lock_on, resume_drift, shortfall
from offbeat.monitor.judging.outages import BRIDGED, follow_feed, note_peak
from offbeat.monitor.judging.signals import LAST, judge_signal, take
from offbeat.monitor.records import ENDED, IDLE, JUMP, LEVEL, OPEN, OPENED, OUTAGE, RELATION, SHAPE, SPREAD

SPREAD_SCALE = SPREAD_ROWS.bit_length() - 1
CALM = 1.5
"""Scores under this are ordinary."""
ECHO_ROWS = 96
"""Scores echo a departure or a seam until they have been ordinary for so many rows."""
UNBACKED = 2.0
"""A departure of several rows that the detector does not see must pass its limit up to so many times."""
LONG_PAUSE = 0.25
"""Over a pause of this share of the history, a drift need not have gone on."""
LOCK_HOURS = 48
"""For how long after a clock change a cycle may shift."""


@kernel
def judge(
    row: int,
    rows: Any,
    values: Floats,
    scores: Floats32,
    expected: Floats,
    progresses: Any,
    channels: Any,
    signals: Any,
    tracks: Any,
    cycles: Floats,
    relations: Floats,
) -> int:
    """Judge from `row` on. Give the next row, negated if something needs attention first.

    `expected` comes holding corrections to the cycles, and leaves holding what each value should have been.
    """
    progress = progresses[0]
    while row < len(rows):
        t, now = progress.row, rows[row]
        segment = (t - progress.first) >> progress.segment
        progress.times[t & LAST], progress.sources[t & LAST] = now.time, now.source
        all_known, jump, progress.slot = True, now.slot - progress.slot, now.slot
        is_long_pause = progress.learns and abs(jump) > LONG_PAUSE * progress.live
        for c in range(len(channels)):
            channel, own, cycle = channels[c], tracks[c], cycles[c]
            if now.clock_changed and channel.traits.is_calendar and progress.hour:
                cycle[r.MISFIT] = 0
                channel.first_shift, channel.lock_step = channel.shift, progress.hour
                channel.lock_until = t + LOCK_HOURS * progress.hour
            # Back within the history, the line is known, unless a stray time has just moved it.
            if is_long_pause and channel.traits.drift and (jump > 0 or now.slot < 0 or channel.lift != 0):
                resume_drift(channel, cycle, now.slot, jump, progress.live, values[row, c])
            if not np.isnan(scores[row, c]):
                channel.doubt = min(max(STANDS_OUT / (scores[row, c] + 1e-9), 1.0), UNBACKED)
            follow_feed(channel, own[OUTAGE], t, values[row, c], now.absent, segment, progress.settle)
            if now.absent > BRIDGED or (not channel.is_known and channel.unknown > BRIDGED):
                channel.quiet_until = t + ECHO_ROWS
                for k in range(signals.shape[1]):
                    signals[c, k].seam = t + (not channel.is_known)
            expected[row, c] = _value(
                channel, signals[c], own, cycle, progress, now.slot, values[row, c], expected[row, c], segment
            )
            all_known &= channel.is_known
        for c in range(len(relations)):
            signal = signals[c, RELATION]
            if signal.is_used:
                unexplained = 0.0
                for other in range(len(channels)):
                    unexplained += relations[c, other] * channels[other].residuals[t & LAST]
                take(signal, t, unexplained if all_known else signal.base)
                if all_known or tracks[c, RELATION].state == OPEN:
                    judge_signal(signal, tracks[c, RELATION], t, values[row, c], 0, segment, 1.0, 1.0)
                if not all_known:
                    signal.seam = t + 1
        progress.row += 1
        wakes = progress.row >= progress.wake or now.absent > channels[0].limits[r.PAUSES]
        for c in range(len(channels)):
            for k in range(tracks.shape[1]):
                if tracks[c, k].state != IDLE and k != SHAPE:
                    channels[c].quiet_until = t + ECHO_ROWS
                wakes |= tracks[c, k].state >= OPENED
            wakes |= _shape(channels[c], tracks[c, SHAPE], t, scores[row, c], segment, progress.settle)
        row += 1
        if wakes:
            return -row
    return row


@kernel
def _value(
    channel: Any,
    signals: Any,
    tracks: Any,
    cycle: Floats,
    progress: Any,
    slot: int,
    value: float,
    correction: float,
    segment: int,
) -> float:
    """The checks of the value itself. Gives the value that was expected."""
    t, traits, level, track = progress.row, channel.traits, signals[LEVEL], tracks[LEVEL]
    line = traits.centre + channel.lift + traits.drift * slot
    base = track.base if track.state == OPEN else level.base
    phase, usual, season, low, high = 0, 0.0, 0.0, 0.0, 0.0
    if traits.period:
        if t < channel.lock_until and channel.is_known:
            lock_on(channel, cycle, slot, value - line - channel.level, channel.lock_step)
        channel.phase = phase = (slot + channel.shift) % traits.period
        usual = season = cycle[r.SEASON, phase]
        low, high = around(channel, cycle, phase)
        if low < high and channel.is_known:
            usual = min(max(value - line - correction - base, low), high)
    usual += correction
    raw, mended = _forecasts(channel, level, t)
    before = level.mended[(t - 1) & LAST]
    filled = mended if channel.unknown <= BRIDGED and t >= channel.forecast_from else base
    residual = value - line - usual if channel.is_known else filled
    channel.residuals[t & LAST] = residual
    channel.values[t & LAST] = value if channel.is_known else line + usual + residual
    take(level, t, residual)
    spread = signals[SPREAD]
    step = min(abs(residual - before), LARGEST_CHANGE * traits.change)
    is_elsewhere = not channel.is_known or (track.state == OPEN and t - track.start > SPREAD_ROWS)
    take(spread, t, spread.base if is_elsewhere else step)
    if channel.is_known:
        # In a noisy spell, a row must stand out from that noise.
        spell = tracks[SPREAD]
        noise = max(1 + spell.height / max(spell.base, traits.change), 1.0) if spell.state == OPEN else 1.0
        if t >= channel.forecast_from and track.state == IDLE and noise == 1:
            off = residual - (raw if abs(residual - raw) < abs(residual - mended) else mended)
            _jump(channel, tracks[JUMP], t, off, value, segment)
            if traits.period >= SHARP_PERIOD and tracks[JUMP].state == IDLE:
                off = shortfall(channel, cycle, phase, t, line + base)
                seen = channel.values[(t - LATE_ROWS) & LAST]
                _jump(channel, tracks[JUMP], t - LATE_ROWS, off, seen, segment)
        judge_signal(level, track, t, value, 0, segment, channel.doubt, noise)
        judge_signal(spread, tracks[SPREAD], t, step, SPREAD_SCALE, segment, channel.doubt, 1.0)
        # A long departure teaches nothing until it has become the new normal.
        if (
            traits.period
            and progress.learns
            and (track.state != OPEN or 2 * (t - track.start) < traits.period)
        ):
            off = value - line - season - base if track.state != IDLE or low < high else 0.0
            learn(channel, cycle, phase, value - line - season, off, level.limits[0])
    return line + usual + base


@kernel
def _forecasts(channel: Any, level: Any, t: int) -> tuple[float, float]:
    """From the rows as they came, and as they were mended. The weights add up to 1."""
    raw = mended = 0.0
    for lag in range(r.ORDER):
        weight, at = channel.traits.forecast[lag], (t - 1 - lag) & LAST
        raw += weight * channel.residuals[at]
        mended += weight * level.mended[at]
    return raw, mended


@kernel
def _jump(channel: Any, track: Any, row: int, off: float, value: float, segment: int) -> None:
    note_peak(channel, r.JUMPS, segment, abs(off))
    if abs(off) > channel.limits[r.JUMPS]:
        if track.last == row - 1:  # a step, which spoils the forecasts for as long as they look back
            channel.forecast_from = row + r.ORDER
        track.state, track.start, track.last, track.row = OPENED, row, row, row
        track.off, track.observed, track.severity = off, value, abs(off) / channel.limits[r.JUMPS]


@kernel
def _shape(channel: Any, track: Any, t: int, score: float, segment: int, settle: int) -> bool:
    """The detector's say. Gives whether its track needs attention."""
    limit = channel.limits[r.SCORES]
    if np.isnan(score):
        return False
    if score < CALM:
        channel.calm = t
    if track.state == OPEN:
        if score > track.severity * limit:
            track.severity, track.last = score / limit, t
        if score < HILL * limit or t - track.start >= settle:
            track.state, channel.quiet_until = ENDED, t + ECHO_ROWS
    elif t < channel.quiet_until:
        if score >= CALM:
            channel.quiet_until = t + ECHO_ROWS
    else:
        note_peak(channel, r.SCORES, segment, min(score, limit))
        if score > limit:
            track.state, track.start, track.last, track.severity = OPENED, channel.calm, t, score / limit
    return track.state >= OPENED
