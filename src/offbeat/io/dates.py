"""Times from text. The order of day and month is proven by the column, given by the user, or asked for."""

import re
from dataclasses import dataclass
from datetime import UTC, date, timedelta, timezone, tzinfo
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from offbeat.errors import InputError
from offbeat.io.arrow import encoded, sample
from offbeat.io.cells import MONTHS, plain
from offbeat.io.table import Column
from offbeat.io.wording import listed, quoted

Times = NDArray[np.datetime64]
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_PARTS = (
    r"(?s)^(?P<day>.*?)(?:(?:^|[T ,_:]+)(?P<clock>\d\d?:\d\d(?::\d\d)?)"
    r"(?:[.,:](?P<fraction>\d{1,9})\d*)?(?P<rest>.*))?$"
)
_REST = re.compile(
    r"(?:(?P<half>[ap])\.?m\.?\b\.?)? ?(?P<zone>[a-z]{1,5})? ?"
    r"(?:(?P<sign>[-+])(?P<h>[01]?\d):?(?P<m>[0-5]\d)?)?"
    r"(?: ?[(\[].*[)\]]| [a-z]{3,5})?",
    re.IGNORECASE,
)
_RESPELLINGS = {
    r"^(\d{8})[T ](\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(.*[a-z] +\d\d?) (\d\d:\d\d:\d\d.*) (\d{4})$": r"\1 \3 \2",  # as `date` prints it
    r"(\d{4}.*) (\d\d?)\.(\d\d)\.(\d\d)$": r"\1 \2:\3:\4",
}
_NO_TIME = np.timedelta64("NaT", "us")


@dataclass
class Stamps:
    values: Times
    """NaT where a row has no time. UTC if there is a `zone`, else as written."""
    zone: tzinfo | None = None


def to_stamps(text: Column, name: str, order: str | None, notes: list[str]) -> Stamps:
    text = pc.utf8_trim_whitespace(text)
    if order in (None, "ymd") and (stamps := _iso(text)):
        return stamps
    parts = _parts(text)
    clock, offsets = _clock_and_offsets(parts, name, notes)
    codes, days = encoded(parts.field("day"))
    local = _days(days, codes, clock, name, order, notes)[codes] + clock
    has_offset = ~np.isnat(offsets)
    if not has_offset.any():
        return Stamps(local)
    if (lacking := ~has_offset & ~np.isnat(local)).any():
        raise InputError(
            f"In column {quoted(name)}, {quoted(text[lacking.argmax()])} has no UTC offset while other times "
            "have one; write them all one way."
        )
    return Stamps(local - offsets, _zone(np.unique(offsets[has_offset]).tolist()))


