"""Data that was not checked never reads as healthy: in `detect`, with a model, and in `watch`."""

import numpy as np
import pandas as pd
import pytest

import offbeat
from tests.engine.monitor.feeds import long_table
from tests.service.test_watch import events_in, run


def noise(rows=1200, seed=0):
    values = np.random.default_rng(seed).normal(50, 1, rows).round(2)
    return pd.DataFrame({"time": pd.date_range("2025-03-03", periods=rows, freq="15min"), "x": values})


HOSTS = {host: noise(seed=seed) for seed, host in enumerate("abc")}


@pytest.fixture(scope="module")
def fleet_model():
    return offbeat.fit(long_table({host: rows[:600] for host, rows in HOSTS.items()}))


def gaps(result):
    return [(one.series, one.start, one.end) for one in result.incidents if one.kind == "gap"]


@pytest.mark.parametrize("hosts", ["ab", "a"])
def test_a_host_of_the_model_that_has_no_rows(fleet_model, hosts):
    rows = long_table({host: HOSTS[host][600:] for host in hosts})
    assert set(offbeat.detect(rows, model=fleet_model, id="host").unchecked) == set("abc") - set(hosts)


def test_a_file_of_the_model_that_is_absent(fleet_model, tmp_path):
    for host in "ab":
        HOSTS[host][600:].to_csv(tmp_path / f"{host}.csv", index=False)
    assert list(offbeat.detect(tmp_path, model=fleet_model).unchecked) == ["c"]
    assert not offbeat.detect(tmp_path / "a.csv", model=fleet_model).unchecked


@pytest.mark.parametrize("way", ["alone", "model", "normal_until", "zone", "dataset"])
def test_a_host_that_stops_before_the_others(fleet_model, way, tmp_path):
    rows = long_table({"a": HOSTS["a"][600:], "b": HOSTS["b"][600:900], "c": HOSTS["c"][800:]})
    options = {
        "model": {"model": fleet_model},
        "normal_until": {"normal_until": 200},
        "zone": {"timezone": "+09:00"},
    }
    if way == "dataset":
        rows.to_parquet(rows := tmp_path / "lake", partition_cols=["host"])
    result = offbeat.detect(rows, **options.get(way, {}))
    offset = "+09:00" * (way == "zone")
    assert gaps(result) == [("b", f"2025-03-12T08:45:00{offset}", f"2025-03-15T11:45:00{offset}")]
    assert way == "dataset" or "1 series started after the others: 'c'." in result.notes
    assert "no rows arrived" in result.to_html() and result.plot("b") and len(result.baseline())


@pytest.mark.parametrize("why", ["replaced", "planned", "one mistyped time", "every night"])
def test_a_host_that_stops_for_a_reason(why):
    rows, options = {"a": HOSTS["a"].copy(), "b": HOSTS["b"][:900]}, {}
    if why == "replaced":
        rows["c"] = HOSTS["c"][901:]
    elif why == "planned":
        options["planned"] = [("2025-03-12", "2025-03-16", "b")]
    elif why == "one mistyped time":
        rows["b"], rows["a"].loc[1199, "time"] = HOSTS["b"], pd.Timestamp("2025-03-25")
    else:
        rows["b"] = HOSTS["b"][HOSTS["b"]["time"].dt.hour < 6]
    assert "b" not in [series for series, *_ in gaps(offbeat.detect(long_table(rows), **options))]


def found_by(way, rows, tmp_path):
    """The incidents among the rows after the first 600, and the notes."""
    offbeat.fit(rows[:600]).save(model := tmp_path / "model")
    rows[600 * (way != "detect") :].to_csv(path := tmp_path / "rows.csv", index=False)
    if way == "watch":
        done = run("watch", path, "--once", "--model", model)
        return list({event["id"]: event for event in events_in(done.stdout)}.values()), done.stderr
    result = offbeat.detect(path, model=model if way == "model" else None)
    return [one.to_dict() for one in result.incidents], " ".join(result.notes)


@pytest.mark.parametrize("way", ["detect", "model", "watch"])
@pytest.mark.parametrize("how", ["a word", "absent rows"])
@pytest.mark.parametrize("kept", [8, 2])
def test_a_rising_share_of_missing_values_is_one_gap(way, how, kept, tmp_path):
    rows = noise().astype({"x": object})
    is_lost = (rows.index >= 800) & (rows.index % kept > 0)
    rows = rows[~is_lost] if how == "absent rows" else rows.assign(x=rows["x"].mask(is_lost, "timeout"))
    [found], _ = found_by(way, rows, tmp_path)
    assert found["kind"] == "gap" and found["start"][:13] in (
        "2025-03-11T08",
        "2025-03-11T09",
        "2025-03-11T10",
    )


@pytest.mark.parametrize("way", ["detect", "model", "watch"])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_usual_share_of_missing_values_is_none(way, share, tmp_path):
    rows = noise(3000).assign(y=noise(3000, seed=1)["x"])
    rows.loc[np.random.default_rng(0).random(3000) < share, "x"] = np.nan
    assert [one for one in found_by(way, rows, tmp_path)[0] if one["kind"] == "gap"] == []


@pytest.mark.parametrize("way", ["detect", "model", "watch"])
def test_varying_error_messages_are_a_gap(way, tmp_path):
    rows = noise().astype({"x": object})
    rows.loc[700:, "x"] = [f"no route to host {k}" for k in range(500)]
    assert [(one["kind"], one["start"]) for one in found_by(way, rows, tmp_path)[0]] == [
        ("gap", "2025-03-10T07:00:00")
    ]


@pytest.mark.parametrize("way", ["detect", "model", "watch"])
def test_a_constant_series_gets_a_note(way, tmp_path):
    found, notes = found_by(way, noise().assign(x=7), tmp_path)
    assert not found and "'x' never changes" in notes


def test_a_folder_names_the_files_that_it_leaves_out(tmp_path):
    for name in "a.csv", "b.txt", "d.zip":
        noise(50).to_csv(tmp_path / name, index=False)
    (tmp_path / "_SUCCESS").touch()
    [note] = [note for note in offbeat.detect(tmp_path).notes if note.startswith("Left out")]
    assert "b.txt" in note and "d.zip" in note and "SUCCESS" not in note


@pytest.fixture
def workbook(tmp_path):
    faulty = noise(300, seed=1)
    faulty.loc[200, "x"] = 99
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Exported by the plant"] * 12}).to_excel(
            book, sheet_name="Read me", index=False
        )
        noise(400).to_excel(book, sheet_name="North", index=False)
        faulty.to_excel(book, sheet_name="South", index=False)
    return tmp_path / "book.xlsx"


def test_watch_asks_which_sheet_is_its_feed(workbook, tmp_path):
    offbeat.fit(noise(600).assign(time=lambda rows: rows["time"] - pd.Timedelta("7D"))).save(
        tmp_path / "model"
    )
    done = run("watch", workbook, "--once", "--model", tmp_path / "model")
    assert done.exit_code == 2 and "--sheet" in done.stderr
    assert events_in(
        run("watch", workbook, "--once", "--model", tmp_path / "model", "--sheet", "South").stdout
    )


def test_every_sheet_with_a_table_is_checked(workbook):
    result = offbeat.detect(workbook)
    assert [(one.series, one.start_row) for one in result.incidents] == [("South", 600)]
    assert len(result.scores) == 700 and not result.unchecked and "'Read me'" in result.notes[0]
    assert [(one.series, one.start_row) for one in offbeat.detect(workbook, sheet="south").incidents] == [
        (None, 200)
    ]
    assert list(offbeat.fit(workbook).ids) == ["North", "South"]
