import sys
from pathlib import Path

import pandas as pd
import pytest

from offbeat.research import bench

OUT = Path("out.csv")
BENCH = ("bench", "data", "--jobs", "1", "--out", "out.csv")
ZSCORE = (*BENCH, "--detector", "zscore")
PLUGIN = "class Mine:\n def fit(self, x): pass\n def score(self, x): return {}\n"


def test_rows_are_on_disk_as_they_finish_and_a_second_run_does_only_the_rest(run, folder):
    def interrupt(done, total, name):
        if done == 2:
            assert len(pd.read_csv(OUT)) == 2
            raise KeyboardInterrupt

    files, zscore = bench.find_files(folder)[0], [bench.DetectorSpec("zscore")]
    with pytest.raises(KeyboardInterrupt):
        bench.run(files, zscore, bench.Protocol(), out=OUT, jobs=1, progress=interrupt)
    before = OUT.read_text()
    done = run(*ZSCORE)
    assert "2 of 4 results were already" in done.stderr
    assert OUT.read_text().startswith(before) and len(pd.read_csv(OUT)) == 4
    assert run(*ZSCORE).stdout == done.stdout


@pytest.mark.parametrize("lost", [1, 2, 15, 200])
def test_a_torn_last_row_is_done_again(run, folder, lost):
    run(*ZSCORE)
    whole = pd.read_csv(OUT).drop(columns="seconds")
    OUT.write_bytes(OUT.read_bytes()[:-lost])
    assert run(*ZSCORE).exit_code == 0
    pd.testing.assert_frame_equal(pd.read_csv(OUT).drop(columns="seconds"), whole)


@pytest.mark.parametrize(
    "change",
    [
        "--detector sklearn.cluster:KMeans --protocol time-rcd",
        "--detector sklearn.cluster:KMeans --window 100",
        "--detector sklearn.cluster:KMeans --set n_clusters=3",
        "--detector zscore",
    ],
)
def test_other_settings_are_refused_and_the_file_is_kept(run, folder, change):
    assert run(*BENCH, "--detector", "sklearn.cluster:KMeans").exit_code == 0
    before = OUT.read_bytes()
    done = run(*BENCH, *change.split())
    assert (done.exit_code, done.stdout, OUT.read_bytes()) == (2, "", before)
    assert "give another --out" in done.stderr


def test_changed_data_is_refused(run, folder):
    run(*ZSCORE)
    with next(folder.glob("000*")).open("a") as file:
        file.write("0,0\n")
    assert "another version of 000_A" in run(*ZSCORE).stderr


def test_failures_are_tried_again_but_changed_code_does_not_join_old_results(run, folder):
    Path("mine.py").write_text(PLUGIN.format("1 / 0"))
    assert run(*BENCH, "--detector", "mine.py:Mine").exit_code == 2
    Path("mine.py").write_text(PLUGIN.format("x[:, 0]"))
    assert run(*BENCH, "--detector", "mine.py:Mine").exit_code == 0
    assert list(pd.read_csv(OUT)["status"]) == ["ok"] * 4
    Path("mine.py").write_text(PLUGIN.format("abs(x[:, 0])"))
    assert "other settings" in run(*BENCH, "--detector", "mine.py:Mine").stderr


@pytest.mark.parametrize(
    "content", [b"my notes", b"file,vus_pr\na.csv,0.5\n", b"\xff\xfe\x00", b"\n", b"\nnotes"]
)
def test_someone_elses_file_is_never_touched(run, folder, content):
    OUT.write_bytes(content)
    assert (run(*ZSCORE).exit_code, OUT.read_bytes()) == (2, content)


def test_editing_a_plug_in_does_not_change_a_run_under_way(run, folder):
    def edit(done, total, name):
        if done:
            Path("mine.py").write_text(PLUGIN.format("1 / 0"))

    Path("mine.py").write_text(PLUGIN.format("-x[:, 0]"))
    files, mine = bench.find_files(folder)[0], [bench.DetectorSpec("mine.py:Mine")]
    table, _ = bench.run(files, mine, bench.Protocol(), jobs=1, progress=edit)
    assert list(table["status"]) == ["ok"] * 4


def test_a_detector_can_be_added_and_a_narrower_list_loses_nothing(run, folder):
    run(*ZSCORE)
    both = (*ZSCORE, "--detector", "sklearn.cluster:KMeans")
    assert "4 of 8 results were already" in run(*both).stderr
    before = OUT.read_bytes()
    Path("list.csv").write_text("003_B_id_1_Sensor_tr_200_1st_400.csv")
    done = run(*both, "--list", "list.csv")
    assert OUT.read_bytes() == before
    assert "B (1)" in done.stdout and "A (3)" not in done.stdout and "6 rows" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the lock is POSIX only")
def test_two_runs_cannot_share_a_file(run, folder):
    refusals = []

    def intrude(done, total, name):
        refusals.append("Another run is writing" in run(*ZSCORE).stderr)

    files = bench.find_files(folder)[0]
    bench.run(files, [bench.DetectorSpec("zscore")], bench.Protocol(), out=OUT, jobs=1, progress=intrude)
    assert refusals == [True] * 5 and len(pd.read_csv(OUT)) == 4
