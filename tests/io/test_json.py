import gzip
import json

import numpy as np
import pandas as pd
import pytest

from offbeat.core.errors import InputError

TIMES = pd.date_range("2024-01-01", periods=3, freq="12h")
FRAME = pd.DataFrame({"time": TIMES, "x": [1.234, None, 3.234]})
INDEXED = FRAME.set_index("time")
RECORDS = json.loads(FRAME.to_json(orient="records", date_format="iso"))


def as_lines(records, end="\n"):
    return "".join(json.dumps(record) + end for record in records)


FORMS = {
    "lines": as_lines(RECORDS),
    "lines from windows": ("\ufeff" + as_lines(RECORDS, "\r\n\r\n")).encode("utf-16-le"),
    "lines from a chat": f"```json\n{as_lines(RECORDS)}```\n",
    "lines with commas": as_lines(RECORDS, ",\r"),
    "packed lines": gzip.compress(as_lines(RECORDS).encode()),
    "an absent key": as_lines([RECORDS[0], {"time": RECORDS[1]["time"]}, RECORDS[2]]),
    "a state word": as_lines([RECORDS[0], RECORDS[1] | {"x": "Bad"}, RECORDS[2]]),
    "numbers as strings": as_lines([record | {"x": str(record["x"])} for record in RECORDS]),
    "a list beside them": as_lines([record | {"tags": [1, 2]} for record in RECORDS]),
    "nanoseconds": as_lines(FRAME.assign(time=TIMES.as_unit("ns").asi8).to_dict("records")),
    "records": json.dumps(RECORDS, indent=2),
    "wrapped records": json.dumps({"ok": True, "links": ["next"], "result": {"rows": RECORDS}}),
    "lists": json.dumps({key: [record[key] for record in RECORDS] for key in FRAME}),
    "rows": json.dumps([list(FRAME), *(list(record.values()) for record in RECORDS)]),
    **{
        orient: FRAME.to_json(orient=orient, date_format="iso")
        for orient in ("columns", "index", "split", "table")
    },
    **{f"indexed {o}": INDEXED.to_json(orient=o, date_format="iso") for o in ("columns", "index", "split")},
    "epochs as keys": INDEXED.set_axis(TIMES.as_unit("ms").asi8).to_json(),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(read_text, form):
    series = read_text(FORMS[form])
    assert (series.channels, series.time.tolist()) == (["x"], TIMES.tolist())
    assert series.values[:, 0] == pytest.approx([1.234, 2.234, 3.234])
    assert series.missing[:, 0].tolist() == [False, True, False]


def test_bare_numbers_and_pairs(read_text):
    assert read_text("[1, 2.5, null, 3]").values[:, 0].tolist() == [1, 2.5, 2.75, 3]
    assert read_text("[[1704067200, 5], [1704067260, 6]]").time[0] == np.datetime64("2024-01-01")
    assert read_text('{"2024-01-02": 5, "2024-01-01": 6}').values[:, 0].tolist() == [6, 5]


def test_nested_objects_become_columns(read_text):
    records = [
        {"ts": 1704067200 + i // 2, "host": "ab"[i % 2], "cpu": {"user": i, "idle": 9}} for i in range(6)
    ]
    found = read_text(as_lines(records))
    assert (found["b"].channels, found["b"].values[:, 0].tolist()) == (["cpu.user", "cpu.idle"], [1, 3, 5])


def test_offsets_are_kept(read_text):
    series = read_text(as_lines({"time": f"2024-01-01T0{i}:00:00+02:00", "x": i} for i in range(3)))
    assert (series.time[2], str(series.zone)) == (np.datetime64("2024-01-01"), "UTC+02:00")


def test_a_key_or_a_type_that_comes_late(read_text):
    series = read_text(as_lines([{"a": 1}] * 300 + [{"a": "2.5", "b": 7}]))
    assert series.values[-2:].tolist() == [[1, 7], [2.5, 7]]


def test_a_line_that_was_cut_off_is_counted_and_located(read_text):
    series = read_text(as_lines({"x": i} for i in range(10)) + '{"x": 1')
    assert (series.input_length, series.missing[-1, 0]) == (11, True)
    assert "1 broken line as missing (line 11)" in " ".join(series.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"x": 1},\n {"x": ', "broken JSON at line 2"),
        ('{"x": 1}\n{"x"\n{"x\n', "no JSON object on lines 2, 3"),
        ("[" * 100_000, "broken JSON"),
        (json.dumps({"north": RECORDS * 20, "south": RECORDS * 19}), "several tables"),
        ("[]", "no data rows"),
        ("[[1, 2], [3]]", "differ in length"),
        ('{"message": "Sign in"}', "no numeric column"),
        (as_lines({f"key{i}": 1} for i in range(2000)), "nearly empty"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)
