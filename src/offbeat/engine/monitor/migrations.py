"""An older state, as the present format holds it."""

from typing import Any

import numpy as np

from offbeat.core.series import NO_TIME, microseconds, on_wall_clock, zone_from_text
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.monitor.state import CLOCK_FIELDS
from offbeat.engine.passes.row_log import RowLog
from offbeat.engine.rows.rows import PLACE, Records, Rows

_KINDS = {"spread": "noise", "shape": "score", "step": "level", "trend": "level", "state": "level"}


def in_present_format(saved: dict[str, Any], format: int, part: SeriesModel) -> dict[str, Any]:
    """One series' state of format 1 or 2."""
    saved = _from_format_1(saved, part) if format == 1 else saved | {"places": _places(saved["stretches"])}
    live, width = Rows(saved["places"], saved["values"].astype(np.float64)), len(part.history.channels)
    live.places["score"] = saved["scores"]
    return saved | {
        "own": None,
        "columns": None,
        "excused": 0,
        "first_live_row": len(part.history),
        "history": None,
        "live": RowLog(width).as_data(live),
        "latest": np.empty((0, width)),
        "runs": [],
    }


def _places(stretches: Records) -> Records:
    """Format 2 has a record for each stretch of like rows: their count, and how far each is from the last."""
    steps = np.repeat(stretches, stretches["rows"])
    places = np.zeros(len(steps), PLACE)
    for name in "time", "source", "slot":
        places[name] = np.cumsum(steps[name])
    for name in "absent", "excused", "restarts", "occasion", "clock_change":
        places[name] = steps[name]
    return places


def _from_format_1(saved: dict[str, Any], part: SeriesModel) -> dict[str, Any]:
    """Its latest rows are in rings, and follow the history here even if there were more."""
    arrays, history, grid = saved["arrays"], len(part.history), part.clock
    progress, channels, clock = arrays["progresses"][0], arrays["channels"], arrays["clock"][0]
    stop, size = int(progress["row"]), len(progress["times"])
    ring = np.arange(max(history, stop - size), stop) % size
    lost, is_paced = stop - history - len(ring), bool(clock["is_timed"] and grid.step)

    places, values = np.zeros(len(ring), PLACE), channels["values"][:, ring].T.copy()
    places["time"], places["source"] = progress["times"][ring], progress["sources"][ring]
    last_slot = (
        grid.slots(_wall(part.history.time[-1:], part.history.zone))[0]
        if part.history.time is not None and grid.width
        else history - 1
    )
    places["slot"] = last_slot + 1 + lost + np.arange(len(ring))
    if is_paced and grid.width:
        places["slot"] = grid.slots(_wall(places["time"].view("M8[us]"), zone_from_text(saved["zone"])))
    if is_paced:
        places["absent"][1:] = np.maximum(np.diff(places["time"]) / grid.step - 1, 0)
    places["restarts"][:1] = 1
    for column, channel in zip(values.T, channels, strict=True):  # the rings held what was expected instead
        column[max(len(column) - channel["repeats"] - 1, 0) :] = channel["value"]
        column[max(len(column) - channel["blanks"], 0) :] = np.nan

    now = (int(places["time"][-1]), int(places["source"][-1])) if len(ring) else None
    readings, waiting = arrays["readings"], arrays["waiting.place"]
    unknown = np.full(len(readings), np.nan)
    when = (
        readings["when"] / grid.step
        if is_paced
        else readings["when"] - clock["slot"] + float(places["slot"][-1] if now else last_slot)
    )
    return {
        "id": saved["id"],
        "judged": saved["judged"],
        "zone": saved["zone"],
        "clock": {name: clock[name] for name in CLOCK_FIELDS}
        | {"slot": places["slot"][-1] if now else last_slot},
        "counters": {"total": readings["total"], "when": when, "before": unknown, "when_before": unknown},
        "waiting": {"values": arrays["waiting.values"], "place": waiting} if waiting[0] != NO_TIME else None,
        "first_row": 0,
        "fitted_rows": history + len(ring),
        "places": places,
        "values": values,
        "scores": np.full(len(ring), np.nan, np.float32),
        "incidents": [_incident(episode, lost, stop, now) for episode in saved["episodes"]],
        "incidents_since_fit": 0,
        "last_incident_stops": np.maximum(channels["closed"] - lost, history).tolist(),
        "last_departure_stop": stop - lost,
    }


def _wall(times: Any, zone: Any) -> Any:
    return microseconds(on_wall_clock(times, zone))


def _incident(episode: dict[str, Any], lost: int, stop: int, now: tuple[int, int] | None) -> dict[str, Any]:
    members = []
    for mark in episode["marks"]:
        flag, is_growing = mark["flag"], mark["track"] is not None
        start, end = flag["start"] - lost, (stop if is_growing else flag["stop"]) - lost
        members.append(
            {name: flag[name] for name in ("channel", "sign", "severity")}
            | {name: flag[name] or 0.0 for name in ("observed", "expected")}
            | {
                "kind": _KINDS.get(flag["cause"], flag["cause"]),
                "start": start,
                "stop": end,
                "rows": end - start,
            }
            | {
                "first": mark["first"],
                "last": now if is_growing else mark["last"],
                "peak": start,
                "when": mark["first"],
            }
        )
    return {
        "members": members,
        "span": [members[0]["start"], members[0]["stop"]],
        "is_return": False,
        "event": episode["event"],
    }
