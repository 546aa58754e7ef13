"""Against a real Prometheus, with two weeks of backfilled minutes."""

import json
import time

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from tests.prometheus_server import prometheus

MINUTES, FAULT = 14 * 1440, range(15_000, 15_040)
# Prometheus keeps its last three hours to itself.
SECONDS = (int(time.time()) // 60 - 180 - np.arange(MINUTES)[::-1]) * 60
RANGE = {"since": str(SECONDS[0]), "until": str(SECONDS[-1]), "step": "1m"}


def made(seed):
    day = 50 + 20 * np.sin(2 * np.pi * np.arange(MINUTES) / 1440)
    return (day + np.random.default_rng(seed).normal(0, 1, MINUTES)).round(2)


SERIES = {f'cpu{{host="{host}"}}': made(seed) for seed, host in enumerate("abc")}
SERIES['cpu{host="b"}'][FAULT] += 30


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    backfill = {name: (SECONDS, values) for name, values in SERIES.items()}
    # With three series, one whole part of a split range is more than this server will load.
    with prometheus(tmp_path_factory.mktemp("server"), backfill, flags=["--query.max-samples=25000"]) as url:
        yield url


def detect(*arguments):
    return CliRunner().invoke(main, ["detect", *map(str, arguments)], catch_exceptions=False)


def test_the_planted_fault_is_found(url):
    span = "--since=14d", "--until=3h", "--step=1m"
    done = detect("--prometheus", url, "--query=cpu", *span, "--format=json", "--exit-code")
    (incident,) = json.loads(done.stdout)["incidents"]
    assert (done.exit_code, incident["series"], incident["channels"]) == (1, 'cpu{host="b"}', ["cpu"])
    assert abs(pd.Timestamp(incident["start"]).timestamp() - SECONDS[FAULT[0]]) <= 300
    assert abs(pd.Timestamp(incident["end"]).timestamp() - SECONDS[FAULT[-1]]) <= 300


@pytest.mark.parametrize(
    "query", ['cpu{host="a"}', "cpu", "cpu" + " " * 3000], ids=["split", "halved", "post"]
)
def test_every_sample_comes_once(url, query):
    found = offbeat.read(offbeat.Prometheus(url, query, **RANGE))
    assert list(found) == ([query] if query in SERIES else list(SERIES))
    for id, series in found.items():
        np.testing.assert_array_equal(series.time, SECONDS.astype("M8[s]"))
        np.testing.assert_array_equal(series.values[:, 0], SERIES[id])
        assert series.notes == []


def test_python_takes_a_query_or_the_commands_options(url):
    first = offbeat.detect(offbeat.Prometheus(url, "max(cpu)", **RANGE), timezone="Asia/Tokyo")
    second = offbeat.detect(prometheus=f"{url}/api/v1/", query="max(cpu)", timezone="Asia/Tokyo", **RANGE)
    (incident,) = first.incidents
    assert second.incidents == [incident]
    assert incident.start.endswith("+09:00")
    assert "max(cpu)</h1>" in first.to_html()


def test_a_model_fitted_on_one_range_checks_the_next(url, tmp_path):
    query, middle, model = ["--prometheus", url, "--query=cpu"], SECONDS[14_400], tmp_path / "cpu.offbeat"
    fitted = CliRunner().invoke(main, ["fit", *query, f"--until={middle}", "-o", str(model)])
    assert fitted.exit_code == 0, fitted.stderr
    done = detect(*query, f"--since={middle}", f"--until={SECONDS[-1]}", "--model", model, "--format=json")
    assert [incident["series"] for incident in json.loads(done.stdout)["incidents"]] == ['cpu{host="b"}']


def test_a_model_fitted_on_an_export_checks_a_query(url):
    name = 'cpu{host="b"}'
    export = pd.DataFrame(
        {"at": pd.to_datetime(SECONDS, unit="s", utc=True), "who": name, "cpu": SERIES[name]}
    )
    model = offbeat.fit(export[:14_400], time="at", id="who")
    result = offbeat.detect(
        offbeat.Prometheus(url, name, **RANGE | {"since": str(SECONDS[14_400])}), model=model
    )
    assert [incident.series for incident in result.incidents] == [name]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--query=cpu("], "Prometheus says: "),
        (["--query=nothing"], "no data"),
        (["--query=cpu", "--step=soon"], "--step"),
        (["--query=cpu", "--since=03/04/2025"], "--since"),
        (["--query=cpu", "--since=1h", "--until=2h"], "no step"),
        (["--query=cpu", "--since=10y", "--step=1s"], "limit"),
        (["--query=cpu", "--since=1d", "--ignore=host"], "--ignore"),
        (["--query=cpu", "export.csv"], "not both"),
        ([], "--query"),
    ],
)
def test_a_slip_gets_one_line(url, arguments, advice):
    done = detect("--prometheus", url, *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert advice in line
