"""The few stretches that came closest to being incidents."""

from offbeat.engine.incidents.describing import Described
from offbeat.engine.incidents.incident import Incident

NEAR_MISSES = 3
APART = 12
"""A near miss lies so many rows from every other, and from every incident."""


class NearMisses:
    def __init__(self) -> None:
        self.kept: list[Described] = []

    @property
    def closest(self) -> list[Incident]:
        return [one.incident for one in self.kept]

    @property
    def least(self) -> float:
        """The severity that one more must pass."""
        return self.kept[-1].incident.severity if len(self.kept) == NEAR_MISSES else 0.0

    def offer(self, new: Described | None) -> None:
        """An incident is not kept, but displaces the near misses around it."""
        if new is None:
            return
        near = [one for one in self.kept if touch(one.span, new.span)]
        if all(one.incident.severity < new.incident.severity for one in near):
            kept = [one for one in self.kept if one not in near] + [new] * (new.incident.severity < 1)
            self.kept = sorted(kept, key=lambda one: -one.incident.severity)[:NEAR_MISSES]


def touch(span: tuple[int, int], other: tuple[int, int]) -> bool:
    return span[0] < other[1] + APART and other[0] < span[1] + APART
