import contextlib
import csv
import io
from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offbeat.errors import InputError
from offbeat.io import read

finite = st.floats(allow_nan=False, allow_infinity=False)
SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S"]


@settings(max_examples=200)
@given(
    values=st.lists(st.tuples(finite, finite), min_size=1, max_size=12),
    start=st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)),
    step=st.integers(1, 200_000),
    spelling=st.sampled_from(SPELLINGS),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "|."]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], [["Export"], []], [["Site", "North", ""], ["", "", ""]]]),
)
def test_files_round_trip(values, start, step, spelling, marks, line_end, quoting, encoding, title):
    times = [start.replace(day=13, microsecond=0) + timedelta(seconds=step * i) for i in range(len(values))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=marks[0], lineterminator=line_end, quoting=quoting)
    writer.writerows([*title, ["time", "température", "b, c"]])
    for time, row in zip(times, values, strict=True):
        writer.writerow([time.strftime(spelling), *(repr(value).replace(".", marks[1]) for value in row)])
    series = read(io.BytesIO(text.getvalue().encode(encoding)))
    assert series.channels == ["température", "b, c"]
    assert series.time.tolist() == times
    assert series.values.tolist() == [list(row) for row in values]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_digits_round_trip(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert read({"x": cells}).values[:, 0].tolist() == [cent / 100 for cent in cents]


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.integers(0, 6), st.none() | st.integers(-99, 99)), max_size=30
    )
)
def test_repairs_agree_with_a_plain_reference(rows):
    rows = [("a", 3, 1), ("b", 4, 2), *rows]
    ids, minutes, values = map(list, zip(*rows, strict=True))
    found = read({"k": ids, "time": np.array(minutes, "M8[m]"), "x": values}, id="k")
    for id, series in found.items():
        seen = defaultdict(list)
        for own, minute, value in rows:
            if own == id:
                seen[minute] += [] if value is None else [value]
        known = sorted(minute for minute in seen if seen[minute])
        means = [sum(seen[minute]) / len(seen[minute]) for minute in known]
        assert series.missing[:, 0].tolist() == [not seen[minute] for minute in sorted(seen)]
        if len(set(means)) > 1 or len(known) < 4:
            assert series.values[:, 0] == pytest.approx(np.interp(sorted(seen), known, means))
        assert series.input_rows.tolist() == [i for i, own in enumerate(ids) if own == id]
        assert (series.time[series.row_of_input] == np.array(minutes, "M8[m]")[series.input_rows]).all()


PIECES = [
    ",",
    ",",
    ";",
    "\t",
    "\n",
    "\n",
    "\n",
    "\r",
    '"',
    " ",
    "1",
    "25",
    "0.5",
    "1,5",
    "-",
    "e9",
    "x",
    "time",
    "id",
]
PIECES += [
    "2024-01-01",
    "01/02/24",
    "09:30",
    "+01:00",
    " ms",
    " s",
    "NaN",
    "1741597200",
    "é",
    "\0",
    "TRUE",
    "#",
]


@pytest.mark.filterwarnings("error")
@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_clean_series_or_an_input_error(text):
    with contextlib.suppress(InputError):
        found = read(io.StringIO(text))
        for series in found.values() if isinstance(found, dict) else [found]:
            assert np.isfinite(series.values).all()
            assert series.values.shape == series.missing.shape == (len(series), len(series.channels))
            assert series.time is None or (series.time[1:] > series.time[:-1]).all()
