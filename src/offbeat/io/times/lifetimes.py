"""When the series of one input start and stop, against one another."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from offbeat.core.arrays import Ints
from offbeat.core.phrases import listed

SLACK = 10
"""A series may start or stop this many of its own steps from another, and still do so with it."""


def end_of_input(times: Ints) -> int:
    """The latest of these times, but for a last few that lie far out, as typing errors do."""
    latest = [int(times.max())]
    while len(latest) < 4 and (earlier := times[times < latest[-1]]).size:
        latest.append(int(earlier.max()))
    steps = [later - earlier for later, earlier in pairwise(latest)]
    far = [k for k, step in enumerate(steps[:-1]) if step > SLACK * steps[-1]]
    return latest[far[-1] + 1 if far else 0]


def due_until(ids: Iterable[str], times: Iterable[Ints], end: int, notes: list[str]) -> dict[str, int]:
    """The series that stop before the input's `end`, and so lack rows until then.

    One that stops as another starts was replaced, as a pod is, and lacks none.
    """
    spans = {id: (own.min(), own.max(), len(own)) for id, own in zip(ids, times, strict=True) if len(own) > 1}
    if not spans:
        return {}
    names, (firsts, lasts, counts) = np.array(list(spans), object), np.array(list(spans.values())).T
    slack = SLACK * (lasts - firsts) / (counts - 1)
    is_late, has_stopped = firsts > firsts.min() + slack, lasts < end - slack
    if is_late.any():
        notes.append(f"{is_late.sum():,} series started after the others: {listed(names[is_late], 3)}.")
    starts, replaced = np.sort(firsts[is_late]), np.zeros(len(names), bool)
    place = 0
    for k in sorted(np.flatnonzero(has_stopped).tolist(), key=lasts.__getitem__):  # each replaces only one
        place = max(place, int(starts.searchsorted(max(lasts[k] - slack[k], firsts[k] + 1))))
        replaced[k] = place < len(starts) and starts[place] <= lasts[k] + slack[k]
        place += int(replaced[k])
    for some, how in (replaced, "as others started"), (has_stopped & ~replaced, "before the end"):
        if some.any():
            notes.append(f"{some.sum():,} series stopped {how}: {listed(names[some], 3)}.")
    return dict.fromkeys(names[(lasts < end) & ~replaced], end)
