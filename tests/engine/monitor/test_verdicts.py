import numpy as np
import pandas as pd
import pytest

import offbeat
from tests.engine.cases import CASES, DAY, ROWS, base, table
from tests.engine.monitor.feeds import clean, closed, eventful

BEFORE = "2024-12-23"


def incidents(monitor, rows):
    last = {event.id: event for event in monitor.update(rows) + monitor.open}
    return sorted(last.values(), key=lambda event: event.start_row)


def test_an_incident_opens_on_the_row_itself_and_closes_with_the_same_id():
    history, rows = clean()
    rows.loc[100, "b"] += 30
    monitor = offbeat.fit(history).monitor()
    assert monitor.update(rows[:100]) == []
    [opened] = monitor.update(rows[100:101])
    assert (opened.status, opened.kind, opened.channels, opened.start_row) == ("open", "spike", ["b"], 100)
    assert opened.start == rows["time"][100].isoformat() and opened.observed == rows["b"][100]
    assert opened.expected == pytest.approx(opened.observed - 30, abs=4) and "time of day" in opened.reason
    assert [event.id for event in monitor.open] == [opened.id]
    [ended] = monitor.update(rows[101:])
    assert (ended.id, ended.status, ended.end_row) == (opened.id, "closed", 100) and monitor.open == []


def test_a_missing_nightly_job_is_told_three_rows_later():
    rng = np.random.default_rng(0)
    rows, [(row, *_)] = CASES["nightly_spike_missing"](rng)
    monitor = offbeat.fit(table(base(rng) + 30 * (np.arange(ROWS) % DAY == 24), BEFORE)).monitor()
    assert [event.start_row for event in monitor.update(rows[: row + 4])] == [row]


def test_a_new_nightly_job_becomes_routine():
    rng = np.random.default_rng(0)
    rows = table(base(rng) + 30 * (np.arange(ROWS) % DAY == 24))
    found = incidents(offbeat.fit(table(base(rng), BEFORE)).monitor(), rows)
    assert found[0].start_row == 24 and found[-1].start_row < 11 * DAY


def test_lasting_noise_becomes_the_new_normal():
    rng = np.random.default_rng(0)
    rows = table(base(rng, 2 * ROWS) + 5 * rng.normal(size=2 * ROWS) * (np.arange(2 * ROWS) > 300))
    found = incidents(offbeat.fit(table(base(rng), BEFORE)).monitor(), rows)
    assert found and found[-1].status == "closed" and found[-1].end_row < 1.2 * ROWS


def test_every_kind_of_fault_in_one_feed():
    history, rows = eventful()
    monitor = offbeat.fit(history).monitor()
    assert closed(monitor.update(rows)) == [
        ("spike", 40, 40),
        ("dip", 150, 170),
        ("stuck", 300, 340),
        ("gap", 450, 480),
        ("gap", 599, 600),
        ("level_shift", 862, 873),
    ]
    assert monitor.notes == ["Passed over 2 rows that repeated an earlier one (first: data row 661)."]


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"direction": "down"}, ["dip", "stuck", "gap", "gap"]),
        ({"min_duration": "2h"}, ["stuck", "gap", "gap", "level_shift"]),
        ({"min_duration": 35}, ["stuck", "gap", "level_shift"]),
    ],
)
def test_options_leave_out_both_events(options, kinds):
    history, rows = eventful()
    events = offbeat.fit(history).monitor(**options).update(rows)
    assert [kind for kind, *_ in closed(events)] == kinds and len(events) == 2 * len(kinds)


def test_sensitivity_moves_the_limit():
    history, rows = clean(channels=1)
    rows.loc[100, "a"] += 13
    model = offbeat.fit(history)
    severities = [
        [e.severity for e in model.monitor(sensitivity=s).update(rows[:101])] for s in ("normal", "high")
    ]
    assert severities[0] < severities[1] and severities[0]


def test_silence_opens_the_gap_that_the_next_row_closes():
    history, rows = clean()
    model = offbeat.fit(history)
    monitor = model.monitor()
    monitor.update(rows[:50])
    assert monitor.silence(600) == []
    [opened] = monitor.silence(7200)
    assert (opened.kind, opened.start) == ("gap", rows["time"][49].isoformat()) and not monitor.silence(9000)
    [ended] = monitor.update(rows[90:])
    assert ended == model.monitor().update(pd.concat([rows[:50], rows[90:]]))[1] and ended.id == opened.id


def test_rows_that_were_only_held_up_close_the_gap():
    history, rows = clean()
    monitor = offbeat.fit(history).monitor()
    monitor.update(rows[:50])
    assert closed(monitor.silence(7200) + monitor.update(rows[50:])) == [("gap", 49, 50)]


def test_two_times_from_the_future_do_not_make_every_later_row_late():
    history, rows = clean()
    rows.loc[50:51, "time"] = pd.date_range("2099-01-01", periods=2, freq="5min")
    rows.loc[200, "a"] += 30
    monitor = offbeat.fit(history).monitor()
    assert closed(monitor.update(rows))[-1] == ("spike", 200, 200) and monitor.notes == []


def test_a_late_row_after_a_pause_is_still_late():
    history, rows = clean()
    monitor = offbeat.fit(history).monitor()
    events = monitor.update(rows.iloc[[*range(50), 100, 99, *range(101, 200)]])
    assert closed(events) == [("gap", 49, 50)] and "1 row whose time is not after" in monitor.notes[0]


def test_the_hour_that_comes_twice_loses_no_row():
    time = pd.date_range("2025-10-20", periods=8 * DAY, freq="5min", tz="Europe/Berlin").tz_localize(None)
    frame = table(base(np.random.default_rng(0), len(time))).assign(time=time)
    monitor = offbeat.fit(frame[: 4 * DAY]).monitor()
    assert monitor.update(frame[4 * DAY :]) == [] and monitor.notes == []


@pytest.mark.parametrize("value", [1e300, -1e308, 9.9e37])
def test_an_overload_value_hides_nothing_after_it(value):
    history, rows = clean(channels=1)
    rows.loc[100, "a"] = value
    rows.loc[400, "a"] += 20
    assert [span for _, *span in closed(offbeat.fit(history).monitor().update(rows))] == [
        [100, 100],
        [400, 400],
    ]
