"""A real Prometheus server on loopback, for the tests that query it or are scraped by it."""

import json
import re
import shutil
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
def prometheus(folder, backfill=None, scrape=(), rules=None, flags=()):
    """Run a server with its files in `folder`, and give its URL.

    `backfill` maps a series such as 'cpu{host="a"}' to its (Unix seconds, values). `scrape` lists the
    host:port targets to scrape five times a second, and `rules` is the text of a rules file.
    """
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("prometheus and promtool are not installed")
    data, log = folder / "data", folder / "prometheus.log"
    data.mkdir(parents=True)
    if backfill:
        _backfill(backfill, folder / "backfill.txt", data)
    (folder / "rules.yml").write_text(rules or "groups: []")
    settings = {
        "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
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
