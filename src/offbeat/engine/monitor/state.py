"""An online pass as a state file holds it: its recent rows and open incidents, and nothing derived.

The baseline and the thresholds are fitted again on loading, so they may change between versions.
"""

from dataclasses import asdict
from typing import Any

from offbeat.engine.incidents.grouping import Group, Member
from offbeat.engine.incidents.incident import Event
from offbeat.engine.passes.online import KEPT_ROWS, RUN_FIELDS, OnlinePass
from offbeat.engine.passes.row_log import RowLog
from offbeat.engine.rows.rows import Rows, joined
from offbeat.engine.scan.signals import KINDS

CLOCK_FIELDS = "is_timed", "slot", "time", "ahead", "before_pause", "pause", "since_pause"
COUNTER_FIELDS = "total", "when", "before", "when_before"


def pass_as_data(online: OnlinePass, with_history: bool) -> dict[str, Any]:
    """Unless it is `with_history`, the rows before the live ones are the model's."""
    buffer, since = online.buffer, online.rows - online.first - online.fitted
    return {
        "first_row": online.first,
        "first_live_row": online.begun,
        "fitted_rows": online.fitted,
        "history": online.earlier.as_data() if with_history else None,
        "live": online.later.as_data(online.block),
        "latest": buffer.rows.values[max(buffer.used - since, 0) : buffer.used].copy(),
        "runs": buffer.scanner.runs[RUN_FIELDS].tolist(),
        "jumps": online.jumps and online.jumps.channels.tolist(),
        "incidents": list(map(_group_as_data, online.grouper.open)),
        "incidents_since_fit": online.incidents_since,
        "last_incident_stops": list(online.grouper.closed.values()),
        "last_departure_stop": online.grouper.disturbed,
    }


def resume_pass(online: OnlinePass, saved: dict[str, Any]) -> None:
    first, fitted, width = saved["first_row"], saved["fitted_rows"], online.history.values.shape[1]
    history = online.history[first:] if saved["history"] is None else _rows(saved["history"], width)
    rows, online.begun = joined(history, _rows(saved["live"], width)), saved["first_live_row"]
    rows.values[len(rows) - len(saved["latest"]) :] = saved["latest"]
    online.start(rows[:fitted], first, rows[fitted:])
    if saved["runs"]:
        online.buffer.scanner.runs[RUN_FIELDS] = list(map(tuple, saved["runs"]))
    if online.jumps:
        online.jumps.channels[:] = list(map(tuple, saved["jumps"]))
    online.grouper.open = list(map(_group, saved["incidents"]))
    online.grouper.closed = dict(enumerate(saved["last_incident_stops"]))
    online.grouper.disturbed = saved["last_departure_stop"]
    online.incidents_since = saved["incidents_since_fit"]


def with_other_history(saved: dict[str, Any], history: Rows) -> dict[str, Any]:
    """The state under a new model: its live rows and open incidents, after that model's earlier rows."""
    width = history.values.shape[1]
    live = _rows(saved["live"], width)
    begun = max(saved["first_live_row"], saved["first_row"])
    earlier = history[history.places["time"] < live.places["time"][0]]
    earlier = earlier[max(len(earlier) + len(live) - KEPT_ROWS, 0) :]
    return saved | {
        "first_row": begun - len(earlier),
        "first_live_row": begun,
        "fitted_rows": len(earlier) + len(live),
        "history": RowLog(width).as_data(earlier),
        "latest": live.values[:0],
    }


def told_in(saved: dict[str, Any]) -> list[Event]:
    return [Event(**group["event"]) for group in saved["incidents"] if group["event"]]


def _rows(data: dict[str, Any], width: int) -> Rows:
    return RowLog.from_data(data, width).rows()


def _group_as_data(group: Group) -> dict[str, Any]:
    members = [asdict(member) | {"kind": KINDS[member.kind]} for member in group.members]
    return {
        "members": members,
        "span": [group.start, group.stop],
        "is_return": group.is_return,
        "event": group.event and group.event.to_dict(),
    }


def _group(saved: dict[str, Any]) -> Group:
    members = [
        Member(
            **one
            | {"kind": KINDS.index(one["kind"])}
            | {name: tuple(one[name]) for name in ("first", "last", "when")}
        )
        for one in saved["members"]
    ]
    return Group(members, saved["is_return"], saved["event"] and Event(**saved["event"]), *saved["span"])
