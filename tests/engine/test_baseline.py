"""The baseline as data, near misses, and the options that say what is expected."""

import json

import numpy as np
import pandas as pd
import pytest

import offbeat
from offbeat.engine.incidents.reasons import two_numbers
from tests.engine.cases import CASES, DAY, ROWS, base, business, table, watched
from tests.engine.monitor.feeds import clean, long_table
from tests.service.test_watch import events_in, run

COLUMNS = ["series", "row", "time", "channel", "observed", "expected", "lower", "upper"]


def each_way(frame, cut, **options):
    """The first rows of the incidents: looking back, after a normal part, against a model, and live."""
    model = offbeat.fit(frame[:cut])
    found = [
        (offbeat.detect(frame, **options).incidents, 0),
        (offbeat.detect(frame, normal_until=cut, **options).incidents, 0),
        (offbeat.detect(frame[cut:], model=model, **options).incidents, cut),
        (watched(frame[:cut], frame[cut:], **options), cut),
    ]
    first, *others = ([one.start_row + offset for one in some] for some, offset in found)
    assert others == [first] * 3
    return first


@pytest.mark.parametrize(
    "name", ["two_spikes", "counts_at_night_and_at_noon", "a_wednesday_halved", "month_ends_tripled"]
)
def test_healthy_rows_lie_inside_the_band_and_reported_peaks_outside(name):
    history, rows, _ = CASES[name].live(np.random.default_rng(0))
    for result in (
        offbeat.detect(CASES[name](np.random.default_rng(0))[0]),
        offbeat.detect(rows, model=offbeat.fit(history)),
    ):
        band = result.baseline()
        is_inside = band["observed"].between(band["lower"], band["upper"])
        assert list(band) == COLUMNS and is_inside.mean() > 0.95 and result.incidents
        assert (band["lower"] >= 0).all() and band["expected"].between(band["lower"], band["upper"]).all()
        for incident in result.incidents:
            peak = band[
                band["row"].between(incident.start_row, incident.end_row)
                & (band["observed"] == incident.observed)
            ]
            assert not is_inside[peak.index].all() and incident.expected in peak["expected"].tolist()


def test_a_percentage_is_never_expected_over_100():
    x = np.minimum(90 + base(np.random.default_rng(0)) / 5, 100)
    assert offbeat.detect(table(x)).baseline()["upper"].max() == 100


def test_the_baseline_of_a_fleet_is_whole_in_python_and_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("offbeat.run.collecting.MOST_VALUES_KEPT", 1)
    long_table({name: clean(k)[1] for k, name in enumerate(["x", "=y", "z"])}).to_csv(
        tmp_path / "in.csv", index=False
    )
    band = offbeat.detect(tmp_path / "in.csv").baseline()
    assert band.groupby("series", sort=False).size().to_dict() == dict.fromkeys(["x", "=y", "z"], 6 * DAY)
    for _ in range(2):  # it replaces its own earlier output
        assert run("detect", tmp_path / "in.csv", "--baseline", tmp_path / "b.csv").exit_code == 0
    saved = pd.read_csv(tmp_path / "b.csv", parse_dates=["time"])
    assert saved["series"].unique().tolist() == ["x", "'=y", "z"] and (saved["time"] == band["time"]).all()
    np.testing.assert_allclose(saved[COLUMNS[4:]], band[COLUMNS[4:]])
    assert (
        "holds data other than" in run("detect", tmp_path / "b.csv", "--baseline", tmp_path / "in.csv").stderr
    )


def test_watch_adds_to_its_baseline_what_a_model_and_a_monitor_give(tmp_path):
    history, rows = clean(rows=300)
    (model := offbeat.fit(history)).save(tmp_path / "m")
    arguments = (
        "watch",
        "--model",
        tmp_path / "m",
        "--state",
        tmp_path / "s",
        "--baseline",
        tmp_path / "b.csv",
    )
    assert [
        run(*arguments, input=part.to_csv(index=False)).exit_code for part in (rows[:100], rows[100:])
    ] == [0, 0]
    (monitor := model.monitor()).update(rows)
    for band in offbeat.detect(rows, model=model).baseline(), monitor.baseline(300):
        np.testing.assert_allclose(
            pd.read_csv(tmp_path / "b.csv")[["row", *COLUMNS[4:]]], band[["row", *COLUMNS[4:]]]
        )


