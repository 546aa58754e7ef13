"""All that one process watches. The watches take turns in one thread, and share the receivers."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from offbeat.core.errors import InputError, OffbeatError
from offbeat.engine.incidents.incident import Event
from offbeat.engine.model.model import Model, load
from offbeat.io import ReadOptions
from offbeat.io.prometheus import milliseconds
from offbeat.io.times.zones import find_zone
from offbeat.service import polling, tailing
from offbeat.service.outbox import Outbox
from offbeat.service.receivers import Alertmanager, Notifier, Receiver
from offbeat.service.settings import Job, Settings
from offbeat.service.watch import Source, Watch

TEXT_LAG = 1000


class Service:
    """`file` and `reading` are for a job with no query. `tell` gets a query's name and its events."""

    def __init__(
        self,
        settings: Settings,
        file: str | None,
        reading: ReadOptions,
        follows: bool,
        tell: Callable[[str, list[Event]], None],
        note: Callable[[str], None],
    ) -> None:
        self._tell, self._note, self.watches = tell, note, list[Watch]()
        self.failures: list[str] = []
        self.failed: list[Watch] = []
        """Those that ended while the others went on."""
        for job in settings.jobs:
            try:
                self.watches.append(_watch(job, settings, file, reading, follows))
            except OffbeatError as error:
                raise type(error)(named(job, str(error))) from None
        receivers: list[Receiver] = [
            *map(Alertmanager, settings.alertmanager),
            *map(Notifier, settings.notify),
        ]
        self.outbox = Outbox(receivers, settings.outbox, note) if receivers else None
        self._unsure = list(self.watches)

    def stop(self) -> None:
        for watch in self.watches:
            watch.stopping = True

    def run(self) -> None:
        running = {
            watch: watch.turns(partial(self._told, watch), partial(self._noted, watch.job))
            for watch in self.watches
        }
        if self.outbox:
            names = {watch.job.name for watch in self.watches}
            self.outbox.end_all_but(lambda alert: alert.query in names)
            self.outbox.flush()
        try:
            while running:
                if all([self._turn(watch, running) for watch in list(running)]):  # noqa: C419 (each must run)
                    time.sleep(tailing.TICK)
        finally:
            if self.outbox and (left := self.outbox.close()):
                self.failures.append(f"Could not deliver {left:,} alerts; with --state, the next run will.")

    def _turn(self, watch: Watch, running: dict[Watch, Iterator[bool]]) -> bool:
        """Whether it was idle."""
        try:
            return next(running[watch])
        except StopIteration:
            del running[watch]
        except OffbeatError as error:
            if not watch.job.name:
                raise
            del running[watch]
            self.failures.append(named(watch.job, str(error)))
            self.failed.append(watch)
            if running:
                self._note(self.failures[-1])
            watch.status = watch.status._replace(is_up=False, unchecked=["", *watch.status.series])
        return False

    def _noted(self, job: Job, note: str) -> None:
        self._note(named(job, note))

    def _told(self, watch: Watch, events: list[Event]) -> None:
        self._tell(name := watch.job.name, events)
        is_first = watch in self._unsure and (watch.poller.is_current if watch.poller else watch.monitor.rows)
        if not self.outbox or not (events or is_first):
            return
        # Once it has caught up, the alerts are made to agree with the state, which may be older or newer.
        standing = watch.open if is_first else []
        for event in events + standing:
            self.outbox.post(name, event, watch.labels(event.series), watch.job.labels)
        if is_first:
            ids = {event.id for event in standing}
            self.outbox.end_all_but(lambda alert: alert.query != name or alert.labels["id"] in ids)
            self._unsure.remove(watch)
        self.outbox.flush()


def named(job: Job, message: str) -> str:
    return f"{job.name}: {message}" if job.name else message


def _watch(job: Job, settings: Settings, file: str | None, reading: ReadOptions, follows: bool) -> Watch:
    if job.detector and not job.model:
        raise InputError("--detector names a model's plug-in; give --model too, or leave it out.")
    model, state = load(job.model, job.detector) if job.model else Model({}, {}), settings.state_of(job)
    verdict = "sensitivity", "direction", "min_duration", "min_change", "holidays", "planned"
    monitor = model.monitor(state=state, **{name: getattr(job, name) for name in verdict}, **reading)
    monitor.roster.most, monitor.roster.zone = (
        job.max_series,
        find_zone(job.timezone) if job.timezone else None,
    )
    lag = polling.LAG if job.query else TEXT_LAG
    if job.lag:
        lag = 0 if job.lag in ("0", "0s") else milliseconds(job.lag, "--lag")
    source: Source
    if job.query:
        source = polling.Poller(monitor, job, lag, follows, may_give_up=len(settings.jobs) == 1)
    elif file in (None, "-"):
        source = tailing.from_stdin(monitor, reading)
    else:
        source = tailing.from_file(monitor, reading, str(file), follows, resumes=bool(state))
    retire = 1000 * milliseconds(job.retire, "--retire") if job.retire else None
    return Watch(job, monitor, source, state, lag / 1000, retire, follows)
