"""Files as people save them give the same series as the clean file."""

import bz2
import gzip
import lzma

import numpy as np
import pytest

from offbeat.core.errors import InputError

HEADER = "time,load,temp"
ROWS = ["2024-03-13 09:00:00,1.5,20", "2024-03-13 09:01:00,2.5,21", "2024-03-13 09:02:00,-3.25,22"]
BODY = "\n".join(ROWS) + "\n"
CLEAN = f"{HEADER}\n{BODY}"
SPELLINGS = {
    "windows": CLEAN.replace("\n", "\r\n"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("13 ", "13T").replace(",", "   "),
    "declared": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded cells": CLEAN.replace(",", " , "),
    "quoted and padded": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "title": "Plant 4, north hall\n\n" + CLEAN,
    "padded title": "Export,,\nRows,3,\n,,\n" + CLEAN,
    "dated details": "Created,2024-03-14 08:00\nBy,someone\n" + CLEAN,
    "details that look like data": "2024-03-14,,\n" + CLEAN,
    "long preamble": "".join(f"# setting {i}: on\n" for i in range(120)) + CLEAN,
    "groups": "when,sensors,\n" + CLEAN,
    "units": f"{HEADER}\nUTC,kW,°C\n{BODY}",
    "units that start with a digit": f"{HEADER}\n,1/min,1/s\n{BODY}",
    "bracketed units": f"{HEADER}\n,[kW],[K]\n{BODY}",
    "logger": f"TOA5,site,CR1000,1234,Std.32\n{HEADER}\nTS,Volts,degC\n,Avg,Avg\n{BODY}",
    "totals": CLEAN + "Total,0.75,63\n",
    "unnamed totals": CLEAN + ",0.75,63\n\nEnd of report\n",
    "blank rows": f"{HEADER}\n\n{ROWS[0]}\n,,\n{ROWS[1]}\n   \n{ROWS[2]}\n,,\n,,\n",
    "comment": f"{HEADER}\n{ROWS[0]}\n# restarted\n{ROWS[1]}\n{ROWS[2]}\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in header only": f"{HEADER},\n{BODY}",
    "row names": HEADER + "\n" + "".join(f'"{i}",{row}\n' for i, row in enumerate(ROWS, 1)),
    "code fence": f"```csv\n{CLEAN}```\n",
    "line break in a cell": f'{HEADER},note\n{ROWS[0]},"a\nb"\n{ROWS[1]},5" pipe\n{ROWS[2]},"c\nd"\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_same_as_clean(read_text, spelling):
    series = read_text(SPELLINGS[spelling])
    assert series.channels == ["load", "temp"]
    assert series.values.tolist() == [[1.5, 20], [2.5, 21], [-3.25, 22]]
    assert (series.time == np.datetime64("2024-03-13T09:00") + np.arange(3)).all()
    assert (series.input_rows.tolist(), series.input_length) == ([0, 1, 2], 3)


@pytest.mark.parametrize(
    ("text", "channels", "values"),
    [
        ("value\n1.5\n2\n", ["value"], [[1.5], [2]]),
        ("value\n1,5\n2,25\n3\n", ["value"], [[1.5], [2.25], [3]]),
        ("flow rate\n1\n\n3\n\n", ["flow rate"], [[1], [2], [3]]),
        ("value\nNaN\n2\n3\n", ["value"], [[2], [2], [3]]),
        ("day;x\nMon;1,5\nTue;2,5\n", ["x"], [[1.5], [2.5]]),
        ("Export\n\ntime,a\n1741597200,5\n1741597260,7\n", ["a"], [[5], [7]]),
        (",time,a\n0,1741597200,Off\n1,1741597260,7\n2,1741597320,8\n", ["a"], [[7], [7], [8]]),
        ("7.5\n8\n", ["column_1"], [[7.5], [8]]),
        ("7,5\n2,8\n", ["column_1", "column_2"], [[7, 5], [2, 8]]),
        ("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", ["column_1", "column_2"], [[1, 2], [3, 4]]),
        ("0,1\n0.5,0.25\n1.5,2\n", ["0", "1"], [[0.5, 0.25], [1.5, 2]]),
        (",0\n0,0.5\n1,0.7\n2,0.1\n", ["0"], [[0.5], [0.7], [0.1]]),
        ("a,b\nBad,2\n3,4\n5,6\n", ["a", "b"], [[3, 2], [3, 4], [5, 6]]),
        ("a,b\n,\n3,4\n,\n5,6\n", ["a", "b"], [[3, 4], [3, 4], [4, 5], [5, 6]]),
        ("a,b\n1,2\nBad,Bad\n5,6\n", ["a", "b"], [[1, 2], [3, 4], [5, 6]]),
        ("a,b\n,2\nBad,Bad\n5,6\n", ["a", "b"], [[5, 2], [5, 4], [5, 6]]),
        ("a,a,a (2)\n1,2,3\n", ["a", "a (3)", "a (2)"], [[1, 2, 3]]),
        ("2xx,5xx\n10,1\n12,0\n", ["2xx", "5xx"], [[10, 1], [12, 0]]),
        ("1m,5m,15m\n0.5,0.4,0.3\n0.6,0.4,0.3\n", ["1m", "5m", "15m"], [[0.5, 0.4, 0.3], [0.6, 0.4, 0.3]]),
        ("time,101,102\n2024-01-01,5,6\n", ["101", "102"], [[5, 6]]),
        ("time,101,102\n1741597200,5,6\n1741597260,7,8\n", ["101", "102"], [[5, 6], [7, 8]]),
        ("time,a\n,1\n2024-01-02,2\n2024-01-03,3\n", ["a"], [[2], [3]]),
        ("time,a\n2024-01-01,\n2024-01-02,2\n2024-01-03,\n", ["a"], [[2], [2], [2]]),
        ("time,tags,a\n2024-01-01,x;y;z,1\n2024-01-02,x;y;w,2\n", ["a"], [[1], [2]]),
        ("time,a,b\n2024-01-01,1,2\n2024-01-02,3\n2024-01-03,5,6\n", ["a", "b"], [[1, 2], [3, 4], [5, 6]]),
        ("time,a,b\n2024-01-01,100,2\n2024-01-02,100,2\n2024-01-03,1", ["a", "b"], [[100, 2]] * 3),
        ("time,a\n2024-01-01,1\ntime,a\n2024-01-02,2\n", ["a"], [[1], [2]]),
    ],
)
def test_small_tables(read_text, text, channels, values):
    series = read_text(text)
    assert (series.channels, series.values.tolist()) == (channels, values)


@pytest.mark.parametrize("title", ["", "Messwerte\n\n", "Werk 4, Halle 2\nStand: heute, 9 Uhr\n"])
@pytest.mark.parametrize("rows", [2, 30, 300])
def test_one_semicolon_and_one_comma_in_each_row(read_text, title, rows):
    body = "".join(f"13.03.2024 {i // 60:02}:{i % 60:02};{i},25\n" for i in range(rows))
    series = read_text(f"{title}Zeit;Wert, gemittelt\n{body}")
    assert series.channels == ["Wert, gemittelt"]
    assert series.values[:, 0].tolist() == [i + 0.25 for i in range(rows)]


def test_skipped_lines_are_noted(read_text):
    notes = " ".join(read_text("My title\n" + CLEAN + "Total,1,2\n").notes)
    assert "'My title'" in notes
    assert "'Total 1 2'" in notes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["temp °C", "Qualität", "coût €", "µ"])
def test_encodings(read_text, encoding, name):
    assert read_text(CLEAN.replace("temp", name).encode(encoding)).channels == ["load", name]


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1250", "síť"), ("cp1251", "Ток"), ("shift-jis", "温度、")]
)
def test_other_legacy_encodings_keep_their_numbers_and_name_the_option(read_text, encoding, name):
    raw = CLEAN.replace("temp", name).encode(encoding)
    guessed = read_text(raw)
    assert guessed.values.tolist() == read_text(CLEAN).values.tolist()
    assert "--encoding" in " ".join(guessed.notes)
    assert read_text(raw, encoding=encoding).channels == ["load", name]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("name", ["°C", "€", "#é"])
