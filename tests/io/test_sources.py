import gzip
import io
import subprocess
import sys
import zipfile
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from offbeat.core.errors import InputError
from offbeat.io import limits, read, read_columns

FRAME = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=3, freq="12h"), "x": [1.5, None, 3.5]})
CSV = FRAME.to_csv(index=False)
IN_MEMORY = {
    "pandas": FRAME,
    "index": FRAME.set_index("time"),
    "unnamed index": FRAME.set_index("time").rename_axis(None),
    "text index": FRAME.astype({"time": str}).set_index("time").rename_axis(None),
    "periods": FRAME.set_index("time").to_period("12h"),
    "series": FRAME.set_index("time").x,
    "filtered": FRAME.set_axis([4, 9, 11]),
    "nullable": FRAME.convert_dtypes(),
    "arrow-backed": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "objects": FRAME.astype(object),
    "mixed objects": FRAME.assign(x=[1.5, "Bad", "3.5"]),
    "decimals": FRAME.assign(x=[Decimal("1.5"), None, Decimal("3.5")]),
    "categories": FRAME.astype({"x": "category"}),
    "nested": FRAME.assign(extra=[[1], [2], {"a": 3}]),
    "intervals": FRAME.assign(band=pd.cut([1, 2, 3], 2)),
    "polars": pl.from_pandas(FRAME),
    "lazy polars": pl.from_pandas(FRAME).lazy(),
    "arrow": pa.table(FRAME),
    "arrow slice": pa.table(pd.concat([FRAME[1:2], FRAME], ignore_index=True)).slice(1),
    "arrow batch": pa.RecordBatch.from_pandas(FRAME),
    "dict": FRAME.to_dict("list"),
    "records": FRAME.to_dict("records"),
    "structured": FRAME.to_records(index=False),
    "rows": FRAME.rename(columns=str).to_numpy().tolist(),
}


def assert_is_frame(series):
    assert series.values.tolist() == [[1.5], [2.5], [3.5]]
    assert series.missing[:, 0].tolist() == [False, True, False]
    assert series.time.tolist() == FRAME.time.tolist()


@pytest.mark.parametrize("form", IN_MEMORY)
def test_in_memory(form):
    assert_is_frame(read(IN_MEMORY[form]))


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather", "to_excel", "to_csv"])
@pytest.mark.parametrize("indexed", [False, True])
def test_files(tmp_path, writer, indexed):
    path = tmp_path / "data.xlsx"  # the name must not matter
    getattr(FRAME.set_index("time") if indexed else FRAME.set_axis([4, 9, 11]), writer)(path)
    assert_is_frame(read(path))


@pytest.mark.parametrize("raw", [CSV.encode(), gzip.compress(CSV.encode()), FRAME.to_parquet()], ids=len)
def test_standard_input(monkeypatch, raw):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
    assert_is_frame(read("-"))


def test_open_file():
    assert_is_frame(read(io.StringIO(CSV)))


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 3],
        (1, np.inf, 3),
        range(1, 4),
        np.ma.array([1, 99, 3], mask=[0, 1, 0]),
        np.arange(1, 4, dtype=np.uint8),
        pl.Series([1, None, 3]),
        pd.Series(np.array([1, 2, 3], "m8[s]")),
        pa.array([1, None, 3]),
        pa.chunked_array([[1], [None, 3]]),
    ],
)
def test_one_channel(data):
    assert read(data).values.tolist() == [[1], [2], [3]]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_zoned_frames(convert):
    series = read(convert(FRAME.assign(time=FRAME.time.dt.tz_localize("Asia/Tokyo"))))
    assert (series.time[0], str(series.zone)) == (np.datetime64("2023-12-31T15:00"), "Asia/Tokyo")


def test_a_multi_index_holds_ids_and_times():
    assert list(read(pd.concat({"a": FRAME.set_index("time"), "b": FRAME.set_index("time")}))) == ["a", "b"]


def test_clean_arrays_are_not_copied_and_others_not_changed():
    array = np.ones((10, 3))
    assert np.shares_memory(read(array).values, array)
    column = pd.Series(np.ones(10))
    assert np.shares_memory(read(column).values, column.to_numpy())
    array[4, 1] = np.nan
    assert np.isfinite(read(array).values).all()
    assert np.isnan(array[4, 1])


def test_a_switch_holds_its_state_across_a_hole():
    assert read([0] * 10 + [None] * 2 + [5] * 10).values[9:13, 0].tolist() == [0, 0, 0, 5]


def test_a_workbook_as_people_keep_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    rows = [["Plant"], [], ["Time", "Flow", "Count"], [datetime(2024, 1, 1), 1.234, "1.200"], []]
    rows += [[datetime(2024, 1, 1, 6), "Bad", "980"], [datetime(2024, 1, 1, 12), 5, "2,5"], ["Total", 6, 7]]
    for row in rows:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    series = read(tmp_path / "book.xlsx")
    np.testing.assert_allclose(series.values, [[1.234, 1200], [3.117, 980], [5, 2.5]])
    assert series.input_length == 3
    assert "'Data' only" in series.notes[0]


