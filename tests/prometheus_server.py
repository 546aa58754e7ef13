"""Real Prometheus, Alertmanager and VictoriaMetrics servers on loopback."""

import json
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

PATIENCE_SECONDS = 120


def wait_for(condition, what):
    """The first true value of `condition()`, on a machine that may be slow."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        time.sleep(0.1)
    pytest.fail(f"Gave up waiting for {what}.")


@contextmanager
def prometheus(folder, backfill=None, scrape=(), rules=None, flags=(), interval="200ms"):
    """Run a server with its files in `folder`, and give its URL.

    `backfill` maps a series such as 'cpu{host="a"}' to its (Unix seconds, values). `scrape` lists the
    host:port targets to scrape at each `interval`, and `rules` is the text of a rules file.
    """
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("prometheus and promtool are not installed")
    data, log = folder / "data", folder / "prometheus.log"
    data.mkdir(parents=True)
    if backfill:
        _backfill(backfill, folder / "backfill.txt", data)
    (folder / "rules.yml").write_text(rules or "groups: []")
    settings = {
        "global": {"scrape_interval": interval, "evaluation_interval": "200ms"},
        "rule_files": ["rules.yml"],
        "scrape_configs": [
            {"job_name": "offbeat", "honor_labels": True, "static_configs": [{"targets": list(scrape)}]}
        ],
    }
    (folder / "prometheus.yml").write_text(json.dumps(settings))  # JSON is YAML
    command = [
        "prometheus",
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={data}",
        "--storage.tsdb.retention.time=20y",
        "--web.listen-address=127.0.0.1:0",
        *flags,
    ]

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r'"Listening on".*address=(127\.0\.0\.1:\d+)\s', log.read_text())

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            url = f"http://{wait_for(address, 'Prometheus to listen')[1]}"
            wait_for(lambda: httpx.get(f"{url}/-/ready").is_success, "Prometheus to be ready")
            yield url
        finally:
            process.kill()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return f"127.0.0.1:{taken.getsockname()[1]}"


@contextmanager
def _running(folder, command, ready):
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            wait_for(lambda: process.poll() is not None or httpx.get(ready).is_success, command[0])
            assert process.poll() is None, (folder / "log").read_text()
            yield
        finally:
            process.kill()


@contextmanager
def alertmanager(folder, address=None):
    """With clustering off, and no route that leads anywhere. Gives its URL."""
    folder.mkdir(parents=True)
    (folder / "config.yml").write_text("{route: {receiver: nobody}, receivers: [{name: nobody}]}")
    address = address or free_address()
    files = f"--config.file={folder / 'config.yml'}", f"--storage.path={folder}"
    command = [
        "prometheus-alertmanager",
        *files,
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]
    with _running(folder, command, f"http://{address}/-/ready"):
        yield f"http://{address}"


def firing(url):
    """The alerts in an Alertmanager that are not resolved."""
    return httpx.get(f"{url}/api/v2/alerts").json()


@contextmanager
def victoria_metrics(folder, backfill):
    """As `prometheus`."""
    folder.mkdir(parents=True)
    url = f"http://{(address := free_address())}"
    command = ["victoria-metrics", f"-storageDataPath={folder / 'data'}", f"-httpListenAddr={address}"]
    with _running(folder, command, f"{url}/health"):
        for name, (seconds, values) in backfill.items():
            lines = (f"{name} {y} {1000 * at}\n" for at, y in zip(seconds, values, strict=True))
            httpx.post(f"{url}/api/v1/import/prometheus", content="".join(lines)).raise_for_status()
        wait_for(
            lambda: (
                httpx.get(f"{url}/internal/force_flush")
                and len(instant(url, 'count_over_time({__name__!=""}[1d]) > 100')) == len(backfill)
            ),
            "the samples",
        )
        yield url


def instant(url, query):
    """The result of an instant query, as Prometheus gives it."""
    return httpx.get(f"{url}/api/v1/query", params={"query": query}).json()["data"]["result"]


def _backfill(series, path, data):
    with path.open("w") as file:
        for name, (seconds, values) in sorted(series.items()):
            file.writelines(f"{name} {float(y)!r} {at:.3f}\n" for at, y in zip(seconds, values, strict=True))
        file.write("# EOF\n")
    # promtool reads the whole file again for each block, and by default a block is two hours.
    create = ["promtool", "tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics"]
    subprocess.run([*create, path, data], check=True, capture_output=True)
