"""The files in formats/. To add those of a new format: python -m tests.engine.monitor.stored"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from offbeat.detectors import REGISTRY
from offbeat.engine.model.model import FORMAT as MODEL_FORMAT
from offbeat.engine.model.model import Model
from offbeat.engine.monitor.monitor import FORMAT as STATE_FORMAT
from offbeat.service.outbox import FORMAT as OUTBOX_FORMAT
from offbeat.service.outbox import Outbox
from tests.engine.cases import table
from tests.engine.monitor.feeds import QUICK, long_table

FOLDER = Path(__file__).parent / "formats"


def single():
    """A daily cycle in a zone. Rows 20 to 39 after the history are high."""
    wave = 50 + 10 * np.sin(np.arange(500) * np.pi / 12) + np.random.default_rng(0).normal(size=500)
    wave[420:440] += 40
    frame = table(wave.round(2), step="1h")
    frame["time"] = frame["time"].dt.tz_localize("Europe/Berlin")
    return frame[:400], frame[400:]


def fleet():
    """Two ids, with related channels and a counter. In y, b freezes from row 10 to 39 after the history."""
    rng, frames = np.random.default_rng(0), {}
    for host in "xy":
        shared = rng.normal(size=(260, 1)) * [1, 2, -1] + 0.05 * rng.normal(size=(260, 3))
        frames[host] = table(shared.round(3)).assign(sent=rng.integers(50, 99, 260).cumsum())
    frames["y"].loc[210:239, "b"] = 0.5
    return [long_table({k: f[rows] for k, f in frames.items()}) for rows in (slice(200), slice(200, None))]


class Keeping(list):
    """A receiver of alerts that gives this `problem`."""

    name, repeats = "a list", False

    def __init__(self, problem=None):
        self.problem = problem

    def send(self, alerts):
        self.extend(alerts)
        return self.problem

    def close(self):
        pass


def write_all(folder):
    """A model with each detector and one of a fleet, and states in the middle of an incident."""
    history, rows = single()
    rows.to_csv(folder / "rows.csv", index=False)
    for name in REGISTRY:
        model = offbeat.fit(history, detector=name, parameters=QUICK.get(name))
        model.save(folder / f"{name}-{MODEL_FORMAT}.model")
        if name == "neighbors":
            monitor = model.monitor()
            monitor.update(rows[:30])
            monitor.save(folder / f"{name}-{STATE_FORMAT}.state")
    history, rows = fleet()
    offbeat.fit(history, detector="zscore", id="host").save(model := folder / f"fleet-{MODEL_FORMAT}.model")
    rows[:60].to_csv(feed := folder / "fleet.csv", index=False)
    state = folder / f"fleet-{STATE_FORMAT}.state"
    CliRunner().invoke(main, ["watch", str(feed), "--once", f"--model={model}", f"--state={state}"])
    rows.to_csv(feed, index=False)
    taught = Model({}, {}).monitor()
    taught.update(pd.concat(single())[:430])
    taught.save(folder / f"taught-{STATE_FORMAT}.state")
    outbox = Outbox([Keeping("Away")], folder / f"alerts-{OUTBOX_FORMAT}.outbox", str)
    outbox.post("load", taught.open[0], {"host": "x"}, {})
    outbox.flush()
    outbox.close()


def layout(path):
    """Every key of the manifest, with the type and the number of axes of each array."""
    with zipfile.ZipFile(path) as archive:

        def keys(node, place):
            if isinstance(node, dict) and "$array" in node:
                array = np.load(io.BytesIO(archive.read(node["$array"])))
                yield f"{place}: {'text' if array.dtype.kind == 'U' else array.dtype}, {array.ndim}"
            elif isinstance(node, dict):
                for key, inner in node.items():
                    yield f"{place}/{key}"
                    yield from keys(inner, f"{place}/{key}") if key != "parameters" else ()
            elif isinstance(node, list):
                for inner in node:
                    yield from keys(inner, place)

        return set(keys(json.loads(archive.read("manifest.json")), ""))


def _add_missing(fresh):
    for path in fresh.iterdir():
        if (target := FOLDER / path.name).exists():
            continue
        if path.suffix == ".csv":
            target.write_bytes(path.read_bytes())
            continue
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
            for name in old.namelist():
                new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as fresh:
        write_all(Path(fresh))
        _add_missing(Path(fresh))
