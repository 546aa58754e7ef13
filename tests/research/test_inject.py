"""`offbeat inject` and `offbeat.inject`."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "time": pd.date_range("2025-03-29", periods=900, freq="5min", tz="Europe/Berlin"),
            "flow": (1200 + 50 * np.sin(np.arange(900) / 7) + rng.normal(size=900)).round(2),
            "count": rng.poisson(40, 900),
            "remark": rng.choice(["ok", "-", "a, b"], 900),
        }
    )


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, ["inject", *arguments], **options)
    assert result.exit_code == status and "Traceback" not in result.output, result.output
    return result


def cells(path):
    return list(csv.reader(Path(path).read_text().splitlines()))


def test_unlabelled_rows_keep_their_spelling_and_the_key_lists_the_rest(frame):
    frame.to_csv("in.csv", index=False, float_format="%.2f", date_format="%d.%m.%Y %H:%M%z")
    run("in.csv", "-o", "out.csv", "--key", "key.csv", "--normal-until", "300", "--fraction", "0.3")
    (header, *before), (new_header, *after) = cells("in.csv"), cells("out.csv")
    assert new_header == [*header, "Label"]
    named = {
        (row, channel)
        for one in pd.read_csv("key.csv").itertuples()
        for row in range(one.start_row, one.end_row + 1)
        for channel in one.channels.split(";")
    }
    differing = {
        (row, name)
        for row, (old, new) in enumerate(zip(before, after, strict=True))
        for name, old_cell, new_cell in zip(header, old, new, strict=False)
        if old_cell != new_cell
    }
    assert differing <= named and len(differing) > len(named) / 2 and min(named)[0] >= 300
    assert {row for row, new in enumerate(after) if new[-1] == "1"} == {row for row, _ in named}
    assert all(len(new[1].partition(".")[2]) <= 2 and "." not in new[2] for new in after)


def test_every_way_in_gives_the_same_anomalies(frame):
    frame.to_csv("in.csv", index=False)
    frame.to_csv("european.csv", index=False, sep=";", decimal=",")
    frame.to_parquet("in.parquet")
    original, wanted = frame.copy(), offbeat.inject(frame, seed=3)
    quiet = wanted["Label"] == 0
    pd.testing.assert_frame_equal(frame, original)
    pd.testing.assert_frame_equal(wanted[quiet].drop(columns="Label"), frame[quiet])
    pd.testing.assert_frame_equal(offbeat.inject(frame.set_index("time"), seed=3), wanted.set_index("time"))
    assert not offbeat.inject(frame, seed=4).equals(wanted)

    results = [offbeat.inject(data, seed=3) for data in ("in.csv", "european.csv", pl.from_pandas(frame))]
    for name in "in.csv", "european.csv", "in.parquet", "-":
        printed = run(name, "-o", "-", "--seed", "3", input=Path("in.csv").read_text()).stdout
        results.append(pd.read_csv(io.StringIO(printed)))
    for result in results:
        pd.testing.assert_frame_equal(result.drop(columns="time"), wanted.drop(columns="time"))
        assert (pd.to_datetime(result["time"], utc=True) == frame["time"]).all()
    array = offbeat.inject(frame[["flow", "count"]].to_numpy(), seed=3)
    assert np.array_equal(array, wanted[["flow", "count", "Label"]])


def test_a_shuffled_long_table_is_injected_series_by_series_in_time_order(frame):
    long = pd.concat([frame.assign(host="007"), frame.assign(host="b"), frame[:20].assign(host="short")])
    long = long.sample(frac=1, random_state=0)
    result = offbeat.inject(long, id="host", columns=["flow"], types=["flatline"])
    assert result.index.equals(long.index) and result["count"].equals(long["count"])
    for host, rows in result.sort_values("time").groupby("host"):
        stretches = rows[rows["Label"] == 1].groupby((rows["Label"] == 0).cumsum())["flow"].nunique()
        assert stretches.tolist() == ([] if host == "short" else [1, 1, 1])
    long.to_csv("long.csv", index=False)
    assert "Nothing went into 'short'" in run("long.csv", "-o", "out.csv").stderr
    assert {row[-2] for row in cells("out.csv")[1:]} == {"007", "b", "short"}


def test_missing_cells_and_earlier_labels_stay(frame):
    frame["flow"] = frame["flow"].mask(frame.index % 3 == 0)
    frame["count"] = frame["count"].astype("Int32").mask(frame.index % 5 == 0)
    frame.insert(1, "Label", frame.index < 5)
    result = offbeat.inject(frame, fraction=0.5)
    assert list(result)[-1] == "Label" and result["Label"][:5].all() and result["Label"].sum() > 300
    assert result[["flow", "count"]].isna().equals(frame[["flow", "count"]].isna())


def test_narrow_integers_keep_their_type_or_widen_but_never_wrap(frame):
    counts = frame[["count"]]
    wanted = offbeat.inject(counts, types=["extremum"])["count"]
    assert wanted.min() < 0
    for given, kept in ("int16", "int16"), ("uint8", "int64"):
        assert offbeat.inject(counts.astype(given), types=["extremum"])["count"].equals(wanted.astype(kept))


def test_formulas_stay_text(frame):
    frame.assign(remark="=1+1").rename(columns={"flow": "@flow"}).to_csv("in.csv", index=False)
    run("in.csv", "-o", "out.csv")
    assert cells("out.csv")[0][1] == "'@flow" and cells("out.csv")[1][3] == "'=1+1"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-o", "in.csv"], "overwrite an input"),
        (["-o", "out.xlsx"], "ends in .csv"),
        (["-o", "out.csv", "--key", "./out.csv"], "same file"),
        (["-o", "out.csv", "--types", "spike"], "choose from mean"),
        (["-o", "out.csv", "--normal-until", "880"], "too few"),
        (["-o", "out.csv", "--columns", "Label"], "rename it"),
    ],
)
def test_slips_are_refused(frame, arguments, complaint):
    frame.assign(Label=frame.index % 2).to_csv("in.csv", index=False)
    assert complaint in run("in.csv", *arguments, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
