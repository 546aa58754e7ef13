"""Time `offbeat.read` beside pandas given the right options by hand, each in a fresh process.

python benchmarks/reading.py [ROWS] [INPUT...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

BY_HAND = {
    "clean.csv": "pd.read_csv(path, parse_dates=['time'], date_format='ISO8601')",
    "european.csv": "pd.read_csv(path, sep=';', decimal=',', parse_dates=['time'], "
    "date_format='%d.%m.%Y %H:%M:%S')",
    "clean.jsonl": "pd.to_datetime(pd.read_json(path, lines=True)['time'], format='ISO8601')",
    "clean.parquet": "pd.read_parquet(path)",
    "long.csv": "dict(iter(pd.read_csv(path, parse_dates=['time'], date_format='ISO8601').groupby('host')))",
}
MEASURE = """
import json, sys, time
path, start = sys.argv[1], time.process_time()
import {library}
{call}
first = time.process_time() - start
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
again = []
while len(again) < 5 and sum(cpu for _, cpu in again) < 1:
    start, cpu = time.perf_counter(), time.process_time()
    {call}
    again.append((time.perf_counter() - start, time.process_time() - cpu))
print(json.dumps([first, *map(min, zip(*again)), peak / 1024]))
"""


def write_file(path: Path, rows: int) -> None:
    times = np.datetime64("2020-01-01T00:00:00") + np.arange(rows) * 10
    values = np.random.default_rng(0).normal(50, 5, (3, rows)).round(3)
    table = pa.table({"time": times, "a": values[0], "b": values[1], "c": values[2]})
    if path.stem == "long":  # 10,000 ids, or fewer in a small file
        ids = min(10_000, rows // 100)
        hosts = pa.array([f"host-{i}" for i in range(ids)]).take(np.arange(rows) % ids)
        table = pa.table({"host": hosts, "time": times[np.arange(rows) // ids], "y": values[0]})
    elif path.stem == "european":
        text = {name: pc.replace_substring(table[name].cast(pa.string()), ".", ",") for name in "abc"}
        iso = table["time"].cast(pa.string())
        table = pa.table(
            {"time": pc.replace_substring_regex(iso, r"^(\d+)-(\d+)-(\d+)", r"\3.\2.\1"), **text}
        )
    if path.suffix == ".parquet":
        parquet.write_table(table, path)
    elif path.suffix == ".jsonl":
        pd.DataFrame(table.to_pandas()).to_json(path, orient="records", lines=True, date_format="iso")
    else:
        separator = ";" if path.stem == "european" else ","
        csv.write_csv(table, path, csv.WriteOptions(delimiter=separator, quoting_style="none"))


def measure(path: Path, library: str, call: str) -> str:
    code = MEASURE.format(library=library, call=call)
    first, again, cpu, peak = json.loads(subprocess.check_output([sys.executable, "-c", code, path]))
    return f"{first:7.3f}{again:7.3f}{cpu:7.3f}{peak:6.0f}"


if __name__ == "__main__":
    print(
        "CPU seconds with imports; seconds and CPU seconds of the best later read; peak MB. offbeat | pandas"
    )
    for name in sys.argv[2:] or BY_HAND:
        with tempfile.TemporaryDirectory() as folder:
            write_file(path := Path(folder, name), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
            ours = measure(path, "offbeat", "offbeat.read(path)")
            print(f"{name:14}{ours} |{measure(path, 'pandas as pd', BY_HAND[name])}", flush=True)
