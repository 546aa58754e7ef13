"""Ragged rows and files that were cut off are counted and located, and never make a false value."""

import pytest

from offbeat.core.errors import InputError
from offbeat.io import limits

ROWS = [f"2024-01-01 {i // 60:02}:{i % 60:02};{1200 + i % 7},25;{i % 5}" for i in range(300)]


def saved(**changed):
    """With the rows on some lines replaced: `_7` is line 7."""
    return "\n".join(changed.get(f"_{n}", row) for n, row in enumerate(["time;a;b", *ROWS, ""], 1))


@pytest.fixture(params=[200, limits.MAX_LINE_BYTES], ids=["in pieces", "whole"], autouse=True)
def piece_size(request, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", request.param)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ragged_rows(read_text, line_end):
    text = saved(_7=ROWS[5][:-2], _90=ROWS[88][:-2], _150=ROWS[148][:17] + "9;9;9", _200="# restart")
    series = read_text(text.replace("\n", line_end))
    assert (series.input_length, series.values.max()) == (299, 1206.25)
    assert [cell.tolist() for cell in series.missing.nonzero()] == [[5, 88, 148, 148], [1, 1, 0, 1]]
    notes = " ".join(series.notes)
    assert "2 short rows as missing (lines 7, 90)" in notes
    assert "1 row with too many cells as missing (line 150)" in notes
    assert "1 comment (line 200)" in notes


def test_many_long_rows_are_refused(read_text):
    with pytest.raises(InputError, match="more than 3 cells on lines 20, 30, 40 and 2 more"):
        read_text(saved(**{f"_{n}": ROWS[n - 2] + ";9" for n in range(20, 70, 10)}))


def test_a_spike_with_an_unquoted_thousands_comma_is_not_hidden(read_text):
    with pytest.raises(InputError, match="line 202"):
        read_text("x,y\n" + "950,1\n" * 200 + "9,500,1\n" + "950,1\n" * 200)


def test_a_remark_with_unquoted_commas(read_text):
    series = read_text("x,note\n" + "1.5,fine\n" * 5 + "2.5,checked, cleaned, restarted\n" * 2)
    assert series.values[:, 0].tolist() == [1.5] * 5 + [2.5] * 2


def test_types_and_line_breaks_in_cells_may_come_late(read_text):
    series = read_text("a,b,c,note\n" + "1,,2,\n" * 60 + '1.5,3,Bad,"one\ntwo"\n' * 30 + "2,4,6,\n")
    assert (len(series), series.values[-2].round(1).tolist()) == (91, [1.5, 3, 2])


@pytest.mark.parametrize("whole", ["1203.25", "0.0412", "1203", "-54.5", "1.25e-05", "1203,25", "1.203,25"])
def test_a_file_cut_off_inside_its_last_number(read_text, whole):
    text = "time;x\n" + "".join(f"{row[:16]};{whole}\n" for row in ROWS[:30])
    true = read_text(text).values[-1, 0]
    for lost in range(1, len(whole) + 2):
        series = read_text(text[:-lost])
        assert series.values[-1, 0] == pytest.approx(true, rel=0.05), text[-20:-lost]
        assert not series.missing[-1, 0] or lost > 1


@pytest.mark.parametrize(
    ("usual", "last"), [("1203.25", "12.5"), ("1203", "0"), ("1203", "45"), ("101", "99")]
)
def test_a_true_dip_in_a_last_line_without_its_end(read_text, usual, last):
    assert read_text("x\n" + f"{usual}\n" * 30 + last).values[-1, 0] == float(last)


def test_a_cut_is_judged_by_the_rows_of_its_own_id(read_text):
    rows = "".join(f"{row[:16]},small,1.5\n{row[:16]},large,1203.25\n" for row in ROWS[:30])
    series = read_text("time,host,x\n" + rows[:-6])["large"]
    assert series.missing[-1, 0]
    assert "'12', since the file seems to be cut off" in " ".join(series.notes)


def test_short_rows_cannot_blow_up_a_small_file(read_text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 2**20)
    with pytest.raises(InputError, match="nearly empty"):
        read_text(",".join(f"c{i}" for i in range(5000)) + "\n" + "1\n" * 50_000)