def test_no_file_waits_for_a_library_that_it_does_not_need(tmp_path):
    (tmp_path / "clean").write_text(
        FRAME.assign(on=True, state="Running", n=[1, None, 3]).to_csv(index=False)
    )
    (tmp_path / "messy").write_text(
        "Tag;Zeit;Wert\n" + "a;13.01.2024 09:00;1.200,5 %\n;;\nb;14.01.2024 09:00;Bad\n" * 2
    )
    FRAME.to_json(tmp_path / "lines", orient="records", lines=True, date_format="iso")
    FRAME.to_excel(tmp_path / "book.xlsx")
    FRAME.to_parquet(tmp_path / "parquet")
    code = """
import sys, offbeat
for name in sys.argv[1:]:
    offbeat.read(name)
    print(*{'pandas', 'pint', 'pyarrow.compute'} & set(sys.modules))
"""
    command = [sys.executable, "-c", code, "clean", "messy", "lines", "book.xlsx", "parquet"]
    assert (
        subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
        == [""] + ["pyarrow.compute"] * 4
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("time,x\n", {}, "no data rows"),
        ("time,note\n2024-01-01,a\n", {}, "no numeric column.*'note'"),
        ("name,note\nx,a\n", {}, "no numeric column"),
        ("time,label\n2024-01-01,\n", {}, "no numeric column"),
        ("host,2024-01-01,2024-01-02,2024-01-03\na,1,2,3\nb,4,5,6\n", {}, "transpose"),
        ("<!DOCTYPE html><title>Sign in</title>", {}, "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), {}, "not a table"),
        (gzip.compress(CSV.encode())[:-12], {}, "damaged"),
        (FRAME.to_parquet()[:-20], {}, "damaged"),
        (b"PK\x03\x04 and no more", {}, "damaged or locked"),
        (CSV, {"time": "tiem"}, "no column 'tiem' for --time; did you mean 'time'"),
        (CSV, {"columns": ["zzz"]}, "choose from 'time', 'x'"),
        (CSV, {"ignore": ["zzz"]}, "for --ignore"),
        (CSV, {"id": "zzz"}, "for --id"),
        (CSV, {"columns": ["time"]}, "holds no numbers"),
        (CSV, {"columns": ["x"], "ignore": ["x"]}, "every column"),
        (CSV, {"ignore": ["x"]}, "no numeric column"),
        (CSV, {"timezone": "Mars/Olympus"}, "no time zone"),
        ("a,b\nx,1\ny,2\n", {"time": "a"}, "holds no dates"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files(read_text, content, options, message):
    with pytest.raises(InputError, match=message) as error:
        read_text(content, **options)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("no/such/file.csv", "There is no file"),
        (".", "is a folder"),
        (None, "Cannot read a NoneType"),
        ([], "no data rows"),
        (pd.DataFrame(), "no data rows"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        ({"a": 1}, "not a flat list"),
        (np.ones((2, 2, 2)), r"shaped \(rows,\)"),
        (np.ones(3, complex), "complex"),
        (np.full(3, np.nan), "no numeric column"),
        (np.ones((2, 50_000)), "one row per time"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_read_columns_names_a_column_of_text():
    with pytest.raises(InputError, match="'a' holds no numbers"):
        read_columns({"a": ["x"]}, ["a"])


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_BYTES", CSV * 9, "GiB"),
        ("MAX_BYTES", gzip.compress(b"1\n" * 500), "GiB"),
        ("MAX_COLUMNS", "1," * 200 + "1\n", "201 columns"),
        ("MAX_CELLS", pd.DataFrame({"x": range(200)}).to_parquet(), "200 cells"),
        ("MAX_SERIES", "host,x\n" + "".join(f"h{i // 2},1\n" for i in range(400)), "200 ids"),
        ("MAX_LINE_BYTES", "a,b\n1," + "2" * 200 + "\n3,4\n", "line is longer"),
        ("MAX_JSON_BYTES", str(list(range(200))), "limit for JSON"),
    ],
    ids=["bytes", "unpacked bytes", "columns", "cells", "series", "line", "json"],
)
def test_limits(monkeypatch, read_text, limit, content, message):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=message):
        read_text(content)


def test_a_zip_archive_of_one_table(read_text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export.csv", CSV)
        archive.writestr("__MACOSX/._export.csv", "")
    assert_is_frame(read_text(packed.getvalue()))


def test_what_was_read_can_be_read_again():
    first = read({"time": FRAME["time"], "x": [1, None, 3]}, timezone="Asia/Tokyo")
    again = read(first)
    assert again.zone == first.zone
    np.testing.assert_array_equal(again.time, first.time)
    np.testing.assert_array_equal(again.missing, first.missing)


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD100"])
def test_a_workbook_with_a_far_away_cell(tmp_path, cell):
    book = openpyxl.Workbook()
    for value in ("x", 1, 2, 3):
        book.active.append([value])
    book.active[cell] = "oops"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="delete any stray cells"):
        read(tmp_path / "book.xlsx")
