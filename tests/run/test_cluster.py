"""A real Dask scheduler, with two worker processes on loopback."""

import json
import os
import socket

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import offbeat
from offbeat.cli import main
from offbeat.io.files.inputs import find_inputs
from offbeat.run import cluster as remote
from offbeat.run import detecting
from offbeat.run.collecting import Collector
from offbeat.run.job import Job
from tests.run.made_up import SPIKES, Faulty, Traced, as_files, fleet, marked, traced_pids


def local_cluster(workers, folder):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=folder,
        scheduler_kwargs={"allowed_failures": 1, "dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with local_cluster(2, tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


def printed(*arguments):
    result = CliRunner().invoke(
        main, ["detect", *map(str, arguments), "--format=json"], catch_exceptions=False
    )
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize("form", ["hosts", "lake", "long.csv"])
def test_a_cluster_gives_what_a_local_run_gives(cluster, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)  # which is not the workers' folder
    table = fleet()[:-295]  # the last series is too short
    (as_files(table, tmp_path / "hosts") / "empty.csv").touch()
    table.assign(date=table.time.dt.date).to_parquet("lake", partition_cols=["date"], index=False)
    table.to_csv("long.csv", index=False)

    status, there = printed(form, "--cluster", cluster.scheduler_address, "--scores=a.csv", "--report=a.html")
    assert (status, there) == printed(form, "--scores=b.csv", "--report=b.html")
    assert (status, len(there["incidents"])) == (2, len(SPIKES))
    for suffix in "csv", "html":
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_workers_read_their_own_files_and_send_back_few_arrays(cluster, tmp_path, monkeypatch):
    folder, arrived, add = as_files(fleet(40), tmp_path / "hosts"), [], Collector.add

    def watched(self, input, outcome):
        arrived.append((outcome.checked is not None, outcome.scores is not None))
        add(self, input, outcome)

    monkeypatch.setattr(Collector, "add", watched)
    monkeypatch.setattr("offbeat.io.reader.load", None)  # so reading here would fail
    job = Job({}, Job.of().options, Traced(tmp_path), {}, most_kept=1, wants_scores=False)
    findings = detecting.run(find_inputs(folder), job, cluster=cluster.scheduler_address).findings
    assert (len(findings.summaries), len(findings.incidents)) == (40, len(SPIKES))
    assert traced_pids(tmp_path) and os.getpid() not in traced_pids(tmp_path)
    arrays, scores = np.sum(arrived, axis=0)
    assert arrays < 15 and scores == 0


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, tmp_path):
    table = marked(fleet(), "host-07")
    table.to_parquet(tmp_path / "lake", partition_cols=["host"], index=False)
    with Client(cluster, set_as_default=False) as client:
        workers = client.run(os.getpid).values()
        there = offbeat.detect(tmp_path / "lake", detector=Faulty("die", tmp_path / "died"), cluster=client)
        assert client.status == "running"
    assert int((tmp_path / "died").read_text()) in workers
    here = offbeat.detect(tmp_path / "lake", detector="zscore", jobs=1)
    assert (there.incidents, there.notes, there.unchecked) == (here.incidents, here.notes, {})
    np.testing.assert_array_equal(there.scores, here.scores)


def test_a_series_that_kills_every_worker_is_not_called_healthy(cluster):
    result = offbeat.detect(marked(fleet(3), "host-01"), detector=Faulty("die"), cluster=cluster)
    assert "died" in result.unchecked["host-01"]
    assert [incident.series for incident in result.incidents] == ["host-02"]


def test_an_absent_scheduler_and_absent_workers_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "SECONDS_FOR_A_WORKER", 0.2)
    with local_cluster(0, tmp_path) as empty, pytest.raises(offbeat.OffbeatError, match="no worker"):
        offbeat.detect(fleet(), cluster=empty.scheduler_address)
    monkeypatch.setattr(remote, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf, pytest.raises(offbeat.OffbeatError, match="No Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        offbeat.detect(fleet(), cluster=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
