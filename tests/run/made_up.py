"""A small fleet with known faults, and detectors that misbehave."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

from offbeat.detectors.zscore import ZScore

ROWS = 300
SPIKES = {"host-02": 15, "host-05": 60, "host-09": 30}
"""Each is in row 200 of its series."""
MARK = 1234.5
"""A first value that the detectors below react to."""


def fleet(count=12):
    frames = []
    for number in range(count):
        host, cpu = f"host-{number:02}", np.random.default_rng(number).normal(50, 1, ROWS).round(3)
        cpu[200] += SPIKES.get(host, 0)
        times = pd.date_range("2025-03-03", periods=ROWS, freq="15min")
        frames.append(pd.DataFrame({"host": host, "time": times, "cpu": cpu}))
    return pd.concat(frames, ignore_index=True)


def marked(table, host):
    table = table.copy()
    table.loc[table.index[table.host == host][0], "cpu"] = MARK
    return table


def as_files(table, folder):
    folder.mkdir(parents=True)
    for host, own in table.groupby("host"):
        own.drop(columns="host").to_csv(folder / f"{host}.csv", index=False)
    return folder


class Faulty(ZScore):
    """On a marked series it raises, or ends its process: always, or only while the file `once` is absent."""

    def __init__(self, how="raise", once=None):
        super().__init__()
        self.how, self.once = how, once

    def explain_scan(self, x, normal=0):
        if x[0, 0] == MARK and not (self.once and Path(self.once).exists()):
            if self.once:
                Path(self.once).write_text(str(os.getpid()))
            if self.how == "raise":
                raise ZeroDivisionError
            os.kill(os.getpid(), 9)
        return super().explain_scan(x, normal)


class Traced(ZScore):
    """Leaves a file named after each process that it runs in."""

    def __init__(self, folder=".", seconds=0):
        super().__init__()
        self.folder, self.seconds = folder, seconds

    def explain_scan(self, x, normal=0):
        Path(self.folder, f"{os.getpid()}.pid").touch()
        time.sleep(self.seconds)
        return super().explain_scan(x, normal)


def traced_pids(folder):
    return {int(path.stem) for path in Path(folder).glob("*.pid")}
