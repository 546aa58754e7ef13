"""Time `offbeat.read` beside Arrow's own CSV parser, each in a fresh process.

python benchmarks/reading.py [ROWS]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

MEASURE = """
import json, sys, time
import pyarrow.csv, pyarrow.parquet, offbeat.io.delimited
path = sys.argv[1]
peer = pyarrow.parquet.read_table if path.endswith("parquet") else pyarrow.csv.read_csv
reader = offbeat.read if sys.argv[2] == "offbeat" else peer
seconds, peaks = [], []
for _ in range(3):
    start = time.process_time()
    reader(path)
    seconds.append(time.process_time() - start)
    peaks += [int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(json.dumps([min(seconds), peaks[0] / 1024]))
"""


def write_files(folder: Path, rows: int) -> None:
    times = np.datetime64("2020-01-01T00:00:00") + np.arange(rows)
    values = np.random.default_rng(0).normal(50, 5, (3, rows)).round(3)
    clean = pa.table({"time": times, "a": values[0], "b": values[1], "c": values[2]})
    csv.write_csv(clean, folder / "clean.csv")
    parquet.write_table(clean, folder / "clean.parquet")
    hosts = pa.array([f"host-{i}" for i in range(10_000)]).take(np.arange(rows) % 10_000)
    long = pa.table({"host": hosts, "time": times[np.arange(rows) // 10_000], "y": values[0]})
    csv.write_csv(long, folder / "10,000 ids.csv")
    if rows <= 1_000_000:
        options = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S", "index": False}
        pd.DataFrame(clean.to_pandas()).to_csv(folder / "european.csv", **options)


def measure(path: Path, reader: str) -> str:
    seconds, peak = json.loads(subprocess.check_output([sys.executable, "-c", MEASURE, path, reader]))
    return f"{seconds:6.2f} s {peak:6.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
        print(f"{'CPU time, peak memory':22}{'offbeat':>18}{'pyarrow':>20}")
        for path in sorted(Path(folder).iterdir()):
            peer = "" if path.stem == "european" else measure(path, "pyarrow")
            print(f"{path.name:22}{measure(path, 'offbeat')}  {peer}", flush=True)
