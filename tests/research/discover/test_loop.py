"""`discover run`, through the real SDKs."""

import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.research.discover import models, prompt
from offbeat.research.discover.ledger import Ledger, Try
from tests.research.discover.model_server import HANG, HANG_UP, Fails, Says, Sends, code, serving
from tests.research.discover.programs import GOOD, LEAKY, POOR

KEY = "sk-made-up-for-this-test"
FOLDER = Path("offbeat-search")
both = pytest.mark.parametrize("api", ["openai", "anthropic"])


def tries():
    return Ledger(FOLDER / "ledger.jsonl").tries


def arguments(server, api="openai"):
    return ["run", "data.csv", "--model", "m", "--api", api, "--base-url", server.url]


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(models, "time", SimpleNamespace(sleep=waited.append, monotonic=time.monotonic))
    return waited


@both
def test_a_search_survives_every_failure_and_returns_the_best(api, discover, monkeypatch, waits):
    monkeypatch.setenv(f"{api.upper()}_API_KEY", KEY)
    script = [
        Fails(429, headers={"retry-after": "7"}),
        Fails(529 if api == "anthropic" else 503, headers={}),
        HANG_UP,
        code(GOOD),
        code(f"{POOR}# {KEY} \ud800"),
        code(LEAKY),
        Says("I would use a transformer."),
        Says(f"```python\n{GOOD}", "cut"),
        Says(None, "refused"),
        code("def score(train, test):\n    return test[:, 0] / 0"),
        code('"""\x1b[2JClear."""\ndef score(train, test):\n    return -test[:, 0]'),
    ]
    with serving(*script) as server:
        result = discover(*arguments(server, api), "--tries", 8)

    assert waits == [7, 2, 4] and server.keys == {KEY}
    errors = [None, None, None, "ValueError", "NoCode", "CutOff", "Refused", "NotFinite", None]
    assert [one.error for one in tries()] == errors
    assert (FOLDER / "found.py").read_text() == GOOD and sum(one.tokens for one in tries()) == 8000
    last = server.requests[-1]["messages"][-1]["content"]
    assert all(
        part in last for part in (GOOD, POOR, LEAKY, "ValueError on line 3", f"{tries()[2].score:.4f}")
    )
    assert "one principle" in json.dumps(server.requests[-1])
    written = "".join(path.read_text() for path in FOLDER.iterdir())
    for text in json.dumps(server.requests), written, result.output:
        assert not any(secret in text for secret in ("73914", "73915", "secret_name", KEY, "\x1b"))
    assert "Distance to the nearest" in result.stdout and "spectral" in result.stdout


@both
@pytest.mark.parametrize(
    ("step", "advice", "requests"),
    [
        (Fails(401, f"Wrong key {KEY}"), "_API_KEY", 1),
        (Fails(404), "check --model", 1),
        (Fails(429, "insufficient_quota"), "insufficient_quota", 1),
        (Fails(500), "run the same command later", 8),
        (Sends({"object": "list"}), "not a model's reply", 1),
    ],
)
def test_a_server_that_will_not_serve_ends_the_run(api, step, advice, requests, discover, monkeypatch, waits):
    monkeypatch.setenv(f"{api.upper()}_API_KEY", KEY)
    with serving(*[step] * 9) as server:
        result = discover(*arguments(server, api), status=2)
    assert advice in result.stderr and KEY not in result.output
    assert len(server.requests) == requests and len(tries()) == 1


def ask(server, api, seconds=600):
    model = models.connect("m", api, server.url)
    return model.ask("", "", 64_000, time.monotonic() + seconds, lambda _: None)


@both
def test_an_error_sent_with_status_200_is_retried(api, waits):
    partial = {"message": {"content": "Half"}, "finish_reason": "error"}
    script = [
        Sends({"error": {"code": 502, "message": "The provider is down."}}),
        Sends({"error": {"code": 429, "message": "Slow down."}}),
        Sends({"error": "No."}),
        Sends({"choices": [partial | {"error": {"code": "server_error"}}]}),
        Sends({"choices": [partial]}),
        Sends(Says("Whole").answer(api == "openai") | {"error": None}),
    ]
    with serving(*script) as server:
        assert ask(server, api) == ("Whole", None, 1000) and waits == [1, 2, 4, 8, 16]


@both
@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ({"code": 402, "message": "Add credit."}, "Add credit"),
        ({"type": "authentication_error", "message": KEY}, r"\[key\].*_API_KEY"),
        ({"code": 400, "message": "Over the maximum context length."}, "lower --context"),
    ],
)
def test_an_error_sent_with_status_200_that_will_not_pass_is_not(api, error, advice, monkeypatch, waits):
    monkeypatch.setenv(f"{api.upper()}_API_KEY", KEY)
    with serving(Sends({"error": error})) as server, pytest.raises(models.ModelError, match=advice):
        ask(server, api)
    assert waits == []


