"""What a real Prometheus does not do on demand: fail for a while, redirect, or quote a token back."""

import base64
import json
import socket
import threading
import traceback
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import pytest

import offbeat
from offbeat.io.prometheus import TOKEN_VARIABLE, Server, UnavailableError

TOKEN = "s3cret/token"
DATA = {"resultType": "matrix", "result": [{"metric": {}, "values": [[60, "1"]]}]}
GOOD = 200, {"status": "success", "data": DATA}, {}


def failure(status, message):
    return status, {"status": "error", "errorType": "internal", "error": message}, {}


@pytest.fixture
def serve(monkeypatch):
    """Give `answers` in turn, the last for ever; None drops the connection. Returns a URL and requests."""
    monkeypatch.setenv(TOKEN_VARIABLE, f"{TOKEN}\n")

    def start(*answers):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self)
                if answer := answers[min(len(seen), len(answers)) - 1]:
                    self.send_response(answer[0])
                    for header in answer[2].items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(json.dumps(answer[1]).replace("/", "\\/").encode())

            def log_message(self, *_):
                pass

        server = servers.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", seen

    with ExitStack() as servers:
        yield start


def ask(url):
    with Server(url, pauses=(0, 0, 0)) as server:
        return server.query_range("up", 60_000, 60_000, 60_000)


def test_what_is_transient_is_tried_again(serve):
    url, seen = serve(failure(503, "starting"), None, (429, "", {"Retry-After": "0"}), GOOD)
    assert ask(url).traces["{}"].values.tolist() == [1]
    assert [request.headers["Authorization"] for request in seen] == [f"Bearer {TOKEN}"] * 4


@pytest.mark.parametrize(
    ("answer", "tries", "advice"),
    [
        (failure(503, f"query timed out for {TOKEN}"), 4, "query timed out"),
        (failure(400, f"cannot parse Bearer {TOKEN}"), 1, "cannot parse"),
        (failure(422, f"{'long ' * 98}{TOKEN}"), 1, "long"),
        (failure(401, f"{TOKEN} has expired"), 1, "refused access.*expired"),
        ((200, f"<html>Hello {TOKEN}</html>", {}), 1, "did not answer as Prometheus does"),
        ((302, "", {"Location": f"/login/{TOKEN}?token={TOKEN}"}), 1, "redirects to"),
    ],
)
def test_a_failure_shows_the_servers_words_and_never_the_token(serve, answer, tries, advice):
    url, seen = serve(answer)
    with pytest.raises(offbeat.OffbeatError, match=advice) as raised:
        ask(url)
    assert len(seen) == tries
    assert TOKEN[:4] not in "".join(traceback.format_exception(raised.value))


PARTIAL = [{"isPartial": True}, {"warnings": ["receive series from Addr: store-1:10901: rpc error"]}]


@pytest.mark.parametrize("flaw", PARTIAL)
def test_a_partial_answer_is_asked_for_again_and_never_checked(serve, flaw):
    partial = 200, GOOD[1] | flaw, {}
    assert ask(serve(partial, GOOD)[0]).notes == []
    with pytest.raises(UnavailableError, match="only partial"):
        ask(serve(*[partial] * 4)[0])


@pytest.mark.parametrize("flaw", PARTIAL)
def test_a_saved_partial_answer_is_not_healthy(flaw, tmp_path):
    trace = {"metric": {"__name__": "up"}, "values": [[1.7e9 + 60 * k, str(k % 3)] for k in range(50)]}
    body = {"status": "success"} | flaw | {"data": {"resultType": "matrix", "result": [trace]}}
    (tmp_path / "saved.json").write_text(json.dumps(body))
    assert "only partial" in offbeat.detect(tmp_path / "saved.json").unchecked["up:up"]


def test_a_warning_never_shows_the_token(serve):
    url, _ = serve((200, GOOD[1] | {"warnings": [f"{TOKEN} expires soon"], "infos": ["not a counter"]}, {}))
    assert [*map(str, ask(url).notes)] == [
        "Prometheus says: *** expires soon",
        "Prometheus says: not a counter",
    ]


def test_a_redirect_is_not_followed(serve):
    other, reached = serve(GOOD)
    url, _ = serve((307, "", {"Location": f"{other}/api/v1/query_range?query=up"}))
    with pytest.raises(offbeat.InputError, match=f"redirects to {other};"):
        ask(url)
    assert reached == []


def test_a_token_that_no_header_can_hold_is_not_shown(serve, monkeypatch):
    url, seen = serve(GOOD)
    monkeypatch.setenv(TOKEN_VARIABLE, "s3cret\nmore")
    with pytest.raises(offbeat.InputError, match=TOKEN_VARIABLE) as raised:
        ask(url)
    assert "s3cret" not in str(raised.value) and not seen


def test_a_password_and_parameters_in_the_address_are_sent_and_not_shown(serve):
    url, seen = serve((404, "", {}))
    url = url.replace("//", "//ann:p%40ss@") + "/prom?tenant=blue"
    with pytest.raises(offbeat.InputError, match=r"^http://127\.0\.0\.1:\d+/prom did not"):
        ask(url)
    assert seen[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ann:p@ss').decode()}"
    assert seen[0].path.startswith("/prom/api/v1/query_range?tenant=blue&query=up")
    assert "ann" not in repr(offbeat.Prometheus(url, "up"))


def test_a_server_that_is_down_is_named():
    with socket.socket() as deaf, pytest.raises(UnavailableError, match="No answer from http://127"):
        deaf.bind(("127.0.0.1", 0))
        ask(f"127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize(
    "since",
    ["2025-03-10T09:58:30", "2025-03-10T08:58:30Z", "1741597110", datetime(2025, 3, 10, 8, 59, tzinfo=UTC)],
)
def test_a_range_lies_on_multiples_of_its_step(serve, since):
    url, seen = serve(GOOD)
    query = offbeat.Prometheus(url, "up", since=since, until="2025-03-10T10:12", step=timedelta(minutes=5))
    query.fetch(ZoneInfo("Europe/Berlin"))
    asked = dict(parse_qsl(urlsplit(seen[0].path).query))
    assert [float(asked[name]) for name in ("start", "end", "step")] == [1741597200, 1741597800, 300]


def test_any_header_is_sent_and_a_plain_refusal_is_shown(serve, monkeypatch):
    monkeypatch.setenv("TENANT", "team-secret")
    url, seen = serve((401, "no org id", {}), (403, "unknown tenant team-secret", {}))
    with pytest.raises(offbeat.InputError, match="no org id"):
        ask(url)
    with pytest.raises(offbeat.InputError, match=r"unknown tenant \*\*\*"):
        offbeat.read(offbeat.Prometheus(url, "up", http_header="X-Scope-OrgID: ${TENANT}"))
    assert seen[1].headers["X-Scope-OrgID"] == "team-secret"
