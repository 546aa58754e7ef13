"""A series that stops while the others of its input go on ends in a gap."""

from dataclasses import replace

import numpy as np

from offbeat.core.series import Series, microseconds
from offbeat.engine.incidents.describing import Described, Describer, Recent
from offbeat.engine.incidents.grouping import Group, pause
from offbeat.engine.rows.rows import PLACE, Place


def final_gap(
    series: Series, describer: Describer, recent: Recent, last: Place, rows: int, longest_pause: float
) -> list[Described]:
    """`last` is the last of so many `rows`, and `longest_pause` the most that a healthy feed lacks."""
    if series.due_until is None or not describer.step:
        return []
    due = np.zeros(1, PLACE)
    due["time"] = end = microseconds(np.array([series.due_until])).item()
    due["absent"] = max((end - last[0]) / describer.step, 0)
    describer.options.occasions.mark(due, series.id, describer.zone, describer.step)
    severity = float(due["absent"][0] - due["excused"][0]) / longest_pause
    if severity < describer.options.threshold:
        return []
    found = replace(describer, exact_time=None).describe(Group([pause(last, end, rows, severity)]), recent)
    return [found] if found else []
