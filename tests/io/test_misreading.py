"""Inputs that could pass for something else are read right, or refused by name."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import offbeat
from offbeat import InputError

TIMES = pd.date_range("2025-03-01", periods=600, freq="5min")
NOISE = np.random.default_rng(0).normal(50, 1, 600).round(2)


@pytest.mark.parametrize(
    ("small", "large", "ratio"),
    [
        ("900kb", "5.5mb", 5500 / 900),
        ("900 Kb", "5.5 Mb", 5500 / 900),
        ("900kbps", "5.5mbps", 5500 / 900),
        ("900 kb/s", "5.5 Mbit/s", 5500 / 900),
        ("900 KB", "1.5 GB", 1.5e6 / 900),
        ("512 KiB", "1 MiB", 2),
        ("8 Mbps", "2 MB/s", 2),
        ("512Mi", "1Gi", 2),
        ("500K", "1M", 2),
        ("500 MS", "1 S", 2),
    ],
)
def test_units_as_people_write_them(small, large, ratio):
    values = offbeat.read({"size": [small] * 20 + [large]}).values[:, 0]
    assert values[-1] / values[0] == pytest.approx(ratio)


@pytest.mark.parametrize(("one", "other"), [("900kb", "5MB"), ("900kb", "5kbps"), ("900mb", "5 hPa")])
def test_units_that_could_mean_two_things_are_refused(one, other):
    with pytest.raises(InputError, match="mixes units"):
        offbeat.read({"size": [one] * 20 + [other]})


@pytest.mark.parametrize(
    "codes", [["9E", "AA", "UA"], ["9E", "9E", "9E", "AA"], ["4G", "5G"], ["12ab", "zz"]]
)
def test_codes_are_text(codes):
    assert offbeat.read({"time": TIMES, "code": np.resize(codes, 600), "x": NOISE}).channels == ["x"]


@pytest.mark.parametrize("message", ["error {}: no route to host", "{} failed", "timeout after try {}"])
def test_varying_messages_after_numbers_are_missing_values(read_text, message):
    cells = [*NOISE[:200], *map(message.format, range(400))]
    series = read_text(pd.DataFrame({"time": TIMES, "x": cells, "y": NOISE}).to_csv(index=False))
    assert series.channels == ["x", "y"] and series.missing[:, 0].tolist() == [False] * 200 + [True] * 400


@pytest.mark.parametrize(
    ("columns", "option"),
    [(["hr"], "dteday,hr"), (["hr"], None), (["slot"], "dteday,slot"), (["h", "m"], "dteday,h,m")],
)
def test_a_date_and_its_hour(columns, option):
    times = pd.date_range("2025-03-01", periods=600, freq="h" if len(columns) == 1 else "30min")
    parts = dict(zip(columns, (times.hour, times.minute), strict=False))
    series = offbeat.read({"dteday": times.strftime("%Y-%m-%d"), **parts, "x": NOISE}, time=option)
    assert series.channels == ["x"] and (series.time == times).all()


def test_a_stated_column_that_is_no_time_of_day_is_refused():
    with pytest.raises(InputError, match="'x' holds no time of day"):
        offbeat.read({"day": TIMES.strftime("%Y-%m-%d"), "x": NOISE, "y": NOISE}, time="day,x")


@pytest.mark.parametrize("name", ["store", "branch"])
@pytest.mark.parametrize("order", ["time", "id"])
def test_numbered_series_with_jittered_times(name, order):
    jitter = pd.to_timedelta(np.random.default_rng(0).uniform(0, 20, 600), "s")
    frame = pd.DataFrame(
        {"time": TIMES[:120].repeat(5) + jitter, name: np.resize([3, 7, 8, 11, 20], 600), "x": NOISE}
    )
    found = offbeat.read(frame.sort_values([name, "time"] if order == "id" else "time"))
    assert sorted(map(int, found)) == [3, 7, 8, 11, 20]


def test_a_column_that_may_name_the_series_gets_a_note():
    store = np.random.default_rng(0).integers(1, 6, 600)
    assert "--id" in " ".join(offbeat.read({"time": TIMES, "store": store, "x": NOISE}).notes)


@pytest.mark.parametrize(("rows", "at"), [(600, 0), (600, 100), (25, 5)])
def test_a_count_with_a_repeat_and_a_swap_is_the_time(rows, at):
    t = np.arange(rows)
    t[at + 1], t[[at + 10, at + 11]] = t[at], t[[at + 11, at + 10]]
    series = offbeat.read({"t": t, "x": t * 2.5})
    assert series.channels == ["x"] and series.values[:, 0].tolist() == [2.5 * k for k in sorted(set(t))]


@pytest.mark.parametrize("half", ["a. m.|p. m.", "a.\u00a0m.|p.\u00a0m.", "a.m.|p.m."])
def test_afternoons_in_spanish(read_text, half):
    cells = [f"{time:%d/%m/%Y %I:%M} {half.split('|')[time.hour >= 12]}" for time in TIMES]
    assert (read_text(pd.DataFrame({"Fecha": cells, "x": NOISE}).to_csv(index=False)).time == TIMES).all()


@pytest.mark.parametrize(("first", "type_"), [(0, pl.Int128), (10**30, pl.Int128)])
def test_the_widest_integers(first, type_):
    frame = pl.DataFrame({"x": pl.Series([first, 5, None, 7], dtype=type_)})
    assert offbeat.read(frame).values[:, 0].tolist() == [float(first), 5, 6, 7]


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/commit"])
@pytest.mark.parametrize("named", ["", "lake", "lake/*.parquet"])
def test_a_table_with_removed_files_is_refused(tmp_path, log, named):
    (path := tmp_path / "lake" / log).parent.mkdir(parents=True)
    path.write_text("{}")
    pd.DataFrame({"time": TIMES, "x": NOISE}).to_parquet(part := tmp_path / "lake/part-0.parquet")
    with pytest.raises(InputError, match=r"(Delta Lake|Iceberg|Hudi) table.*read it with"):
        offbeat.detect(tmp_path / named)
    assert len(offbeat.read(part)) == 600


@pytest.mark.parametrize("cell", ["CA1048576", "Z1048576", "XFD5000"])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(tmp_path, monkeypatch, cell):
    book = openpyxl.Workbook()
    for row in [["x"], *zip(NOISE, strict=True)]:
        book.active.append(row)
    book.active[cell].number_format = "0.0"
    book.save(path := tmp_path / "book.xlsx")
    assert len(offbeat.read(path)) == 600  # a format alone is no cell
    book.active[cell] = "oops"
    book.save(path)
    monkeypatch.setattr("offbeat.io.files.workbook._rows", None)
    with pytest.raises(InputError, match="stray cells"):
        offbeat.read(path)


@pytest.mark.parametrize(("text", "why"), [(b"0\n", "times its size"), (b"1,", "line is longer")])
@pytest.mark.parametrize("form", ["gz", "zip"])
def test_a_small_file_that_unpacks_to_a_huge_one(tmp_path, monkeypatch, text, why, form):
    monkeypatch.setattr("offbeat.io.limits.FREELY_PACKED_BYTES", 2**24 if "line" in why else 2**20)
    with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text * 7 * 2**20)
    (tmp_path / "gz").write_bytes(gzip.compress(text * 7 * 2**20))
    with pytest.raises(InputError, match=why):
        offbeat.read(tmp_path / form)
