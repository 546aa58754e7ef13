"""The service with no model, between real servers."""

import json
import re
import subprocess
import time
from pathlib import Path

import httpx
import numpy as np
import pytest
from prometheus_client import CollectorRegistry, Gauge, start_http_server

from tests.prometheus_server import (
    alertmanager,
    firing,
    free_address,
    instant,
    prometheus,
    victoria_metrics,
    wait_for,
)
from tests.service.test_watch import events_in, run

DASHBOARD = json.loads((Path(__file__).parents[2] / "examples" / "dashboard.json").read_text())


def dashboard_queries(series):
    """With the variables filled in, and escaped as Grafana does."""
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    for variable in DASHBOARD["templating"]["list"][1:]:
        queries.append(re.fullmatch(r"label_values\((.*), \w+\)", variable["query"])[1])
    values = {"query": ".*", "series": json.dumps(series)[1:-1], "channel": "value"}
    return [re.sub(r"\$(\w+)", lambda name: values[name[1]], query) for query in queries]


def test_one_command_alerts_across_a_rename_and_a_kill(start, tmp_path):
    rng, registry, level, listen = np.random.default_rng(0), CollectorRegistry(), [400], free_address()
    rps = Gauge("rps", "Requests", ["job", "instance", "pod"], registry=registry)

    def serve(pod, level):
        rps.labels("web", "x", pod).set_function(lambda: level[0] * rng.normal(1, 0.02))

    serve("web-a1", [400]), serve("web-b2", [400])
    pods, _ = start_http_server(0, "127.0.0.1", registry)
    seconds = time.time() - np.arange(5000)[::-1] / 10
    backfill = {
        f'rps{{job="web",instance="x",pod="{pod}"}}': (seconds, rng.normal(400, 8, len(seconds)))
        for pod in ("web-a1", "web-b2")
    }
    targets, new = [f"127.0.0.1:{pods.server_port}", listen], '{pod="web-c3"}'
    with (
        pods,
        prometheus(tmp_path / "prometheus", backfill, targets, interval="100ms") as url,
        alertmanager(tmp_path / "alertmanager") as alerts,
    ):
        command = "watch", "--prometheus", url, "--query", "sum by (pod) (rps)", "--alertmanager", alerts
        command += "--step", "100ms", "--lag", "500ms", "--state", tmp_path / "state", "--listen", listen
        first = start(*command)
        wait_for(lambda: len(instant(url, "offbeat_expected")) == 2, "the bands")
        rps.remove("web", "x", "web-b2"), serve("web-c3", level)
        wait_for(lambda: instant(url, f"offbeat_expected{new} and on(series) offbeat_rows_total > 15"), "it")
        assert [one["metric"]["series"] for one in instant(url, "offbeat_learning")] == [new]

        def outages():
            return [one for one in firing(alerts) if "fell to 0," in one["annotations"]["summary"]]

        level[0] = 0
        [alert] = wait_for(outages, "the alert")
        assert alert["labels"].items() >= {"alertname": "OffbeatIncident", "pod": "web-c3"}.items()
        assert float(alert["annotations"]["severity"]) >= 1 and alert["labels"]["severity"]
        [low] = wait_for(lambda: instant(url, "sum by (pod) (rps) < on(pod) offbeat_lower / 2"), "the join")
        assert low["metric"] == {"pod": "web-c3"}
        for query in dashboard_queries(new):
            wait_for(lambda query=query: instant(url, query), query)
        page = httpx.get(f"http://{listen}/metrics").text
        subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)

        first.kill()
        second, level[0] = start(*command), 400
        assert [one["fingerprint"] for one in outages()] == [alert["fingerprint"]]
        wait_for(lambda: alert["fingerprint"] not in str(firing(alerts)), "its end")
        second.terminate()
        events = events_in(first.stdout.read() + second.stdout.read())
        pods.shutdown()
    assert second.wait() == 0 and "gap" not in {event["kind"] for event in events}
    assert [event["status"] for event in events if event["id"] == alert["labels"]["id"]][-1] == "closed"


def with_a_spike(step):
    """Samples up to now, and the time of the spike."""
    seconds = int(time.time()) // step * step - step * np.arange(4500)[::-1]
    values = np.random.default_rng(0).normal(50, 1, len(seconds))
    values[-20] = 150
    return (seconds, values), np.datetime64(int(seconds[-20]), "s")


def test_victoria_metrics_gives_rows_at_a_short_step(tmp_path):
    samples, spike = with_a_spike(10)
    with victoria_metrics(tmp_path / "server", {'cpu.busy{k8s.pod="a"}': samples}) as url:
        result = run("watch", "--once", "--prometheus", url, "--query", "cpu.busy", "--step", "10s")
        [event] = events_in(result.stdout)
    assert result.exit_code == 0 and event["start"].startswith(str(spike))
    assert event["series"] == '{"cpu.busy","k8s.pod"="a"}'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """`owner` has two series for a moment, once in the history and once lately."""
    (seconds, values), spike = with_a_spike(60)
    backfill = {
        'cpu{host="a"}': (seconds, values),
        'owner{host="a",team="x"}': (seconds, np.ones(len(seconds))),
        'owner{host="a",team="y"}': (seconds[[2000, -50]], [1, 1]),
    }
    with prometheus(tmp_path_factory.mktemp("server") / "files", backfill) as url:
        yield url, spike


def test_steps_at_which_the_query_fails_are_passed_over(server, tmp_path):
    query = "--prometheus", f"{server[0]}/query?g0.expr=up", "--query", "cpu * on(host) group_left owner"
    result = run("watch", "--once", *query, "--state", tmp_path / "state")
    [event] = events_in(result.stdout)
    assert event["start"].startswith(str(server[1])) and "many-to-many matching" in result.stderr
    assert result.exit_code == 2 and "Could not check 7 rows" in result.stderr
    assert run("watch", "--once", *query, "--state", tmp_path / "state").exit_code == 0


def test_one_failing_query_does_not_stop_the_others(server, tmp_path):
    queries = {"typo": "cpu{", "absent": "nothing", "busy": "cpu * 2"}
    tables = "".join(f'[[query]]\nname = "{name}"\nquery = "{query}"\n' for name, query in queries.items())
    (tmp_path / "c.toml").write_text(f'prometheus = "{server[0]}"\nstate = "s"\n{tables}')
    result = run("watch", "--once", "--config", tmp_path / "c.toml")
    [event] = events_in(result.stdout)
    assert event["query"] == "busy" and event["reason"].startswith("busy rose") and result.exit_code == 2
    assert "Error: typo: Prometheus says" in result.stderr and (tmp_path / "s.busy").exists()
    assert "Error: absent: The query gives no series" in result.stderr


def test_a_slip_in_the_only_query_is_an_error_at_once(server):
    result = run("watch", "--prometheus", server[0], "--query", "cpu{")
    assert result.exit_code == 2 and "parse error" in result.stderr
