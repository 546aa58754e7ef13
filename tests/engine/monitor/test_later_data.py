"""Later data that differs from the history: it stops, strays in time, or is spelt another way."""

import json
import time
from functools import cache

import numpy as np
import pandas as pd
import pytest

import offbeat
from tests.engine.monitor.feeds import clean, closed, long_table
from tests.prometheus_server import prometheus
from tests.service.test_watch import events_in, run

HISTORY, ROWS = clean(rows=120)


@cache
def model():
    return offbeat.fit(HISTORY)


def test_once_notices_a_file_that_no_longer_grows(tmp_path, monkeypatch):
    model().save(tmp_path / "m")
    ROWS[:50].to_csv(feed := tmp_path / "feed.csv", index=False)
    arguments = "watch", feed, "--once", "--model", tmp_path / "m", "--state", tmp_path / "s"
    assert [(done.exit_code, done.stdout) for done in (run(*arguments), run(*arguments))] == [(0, "")] * 2
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    first, second = run(*arguments), run(*arguments)
    [opened] = events_in(first.stdout)
    assert (opened["kind"], first.exit_code, second.exit_code, second.stdout) == ("gap", 2, 2, "")
    ROWS[80:].to_csv(feed, index=False, header=False, mode="a")
    back = run(*arguments)
    assert back.exit_code == 0 and [event["id"] for event in events_in(back.stdout)] == [opened["id"]]


def test_once_notices_an_id_that_stops_or_never_comes(tmp_path):
    offbeat.fit(long_table(dict.fromkeys("xyz", HISTORY))).save(tmp_path / "m")
    data = long_table({"x": ROWS, "y": ROWS[:50]}).to_csv(index=False)
    done = run("watch", "--once", "--model", tmp_path / "m", input=data)
    assert [(event["series"], event["kind"]) for event in events_in(done.stdout)] == [("y", "gap")]
    assert done.exit_code == 2 and "Could not check z" in done.stderr


def test_prometheus_series_that_have_stopped(tmp_path):
    rng, seconds = np.random.default_rng(0), int(time.time()) - 60 * np.arange(900)[::-1] - 5
    backfill = {
        f'cpu{{host="{host}"}}': (seconds[:rows], rng.normal(size=rows))
        for host, rows in {"up": 900, "gone": 800}.items()
    }
    with prometheus(tmp_path / "server", backfill) as url:
        both, gone = (("--prometheus", url, "--query", query) for query in ("cpu", 'cpu{host="gone"}'))
        run("fit", *both, "--since", "15h", "--until", "3h", "-o", tmp_path / "m")
        done = run("watch", *both, "--model", tmp_path / "m", "--since", "3h", "--once")
        gaps = [event["series"] for event in events_in(done.stdout) if event["kind"] == "gap"]
        assert gaps == ['cpu{host="gone"}']
        replaced, dead = (run("detect", *query, "--since", "15h") for query in (both, gone))
        assert replaced.exit_code == 0 and "stopped before the end" in replaced.output
        assert dead.exit_code == 2 and "no samples after" in dead.stderr


@pytest.mark.parametrize(
    ("row", "stray"), [(0, "2099"), (0, "1970"), (1, "2099"), (50, "2099"), (50, "2025-01-11")]
)
def test_a_stray_time_costs_only_its_own_row(row, stray, tmp_path):
    rows = ROWS.copy()
    rows.loc[row, "time"] = pd.Timestamp(stray)
    rows.loc[80, "a"] += 30
    whole, single, before = (model().monitor() for _ in range(3))
    events = whole.update(rows)
    assert closed(events) == [("spike", 80, 80)] and len(events) == 2
    assert whole.notes == [
        f"Passed over 1 row whose time is far from the others (first: data row {row + 1})."
    ]
    assert [event for one in rows.to_dict("records") for event in single.update(one)] == events
    assert before.update(rows[: row + 1]) == []
    before.save(tmp_path / "s")
    assert model().monitor(state=tmp_path / "s").update(rows[row + 1 :]) == events


@pytest.mark.parametrize(("last", "kinds"), [("2025-01-11", {"gap"}), ("2099", set())])
def test_a_last_row_after_a_pause(last, kinds, tmp_path):
    model().save(tmp_path / "m")
    rows = ROWS[:30].copy()
    rows.loc[29] = ROWS.loc[0]
    rows.loc[29, "time"] = pd.Timestamp(last)
    done = run("watch", "--model", tmp_path / "m", input=rows.to_csv(index=False))
    assert {event["kind"] for event in events_in(done.stdout)} == kinds
    assert ("far from the others" in done.stderr) != bool(kinds)


def spelt(frame, unit, factor=1):
    return frame.assign(a=[f"{value * factor:.6f} {unit}".strip() for value in frame["a"]])


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [("ms", "ms", 1), ("ms", "s", 1e-3), ("ms", "", 1), ("req/s", "K req/s", 1e-3), ("", "%", 1)],
)
def test_later_units_are_converted_to_the_historys(ours, theirs, factor, tmp_path):
    offbeat.fit(spelt(HISTORY, ours)).save(tmp_path / "m")
    rows = ROWS.copy()
    rows.loc[80, "a"] = 99
    rows, fitted = spelt(rows, theirs, factor), offbeat.load(tmp_path / "m")
    single = fitted.monitor()
    for found in (
        offbeat.detect(rows, model=fitted).incidents,
        fitted.monitor().update(rows)[1:],
        fitted.monitor().update(offbeat.read(rows))[1:],
        [event for row in rows.to_dict("records") for event in single.update(row)][1:],
    ):
        assert [(one.start_row, round(one.observed)) for one in found] == [(80, 99)]


def test_each_series_keeps_its_own_unit():
    fitted = offbeat.fit(long_table({"x": spelt(HISTORY, "ms"), "y": spelt(HISTORY, "s", 1e-3)}))
    rows = long_table({"x": spelt(ROWS, "s", 1e-3), "y": spelt(ROWS, "ms")})
    assert offbeat.detect(rows, model=fitted).incidents == fitted.monitor().update(rows) == []


@pytest.mark.parametrize(("ours", "theirs"), [("ms", "MB"), ("", "ms"), ("K", "")])
def test_a_unit_that_cannot_be_converted_is_named(ours, theirs, tmp_path):
    offbeat.fit(spelt(HISTORY, ours)).save(tmp_path / "m")
    spelt(ROWS, theirs).to_csv(tmp_path / "rows.csv", index=False)
    for command in ["detect"], ["watch", "--once"]:
        done = run(*command, tmp_path / "rows.csv", "--model", tmp_path / "m")
        assert done.exit_code == 2 and "the history" in done.stderr and repr(ours or theirs) in done.stderr


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_the_history_settles_the_order_of_day_and_month(form, tmp_path):
    history, rows = (
        frame.assign(time=(frame["time"] + pd.Timedelta(days=22)).dt.strftime(form))
        for frame in (HISTORY, ROWS)
    )
    rows.loc[12, "a"] += 30
    offbeat.fit(history).save(tmp_path / "m")
    [incident] = offbeat.detect(rows, model=tmp_path / "m").incidents
    opened = run("watch", "--model", tmp_path / "m", input=rows.to_csv(index=False)).stdout.splitlines()[0]
    assert incident.start == json.loads(opened)["start"] == "2025-02-01T01:00:00"
    assert offbeat.detect(ROWS.rename(columns={"time": "when"}), model=tmp_path / "m").incidents == []
