"""From the user's files to a search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offbeat.core.errors import InputError
from offbeat.core.progress import Listener
from offbeat.core.sandbox import Limits, require_confinement
from offbeat.io import ReadOptions
from offbeat.io.files.inputs import find_inputs
from offbeat.research.discover import cases
from offbeat.research.discover.regions import read_regions
from offbeat.research.discover.search import Search


def start(
    folder: Path,
    names: Sequence[str],
    reading: ReadOptions,
    progress: Listener,
    *,
    normal_until: Any,
    max_rows: int,
    injections: int | None,
    mix: str | None,
    seed: int,
    seconds: float,
    gigabytes: float,
) -> tuple[Search, list[str]]:
    """Make the search, or open the one that these inputs made; and give notes."""
    require_confinement()
    inputs, limits = find_inputs(names), Limits(seconds, gigabytes)
    for name, why in inputs.empty.items():
        raise InputError(f"{name}: {why}")
    regions, notes = read_regions(inputs.paths, normal_until, max_rows, reading, progress)
    progress(0, 1, "Injecting anomalies")
    data = cases.make(regions, seed, mix, injections)
    return Search.create(folder, data, limits, seed, mix), inputs.notes + notes
