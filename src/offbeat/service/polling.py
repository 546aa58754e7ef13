"""A Prometheus query as a source: its history first, and then each step once it has settled."""

import re
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from datetime import UTC

import numpy as np

from offbeat.core import durations
from offbeat.core.errors import InputError, OffbeatError
from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor
from offbeat.engine.passes.online import KEPT_ROWS
from offbeat.io.feed.batches import Batch
from offbeat.io.feed.matching import positions
from offbeat.io.prometheus import Samples, Server, UnavailableError, milliseconds
from offbeat.io.prometheus.response import RefusedError
from offbeat.service.settings import Job

STEP, LAG = 60_000, 60_000
"""The defaults. Samples may be a scrape late, and VictoriaMetrics hides the last 30 seconds."""
PAGE_SAMPLES, PAGE_STEPS = 500_000, 10_000
"""How much one request asks for."""
RECENT_STEPS = 60
"""A first run judges so many past steps, so that a fault that is under way is not learnt as normal."""
SLICE_SECONDS = 0.25
"""Other queries and signals get their turn this often."""
LONGEST_RETRY = 15_000

Turns = Generator[list[Event] | None, None, None]
"""Events as they are found, and None while there is nothing to do."""


class Poller:
    """Times are in milliseconds. The monitor's `position` has the `next` one to ask for."""

    def __init__(self, monitor: Monitor, job: Job, lag: int, follows: bool, may_give_up: bool) -> None:
        """If it `may_give_up`, a query that has never worked and never will is an error."""
        self._monitor, self._job, self._follows, self._may_give_up = monitor, job, follows, may_give_up
        self.step, self._lag = _step(monitor, job), lag
        self.problem: str | None = None
        """Why the query is not being checked."""
        self.is_between_pages = False
        """Whether all series have had their rows up to `next`."""
        self.is_current = self._is_judging = False
        self._series, self._steps, self._skip = 1, PAGE_STEPS, 1

    def __iter__(self) -> Iterator[list[Event] | None]:
        job, position, retry = self._job, self._monitor.position, 0
        with Server(str(job.prometheus), headers=job.http_header) as self._server:
            while True:
                due = (_now() - self._lag) // self.step * self.step
                if _now() < retry or position.get("next", 0) > due:
                    if position.get("next", 0) > due:
                        self.is_current = self.is_between_pages = True
                    if not self._follows:
                        return
                    yield None
                    continue
                try:
                    yield from self._page(due) if "next" in position else self._begin(due)
                except OffbeatError as error:
                    if self._is_judging:  # the answer does not suit the model, and asking again will not help
                        raise
                    is_slip = not isinstance(error, RefusedError | UnavailableError) or _is_syntax(error)
                    if not self._follows or (is_slip and self._may_give_up and "next" not in position):
                        raise
                    self.problem, retry = str(error), _now() + min(self.step, LONGEST_RETRY)
                    yield []

    def _begin(self, due: int) -> Turns:
        """Find out whether any series needs a history. Asking also shows up a slip at once."""
        monitor, job, step = self._monitor, self._job, self.step
        ids = (yield from self._ask(due, due)).traces
        is_known = bool(monitor.parts) and all(map(monitor.knows, ids))
        since = milliseconds(job.since, "--since") if job.since else RECENT_STEPS * step * (not monitor.parts)
        judged = due - since // step * step
        history = 0 if is_known else min(milliseconds(job.history, "--history") // step, KEPT_ROWS) * step
        if history:
            monitor.log.add(f"Fetching {durations.in_words(history / 1000)} of history to learn from.")
        monitor.position |= {"next": judged - history, "judged_from": judged, "step": step}
        monitor.position["told_from"] = judged if job.since or not self._follows else due
        self._series = len(ids)

    def _page(self, due: int) -> Turns:
        monitor, step, start = self._monitor, self.step, self._monitor.position["next"]
        is_history = start < monitor.position.get("judged_from", 0)
        steps = min(self._steps, max(PAGE_SAMPLES // max(self._series, len(monitor.monitors), 1), 1))
        end = min(monitor.position["judged_from"] - step if is_history else due, start + (steps - 1) * step)
        try:
            samples = yield from self._ask(start, end)
        except RefusedError as error:
            yield from self._get_past(start, end, due, error)
            return
        self._series, self._steps, self._skip = len(samples.traces), min(2 * self._steps, PAGE_STEPS), 1
        is_empty = end == due and not (samples.traces or monitor.monitors)  # known series get gaps instead
        self.problem = "The query gives no series; check its names and labels." if is_empty else None
        self.is_between_pages, self._is_judging = False, True
        events, began = list[Event](), time.monotonic()
        for batch in monitor.oldest_first(self._batches(samples)):
            if is_history:
                monitor.recall([batch])
            else:
                events += self._news(monitor.judge([batch]), start)
            if time.monotonic() - began > SLICE_SECONDS:
                yield events
                events, began = [], time.monotonic()
        monitor.position["next"], self.is_current = end + step, end == due
        self.is_between_pages, self._is_judging = True, False
        yield events

    def _get_past(self, start: int, end: int, due: int, error: RefusedError) -> Turns:
        """Some steps can never be evaluated, as when two series matched for a moment. Pass over those."""
        if start == due:
            raise error
        yield from self._ask(due, due)  # if this fails too, the query is failing, and no step is given up
        if end > start:
            self._steps = ((end - start) // self.step + 1) // 2
            return
        skipped, self._skip = min(self._skip * self.step, due - start), 2 * self._skip
        monitor = self._monitor
        monitor.position["next"] += skipped
        for one in monitor.monitors.values():
            one.excused += 1000 * skipped
        rows = skipped // self.step * max(self._series, 1)
        monitor.log.lost += rows * (start >= monitor.position.get("judged_from", 0))
        why = re.sub(r"(?s)found duplicate series.*;", "", str(error))  # its labels would make each note new
        monitor.log.add(f"Passed over about {{}} for which the query fails. {why}", count=rows)

    def _ask(self, start: int, end: int) -> Generator[None, None, Samples]:
        """In a thread, so that a slow server holds up neither another query nor a signal."""
        answer = Future[Samples]()

        def ask() -> None:
            try:
                answer.set_result(self._server.query_range(str(self._job.query), start, end, self.step))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        began = _now()
        while not wait([answer], 0.02).done:
            if _now() - began > max(self.step, 60_000):
                self.problem = self.problem or f"{self._server.address} is slow to answer."
            yield None
        return answer.result()

    def _news(self, events: list[Event], start: int) -> list[Event]:
        """What was over before the first run began is history."""
        if start >= self._monitor.position.get("told_from", 0):
            return events
        opened, closed = ({one.id for one in events if one.status == k} for k in ("open", "closed"))
        return [one for one in events if one.id not in opened & closed]

    def _batches(self, samples: Samples) -> list[Batch]:
        """Rows are numbered by time, and then by id."""
        monitor = self._monitor
        for note in samples.notes:
            monitor.log.add(str(note))
        times = [trace.times for trace in samples.traces.values()]
        sources = monitor.rows + np.concatenate([[], *times]).argsort(kind="stable").argsort()
        monitor.rows += len(sources)
        batches, first = [], 0
        for id, trace in samples.traces.items():
            if part := monitor.parts.get(id) or monitor.parts.get(None):
                positions(part.history.channels, [trace.channel])
            values, own = np.array(trace.values[:, None]), sources[first : first + len(trace.times)]
            name = trace.labels.get("__name__") or self._job.name or _metric_in(str(self._job.query))
            if len(own):
                batches.append(Batch(id, values, trace.times * 1000, UTC, own, [name]))
            first += len(own)
        return batches


def _step(monitor: Monitor, job: Job) -> int:
    """That of the model, or else of the state."""
    steps = {part.clock.step // 1000 for part in monitor.parts.values()}
    if len(steps) > 1 or 0 in steps:
        raise InputError("The model has no single step to poll at; fit one with --prometheus.")
    steps |= {milliseconds(job.step, "--step")} if job.step else set()
    steps |= {monitor.position["step"]} if "step" in monitor.position else set()
    if len(steps) > 1:
        found = " and ".join(durations.in_words(step / 1000) for step in sorted(steps))
        raise InputError(f"The steps of --step, the model and the state differ ({found}); keep to one.")
    return steps.pop() if steps else STEP


def _metric_in(query: str) -> str:
    """A name for the channel of a query that drops the metric's, if it has just one with a range."""
    names = set(re.findall(r"([a-zA-Z_:][\w:]*)\s*(?:\{[^}]*\})?\s*\[", query))
    return names.pop() if len(names) == 1 else "value"


def _is_syntax(error: OffbeatError) -> bool:
    return bool(re.search(r"parse error|cannot parse|unparsed data|unexpected token", str(error)))


def _now() -> int:
    return round(time.time() * 1000)
