"""What every driver is told, and the program that it starts from."""

from typing import Any

SEED = '''\
"""Z-score: how far a row lies from the training mean, on its worst channel."""

import numpy as np


def score(train, test):
    spread = train.std(axis=0) + 1e-9
    return np.abs((test - train.mean(axis=0)) / spread).max(axis=1)
'''

UNCHANGED = '''\
"""The default detector's scores, unchanged."""


def score(train, test, default):
    return default
'''

_TASK = """\
Write an anomaly detector for time series, as one Python file that defines:

    def score({arguments}):

- `train` is mostly normal data, and `test` holds the rows that follow it. Both are finite float64 arrays
  shaped (rows, channels), in the data's own units. A channel may be constant.
{default}- Return a finite float array of shape (len(test),). Higher means more anomalous.
- Import only NumPy and the standard library. There are no files, network, threads or subprocesses, and what
  you print is dropped. Seed any randomness.
- It is called on {series:,} series. Channels: {channels}. Rows: {train_rows} in train, {test_rows} in test.
  All the calls together have {seconds:g} seconds on one core, and {gigabytes:g} GB.
- Later it will meet other lengths, down to a test of one row, so judge a row by `train` and by nearby rows.

The score is the mean VUS-PR, from 0 to 1, on synthetic anomalies injected into `test`. Some change the
magnitude, and some change only the shape while staying in range. The aim is to find real anomalies, so do not
exploit how the synthetic ones are made or placed.
{real}
Aim for a short, fast, readable program that rests on one principle. Prefer a better idea to an ensemble or to
tuned constants. Begin the file with a one-line docstring that states the idea.

No try is accepted or reverted. Learn from the ones that scored lower too, and build on any of them or start
afresh. The best program overall is the result.
"""

_DEFAULT = """\
- `default` holds a strong detector's score for each row of `test`, and your task is to improve on it.
  That detector compares windows of many lengths with their nearest neighbors, and gives an ordinary row
  about 1. Try 0 returns it unchanged, and your best program is recommended only if it beats that on later
  rows. Keep the parameter required, or it is not passed.
"""

_REAL = """
The program is also called on the untouched rows of {labelled_series:,} series with real, labelled
incidents. Its mean there is shown as `real`, and is half of the score. They are few, so do not tune to them.
"""

_STEPS = """\
## How to work

1. Edit `program.py`, and nothing else.
2. In this folder, run `offbeat discover eval`. It runs the program confined, prints its score or its error's
   type and line, and adds the try to `ledger.jsonl`, where every earlier program and score can be read.
3. Repeat, for as many tries as you were asked, or else 25. `found.py` always holds the best so far.
4. Once, at the very end, run `offbeat discover report`. It uses anomalies that the search has not seen.

Do not open the user's data, or the `.data.npz` file beside this folder, which holds it and the labels.
"""


def seed(setup: dict[str, Any]) -> str:
    return UNCHANGED if "improves" in setup else SEED


def task(setup: dict[str, Any]) -> str:
    spans = {
        name: " to ".join(f"{end:,}" for end in dict.fromkeys(setup[name]))
        for name in ("channels", "train_rows", "test_rows")
    }
    return _TASK.format(
        series=setup["series"],
        arguments="train, test" + ", default" * ("improves" in setup),
        default=_DEFAULT * ("improves" in setup),
        real=_REAL.format_map(setup) if setup.get("labelled_series") else "",
        **spans,
        **setup["limits"],
    )


def for_agent(setup: dict[str, Any]) -> str:
    return f"# Find a detector\n\n{task(setup)}\n{_STEPS}"
