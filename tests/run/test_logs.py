"""Logs from end to end: detect, explain, fit, and their commands."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from benchmarks.made_up_logs import START, log, planted, rows_of
from offbeat.cli import main

BY = {"every": "1h", "count": True, "by": ["region", "app", "shop"]}
HOUR, AT = 12 * 24 + 11, "2025-03-15T11:00:00"


@pytest.fixture(scope="module")
def orders():
    return log(1, days=15, hourly=200)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_a_healthy_log_is_silent(orders):
    assert offbeat.detect(orders, **BY, sum="amount", ratio="failed/count").incidents == []
    assert offbeat.explain(orders, at=AT, **BY) == []


def test_an_incident_has_its_segments_and_the_rows_of_its_buckets(orders):
    frame = planted(orders, {"app": "app-1"}, HOUR, 4, "rise")
    result = offbeat.detect(frame, **BY)
    (incident,) = result.incidents
    (segment,) = incident.segments
    assert (incident.start, segment.where) == (AT, {"app": "app-1"})
    assert segment.share > 0.9
    assert segment.observed == rows_of(frame, segment.where, HOUR, 4).sum()
    assert segment.expected == pytest.approx(segment.observed / 4, rel=0.25)
    assert [incident.start_row, incident.end_row] == np.flatnonzero(rows_of(frame, {}, HOUR, 4))[
        [0, -1]
    ].tolist()
    assert len(result.scores) == len(frame)
    assert result.to_frame()["segments"][0][0]["where"] == {"app": "app-1"}


def test_an_outage_of_everything_names_no_segment(orders):
    frame = orders[~rows_of(orders, {}, HOUR, 4)]
    (incident,) = offbeat.detect(frame, **BY).incidents
    assert (incident.segments, incident.observed, incident.end_row - incident.start_row) == ([], 0, 1)
    assert "everywhere" in incident.reason


@pytest.mark.parametrize("is_table", [False, True])
def test_a_fault_that_is_lost_in_the_total_is_found(orders, is_table):
    where = {"region": "region-0", "shop": "shop-2"}
    frame, options = planted(orders, where, HOUR, 4, "rise"), BY
    assert offbeat.detect(frame, every="1h", count=True).incidents == []
    if is_table:
        frame = frame.groupby([frame["time"].dt.floor("1h"), *BY["by"]], observed=True).size()
        frame, options = frame.reset_index(name="orders"), {"by": BY["by"]}
    (incident,) = offbeat.detect(frame, **options).incidents
    assert (incident.start, [one.where for one in incident.segments]) == (AT, [where])
    assert offbeat.detect(frame, direction="down", **options).incidents == []


@pytest.mark.parametrize("measure", [{"mean": "amount"}, {"quantile": "amount:0.9"}, {"sum": "amount"}])
def test_values_that_may_be_negative_are_explained(orders, measure):
    amount = orders["amount"] - 24 + 60 * rows_of(orders, {"region": "region-2"}, HOUR, 2)
    (segment,) = offbeat.explain(orders.assign(amount=amount), at=AT, every="1h", by=BY["by"], **measure)
    assert segment.where == {"region": "region-2"}
    assert segment.observed > segment.expected + 40


@pytest.mark.parametrize("busiest", [3, 2000])
def test_one_error_in_three_requests_is_no_alarm_but_many_are(busiest):
    rng, hours = np.random.default_rng(0), np.arange(600)
    requests = np.where(hours % 24 > 5, busiest, 3)
    errors = rng.binomial(requests, 0.002)
    requests[[300, 410]], errors[[300, 410]] = [3, 60], [1, 45]
    frame = pd.DataFrame(
        {"time": START + pd.to_timedelta(hours, "h"), "errors": errors, "requests": requests}
    )
    result = offbeat.detect(frame, ratio="errors/requests")
    assert [(one.start_row, one.observed) for one in result.incidents] == [(410, 0.75)]
    np.testing.assert_allclose(result.baseline()["observed"], errors / requests)


def test_a_model_remembers_its_aggregation_and_watch_refuses_it(orders, tmp_path):
    offbeat.fit(orders[orders["time"] < "2025-03-14"], by=pd.Index(["app"])).save(
        path := tmp_path / "orders.model"
    )
    later = planted(orders, {"app": "app-1"}, HOUR, 4, "rise").query("time >= '2025-03-14'")
    (incident,) = offbeat.detect(later, model=path).incidents
    assert (incident.start, incident.segments[0].where) == (AT, {"app": "app-1"})
    with pytest.raises(offbeat.InputError, match="leave out --sum"):
        offbeat.detect(later, model=path, sum="amount")
    assert "cannot be aggregated" in run("watch", "--model", path, "-", status=2).stderr


def test_the_commands_keep_a_segments_text_as_text(orders, tmp_path):
    name = "=A1\x1b[2J"
    frame = planted(orders, {"app": "app-1"}, HOUR, 4, "rise")[["time", "app"]]
    frame.assign(app=frame["app"].cat.rename_categories({"app-1": name})).to_csv(
        path := tmp_path / "log.csv", index=False
    )
    detect, explain = ("detect", path, "--by", "app"), ("explain", path, "--at", AT, "--by", "app")
    assert json.loads(run(*detect, "--format", "json").stdout)["incidents"][0]["segments"][0]["where"] == {
        "app": name
    }
    assert json.loads(run(*explain, "--format", "json").stdout)["segments"][0]["where"] == {"app": name}
    table = pd.read_csv(io.StringIO(run(*detect, "--format", "csv").stdout))
    assert json.loads(table["segments"][0])[0]["where"] == {"app": name}
    for command in detect, explain, (*explain, "--format", "csv"):
        assert r"app==A1\x1b[2J" in run(*command).stdout
    assert "segments" not in run("detect", path, "--format", "csv").stdout


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"by": None}, "--by"),
        ({"at": "noon"}, "takes a time"),
        ({"at": "2024-01-01"}, "run from"),
        ({"at": AT + "Z"}, "no zone"),
        ({"until": "2025-03-04"}, "before --at"),
        ({"every": "4d", "at": "2025-03-10"}, "4 or more"),
        ({"id": "plan"}, "One total"),
    ],
)
def test_explain_gives_advice(orders, options, advice):
    with pytest.raises(offbeat.InputError, match=advice):
        offbeat.explain(orders, **BY | {"at": AT} | options)