def test_anthropics_replies_are_streamed_and_only_a_whole_stream_counts(waits):
    broken = [Says("Half a reply", breaks=how) for how in ("stops", "dropped", "stops", "overloaded_error")]
    with serving(*broken, Says("A reply in two pieces"), Says("Endless", breaks="trickles")) as server:
        assert ask(server, "anthropic") == ("A reply in two pieces", None, 1000) and len(waits) == 4
        with pytest.raises(models.OutOfTimeError):
            ask(server, "anthropic", seconds=0.2)
    assert all(request["stream"] for request in server.requests)


@pytest.mark.parametrize(
    ("api", "message"),
    [("openai", "context_length_exceeded"), ("anthropic", "prompt is too long: 9000 tokens > 8000 maximum")],
)
def test_a_prompt_that_is_too_long_is_trimmed(api, message, discover):
    long = POOR + "# padding\n" * 3000
    with serving(code(GOOD), code(long), Fails(400, message), Fails(413), Fails(413), code(POOR)) as server:
        discover(*arguments(server, api), "--tries", 3)
    before, after = (server.requests[at]["messages"][-1]["content"] for at in (2, -1))
    assert long in before and long not in after and GOOD in after and "Try 2: score" in after


def test_the_newer_name_of_the_reply_limit_is_used_where_asked_for(discover):
    with serving(Fails(400, "Use 'max_completion_tokens' instead."), code(POOR)) as server:
        discover(*arguments(server), "--tries", 1, "--reply-tokens", 500)
    assert server.requests[0]["max_tokens"] == server.requests[1]["max_completion_tokens"] == 500


def test_the_token_budget_holds_across_runs(discover):
    with serving(*[Says("No.")] * 9) as server:
        for _ in range(2):
            output = discover(*arguments(server), "--tokens", 3300).output
            assert "--tokens is spent" in output and "No try beat the seed" in output
    assert len(server.requests) == 3 and server.requests[-1]["max_tokens"] < 1300


@both
@pytest.mark.parametrize("step", [HANG, Fails(429, headers={"retry-after": "600"})])
def test_the_time_budget_cuts_a_wait_short(api, step, discover):
    with serving(step) as server:
        assert "--minutes is spent" in discover(*arguments(server, api), "--minutes", 0.01).stderr


def test_a_killed_search_resumes(discover):
    with serving(code(GOOD), HANG, code(POOR)) as server:
        command = [sys.executable, "-m", "offbeat", "discover", *arguments(server), "--tries", "2"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            has_hung = server.hung.wait(200)
            process.kill()
        assert has_hung
        with (FOLDER / "ledger.jsonl").open("a") as file:
            file.write('{"record": "try", "progr')
        before = (FOLDER / "ledger.jsonl").read_text()
        discover(*arguments(server), "--tries", 2)
        assert "other data or options" in discover(*arguments(server), "--seed", 1, status=2).stderr
    assert [one.program for one in tries()[1:]] == [GOOD, POOR]
    assert (FOLDER / "ledger.jsonl").read_text().startswith(before)
    assert server.requests[2] == server.requests[1]


@pytest.mark.parametrize(("model", "key"), [("gpt", "OPENAI_API_KEY"), ("claude", "ANTHROPIC_API_KEY")])
def test_a_missing_key_is_named(model, key):
    with pytest.raises(models.InputError, match=key):
        models.connect(model, None, None)


@given(
    st.lists(st.tuples(st.none() | st.floats(0, 1), st.integers(0, 60)), max_size=80), st.integers(400, 9000)
)
def test_the_trajectory_fits_and_keeps_the_best_program(outcomes, tokens):
    history = [
        Try(f"program {number}\n" * lines, score, None if score is not None else "Crash", number=number)
        for number, (score, lines) in enumerate([(0.1, 5), *outcomes])
    ]
    text, best = prompt.trajectory(history, tokens), max(history, key=lambda one: one.score or 0)
    assert prompt.estimated_tokens(text) <= tokens + 1
    assert best.program in text and f"Try {len(outcomes)}:" in text
    assert all(one.program in prompt.trajectory(history, 10**6) for one in history)


@pytest.mark.parametrize(
    ("reply", "is_whole", "wanted"),
    [
        (f"```python\n{POOR}```\nBetter:\n```py\n{GOOD}```\n```\npip install numpy\n```", True, GOOD),
        (f"<think>```python\n{POOR}```</think>\n{GOOD}".replace("\n", "\r\n"), True, GOOD),
        (f"Here:\n```python\n{GOOD}", True, GOOD),
        (f"Here:\n```python\n{GOOD}", False, None),
        (f"```python\n{GOOD}```\nIt works because", False, GOOD),
        ("1. Try\n   ```python\n   def score(a, b): ...\n   ```", True, "def score(a, b): ...\n"),
        ("```python\nx = 1\n```", True, "x = 1\n"),
        ("", True, None),
    ],
)
def test_the_program_in_a_reply(reply, is_whole, wanted):
    assert prompt.program_in(reply, is_whole) == wanted
