import csv
import io
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from offbeat import InputError
from offbeat.api import Result
from offbeat.report import tables, terminal
from tests.report.made_up import checked, findings


def test_the_terminal_shows_a_headline_a_sparkline_and_a_row_per_incident(capsys):
    terminal.show(findings(checked(spikes=(300, 1200))))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "2 incidents  2,000 rows, 2 channels, 2025-03-03 to 2025-03-04"
    assert (lines[2].index("█"), lines[2].rindex("█")) == (lines[3].index("^"), lines[3].rindex("^"))
    assert " ".join(lines[-1].split()) == "2025-03-03 20:00 1 min spike 3.0 memory rose to 99"


def test_a_terminal_gets_the_most_severe_incidents_and_a_pipe_gets_all(capsys, monkeypatch):
    many = findings(checked(spikes=range(10, 1010, 10)))
    terminal.show(many)
    assert capsys.readouterr().out.count("rose") == 100
    monkeypatch.setenv("FORCE_COLOR", "1")
    terminal.show(many)
    assert "the 40 most severe of 100 incidents" in capsys.readouterr().out


def test_markup_and_escapes_in_names_stay_text_in_the_terminal(capsys):
    name = "[bold]:smile:[/x]\x1b[2J\u202e"
    found = findings(checked(channels=[name], id=name))
    terminal.show(found)
    for text in capsys.readouterr().out, repr(Result(found)):
        assert r"[bold]:smile:[/x]\x1b[2J\u202e rose" in text
        assert "\x1b" not in text


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1"])
def test_formulas_stay_text_in_csv(name, tmp_path):
    found = findings(checked(channels=[name], id=name))
    (row,) = csv.DictReader(io.StringIO(tables.as_csv(found)))
    assert [row["series"], row["channels"], row["reason"]] == [f"'{name}", f"'{name}", f"'{name} rose to 99"]
    with (tmp_path / "scores.csv").open("w") as file:
        tables.write_scores(file, {name: found}, several=True)
    assert pd.read_csv(file.name).loc[0, ["input", "series"]].tolist() == [f"'{name}"] * 2


def test_the_frame_has_typed_columns_with_or_without_incidents():
    zone = ZoneInfo("Europe/Berlin")
    frame = Result(findings(checked(zone=zone))).to_frame()
    assert frame.start[0].isoformat() == "2025-03-03T21:00:00+01:00"
    empty = Result(findings(checked(spikes=(), zone=zone))).to_frame()
    assert list(empty) == list(frame) == tables.FIELDS
    assert (empty.start.dt.tz, empty.severity.dtype) == (zone, float)
    assert Result(findings(checked(timed=False))).to_frame().start.tolist() == [1200]


def test_the_figure_has_the_channels_the_score_and_the_shading():
    result = Result(findings(checked(spikes=(), id="a"), checked(100_000, ["<b>", "y"], id="b")))
    figure = result.plot()
    assert [trace.name for trace in figure.data] == ["&lt;b&gt;", "y", "score"]
    assert len(figure.data[0].y) < 20_000
    assert figure.data[0].x[np.argmax(figure.data[0].y)] == np.datetime64("2025-03-03T20:00")
    assert [shape.yref for shape in figure.layout.shapes] == ["y domain", "y3 domain"]
    assert [trace.name for trace in result.plot("a", "memory").data] == ["memory", "score"]
    with pytest.raises(InputError, match="choose from a, b"):
        result.plot("c")
    with pytest.raises(InputError, match="choose from cpu, memory"):
        result.plot("a", ["disk"])


def test_a_notebook_gets_a_small_table_with_no_script():
    html = Result(findings(checked(channels=["<script>"], spikes=range(5, 2000, 5))))._repr_html_()
    assert "&lt;script&gt; rose to 99" in html
    assert "<script" not in html
    assert "20 most severe of 399" in html
    assert len(html) < 20_000
