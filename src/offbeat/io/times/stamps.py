"""Times from text: each cell is cut into its day and its clock time."""

import re
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from offbeat.core.arrays import Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.io.tables.arrow import cut, encoded, matching, sample, take, to_numpy, trimmed
from offbeat.io.tables.cells import plain
from offbeat.io.tables.table import Column, factorized
from offbeat.io.times.dates import Times, to_days

_CLOCK = r"(?s)^(?:(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d))?(?:[.,:](?P<fraction>\d{1,6})\d*)?)?(?P<rest>.*)$"
_REST = re.compile(
    r"(?:(?P<half>[ap])\.? ?m\.?\b\.?)? ?(?P<zone>[a-z]{1,5})? ?"
    r"(?:(?P<sign>[-+])(?P<h>[01]?\d):?(?P<m>[0-5]\d)?)?"
    r"(?: ?[(\[].*[)\]]| [a-z]{3,5})?",
    re.IGNORECASE,
)
_RESPELLINGS = {
    r"^(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp]\.? ?[Mm]\.?)?),? (\w+[-/. ]+\w+[-/., ]+\d+)$": r"\2 \1",
    r"(:\d\d)( - \d.*| Uhr)$": r"\1",  # an interval is placed at its start
    r"^(\d{8})[T ](\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(.*[a-z] +\d\d?) (\d\d:\d\d:\d\d.*) (\d{4})$": r"\1 \3 \2",  # as `date` prints it
    r"^([^:]*\d{4}[^:]*) (\d\d?)\.(\d\d)\.(\d\d)$": r"\1 \2:\3:\4",
    r"^([^:]*\d{4}[^:]*) (\d\d?)[.h](\d\d)$": r"\1 \2:\3",
    r"^([^:]* |)(\d\d?) ?([AaPp]\.? ?[Mm]\.?)$": r"\1\2:00 \3",
    r"^([^:]*\d{4}):(\d\d:\d\d)": r"\1 \2",  # as web servers log it
}
_LONGEST = 100
"""No time is spelled longer, and a pattern can take very long on a cell that is."""
_NO_TIME = np.timedelta64("NaT", "us")


@dataclass
class Stamps:
    values: Times
    """NaT where a row has no time. UTC if there is a `zone`, else as written."""
    zone: tzinfo | None = None
    day_order: str | None = None


def to_stamps(
    text: Column, name: str, order: str | None, notes: list[str], usual: str | None = None
) -> Stamps:
    """`order` is `dmy`, `mdy`, `ymd`, a pattern for `strptime`, or None to work it out, `usual` in doubt."""
    text = trimmed(text)
    if order and "%" in order:
        return _by_pattern(text, order)
    if order in (None, "ymd") and (stamps := _iso(text)):
        return stamps
    codes, days, clock_codes, clocks = _days_and_clocks(text)
    clock, offsets = _clock_and_offsets(clocks, name, notes)
    clock = clock[clock_codes]
    dates, found = to_days(days, codes, clock, name, order, notes, usual)
    local = dates[codes] + clock
    if np.isnat(offsets).all():
        return Stamps(local, None, found)
    if (lacking := np.isnat(offsets)[clock_codes] & ~np.isnat(local)).any():
        raise InputError(
            f"In column {quoted(name)}, {quoted(text[lacking.argmax()])} has no UTC offset while other times "
            "have one; write them all one way."
        )
    return Stamps(local - offsets[clock_codes], _zone(offsets[~np.isnat(offsets)].tolist()), found)


def to_clock(text: Column, name: str, notes: list[str]) -> Stamps:
    """Times of day, as distances from midnight: that of UTC, if they have offsets."""
    codes, clocks = encoded(text)
    clocks = _respelled(pc.replace_substring_regex(trimmed(clocks), r"^(\d+)\.(\d+)\.", r"\1:\2:"))
    clock, offsets = _clock_and_offsets(clocks, name, notes)
    clock[matching(clocks, "^$")] = _NO_TIME
    if np.isnat(offsets).all():
        return Stamps(clock[codes])
    return Stamps((clock - offsets)[codes], _zone(offsets[~np.isnat(offsets)].tolist()))


def _respelled(text: Column) -> Column:
    seen = sample(text, 20)
    for rare, usual in _RESPELLINGS.items():
        if any(re.search(rare, cell[:_LONGEST]) for cell in seen):
            text = pc.replace_substring_regex(text, rare, usual)
    return text


