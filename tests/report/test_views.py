import csv
import io
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from offbeat import InputError
from offbeat.report import channel_map, overview, page, tables, terminal, wording
from offbeat.report.figure import plot
from tests.report.made_up import checked, findings, wide


def test_the_terminal_shows_a_headline_a_sparkline_and_a_row_per_incident(capsys):
    terminal.show(findings(checked(spikes=(300, 1200))))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "2 incidents  2,000 rows, 2 channels, 2025-03-03 to 2025-03-04, every 1 min, no season"
    assert (lines[2].index("█"), lines[2].rindex("█")) == (lines[3].index("^"), lines[3].rindex("^"))
    assert " ".join(lines[-1].split()) == "2025-03-03 20:00 1 min spike 3.0 memory rose to 99"


def test_a_terminal_gets_the_most_severe_incidents_and_a_pipe_gets_all(capsys, monkeypatch):
    many = findings(wide(50, spikes=range(10, 1010, 10)))
    terminal.show(many)
    assert capsys.readouterr().out.count("rose") == 100
    monkeypatch.setenv("FORCE_COLOR", "1")
    terminal.show(many)
    assert "the 40 most severe of 100 incidents" in capsys.readouterr().out


def test_markup_and_escapes_in_names_stay_text_in_the_terminal(capsys):
    name = "[bold]:smile:[/x]\x1b[2J\u202e"
    found = findings(checked(channels=[name], id=name))
    terminal.show(found)
    for text in capsys.readouterr().out, wording.plain_summary(found):
        assert r"[bold]:smile:[/x]\x1b[2J\u202e rose" in text
        assert "\x1b" not in text


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "+4915112345678", "-5"])
def test_formulas_stay_text_in_csv(name):
    found = findings(checked(channels=[name], id=name))
    (row,) = csv.DictReader(io.StringIO(tables.as_csv(found)))
    assert [row["series"], row["channels"], row["reason"]] == [f"'{name}", f"'{name}", f"'{name} rose to 99"]


def test_the_frame_has_typed_columns_with_or_without_incidents():
    zone = ZoneInfo("Europe/Berlin")
    frame = tables.incident_frame(findings(checked(zone=zone)))
    assert frame.start[0].isoformat() == "2025-03-03T21:00:00+01:00"
    empty = tables.incident_frame(findings(checked(spikes=(), zone=zone)))
    assert list(empty) == list(frame) == tables.FIELDS
    assert (empty.start.dt.tz, empty.severity.dtype) == (zone, float)
    assert tables.incident_frame(findings(checked(timed=False))).start.tolist() == [1200]


def test_the_frame_keeps_times_as_text_when_series_mix_clocks():
    frame = tables.incident_frame(findings(checked(id="a"), checked(id="b", timed=False)))
    assert frame.start.tolist() == ["2025-03-03T20:00:00", 1200]


def test_the_figure_has_the_channels_the_score_and_the_shading():
    found = findings(checked(spikes=(), id="a"), checked(100_000, ["<b>", "y"], id="b"))
    figure = plot(found)
    assert [trace.name for trace in figure.data] == ["&lt;b&gt;", "y", "score", "expected", "expected"]
    assert set(figure.data[3].y) == {50}
    assert len(figure.data[0].y) < 20_000
    assert figure.data[0].x[np.argmax(figure.data[0].y)] == np.datetime64("2025-03-03T20:00")
    assert [shape.yref for shape in figure.layout.shapes] == ["y domain", "y3 domain"]
    assert [trace.name for trace in plot(found, "a", ["memory"]).data] == ["memory", "score", "expected"]
    with pytest.raises(InputError, match="choose from 'a', 'b'"):
        plot(found, "c")
    with pytest.raises(InputError, match="choose from 'cpu', 'memory'"):
        plot(found, "a", ["disk"])


def test_the_figure_of_wide_data_has_a_map_that_keeps_a_spike_no_incident_names():
    one = wide(300, spikes=(100,))
    one.series.values[1500, 217] = -5
    figure = plot(findings(one))
    heatmap, names = figure.data[-1], figure.layout.yaxis.ticktext
    assert (len(names), names[-1]) == (channel_map.MOST_ROWS, "261 others")
    ((row, cell),) = np.argwhere(heatmap.z == 0)  # the deepest colour for below
    assert names[row] == "c217"
    assert heatmap.x[cell] < one.series.time[1500] < heatmap.x[cell + 1]
    assert {"c0", "c217"} < {trace.name for trace in figure.data}


def test_a_channel_that_was_not_checked_has_no_expected_line():
    figure = plot(findings(checked(), unchecked={"memory": "Too few values."}))
    assert [trace.name for trace in figure.data] == ["cpu", "memory", "score", "expected"]
    assert figure.layout.annotations[1].text == "memory (not checked)"


def test_a_fleets_table_is_ranked_across_series(capsys):
    parts = [checked(spikes=(), id=f"calm-{i}") for i in range(9)]
    parts += [checked(spikes=(100, 1200), id="a"), checked(spikes=(50, 900, 1210), id="b")]
    terminal.show(findings(*parts, kept=parts[-1:]))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "5 incidents  11 series, 22,000 rows; 2 with incidents"
    assert lines[3].strip() == "peak: 2 series in the 30 min from 2025-03-03 20:00"
    assert [line.split()[5:7] for line in lines[-5:]] == [
        ["4.0", "b"], ["3.0", "a"], ["3.0", "b"], ["2.0", "a"], ["2.0", "b"]
    ]  # fmt: skip


def test_the_timeline_counts_each_series_once_and_on_one_clock():
    zones = {"a": ZoneInfo("Europe/Berlin"), "b": ZoneInfo("Asia/Tokyo")}
    parts = [checked(spikes=(1200, 1202), id=name, zone=zone) for name, zone in zones.items()]
    timeline = overview.timeline(findings(*parts, checked(id="untimed", timed=False)), 50)
    assert timeline.counts.sum() == 2
    assert timeline.busiest == "2 series in the 1 h from 2025-03-03 21:00"
    by_row = overview.timeline(findings(*(checked(id=name, timed=False) for name in "ab")), 50)
    assert by_row.busiest == "2 series in the 40 rows from row 1,200"


def test_a_notebook_gets_a_small_table_with_no_script():
    html = page.notebook_summary(findings(checked(channels=["<script>"], spikes=range(5, 2000, 5))))
    assert "&lt;script&gt; rose to 99" in html
    assert "<script" not in html
    assert "20 most severe of 399" in html
    assert len(html) < 20_000