def test_near_misses_follow_no_incidents(tmp_path):
    frame = table(base(np.random.default_rng(0), 2 * ROWS))
    frame.loc[6000, "a"] = frame["a"][6000 - DAY :: -DAY].mean() + 5.3
    result = offbeat.detect(frame)
    closest = result.near_misses[0]
    assert (
        not result.incidents
        and closest.start_row <= 6000 <= closest.end_row < 6003
        and len(result.near_misses) == 3
    )
    assert all(0 <= miss.severity < 1 for miss in result.near_misses) and result.near_misses[
        0
    ].reason in repr(result)
    frame.to_csv(tmp_path / "in.csv", index=False)
    text = run("detect", tmp_path / "in.csv").stdout
    assert "every 5 min, daily season" in text.splitlines()[0] and text.index("No incidents") < text.index(
        "came closest"
    )
    assert (
        json.loads(run("detect", tmp_path / "in.csv", "--format", "json").stdout)["near_misses"][0]["end_row"]
        == closest.end_row
    )
    offbeat.fit(frame[:ROWS]).save(tmp_path / "m")
    live = run("watch", "--model", tmp_path / "m", input=frame[ROWS:].to_csv(index=False))
    assert not live.stdout and f"Near miss at {frame['time'][6000].isoformat()}" in live.stderr


@pytest.mark.parametrize(
    ("code", "quiet", "out"), [("US", "2026-11-26", "2026-05-25"), ("de-by", "2026-06-04", "2026-12-25")]
)
def test_a_holiday_may_differ_but_an_outage_on_one_is_found(code, quiet, out):
    frame = table(business(np.random.default_rng(0), 725), step="D")
    quiet, out = (int(frame.index[frame["time"] == day][0]) for day in (quiet, out))
    frame.loc[[quiet, out], "a"] *= [0.4, 0.02]
    assert each_way(frame, 300) == sorted([quiet, out]) and each_way(frame, 300, holidays=code) == [out]


def test_planned_periods_are_neither_reported_nor_learnt_from(tmp_path):
    frame = table(base(np.random.default_rng(0), 20 * DAY))
    frame.loc[8 * DAY : 15 * DAY - 1, "a"] *= 3
    frame.loc[17 * DAY + 24 : 17 * DAY + 60, "a"] = np.nan
    frame.loc[19 * DAY, "a"] += 30
    frame = frame.drop(range(18 * DAY + 12, 18 * DAY + 60)).reset_index(drop=True)
    text = "Start;End;Why\n2025-01-14;2025-01-20;sale\n"
    text += "2025-01-23 02:00;2025-01-23 05:00;\n2025-01-24 01:00;2025-01-24 05:00;\n"
    (tmp_path / "plan.csv").write_text(text)
    assert each_way(frame, 7 * DAY, planned=tmp_path / "plan.csv") == [19 * DAY - 48]
    assert len(offbeat.detect(frame).incidents) == 4


def test_a_planned_period_can_be_of_one_series_and_a_model_keeps_it(tmp_path):
    history, rows = clean()
    rows.loc[100:110, "a"] += 30
    plan = pd.DataFrame(
        {"start": rows["time"][[100]].to_numpy(), "end": rows["time"][[110]].to_numpy(), "series": ["007"]}
    )
    offbeat.fit(long_table({"007": history, "x": history}), planned=plan, holidays="DE").save(tmp_path / "m")
    feed = long_table({"007": rows, "x": rows})
    assert [incident.series for incident in offbeat.detect(feed, model=tmp_path / "m").incidents] == ["x"]
    assert {
        event["series"]
        for event in events_in(run("watch", "--model", tmp_path / "m", input=feed.to_csv(index=False)).stdout)
    } == {"x"}


def test_planned_silence_opens_no_gap():
    history, rows = clean()
    monitor = offbeat.fit(history).monitor(planned=[(rows["time"][50], rows["time"][100])])
    monitor.update(rows[:50])
    assert monitor.silence(4 * 3600) == [] and [event.kind for event in monitor.silence(6 * 3600)] == ["gap"]


@pytest.mark.parametrize(("least", "rows"), [(None, [5000, 6000]), ("60%", [6000]), (30, [6000]), ("99", [])])
def test_min_change(least, rows):
    x = base(np.random.default_rng(0), 2 * ROWS)
    x[[5000, 6000]] += [20, 50]
    assert each_way(table(x), ROWS, min_change=least) == rows


def test_ten_values_are_enough_for_a_plain_fault():
    x = np.random.default_rng(0).normal(50, 1, 10)
    assert offbeat.detect(x).incidents == []
    assert [event.kind for event in offbeat.fit(x).monitor().update([50.0, 500.0])] == ["spike"]
    x[6] = 500
    assert [incident.start for incident in offbeat.detect(x).incidents] == [6]


def test_a_reason_gives_the_relative_size_and_the_weekday():
    frame = table(business(np.random.default_rng(0)), step="D")
    frame.loc[200, "a"] = 300
    [incident] = offbeat.detect(frame).incidents
    assert incident.reason.startswith("a fell 70% to 300, where about") and incident.reason.endswith(
        "usual on a Friday"
    )


@pytest.mark.parametrize("size", [1e-12, 1e-3, 1, 5e9, 1e20])
@pytest.mark.parametrize("share", [1e-9, 1e-4, 0.3])
def test_two_numbers_never_look_equal(size, share):
    assert len(set(two_numbers(size * (1 + share), size))) == 2
