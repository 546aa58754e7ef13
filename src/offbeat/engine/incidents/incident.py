"""One problem, as it is reported."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Kind = Literal["spike", "dip", "level_shift", "pattern", "noise", "stuck", "gap", "relation"]


@dataclass(frozen=True)
class Segment:
    """A group of rows that accounts for part of a change.

    Examples:
        >>> import offbeat
        >>> orders = {"date": [f"2025-03-0{day}" for day in "1122334455"], "shop": ["a", "b"] * 5}
        >>> orders["sold"] = [50, 80, 52, 79, 49, 81, 51, 80, 5, 80]
        >>> [segment] = offbeat.explain(orders, at="2025-03-05", by="shop", sum="sold")
        >>> segment.where, segment.share
        ({'shop': 'a'}, 1.0)
    """

    where: dict[str, str]
    """The value that its rows have in each of one to three columns."""
    share: float
    """Of the change, from 0 to 1."""
    observed: float
    """Its count, sum, mean, quantile or ratio over the whole stretch."""
    expected: float

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.where.items())


@dataclass(frozen=True)
class Incident:
    """When something was wrong, in which channels, and what was seen against what was expected.

    Examples:
        >>> import numpy as np, offbeat
        >>> load = np.random.default_rng(0).normal(50, 2, 1000)
        >>> load[700] = 90
        >>> [incident] = offbeat.detect(load).incidents
        >>> incident.kind, incident.start, incident.observed
        ('spike', 700, 90.0)
    """

    series: str | None
    """The series' id, where the input holds several."""
    kind: Kind
    severity: float
    """1 at the threshold, higher beyond."""
    start: str | int
    """An ISO time, or a row number where there is no time column."""
    end: str | int
    """Like `start`, and inclusive."""
    start_row: int
    """The 0-based position, among the input's data rows, of the row at `start`."""
    end_row: int
    channels: list[str]
    """Most to blame first."""
    observed: float | None
    """The first channel's value at its largest departure."""
    expected: float | None
    reason: str
    segments: list[Segment] | None = field(default=None, kw_only=True)
    """Largest share first. Empty if no segment stands out, and None without `by`."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, ready for JSON."""
        return {name: value for name, value in asdict(self).items() if (name, value) != ("segments", None)}


@dataclass(frozen=True)
class Event(Incident):
    """An incident as a monitor knew it when it opened or closed.

    Examples:
        >>> import numpy as np, offbeat
        >>> monitor = offbeat.fit(np.random.default_rng(0).normal(size=2000)).monitor()
        >>> [event] = monitor.update([0.5, 25.0])
        >>> event.status, event.kind
        ('open', 'spike')
    """

    id: str
    """The same in both events, and in a repeat after a restart."""
    status: Literal["open", "closed"]
