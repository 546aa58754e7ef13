"""Which columns become channels, and which tell series apart."""

import numpy as np
import pandas as pd
import pytest

from offbeat.io import read, read_columns, read_each, read_with_cells
from offbeat.io.tables.ids import spell_id

ROWS = 40
NOISE = np.random.default_rng(0).normal(size=ROWS)
TIMES = pd.date_range("2024-01-01", periods=ROWS, freq="min")
FLAGS = (np.arange(ROWS) % 7 == 0).astype(int)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("is_anomaly", FLAGS),
        ("Label", FLAGS.astype(bool)),
        ("Unnamed: 0", np.arange(ROWS) * 3),
        ("row", np.arange(ROWS) + 1),
        ("request_id", np.arange(ROWS) * 17 % 101),
        ("remark", ["fine"] * ROWS),
        ("empty", np.full(ROWS, np.nan)),
    ],
)
def test_left_out_with_a_note(name, values):
    series = read({"time": TIMES, name: values, "x": NOISE})
    assert series.channels == ["x"]
    assert repr(name) in series.notes[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("pump_on", FLAGS),
        ("valve", FLAGS.astype(bool)),
        ("event", FLAGS * 3),
        ("anomaly", NOISE),
        ("requests_total", np.arange(ROWS)),
        ("index", NOISE),
        ("n", FLAGS),
        ("Id", NOISE),
        ("sensor", FLAGS),
        ("series", NOISE),
        ("time", NOISE + 5),
        ("T", np.sort(NOISE)),
        ("response_time", NOISE * 1e8 + 1.7e9),
        ("bytes", 1_700_000_000 + np.arange(ROWS) ** 2),
        ("constant", np.zeros(ROWS)),
    ],
)
@pytest.mark.parametrize("through_csv", [False, True])
def test_measurements_are_kept(read_text, name, values, through_csv):
    frame = pd.DataFrame({name: values, "x": NOISE})
    series = read_text(frame.to_csv(index=False)) if through_csv else read(frame)
    assert (series.channels, series.time) == ([name, "x"], None)


def test_arrays_keep_every_column():
    assert read(np.column_stack([np.arange(ROWS), 1.7e9 + np.arange(ROWS), FLAGS])).values.shape == (ROWS, 3)


def test_elapsed_time_is_no_channel():
    assert read({"Time (s)": np.arange(ROWS) / 10, "x": NOISE}).channels == ["x"]


def test_options_overrule_the_guesses():
    data = {"time": TIMES, "a": NOISE, "b": NOISE, "label": FLAGS}
    assert read(data, columns=["LABEL", "a"]).channels == ["label", "a"]
    assert read(data, columns="b,a").channels == ["b", "a"]
    assert read(data, ignore=["a"]).channels == ["b"]
    assert read(data, ignore=["time"]).time is None


def long_table(**keys):
    index = pd.MultiIndex.from_product([TIMES, *keys.values()], names=["time", *keys])
    return index.to_frame(index=False).assign(y=np.arange(len(index)) / 2)


@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ({"unique_id": ["007", "NA"]}, ["007", "NA"]),
        ({"unique_id": [4, 17]}, ["4", "17"]),
        ({"Anlage": ["007", "7"]}, ["007", "7"]),
        ({"turbine": [1, 2, 3]}, ["1", "2", "3"]),
        ({"depth": [0.5, 1.5]}, ["0.5", "1.5"]),
        ({"indoor": [False, True]}, ["False", "True"]),
        ({"city": ["Oslo", "Rome"]}, ["Oslo", "Rome"]),
        ({"host": ["a", "b"], "metric": ["cpu", "mem"]}, ["a/cpu", "a/mem", "b/cpu", "b/mem"]),
    ],
)
def test_long_tables_are_split(read_text, keys, ids):
    frame = long_table(**keys).assign(status=lambda f: np.where(f.index % 5, "ok", "late"))
    found = read_text(frame.to_csv(index=False))
    assert list(found) == ids
    for position, (id, series) in enumerate(found.items()):
        assert (series.id, series.channels, series.input_length) == (id, ["y"], len(frame))
        assert series.input_rows.tolist() == list(range(position, len(frame), len(ids)))
        assert series.values[:, 0].tolist() == frame.y[series.input_rows].tolist()


