"""A group of flags, put in the user's own terms: rows, times, names and a sentence."""

import math
from datetime import UTC, datetime, tzinfo
from typing import Any

import numpy as np

from offbeat.arrays import Ints
from offbeat.incidents.flag import Cause, Flag
from offbeat.incidents.incident import Incident, Kind
from offbeat.incidents.joining import REPEATS, separate_times, span
from offbeat.series import Series

LONGEST_SPIKE = 30
"""A departure in one direction is a spike or a dip up to this many rows, and a level shift beyond."""
KINDS: dict[Cause, Kind] = {
    "step": "level_shift",
    "trend": "pattern",
    "spread": "noise",
    "relation": "relation",
    "shape": "pattern",
    "state": "level_shift",
    "stuck": "stuck",
    "blank": "gap",
    "pause": "gap",
}
UNITS = (("day", 86400.0), ("hour", 3600.0), ("minute", 60.0), ("second", 1.0), ("millisecond", 0.001))


def source_rows(series: Series) -> Ints:
    """For each row of the series, the first of the input's rows that it was made from."""
    source = np.full(len(series), series.input_length)
    np.minimum.at(source, series.row_of_input, series.input_rows)
    return source


def describe(group: list[Flag], series: Series, source: Ints) -> Incident:
    """The incident for a group whose first flag is of the channel most to blame."""
    start, stop = span(group)
    rows = int(source[start]), int(source[stop - 1])
    return Incident(
        series=series.id,
        start=rows[0] if series.time is None else iso(series.time[start], series.zone),
        end=rows[1] if series.time is None else iso(series.time[stop - 1], series.zone),
        start_row=rows[0],
        end_row=rows[1],
        **told(group, series.channels, duration(group, series)),
    )


def told(group: list[Flag], channels: list[str], length: int | np.timedelta64) -> dict[str, Any]:
    """The fields of an incident that say what happened."""
    own = [flag for flag in group if flag.channel == group[0].channel]
    kind = _kind(own)
    lead = _lead(own, kind)
    names = list(dict.fromkeys(channels[flag.channel] for flag in group))
    lasted = _words_for(length)
    reason = _reason(kind, lead, names[0], lasted)
    if lead.cause != "step" and any(flag.cause == "step" for flag in own):
        reason = f"{_reason('spike', lead, names[0], '')}, and then settled at a new level"
    elif lead.cause == "level" and (times := separate_times(own)) >= REPEATS:
        reason += f", one of {times} departures in {lasted}" if kind in ("spike", "dip") else ""
    if lead.cause == "pause":
        names = list(channels)
    elif len(names) > 1:
        others = " and ".join(names[1:]) if len(names) <= 3 else f"{len(names) - 1} other channels"
        reason += f"; {others} {'was' if len(names) == 2 else 'were'} also affected"
    return {
        "kind": kind,
        "severity": round(float(max(flag.severity for flag in group)), 2),
        "channels": names,
        "observed": None if lead.cause == "spread" else lead.observed,
        "expected": None if lead.cause == "spread" else lead.expected,
        "reason": reason,
    }


def duration(group: list[Flag], series: Series) -> int | np.timedelta64:
    """How long the problem lasted: in time if there is any, else in rows."""
    start, stop = span(group)
    if series.time is None or series.step is None:
        return stop - start
    between = series.time[stop - 1] - series.time[start]
    return between - series.step if group[0].cause == "pause" else between + series.step


def _lead(own: list[Flag], kind: Kind) -> Flag:
    """The flag whose numbers are told: the largest departure, among those that go the incident's way."""
    net = sum(flag.sign * flag.rows * flag.size for flag in own)
    one_way = kind in ("spike", "dip", "level_shift")
    # A spread has no level of its own to offer.
    return max(own, key=lambda f: (f.cause != "spread", one_way and f.sign * net > 0, f.size))


