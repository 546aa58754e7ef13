"""Running detectors over benchmark files."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from offbeat.core import gpu
from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.escaping import for_spreadsheet
from offbeat.core.progress import Listener
from offbeat.core.workers import as_finished, cores
from offbeat.research.bench.layout import BenchFile
from offbeat.research.bench.ledger import COLUMNS, NUMBERS, Row, key_of, open_ledger
from offbeat.research.bench.protocols import Protocol
from offbeat.research.bench.specs import DetectorSpec


class _Job(NamedTuple):
    file: BenchFile
    candidate: DetectorSpec
    code: str
    protocol: Protocol


class Results(NamedTuple):
    """A row per file and detector, as in the results file; and what the user should know about them."""

    table: pd.DataFrame
    notes: list[str]


def run(
    files: Sequence[BenchFile],
    candidates: Sequence[DetectorSpec],
    protocol: Protocol,
    *,
    out: Path | None = None,
    jobs: int | None = None,
    progress: Listener | None = None,
) -> Results:
    """Measure every candidate on every file, but for those whose results `out` already holds."""
    window = "period" if protocol.window is None else protocol.window
    codes = {candidate.label: candidate.code_digest() for candidate in candidates}
    settings = {
        label: f"protocol={protocol.name} window={window} code={code}" for label, code in codes.items()
    }
    if len(settings) < len(candidates):
        raise InputError("The same detector is named twice; name each once, or give them other parameters.")
    data = {file.name: f"sha256:{file.digest}" for file in files}
    # Largest first, so that no process is left with a long file at the end.
    wanted = {
        (candidate.label, file.name): _Job(file, candidate, codes[candidate.label], protocol)
        for file in sorted(files, key=lambda file: -file.path.stat().st_size if file.path.exists() else 0)
        for candidate in candidates
    }
    with ExitStack() as stack:
        earlier, add = (
            stack.enter_context(open_ledger(out, settings, data)) if out else ([], lambda row: None)
        )
        done = {key_of(row): row for row in earlier if key_of(row) in wanted}
        notes = [f"{len(done)} of {len(wanted)} results were already in {out}."] if done else []
        if others := len(earlier) - len(done):
            notes.append(
                f"{others} rows of {out} are for other files: kept there, and left out of the means."
            )
        if progress:
            progress(len(done), len(wanted), "")
        pending = [job for key, job in wanted.items() if key not in done]
        # Making the detectors, for their digests, has loaded PyTorch if any of them needs it.
        if any(job.candidate.may_use_gpu for job in pending):
            notes += gpu.fallback_notes()
            if not jobs and gpu.is_usable():
                jobs = 1
                notes.append("Ran one file at a time, since each process would take the GPU; see --jobs.")
        for _, row in stack.enter_context(closing(as_finished(_measure, pending, jobs or cores(), _died))):
            row |= {"settings": settings[row["detector"]], "data": data[row["file"]]}
            add(row)
            done[key_of(row)] = row
            if progress:
                progress(len(done), len(wanted), row["file"])
    table = pd.DataFrame([done[c.label, file.name] for c in candidates for file in files], columns=COLUMNS)
    for name in NUMBERS:
        table[name] = [float("nan" if cell == "" else cell) for cell in table[name]]
    return Results(table.assign(error=table["error"].astype(object).fillna("")), notes)


def _measure(job: _Job) -> Row:
    try:
        x, labels = job.file.load()
        with redirect_stdout(sys.stderr):  # a detector's chatter is not a result
            figures = job.protocol.measure(job.candidate.make(job.code), x, labels, job.file.prefix)
    except (Exception, SystemExit) as error:
        return _failed(
            job, str(error) if isinstance(error, OffbeatError) else f"{type(error).__name__}: {error}"
        )
    return _about(job) | {"status": "ok", "rows": len(x), "channels": x.shape[1]} | figures


def _died(job: _Job) -> Row:
    return _failed(job, "The process died, from a crash or for lack of memory.")


def _failed(job: _Job, why: str) -> Row:
    # One short line keeps a row to a line of the file.
    return _about(job) | {"status": "failed", "error": for_spreadsheet(" ".join(why.split())[:500])}


def _about(job: _Job) -> Row:
    return {"file": job.file.name, "family": job.file.family, "detector": job.candidate.label}
