"""From the user's files to a search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offbeat.core.arrays import runs
from offbeat.core.errors import InputError
from offbeat.core.phrases import counted
from offbeat.core.progress import Listener
from offbeat.core.sandbox import Limits, require_confinement
from offbeat.io import ReadOptions
from offbeat.io.files.inputs import find_inputs
from offbeat.research.discover import cases
from offbeat.research.discover.incidents import Incidents
from offbeat.research.discover.regions import read_regions
from offbeat.research.discover.search import Search


def start(
    folder: Path,
    names: Sequence[str],
    reading: ReadOptions,
    progress: Listener,
    *,
    improve: bool,
    labels: str | None,
    incidents: str | None,
    normal_until: Any,
    max_rows: int,
    injections: int | None,
    mix: str | None,
    seed: int,
    seconds: float,
    gigabytes: float,
) -> tuple[Search, list[str]]:
    """Make the search, or open the one that these inputs made; and give notes."""
    known = Incidents.of(labels, incidents)
    if known and not improve:
        raise InputError("The paper's search uses no labels; give --improve with --labels or --incidents.")
    least_rows = cases.LEAST_ROWS_TO_IMPROVE if improve else cases.LEAST_ROWS
    if max_rows < least_rows:
        raise InputError(f"With --improve, --max-rows must be at least {least_rows}.")
    require_confinement()
    inputs, limits = find_inputs(names), Limits(seconds, gigabytes)
    for name, why in inputs.empty.items():
        raise InputError(f"{name}: {why}")
    regions, notes = read_regions(inputs.paths, normal_until, least_rows, max_rows, reading, known, progress)
    notes += [_on_incidents(regions, bool(known))] if improve else []
    progress(0, 1, "Injecting anomalies")
    data = cases.make(regions, seed, mix, injections, improve)
    return Search.create(folder, data, limits, seed, mix), inputs.notes + notes


def _on_incidents(regions: Sequence[cases.Region], are_given: bool) -> str:
    if not are_given:
        return "Only synthetic anomalies count; if you know of real ones, give --labels or --incidents."
    if not any(region.labels.any() for region in regions):
        raise InputError("No row in use is labelled as an incident; check --labels or --incidents.")
    search, report = (
        sum(len(runs(part)[0]) for part in parts if not part.all())
        for parts in zip(
            *(np.split(one.labels, cases.thirds(len(one.labels)))[1:] for one in regions), strict=True
        )
    )
    return (
        f"The search has {counted(search, 'labelled incident')} and the report {report:,}. "
        "Any in the first third of a series are history, and do not count."
    )
