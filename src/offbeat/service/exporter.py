"""Bands, open incidents and the service's own health, for Prometheus to scrape."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.registry import Collector

from offbeat.core.errors import InputError
from offbeat.io.prometheus.labels import beside

if TYPE_CHECKING:
    from offbeat.service.outbox import Outbox
    from offbeat.service.watch import Watch

LOOPBACK = "127.0.0.1"
BANDS = {
    "observed": "The value of the last row that was judged.",
    "expected": "What that row was expected to be.",
    "lower": "The lowest that a healthy row would have been.",
    "upper": "The highest that a healthy row would have been.",
}
MEANINGS = BANDS | {
    "score": "The detector's score of the last row; about 1 is ordinary.",
    "open_incidents": "How many incidents are open.",
    "incident_severity": "Of an open one; 1 at the threshold.",
    "incidents_total": "Incidents opened since the process started.",
    "rows_total": "Rows judged.",
    "last_row_timestamp_seconds": "When the last row was judged.",
    "unchecked": "1 for a series whose rows are passed over, or whose query fails.",
    "learning": "1 for a series that is still learning.",
    "query_up": "1 if the source answers, and has been read up to the present.",
    "series_over_cap": "How many series are not checked for want of room.",
    "alerts_waiting": "Alerts that a receiver has not taken yet.",
}


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise InputError(f"--listen takes a port or HOST:PORT, such as 9464, not {address!r}.")
    return host or LOOPBACK, int(port)


@contextmanager
def serving(watches: list["Watch"], outbox: "Outbox | None", address: str) -> Iterator[str]:
    """Serve on `PORT` or `HOST:PORT`, and give the URL."""
    (host, port), registry = host_and_port(address), CollectorRegistry()
    registry.register(_Metrics(watches, outbox))
    try:
        server, _ = start_http_server(port, host.strip("[]"), registry)
    except OSError as error:
        raise InputError(f"Cannot listen on {address} ({error.strerror}); choose another address.") from None
    for watch in watches:
        watch.is_scraped = True
    try:
        yield f"http://{host}:{server.server_port}/metrics"
    finally:
        server.shutdown()
        server.server_close()


class _Metrics(Collector):
    def __init__(self, watches: list["Watch"], outbox: "Outbox | None") -> None:
        self._watches, self._outbox = watches, outbox

    def collect(self) -> list[Metric]:
        metrics = {
            name: Metric(f"offbeat_{name.removesuffix('_total')}", meaning, kind)
            for name, meaning in MEANINGS.items()
            for kind in ["counter" if name.endswith("_total") else "gauge"]
        }
        for name, labels, value in self._samples():
            metrics[name].add_sample(f"offbeat_{name}", labels, value)
        return list(metrics.values())

    def _samples(self) -> Iterator[tuple[str, dict[str, str], float]]:
        for key, queue in self._outbox.queues.items() if self._outbox else ():
            yield "alerts_waiting", {"receiver": key}, len(queue)
        for watch in self._watches:
            status, query = watch.status, {"query": watch.job.name} if watch.job.name else {}
            yield "query_up", query, status.is_up
            yield "series_over_cap", query, status.over_cap
            for name, ids in ("learning", status.learning), ("unchecked", status.unchecked):
                yield from ((name, query | {"series": id}, 1) for id in ids)
            for id, series in status.series.items():
                ours = query | {"series": id}
                for channel, score in series.scores.items():
                    yield "score", ours | {"channel": channel}, score
                for channel, band in series.bands.items() if status.is_up else ():
                    labels = beside(series.labels, {"query": "", **ours, "channel": channel})
                    yield from ((name, labels, value) for name, value in zip(BANDS, band, strict=True))
                for event in series.open:
                    labels = {"channel": event.channels[0], "kind": event.kind, "id": event.id}
                    yield "incident_severity", ours | labels, event.severity
                if series.heard:
                    yield "last_row_timestamp_seconds", ours, series.heard
                yield "open_incidents", ours, len(series.open)
                yield "incidents_total", ours, series.incidents
                yield "rows_total", ours, series.rows
