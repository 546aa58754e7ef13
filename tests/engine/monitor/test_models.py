import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.detectors import REGISTRY
from tests.engine.cases import base, table
from tests.engine.monitor.feeds import QUICK, clean, closed, eventful, long_table

PLUG_IN = """
from pathlib import Path
import numpy as np
Path(__file__).with_name("imported").touch()
class Far:
    def __init__(self, power=1): self.power = power
    def fit(self, history): self.mean = history.mean(axis=0)
    def score(self, x): return (np.abs(x - self.mean) ** self.power).sum(axis=1)
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.model"
    offbeat.fit(clean()[0][:100], detector="zscore").save(path)
    return path


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
    return target


@pytest.mark.parametrize("name", REGISTRY)
def test_every_detector_fits_saves_loads_and_monitors(name, tmp_path):
    history, rows = clean(rows=120)
    rows.loc[60, "a"] += 40
    model = offbeat.fit(history, detector=name, parameters=QUICK.get(name))
    model.save(tmp_path / "model")
    loaded = offbeat.load(tmp_path / "model")
    events = model.monitor().update(rows)
    monitor = loaded.monitor()
    assert (
        closed(events) == [("spike", 60, 60)]
        and monitor.update(rows[:61]) + monitor.update(rows[61:]) == events
    )
    result = offbeat.detect(rows, model=tmp_path / "model")
    assert [incident.start_row for incident in result.incidents] == [60]
    np.testing.assert_array_equal(result.scores, offbeat.detect(rows, model=model).scores)


@pytest.mark.parametrize("name", ["neighbors", "spectral", "zscore"])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("count", [1, 500])
def test_one_outlier_alone_and_500_in_a_row(name, timed, count):
    rng = np.random.default_rng(0)
    history, rows = table(base(rng)), table(100 + rng.normal(size=count), "2025-03-01")
    if not timed:
        history, rows = history["a"].to_numpy(), rows["a"].to_numpy()
    [incident] = offbeat.detect(rows, model=offbeat.fit(history, detector=name)).incidents
    assert (incident.start_row, incident.end_row) == (0, count - 1) and type(incident) is offbeat.Incident


@pytest.mark.parametrize("name", ["neighbors", "spectral", "zscore"])
def test_growth_and_the_history_itself_are_quiet(name):
    frame = table(base(np.random.default_rng(0), 6000) + np.arange(6000) / 100)
    model = offbeat.fit(frame[:3000], detector=name)
    assert offbeat.detect(frame, model=model).incidents == model.monitor().update(frame[3000:4500]) == []


def test_detect_finds_what_a_monitor_does():
    history, rows = eventful()
    model, rows = offbeat.fit(history), rows.drop_duplicates("time")
    told = [e.to_dict() for e in model.monitor().update(rows) if e.status == "closed"]
    found = offbeat.detect(rows[["b", "time", "a"]].assign(extra=1.5), model=model)
    assert [
        i.to_dict() | {"id": e["id"], "status": "closed"} for i, e in zip(found.incidents, told, strict=True)
    ] == told
    assert "plotly" in found.to_html() and "Did not check 'extra'" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename(columns={"b": "c"}), "lacks the model's channel 'b'"),
        (lambda rows: rows[::3], "15 min apart, and the model's step is 5 min"),
    ],
)
def test_other_data_is_refused_by_name(change, message):
    history, rows = clean()
    model = offbeat.fit(history)
    for use in model.monitor().update, lambda rows: offbeat.detect(rows, model=model):
        with pytest.raises(offbeat.InputError, match=message):
            use(change(rows))


def test_a_blank_channel_is_not_healthy():
    history, rows = clean()
    result = offbeat.detect(rows[:8].assign(b=np.nan), model=offbeat.fit(history))
    assert list(result.unchecked) == ["b"]


def test_each_id_has_its_own_part():
    (history, rows), (other, later) = clean(), clean(1)
    model = offbeat.fit(
        long_table({"x": history, "007": other.assign(a=other["a"] * 100), "tiny": other[:5]})
    )
    assert list(model.ids) == ["x", "007"] and "Too few rows" in model.unfitted["tiny"]
    later["a"] *= 100
    rows.loc[30, "a"] += 30
    feed = long_table({"new": rows, "x": rows, "007": later})
    monitor = pickle.loads(pickle.dumps(model)).monitor()
    assert [(e.series, e.start_row) for e in monitor.update(feed)] == [("new", 90), ("x", 91)] * 2
    result = offbeat.detect(feed, model=model)
    assert [(i.series, i.start_row) for i in result.incidents] == [("x", 91)] and list(result.unchecked) == [
        "new"
    ]
    assert monitor.learning == ["new"]


def test_a_model_of_one_series_serves_each_id():
    history, rows = clean()
    events = (
        offbeat.fit(history)
        .monitor(id="host")
        .update(long_table({"x": rows, "y": rows.assign(a=rows["a"] + 30)}))
    )
    assert {event.series for event in events} == {"y"}


def test_a_long_table_is_not_taken_for_one_series():
    history, rows = clean()
    model, feed = offbeat.fit(history), long_table({"x": rows, "y": rows})
    for chunks in [feed], feed.to_dict("records"), [feed.sort_values("host", kind="stable")]:
        with pytest.raises(offbeat.InputError, match=r"'host' seems to name several series.*--id"):
            list(map(model.monitor().update, chunks))
    assert model.monitor().update(rows.assign(host="x")) == model.monitor(id="none").update(feed) == []


@pytest.mark.parametrize(("days", "level"), [(8, "grown"), (8, "held"), (400, "held"), (400, "undone")])
def test_a_drift_may_or_may_not_go_on_through_a_long_pause(days, level):
    noise = np.random.default_rng(0).normal(size=1500)
    model = offbeat.fit(table(noise[:1000] + np.arange(1000) / 10, "2025-01-06"))
    first = {"grown": days * 28.8, "held": 100, "undone": 0}[level]
    rows = table(
        noise[1000:] + first + np.arange(500) / 10, pd.Timestamp("2025-01-06") + pd.Timedelta(days, "D")
    )
    assert offbeat.detect(rows, model=model).incidents == []
    [incident, *_] = offbeat.detect(rows.assign(a=rows["a"] + 5000), model=model).incidents
    assert incident.start_row == 0 and incident.expected < 600


@pytest.mark.parametrize("stray", ["2099-01-01", "1970-01-01"])
def test_a_stray_time_does_not_move_a_drift(stray):
    frame = table(np.random.default_rng(0).normal(size=1500) + np.arange(1500) / 10)
    frame.loc[1000 if stray < "2000" else 1200, "time"] = pd.Timestamp(stray)
    events = offbeat.fit(frame[:1000]).monitor().update(frame[1000:])
    assert events == []


def test_a_fault_in_a_wandering_history_hides_no_later_one(shared):
    frame = pd.read_csv(shared / "data/exports/nab/realKnownCause/machine_temperature_system_failure.csv")
    frame.loc[9000:9299, "value"] -= np.minimum(2 * np.minimum(np.arange(300), np.arange(300)[::-1]), 70)
    found = offbeat.detect(frame[6000:10_000], model=offbeat.fit(frame[:6000])).incidents
    assert any(abs(one.start_row - 3000) < 40 and one.observed < 40 for one in found)


def test_a_restart_takes_another_sensitivity(tmp_path):
    history, rows = clean()
    model, path = offbeat.fit(history, detector="zscore"), tmp_path / "state"
    rows.loc[50, "a"] += 30
    monitor = model.monitor()
    monitor.update(rows[:50])
    monitor.save(path)
    low, high = (model.monitor(state=path, sensitivity=one).update(rows[50:51])[0] for one in ("low", "high"))
    assert high.severity > 1.5 * low.severity
    with pytest.raises(TypeError, match="sensitivty"):
        model.monitor(sensitivty="low")


@pytest.mark.parametrize("scores", [lambda x: np.full(len(x), np.nan), lambda x: np.ones(len(x) - 1)])
def test_a_plug_ins_broken_scores_are_refused(scores):
    kind = type("Broken", (offbeat.Detector,), {"_fit": lambda *_: None, "_score": lambda _, x: scores(x)})
    with pytest.raises(offbeat.InputError, match="one finite score"):
        offbeat.fit(clean()[0], detector=kind())


def test_the_historys_own_faults_are_noted():
    history = clean()[0].copy()
    history.loc[500, "a"] += 50
    assert offbeat.fit(history).notes == [
        "The history holds 1 incident, which the model does not take as normal."
    ]


def test_a_plug_in_is_named_again_and_never_imported_from_the_file(tmp_path):
    (tmp_path / "far.py").write_text(PLUG_IN)
    name, (history, rows) = f"{tmp_path / 'far.py'}:Far", clean(rows=50)
    model = offbeat.fit(history, detector=name, parameters={"power": 2})
    model.save(tmp_path / "model")
    assert b"far.py" not in (tmp_path / "model").read_bytes()
    for other in None, "zscore":
        with pytest.raises(offbeat.InputError, match=r"plug-in Far.*--detector"):
            offbeat.load(tmp_path / "model", other)
    scores = offbeat.detect(rows, model=tmp_path / "model", detector=name).scores
    np.testing.assert_array_equal(scores, offbeat.detect(rows, model=model).scores)


def test_a_ready_made_plug_in_keeps_its_parameters_when_it_is_named(tmp_path):
    (tmp_path / "far.py").write_text(PLUG_IN)
    name, (history, rows) = f"{tmp_path / 'far.py'}:Far", clean(rows=50)
    model = offbeat.fit(history, detector=offbeat.detector(name, power=3))
    model.save(tmp_path / "model")
    scores = offbeat.detect(rows, model=tmp_path / "model", detector=name).scores
    np.testing.assert_array_equal(scores, offbeat.detect(rows, model=model).scores)


def test_a_cascades_plug_in_backend_is_named_again(tmp_path):
    (history, rows), name = clean(rows=50), "sklearn.cluster:KMeans"
    quick = {key: value for key, value in QUICK["care"].items() if "." not in key}
    quick |= {"backend": name, "backend.n_clusters": 2}
    model = offbeat.fit(history[:200], detector="care", parameters=quick)
    model.save(tmp_path / "model")
    for other in None, "care":
        with pytest.raises(offbeat.InputError, match="plug-in KMeans"):
            offbeat.load(tmp_path / "model", other)
    for again in name, offbeat.detector("care", **quick):
        scores = offbeat.detect(rows, model=tmp_path / "model", detector=again).scores
        np.testing.assert_allclose(scores, offbeat.detect(rows, model=model).scores)


@pytest.mark.parametrize("as_backend", [False, True])
def test_a_name_in_the_file_runs_no_code(saved, tmp_path, as_backend):
    (tmp_path / "far.py").write_text(PLUG_IN)
    name = f"{tmp_path / 'far.py'}:Far"
    detector = (
        {"name": "care", "parameters": {"backend": name}} if as_backend else {"name": name, "parameters": {}}
    )
    with pytest.raises(offbeat.InputError):
        offbeat.load(
            rewritten(saved, tmp_path / "model", lambda manifest: manifest.update(detector=detector))
        )
    assert not (tmp_path / "imported").exists()


def test_foreign_and_newer_files(saved, tmp_path):
    np.savez(tmp_path / "other.npz", x=[1])
    (tmp_path / "pickle").write_bytes(pickle.dumps({}))
    offbeat.load(saved).monitor().save(tmp_path / "state")
    for name in "other.npz", "pickle", "state":
        with pytest.raises(offbeat.InputError, match="is not an offbeat model"):
            offbeat.load(tmp_path / name)
    with pytest.raises(offbeat.InputError, match=r"has format 99.*upgrade"):
        offbeat.load(rewritten(saved, tmp_path / "newer", lambda manifest: manifest.update(format=99)))
    with pytest.raises(offbeat.InputError, match="Cannot read the model"):
        offbeat.load(tmp_path / "absent")


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_file_is_refused_or_unchanged(saved, where, cut):
    data, path = bytearray(saved.read_bytes()), saved.with_name("damaged")
    at = int(where * len(data))
    data[at] ^= 0x55
    path.write_bytes(data[:at] if cut else data)
    try:
        model = offbeat.load(path)
    except offbeat.InputError as error:
        assert "damaged" in str(error) or "not an offbeat model" in str(error)
    else:  # a byte that nothing reads
        model.save(path)
        assert path.read_bytes() == saved.read_bytes()


def test_a_failed_save_leaves_the_old_file(saved, tmp_path):
    path, model = tmp_path / "model", offbeat.load(saved)
    model.save(path)
    model.parts[None].detector.odd_ = np.array([{}])
    with pytest.raises(offbeat.InputError, match="Cannot save"):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved.read_bytes()]