def _kind(own: list[Flag]) -> Kind:
    causes = {flag.cause for flag in own}
    levels = [flag for flag in own if flag.cause == "level"]
    if "step" in causes or "state" in causes:
        return "level_shift"
    if not levels:
        return KINDS[own[0].cause]
    if sum(flag.rows for flag in own if flag.cause == "spread") > 4 * sum(flag.rows for flag in levels):
        return "noise"
    brief = [flag.sign for flag in levels if flag.rows <= 3]
    if min(brief.count(1), brief.count(-1)) >= max(2, len(levels) / 8) and len(levels) > 5:
        return "noise"
    weight = sum(flag.rows * flag.severity for flag in levels)
    net = sum(flag.sign * flag.rows * flag.severity for flag in levels)
    if abs(net) < 0.6 * weight:
        return "noise" if len(levels) > 3 and np.median([flag.rows for flag in levels]) <= 3 else "pattern"
    if max(flag.rows for flag in levels) > LONGEST_SPIKE:
        return "level_shift"
    return "spike" if net > 0 else "dip"


def _reason(kind: Kind, flag: Flag, name: str, lasted: str) -> str:
    if flag.observed is None:
        return f"no rows arrived for {lasted}" if flag.cause == "pause" else f"{name} was blank for {lasted}"
    if flag.expected is None:
        return f"{name} was stuck at {flag.observed:.10g} for {lasted}"
    seen, usual = _numbers(flag.observed, flag.expected)
    moved = "rose" if flag.observed > flag.expected else "fell"
    instead = f"where about {usual} is usual {flag.rhythm}".rstrip()
    if flag.cause == "state":
        return f"{name} was {flag.observed:.10g} for {lasted}, a state that it takes nowhere else"
    if flag.cause == "spread":
        how = "noisier" if moved == "rose" else "quieter"
        return f"{name} turned {how}, moving by about {seen} a row, where about {usual} is usual"
    if flag.cause == "relation":
        return f"{name} was {seen}, where the channels that it moves with suggest about {usual}"
    if flag.cause == "shape":
        return f"{name} took an unusual shape, at one point {seen} where the most similar stretch has {usual}"
    if flag.cause == "trend":
        turned = "upward" if moved == "rose" else "downward"
        return f"{name} turned {turned} and kept going, reaching {seen} where its earlier trend gives {usual}"
    if flag.cause == "step":
        return f"{name} {moved} to {seen}, {instead}, and did not come back soon"
    if kind == "level_shift":
        return (
            f"{name} ran {'high' if moved == 'rose' else 'low'} for {lasted}, at one point {seen} {instead}"
        )
    if kind in ("pattern", "noise"):
        how = "left its usual pattern" if kind == "pattern" else "turned noisy"
        return f"{name} {how} for {lasted}, at one point {seen} {instead}"
    return f"{name} {moved} to {seen}, {instead}"


def _numbers(observed: float, expected: float) -> tuple[str, str]:
    """Both numbers to three figures, or to as many as show two of their difference."""
    size, apart = max(abs(observed), abs(expected)), abs(observed - expected)
    if not 1e-6 < size < 1e15:
        return f"{observed:.4g}", f"{expected:.4g}"
    places = max(2 - math.floor(math.log10(size)), 1 - math.floor(math.log10(apart or size)))
    if places <= 0:
        # What was seen is exact; what was expected is not, but keeps three figures of its own.
        coarsest = max(places, min(2 - math.floor(math.log10(abs(expected) or 1)), 0))
        return f"{observed:z,.0f}", f"{round(expected, coarsest):z,.0f}"
    seen, usual = (f"{value:z,.{places}f}".rstrip("0").rstrip(".") for value in (observed, expected))
    return seen, usual


def _words_for(length: int | np.timedelta64) -> str:
    unit, amount = "row", 0.0
    if isinstance(length, np.timedelta64):
        seconds = float(length / np.timedelta64(1, "s"))
        unit, size = next(((unit, size) for unit, size in UNITS if seconds >= 2 * size), UNITS[-1])
        amount = round(seconds / size, 1)
    else:
        amount = length
    return f"{amount:,.10g} {unit}{'' if amount == 1 else 's'}"


def iso(time: np.datetime64, zone: tzinfo | None) -> str:
    """A series' time as ISO text."""
    moment = time.astype("datetime64[us]").item()
    if not isinstance(moment, datetime) or time != np.datetime64(moment):  # nanoseconds, or a far year
        import pandas as pd  # a short run must not wait for it

        moment = pd.Timestamp(time)
    return (moment if zone is None else moment.replace(tzinfo=UTC).astimezone(zone)).isoformat()
