"""Whatever is large and was excused is named, with its count and its largest case."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from offbeat.core.arrays import Bools, Floats, runs
from offbeat.core.phrases import counted, listed
from offbeat.engine.baseline.calendar import Calendar
from offbeat.engine.baseline.modes import nearest_mode
from offbeat.engine.baseline.robust import FEWEST_CYCLES
from offbeat.engine.incidents import reasons
from offbeat.engine.incidents.describing import Describer
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.rows.clock import DAY
from offbeat.engine.rows.rows import FEWEST_ROWS, HOLIDAY, PLANNED, SHORTEST_GAP, Rows
from offbeat.engine.scan.signals import EXPECTED, SPREAD

LARGE = 10.0
"""A row this many spreads from what was expected, and in no incident, is named as the channel's habit."""
MOST_CHANNELS = 5
"""A note of one sort is given for so many channels, and the rest are counted."""


def baseline_notes(offline: OfflinePass, describer: Describer) -> list[str]:
    """On what the baseline expects, though it would surprise someone who does not know the series."""
    rows, clock, notes = offline.rows, offline.clock, list[str]()
    times = rows.places["time"]
    if 0 < clock.step < DAY and times[-1] - times[0] + clock.step < FEWEST_CYCLES * DAY:
        notes.append(f"The data covers under {FEWEST_CYCLES} days, so any daily pattern is not yet known.")
    for note_on in _modes, _routine, _calendar:
        notes += _few(
            [note for k in range(len(describer.channels)) if (note := note_on(offline, k, describer))]
        )
    return notes


def _modes(offline: OfflinePass, k: int, describer: Describer) -> str:
    channel, values = offline.baseline.channels[k], offline.rows.values[:, k]
    if len(levels := channel["levels"][: channel["modes"]]) < 2:
        return ""
    changes = np.count_nonzero(np.diff(nearest_mode(values[~np.isnan(values)], levels)))
    listed = " and ".join(reasons.two_numbers(level, level + np.ptp(levels))[0] for level in levels)
    return (
        f"{describer.channels[k]} has {len(levels)} operating modes, at about {listed}; "
        f"its {changes:,} changes between them were not reported."
    )


def _routine(offline: OfflinePass, k: int, describer: Describer) -> str:
    if (mask := offline.past.excused[k].get("routine")) is None:
        return ""
    name, off = describer.channels[k], offline.rows.values[:, k] - offline.past.baseline[:, k, EXPECTED]
    cases = _cases(mask, off, offline.rows, k, describer)
    return f"{name} departs near one point of many cycles; that was taken as routine ({cases})."


def _calendar(offline: OfflinePass, k: int, describer: Describer) -> str:
    if (mask := offline.past.excused[k].get("calendar")) is None:
        return ""
    values, days = offline.rows.values[:, k], _special_days(offline.baseline.calendars[k])
    cases = _cases(mask, values - np.nanmedian(values), offline.rows, k, describer)
    return f"{describer.channels[k]} departs alike on {days}, which was expected ({cases})."


def constant_channels(rows: Rows, channels: Sequence[str]) -> list[str]:
    if len(rows) < FEWEST_ROWS:
        return []
    is_constant = np.fmin.reduce(rows.values) == np.fmax.reduce(rows.values)
    return list(compress(channels, is_constant))


def constant_notes(names: list[str]) -> list[str]:
    if not names:
        return []
    return [f"The value of {listed(names)} never changes; see whether it is still being measured."]


def excuse_notes(
    rows: Rows, baseline: Floats, spans: list[tuple[int, int]], describer: Describer
) -> list[str]:
    """On what departed from the baseline, and is in none of the incidents at `spans`."""
    is_free, occasions, habits = np.ones(len(rows), bool), rows.places["occasion"], list[str]()
    for start, stop in spans:
        is_free[max(start - 2, 0) : stop + 2] = False
    is_free &= occasions != PLANNED
    options = describer.options
    is_filtered = options.direction != "both" or options.min_duration or options.min_change
    for k, name in enumerate([] if is_filtered else describer.channels):
        off = rows.values[:, k] - baseline[:, k, EXPECTED]
        is_large = is_free & (np.abs(off) > LARGE * baseline[:, k, SPREAD])
        if len(runs(is_large)[0]) > 1:  # a single one is a near miss
            cases = _cases(is_large, off, rows, k, describer)
            habits.append(f"{name} has bursts that were not reported, but taken as its habit ({cases}).")
    notes = _few(habits) + constant_notes(constant_channels(rows, describer.channels))
    silences = np.count_nonzero((rows.places["absent"] - rows.places["excused"] > SHORTEST_GAP) & is_free)
    for column in np.isnan(rows.values).T:
        starts, stops = runs(column & is_free)
        silences += np.count_nonzero(stops - starts > SHORTEST_GAP)
    if silences and not options.min_duration:
        notes.append(
            f"Pauses and blanks that are usual for this feed were not reported as gaps ({silences:,})."
        )
    if count := int(np.sum(occasions == HOLIDAY)):
        notes.append(f"On public holidays ({counted(count, 'row')}), only an outage or a surge was reported.")
    if count := int(np.sum(occasions == PLANNED)):
        notes.append(f"Planned periods ({counted(count, 'row')}) were neither learnt from nor reported.")
    elif options.occasions.planned:
        notes.append("No row lies in a planned period.")
    return notes


def _cases(mask: Bools, off: Floats, rows: Rows, channel: int, describer: Describer) -> str:
    mask = mask & ~np.isnan(off)
    if not (count := len(runs(mask)[0])):
        return ""
    row = int(np.where(mask, np.abs(off), -1).argmax())
    value, when = rows.values[row, channel], describer.label(row, rows.place(row))
    if describer.measured and (true := describer.measured[1].get(describer.channels[channel])) is not None:
        value = true[row - len(rows)]  # these rows end the series
    largest = f"{reasons.two_numbers(value, value - off[row])[0]} at {'row ' * isinstance(when, int)}{when}"
    return f"once, {largest}" if count == 1 else f"{count:,} times; the largest was {largest}"


def _few(notes: list[str]) -> list[str]:
    more = len(notes) - MOST_CHANNELS
    return notes[:MOST_CHANNELS] + [f"The same holds for {counted(more, 'more channel')}."] * (more > 0)


def _special_days(calendar: Calendar) -> str:
    days = []
    for name, keys in calendar.special.items():
        for key in sorted(keys):
            if name == "date":
                days.append(f"{key % 31 + 1} {reasons.MONTHS[key // 31]}")
            elif name == "weekday of the year":
                days.append(
                    f"{reasons.WEEKDAYS[key % 7 - 4]} {key % 35 // 7 + 1} of {reasons.MONTHS[key // 35]}"
                )
            elif "end" in name:
                days.append(
                    f"the last {name.partition(' before')[0]} of the month" + f" but {key - 1}" * (key > 1)
                )
            else:
                days.append(name.replace(" of", f" {key + 1} of"))
    return ", ".join(days[:4]) + f" and {len(days) - 4} more days" * (len(days) > 4)
