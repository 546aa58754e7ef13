"""Alerts on their way. Each receiver has a queue and a thread, so one that is down holds up nothing."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace

from offbeat.core import archive
from offbeat.core.escaping import printable
from offbeat.core.files import expanded
from offbeat.core.phrases import counted
from offbeat.engine.incidents.incident import Event
from offbeat.io.prometheus.labels import beside
from offbeat.service.receivers import Alert, Receiver

FORMAT = 1
CRITICAL = 2.0
"""An incident that opens at this severity is labelled critical, and a lesser one a warning."""
REPEAT_SECONDS, LONGEST_PAUSE = 60, 30
MOST_QUEUED, MOST_REMEMBERED = 50_000, 10_000


class Outbox:
    """With a `path`, an alert is on disk before `post` returns, and stays until each receiver has it."""

    def __init__(self, receivers: list[Receiver], path: str | None, note: Callable[[str], None]) -> None:
        kinds = [type(one).__name__ for one in receivers]  # addresses are secret, so count them instead
        self.receivers = {
            f"{kinds[k]} {kinds[: k + 1].count(kinds[k])}": one for k, one in enumerate(receivers)
        }
        self.queues: dict[str, list[Alert]] = {key: [] for key in self.receivers}
        self.failing: set[str] = set()
        self._open: dict[str, Alert] = {}
        self._ended: dict[str, None] = {}
        """A restart may repeat events, and these need no second alert."""
        self._path, self._note, self._changed, self._is_closing = path, note, threading.Condition(), False
        if path and expanded(path).exists():
            with archive.reading(path, "outbox", FORMAT, "delete it to start afresh") as content:
                self._open = {alert.key: alert for alert in (Alert(**one) for one in content["open"])}
                self._ended = dict.fromkeys(content["ended"])
                for key, queue in self.queues.items():
                    queue += (Alert(**one) for one in content["queues"].get(key, ()))
        self._threads = [threading.Thread(target=self._deliver, args=[k], daemon=True) for k in self.queues]
        for thread in self._threads:
            thread.start()

    def post(self, query: str, event: Event, own: Mapping[str, str], extra: Mapping[str, str]) -> None:
        """`own` are the series' labels, and `extra` the query's. Call `flush` after the last."""
        alert = _alert(query, event, own, extra)
        with self._changed:
            known = self._open.get(alert.key)
            if event.status == "closed" and known:
                self._ended[alert.key] = None
                self._end(replace(known, annotations=alert.annotations))
            elif known:
                self._open[alert.key] = replace(known, annotations=alert.annotations)
            elif event.status == "open" and alert.key not in self._ended:
                self._open[alert.key] = alert
                self._queue(alert)

    def end_all_but(self, is_open: Callable[[Alert], bool]) -> None:
        """For incidents whose end will never be told, as when a query or a state was deleted."""
        with self._changed:
            for alert in [alert for alert in self._open.values() if not is_open(alert)]:
                self._end(alert)

    def flush(self) -> None:
        with self._changed:
            for key in list(self._ended)[:-MOST_REMEMBERED]:
                del self._ended[key]
            self._save()
            self._changed.notify_all()

    def close(self) -> int:
        """Try once more, and count the alerts that are left."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        deadline = time.monotonic() + 15
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return sum(map(len, self.queues.values()))

    def _end(self, alert: Alert) -> None:
        del self._open[alert.key]
        self._queue(replace(alert, ended=time.time()))

    def _queue(self, alert: Alert) -> None:
        for key, queue in self.queues.items():
            if len(queue) < MOST_QUEUED:
                queue.append(alert)
                if len(queue) == MOST_QUEUED:
                    self._note(
                        f"{MOST_QUEUED:,} alerts wait for {self.receivers[key].name}; more are dropped."
                    )

    def _save(self) -> None:
        if self._path:
            queues = {key: list(map(asdict, queue)) for key, queue in self.queues.items()}
            content = {"open": list(map(asdict, self._open.values())), "ended": list(self._ended)}
            archive.write(self._path, "outbox", FORMAT, content | {"queues": queues})

    def _deliver(self, key: str) -> None:
        receiver, queue, pause, repeat_at, is_last = self.receivers[key], self.queues[key], 0.0, 0.0, False
        while not is_last:
            with self._changed:
                wait = pause or (repeat_at - time.monotonic() if receiver.repeats else None)
                self._changed.wait_for(lambda: self._is_closing or (queue and key not in self.failing), wait)
                is_last, alerts, count = self._is_closing, queue.copy(), len(queue)
                if is_repeat := receiver.repeats and time.monotonic() >= repeat_at:
                    alerts += self._open.values()
            try:
                problem = receiver.send(alerts) if alerts else None
                if count and not problem:
                    with self._changed:
                        del queue[:count]
                        self._save()
            except Exception as error:  # nothing may end this thread; the error's text may hold the address
                problem = type(error).__name__
            if problem and key not in self.failing:
                self._note(f"Cannot deliver to {receiver.name} ({problem}); alerts wait until it takes them.")
            elif not problem and key in self.failing:
                self._note(f"Delivered {counted(count, 'waiting alert')} to {receiver.name}.")
            (self.failing.add if problem else self.failing.discard)(key)
            pause = min(2 * pause or 0.5, LONGEST_PAUSE) if problem else 0.0
            if is_repeat and not problem:
                repeat_at = time.monotonic() + REPEAT_SECONDS
        receiver.close()


def _alert(query: str, event: Event, own: Mapping[str, str], extra: Mapping[str, str]) -> Alert:
    ours = {
        "alertname": "OffbeatIncident" if event.channels else "OffbeatNotChecking",
        "severity": "critical" if event.severity >= CRITICAL else "warning",
        "query": query,
        "channel": event.channels[0] if event.channels else "",
        "kind": event.kind,
    }
    labels = beside(own, {**ours, **extra, "id": event.id})
    subject = " ".join(filter(None, [query, event.series]))
    annotations = {
        "summary": event.reason,
        "description": f"{subject}{': ' * bool(subject)}{event.reason} "
        f"(severity {event.severity:.1f}, since {event.start})",
        "severity": str(event.severity),
    }
    texts = ({name: printable(text) for name, text in some.items()} for some in (labels, annotations))
    return Alert(query, next(texts), next(texts), time.time())
