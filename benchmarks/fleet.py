"""Time `offbeat detect` on a healthy fleet, from start to exit, on one core and on two. Linux only.

    python benchmarks/fleet.py [--series 10000] [--form parquet|by-time|csv|files] [--cores 1,2] [--dask]

Other options, such as `--report r.html`, go to the command. It needs the `peers` and `cluster` extras.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import fleet_data
import psutil
from pyarrow import csv, parquet

PYOD_SAMPLE = 20


def write(count, form, folder):
    """Once for each folder, so that `--folder` saves doing it again."""
    path = Path(folder, f"{form}-{count}" + {"csv": ".csv", "files": ""}.get(form, ".parquet"))
    if path.exists():
        return path
    table = fleet_data.long_table(count)
    if form == "files":
        path.mkdir()
        for first in range(0, len(table), fleet_data.ROWS):
            own = table.slice(first, fleet_data.ROWS)
            csv.write_csv(own.drop_columns("host"), path / f"{own['host'][0]}.csv")
    elif form == "csv":
        csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    else:
        parquet.write_table(table.sort_by("time") if form == "by-time" else table, path)
    return path


def measure(arguments, cores):
    """Wall and CPU seconds, the peak of all processes' memory together, and what was printed."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    peak, start, cpu = 0, time.perf_counter(), -sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryFile() as printed:
        process = psutil.Popen(
            [sys.executable, "-m", "offbeat", "detect", "--format", "json", *arguments],
            stdout=printed,
            stderr=subprocess.DEVNULL,
            env=environment,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children()]))
            time.sleep(0.05)
        assert process.returncode == 0, "some series could not be checked"
        printed.seek(0)
        cpu += sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return time.perf_counter() - start, cpu, peak, json.load(printed)


def on_dask(arguments):
    """Wall seconds with two workers that have loaded offbeat, on the same cores as the command."""
    from distributed import Client, LocalCluster

    quiet = {"host": "127.0.0.1", "dashboard_address": None, "env": {"NUMBA_NUM_THREADS": "1"}}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **quiet) as cluster:
        with Client(cluster) as client:
            client.run(exec, "import offbeat.api")
        return measure([*arguments, "--cluster", cluster.scheduler_address], 2)


def pyod_seconds():
    """A series' share of a loop, with the data in memory and the library loaded."""
    from pyod.models.ts_od import TimeSeriesOD

    sample = [fleet_data.series(number)[1] for number in range(PYOD_SAMPLE)]
    TimeSeriesOD().fit(sample[0])
    start = time.perf_counter()
    for values in sample:
        TimeSeriesOD().fit(values)
    return (time.perf_counter() - start) / PYOD_SAMPLE


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--series", type=int, default=10_000)
    parser.add_argument("--form", choices=["parquet", "by-time", "csv", "files"], default="parquet")
    parser.add_argument("--cores", default="1,2")
    parser.add_argument("--dask", action="store_true", help="Also time a cluster of two workers.")
    parser.add_argument("--folder", help="Keep the data here.")
    given, options = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as folder:
        path = write(given.series, given.form, given.folder or folder)
        measure([str(write(2, "csv", folder))], 1)  # compiles the kernels
        peer = pyod_seconds() * given.series
        print(f"PyOD's TimeSeriesOD: {peer:,.0f} s, from {PYOD_SAMPLE} series\n")
        print(
            "| cores | seconds | CPU seconds | memory | ms a series | times as fast as PyOD |\n"
            + "|---" * 6
            + "|"
        )
        for cores in map(int, given.cores.split(",")):
            seconds, cpu, peak, printed = measure([str(path), *options], cores)
            cells = f"{seconds:.1f} | {cpu:.1f} | {peak / 1e9:.2f} GB | {1000 * seconds / given.series:.2f}"
            print(f"| {cores} | {cells} | {peer / seconds:.0f} |", flush=True)
        if given.dask:
            seconds, _, peak, there = on_dask([str(path), *options])
            assert there["incidents"] == printed["incidents"]
            print(f"\nOn Dask: {seconds:.1f} s, with {peak / 1e9:.2f} GB in the command.")

    troubled = {Path(incident["series"]).name for incident in printed["incidents"]}
    print(f"\n{len(troubled) / given.series:.2%} of the series have an incident.")
    for sort, count in Counter(name.split("-")[0] for name in troubled).most_common():
        print(f"  {sort}: {count * len(fleet_data.SORTS) / given.series:.1%}")


if __name__ == "__main__":
    main()
