import contextlib
import io
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offbeat.core.errors import InputError
from offbeat.io import read
from offbeat.io.tables.table import factorized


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


@given(st.lists(st.integers(0, 30) | st.integers(-(2**62), 2**62)), st.sampled_from(["i8", "M8[s]"]))
def test_factorized_agrees_with_numpy(numbers, dtype):
    values = np.array(numbers, np.int64).view(dtype)
    for ours, theirs in zip(factorized(values), np.unique(values, return_inverse=True), strict=True):
        np.testing.assert_array_equal(ours, theirs)
