import csv
import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from offbeat.cli.options import column_names, parameters
from offbeat.research import synthetic
from offbeat.run import job

SPIKE = 1500
COMMAND = [sys.executable, "-m", "offbeat"]


def run(*arguments, input=None):
    return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


def incidents(*arguments, input=None):
    result = run("detect", *arguments, "--format", "json", input=input)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["incidents"]


def metrics(spike=40):
    cpu, memory = np.random.default_rng(0).normal(50, 1, (2, 2000))
    cpu[SPIKE] += spike
    return pd.DataFrame(
        {"time": pd.date_range("2025-03-03", periods=2000, freq="5min"), "cpu": cpu, "memory": memory}
    )


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/deep").mkdir(parents=True)
    metrics().assign(comment="fine").to_csv("data/spike.csv", index=False)
    metrics(0).to_csv("data/deep/calm.csv.gz", index=False)


def test_results_go_to_stdout_and_notes_to_stderr():
    result = run("detect", "data/spike.csv")
    assert result.exit_code == 0
    assert result.stdout.startswith("1 incident")
    assert "comment" in result.stderr
    assert "comment" not in result.stdout


def test_json_csv_and_python_give_the_same_incidents():
    result = offbeat.detect("data/spike.csv")
    printed = json.loads(run("detect", "data/spike.csv", "--format", "json").stdout)
    assert printed == {
        "incidents": [incident.to_dict() for incident in result.incidents],
        "near_misses": [miss.to_dict() for miss in result.near_misses],
        "notes": result.notes,
    }
    (incident,) = printed["incidents"]
    (row,) = csv.DictReader(io.StringIO(run("detect", "data/spike.csv", "--format", "csv").stdout))
    assert row == {key: str(value) for key, value in incident.items()} | {"series": "", "channels": "cpu"}
    assert incident["start_row"] <= SPIKE <= incident["end_row"]


def test_standard_input_is_read_like_a_file():
    assert incidents("-", input=Path("data/spike.csv").read_bytes()) == incidents("data/spike.csv")


def test_exit_code_tells_incidents_from_none():
    assert run("detect", "data/spike.csv", "--exit-code").exit_code == 1
    assert run("detect", "data/deep/calm.csv.gz", "--exit-code").exit_code == 0


@pytest.mark.parametrize(
    "option", ["--ignore=cpu", "--columns=memory", "--direction=down", "--min-duration=2d"]
)
def test_options_can_rule_the_spike_out(option):
    assert incidents("data/spike.csv", option) == []


def test_the_other_options_reach_the_job():
    options = {
        "detector": "zscore",
        "normal_until": "2025-03-05",
        "time": "time",
        "timezone": "Asia/Tokyo",
        "sensitivity": "high",
    }
    found = incidents(
        "data/spike.csv", *(f"--{key.replace('_', '-')}={value}" for key, value in options.items())
    )
    assert found == [incident.to_dict() for incident in offbeat.detect("data/spike.csv", **options).incidents]
    assert found[0]["start"].endswith("+09:00")


def test_option_text_becomes_values():
    assert column_names(None, None, ('a, b,"c,d"', "e")) == ["a", "b", "c,d", "e"]
    settings = ("a=1", "b=0.5", "c=true", "d=small", "e=4,16", "f=x=y")
    assert parameters(None, None, settings) == {
        "a": 1,
        "b": 0.5,
        "c": True,
        "d": "small",
        "e": (4, 16),
        "f": "x=y",
    }


def test_scores_follow_the_inputs_own_rows_and_are_blank_where_unchecked():
    table = pd.concat([metrics().assign(host="a"), metrics()[:1].assign(host="b")])[::-1]
    table.to_csv("long.csv", index=False)
    result = run("detect", "long.csv", "--id", "host", "--scores", "scores.csv")
    assert result.exit_code == 2
    assert "1 of 2 series could not be checked" in result.stdout
    assert "Error: Could not check b" in result.stderr
    written = pd.read_csv("scores.csv", parse_dates=["time"])
    assert list(written) == ["row", "series", "time", "score"]
    assert written.time[1:].tolist() == table.time[1:].tolist()
    assert written.score.isna().tolist() == [True] + [False] * 2000
    np.testing.assert_allclose(written.score, offbeat.detect("long.csv", id="host").scores)


