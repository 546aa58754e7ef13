"""Text feeds, read in this process."""

import gzip
import json
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.service.tailing import Text, from_file
from tests.engine.monitor.feeds import clean, closed, long_table

HISTORY, ROWS = clean(rows=80)
ROWS = ROWS[["time", "a", "b"]].round({"a": 2, "b": 2})
ROWS.loc[50, "a"] = 1234.5
CSV = ROWS.to_csv(index=False)
JSON = ROWS.to_json(orient="records", lines=True, date_format="iso")


@cache
def model():
    return offbeat.fit(HISTORY)


def read(data, size=2**16, fitted=None, **reading):
    monitor = (fitted or model()).monitor(**reading)
    text, data = Text(monitor, reading), data.encode() if isinstance(data, str) else data
    events = [event for k in range(0, len(data), size) for event in text.take(data[k : k + size])]
    return events + text.finish(), monitor.notes


def dated(form):
    return ROWS.assign(time=ROWS["time"].dt.strftime(form))


PARTS = "year", "month", "day", "hour", "minute"
SPELLINGS = {
    "json": (JSON, {}),
    "no last line end": (CSV.rstrip(), {}),
    "windows": ("\ufeff" + CSV.replace("\n", "\r\n"), {}),
    "title, units and blank lines": ("Pump 7\n\n" + CSV.replace("\n", "\n,kPa,kPa\n\n", 1), {}),
    "header twice": (CSV.replace("\n2025-01-10 01:00", "\ntime,a,b\n2025-01-10 01:00"), {}),
    "no header": (ROWS.to_csv(index=False, header=False), {}),
    "quoted": (ROWS.to_csv(index=False, quoting=1), {}),
    "thousands": (CSV.replace("1234.5", '"1,234.5"'), {}),
    "tabs, other order and case": (ROWS[["b", "a", "time"]].rename(columns=str.upper).to_csv(sep="\t"), {}),
    "european": (dated("%d.%m.%Y %H:%M").to_csv(index=False, sep=";", decimal=","), {"time": "time:dmy"}),
    "UTF-16": (CSV.replace(",", "\t").encode("utf-16"), {}),
    "Western": (("Température\n" + CSV).encode("cp1252"), {}),
    "old Mac": (CSV.replace("\n", "\r"), {}),
    "declared separator": ("sep=|\n" + CSV.replace(",", "|"), {}),
    "export details": ("Created,2025-03-01\nSite,North\n" + CSV, {}),
    "comments": (CSV.replace("\n2025-01-10 01:00", "\n# restarted\n2025-01-10 01:00"), {}),
    "spaces": (dated("%Y-%m-%dT%H:%M").to_csv(index=False, sep=" "), {}),
    "remarks on several lines": (ROWS.assign(remark=["so,\nthen", ""] * 40).to_csv(index=False), {}),
    "tabs and decimal commas": (ROWS.to_csv(index=False, sep="\t", decimal=","), {}),
    "packed digits": (dated("%Y%m%d%H%M").to_csv(index=False), {}),
    "numeric clock": (
        dated("%Y-%m-%d").assign(hhmm=dated("%H%M")["time"].astype(int)).to_csv(index=False),
        {},
    ),
    "parts": (
        ROWS[["a", "b"]].assign(**{p: getattr(ROWS["time"].dt, p) for p in PARTS}).to_csv(index=False),
        {},
    ),
    "another header": (
        ROWS[:30].to_csv(index=False) + ROWS[30:][["b", "time", "a"]].to_csv(index=False, sep=";"),
        {},
    ),
    "gzip": (gzip.compress(CSV.encode()), {}),
    "parquet": (ROWS.to_parquet(), {}),
    "a JSON document": (ROWS.to_json(orient="records", date_format="iso", indent=1), {}),
    "JSON columns": (ROWS.to_json(orient="columns", date_format="iso"), {}),
    "month names": (dated("%d %b %Y %H:%M").to_csv(index=False), {}),
    "date and clock": (dated("%Y-%m-%d").assign(clock=dated("%H:%M:%S")["time"]).to_csv(index=False), {}),
}


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("size", [5, 2**16])
def test_spellings(name, size):
    data, reading = SPELLINGS[name]
    assert read(data, size, **reading) == (model().monitor().update(ROWS), [])


