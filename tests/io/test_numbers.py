import pytest

from offbeat.core.errors import InputError


def table(cells, delimiter=";"):
    rows = [f'2024-01-{day:02}{delimiter}"{cell}"' for day, cell in enumerate(cells, 1)]
    return "\n".join([f"time{delimiter}x", *rows]) + "\n"


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1,5", "2", "-0,25"], ";", [1.5, 2, -0.25]),
        (["1,5", "2,25"], ",", [1.5, 2.25]),
        (["1.234,5", "1.200", "7"], ";", [1234.5, 1200, 7]),
        (["1,234.5", "1,200", "7"], ";", [1234.5, 1200, 7]),
        (["1,200", "980"], ",", [1200, 980]),
        (["1.200", "980"], ",", [1.2, 980]),
        (["1.200.000", "1.200"], ";", [1_200_000, 1200]),
        (["12,34,567", "5"], ",", [1_234_567, 5]),
        (["1\u00a0234,5", "1'000"], ";", [1234.5, 1000]),
        (["1,5E-03", "2"], ";", [0.0015, 2]),
        (["\u22121.5", "(2.5)", "3.5-", "+4", "\uff15"], ",", [-1.5, -2.5, -3.5, 4, 5]),
        (["$1,200.50", "-$3.00", "($4.00)"], ",", [1200.5, -3, -4]),
        (["1,50 €", "2,00 €"], ";", [1.5, 2]),
        (["TRUE", "false", "True"], ";", [1, 0, 1]),
        (["WAHR", "FALSCH", "WAHR"], ";", [1, 0, 1]),
        (["Yes", "no", "ON", "0"], ",", [1, 0, 1, 0]),
        (["20.5", "Off", "21.5"], ",", [20.5, 21, 21.5]),
        (["<0.5", "3", ">100"], ",", [0.5, 3, 100]),
        (["1", "#DIV/0!", "3", "-", "5", "inf", "7"], ",", [1, 2, 3, 4, 5, 6, 7]),
        (["41%", "43.5 %"], ",", [41, 43.5]),
        (["990 ms", "850 ms", "1.20 s", "500 µs", "0", "2 mins"], ",", [990, 850, 1200, 0.5, 0, 120_000]),
        (["512 MiB", "256 MiB", "1 GiB", "1024 KiB"], ",", [512, 256, 1024, 1]),
        (["900 kB/s", "800 kB/s", "1.5 MB/s"], ",", [900, 800, 1500]),
        (["20 °C", "21 °C", "212 °F"], ",", [20, 21, 100]),
        (["1 m³/h", "2 m³/h", "1 l/s"], ",", [1, 2, 3.6]),
        (["950", "1.2 K", "3 Mil"], ",", [950, 1200, 3e6]),
        (["950 req/s", "1.2 K req/s"], ",", [950, 1200]),
        (["950 req/s", "1.2K req/s"], ",", [950, 1200]),
    ],
)
def test_spellings(read_text, cells, delimiter, values):
    assert read_text(table(cells, delimiter)).values[:, 0] == pytest.approx(values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.200", "980"], "thousands or decimals"),
        (["1,200", "980"], "thousands or decimals"),
        (["1.5", "2,5", "3.5"], r"'2,5' \(data row 2\)"),
        (["5 ms", "6 kg"], "mixes units"),
        (["5 ms", "6"], "no unit"),
        (["5 widgets", "6 gadgets"], "mixes units"),
        (["$5", "€6"], "mixes units"),
        (["5 /", "6 s"], "mixes units"),
    ],
)
def test_ambiguity_is_refused(read_text, cells, message):
    with pytest.raises(InputError, match=message):
        read_text(table(cells))


def test_a_guess_that_affects_only_the_scale_is_noted(read_text):
    series = read_text(table(["1,234", "1,250"]))
    assert series.values[:, 0].tolist() == [1.234, 1.25]
    assert "--decimal" in " ".join(series.notes)


def test_another_column_proves_the_mark(read_text):
    assert read_text("a;b\n1.200;0,5\n980;0,7\n").values.tolist() == [[1200, 0.5], [980, 0.7]]


@pytest.mark.parametrize(
    "cells",
    [
        ["10.0.0.1", "10.0.0.2", "10.0.0.3"],
        ["192.168.100.101", "192.168.100.7", "192.168.100.102"],
        ["1.2.3", "1.2.4", "1.3.0"],
        ["ok", "5", "ok"],
        ["1,2,3", "4,5", "1,2,3"],
        [f"{i * 2654435761 % 4096:03x}" for i in range(200)],
    ],
)
def test_text_with_digits_is_left_out(read_text, cells):
    series = read_text("x,text\n" + "".join(f'{i * i},"{cell}"\n' for i, cell in enumerate(cells)))
    assert series.channels == ["x"]
    assert "Left out 'text' (text)." in series.notes


def test_a_sensor_that_is_mostly_down_is_kept(read_text):
    series = read_text(table(["Bad"] * 25 + ["1.5", "2.5"], ","))
    assert series.missing[:, 0].tolist() == [True] * 25 + [False] * 2
    assert "25 cells of text as missing: 'Bad' (data rows 1, 2, 3 and 22 more)" in " ".join(series.notes)


def test_points_between_tabs_may_mark_thousands_too(read_text):
    with pytest.raises(InputError, match="--decimal"):
        read_text(table(["1.200", "980"], "\t"))
