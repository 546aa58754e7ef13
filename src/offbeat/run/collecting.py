"""Gather the outcomes of many series, in any order, into findings that do not depend on that order."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.notes import Note, each_once
from offbeat.engine.detection import Checked
from offbeat.run.findings import Findings, InputRows, Summary, channel_key
from offbeat.run.job import Job, Outcome
from offbeat.run.series_names import series_name

MOST_VALUES_KEPT = 10_000_000
"""About 0.6 GB, with their times, scores and expected values."""

Rank = tuple[float, int, int]
"""Lowest for the worst series, and then for the first: minus the severity, the input, the place in it."""
NO_BAR: Rank = (1.0, 0, 0)


class WorstSeries:
    """Takes the arrays off all outcomes but the worst that fit. Those ranked at `bar` or after do not."""

    def __init__(self, most: int, bar: Rank = NO_BAR) -> None:
        self.bar, self._most, self._values = bar, most, 0
        self._kept: list[tuple[Rank, int, Outcome]] = []

    def offer(self, input: int, outcome: Outcome) -> None:
        if outcome.checked is None or isinstance(outcome.result, str):
            return
        rank, size = (-outcome.result.severity, input, outcome.place), outcome.checked.series.values.size
        if rank >= self.bar:
            outcome.checked = None
            return
        bisect.insort(self._kept, (rank, size, outcome))
        self._values += size
        while len(self._kept) > (self._most if self._values <= MOST_VALUES_KEPT else 1):
            self.bar, size, dropped = self._kept.pop()
            dropped.checked, self._values = None, self._values - size


class Collector:
    """`inputs` are the inputs' names: one empty name where the results need not carry it."""

    def __init__(self, inputs: list[str], job: Job) -> None:
        self.worst = WorstSeries(job.most_kept)
        self._inputs, self._is_labelled = inputs, job.wants_labels
        self._outcomes: list[list[Outcome]] = [[] for _ in inputs]
        self._input_rows: dict[int, InputRows] = {}
        self._notes: dict[tuple[Note, ...], tuple[Note, ...]] = {}

    def add(self, input: int, outcome: Outcome) -> None:
        self._outcomes[input].append(outcome)
        self.worst.offer(input, outcome)
        # Most series have only their input's notes, of which one copy will do.
        outcome.notes = self._notes.setdefault(outcome.notes, outcome.notes)
        if isinstance(outcome.result, Summary):
            if input not in self._input_rows:
                self._input_rows[input] = InputRows(outcome.input_length, not_checked=outcome.input_length)
            _enter(self._input_rows[input], outcome, outcome.result, self._is_labelled)
            outcome.input_rows = outcome.scores = outcome.times = None

    def findings(self, told: Sequence[str] = (), failed: dict[str, str] | None = None) -> Findings:
        """`told` and `failed` are about what never became an outcome. Raises if nothing was checked."""
        summaries, checked, unchecked = [], [], dict[str, str]()
        noted: dict[Note, list[str]] = defaultdict(list)
        for path, outcomes in zip(self._inputs, self._outcomes, strict=True):
            outcomes.sort(key=lambda outcome: outcome.place)
            for note in each_once({outcome.id: outcome.notes for outcome in outcomes}):
                noted[note].append(path)
            for outcome in outcomes:
                name = series_name(path, outcome.id)
                if isinstance(outcome.result, str):
                    unchecked[name or ""] = outcome.result
                    continue
                summaries.append(summary := renamed(outcome.result, name))
                unchecked |= {channel_key(summary, k): why for k, why in outcome.unchecked_channels.items()}
                if outcome.checked:
                    checked.append(in_the_name_of(summary, outcome.checked))
        unchecked = (failed or {}) | unchecked if summaries else unchecked | (failed or {})
        notes = [note._replace(inputs=tuple(paths)) for note, paths in noted.items()]
        if not summaries:
            warnings = (str(note) for note in notes if note.is_from_server)
            raise InputError(" ".join([self._why_none(unchecked), *told, *warnings]))
        inputs = {self._inputs[input]: self._input_rows[input] for input in sorted(self._input_rows)}
        scores = [input_rows.scores for input_rows in inputs.values() if input_rows.scores is not None]
        return Findings(
            incidents=[incident for summary in summaries for incident in summary.incidents],
            scores=None if not scores else scores[0] if len(scores) == 1 else np.concatenate(scores),
            notes=[*told, *map(str, notes)],
            unchecked=unchecked,
            checked=checked,
            summaries=summaries,
            rows_not_checked=sum(input_rows.not_checked for input_rows in inputs.values()),
            inputs=inputs,
        )

    def _why_none(self, unchecked: dict[str, str]) -> str:
        name, why = next(iter(unchecked.items()))
        if len(unchecked) == 1:
            return why if self._inputs == [""] else f"{name}: {why}"
        if self._inputs == [""]:
            return f"No series could be checked; for {name}: {why}"
        return f"None of the {len(unchecked):,} inputs could be checked, starting with {name}: {why}"


def renamed(summary: Summary, name: str | None) -> Summary:
    if summary.id == name:
        return summary
    incidents, misses = (
        [replace(one, series=name) for one in some] for some in (summary.incidents, summary.near_misses)
    )
    return replace(summary, id=name, incidents=incidents, near_misses=misses)


def in_the_name_of(summary: Summary, checked: Checked) -> Checked:
    series, bands = replace(checked.series, id=summary.id), replace(checked.bands, series=summary.id)
    return replace(
        checked, series=series, bands=bands, incidents=summary.incidents, near_misses=summary.near_misses
    )


def _enter(input_rows: InputRows, outcome: Outcome, summary: Summary, is_labelled: bool) -> None:
    input_rows.not_checked -= summary.input_rows
    if outcome.scores is None:
        return
    if input_rows.scores is None:
        input_rows.scores = np.full(input_rows.rows, np.nan)
    input_rows.scores[outcome.input_rows] = outcome.scores
    if is_labelled and outcome.id is not None:
        if input_rows.owners is None:
            input_rows.owners = np.full(input_rows.rows, -1, np.int32)
        input_rows.owners[outcome.input_rows] = len(input_rows.ids)
        input_rows.ids.append(outcome.id)
    if outcome.times is not None:
        if input_rows.times is None:
            input_rows.times, input_rows.zone = (
                np.full(input_rows.rows, "NaT", outcome.times.dtype),
                summary.zone,
            )
        input_rows.times[outcome.input_rows] = outcome.times
