"""An online pass as a state file holds it: its recent rows and open incidents, and nothing derived.

The baseline and the thresholds are fitted again on loading, so they may change between versions.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from offbeat.engine.incidents.grouping import Group, Member
from offbeat.engine.incidents.incident import Event
from offbeat.engine.passes.online import OnlinePass
from offbeat.engine.rows.rows import PLACE, Records, Rows, joined
from offbeat.engine.scan.signals import KINDS

CLOCK_FIELDS = "is_timed", "slot", "time", "ahead", "before_pause", "pause", "since_pause"
COUNTER_FIELDS = "total", "when", "before", "when_before"
_COUNTING = "time", "source", "slot"
_STEADY = "absent", "excused", "restarts", "occasion", "clock_change"


def pass_as_data(online: OnlinePass) -> dict[str, Any]:
    live = joined(online.fitted, online.since)[max(len(online.history) - online.first, 0) :]
    return {
        "first_row": online.first,
        "fitted_rows": len(online.fitted),
        "stretches": stretches(live.places),
        "values": live.values,
        "scores": live.places["score"].copy(),
        "incidents": list(map(_group_as_data, online.grouper.open)),
        "incidents_since_fit": online.incidents_since,
        "last_incident_stops": list(online.grouper.closed.values()),
        "last_departure_stop": online.grouper.disturbed,
    }


def resume_pass(online: OnlinePass, saved: dict[str, Any]) -> None:
    live = Rows(_places(saved["stretches"]), saved["values"].astype(np.float64))
    if live.values.shape != (len(live), online.history.values.shape[1]):
        raise ValueError("the rows do not fit the model")  # the kernels trust them
    live.places["score"] = saved["scores"]
    rows, fitted = joined(online.history[saved["first_row"] :], live), saved["fitted_rows"]
    online.start(rows[:fitted], saved["first_row"], rows[fitted:])
    online.grouper.open = list(map(_group, saved["incidents"]))
    online.grouper.closed = dict(enumerate(saved["last_incident_stops"]))
    online.grouper.disturbed, online.incidents_since = (
        saved["last_departure_stop"],
        saved["incidents_since_fit"],
    )


def stretches(places: Records) -> Records:
    """A record for each stretch of like rows: their count, and how far each is from the one before."""
    names = [*_COUNTING, *_STEADY]
    steps = np.zeros(len(places), [*((name, PLACE[name]) for name in names), ("rows", "i8")])
    for name in names:
        steps[name] = np.diff(places[name], prepend=0) if name in _COUNTING else places[name]
    starts = np.flatnonzero(np.append(True, steps[1:] != steps[:-1])[: len(steps)])
    steps["rows"][starts] = np.diff(starts, append=len(steps))
    return steps[starts]


def _places(stretches: Records) -> Records:
    steps = np.repeat(stretches, stretches["rows"])
    places = np.zeros(len(steps), PLACE)
    for name in (*_COUNTING, *_STEADY):
        places[name] = np.cumsum(steps[name]) if name in _COUNTING else steps[name]
    return places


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
