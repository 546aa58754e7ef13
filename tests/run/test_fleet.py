import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.cli import main
from offbeat.core import workers
from offbeat.io.files.inputs import find_inputs
from offbeat.run import collecting, detecting, planning
from offbeat.run.job import Job, entries
from tests.prometheus_server import wait_for
from tests.run.made_up import ROWS, SPIKES, Faulty, Traced, as_files, fleet, marked, traced_pids

RANKED = sorted(SPIKES, key=SPIKES.get, reverse=True)


def detect(*arguments):
    return CliRunner().invoke(main, ["detect", *map(str, arguments)], catch_exceptions=False)


def test_each_series_is_judged_as_it_would_be_alone():
    table = fleet()
    result = offbeat.detect(table)
    for host, own in table.groupby("host"):
        alone, first = offbeat.detect(own.drop(columns="host")), own.index[0]
        np.testing.assert_array_equal(result.scores[own.index], alone.scores)
        assert [one for one in result.incidents if one.series == host] == [
            replace(one, series=host, start_row=one.start_row + first, end_row=one.end_row + first)
            for one in alone.incidents
        ]


def test_incidents_are_ranked_across_series(tmp_path):
    fleet().to_csv(tmp_path / "long.csv", index=False)
    result = offbeat.detect(tmp_path / "long.csv")
    assert [incident.series for incident in result.incidents] == sorted(SPIKES)
    assert [incident.series for incident in result.ranked] == RANKED
    printed = json.loads(detect(tmp_path / "long.csv", "--format", "json").stdout)
    assert [incident["series"] for incident in printed["incidents"]] == RANKED


def test_processes_give_the_same_as_one_and_outlive_a_death(tmp_path):
    table = marked(fleet(), "host-07").sample(frac=1, random_state=0)
    one = offbeat.detect(table, detector="zscore", jobs=1)
    two = offbeat.detect(table, detector=Faulty("die", once=tmp_path / "died"), jobs=2)
    assert int((tmp_path / "died").read_text()) != os.getpid()
    assert (two.incidents, two.notes) == (one.incidents, one.notes)
    np.testing.assert_array_equal(two.scores, one.scores)
    assert two.to_html() == one.to_html()


def test_a_series_that_always_kills_its_worker_costs_only_itself(monkeypatch):
    monkeypatch.setattr(planning, "TASKS_PER_WORKER", 1)  # six series to a task
    result = offbeat.detect(marked(fleet(), "host-03"), detector=Faulty("die"), jobs=2)
    assert list(result.unchecked) == ["host-03"]
    assert "died" in result.notes[0]
    assert [incident.series for incident in result.ranked] == RANKED


def test_small_files_that_go_together_keep_their_own_results(tmp_path, monkeypatch):
    folder = as_files(fleet(), tmp_path / "hosts")
    (folder / "host-04.csv").write_text("no,table")
    apart = offbeat.detect(folder)
    monkeypatch.setattr(planning, "TASKS_PER_WORKER", 2)
    together = offbeat.detect(folder, jobs=1)
    assert (together.incidents, together.notes) == (apart.incidents, apart.notes)
    assert list(together.unchecked) == [str(folder / "host-04.csv")]


def test_a_fault_in_one_series_is_a_note_unless_it_is_the_only_one():
    table = marked(fleet(), "host-03")
    result = offbeat.detect(table, detector=Faulty())
    assert list(result.unchecked) == ["host-03"]
    assert "ZeroDivisionError" in result.notes[0]
    assert [incident.series for incident in result.ranked] == RANKED
    with pytest.raises(ZeroDivisionError):
        offbeat.detect(table[table.host == "host-03"].cpu, detector=Faulty())


def test_processes_start_by_default_only_for_long_work(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "VALUES_PER_PROCESS", 10**9)
    offbeat.detect(fleet(), detector=Traced(tmp_path))
    assert traced_pids(tmp_path) == {os.getpid()}
    monkeypatch.setattr(workers, "VALUES_PER_PROCESS", 1000)
    offbeat.detect(fleet(), detector=Traced(tmp_path, seconds=0.11))
    assert len(traced_pids(tmp_path)) == 3


class Unsendable(Traced):
    def __deepcopy__(self, memo):
        return self


def test_a_detector_that_cannot_be_sent_runs_here(tmp_path):
    detector = Unsendable(tmp_path)
    detector.lock = threading.Lock()
    assert len(offbeat.detect(fleet(), detector=detector, jobs=2).incidents) == len(SPIKES)
    assert traced_pids(tmp_path) == {os.getpid()}


@pytest.mark.parametrize(("signal_number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_command(tmp_path, signal_number, status):
    folder = as_files(fleet(2), tmp_path / "hosts")
    slow = ["--detector=tests.run.made_up:Traced", f"--set=folder={tmp_path}", "--set=seconds=600"]
    with subprocess.Popen(
        [sys.executable, "-m", "offbeat", "detect", folder, "--jobs=2", *slow],
        cwd=Path(__file__).parents[2],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            wait_for(lambda: len(traced_pids(tmp_path)) == 2, "both workers")
        finally:
            command.send_signal(signal_number)
        assert b"Traceback" not in command.communicate(timeout=120)[1]
    assert command.returncode == status

    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, traced_pids(tmp_path))), "the workers to end")


