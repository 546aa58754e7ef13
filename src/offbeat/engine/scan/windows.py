"""Windows of 1, 2, 4, ... rows, compared with the baseline and with their surroundings."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Floats32, Ints
from offbeat.core.compiled import inlined, kernel
from offbeat.engine.scan.signals import JOINT, NOISE, SCORE, TICKS

SCALES = 9
CONTEXT = 4 << (SCALES - 1)
"""How many rows back the longest window and its surroundings reach."""
BASELINE, BEFORE, AROUND = range(3)
"""The views of a window: what it is compared with."""
SHORTEST_NOISE = 8
"""The fewest rows of which the noise is judged."""

CANDIDATE = np.dtype(
    [
        ("signal", "i8"),
        ("kind", "i8"),
        ("channel", "i8"),
        ("sign", "i8"),
        ("scale", "i8"),
        ("known", "i8"),  # the window's last row
        ("start", "i8"),  # of the rows that depart
        ("stop", "i8"),
        ("peak", "i8"),  # the row that departs most
        ("sizes", "f8", 3),  # in each view, as a multiple of what few healthy windows pass
        ("height", "f8"),  # the signal's mean over those rows, less `reference`
        ("reference", "f8"),  # 0, or the surroundings if they show it better
        ("score", "f8"),  # the highest of that signal near the peak
        ("joint", "f8"),
        ("level", "f8"),
        ("roughness", "f8"),  # the mean noise signal before the window
    ]
)


@inlined
def _median(a: int, b: int, c: int) -> int:
    return max(min(a, b), min(max(a, b), c))


@inlined
def measure(totals: Ints, s: int, stop: int, length: int, last: int) -> Any:
    """The means of a window's halves, the lower first, and its surroundings before it and around it.

    Surroundings are medians of three windows on each side, and NaN if they would pass `last` or a pause.
    """
    start, half, unit = stop - length, length // 2, 1 / (TICKS * length)
    early = totals[s, stop - half] - totals[s, start]
    late = totals[s, stop] - totals[s, stop - half] if half else early
    before = around = np.nan
    if min(totals[-1, stop], stop) >= 4 * length:
        a = totals[s, start] - totals[s, start - length]
        b = totals[s, start - length] - totals[s, start - 2 * length]
        c = totals[s, start - 2 * length] - totals[s, start - 3 * length]
        middle = _median(a, b, c)
        before = middle * unit
        if stop + 3 * length <= last and totals[-1, stop + 3 * length] >= 7 * length:
            d = totals[s, stop + length] - totals[s, stop]
            e = totals[s, stop + 2 * length] - totals[s, stop + length]
            f = totals[s, stop + 3 * length] - totals[s, stop + 2 * length]
            # The middle two of the six, from each side's least, median and greatest.
            other = _median(d, e, f)
            low, high = max(min(a, b, c), min(d, e, f)), min(max(a, b, c), max(d, e, f))
            around = (
                (_median(min(middle, other), low, high) + _median(max(middle, other), low, high)) * unit / 2
            )
    unit *= 2 if half else 1
    return min(early, late) * unit, max(early, late) * unit, before, around


@inlined
def _departure(low: float, high: float, reference: float, sign: int) -> float:
    """The window's mean, as far as both halves bear it out."""
    weaker = low - reference if sign > 0 else reference - high
    return min(sign * ((low + high) / 2 - reference), max(1.5 * weaker, weaker))


@kernel
def sample(totals: Ints, stops: Ints, length: int, last: int, out: Floats32) -> None:
    """Fill `out` (signals, signs, views, stops) with how far these windows lie down and up."""
    for s in range(len(out)):
        for k in range(len(stops)):
            low, high, before, around = measure(totals, s, stops[k], length, last)
            for up in range(2):
                out[s, up, BASELINE, k] = _departure(low, high, 0.0, 2 * up - 1)
                out[s, up, BEFORE, k] = _departure(low, high, before, 2 * up - 1) + 0 * before
                out[s, up, AROUND, k] = _departure(low, high, around, 2 * up - 1) + 0 * around


