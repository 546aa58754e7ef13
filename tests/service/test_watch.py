"""`offbeat fit` and `offbeat watch`, as real processes where it matters."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from tests.engine.monitor.feeds import clean, eventful, long_table
from tests.prometheus_server import instant, prometheus, wait_for

RULES = Path(__file__).parents[2] / "examples" / "alerts.yml"
KILLED_WHILE_SAVING = """
import os, signal, zipfile
from offbeat.cli import main
from offbeat.service import tailing
tailing.BLOCK, opened, count = 4096, zipfile.ZipFile.open, [0]
def open(self, name, mode="r", *rest, **options):
    count[0] += mode == "w" and name == "1.npy"
    if count[0] == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return opened(self, name, mode, *rest, **options)
zipfile.ZipFile.open = open
main()
"""


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)


def events_in(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def feed(tmp_path, monkeypatch):
    """In the working folder: m, a model; and feed.csv. Gives the events."""
    monkeypatch.chdir(tmp_path)
    history, rows = eventful()
    history.to_csv("history.csv", index=False)
    rows.to_csv("feed.csv", index=False)
    assert (
        "A model of 'a', 'b', from 1,152 rows, with neighbors" in run("fit", "history.csv", "-o", "m").stdout
    )
    monitor = offbeat.load("m").monitor()
    return [event.to_dict() for event in monitor.update(pd.read_csv("feed.csv", dtype=str))]


def test_fit_then_watch_and_detect(feed):
    result = run("watch", "--model", "m", input=Path("feed.csv").read_text())
    assert (result.exit_code, events_in(result.stdout)) == (
        0,
        feed,
    ) and "repeated an earlier one" in result.stderr
    found = run("detect", "feed.csv", "--model", "m", "--format", "json", "--exit-code")
    assert found.exit_code == 1 and len(json.loads(found.stdout)["incidents"]) >= len(feed) // 2


@pytest.mark.parametrize("again", ["the rest", "the rest with a header", "everything"])
def test_standard_input_carries_on_from_the_state(feed, again):
    header, *lines = Path("feed.csv").read_text().splitlines(keepends=True)
    first = run("watch", "--model", "m", "--state", "s", input=header + "".join(lines[:320]))
    rest = header * (again != "the rest") + "".join(lines[0 if again == "everything" else 320 :])
    assert events_in(first.stdout + run("watch", "--model", "m", "--state", "s", input=rest).stdout) == feed


def test_a_kill_during_a_state_write_loses_nothing(feed):
    arguments = ["watch", "feed.csv", "--once", "--model", "m", "--state", "s"]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_WHILE_SAVING, *arguments], capture_output=True, text=True
    )
    assert killed.returncode == -signal.SIGKILL and Path("s").exists() and list(Path().glob(".*.part"))
    before, after = events_in(killed.stdout), events_in(run(*arguments).stdout)
    assert before == feed[: len(before)] and after == feed[-len(after) :]
    assert len(after) < len(feed) <= len(before) + len(after)
    assert run(*arguments).stdout == "" and not list(Path().glob(".*.part"))


def test_a_half_written_line_waits_for_the_next_run(tmp_path):
    offbeat.fit(np.random.default_rng(0).normal(50, size=500)).save(tmp_path / "m")
    (tmp_path / "feed").write_text("50.1\n50.2\n4")
    arguments = "watch", tmp_path / "feed", "--once", "--model", tmp_path / "m"
    assert events_in(run(*arguments).stdout)[0]["observed"] == 4
    first = run(*arguments, "--state", tmp_path / "s")
    (tmp_path / "feed").write_text("50.1\n50.2\n49.9\n")
    second, third = (run(*arguments, "--state", tmp_path / "s") for _ in range(2))
    assert first.stdout == second.stdout == "" and "next run" in first.stderr and "no new" in third.stderr
    assert offbeat.load(tmp_path / "m").monitor(state=tmp_path / "s").rows == 3


def test_rows_that_cannot_be_read_are_not_healthy(feed):
    lines = Path("feed.csv").read_text().splitlines(keepends=True)[:40]
    for spoilt, status in (1, 0), (20, 2):
        text = "".join(lines[:-spoilt] + [line.replace("2025", "soon") for line in lines[-spoilt:]])
        result = run("watch", "--model", "m", input=text)
        assert result.exit_code == status and "without a readable time" in result.stderr


def test_a_separator_is_named_as_for_detect(feed):
    text = Path("feed.csv").read_text().replace(",", ";")
    assert events_in(run("watch", "--model", "m", "--separator", "semicolon", input=text).stdout) == feed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit history.csv -o history.csv", "not a table"),
        ("watch --model history.csv", "not an offbeat model"),
        ("watch --model m --state m", "overwrite an input"),
        ("watch --model m --state history.csv", "not an offbeat state"),
        ("watch --model m absent.csv", "Cannot read absent.csv"),
        ("watch --model m --listen soon", "takes a port"),
        ("watch --model m --query up", "--prometheus"),
        ("watch --model m --detector zscore", "fitted with neighbors"),
        ("watch --model m", "no rows"),
        ("watch --model m --decimal x", "a point or a comma"),
    ],
)
def test_slips(feed, arguments, message):
    before = Path("history.csv").read_bytes(), Path("m").read_bytes()
    result = run(*arguments.split(), input="")
    assert result.exit_code == 2 and message in result.stderr and "Traceback" not in result.stderr
    assert before == (Path("history.csv").read_bytes(), Path("m").read_bytes())


def test_one_bad_series_does_not_stop_the_others(tmp_path):
    history, rows = clean()
    long_table({"x": history, "y": history, "tiny": history[:5]}).to_csv(tmp_path / "h.csv", index=False)
    fitted = run("fit", tmp_path / "h.csv", "-o", tmp_path / "m")
    assert fitted.exit_code == 2 and "Could not learn tiny" in fitted.stderr
    rows.loc[200, "a"] += 30
    data = long_table({"x": rows, "y": rows[::3], "tiny": rows}).to_csv(index=False)
    result = run("watch", "--model", tmp_path / "m", input=data)
    assert result.exit_code == 2 and {event["series"] for event in events_in(result.stdout)} == {"x", "tiny"}
    assert "y: The rows are 15 min apart" in result.stderr and "learning 1 series ('tiny')" in result.stderr
    assert "Note: Cannot check y" in result.stderr  # at once, since a live monitor never ends


def test_a_silent_feed_is_a_gap_and_a_signal_saves_the_state(start, tmp_path):
    time = pd.date_range("2025-01-06", periods=600, freq="20ms")
    frame = pd.DataFrame({"time": time, "a": np.random.default_rng(0).normal(size=600)})
    offbeat.fit(frame[:500]).save(tmp_path / "m")
    arguments = "watch", "--model", tmp_path / "m", "--state", tmp_path / "s"
    process = start(*arguments)
    process.stdin.write(frame[500:550].to_csv(index=False))
    process.stdin.flush()
    opened = json.loads(process.stdout.readline())
    assert (opened["kind"], opened["status"], opened["start"]) == ("gap", "open", time[549].isoformat())
    process.terminate()
    assert process.wait() == 0
    [ended] = events_in(run(*arguments, input=frame[550:].to_csv(index=False)).stdout)
    assert (ended["id"], ended["status"]) == (opened["id"], "closed")


def test_promtool_accepts_the_example_rules():
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    assert "5 rules found" in subprocess.check_output(["promtool", "check", "rules", RULES], text=True)


def test_prometheus_scrapes_the_metrics_and_fires_the_example_alert(feed, start, tmp_path):
    process = start("watch", "--model", "m", "--listen", "0")
    address = re.search(r"http://(127\.0\.0\.1:\d+)/metrics", process.stderr.readline())[1]
    lines = Path("feed.csv").read_text().splitlines(keepends=True)
    with prometheus(tmp_path / "server", scrape=[address], rules=RULES.read_text()) as url:
        process.stdin.write("".join(lines[:330]))
        process.stdin.flush()
        [alert] = wait_for(
            lambda: instant(url, 'ALERTS{alertname="OffbeatIncident",kind="stuck"}'), "the alert"
        )
        assert alert["metric"]["channel"] == "a" and alert["metric"]["id"] in {event["id"] for event in feed}
        assert len(instant(url, "offbeat_score")) == 2
        process.stdin.write("".join(lines[330:420]))
        process.stdin.flush()
        wait_for(lambda: instant(url, "offbeat_open_incidents == 0 and offbeat_rows_total == 419"), "its end")
        assert instant(url, "offbeat_incidents_total")[0]["value"][1] == "3"
    page = httpx.get(f"http://{address}/metrics").text
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130


def test_fit_from_prometheus_and_poll_it(start, tmp_path):
    rng, seconds = np.random.default_rng(0), int(time.time()) - np.arange(3000)[::-1] - 5
    values = {host: rng.normal(size=len(seconds)) for host in "ab"}
    values["b"][-300] += 40
    backfill = {f'cpu{{host="{host}"}}': (seconds, own) for host, own in values.items()}
    with prometheus(tmp_path / "server", backfill) as url:
        query = "--prometheus", url, "--query", "cpu"
        fitted = run("fit", *query, "--since", "1h", "--until", "1000s", "--step", "1s", "-o", tmp_path / "m")
        assert fitted.exit_code == 0 and "2 series" in fitted.stdout
        arguments = "watch", *query, "--model", tmp_path / "m", "--state", tmp_path / "s", "--since", "900s"
        arguments += "--lag", "1s"
        opened, ended = events_in(run(*arguments, "--once").stdout)[:2]
        assert (opened["series"], opened["kind"], ended["id"]) == ('cpu{host="b"}', "spike", opened["id"])
        assert pd.Timestamp(opened["start"]).timestamp() == seconds[-300]

        def polled():
            return offbeat.load(tmp_path / "m").monitor(state=tmp_path / "s").position["next"]

        process, first = start(*arguments), polled()
        second = wait_for(lambda: (now := polled()) > first and now, "a poll")
        wait_for(lambda: polled() > second, "another poll")
        process.terminate()
        assert opened["id"] not in process.stdout.read() and process.wait() == 0
