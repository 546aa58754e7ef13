"""A small export in the manner of each tool that users bring files from."""

import json

import numpy as np
import pytest

from offbeat.core.errors import InputError

NOON = np.datetime64("2026-06-15T12:00")


def test_a_dashboard_with_epochs_and_label_sets(read_text):
    series = read_text(
        '\ufeff"Time","{pod=""api-0"", zone=""a""}"\r\n1781524800000,7\r\n1781524860000,NaN\r\n'
    )
    assert (series.channels, series.time[0]) == (['{pod="api-0", zone="a"}'], NOON)
    assert series.missing[:, 0].tolist() == [False, True]


@pytest.mark.parametrize(
    ("start", "separator", "encoding"), [("sep=,\n", ",", "utf-8-sig"), ("", "\t", "utf-16")]
)
def test_a_dashboard_with_formatted_values(read_text, start, separator, encoding):
    rows = (
        "Time,wait,disk\n2026-06-15 12:00,700 ms,9%\n2026-06-15 12:01,940 ms,8%\n2026-06-15 12:02,2.5 s,7%\n"
    )
    series = read_text((start + rows.replace(",", separator)).encode(encoding))
    assert series.values.tolist() == [[700, 9], [940, 8], [2500, 7]]


def test_a_dashboard_with_a_row_for_each_sample(read_text):
    rows = [
        f"{id};2026-06-15T12:0{i}:00.000Z;{x}" for id in ("042", "NA") for i, x in enumerate(("2.5", "null"))
    ]
    found = read_text("\n".join(["sep=;", "Series;Time;Value", *rows, ""]))
    assert {id: series.values[:, 0].tolist() for id, series in found.items()} == {
        "042": [2.5] * 2,
        "NA": [2.5] * 2,
    }


def test_a_historian_with_units_and_states(read_text):
    series = read_text(
        "Stamp,PT-7,LT-2,Mode\n,bar,%,\n15-Jun-26 12:00:00,Comm Fail,60,Auto\n"
        "15-Jun-26 12:01:00,4.5,Scan Off,Auto\n15-Jun-26 12:02:00,5.5,62,Manual\n"
    )
    assert (series.channels, series.time[0]) == (["PT-7", "LT-2"], NOON)
    assert series.values.tolist() == [[4.5, 60], [4.5, 61], [5.5, 62]]
    notes = " ".join(series.notes)
    assert "1 cell of text as missing: 'Scan Off' (data row 2)" in notes
    assert "'Mode' (text)" in notes


def test_a_european_historian_on_the_night_that_clocks_go_back(read_text):
    rows = [
        "Tag;Zeit;Wert;Güte",
        "PT-7;25.10.2026 02:15:00;2.004,5;Gut",
        "PT-7;25.10.2026 02:15:00;2.010;Gut",
    ]
    rows += ["LT-2;25.10.2026 01:00:00;3,5;Gut", "LT-2;25.10.2026 04:00:00;Bad;Schlecht", ""]
    found = read_text("\r\n".join(rows).encode("cp1252"))
    assert (list(found), found["PT-7"].values[:, 0].tolist()) == (["PT-7", "LT-2"], [2004.5, 2010])


def test_a_saved_prometheus_response(read_text):
    result = [{"metric": {"__name__": "up"}, "values": [[1781524800, "1"], [1781524860, "+Inf"]]}]
    text = json.dumps(
        {"status": "success", "warnings": ["partial"], "data": {"resultType": "matrix", "result": result}}
    )
    series = read_text(text)["up"]
    assert (series.time[0], series.missing[:, 0].tolist()) == (NOON, [False, True])
    assert "partial" in series.notes[0]
    assert "no id column" in " ".join(read_text(text, id="job")["up"].notes)
    with pytest.raises(InputError, match="leave out --columns"):
        read_text(text, columns=["job"])
    with pytest.raises(InputError, match="no data"):
        read_text(text.replace(json.dumps(result), "[]"))
    with pytest.raises(InputError, match="too busy"):
        read_text('{"status": "error", "errorType": "timeout", "error": "too busy"}')