@pytest.mark.parametrize(
    "names", [["data"], ["data/**/*.csv*"], ["data/spike.csv", "data"], ["data", "--jobs=2"]], ids=" ".join
)
def test_folders_and_globs_check_each_file_once_and_name_it(names):
    assert [incident["series"] for incident in incidents(*names, "--scores", "s.csv")] == ["data/spike.csv"]
    assert pd.read_csv("s.csv").input.value_counts().to_dict() == {
        "data/spike.csv": 2000,
        "data/deep/calm.csv.gz": 2000,
    }


def test_a_name_with_brackets_is_a_file_before_it_is_a_glob():
    Path("data/spike.csv").rename("cpu[1].csv")
    assert incidents("cpu[1].csv")[0]["series"] is None


@pytest.mark.parametrize("bad", ["absent.csv", "nothing*.csv"])
def test_one_bad_input_does_not_end_the_run(bad):
    result = run("detect", bad, "data/spike.csv", "--format", "json", "--exit-code", "--report", "r.html")
    printed = json.loads(result.stdout)
    assert result.exit_code == 2
    assert len(printed["incidents"]) == 1
    assert any(note.startswith(f"Could not check {bad}") for note in printed["notes"])
    assert "could not be checked" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("contents", "arguments", "advice"),
    [
        (None, ["absent.csv"], "absent.csv"),
        (None, ["absent.csv", "other.csv"], "None of the 2"),
        (None, ["*.tsv"], "pattern"),
        ("", ["bad.csv"], "empty"),
        ("name\n" + "ann\nbob\n" * 50, ["bad.csv"], "num"),
        ("x\n1\n", ["bad.csv"], "row"),
        (None, ["data/spike.csv", "--columns", "disk"], "disk"),
        (None, ["data/spike.csv", "--detector", "magic"], "choose from"),
        (None, ["data", "--detector", "magic"], "Error: There is no detector"),
        (None, ["data/spike.csv", "--set", "nonsense=1"], "nonsense"),
        (None, ["data/spike.csv", "--set", "window"], "KEY=VALUE"),
        (None, ["data/spike.csv", "--min-duration", "soon"], "soon"),
        (None, ["data/spike.csv", "--report", "absent/r.html"], "folder"),
        (None, ["data/spike.csv", "--report", "~no-such-user/r.html"], "folder"),
        (None, ["data/spike.csv", "--report", "data"], "folder"),
        (None, ["data/spike.csv", "--report", "old.html", "--scores", "old.html"], "same file"),
        (None, ["--report", "data/spike.csv", "data/deep/calm.csv.gz"], ".html"),
        (None, ["data/spike.csv", "--scores", "data/deep/../spike.csv"], "overwrite an input"),
        (None, ["data", "--scores", "data/spike.csv"], "overwrite an input"),
    ],
)
def test_bad_input_gets_one_line_and_damages_nothing(contents, arguments, advice):
    if contents is not None:
        Path("bad.csv").write_text(contents)
    assert run("detect", "data/spike.csv", "--report", "old.html", "--scores", "old.csv").exit_code == 0
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = run("detect", "--report", "old.html", "--scores", "old.csv", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert advice in line
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_link_or_a_redirect_does_not_hide_that_an_output_is_an_input():
    Path("link.csv").symlink_to("data/spike.csv")
    assert "overwrite an input" in run("detect", "data/spike.csv", "--scores", "link.csv").stderr
    with Path("data/spike.csv").open() as file:
        done = subprocess.run(
            [*COMMAND, "detect", "-", "--scores", "link.csv"], stdin=file, capture_output=True
        )
    assert b"overwrite an input" in done.stderr
    with pytest.raises(offbeat.OffbeatError, match="overwrite an input"):
        offbeat.detect("data/spike.csv").to_html("link.csv")


def test_escapes_in_an_error_are_spelled_out():
    assert r"\x1b]0;x" in run("detect", "\x1b]0;x.csv").stderr


@pytest.mark.parametrize(
    ("fault", "status"), [(ZeroDivisionError, 2), (MemoryError, 2), (KeyboardInterrupt, 130)]
)
def test_a_crash_never_has_the_status_of_incidents(monkeypatch, fault, status):
    def crash(*_, **__):
        raise fault

    monkeypatch.setattr(job, "check", crash)
    assert run("detect", "data/spike.csv").exit_code == status
    assert run("detect", "data").exit_code == status


def test_a_closed_pipe_is_not_mistaken_for_incidents():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "detect", "data/deep/calm.csv.gz"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.returncode == 141
    assert b"Traceback" not in done.stderr


def test_long_work_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, "detect", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=environment,
    ) as process:
        os.close(theirs)
        shown = b""
        while b"Reading" not in shown:  # the input is held back until the bar is up
            shown += os.read(ours, 1000)
        printed, _ = process.communicate(b"")
    os.close(ours)
    assert (process.returncode, printed) == (2, b"")


