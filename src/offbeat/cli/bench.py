"""`offbeat bench`: detectors on a folder in the TSB-AD layout."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from offbeat.cli.options import parameters, split_spec
from offbeat.cli.streams import CANNOT_CHECK, progress_bar, say_error, say_note, say_notes
from offbeat.core.errors import InputError
from offbeat.core.files import expanded, require_safe_output
from offbeat.core.progress import Listener

SECONDS_BETWEEN_LOG_LINES = 10
MOST_FAILURES_SHOWN = 10


@click.command("bench")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--detector",
    "specs",
    metavar="NAME",
    multiple=True,
    help="A name or module:Class, perhaps with its own parameters: 'NAME KEY=VALUE'. Repeat to compare.",
)
@click.option(
    "--set",
    "common",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parameters,
    help="A parameter of every detector; repeat for more.",
)
@click.option(
    "--protocol",
    type=click.Choice(["tsb-ad", "time-rcd"]),
    default="tsb-ad",
    show_default=True,
    help="Scan the whole series, or fit on the prefix and score the rest.",
)
@click.option(
    "--out",
    metavar="FILE.csv",
    type=click.Path(path_type=Path),
    help="Write a row per file here as it is done. The same command resumes from it.",
)
@click.option(
    "--list",
    "listed",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Only the files that this names.",
)
@click.option(
    "--window", metavar="N", type=click.IntRange(min=0), help="The VUS window.  [default: the period]"
)
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="Files at once.  [default: one per core, or 1 on a GPU]",
)
@click.option("--metric", metavar="NAME", default="vus_pr", show_default=True, help="The one to compare by.")
def command(
    folder: Path,
    specs: tuple[str, ...],
    common: dict[str, Any],
    protocol: str,
    out: Path | None,
    listed: Path | None,
    window: int | None,
    jobs: int | None,
    metric: str,
) -> None:
    """Measure detectors on a folder in the TSB-AD layout.

    The exit status is 2 if any file failed.
    """
    from offbeat.detectors import DEFAULT
    from offbeat.report import standings
    from offbeat.research import bench

    if metric not in bench.METRICS:
        raise InputError(f"There is no metric {metric!r}; choose from {', '.join(bench.METRICS)}.")
    rules = bench.Protocol(protocol, window)
    candidates = [bench.DetectorSpec(*split_spec(spec, common)) for spec in specs or [DEFAULT]]
    files, strangers = bench.find_files(expanded(folder), listed)
    if out:
        out = expanded(out)
        require_safe_output(out, [])
    if strangers := [name for name in strangers if not (out and name == out.name)]:
        say_note(f"Left out {len(strangers)} CSV file(s) not named as in TSB-AD, such as {strangers[0]}.")
    with _progress() as progress:
        table, notes = bench.run(files, candidates, rules, out=out, jobs=jobs, progress=progress)
    say_notes(notes)
    failed = table[table["status"] != "ok"]
    if len(failed) < len(table):
        click.echo(standings.as_text(table, rules, metric))
    for row in failed.head(MOST_FAILURES_SHOWN).itertuples():
        say_note(f"{row.detector} failed on {row.file}: {row.error}")
    if len(failed):
        say_error(f"{len(failed)} of {len(table)} runs failed, and the means leave them out.")
        sys.exit(CANNOT_CHECK)


@contextmanager
def _progress() -> Iterator[Listener]:
    """A bar on a terminal. Runs can take hours, so a log gets a line now and then."""
    last_line = time.monotonic()

    def progress(done: int, total: int, _file: str) -> None:
        nonlocal last_line
        bar(done, total, f"{done} of {total}")
        if not sys.stderr.isatty() and time.monotonic() - last_line >= SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            click.echo(f"{done} of {total} done", err=True)

    with progress_bar("Starting") as bar:
        yield progress