@kernel
def scan(
    first: int, stop: int, last: int, offset: int, totals: Ints, signals: Any, usual: Floats, proposed: float,
    masked: Any, peaks: Any, found: Any,
) -> int:  # fmt: skip
    """Put into `found` the windows that end in these rows and pass `proposed`, and count them all.

    `usual` (signals, scales, signs, views) is what few healthy windows pass. Rows up to `last` may be looked
    at; 0 is no lookahead. `offset` is the number of row 0. If given, `peaks` gets the largest size in
    each block of these rows: its axes are those of `usual` and the blocks, and each view comes a second time
    without the rows that the running counts in `masked` mark.
    """
    count = 0
    for s in range(len(signals)):
        kind = signals[s].kind
        least = proposed * (0.7 if kind == SCORE and last else 1.0)
        noted = least if peaks is None else 1.0
        for scale in range(usual.shape[1]):
            length, stride = 1 << scale, max((1 << scale) >> 2, 1)
            earliest = max(first + 1, length)
            earliest += -(earliest + offset) & (stride - 1)
            if usual[s, scale, 1, BASELINE] == np.inf:
                continue
            for end in range(earliest, stop + 1, stride):
                low, high, before, around = measure(totals, s, end, length, last)
                for up in range(kind >= JOINT, 2):
                    sign = 2 * up - 1
                    height = _departure(low, high, 0.0, sign)
                    far = trailing = height / usual[s, scale, up, BASELINE]
                    # A return from surroundings that themselves depart is no departure.
                    echo = 1.5 * max(usual[s, scale, 1 - up, BASELINE], height)
                    if -sign * before <= echo:
                        trailing = _departure(low, high, before, sign) / usual[s, scale, up, BEFORE]
                    centred = trailing if around != around else far
                    if -sign * around <= echo:
                        centred = _departure(low, high, around, sign) / usual[s, scale, up, AROUND]
                    if max(far, trailing, centred) <= noted:
                        continue
                    if max(far, trailing, centred) > least:
                        reference = (around if around == around else before) if centred > 1.5 * far else 0.0
                        one = found[min(count, len(found) - 1)]
                        share = _trim(one, totals[s], end, length, max(last, end), sign, reference)
                        far, trailing, centred = far * share, trailing * share, centred * share
                        if max(far, trailing, centred) > least:
                            one.signal, one.kind, one.channel, one.sign = s, kind, signals[s].channel, sign
                            one.scale, one.known = scale, end - 1
                            one.sizes[0], one.sizes[1], one.sizes[2] = far, trailing, centred
                            _add_context(one, totals, signals, end - length)
                            count += 1
                    if peaks is not None:
                        block = (end - 1 - first) * peaks.shape[4] // (stop - first)
                        owner, reach = (
                            signals[s].channel if kind < JOINT else len(masked) - 1,
                            64 if kind == SCORE else 2 * length,
                        )
                        is_clean = (
                            masked[owner, min(end + reach, stop)]
                            == masked[owner, max(end - length - reach, 0)]
                        )
                        for view in range(6 if is_clean else 3):
                            size = (
                                far if view % 3 == BASELINE else trailing if view % 3 == BEFORE else centred
                            )
                            peaks[s, scale, up, view, block] = max(peaks[s, scale, up, view, block], size)
    return count


@kernel
def _trim(one: Any, total: Ints, end: int, length: int, last: int, sign: int, reference: float) -> float:
    """Find the rows that depart, and give the share of the window's departure that is not a few outliers."""
    mean = sign * ((total[end] - total[end - length]) / (TICKS * length) - reference)
    cap, kept, high, count, top = 2 * abs(mean) + 2, 0.0, 0.0, 0, 0.0
    for row in range(end - length, end):
        off = sign * ((total[row + 1] - total[row]) / TICKS - reference)
        off, top = min(off, cap), max(top, off)
        kept += off / length
        if off > mean / 2:
            high, count = high + off, count + 1
    # The stretch that lies furthest beyond half of its own height, and that reaches into the window.
    half, gain, best = max(kept / 2, high / max(count, 1) / 2 - 0.4), 0.0, -np.inf
    if top > 5:  # beside a much higher row, a slight departure is only noise
        half, cap = max(half, top / 4), max(cap, top)
    start = one.start = max(end - 2 * length, 0)
    for row in range(start, min(end + length, last)):
        if gain <= 0 and row < end:
            start, gain = row, 0.0
        gain += min(max(sign * ((total[row + 1] - total[row]) / TICKS - reference), -cap), cap) - half
        if gain > best and row >= end - length:
            one.start, one.stop, best = start, row + 1, gain
    one.peak = one.start
    for row in range(one.start, one.stop):
        if sign * (total[row + 1] - total[row]) > sign * (total[one.peak + 1] - total[one.peak]):
            one.peak = row
    one.reference = reference
    one.height = sign * ((total[one.stop] - total[one.start]) / (TICKS * (one.stop - one.start)) - reference)
    return kept / mean if mean > 0 else 0.0


@kernel
def _add_context(one: Any, totals: Ints, signals: Any, start: int) -> None:
    one.score = one.joint = 0.0
    for row in range(one.start, one.stop):
        one.score = max(one.score, (totals[-2, row + 1] - totals[-2, row]) / TICKS)
        one.joint = max(one.joint, (totals[-3, row + 1] - totals[-3, row]) / TICKS)
    width = 0
    while signals[width].kind != NOISE:
        width += 1
    one.level = 0.0
    for row in range(max(one.peak - 32, 0), one.stop if one.kind == SCORE else 0):
        for c in range(width):
            one.level = max(one.level, abs(totals[c, row + 1] - totals[c, row]) / (TICKS * signals[c].unit))
    early = max(start - 48, 0)
    noise = totals[width + one.channel]
    one.roughness = (noise[start] - noise[early]) / (TICKS * max(start - early, 12))
