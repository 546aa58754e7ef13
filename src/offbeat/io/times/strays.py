"""Times that cannot belong to their series, as when a logger starts up in 1970."""

from typing import Any

import numpy as np

from offbeat.core.arrays import Bools

_LEAST_DISTANCE = np.timedelta64(183, "D")
_FEWEST_ROWS = 8


def find_strays(times: Any) -> Bools | None:
    """The few times that lie further from the rest than the rest is long. None if there are none."""
    if times is None or times.dtype.kind != "M" or len(times) < _FEWEST_ROWS:
        return None
    ticks = times.view(np.int64)
    least = float(_LEAST_DISTANCE / np.ones(1, times.dtype.str.replace("M", "m"))[0])
    first, last = float(ticks.min()), float(ticks.max())
    if last - first <= least:
        return None
    seen = np.sort(ticks[:: max(1, len(ticks) // 10_000)]).astype(float)
    edge = max(1, len(seen) // 20)
    low, high = seen[edge], seen[-1 - edge]
    reach = max(high - low, least)
    if low == high or (first >= low - reach and last <= high + reach):
        return None
    moments = np.sort(ticks).astype(float)
    breaks = np.flatnonzero(np.diff(moments) > reach)
    before, after = moments[breaks][moments[breaks] < low], moments[breaks + 1][moments[breaks] >= high]
    strays = (ticks <= before.max(initial=-np.inf)) | (ticks >= after.min(initial=np.inf))
    return strays if strays.any() else None
