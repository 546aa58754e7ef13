"""A range query, as a user states it."""

import re
import time
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from offbeat.core import durations
from offbeat.core.errors import InputError
from offbeat.io.prometheus.client import Server
from offbeat.io.prometheus.response import Samples

MOST_STEPS = 5_000_000


@dataclass(frozen=True)
class Prometheus:
    """A range query, to give to `detect`, `fit` or `read` in place of a file.

    `since` and `until` are each a time, or a duration before now such as "14d". A bearer token is taken from
    the environment variable OFFBEAT_PROMETHEUS_TOKEN. Each `http_header` is like "X-Scope-OrgID: team".

    Examples:
        >>> Prometheus("http://localhost:9090", "node_load1", step="5m")
        Prometheus(query='node_load1', since='14d', until=None, step='5m')
    """

    url: str = field(repr=False)  # it may hold a password
    query: str
    _: KW_ONLY
    since: str | timedelta | datetime = "14d"
    until: str | timedelta | datetime | None = None
    step: str | timedelta | float = "1m"
    http_header: str | Sequence[str] = field(default=(), repr=False)

    def fetch(self, zone: tzinfo | None = None) -> Samples:
        """Ask the server. `zone` is that of a `since` or `until` that names none, UTC by default."""
        now, step = round(time.time() * 1000), milliseconds(self.step, "--step")
        start = _moment(self.since, "--since", now, zone)
        end = now if self.until is None else min(now, _moment(self.until, "--until", now, zone))
        # On multiples of the step, so that each run, and a monitor after it, sees the same samples.
        start += -start % step
        if start > end:
            raise InputError("The range holds no step; give an earlier --since, or a shorter --step.")
        if (steps := (end - start) // step) > MOST_STEPS:
            raise InputError(
                f"The range holds {steps:,} steps and the limit is {MOST_STEPS:,}; give a longer --step."
            )
        headers = [self.http_header] if isinstance(self.http_header, str) else self.http_header
        with Server(self.url, headers=headers) as server:
            return server.query_range(self.query, start, end, step)


def take_query(options: dict[str, Any], has_data: bool) -> Prometheus | None:
    """Remove the options that state a query, and give that query, if any."""
    names = "prometheus", "query", "since", "until", "step", "http_header"
    given = {name: value for name in names if (value := options.pop(name, None)) not in (None, ())}
    if not given:
        return None
    if "prometheus" not in given:
        option = next(iter(given)).replace("_", "-")
        raise InputError(f"--{option} goes with --prometheus; give the server's address too.")
    if has_data:
        raise InputError("Give either an input or --prometheus, not both.")
    if not given.get("query"):
        raise InputError("--prometheus needs a --query, such as 'rate(http_requests_total[5m])'.")
    return Prometheus(given.pop("prometheus"), **given)


def milliseconds(duration: str | timedelta | float, option: str) -> int:
    """Of a duration, or of a number of seconds.

    >>> milliseconds("1h30m", "--step"), milliseconds(15, "--step")
    (5400000, 15000)
    """
    text = str(duration.total_seconds() if isinstance(duration, timedelta) else duration).strip()
    text += "s" * text[-1:].isdecimal()
    if not (length := round(1000 * (durations.parse(text) or 0))):
        raise InputError(f"Give {option} as a duration like 30s, 5m, 1h or 14d, not {duration!r}.")
    return length


def _moment(given: str | timedelta | datetime, option: str, now: int, zone: tzinfo | None) -> int:
    text = str(given).strip()
    if text == "now":
        return now
    if isinstance(given, timedelta) or durations.parse(text) is not None:
        return now - milliseconds(given if isinstance(given, timedelta) else text, option)
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return round(float(text) * 1000)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"Give {option} as a duration like 14d, or a time like 2025-03-10T09:00, not {given!r}."
        ) from None
    return round(moment.replace(tzinfo=moment.tzinfo or zone or UTC).timestamp() * 1000)
