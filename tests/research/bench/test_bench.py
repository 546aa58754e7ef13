from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import offbeat
from offbeat import metrics
from offbeat.research import bench
from offbeat.research.bench import summary

ZSCORE = ("bench", "data", "--detector", "zscore", "--jobs", "1", "--out", "out.csv")


def results():
    return pd.read_csv("out.csv").sort_values(["detector", "file"]).reset_index(drop=True)


def line_of(output, start):
    return next(line for line in output.splitlines() if line.startswith(start))


def test_tsb_ad_scans_the_whole_series_and_averages_over_files(run, folder):
    done = run(*ZSCORE)
    assert done.exit_code == 0
    for file, row in zip(bench.find_files(folder)[0], results().to_dict("records"), strict=True):
        x, labels = file.load()
        expected = metrics.evaluate(labels, offbeat.detector("zscore").scan(x, normal=200), metrics.period(x))
        assert {name: row[name] for name in expected} == pytest.approx(expected)
        assert row["file"].endswith(".csv") and row["seconds"] > 0
    assert list(results()["family"]) == list("AAAB")
    assert line_of(done.stdout, "auc_pr").split()[1] == f"{results()['auc_pr'].mean():.4f}"


def test_time_rcd_scores_the_suffix_and_averages_over_families(run, folder):
    # With its prefix past the event, this file has no anomaly left to find.
    next(folder.glob("002*")).rename(folder / "002_A_id_1_Sensor_tr_500_1st_400.csv")
    done = run(*ZSCORE, "--protocol", "time-rcd")
    table = results()
    x, labels = bench.find_files(folder)[0][0].load()
    scores = offbeat.detector("zscore").fit(x[:200]).score(x[200:])
    expected = metrics.evaluate(labels[200:], scores, 20, sweep="quantiles")
    assert table.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert (list(table["window"]), table.loc[2, "vus_pr"]) == ([20, 20, 20, 0], 0)
    mean = table.groupby("family")["auc_pr"].mean().mean()
    assert line_of(done.stdout, "auc_pr").split()[1] == f"{mean:.4f}"


@pytest.mark.parametrize("window", [0, 100])
def test_a_fixed_window(run, folder, window):
    run(*ZSCORE, "--window", str(window))
    assert set(results()["window"]) == {window}


@pytest.mark.parametrize("header", ["", "file_name\r\n", "\ufefffile_name\n"])
def test_a_list_limits_the_files(run, folder, header):
    names = ["001_A_id_1_Sensor_tr_200_1st_400.csv", "003_B_id_1_Sensor_tr_200_1st_400.csv"]
    Path("list.csv").write_text(header + "\n".join(names), encoding="utf-8")
    assert run(*ZSCORE, "--list", "list.csv").exit_code == 0
    assert list(results()["file"]) == names


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "not a folder"),
        (["empty"], "has no file named like"),
        (["data", "--list", "list.csv"], "1 of the 1 files in list.csv are not in data"),
        (["data", "--list", "absent.csv"], "Cannot read the list"),
        (["data", "--detector", "nope"], "There is no detector 'nope'"),
        (["data", "--detector", "zscore depth=2"], "has no parameter 'depth'"),
        (["data", "--detector", "zscore", "--detector", "ZScore"], "named twice"),
        (["data", "--metric", "speed"], "There is no metric"),
        (["data", "--window", "99999999"], "window must be"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(run, folder, words, message):
    Path("empty").mkdir()
    Path("list.csv").write_text("file_name\n009_C_id_1_Sensor_tr_5_1st_9.csv\n")
    done = run("bench", *words, "--out", "out.csv")
    assert (done.exit_code, Path("out.csv").exists()) == (2, False)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Cannot read"),
        ("Data,Other\n1,2\n", "no column named Label"),
        ("Data,Label\n1,0\nword,1\n", "Cannot read"),
        ("Data,Label\n1,0\n", "fewer than its training prefix"),
        ("Data,Label\n1,0\n2,0\n3,0\n4,0\n", "No row is labelled anomalous"),
    ],
)
def test_a_bad_file_is_reported_as_failed_and_not_as_zero(run, folder, content, message):
    (folder / "009_C_id_1_Sensor_tr_3_1st_9.csv").write_text(content)
    done = run(*ZSCORE)
    table = results()
    assert (done.exit_code, list(table["status"])) == (2, ["ok"] * 4 + ["failed"])
    assert np.isnan(table.loc[4, "vus_pr"]) and message in table.loc[4, "error"] and message in done.stderr
    assert line_of(done.stdout, "auc_pr").split()[1] == f"{table['auc_pr'][:4].mean():.4f}"


