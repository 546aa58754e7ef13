import gzip
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.cli import main
from offbeat.io import prometheus


def response(*results, **more):
    return {"status": "success", "data": {"resultType": "matrix", "result": list(results)}, **more}


def result(labels, values, start=1_741_000_000):
    return {"metric": labels, "values": [[start + 60 * i, str(value)] for i, value in enumerate(values)]}


def noise(spike=0):
    values = np.random.default_rng(0).normal(50, 1, 400)
    values[300] += spike
    return values


def test_the_messy_exports(shared):
    folder = shared / "data/exports/messy"
    found = offbeat.read(folder / "prometheus_query_range.json")
    requests = found['http_requests_total{instance="web-1:8080",job="api"}']
    assert requests.values[:, 0].tolist() == [9100, 9160, 12, 131]
    assert (requests.channels, str(requests.time[0])) == (["http_requests_total"], "2025-03-10T09:00:00.000")
    assert found['job:error_ratio{job="api"}'].missing[:, 0].tolist() == [False, True, True, True]

    (nameless,) = offbeat.read(folder / "prometheus_no_labels_partial.json").values()
    assert str(nameless.time[0]).endswith(":00.500")
    assert "one remote store did not answer" in nameless.notes[0]
    for name, message in [
        ("empty", "no data"),
        ("error", "exceeded maximum resolution"),
        ("no_labels_partial", "one remote store did not answer"),
    ]:
        done = CliRunner().invoke(main, ["detect", str(folder / f"prometheus_{name}.json")])
        assert (done.exit_code, done.stdout) == (2, "")
        assert message in done.stderr


@pytest.mark.parametrize(
    "spell",
    [
        lambda body: json.dumps(body).encode(),
        lambda body: json.dumps(body, indent=2, sort_keys=True).encode(),
        lambda body: json.dumps(body).encode("utf-16"),
        lambda body: json.dumps(body).encode("utf-8-sig"),
        lambda body: gzip.compress(json.dumps(body).encode()),
    ],
    ids=["plain", "jq", "powershell", "marked", "packed"],
)
def test_a_saved_response_is_checked_from_a_file_a_folder_or_a_pipe(tmp_path, spell):
    results = [
        result({"__name__": "cpu", "host": host}, noise(40 * (host == "b"))) for host in "abcdefghijkl"
    ]
    saved = spell(response(*results, warnings=["PromQL warning: mixed types"]))
    (tmp_path / "answer.json").write_bytes(saved)
    found = offbeat.detect(tmp_path / "answer.json")
    (incident,) = found.incidents
    assert (incident.series, incident.channels, incident.start_row) == ('cpu{host="b"}', ["cpu"], 700)
    assert incident.start == "2025-03-03T16:06:40+00:00"
    assert found.notes[0] == "Prometheus says: PromQL warning: mixed types"
    piped = CliRunner().invoke(main, ["detect", "-", "--format=json"], input=saved)
    assert json.loads(piped.stdout)["incidents"] == [incident.to_dict()]
    assert len(offbeat.detect(tmp_path).incidents) == 1


def test_what_was_not_checked_is_said(tmp_path):
    histogram = {"metric": {"__name__": "h"}, "histograms": [[1, {"count": "1"}]]}
    others = result({"pod": "gone"}, noise()[:200]), result({"pod": "idle"}, ["NaN"] * 400), histogram
    (tmp_path / "a.json").write_text(json.dumps(response(result({"pod": "up"}, noise()), *others)))
    found = offbeat.detect(tmp_path / "a.json")
    assert set(found.unchecked) == {"h", '{pod="idle"}'}
    assert any("stopped before the end" in note and "gone" in note for note in found.notes)
    assert any("histogram_quantile" in note for note in found.notes)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (json.dumps(response(result({}, noise())))[:-20], "not a whole"),
        (json.dumps(response(result({}, ["many"]))), "not a whole"),
        (json.dumps(response(result({}, [1], start=1e30))), "not a whole"),
        (json.dumps(response({"metric": {}})), "not a whole"),
        ('{"status":"success","data":{"resultType":"vector","result":[]}}', "query_range"),
        (json.dumps(response(warnings=["all stores are down"])), "no data.*all stores are down"),
    ],
)
def test_a_bad_response_is_explained(tmp_path, text, advice):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(offbeat.InputError, match=advice):
        offbeat.detect(tmp_path / "a.json")


LABELS = st.dictionaries(st.sampled_from(["a", "b", "values", "metric"]), st.text('x",=\\{}é', max_size=4))


@given(st.lists(LABELS, unique_by=lambda d: tuple(sorted(d.items()))), st.lists(st.floats(), min_size=1))
def test_label_sets_stay_apart_and_values_are_exact(label_sets, values):
    spelled = [{math.inf: "+Inf", -math.inf: "-Inf"}.get(x, repr(x).replace("nan", "NaN")) for x in values]
    raw = json.dumps(response(*(result(labels, spelled) for labels in label_sets))).encode()
    traces = prometheus.parse(raw, "it").traces.values()
    assert len(traces) == len(label_sets)
    for trace in traces:
        assert trace.labels in label_sets
        np.testing.assert_array_equal(trace.values, values)
