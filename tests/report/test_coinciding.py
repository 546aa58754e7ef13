"""One cause gives one line."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import offbeat
from offbeat.report import coinciding, tables, terminal, wording
from tests.report.made_up import checked, findings


def host(name, *spikes, **labels):
    one = checked(id=name, channels=["cpu"], spikes=spikes)
    return replace(one, series=replace(one.series, labels=labels))


def test_series_that_fail_together_share_a_line_with_their_label(capsys):
    zone = [host(f"a{n}", 500 + n % 2, zone="eu-1", tier="web") for n in range(12)]
    others = [host(f"b{n}", 700 + 30 * n, zone="us-1", tier="web") for n in range(20)]
    found = findings(*zone, *others, host("stranger", 500, zone="us-1", tier="web"))
    terminal.show(found)
    printed = capsys.readouterr().out
    assert printed.count("12 series, all zone=eu-1 ") == 1
    assert printed.count("rose") == 22
    assert len(json.loads(tables.as_json(found))["incidents"]) == 33


def test_like_incidents_share_a_line_and_an_unlike_one_keeps_its_own():
    one = checked(channels=["cpu"], spikes=range(100, 700, 100))
    one.incidents[2] = replace(one.incidents[2], observed=900.0)
    odd, like = coinciding.groups(findings(one))
    assert [entry.index for entry in odd.entries] == [2]
    assert like.reason({}) == "5 times from 2025-03-03 01:40 to 2025-03-03 10:00; at worst cpu rose to 99"


@pytest.mark.parametrize("seed", range(3))
def test_each_incident_is_in_one_group_and_chance_makes_few(seed):
    rng = np.random.default_rng(seed)
    found = findings(*(host(f"h{n}", *sorted(rng.choice(2000, 2, replace=False))) for n in range(100)))
    groups = coinciding.groups(found)
    assert sorted(entry.number for group in groups for entry in group.entries) == list(range(1, 201))
    assert sum(len(group.entries) > 1 for group in groups) <= 10


def test_a_long_tables_constant_columns_are_labels():
    time = pd.date_range("2025-01-01", periods=20, freq="h")
    frame = pd.concat(
        pd.DataFrame({"time": time, "host": name, "zone": zone, "state": ["up", "idle"] * 10, "cpu": 1.5})
        for name, zone in [("a", "eu"), ("b", "us")]
    )
    assert offbeat.read(frame)["b"].labels == {"host": "b", "zone": "us"}


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        (["/srv/exports/a.csv", "/srv/exports/b.csv"], ["a.csv", "b.csv"]),
        (["/srv/exports/a.csv"], ["a.csv"]),
        (["eu/daily/exports/cpu.csv", "us/daily/exports/cpu.csv"], ["eu/.../cpu.csv", "us/.../cpu.csv"]),
        (['up{path="/api/a"}', 'up{path="/api/b"}'], ['up{path="/api/a"}', 'up{path="/api/b"}']),
        (["a/a/x", "a/x"], ["a/a/x", "a/x"]),
    ],
)
def test_a_name_is_the_part_that_tells_series_apart(ids, names):
    assert list(wording.series_names(findings(*map(host, ids))).values()) == names
