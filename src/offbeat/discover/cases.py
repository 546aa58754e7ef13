"""What programs are tried on: a clean history, and the rows after it with anomalies injected."""

import hashlib
import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from offbeat import synthetic
from offbeat.arrays import Bools, Floats
from offbeat.errors import InputError

SLICE_SHARE = 0.3
LEAST_SLICE = 128
LEAST_ROWS = LEAST_SLICE + 64
LEAST_CASES = 8
"""Few series are injected several times each, since three anomalies say little about a program."""

Purpose = Literal["search", "report"]
Arrays = dict[str, Any]


class Case(NamedTuple):
    train: Floats
    test: Floats
    labels: Bools
    window: int
    """Of the VUS: the period with one channel, and 0 with several."""


Injections = list[list[Case]]
"""For each injection, a case per series."""


def make(
    regions: Sequence[tuple[Floats, Bools]], seed: int, mix: str | None, injections: int | None
) -> Arrays:
    """The arrays of a data file. The search and the report get anomalies of their own."""
    from offbeat.metrics import period

    rng = synthetic.random_source(seed)
    injections = injections or -(-LEAST_CASES // len(regions))
    arrays: Arrays = {"windows": np.array([period(x) if x.shape[1] == 1 else 0 for x, _ in regions])}
    for index, (values, missing) in enumerate(regions):
        start = len(values) - max(LEAST_SLICE, round(SLICE_SHARE * len(values)))
        arrays[f"train_{index}"] = values[:start]
        for purpose in "search", "report":
            planted = (
                synthetic.inject(values, rng, mix=mix, start=start, missing=missing)
                for _ in range(injections)
            )
            tests, labels = zip(
                *((one.values[start:].copy(), one.labels[start:]) for one in planted), strict=True
            )
            arrays[f"{purpose}_{index}"], arrays[f"{purpose}_labels_{index}"] = (
                np.stack(tests),
                np.stack(labels),
            )
    digest = hashlib.sha256()
    for array in arrays.values():
        digest.update(array.tobytes())
    return arrays | {"id": np.array(digest.hexdigest()[:16])}


def outline(arrays: Arrays) -> dict[str, Any]:
    """Their sizes, which a model may know."""
    count = len(arrays["windows"])
    shapes = np.array([(len(arrays[f"train_{i}"]), *arrays[f"search_{i}"].shape) for i in range(count)])
    least, most = shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()
    ranges = {
        name: [least[at], most[at]] for name, at in (("train_rows", 0), ("test_rows", 2), ("channels", 3))
    }
    return {"data": str(arrays["id"]), "series": count, "injections": least[1], **ranges}


def save(path: Path, arrays: Arrays) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        np.savez(file, **arrays)
        file.flush()
        os.fsync(file.fileno())


def select(arrays: Mapping[str, Any], purpose: Purpose) -> Injections:
    by_series = []
    for index, window in enumerate(arrays["windows"].tolist()):
        train = arrays[f"train_{index}"]
        pairs = zip(arrays[f"{purpose}_{index}"], arrays[f"{purpose}_labels_{index}"], strict=True)
        by_series.append([Case(train, test, labels, window) for test, labels in pairs])
    return [list(cases) for cases in zip(*by_series, strict=True)]


def load(path: Path, id: str, purpose: Purpose) -> Injections:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if str(arrays["id"]) == id:
                return select(arrays, purpose)
    except FileNotFoundError:
        raise InputError(f"The search's data, {path}, is missing; keep it beside the folder.") from None
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"Cannot read the search's data, {path}; restore it, or start anew.") from None
    raise InputError(f"{path} belongs to another search; put this one's back, or start anew.")
