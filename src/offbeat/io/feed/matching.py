"""Whether new data is what a model was fitted on."""

import re
from collections.abc import Sequence

import numpy as np

from offbeat.core import durations
from offbeat.core.arrays import Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted
from offbeat.core.series import Series

SAME_STEP = 1.25
"""Steps within this ratio are the same."""
NO_TIMES = "The rows have no times, so they were taken to follow the history, one step apart."
MADE_UP = re.compile(r"value|(channel|column)_\d+")


def positions(channels: Sequence[str], given: Sequence[str]) -> list[int]:
    """Where the model's channels are among those given: by name, or in order if one side has no names."""
    place = {name.casefold(): k for k, name in enumerate(given)} | {name: k for k, name in enumerate(given)}
    found = [place.get(name, place.get(name.casefold(), -1)) for name in channels]
    if -1 not in found:
        return found
    if len(given) == len(channels) and any(all(map(MADE_UP.fullmatch, side)) for side in (channels, given)):
        return list(range(len(given)))
    absent = [name for name, k in zip(channels, found, strict=True) if k < 0]
    raise InputError(
        f"The data lacks the model's channel{'s' * (len(absent) > 1)} {listed(absent)} (it has "
        f"{listed(given) or 'none'}); give the same channels, or fit another model."
    )


def other_unit(channel: str, unit: str, target: str) -> str:
    """Why values cannot be compared with the history's."""
    theirs, ours = (f"is in {quoted(one)}" if one else "has no unit" for one in (unit, target))
    return f"{quoted(channel)} {theirs}, and the history {ours}; write both one way, or fit again."


def require_step(history: Series, times: Ints) -> None:
    """Refuse rows that come at another pace than a regular history's. A pause is not a pace."""
    if history.time is None or history.step is None or len(times) < 4:
        return
    if np.mean(np.abs(np.diff(history.time[-4096:]) / history.step - 1) < 0.1) <= 0.5:
        return
    usual = float(history.step / np.timedelta64(1, "us"))
    steps = np.diff(times) / usual
    if np.mean(np.abs(np.log(np.maximum(steps, 1e-9))) < np.log(SAME_STEP)) < 0.25:
        theirs, ours = (durations.in_words(step * usual / 1e6) for step in (np.median(steps), 1))
        raise InputError(
            f"The rows are {theirs} apart, and the model's step is {ours}; resample them, or fit again."
        )
