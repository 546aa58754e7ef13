"""Delivery outlasts a receiver that is down, and a restart."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from offbeat.engine.incidents.incident import Event
from offbeat.service.outbox import Outbox
from offbeat.service.receivers import Alertmanager, Notifier
from tests.prometheus_server import alertmanager, firing, free_address, wait_for

OPENED = Event("a", "dip", 3.2, 5, 6, 5, 6, ["rps"], 0, 9, "rps fell\x1b to 0", id="1", status="open")
SECRET = "s3cret-path"


def post(outbox, *events):
    for event in events:
        outbox.post("web", event, {"k8s.pod": "a", "severity": "own"}, {"team": "x"})
    outbox.flush()


def closed(event):
    return replace(event, status="closed")


def test_alerts_wait_for_alertmanager_across_a_restart(tmp_path):
    address, path, notes = free_address(), tmp_path / "outbox", []

    def outbox():
        return Outbox([Alertmanager(f"http://me:{SECRET}@{address}")], path, notes.append)

    brief, first = replace(OPENED, id="2"), outbox()
    post(first, OPENED, brief, closed(brief))
    assert first.close() == 3 and "Cannot deliver" in notes[0]
    assert SECRET not in str(notes) and SECRET.encode() not in path.read_bytes()
    with alertmanager(tmp_path / "server", address) as url:
        second = outbox()
        alerts = {one["labels"]["id"]: one for one in wait_for(lambda: firing(url), "the alerts")}
        assert alerts.keys() == {"1", "2"}  # one that ended meanwhile must still reach someone
        assert alerts["1"]["annotations"]["summary"] == r"rps fell\x1b to 0"
        assert alerts["1"]["labels"] == {
            **{"alertname": "OffbeatIncident", "severity": "critical", "query": "web", "channel": "rps"},
            **{"kind": "dip", "id": "1", "team": "x", "k8s_pod": "a", "exported_severity": "own"},
        }
        post(second, replace(closed(OPENED), kind="level_shift", severity=1.1))
        assert second.close() == 0 and [one["labels"]["id"] for one in firing(url)] == ["2"]


@pytest.fixture
def webhook(monkeypatch):
    """Refuses its first request. Gives the messages that it took."""
    taken, refusals = [], [503]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            taken.extend([] if refusals else [body])
            self.send_response(refusals.pop() if refusals else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HOOK", f"json://127.0.0.1:{server.server_port}/{SECRET}")
        yield taken
        server.shutdown()


def test_a_storm_is_one_message_and_a_replay_is_none(webhook, tmp_path):
    storm, path, notes = [replace(OPENED, id=str(k)) for k in range(30)], tmp_path / "outbox", []
    first = Outbox([Notifier("${HOOK}")], path, notes.append)
    post(first, *storm, closed(storm[0]))
    [message] = wait_for(lambda: webhook, "the second try")
    assert message["title"] == "offbeat: 30 firing, 1 resolved" and first.close() == 0
    assert message["message"].startswith("Firing: web a: rps fell") and "11 more" in message["message"]

    second = Outbox([Notifier("${HOOK}")], path, notes.append)
    post(second, *storm, closed(storm[0]))
    second.end_all_but(lambda alert: alert.labels["id"] != "7")
    assert second.close() == 0 and [one["title"] for one in webhook[1:]] == ["offbeat: 1 resolved"]
    assert SECRET not in str(notes) and SECRET.encode() not in path.read_bytes()