@pytest.mark.parametrize("interleaved", [False, True])
def test_series_logged_at_different_instants(interleaved):
    frame = long_table(place=["a", "b"])
    frame.loc[frame.place == "b", "time"] += pd.Timedelta("7s")
    frame = frame.rename(columns={"place": "Tag"}) if interleaved else frame.sort_values(["place", "time"])
    assert list(read(frame)) == ["a", "b"]


def test_a_state_column_does_not_split_a_series():
    series = read({"time": TIMES.repeat(2), "state": np.repeat(["on", "off"], ROWS), "x": np.tile(NOISE, 2)})
    assert len(series) == ROWS
    assert "--id" in series.notes[-1]


def test_a_given_id_keeps_its_spelling(read_text):
    assert list(read_text("k,x\n1.10,5\n1.1,6\nNA,7\n", id="k")) == ["1.10", "1.1", "NA"]


def test_ids_that_look_alike_are_noted():
    found = read(long_table(host=["north", "North"]))
    assert "look alike" in " ".join(found["north"].notes)


def test_a_series_without_values_has_no_rows():
    frame = long_table(host=["a", "b"])
    frame.loc[frame.host == "b", "y"] = np.nan
    found = read(frame)
    assert (len(found["a"]), len(found["b"]), len(found["b"].input_rows)) == (ROWS, 0, 0)


def test_read_columns_keeps_order_labels_and_holes(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text(
        "time;score;Label;note\n2024-01-02;0,5;TRUE;a\n2024-01-01;;FALSE;b\n2024-01-01;2;FALSE;c\n"
    )
    np.testing.assert_equal(read_columns(path), {"score": [0.5, np.nan, 2], "Label": [1, 0, 0]})
    assert list(read_columns(path, ["label"])) == ["label"]


def test_each_series_has_its_own_unit():
    found = read(
        long_table(metric=["wait", "size"])[:6].assign(y=["9 ms", "1 GiB", "8 ms", "2 GiB", "1 s", "512 MiB"])
    )
    assert [series.values[:, 0].tolist() for series in found.values()] == [[9, 8, 1000], [1, 2, 0.5]]


def test_a_long_table_without_dates():
    found = read({"unique_id": ["a", "b"] * 7, "ds": np.arange(14) // 2, "y": NOISE[:14]})
    assert [series.channels for series in found.values()] == [["y"], ["y"]]


def test_a_measurement_named_like_an_identifier():
    assert read({"time": TIMES, "Motor Id": NOISE, "Motor Iq": NOISE}).channels == ["Motor Id", "Motor Iq"]


def test_columns_as_a_frame_or_an_array_names_them():
    frame = pd.DataFrame({("cpu", "a"): NOISE, ("cpu", "b"): NOISE, ("mem", "a"): NOISE})
    assert read(frame, columns=frame.columns[:2]).channels == ["cpu a", "cpu b"]
    assert read(frame.to_numpy(), columns=np.array([0, 2])).channels == ["channel_0", "channel_2"]


@pytest.mark.parametrize("cell", ["", "NaN", "I/O Timeout", "#N/A", "#DIV/0!"])
@pytest.mark.parametrize("separator", ",;")
def test_a_dead_sensor_is_named_and_an_unused_comment_is_not(read_text, cell, separator):
    frame = pd.DataFrame(
        {"time": TIMES, "x": NOISE, "flow": cell, "Comments": "", "shift": [""] * 39 + ["late"]}
    )
    series = read_text(frame.to_csv(index=False, sep=separator))
    assert (series.channels, series.blank_channels) == (["x"], ["flow"])
    assert read_text(frame.to_csv(index=False), ignore=["flow"]).blank_channels == []


def test_unused_categories_are_no_series():
    frame = long_table(host=["b", "a"]).astype({"host": pd.CategoricalDtype(["a", "gone", "b"])})
    assert list(read(frame)) == ["b", "a"]


def test_read_each_is_always_by_id():
    assert list(read_each({"x": NOISE})) == [None]
    found = read_each(long_table(host=["a/1", " b"], metric=[7, 8]), id="metric,host")
    assert spell_id(7.0, "a/1") in found
    assert found[spell_id(8, " b")].values[0, 0] == 1.5


def test_cells_keep_their_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("time,x\n2024-01-02T00:00,1.50\n2024-01-01T00:00,2\n")
    series, table = read_with_cells(tmp_path / "a.csv")
    assert series.values[:, 0].tolist() == [2, 1.5]
    assert [column[0].as_py() for column in table.columns.values()] == ["2024-01-02T00:00", "1.50"]