def test_a_symbol_at_the_very_start(read_text, encoding, name):
    assert read_text(f"{name},x\n1.5,2\n2.5,3\n".encode(encoding)).channels == [name, "x"]


@pytest.mark.parametrize("name", ["温度", "Температура", "✅👨‍🎨", "§¶±×÷"])  # noqa: RUF001
def test_utf8_in_any_script(read_text, name):
    assert read_text(CLEAN.replace("temp", name)).channels == ["load", name]


def test_a_change_of_type_far_down_the_file(read_text):
    series = read_text("a,b\n" + "1,\n" * 400_000 + "Bad,2\n1.5,3\n")
    assert series.values[-3:].tolist() == [[1, 2], [1, 2], [1.5, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "2024-03-13 09:03:00,1,5,20\n", "more than 3 cells on line 5 "),
        ("time,a\n2024-01-01,1,5\n2024-01-02,2,5\n", "more than 2 cells on line 2 "),
        ('time,a,note\n2024-01-01,1,"x\n2024-01-02,2,y\n2024-01-03,3,z\n', "Line 2 .* quote"),
        ('time,a,note\n2024-01-01,1,"x\n2024-01-02,2,"y\n2024-01-03,3,z\n', "Line 2 .* quote"),
    ],
)
def test_broken_rows_are_named(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)