@pytest.mark.parametrize("arguments", ["--help", "detect --help", "demo --help"])
def test_import_and_help_load_nothing_heavy(arguments):
    code = (
        "import sys, offbeat, offbeat.cli\n"
        f"offbeat.cli.main({arguments.split()}, standalone_mode=False)\n"
        "sys.exit(' '.join({'pandas', 'numba', 'plotly', 'torch'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Usage" in done.stdout


def test_the_demo_finds_its_faults_and_writes_a_report():
    result = run("demo", "--data", "demo.csv")
    found, faults = incidents("demo.csv"), synthetic.example().faults
    assert result.stdout.startswith(f"{len(faults)} incidents")
    for incident, fault in zip(found, faults, strict=True):
        assert incident["start_row"] < fault.rows.stop and fault.rows.start <= incident["end_row"]
        assert incident["channels"][0] == fault.channel
        assert incident["reason"] in result.stdout
    assert Path("offbeat-demo.html").read_text().count('class="incident"') == len(faults)


def test_real_exports_need_no_options(shared):
    exports = shared / "data/exports"
    names = [exports / "nab", exports / "skab", exports / "gecco-water-quality.csv.gz"]
    assert incidents(*map(str, names), "--report", "all.html")
    assert Path("all.html").stat().st_size < 10_000_000


@pytest.mark.parametrize(("rows", "status"), [(1, 0), (100, 2)])
def test_rows_without_a_time_do_not_read_as_healthy(rows, status):
    frame = metrics()
    frame.loc[SPIKE : SPIKE + rows - 1, "time"] = None
    frame.to_csv("untimed.csv", index=False)
    result = run("detect", "untimed.csv", "--min-duration", "1d", "--report", "report.html")
    assert result.exit_code == status
    assert result.stdout.startswith(f"No incidents in what was checked; {rows} row")
    assert 'class="verdict partial"' in Path("report.html").read_text()


def test_scores_replace_scores_but_no_other_table():
    metrics().to_csv("first.csv", index=False)
    before = Path("first.csv").read_bytes()
    assert run("detect", "--scores", "first.csv", "data/spike.csv").exit_code == 2
    assert Path("first.csv").read_bytes() == before
    assert run("detect", "--scores", "scores.parquet", "data/spike.csv").exit_code == 2
    assert run("detect", "--scores", "scores.csv", "data").exit_code == 0
    assert run("detect", "--scores", "scores.csv", "data/spike.csv").exit_code == 0


def test_the_lock_file_of_an_open_workbook_is_no_input():
    Path("data/~$book.xlsx").write_bytes(b"\x05owner" + bytes(159))
    assert run("detect", "data").exit_code == 0
