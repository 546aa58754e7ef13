"""Time `offbeat detect` from start to exit, on a small and a large file.

python benchmarks/detect_speed.py [OPTION...]

Options, such as `--detector spectral`, go to the command.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

OUTPUTS = {"table": [], "--scores": ["--scores", "scores.csv"], "--report": ["--report", "report.html"]}


def export(rows, channels):
    values = 50 + 10 * np.sin(np.arange(rows) * 2 * np.pi / 1440)[:, None]
    values = values + np.random.default_rng(0).normal(size=(rows, channels))
    values[rows // 2, 0] += 40
    time = pd.date_range("2024-01-01", periods=rows, freq="min", name="time")
    return pd.DataFrame(values.round(2), time).add_prefix("sensor_")


def cpu_seconds(arguments, folder):
    """The least of three runs, so that compiling is left out."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    seconds = []
    for _ in range(3):
        before = used()
        subprocess.run(
            [sys.executable, "-m", "offbeat", *arguments], cwd=folder, check=True, capture_output=True
        )
        seconds.append(used() - before)
    return min(seconds)


def main():
    with tempfile.TemporaryDirectory() as folder:
        print(f"--help: {cpu_seconds(['--help'], folder):.2f} s\n")
        print(f"| rows | channels | {' | '.join(OUTPUTS)} | report size |\n{'|---' * 6}|")
        for rows, channels in [(5000, 1), (1_000_000, 1), (1_000_000, 4)]:
            export(rows, channels).to_csv(Path(folder, "input.csv"))
            command = ["detect", "input.csv", *sys.argv[1:]]
            times = " | ".join(f"{cpu_seconds(command + extra, folder):.2f} s" for extra in OUTPUTS.values())
            size = Path(folder, "report.html").stat().st_size / 1e6
            print(f"| {rows:,} | {channels} | {times} | {size:.1f} MB |")


if __name__ == "__main__":
    main()
