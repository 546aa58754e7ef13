"""One problem, as it is reported."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Kind = Literal["spike", "dip", "level_shift", "pattern", "noise", "stuck", "gap", "relation"]


@dataclass(frozen=True)
class Incident:
    """When something was wrong, in which channels, and what was seen against what was expected."""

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

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, ready for JSON."""
        return asdict(self)


@dataclass(frozen=True)
class Event(Incident):
    """An incident as a monitor knew it when it opened or closed."""

    id: str
    """The same in both events, and in a repeat after a restart."""
    status: Literal["open", "closed"]
