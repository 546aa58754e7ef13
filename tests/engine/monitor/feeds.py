"""Histories and feeds that the monitor's tests share."""

import numpy as np
import pandas as pd

from tests.engine.cases import DAY, base, table

QUICK = {
    "mscad": {"preset": "small", "steps": 2, "stride": 32},
    "care": {"min_steps": 0, "epochs": 1, "gate_epochs": 1, "gate_min_steps": 0, "batch": 1024}
    | {"backend.preset": "small", "backend.steps": 2, "backend.stride": 32},
}
"""Parameters with which the networks train in a moment."""
HISTORY = 4 * DAY


def clean(seed=0, rows=3 * DAY, channels=2):
    """A history, and the rows that follow it."""
    rng = np.random.default_rng(seed)
    frame = table(np.column_stack([base(rng, HISTORY + rows) for _ in range(channels)]))
    return frame[:HISTORY], frame[HISTORY:].reset_index(drop=True)


def eventful(seed=0):
    """With a spike, a dip, a stuck value, blanks, a pause, a lasting step, and late and repeated rows."""
    history, rows = clean(seed, 8 * DAY)
    rows.loc[40, "a"] += 30
    rows.loc[150:170, "b"] -= 15
    rows.loc[300:340, "a"] = 51.5
    rows.loc[450:480, "b"] = np.nan
    rows.loc[900:, "a"] += 25
    pieces = [rows[:600], rows[640:700], rows.iloc[[20, 699]], rows[700:]]
    return history, pd.concat(pieces, ignore_index=True)


def long_table(frames):
    """The frames of several hosts, row by row in turn."""
    joined = pd.concat([frame.assign(host=host) for host, frame in frames.items()])
    return joined.sort_index(kind="stable").reset_index(drop=True)


def closed(events):
    return [(event.kind, event.start_row, event.end_row) for event in events if event.status == "closed"]
