"""What programs are tried on: a clean history, and the rows after it with anomalies injected."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from offbeat.core import archive
from offbeat.core.arrays import Bools, Floats
from offbeat.core.errors import InputError
from offbeat.research import synthetic

FORMAT = 2
"""It adds `improves` and the default's scores. The paper's search is still written as format 1."""
SLICE_SHARE = 0.3
LEAST_SLICE = 128
LEAST_ROWS = LEAST_SLICE + 64
LEAST_ROWS_TO_IMPROVE = 3 * LEAST_SLICE
LEAST_CASES = 8
"""Few series are injected several times each, since three anomalies say little about a program."""

Purpose = Literal["search", "report"]
Data = dict[str, Any]
"""As in the data file: an `id`, and `series`, each with `train`, `window`, and both purposes' injections.

If it `improves` on the default, a purpose's injections are followed by its rows as they really were.
"""


class Region(NamedTuple):
    values: Floats
    missing: Bools
    labels: Bools
    """True in the user's own incidents."""


class Case(NamedTuple):
    train: Floats
    test: Floats
    labels: Bools
    window: int
    """Of the VUS: the period with one channel, and 0 with several."""
    series: int
    is_real: bool = False
    """Nothing was injected, and the labels are the user's."""
    default: Floats | None = None
    """The default detector's scores of `test`, in a search that improves on it."""


Injections = list[list[Case]]
"""For each injection, a case per series; and last, those of the series with real incidents."""


def thirds(rows: int) -> list[int]:
    """In a search that improves on the default, where its own rows begin, and then the report's."""
    return [rows // 3, 2 * rows // 3]


def make(
    regions: Sequence[Region], seed: int, mix: str | None, injections: int | None, improves: bool
) -> Data:
    """The search and the report get anomalies of their own and, to improve on the default, rows too."""
    from offbeat.metrics import period

    rng = synthetic.random_source(seed)
    injections = injections or -(-LEAST_CASES // len(regions))
    windows, series = [], []
    for values, missing, real in regions:
        rows = len(values)
        spans = [(rows - max(LEAST_SLICE, round(SLICE_SHARE * rows)), rows)] * 2
        spans = list(pairwise([*thirds(rows), rows])) if improves else spans
        windows.append(period(values[: spans[0][1]]) if values.shape[1] == 1 else 0)
        series.append(arrays := {"train": values[: spans[0][0]]})
        for purpose, (start, stop) in zip(get_args(Purpose), spans, strict=True):
            tests = arrays[purpose] = np.stack([values[start:stop]] * (injections + improves))
            labels = arrays[f"{purpose}_labels"] = np.stack([real[start:stop]] * len(tests))
            for k in range(injections):
                planted = synthetic.inject(values[:stop], rng, mix=mix, start=start, missing=missing[:stop])
                tests[k], labels[k] = planted.values[start:], labels[k] | planted.labels[start:]
    for purpose in get_args(Purpose):
        if all(arrays[f"{purpose}_labels"].all() for arrays in series):
            raise InputError(f"Incidents fill all the rows that are kept for the {purpose}; give more data.")
    data: Data = {
        "id": archive.digest(np.array(windows), *(array for arrays in series for array in arrays.values())),
        "series": [arrays | {"window": window} for arrays, window in zip(series, windows, strict=True)],
    }
    if improves:
        from offbeat.detectors import DEFAULT

        # Kept, so that a try is quick, and comparable with those from before an upgrade.
        data["improves"] = DEFAULT
        for one in data["series"]:
            one["search_default"] = np.stack([_default_scores(one["train"], test) for test in one["search"]])
    return data


def _default_scores(train: Floats, test: Floats) -> Floats:
    """As `detect` gets them, looking back over the whole series."""
    from offbeat.detectors import detector

    return detector().scan(np.concatenate([train, test]), len(train))[len(train) :]


def outline(data: Data) -> dict[str, Any]:
    """Their sizes, which a model may know."""
    shapes = np.array([(len(one["train"]), *one["search"].shape) for one in data["series"]])
    least, most = shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()
    ranges = {
        name: [least[at], most[at]] for name, at in (("train_rows", 0), ("test_rows", 2), ("channels", 3))
    }
    sizes = {"data": data["id"], "series": len(shapes), "injections": least[1], **ranges}
    if "improves" in data:
        real = sum(case.is_real for cases in select(data, "search") for case in cases)
        sizes |= {"injections": least[1] - 1, "improves": data["improves"], "labelled_series": real}
    return sizes


def select(data: Data, purpose: Purpose) -> Injections:
    """A case needs rows of both kinds. The report meets the default as it is now, not as it was."""
    improves = "improves" in data
    found: Injections = [[] for _ in data["series"][0][purpose]]
    for series, one in enumerate(data["series"]):
        is_later = improves and purpose == "report"
        train = np.concatenate([one["train"], one["search"][-1]]) if is_later else one["train"]
        for k, (test, labels) in enumerate(zip(one[purpose], one[f"{purpose}_labels"], strict=True)):
            if labels.any() and not labels.all():
                case = Case(train, test, labels, one["window"], series)
                if improves:
                    default = _default_scores(train, test) if is_later else one["search_default"][k]
                    case = case._replace(is_real=k + 1 == len(found), default=default)
                found[k].append(case)
    return list(filter(None, found))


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
    archive.write(path, "search data", FORMAT if "improves" in data else 1, data)


def load(path: Path, id: str, purpose: Purpose) -> Injections:
    if not path.exists():
        raise InputError(f"The search's data, {path}, is missing; keep it beside the folder.")
    with archive.reading(path, "search data", FORMAT, "restore it, or start anew") as data:
        if data["id"] != id:
            raise InputError(f"{path} belongs to another search; put this one's back, or start anew.")
        return select(data, purpose)
