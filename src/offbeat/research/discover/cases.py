"""What programs are tried on: a clean history, and the rows after it with anomalies injected."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from offbeat.core import archive
from offbeat.core.arrays import Bools, Floats
from offbeat.core.errors import InputError
from offbeat.research import synthetic

FORMAT = 1
SLICE_SHARE = 0.3
LEAST_SLICE = 128
LEAST_ROWS = LEAST_SLICE + 64
LEAST_CASES = 8
"""Few series are injected several times each, since three anomalies say little about a program."""

Purpose = Literal["search", "report"]
Data = dict[str, Any]
"""As in the data file: an `id`, and `series`, each with `train`, `window`, and both purposes' injections."""


class Case(NamedTuple):
    train: Floats
    test: Floats
    labels: Bools
    window: int
    """Of the VUS: the period with one channel, and 0 with several."""


Injections = list[list[Case]]
"""For each injection, a case per series."""


def make(regions: Sequence[tuple[Floats, Bools]], seed: int, mix: str | None, injections: int | None) -> Data:
    """The search and the report get anomalies of their own."""
    from offbeat.metrics import period

    rng = synthetic.random_source(seed)
    injections = injections or -(-LEAST_CASES // len(regions))
    windows, series = [period(x) if x.shape[1] == 1 else 0 for x, _ in regions], []
    for values, missing in regions:
        start = len(values) - max(LEAST_SLICE, round(SLICE_SHARE * len(values)))
        series.append(arrays := {"train": values[:start]})
        for purpose in get_args(Purpose):
            tests = arrays[purpose] = np.empty((injections, *values[start:].shape))
            labels = arrays[f"{purpose}_labels"] = np.empty(tests.shape[:2], bool)
            for k in range(injections):
                planted = synthetic.inject(values, rng, mix=mix, start=start, missing=missing)
                tests[k], labels[k] = planted.values[start:], planted.labels[start:]
    return {
        "id": archive.digest(np.array(windows), *(array for arrays in series for array in arrays.values())),
        "series": [arrays | {"window": window} for arrays, window in zip(series, windows, strict=True)],
    }


def outline(data: Data) -> dict[str, Any]:
    """Their sizes, which a model may know."""
    shapes = np.array([(len(one["train"]), *one["search"].shape) for one in data["series"]])
    least, most = shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()
    ranges = {
        name: [least[at], most[at]] for name, at in (("train_rows", 0), ("test_rows", 2), ("channels", 3))
    }
    return {"data": data["id"], "series": len(shapes), "injections": least[1], **ranges}


def select(data: Data, purpose: Purpose) -> Injections:
    by_series = []
    for one in data["series"]:
        pairs = zip(one[purpose], one[f"{purpose}_labels"], strict=True)
        by_series.append([Case(one["train"], test, labels, one["window"]) for test, labels in pairs])
    return [list(cases) for cases in zip(*by_series, strict=True)]


def save(path: Path, data: Data) -> None:
    """For its owner's eyes only. A file that is there already may be all that a renamed search has."""
    if path.exists() and path.stat().st_size:
        try:
            load(path, data["id"], "search")
        except InputError:
            raise InputError(
                f"{path} is left from another search; delete it, or move it beside that search's folder."
            ) from None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)  # the file that replaces it takes its mode
    archive.write(path, "search data", FORMAT, data)


def load(path: Path, id: str, purpose: Purpose) -> Injections:
    if not path.exists():
        raise InputError(f"The search's data, {path}, is missing; keep it beside the folder.")
    with archive.reading(path, "search data", FORMAT, "restore it, or start anew") as data:
        if data["id"] != id:
            raise InputError(f"{path} belongs to another search; put this one's back, or start anew.")
        return select(data, purpose)