@pytest.mark.parametrize("name", ["UTF-16", "Western", "remarks on several lines", "another header", "json"])
@pytest.mark.parametrize("cut", [41, 1001, 2002])
def test_a_file_is_resumed_at_any_byte(name, cut, tmp_path):
    data, events = SPELLINGS[name][0], []
    data = data.encode() if isinstance(data, str) else data
    for part in data[:cut], data:
        (tmp_path / "feed").write_bytes(part)
        monitor = model().monitor(state=tmp_path / "state")
        for some in from_file(monitor, {}, str(tmp_path / "feed"), follows=False, resumes=True):
            events += some
        monitor.save(tmp_path / "state")
    assert (events, monitor.notes) == (model().monitor().update(ROWS), [])


def test_a_footer_is_no_row():
    events, [note] = read(CSV + "Total,9999,9999\nAverage,50,50\n")
    assert events == model().monitor().update(ROWS) and "'Total 9999 9999'" in note


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_epochs_are_utc(unit):
    events, _ = read(ROWS.assign(time=ROWS["time"].astype(f"M8[{unit}]").astype(int)).to_csv(index=False))
    assert events[0].start == "2025-01-10T04:10:00+00:00"


def test_an_ambiguous_date_is_refused_at_once():
    with pytest.raises(offbeat.InputError, match="dmy"):
        read(dated("%d/%m/%Y %H:%M").to_csv(index=False))


def test_bad_lines_are_noted_and_keep_their_place():
    lines = CSV.encode().splitlines()
    lines[1], lines[5], lines[6] = b"2025-01-10 00:00:00,5", b'\xff"stray quote', b"soon,50,50"
    lines[9] = lines[9].rpartition(b",")[0] + b",Bad Input"
    events, notes = read(b"\n".join(lines))
    assert closed(events) == [("spike", 50, 50)]
    assert notes == [
        "Passed over 2 rows that could not be split into the feed's columns "
        "(first: data row 1, '2025-01-10 00:00:00,5').",
        "Passed over 1 row without a readable time (first: data row 6, 'soon').",
        "Took the text in 1 row of 'b' as missing (first: data row 9, 'Bad Input').",
    ]


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b", "time"]), inner),
    max_leaves=4,
)


@given(
    st.sampled_from([CSV, JSON]),
    st.integers(2, 9),
    st.binary(max_size=30) | JUNK.map(lambda x: json.dumps(x).encode()),
)
def test_no_line_stops_it(data, place, junk):
    lines = data.encode().splitlines()
    lines.insert(place, junk)
    assert any(event.observed == 1234.5 for event in read(b"\n".join(lines))[0])


def test_json_may_leave_out_a_value_but_not_a_whole_channel():
    first, *rest = JSON.splitlines()
    assert closed(read("\n".join([first.replace('"b"', '"c"'), *rest]))[0]) == [("spike", 50, 50)]
    for data in JSON, first, CSV:
        with pytest.raises(offbeat.InputError, match="channel 'b'"):
            read(data.replace("b", "c"))


def test_ids_stay_text():
    fitted = offbeat.fit(long_table({"007": HISTORY, "NA": HISTORY}))
    events, _ = read(long_table({"007": ROWS, "NA": ROWS}).to_csv(index=False), fitted=fitted)
    assert [event.series for event in events] == ["007", "NA"] * 2


@pytest.mark.parametrize("how", ["grows", "is rotated", "is cut"])
def test_a_file_is_followed_when_it(how, tmp_path):
    path, (header, *lines) = tmp_path / "feed.csv", CSV.splitlines(keepends=True)
    path.write_text(header + "".join(lines[:30]) + lines[30][:22] * (how == "grows"))
    monitor = model().monitor()
    source = from_file(monitor, {}, str(path), follows=True)
    assert next(source) == next(source) == [] and monitor.rows == 30
    if how == "is rotated":
        path.rename(tmp_path / "old.csv")
    with path.open("a" if how == "grows" else "w") as file:
        file.write("".join(lines[30:])[22:] if how == "grows" else header + "".join(lines[30:]))
    assert next(source) + next(source) == model().monitor().update(ROWS) and monitor.notes == []
