"""`offbeat.explain`: the segments behind a change, at a time that the user names."""

from typing import Any, NamedTuple, Unpack

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.core.series import Series
from offbeat.engine.incidents.incident import Segment
from offbeat.engine.incidents.reasons import iso
from offbeat.engine.segments.cube import FEWEST_WINDOWS, Cube, Explanation
from offbeat.engine.segments.search import lift
from offbeat.io import ReadOptions, read_each
from offbeat.io.logs.options import each
from offbeat.io.times.moments import moment
from offbeat.io.times.zones import to_utc


class Explained(NamedTuple):
    channel: str
    start: str
    end: str
    why: Explanation
    notes: list[str]


def explain(data: Any, *, at: Any, until: Any = None, **reading: Unpack[ReadOptions]) -> list[Segment]:
    """Find the few simplest segments that account for the change at a time.

    Args:
        data: A file or a table, with a row for each event or for each time and combination of values.
        at: A time in the first bucket to explain.
        until: A time in the last one, if there are several.
        **reading: `by`, a measure such as `ratio`, and the other keywords of `offbeat.read`.

    Returns:
        The segments, with the largest share first. There are none if none stands out.

    Raises:
        InputError: The data or an option cannot be used, or there are too few other times to compare with.

    Examples:
        >>> orders = {"date": [f"2025-03-0{day}" for day in "1122334455"], "shop": ["a", "b"] * 5}
        >>> orders["sold"] = [50, 80, 52, 79, 49, 81, 51, 80, 5, 80]
        >>> explain(orders, at="2025-03-05", by="shop", sum="sold")
        [Segment(where={'shop': 'a'}, share=1.0, observed=5.0, expected=50.5)]
    """
    return explained(data, at, until, reading).why.segments


def explained(data: Any, at: Any, until: Any, reading: ReadOptions) -> Explained:
    """Of several measures, that with a cause or else the largest change is explained."""
    if not each(reading.get("by")):
        raise InputError(
            "Name the columns whose values make the segments with --by, such as --by region,app."
        )
    everything = read_each(data, **reading)
    if len(everything) > 1:
        raise InputError("One total is explained at a time; move the column of --id to --by.")
    series = next(iter(everything.values()))
    assert series.events is not None and series.time is not None
    first = _row(series, at, "--at")
    last = first if until is None else _row(series, until, "--until")
    if last < first:
        raise InputError("--until comes before --at; give the later time to --until.")
    known = [name for k, name in enumerate(series.channels) if not series.missing[first : last + 1, k].all()]
    if not known:
        raise InputError(f"The bucket at {at} is empty or only partly covered; give another time or --every.")
    cube, healthy = Cube(series, series.events), np.zeros(len(series), bool)
    found = {name: why for name in known if (why := cube.explain(name, (first, last + 1), healthy))}
    if not found:
        raise InputError(f"There is too little to compare with; give {FEWEST_WINDOWS} or more earlier steps.")
    channel, why = max(found.items(), key=lambda one: (bool(one[1].segments), abs(lift(*one[1][2:]))))
    notes = series.notes + [f"Explained {quoted(channel)}; name another measure alone to explain it."] * (
        len(series.channels) > 1
    )
    return Explained(
        channel, iso(series.time[first], series.zone), iso(series.time[last], series.zone), why, notes
    )


def _row(series: Series, given: Any, option: str) -> int:
    try:
        ticks, zone = moment(given)
    except ValueError:
        raise InputError(f"{option} takes a time like 2025-03-10T09:00, not {quoted(given)}.") from None
    if zone and not series.zone:
        raise InputError(
            f"The data's times have no zone; name one with --timezone, or give {option} without."
        )
    assert series.time is not None
    time = np.datetime64(ticks, "us")
    time = to_utc(np.array([time]), series.zone, [])[0] if series.zone and not zone else time
    if time < series.time[0] or time >= series.time[-1] + (series.step or np.timedelta64(1, "us")):
        first, last = (iso(series.time[end], series.zone) for end in (0, -1))
        raise InputError(f"The data run from {first} to {last}; give {option} a time between them.")
    row = int(np.count_nonzero(series.time <= time)) - 1
    if series.step is not None and time - series.time[row] >= 1.2 * series.step:
        raise InputError(f"There are no rows at {given}; give {option} another time.")
    return row
