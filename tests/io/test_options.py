"""Each guess has an option that overrides it."""

import io

import numpy as np
import openpyxl
import pytest

from offbeat.core.errors import InputError

TWO_TABLES = [["Report"], ["time", "a"], ["2024-01-01", 1], ["2024-01-02", 2], ["2024-01-03", 3], []]
TWO_TABLES += [["day", "b"], ["2024-02-01", 7], ["2024-02-02", 8], ["Total", 15]]


def as_text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def as_workbook(rows, **more_sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, cells in {"Data": rows, **more_sheets}.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.remove(book.active)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("saved", [as_text, as_workbook])
@pytest.mark.parametrize("blank", [0, 300])
@pytest.mark.parametrize(
    ("header", "first", "last", "channel", "values"),
    [
        (2, None, 5, "a", [1, 2, 3]),
        (2, 4, 5, "a", [2, 3]),
        (7, None, None, "b", [7, 8]),
        (0, 8, 9, "column_2", [7, 8]),
    ],
)
def test_header_and_lines(read_text, saved, blank, header, first, last, channel, values):
    lines = ":".join(str(end + blank) if end else "" for end in (first, last))
    series = read_text(saved([[]] * blank + TWO_TABLES), header=header and header + blank, lines=lines)
    assert (series.channels, series.values[:, 0].tolist()) == ([channel], values)


def test_lines_far_below_a_header_that_is_guessed(read_text):
    series = read_text(as_text([["Title"], ["x", "y"], *([i, -i] for i in range(3, 900))]), lines="700:702")
    assert (series.channels, series.values[:, 0].tolist()) == (["x", "y"], [700, 701, 702])


def test_a_header_of_numbers_or_none(read_text):
    assert read_text("50,60\n1,2\n3,4\n", header=1).channels == ["50", "60"]
    assert len(read_text("0,1\n0.5,0.25\n1.5,2\n", header=0)) == 3


def test_a_last_line_that_is_no_footer(read_text):
    text = "step,x\n1,5\n2,6\nmax,7\n"
    assert (len(read_text(text)), len(read_text(text, lines=":4"))) == (2, 3)


@pytest.mark.parametrize(("sheet", "value"), [(None, 2), ("data", 1), (1, 1), ("2", 3), ("Long", 2)])
def test_sheet(read_text, sheet, value):
    book = as_workbook([["x"], [1]], Long=[["x"], [2], [2]], **{"2": [["x"], [3]]})
    series = read_text(book, sheet=sheet)
    assert series.values[0, 0] == value
    assert ("--sheet" in " ".join(series.notes)) == (sheet is None)


def test_separator(read_text):
    assert read_text("7,5\n2,25\n", separator=";").values.tolist() == [[7.5], [2.25]]
    assert read_text("a~b\n1~2\n", separator="~").channels == ["a", "b"]
    assert read_text("a b\n1 200\n", separator="space").values.tolist() == [[1, 200]]


@pytest.mark.parametrize("separator", [";", ",", "\t"])
@pytest.mark.parametrize(("decimal", "values"), [(",", [1200, 980]), (".", [1.2, 980])])
def test_decimal(read_text, separator, decimal, values):
    series = read_text("a;b\n1.200;1\n980;2\n".replace(";", separator), decimal=decimal)
    assert series.values[:, 0].tolist() == values


def test_encoding(read_text):
    assert read_text("é,b\n1,2\n".encode("utf-16-le"), encoding="utf-16-le").channels == ["é", "b"]


@pytest.mark.parametrize(
    ("cells", "form", "first"),
    [
        ([60, 120], "s", "1970-01-01T00:01"),
        ([1_700_000_000, 1_700_000_001], "ms", "1970-01-20T16:13:20"),
        ([3.5, 4], "excel", "1900-01-02T12:00"),
        ([2024032, 2024033], "%Y%j", "2024-02-01"),
        (["09:30 31~01~50", "10:30 31~01~50"], "%H:%M %d~%m~%y", "2050-01-31T09:30"),
        (["24-Mar-10", "24-Mar-11"], "ymd", "2024-03-10"),
        ([1_700_000_000, 1_700_000_001], "order", None),
    ],
)
@pytest.mark.parametrize("saved", [as_text, as_workbook])
def test_time_formats(read_text, saved, cells, form, first):
    series = read_text(saved([["when", "x"], *([cell, 5] for cell in cells)]), time=f"when:{form}")
    assert (series.channels, len(series)) == (["x"], 2)
    assert series.time is None if first is None else series.time[0] == np.datetime64(first)


def test_no_time_and_no_id(read_text):
    text = "host,time,x\n" + "".join(f"{'ab'[i % 2]},2024-01-0{5 - i // 2},{i}\n" for i in range(6))
    assert read_text(text, id="none").values[:, 0].tolist() == [4.5, 2.5, 0.5]
    assert read_text(text, id="none", time="none").values[:, 0].tolist() == list(range(6))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"separator": "::"}, "--separator takes one character"),
        ({"decimal": ";"}, "--decimal takes a point or a comma"),
        ({"encoding": "klingon"}, "--encoding takes a name"),
        ({"encoding": "hex"}, "--encoding takes a name"),
        ({"encoding": "ascii"}, "another --encoding"),
        ({"header": -1}, "--header takes the number"),
        ({"header": 50}, "empty where --header"),
        ({"lines": "5-9"}, "--lines takes FROM:TO"),
        ({"lines": "9:"}, "no data rows"),
        ({"header": 3, "lines": "2:"}, "must be above"),
        ({"time": "time:ms"}, "holds dates, not numbers"),
        ({"time": "time:%Q"}, "no format of times"),
        ({"time": "time:%d.%m.%Y"}, "no readable time"),
    ],
)
def test_bad_options(read_text, options, message):
    with pytest.raises(InputError, match=message):
        read_text("time,é\n13/01/2024,1\n14/01/2024,2\n", **options)


def test_a_sheet_or_an_option_that_does_not_exist(read_text):
    with pytest.raises(InputError, match="no sheet 'Dta'; choose from 'Data'"):
        read_text(as_workbook([[1]]), sheet="Dta")
    with pytest.raises(TypeError, match="'sep'"):
        read_text("x\n1\n", sep=";")
