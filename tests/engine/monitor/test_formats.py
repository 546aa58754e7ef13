"""What was saved opens in every later version. The files in formats/ are never changed or removed."""

import json
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from offbeat.core import archive
from offbeat.engine.model.model import Model
from offbeat.service.outbox import Outbox
from tests.engine.monitor.stored import FOLDER, Keeping, layout, write_all


def test_what_is_written_has_the_layout_of_its_format(tmp_path):
    write_all(tmp_path)
    written = [path for path in tmp_path.iterdir() if path.suffix != ".csv"]
    assert len(written) >= 8
    for path in written:
        assert layout(path) == layout(FOLDER / path.name), "raise FORMAT; see docs/architecture.md"


@pytest.mark.parametrize("name", ["neighbors", "spectral", "zscore", "mscad", "care"])
def test_models_of_format_1_open(name):
    found = offbeat.detect(FOLDER / "rows.csv", model=FOLDER / f"{name}-1.model").incidents
    assert [(incident.start_row, incident.end_row) for incident in found] == [(20, 39)]


@pytest.mark.parametrize("format", [1, 2])
def test_an_older_state_carries_its_open_incident_on(format):
    model = offbeat.load(FOLDER / f"neighbors-{format}.model")
    monitor = model.monitor(state=FOLDER / f"neighbors-{format}.state")
    [opened] = monitor.open
    [ended] = monitor.update(pd.read_csv(FOLDER / "rows.csv")[30:])
    assert (ended.id, ended.status, ended.start_row, ended.end_row) == (opened.id, "closed", 20, 39)


@pytest.mark.parametrize("format", [1, 2])
def test_an_older_fleets_state_reads_on_from_its_place_in_the_file(format, tmp_path):
    model, state = FOLDER / f"fleet-{format}.model", shutil.copy(FOLDER / f"fleet-{format}.state", tmp_path)
    [opened] = [event for event in offbeat.load(model).monitor(state=state).open if event.kind == "stuck"]
    arguments = ["watch", str(FOLDER / "fleet.csv"), "--once", f"--model={model}", f"--state={state}"]
    result = CliRunner().invoke(main, arguments)
    [ended] = [event for event in map(json.loads, result.stdout.splitlines()) if event["id"] == opened.id]
    assert (ended["series"], ended["status"], ended["end_row"]) == ("y", "closed", 79)
    assert "repeated" not in result.stderr


def test_a_self_taught_state_and_its_waiting_alert_open(tmp_path):
    receiver = Keeping()
    assert Outbox([receiver], shutil.copy(FOLDER / "alerts-1.outbox", tmp_path), str).close() == 0
    [ended] = (
        Model({}, {}).monitor(state=FOLDER / "taught-3.state").update(pd.read_csv(FOLDER / "rows.csv")[30:])
    )
    assert (ended.id, ended.start_row, ended.end_row) == (receiver[0].labels["id"], 420, 439)


def test_an_older_state_needs_its_own_model():
    with pytest.raises(offbeat.InputError, match="run it once with that model"):
        offbeat.load(FOLDER / "zscore-2.model").monitor(state=FOLDER / "neighbors-2.state")


def test_a_newer_or_damaged_state_is_refused_and_kept(tmp_path):
    model, path = offbeat.load(FOLDER / "neighbors-1.model"), tmp_path / "state"
    model.monitor(state=FOLDER / "neighbors-1.state").save(path)
    whole = path.read_bytes()
    for data in whole[:-40], whole.replace(b"judged", b"fudged"):
        path.write_bytes(data)
        with pytest.raises(offbeat.InputError, match="is damaged; delete it"):
            model.monitor(state=path)
        assert path.read_bytes() == data
    archive.write(path, "state", 99, {})
    with pytest.raises(offbeat.InputError, match=r"has format 99.*upgrade"):
        model.monitor(state=path)
