"""The figures of docs/logs.md.

python -m benchmarks.segments planted [CASES]   made-up logs, with faults and without
python -m benchmarks.segments fit FOLDER        the search's three constants, on RobustSpot's incidents
python -m benchmarks.segments speed [ROWS]      time and memory, beside pandas
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import offbeat
from benchmarks import made_up_logs
from offbeat.engine.segments import search

BY = list(made_up_logs.SIZES)
MEASURES = {"fall": {"count": True}, "rise": {"sum": "amount"}, "failures": {"ratio": "failed/count"}}
GRID = [3, 10, 30], [1, 2, 4, 8], [0.04, 0.07, 0.1, 0.2]


def same(segments, wheres):
    return {frozenset(one.where.items()) for one in segments} == {frozenset(one.items()) for one in wheres}


def case(seed):
    """A healthy log, the same with one or two faulty segments, those, the fault's hours and the options."""
    rng, fault = np.random.default_rng(seed), list(MEASURES)[seed % 3]
    frame = healthy = made_up_logs.log(seed, hourly=600)
    wheres = made_up_logs.causes(healthy, 1 + seed // 3 % 2, rng)
    start, hours = 24 * int(rng.integers(8, 20)) + int(rng.integers(8, 16)), int(rng.integers(3, 9))
    for where in wheres:
        frame = made_up_logs.planted(frame, where, start, hours, fault, seed)
    at, until = (made_up_logs.START + pd.Timedelta(hours=hour) for hour in (start, start + hours - 1))
    return healthy, frame, wheres, (at, until), {"every": "1h", "by": BY, **MEASURES[fault]}


def planted(cases=120, first=2000):
    rows = []
    for seed in range(int(first), int(first) + int(cases)):
        healthy, frame, wheres, (at, until), options = case(seed)
        found = offbeat.detect(frame, **options).ranked
        during = [one for one in found if pd.Timestamp(one.start) <= until and pd.Timestamp(one.end) >= at]
        rows.append(
            {
                "fault": list(MEASURES)[seed % 3],
                "segments": len(wheres),
                "found": bool(during),
                "exact by detect": bool(during) and same(during[0].segments, wheres),
                "exact by explain": same(offbeat.explain(frame, at=at, until=until, **options), wheres),
                "other incidents": len(found) - bool(during),
                "healthy is silent": not offbeat.detect(healthy, **options).incidents,
                "nothing explained": not offbeat.explain(healthy, at=at, until=until, **options),
            }
        )
    table = pd.DataFrame(rows)
    print(table.groupby(["fault", "segments"]).mean().round(2).to_string())
    print(table.drop(columns=["fault", "segments"]).mean().round(3).to_string())


def fit(folder):
    """The best constants, and how well constants chosen on four fifths of the days do on the rest."""
    cases = pd.read_csv(Path(folder) / "causes.csv")
    tastes = [search.Taste(*values) for values in itertools.product(*GRID)]
    right, shipped, seconds = np.zeros((len(tastes), len(cases)), bool), search.TASTE, time.process_time()
    for number, one in enumerate(cases.itertuples()):
        frame = pd.read_csv(Path(folder) / one.file, parse_dates=["time"])
        by = [name for name in frame if name not in ("time", "stalled", "viewers")]
        for k, search.TASTE in enumerate(tastes):
            found = offbeat.explain(frame, at=one.at, by=by, ratio="stalled/viewers")
            right[k, number] = same(found, json.loads(one.cause))
    seconds, days = time.process_time() - seconds, pd.factorize(cases["at"].str[:10])[0]
    held_out = []
    for seed in range(20):
        folds = np.random.default_rng(seed).permutation(days.max() + 1)[days] % 5
        best = [right[:, folds != fold].sum(axis=1).argmax() for fold in range(5)]
        held_out.append(right[np.take(best, folds), np.arange(len(cases))].mean())
    for k in np.argsort(-right.mean(axis=1), kind="stable")[:8]:
        print(f"{right[k].mean():.3f}  {tastes[k]}")
    print(f"shipped {right[tastes.index(shipped)].mean():.3f}, worst {right.mean(axis=1).min():.3f}")
    print(f"cross-validated {np.mean(held_out):.3f}; {seconds / right.size:.3f} s of CPU a case")


def speed(rows=10_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/log.csv"
        subprocess.run([sys.executable, "-m", "benchmarks.segments", "write", path, str(rows)], check=True)
        read = f"import pandas as pd; f = pd.read_csv({path!r}, parse_dates=['time'])"
        commands = {
            "pandas": ["-c", f"{read}; f.groupby([f['time'].dt.floor('1h'), *{BY}]).size()"],
            "offbeat": ["-m", "offbeat", "detect", path, "--every", "1h", "--count", "--by", ",".join(BY)],
        }
        for name, arguments in commands.items():
            started = time.perf_counter()
            usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)[2]
            print(
                f"{name}: {time.perf_counter() - started:.1f} s, "
                f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 2**20:.2f} GiB"
            )


def write(path, rows):
    """In a process of its own, whose memory the others then do not inherit."""
    from pyarrow import Table, csv

    frame = made_up_logs.log(0, days=91, hourly=int(rows) / (91 * 24 * 0.914))
    frame = made_up_logs.planted(frame, {"region": "region-1", "app": "app-0"}, 1000, 5, "fall")
    table = Table.from_pandas(frame.astype({"time": "M8[s]"}).drop(columns="failed"), preserve_index=False)
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


if __name__ == "__main__":
    {"planted": planted, "fit": fit, "speed": speed, "write": write}[sys.argv[1]](*sys.argv[2:])
