"""A monitor's accuracy, and what it costs in a fleet and over a long run.

    python benchmarks/monitoring.py accuracy DATA [--sensitivity LEVEL] [--with-detect]
    python benchmarks/monitoring.py fleet
    python benchmarks/monitoring.py memory

DATA holds bench/uni in the TSB-AD layout. A model is fitted on each file's prefix, faults and all, and
monitors the rest; events and incidents are counted in that rest.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import offbeat
from offbeat import metrics
from offbeat.research.bench.layout import find_files

DAY = 288


def last_events(history, rows, sensitivity="normal"):
    monitor = offbeat.fit(history).monitor(sensitivity=sensitivity)
    return {event.id: event for event in monitor.update(rows) + monitor.open}.values()


def monitored(history, rows, sensitivity):
    return [(event.start_row, event.end_row + 1) for event in last_events(history, rows, sensitivity)]


def detected(history, rows, sensitivity):
    incidents = offbeat.detect(np.concatenate([history, rows]), sensitivity=sensitivity).incidents
    spans = (
        (incident.start_row - len(history), incident.end_row + 1 - len(history)) for incident in incidents
    )
    return [(max(start, 0), stop) for start, stop in spans if stop > 0]


def accuracy(folder, find, sensitivity):
    results = []
    for file in find_files(folder / "bench" / "uni")[0]:
        values, labels = file.load()
        labels = labels[file.prefix :]
        if labels.any():
            spans = find(values[: file.prefix], values[file.prefix :], sensitivity)
            quiet = metrics.quiet_rows(labels)
            silent = np.nan if quiet is None else float(all(start >= quiet for start, _ in spans))
            scores = metrics.incident_scores(labels, spans)._asdict()
            results.append({"family": file.family, **scores, "silence": silent})
    table = pd.DataFrame(results)
    table = pd.concat([table, table.assign(family="all files")]).groupby("family")
    print(find.__name__)
    print(
        table.mean().round(3).assign(files=table.size(), cuts=table["silence"].count()).to_string(na_rep="-")
    )


def waves(first, rows, channels):
    steps = np.arange(first, first + rows)
    noise = np.random.default_rng(first).normal(0, 0.02, (rows, channels))
    frame = pd.DataFrame(0.5 + 0.2 * np.sin(2 * np.pi * steps / DAY)[:, None] + noise).add_prefix("c")
    return frame.assign(time=np.datetime64("2025-01-06", "us") + steps * np.timedelta64(5, "m"))


def fleet(count=300, rows=7 * DAY):
    """What each series of a long table costs."""

    def table(first, rows):
        return waves(first, rows, count).melt("time", var_name="host").sort_values("time", kind="stable")

    def timed(name, work):
        began = time.process_time()
        outcome = work()
        print(f"{name:24}{(time.process_time() - began) / count * 1000:7.3f} ms a series")
        return outcome

    offbeat.fit(waves(0, rows, 1))
    history, first, second = table(0, rows), table(rows, 20), table(rows + 20, 1)
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "model"), Path(folder, "state")
        model = timed("fit", lambda: offbeat.fit(history, id="host", jobs=1))
        timed("save", lambda: model.save(paths[0]))
        monitor = timed("load", lambda: offbeat.load(paths[0])).monitor()
        timed("the first rows", lambda: monitor.update(first))
        timed("a later row", lambda: monitor.update(second))
        timed("save the state", lambda: monitor.save(paths[1]))
        timed("load the state", lambda: model.monitor(state=paths[1]))
        print(
            *(f"{path.name}: {path.stat().st_size / count / 1000:.0f} kB a series" for path in paths),
            sep="\n",
        )


def memory(rows=10_000_000, chunk=10_000):
    monitor, events = offbeat.fit(waves(0, 14 * DAY, 1)).monitor(), 0
    for done in range(chunk, rows + 1, chunk):
        frame = waves(14 * DAY + done, chunk, 1)
        frame.loc[done % 9973, "c0"] += done % (10 * chunk) == 0  # a spike in every 100,000 rows
        events += len(monitor.update(frame))
        if done in (rows // 100, rows // 10, rows // 2, rows):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(
                f"{done:>12,} rows {pages * resource.getpagesize() / 2**20:7.1f} MB resident, {events} events"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["accuracy", "fleet", "memory"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--sensitivity", default="normal")
    parser.add_argument("--with-detect", action="store_true", help="also score detect on the same rows")
    arguments = parser.parse_args()
    if arguments.part != "accuracy":
        return {"fleet": fleet, "memory": memory}[arguments.part]()
    for find in [monitored, detected][: 1 + arguments.with_detect]:
        accuracy(arguments.data, find, arguments.sensitivity)


if __name__ == "__main__":
    main()
