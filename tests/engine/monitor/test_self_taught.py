"""A monitor with no model, and the room that its rows take."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

import offbeat
from offbeat.engine.model.model import Model
from offbeat.engine.passes import room
from offbeat.engine.passes.row_log import RowLog, precisions_of, rounded
from offbeat.engine.rows.rows import PLACE, Rows
from tests.engine.cases import DAY, table
from tests.engine.monitor.feeds import clean, closed, eventful, long_table
from tests.service.test_watch import events_in, run


def monitor(**options):
    return Model({}, {}).monitor(**options)


def traffic(days, seed=0):
    """From a Monday, with a steep day and a quiet weekend."""
    turns = np.arange(days * DAY) / DAY
    weekend = np.clip(np.minimum(turns % 7 - 5, 7 - turns % 7) * 4, 0, 1)
    noise = np.random.default_rng(seed).normal(1, 0.02, len(turns))
    return table(400 * (1 - 0.6 * np.cos(2 * np.pi * turns)) * (1 - 0.4 * weekend) * noise, "2025-01-06")


def test_it_reports_plain_faults_from_the_start_and_learns_the_seasons():
    rows, taught = traffic(28), monitor()
    rows.loc[50:54, "a"] = 0
    rows.loc[400:402, "a"] *= 2.5
    rows.loc[26 * DAY + 120 : 26 * DAY + 170, "a"] *= 1.18  # too slight for a learner
    assert closed(taught.update(rows[: 2 * DAY])) == [("dip", 50, 54), ("spike", 400, 402)]
    assert taught.learning == [None]
    [(_, start, _)] = closed(events := taught.update(rows[2 * DAY :]))
    assert abs(start - 26 * DAY - 120) < 5 and "Saturday" in events[-1].reason and not taught.learning


@pytest.mark.parametrize("cut", [5, 31, 33, 700, 2500])
def test_a_restart_while_learning_changes_nothing(cut, tmp_path):
    rows, first = pd.concat(eventful(), ignore_index=True), monitor()
    events = first.update(rows[:cut])
    first.save(tmp_path / "state")
    events += monitor(state=tmp_path / "state").update(rows[cut:])
    assert events == monitor().update(rows) and len(events) >= 10


@pytest.mark.parametrize("is_counter", [True, False])
def test_a_wrong_first_guess_at_a_counter_is_put_right(is_counter):
    noise = np.random.default_rng(0).poisson(100, 1200)
    values = np.append(np.zeros(100), noise.cumsum()) if is_counter else np.append(range(100), noise)
    taught = monitor()
    taught.update(table(values.astype(float)))
    assert taught.monitors[None].part.history.rates == ["a"] * is_counter and not taught.open


def test_a_feed_with_no_model_says_that_it_is_learning():
    history, _ = clean(channels=1)
    history.loc[100, "a"] += 60
    rows = long_table({"x": history, "y": clean(1, channels=1)[0]}).rename(columns={"host": "pod"})
    early, whole = (run("watch", input=some.to_csv(index=False)) for some in (rows[:400], rows))
    assert early.exit_code == 2 and "Error: Still learning 2 series" in early.stderr
    assert whole.exit_code == 0 and early.stdout == whole.stdout
    assert [(event["series"], event["start_row"]) for event in events_in(early.stdout)] == [("x", 200)] * 2


def test_a_rename_in_a_file_is_no_gap_and_a_series_that_stops_is_one():
    rows = [traffic(5, seed) for seed in range(4)]
    pods = {"web-1": rows[0], "web-2": rows[1][:1000], "web-3": rows[2][1000:], "db": rows[3][:1200]}
    events = events_in(run("watch", input=long_table(pods).to_csv(index=False)).stdout)
    assert [(event["series"], event["kind"]) for event in events] == [("db", "gap")]


def test_a_new_model_takes_over_the_state_and_its_open_incident(tmp_path):
    history, rows = eventful()
    old = offbeat.fit(history).monitor()
    opened = old.update(rows[:160])[-1]
    old.save(state := tmp_path / "state")
    model = offbeat.fit(pd.concat([history[100:], rows[:100]]), detector="zscore")
    model.monitor(state=state).save(state)
    [ended] = model.monitor(state=state).update(rows[160:290])
    assert (ended.id, ended.status, ended.start_row, ended.end_row) == (opened.id, "closed", 150, 170)
    [ended] = offbeat.fit(history.drop(columns="b")).monitor(state=state).update(rows[160:290])
    assert (ended.id, ended.status) == (opened.id, "closed") and "new model" in ended.reason


def test_resting_and_rows_on_disk_change_no_event(monkeypatch):
    history, rows = (long_table({f"h{k}": one[["time", "a"]] for k in range(18)}) for one in eventful())
    model, rows = offbeat.fit(history[history["host"] == "h0"].drop(columns="host")), rows[: 18 * 450]
    wanted, crowded = model.monitor(id="host").update(rows), model.monitor(id="host")
    monkeypatch.setattr(room, "FEW", 0)
    assert [e for at in range(0, len(rows), 2700) for e in crowded.update(rows[at : at + 2700])] == wanted
    assert len(wanted) >= 72 and any(one.online.buffer._resting for one in crowded.monitors.values())


@given(
    arrays(float, (250, 2), elements={"min_value": -1e301, "max_value": 1e301}), arrays(np.uint8, 250 * 48)
)
def test_rounding_is_slight_and_final_and_packing_loses_nothing(values, places):
    values[3] = np.nan
    kept = rounded(values, precisions := precisions_of(values))
    np.testing.assert_allclose(kept, values, 2.0**-10, 1e-300)
    np.testing.assert_array_equal(rounded(kept, precisions), kept)
    rows = RowLog.from_data(RowLog(2, room.Room()).add(Rows(places.view(PLACE), kept)).as_data(), 2).rows()
    assert rows.places.tobytes() == places.tobytes() and rows.values.tobytes() == kept.tobytes()
