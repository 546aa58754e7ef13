"""`detect --model`: a history is learnt, and what follows is judged against it."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from tests.run.made_up import ROWS, as_files, fleet

HISTORY = fleet(2)


def later(rows=20):
    """Too few rows to judge alone, and host-01 is wrong throughout."""
    table = HISTORY[HISTORY.index % ROWS < rows].reset_index(drop=True)
    return table.assign(
        time=table.time + np.timedelta64(4, "D"), cpu=table.cpu + 30 * (table.host == "host-01")
    )


@pytest.fixture(scope="module")
def model():
    return offbeat.fit(HISTORY, detector="zscore")


def test_the_command_and_python_judge_each_id_against_its_own_history(model, tmp_path):
    model.save(path := tmp_path / "model.offbeat")
    later().to_csv(tmp_path / "new.csv", index=False)
    result = offbeat.detect(later(), model=model)
    assert {incident.series for incident in result.incidents} == {"host-01"}
    assert min(incident.start_row for incident in result.incidents) == 20
    assert result.scores[20:].min() > result.scores[:20].max()
    assert offbeat.detect(later(), model=path, jobs=2).incidents == result.incidents

    arguments = ["detect", f"{tmp_path}/new.csv", f"--model={path}", f"--report={tmp_path}/r.html"]
    done = CliRunner().invoke(main, [*arguments, "--format=json"], catch_exceptions=False)
    assert json.loads(done.stdout)["incidents"] == [incident.to_dict() for incident in result.ranked]
    assert "overwrite an input" in CliRunner().invoke(main, [*arguments, f"--report={path}"]).stderr


def test_an_id_that_the_model_lacks_is_not_called_healthy(model):
    result = offbeat.detect(later().replace("host-00", "new"), model=model)
    assert set(result.unchecked) == {"new", "host-00"}
    assert result.incidents


def test_a_model_of_one_folder_or_table_suits_the_files_of_another(model, tmp_path):
    today = as_files(later(), tmp_path / "today")
    of_files = offbeat.fit(as_files(HISTORY, tmp_path / "history"), detector="zscore")
    for fitted in of_files, model:
        result = offbeat.detect(today, model=fitted)
        assert {Path(incident.series).name for incident in result.incidents} == {"host-01.csv"}
        assert not result.unchecked
    assert offbeat.detect(today / "host-01.csv", model=of_files).incidents[0].series is None
    assert not offbeat.detect(today / "host-00.csv", model=of_files).incidents


@pytest.mark.parametrize("option", [{"parameters": {"a": 1}}, {"normal_until": 5}, {"detector": "spectral"}])
def test_what_a_model_has_settled_is_refused(model, option):
    with pytest.raises(offbeat.InputError, match="leave out"):
        offbeat.detect(later(), model=model, **option)