def test_a_detector_that_fails_everywhere_leaves_the_others_results(run, folder):
    done = run(*ZSCORE, "--detector", "sklearn.cluster:KMeans window=5000")
    assert done.exit_code == 2
    assert line_of(done.stdout, "failed").split() == ["failed", "0", "4"]


def test_processes_share_the_cores_and_survive_a_crash(run, folder, monkeypatch):
    import joblib

    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    Path("fragile.py").write_text(
        "import os, numba, offbeat\n"
        "class Fragile(type(offbeat.detector('zscore'))):\n"
        "    def _scan(self, x, normal):\n"
        f"        assert numba.config.NUMBA_NUM_THREADS == {max(1, joblib.cpu_count() // 2)}\n"
        "        print('chatter')\n"
        "        return os._exit(9) if len(x) == 603 else super()._scan(x, normal)\n"
    )
    done = run(*ZSCORE, "--detector", "fragile:Fragile", "--jobs", "2")
    table = results()
    assert list(table["status"]) == ["ok"] * 3 + ["failed"] + ["ok"] * 4
    assert "process died" in table.loc[3, "error"]
    assert list(table["vus_pr"][:3]) == list(table["vus_pr"][4:7])
    assert line_of(done.stdout, "zscore against").split()[3:6] == ["0", "3", "0"]


def test_wins_and_the_paired_interval():
    rng = np.random.default_rng(0)
    base, gains = rng.random(200), rng.normal(0.01, 0.02, 200)
    files = pd.DataFrame(
        {"file": range(200), "family": ["A"] * 190 + ["B"] * 10, "status": "ok", "channels": 1}
    )
    table = pd.concat(
        [files.assign(detector="x", vus_pr=base + gains), files.assign(detector="y", vus_pr=base)]
    )
    table = table.reset_index(drop=True)
    [pair] = summary.comparisons(table, "vus_pr", by_family=False)
    assert (pair.wins, pair.ties, pair.losses) == ((gains > 0).sum(), 0, (gains < 0).sum())
    margin = 1.96 * gains.std() / np.sqrt(200)
    assert pair.interval == pytest.approx((gains.mean() - margin, gains.mean() + margin), abs=2e-4)
    [pair] = summary.comparisons(table, "vus_pr", by_family=True)
    assert pair.gain == pytest.approx((gains[:190].mean() + gains[190:].mean()) / 2)


@pytest.mark.parametrize("protocol", ["tsb-ad", "time-rcd"])
def test_spectral_matches_its_published_results(run, shared, protocol):
    expected = pd.read_csv(shared / "expected" / "spectral.csv").set_index("file").iloc[::25].sort_index()
    Path("list.csv").write_text("\n".join(expected.index))
    options = f"--detector spectral --protocol {protocol} --list list.csv --out out.csv --jobs 1"
    assert run("bench", str(shared / "data" / "bench"), *options.split()).exit_code == 0
    column = f"{protocol.replace('-', '_')}_vus_pr"
    assert list(results()["vus_pr"]) == pytest.approx(list(expected[column]), abs=0.002)


def test_what_inject_writes_can_be_benchmarked(run, tmp_path):
    wave = np.sin(np.arange(900) / 5)
    pd.DataFrame({"time": pd.date_range("2025-03-03", periods=900, freq="h"), "a": wave}).to_csv(
        "in.csv", index=False
    )
    (tmp_path / "labelled").mkdir()
    run("inject", "in.csv", "--normal-until", "300", "-o", "labelled/1_own_tr_300.csv")
    assert run("bench", "labelled", "--detector", "zscore", "--out", "out.csv").exit_code == 0
    assert pd.read_csv("out.csv")["channels"].tolist() == [1]