def to_clock(text: Column, name: str, notes: list[str]) -> NDArray[np.timedelta64]:
    """Times of day, as distances from midnight."""
    parts = _parts(pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^(\d+)\.(\d+)\.", r"\1:\2:"))
    is_blank = pc.equal(parts.field("clock"), "").to_numpy(zero_copy_only=False)
    return np.where(is_blank, _NO_TIME, _clock_and_offsets(parts, name, notes)[0])


def _parts(text: Column) -> Any:
    """Each cell split into its day, its clock time, the fraction of a second, and the rest."""
    seen = sample(text, 20)
    for rare, usual in _RESPELLINGS.items():
        if any(re.search(rare, cell) for cell in seen):
            text = pc.replace_substring_regex(text, rare, usual)
    return pc.extract_regex(text.fill_null(""), _PARTS)


def _iso(text: Column) -> Stamps | None:
    for zone in (None, "UTC"):
        try:
            text[:100].cast(pa.timestamp("ns", zone))  # a cast that fails is slow, so fail early
            values = text.cast(pa.timestamp("ns", zone)).to_numpy(zero_copy_only=False)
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


def _clock_and_offsets(parts: Any, name: str, notes: list[str]) -> tuple[Any, Any]:
    """Each row's time of day and UTC offset. Each distinct spelling is parsed once."""
    codes, clocks = encoded(parts.field("clock"))
    clock = np.array([_seconds(cell) for cell in clocks], "m8[s]")[codes].astype("m8[us]")
    fraction = pc.utf8_rpad(pc.utf8_slice_codeunits(parts.field("fraction"), 0, 6), 6, "0")
    clock += fraction.cast(pa.int64()).to_numpy().view("m8[us]")

    codes, rests = encoded(parts.field("rest"))
    rests = [plain(rest) for rest in rests]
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


def _seconds(clock: str) -> int | None:
    hours, minutes, seconds, *_ = map(int, f"{clock or 0}:0:0".split(":"))
    total = hours * 3600 + minutes * 60 + seconds
    return total if minutes < 60 and seconds <= 60 and total <= 86_400 else None


def _named_month(cell: str) -> int:
    """The month that a cell names, or the first of its quarter, or 0."""
    if quarter := re.search(r"Q([1-4])", cell):
        return 3 * int(quarter[1]) - 2
    words = reversed(re.findall(r"[^\W\d]{3,}", cell.lower()))  # a weekday comes first, and may look alike
    return next((i for word in words for i, month in enumerate(MONTHS, 1) if re.match(month, word)), 0)


def _date(cell: str, order: str) -> date | None:
    """The date under one order of its fields. A month's name or a long year in front overrules the order."""
    month = _named_month(cell)
    fields = re.findall(r"\d+", re.sub(r"Q\d", "", cell))
    if not month and len(fields) < 3 and re.search(r"[a-zA-Z]", cell):
        return None  # the name of a month in some other language
    if len(fields) == 1 and len(fields[0]) == 8:
        fields = [fields[0][:4], fields[0][4:6], fields[0][6:]]
    if len(fields) + bool(month) == 2:  # a month and a year
        fields = [*fields, "1"] if len(fields[0]) == 4 else ["1", *fields] if len(fields[-1]) == 4 else []
        order = "dmy"
    if month and fields:
        fields.insert(1, str(month))
        order = "dmy"
    if len(fields) != 3:
        return None
    field = dict(zip("ymd" if len(fields[0]) == 4 else order, fields, strict=False))
    if len(field["y"]) not in (2, 4):
        return None
    year = int(field["y"]) + (0 if len(field["y"]) == 4 else 2000 if int(field["y"]) < 69 else 1900)
    try:
        return date(year, int(field["m"]), int(field["d"]))
    except (ValueError, OverflowError):
        return None


def _days(cells: list[str], codes: Any, clock: Any, name: str, order: str | None, notes: list[str]) -> Times:
    """The date of each distinct cell, under the one order that fits the column."""
    cells = [plain(cell) for cell in cells]
    readings = {o: np.array([_date(cell, o) for cell in cells], "M8[D]") for o in ORDERS}
    readable = {o: ~np.isnat(days) for o, days in readings.items()}
    best = order or max(readings, key=lambda o: readable[o].sum())
    if best != "ymd" and (stray := (readable["dmy"] | readable["mdy"]) & ~readable[best]).any():
        raise InputError(
            f"Column {quoted(name)} has its dates {ORDERS[best]}, but not {quoted(cells[stray.argmax()])}; "
            "write them all one way, best as 2024-01-31."
        )
    if order:
        return readings[order]
    fitting = [o for o in readings if readable[o].sum() == readable[best].sum()]
    differing = [o for o in fitting if not np.array_equal(readings[o], readings[best], equal_nan=True)]
    first = int(readable[best].argmax())
    if not differing:
        if re.match(r"\d\d?\W+\d\d?\W+\d", cells[first]):
            notes.append(
                f"Read dates such as {quoted(cells[first])} {ORDERS[best]}; no other order fits them all."
            )
        return readings[best]

    fitting = [best, *differing]
    unevenness = {o: _unevenness(readings[o][codes] + clock) for o in fitting}
    fitting = [o for o in fitting if unevenness[o] < 3 * min(unevenness.values())]
    why = "only that gives an even step"
    if len(fitting) > 1 and "-" not in cells[first]:
        fitting = [o for o in fitting if o != "ymd" and (o == "dmy" or "." not in cells[first])] or fitting
        why = "that is usual for this spelling"
    if len(fitting) > 1:
        choices = " or ".join(f"--time {quoted(f'{name}:{o}')}" for o in fitting)
        raise InputError(
            f"Dates such as {quoted(cells[first])} could be {' or '.join(ORDERS[o] for o in fitting)}; "
            f"say which with {choices}."
        )
    notes.append(f"Read dates such as {quoted(cells[first])} {ORDERS[fitting[0]]}, because {why}.")
    return readings[fitting[0]]


def _unevenness(times: Times) -> float:
    """The longest step over the usual one. Swapping day and month tears a series apart."""
    steps = np.diff(np.sort(times[~np.isnat(times)]).view(np.int64))
    steps = steps[steps > 0]
    return float(steps.max() / np.quantile(steps, 0.5, method="lower")) if len(steps) else 1.0
