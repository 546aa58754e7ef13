"""Random tables, written in random dialects, read back equal."""

import csv
import gzip
import io
import json
from datetime import datetime, timedelta

import openpyxl
from hypothesis import given, note, settings
from hypothesis import strategies as st

from offbeat.io import read

NAMES = ["température", "b, c", 'pipe 5"', "Flow Rate", "=cost", "p95", "x;y"]
IDS = ["007", "NA", "Zürich", "web 1"]
TIME_SPELLINGS = [
    "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S", "%d-%b-%y %H:%M:%S",
    "%B %d, %Y %H:%M:%S", "%d/%m/%Y|%H:%M:%S", "epoch", "epoch in ms", "serial",
]  # fmt: skip
ANY_FLOAT = st.floats(allow_nan=False, allow_infinity=False)
CENTS = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)


@st.composite
def tables(draw, numbers):
    """The channels' names, the times, and each id's rows of values. Only the second row can have holes."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True))
    ids = draw(st.just([None]) | st.lists(st.sampled_from(IDS), min_size=2, unique=True))
    start = draw(st.datetimes(datetime(1980, 1, 1), datetime(2030, 1, 1))).replace(day=13, microsecond=0)
    step, length = timedelta(seconds=draw(st.integers(1, 200_000))), draw(st.integers(3, 8))
    cells = [numbers | st.none() if row == 1 else numbers for row in range(length)]
    values = {id: [[draw(cell) for _ in names] for cell in cells] for id in ids}
    return names, [start + step * row for row in range(length)], values


def laid_out(draw, table, time_cells, number_cell):
    """The header and the rows, with rows and columns in any order."""
    names, times, values = table
    rows = [
        [*time_cells(time), *([id] if id else []), *map(number_cell, row)]
        for id, own in values.items()
        for time, row in zip(times, own, strict=True)
    ]
    header = (
        ["Date", "Time"] if len(time_cells(times[0])) == 2 else [draw(st.sampled_from(["time", " DATE "]))]
    )
    header += ([] if None in values else ["host"]) + names
    order = draw(st.permutations(range(len(header))))
    return [[row[i] for i in order] for row in [header, *draw(st.permutations(rows))]]


def decorated(draw, rows):
    blank = [""] * len(rows[0])
    above = draw(st.sampled_from([[], [["Export"], []], [["Site: North", *blank[1:]], blank]]))
    units = draw(st.sampled_from([[], [["[kW]" if name in NAMES else "" for name in rows[0]]]]))
    below = draw(st.sampled_from([[], [blank, blank], [[], ["End of report"]]]))
    gap = draw(st.sampled_from([[], [[]], [blank]]))
    if draw(st.booleans()):
        rows = [[str(i - 1) if i else "", *row] for i, row in enumerate(rows)]
        above, units, below, gap = (
            [["", *row] if row else row for row in part] for part in (above, units, below, gap)
        )
    return [*above, rows[0], *units, *rows[1:3], *gap, *rows[3:], *below]


def spelled(time, spelling):
    seconds = int((time - datetime(1970, 1, 1)).total_seconds())
    numbers = {"epoch": seconds, "epoch in ms": seconds * 1000, "serial": round(seconds / 86400 + 25569, 8)}
    return [numbers[spelling]] if spelling in numbers else time.strftime(spelling).split("|")


def assert_reads_as(raw, table):
    note(raw[:1000])
    names, times, values = table
    found = read(io.BytesIO(raw))
    found = found if isinstance(found, dict) else {None: found}
    assert found.keys() == values.keys()
    for id, series in found.items():
        assert (sorted(series.channels), series.time.tolist()) == (sorted(names), times)
        order = [series.channels.index(name) for name in names]
        cells = series.values.astype(object)
        cells[series.missing] = None
        assert cells[:, order].tolist() == values[id]


@settings(max_examples=300)
@given(st.data())
def test_delimited_text(data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    separator, decimal = pick(",.", ";.", ";,", "\t.", "\t,", "|.", ",,")
    thousands = pick(None, None, ".,".replace(decimal, ""), "\u00a0", "'")
    spelling, missing = pick(*TIME_SPELLINGS), pick("", "NaN", "n/a", "#N/A", "-", "I/O Timeout")

    def number_cell(value):
        if value is None:
            return missing
        if thousands:
            return f"{value:,.2f}".translate({ord(","): thousands, ord("."): decimal})
        return (
            f"{value:.17e}".replace(".", decimal)
            if repr(value)[-4:-3] == "."
            else repr(value).replace(".", decimal)
        )

    def time_cells(time):
        return [
            cell if isinstance(cell, str) else str(cell).replace(".", decimal)
            for cell in spelled(time, spelling)
        ]

    table = data.draw(tables(CENTS if thousands else ANY_FLOAT))
    text, line_end = io.StringIO(), pick("\n", "\r\n", "\r")
    text.write(pick("", "", f"sep={separator}{line_end}"))
    writer = csv.writer(
        text, delimiter=separator, lineterminator=line_end, quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    writer.writerows(decorated(data.draw, laid_out(data.draw, table, time_cells, number_cell)))
    raw = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    assert_reads_as(pick(bytes, gzip.compress)(raw), table)


@settings(max_examples=100)
@given(tables(ANY_FLOAT), st.sampled_from(TIME_SPELLINGS), st.booleans(), st.data())
def test_json(table, spelling, as_lines, data):
    header, *rows = laid_out(data.draw, table, lambda time: spelled(time, spelling), lambda value: value)
    records = [dict(zip(header, row, strict=True)) for row in rows]
    assert_reads_as(
        ("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records)).encode(), table
    )


@settings(max_examples=40)
@given(tables(CENTS), st.sampled_from([None, *TIME_SPELLINGS]), st.data())
def test_workbooks(table, spelling, data):
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = laid_out(
        data.draw, table, lambda time: spelled(time, spelling) if spelling else [time], lambda x: x
    )
    for row in decorated(data.draw, rows):
        book.active.append([f" {cell}" if cell == "=cost" else cell for cell in row])  # else it is a formula
    book.save(file)
    assert_reads_as(file.getvalue(), table)