def _by_pattern(text: Column, pattern: str) -> Stamps:
    import pandas as pd

    is_absolute = "%z" in pattern.lower()
    try:
        times = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=is_absolute)
    except (ValueError, re.error):
        raise InputError(f"{quoted(pattern)} is no format of times; give one like %d.%m.%Y %H:%M.") from None
    return Stamps(times.dt.tz_localize(None).to_numpy(), UTC if is_absolute else None)


def _days_and_clocks(text: Column) -> tuple[Ints, list[str], Ints, Column]:
    """Each row's day and what follows it, as codes and distinct texts, so that each is parsed only once."""
    text = _respelled(text)
    # The clock starts one or two digits before the first colon. Cutting there copies no text.
    _, offsets, data = text.buffers()
    edges = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1].repeat(2)[:-1]
    colons = to_numpy(pc.find_substring(text, ":"))
    bytes_ = np.frombuffer(data, np.uint8) if data and len(data) else np.zeros(1, np.uint8)
    at = edges[1::2] + colons
    ones, tens = (bytes_.take(at - back, mode="clip") - np.uint8(ord("0")) < 10 for back in (1, 2))
    edges[1::2] = np.where((colons > 0) & ones, at - 1 - (tens & (colons > 1)), edges[2::2])
    codes, halves = encoded(cut(edges, data))
    halves = pc.utf8_slice_codeunits(halves, 0, _LONGEST)
    (days, day_codes), (clocks, clock_codes) = factorized(codes[::2]), factorized(codes[1::2])
    spelled = [re.sub(r"(?<=\d)T$|[ ,_]+$", "", cell) for cell in take(halves, days).to_pylist()]
    return day_codes, spelled, clock_codes, take(halves, clocks)


def _iso(text: Column) -> Stamps | None:
    for zone in (None, "UTC"):
        try:
            text[:100].cast(pa.timestamp("ns", zone))  # a cast that fails is slow, so fail early
            values = to_numpy(text.cast(pa.timestamp("ns", zone)))
        except pa.ArrowInvalid:
            continue
        if zone is None:
            return Stamps(values)
        return Stamps(values, _zone([_offset(re.split(r"(?=[-+Z])", cell)[-1]) for cell in sample(text)]))
    return None


def _zone(offsets: list[Any]) -> tzinfo:
    """Times are shown with their own offset if they all have the same one."""
    return timezone(offsets[0]) if len(set(offsets)) == 1 and offsets[0] else UTC


def _offset(rest: str) -> timedelta | None:
    found = _REST.fullmatch(rest)
    if found and found["sign"]:
        return int(found["sign"] + "1") * timedelta(hours=int(found["h"]), minutes=int(found["m"] or 0))
    return timedelta(0) if found and (found["zone"] or "").upper() in ("Z", "UTC", "GMT") else None


def _clock_and_offsets(clocks: Column, name: str, notes: list[str]) -> tuple[Any, Any]:
    """Each cell's time of day and UTC offset. An empty one is midnight."""
    parts = pc.extract_regex(clocks, _CLOCK)
    hours, minutes, seconds = (to_numpy(pc.utf8_lpad(parts.field(p), 2, "0").cast(pa.int64())) for p in "hms")
    total = hours * 3600 + minutes * 60 + seconds
    clock = (total * 10**6 + to_numpy(pc.utf8_rpad(parts.field("fraction"), 6, "0").cast(pa.int64()))).view(
        "m8[us]"
    )
    clock[(minutes > 59) | (seconds > 60) | (total > 86_400)] = _NO_TIME

    codes, distinct = encoded(parts.field("rest"))
    rests = list(map(plain, distinct.to_pylist()))
    found = [_REST.fullmatch(rest) for rest in rests]
    halves = np.array([(match["half"] or "").lower() if match else "?" for match in found])
    noon = np.timedelta64(12, "h")
    clock[(halves == "a")[codes] & (clock >= noon) & (clock < np.timedelta64(13, "h"))] -= noon
    clock[(halves == "p")[codes] & (clock < noon)] += noon
    clock[(halves == "?")[codes]] = _NO_TIME
    offsets = [_offset(rest) for rest in rests]
    named = {
        m["zone"] for m, offset in zip(found, offsets, strict=True) if m and m["zone"] and offset is None
    }
    if named:  # CST and IST each name several zones, and GMT beside BST is local time too
        notes.append(
            f"Took the times in {quoted(name)} as written, without the zone name {listed(sorted(named))}."
        )
        offsets = [None] * len(rests)
    return clock, np.array(offsets, "m8[us]")[codes]
