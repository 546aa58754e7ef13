"""What a user can say about how rows are aggregated."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, TypedDict

from offbeat.core import durations
from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted

MEASURES = ("count", "sum", "mean", "quantile", "ratio")


class LogOptions(TypedDict, total=False):
    every: str | timedelta | None
    """The length of a bucket, such as `1h`, or `none` to keep the data's own times."""
    count: bool | None
    """Whether to count the rows of each bucket. This and each of the next four gives a channel."""
    sum: str | Sequence[str] | None
    mean: str | Sequence[str] | None
    quantile: str | Sequence[str] | None
    """`latency:0.95`"""
    ratio: str | Sequence[str] | None
    """`errors/requests`: one column's sum over another's, or over `count`."""
    by: str | Sequence[str] | None
    """The columns whose values make the segments."""


def is_aggregated(options: Mapping[str, Any]) -> bool:
    """Whether the options ask for it."""
    return step_of(options.get("every")) is not None or any(
        each(options.get(name)) for name in (*MEASURES, "by")
    )


def step_of(every: Any) -> int | None:
    """In microseconds."""
    if every is None or every == "none":
        return None
    seconds = every.total_seconds() if isinstance(every, timedelta) else durations.parse(str(every).lower())
    if seconds is None or not 0.001 <= seconds <= 366 * 86_400:
        raise InputError(f"--every takes a length of time such as 5m, 1h or 1d, not {quoted(every)}.")
    return round(seconds * 1000) * 1000


def step_text(step: int) -> str:
    """
    >>> step_text(300_000_000), step_text(86_400_000_000)
    ('5m', '1d')
    """
    sizes = ((unit, step_of(f"1{unit}") or 1) for unit in ("w", "d", "h", "m", "s", "ms"))
    return next(f"{step // size}{unit}" for unit, size in sizes if step % size == 0)


def each(given: Any) -> list[str]:
    """An option's values, whether it was given one, several or none."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(str, given))
    return [str(given)] if given else []


def split_quantile(text: str) -> tuple[str, float]:
    if not (found := re.fullmatch(r"(.+):(0?\.\d+|[01](?:\.0*)?)", text)):
        raise InputError(f"--quantile takes a column and a share, such as latency:0.95, not {quoted(text)}.")
    return found[1], float(found[2])
