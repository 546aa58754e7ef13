"""A monitor's scores and open incidents, served for Prometheus to scrape."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from offbeat.core.errors import InputError

if TYPE_CHECKING:
    from offbeat.service.watch import Watch

LOOPBACK = "127.0.0.1"


@contextmanager
def serving(watch: "Watch", address: str) -> Iterator[str]:
    """Serve on `PORT` or `HOST:PORT`, and give the URL."""
    host, _, port = address.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise InputError(f"--listen takes a port or HOST:PORT, such as 9464, not {address!r}.")
    registry = CollectorRegistry()
    registry.register(_Metrics(watch))
    try:
        server, _ = start_http_server(int(port), host.strip("[]") or LOOPBACK, registry)
    except OSError as error:
        raise InputError(f"Cannot listen on {address} ({error.strerror}); choose another address.") from None
    try:
        yield f"http://{host or LOOPBACK}:{server.server_port}/metrics"
    finally:
        server.shutdown()
        server.server_close()


class _Metrics(Collector):
    def __init__(self, watch: "Watch") -> None:
        self._watch = watch

    def collect(self) -> list[Metric]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"offbeat_{name}", meaning, labels=["series", *labels])

        def counter(name: str, meaning: str) -> CounterMetricFamily:
            return CounterMetricFamily(f"offbeat_{name}", meaning, labels=["series"])

        score = gauge("score", "The detector's score of the last row; about 1 is ordinary.", "channel")
        opened = gauge("open_incidents", "How many incidents are open.")
        severity = gauge("incident_severity", "Of an open one; 1 at the threshold.", "channel", "kind", "id")
        last = gauge("last_row_timestamp_seconds", "When the last row was judged.")
        unchecked = gauge("unchecked", "1 for a series whose rows are passed over.")
        incidents = counter("incidents", "Incidents opened since the process started.")
        rows = counter("rows", "Rows judged.")
        for id, series in self._watch.statuses.items():
            for channel, value in series.scores.items():
                score.add_metric([id, channel], value)
            for event in series.open:
                severity.add_metric([id, event.channels[0], event.kind, event.id], event.severity)
            if series.heard:
                last.add_metric([id], series.heard)
            opened.add_metric([id], len(series.open))
            incidents.add_metric([id], series.incidents)
            rows.add_metric([id], series.rows)
        for id in list(self._watch.monitor.unchecked):
            unchecked.add_metric([id], 1)
        return [score, opened, severity, incidents, rows, last, unchecked]