@pytest.mark.parametrize("form", ["table", "folder"])
def test_only_the_worst_keep_arrays_and_any_series_can_be_plotted(tmp_path, monkeypatch, form):
    data = fleet() if form == "table" else as_files(fleet(), tmp_path / "hosts")
    name = "host-11" if form == "table" else str(data / "host-11.csv")
    drawn = offbeat.detect(data).plot(name).to_json()
    monkeypatch.setattr(collecting, "MOST_VALUES_KEPT", 4 * ROWS)
    findings = detecting.run(find_inputs(data), Job.of()).findings
    assert [Path(one.series.id).stem for one in findings.checked] == ["host-00", *sorted(SPIKES)]
    assert len(findings.summaries) == 12
    assert offbeat.detect(data).plot(name).to_json() == drawn


def test_a_file_that_has_changed_is_not_plotted_as_if_it_were_what_was_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(collecting, "MOST_VALUES_KEPT", 0)
    folder = as_files(fleet(), tmp_path / "hosts")
    result = offbeat.detect(folder)
    (folder / "host-01.csv").replace(folder / "host-02.csv")
    with pytest.raises(offbeat.InputError, match="changed"):
        result.plot(str(folder / "host-02.csv"))


@pytest.fixture(scope="module")
def outcomes():
    return list(Job.of(detector="zscore").outcomes(entries(offbeat.read(fleet()))))


@given(order=st.permutations(range(12)), most=st.integers(1, 13))
def test_findings_do_not_depend_on_which_series_finishes_first(outcomes, order, most):
    gathered = collecting.Collector([""], replace(Job.of(), most_kept=most))
    for place in order:
        gathered.add(0, replace(outcomes[place]))
    findings = gathered.findings()
    hosts = [outcome.id for outcome in outcomes]
    worst = list(dict.fromkeys(RANKED + hosts))[:most]
    assert [one.series.id for one in findings.checked] == sorted(worst)
    assert [summary.id for summary in findings.summaries] == hosts
    np.testing.assert_array_equal(findings.scores, np.concatenate([outcome.scores for outcome in outcomes]))


def test_progress_counts_every_series():
    calls = []
    detecting.run(find_inputs(fleet()), Job.of(), progress=lambda *call: calls.append(call))
    assert calls[-1] == (12, 12, "Checking 12 series")


def test_a_note_about_many_series_is_given_once():
    table = fleet()
    table.loc[(table.index % ROWS == 9) & (table.host > "host-03"), "cpu"] = np.nan
    (note,) = [note for note in offbeat.detect(table).notes if "Imputed" in note]
    assert note.startswith("Series 'host-04', 'host-05', 'host-06' and 5 more: Imputed 1")


def test_python_takes_folders_globs_and_lists(tmp_path):
    folder = as_files(fleet(), tmp_path / "hosts")
    found = [offbeat.detect(data) for data in (folder, f"{folder}/*.csv", sorted(folder.iterdir()))]
    assert found[0].incidents == found[1].incidents == found[2].incidents
    assert [Path(name).stem for name in found[0].to_frame().series] == sorted(SPIKES)
    np.testing.assert_array_equal(found[0].scores, offbeat.detect(fleet()).scores)
    with pytest.raises(offbeat.OffbeatError, match="overwrite an input"):
        found[0].to_html(folder / "host-00.csv")


def test_a_list_of_numbers_as_text_is_data_and_no_list_of_files():
    assert len(offbeat.detect([str(value) for value in fleet(1).cpu]).scores) == ROWS


def test_a_folder_gives_its_json_rows_and_names_the_json_that_it_leaves(tmp_path):
    table = fleet()
    table[table.host == "host-02"].to_json(
        tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso"
    )
    table[table.host == "host-05"].to_json(tmp_path / "b.json", orient="records", date_format="iso")
    (tmp_path / "settings.json").write_text('{"windows": {"a": [[1, 2]]}}')
    result = offbeat.detect(tmp_path, ignore=["host"])
    assert [Path(incident.series).name for incident in result.incidents] == ["a.jsonl", "b.json"]
    assert not result.unchecked
    assert "JSON, but not" in result.notes[0]


def test_scores_can_be_left_out():
    result = offbeat.detect(fleet(), keep_scores=False)
    assert len(result.incidents) == len(SPIKES)
    with pytest.raises(offbeat.InputError, match="not kept"):
        _ = result.scores


@pytest.mark.parametrize(
    ("options", "error"),
    [({"jobs": 0}, "1 or more"), ({"jobs": 2, "cluster": "x"}, "leave out --jobs"), ({"idd": "x"}, "idd")],
)
def test_a_slip_is_refused_once(tmp_path, options, error):
    with pytest.raises((offbeat.InputError, TypeError), match=error):
        offbeat.detect(tmp_path, **options)


def test_the_scores_of_long_tables_in_a_folder_name_their_file_and_series(tmp_path):
    (tmp_path / "in").mkdir()
    fleet(2).to_csv(tmp_path / "in/a.csv", index=False)
    fleet(1)[["cpu"]].to_csv(tmp_path / "in/b.csv", index=False)
    assert detect(tmp_path / "in", "--scores", tmp_path / "scores.csv").exit_code == 0
    written = pd.read_csv(tmp_path / "scores.csv")
    assert list(written) == ["input", "row", "series", "time", "score"]
    assert written.row.tolist() == [*range(2 * ROWS), *range(ROWS)]
    assert written.series.fillna("").tolist() == [*fleet(2).host, *[""] * ROWS]
