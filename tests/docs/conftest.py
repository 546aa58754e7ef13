"""What the examples take for granted: the reader's files and servers."""

import socket
import time

import numpy as np
import pandas as pd
import pytest

from benchmarks.made_up_logs import log
from offbeat.research import synthetic
from tests.prometheus_server import alertmanager, prometheus


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def place(name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    example = synthetic.example()
    demo = pd.DataFrame(example.values, pd.Index(example.time, name="time"), example.channels)
    demo.to_csv(place("demo.csv"))
    history, today = demo[:2000], demo[2000:2900]
    for name in ("export.csv", "history.csv"):
        history.to_csv(place(name))
    for name in ("today.csv", "live.csv", "new.csv"):
        today.to_csv(place(name))
    for number in range(6):  # with fewer, a search's report trains the networks on each
        demo[number * 600 :][:600].to_csv(place(f"exports/{number}.csv"))
    place("report.csv").write_text(history[:37].to_csv() + "\n" + demo[:940].add_prefix("other_").to_csv())

    hosts = pd.concat(today.reset_index().assign(host=f"web-{number}") for number in (16, 17))
    hosts.to_parquet(place("metrics.parquet"), index=False)
    hosts.to_parquet(place("lake"), index=False, partition_cols=["host"])

    flights = log(0, days=70, hourly=10, sizes={"carrier": 4, "origin": 3})
    flights["time"] -= flights["time"][0].floor("D") - pd.Timestamp("2013-02-01")
    flights.rename(columns={"amount": "dep_delay"}).to_csv(place("flights.csv.gz"), index=False)
    log(0, days=3, hourly=20).to_csv(place("orders.csv"), index=False)

    drawn = synthetic.inject(history.to_numpy()[:, :1], start=1000)
    labelled = pd.DataFrame({"Data": drawn.values[:, 0], "Label": drawn.labels.astype(int)})
    labelled.to_csv(place("data.csv"), index=False)
    output = labelled.set_axis(["score", "label"], axis=1)
    output.to_csv(place("output.csv"), index=False)
    labelled.set_axis(["distance", "attack"], axis=1).to_csv(place("other.csv"), index=False)
    name = "001_NAB_id_1_Facility_tr_1000_1st_1000.csv"
    for suite in ("TSB-AD-U", "TSB-AD-M"):
        labelled.to_csv(place(f"{suite}/{name}"), index=False)
        place(f"{suite}-Eva.csv").write_text(f"file_name\n{name}\n")
    return folder


@pytest.fixture(scope="session")
def prometheus_url(tmp_path_factory):
    recent = int(time.time()) - 5 - np.arange(4 * 1440)[::-1] * 60
    seconds = np.concatenate([np.arange(1_741_000_000, 1_741_300_000, 300), recent])
    rng = np.random.default_rng(0)
    backfill = {
        "node_load1": (seconds, rng.normal(2, 0.1, len(seconds))),
        'http_requests_total{job="api"}': (recent, rng.poisson(600, len(recent)).cumsum()),
    }
    with prometheus(tmp_path_factory.mktemp("prometheus"), backfill) as url:
        yield url


@pytest.fixture(scope="session")
def alertmanager_url(tmp_path_factory):
    with alertmanager(tmp_path_factory.mktemp("alertmanager") / "files") as url:
        yield url


@pytest.fixture
def scheduler(tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path / "dask",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def listen_option():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return f"--listen {taken.getsockname()[1]}"
