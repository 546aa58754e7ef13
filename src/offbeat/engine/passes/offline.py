"""All that the engine learns from a series' past rows, and the incidents among them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.core.evidence import Evidence
from offbeat.engine.baseline.baseline import Baseline, Past
from offbeat.engine.incidents.describing import Recent
from offbeat.engine.incidents.grouping import GROUPED, Group, Grouper
from offbeat.engine.judge.judge import ECHO_ROWS, Candidate, Judge
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.rows import Records, Rows
from offbeat.engine.scan.scanner import Scanner
from offbeat.engine.scan.signals import LEVEL, SCORE


@dataclass(frozen=True, eq=False)
class OfflinePass:
    rows: Rows
    clock: Clock
    baseline: Baseline
    past: Past
    scanner: Scanner
    found: Records
    lookahead: bool

    @classmethod
    def of(cls, rows: Rows, clock: Clock, fitted: tuple[Baseline, Past], lookahead: bool) -> Self:
        baseline, past = fitted
        scanned = Scanner.fit(rows, past.baseline, past.away, baseline.channels, clock.day, lookahead)
        return cls(rows, clock, baseline, past, *scanned, lookahead)

    @property
    def judge(self) -> Judge:
        return Judge(
            self.rows,
            self.past.baseline,
            self.scanner,
            self.baseline.channels,
            not self.lookahead,
            self.clock.step,
        )

    def candidates(self) -> Records:
        return self.judge(self.found)

    def recent(self, evidence: Evidence | None = None) -> Recent:
        pairs = zip(self.baseline.seasonalities, self.baseline.calendars, strict=True)
        seasons = [
            one.names(self.clock) + ["yearly"] * (calendar.weeks is not None) for one, calendar in pairs
        ]
        return Recent(self.rows.values, self.past.baseline, 0, seasons, evidence)

    def groups(self, candidates: Records) -> list[Group]:
        """In time order."""
        grouper, everything = Grouper(self.clock, self.rows.place, True), list[Group]()
        candidates = candidates[(candidates["severity"] >= GROUPED) | candidates["is_large"]]
        for step in (step for steps in self.baseline.steps for step in steps if step.is_return):
            is_near = np.abs(candidates["peak"] - step.onset) < ECHO_ROWS // 2
            candidates = candidates[~is_near | (candidates["kind"] != SCORE)]  # the detector saw a jump
        # A score waits for what lies just after it, which may be what raised it.
        turns = candidates["start"] + (candidates["kind"] == SCORE) * (ECHO_ROWS // 2)
        order = np.lexsort((-candidates["severity"], turns))
        for turn, one in zip(
            turns[order].tolist(), map(Candidate._make, candidates[order].tolist()), strict=True
        ):
            while grouper.open and grouper.closes(grouper.open[0]) + ECHO_ROWS < turn:
                everything.append(grouper.open.pop(0))
            grouper.add(one)
        everything += grouper.open
        for channel, steps in enumerate(self.baseline.steps):
            for step in steps:
                for group in everything:
                    if group.outage is None and any(
                        m.kind == LEVEL and m.channel == channel and step.ends(m.start, m.stop)
                        for m in group.members
                    ):
                        grouper.cut(group, channel, step.onset)
        return sorted(everything, key=lambda group: group.start)
