"""`offbeat detect`: from files to incidents."""

import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offbeat.cli.options import column_names, parameters
from offbeat.cli.streams import CANNOT_CHECK, INCIDENTS_FOUND, progress_bar, say_errors, say_notes
from offbeat.errors import InputError
from offbeat.files import atomic_text, expanded, require_safe_output

if TYPE_CHECKING:
    from offbeat.batch import Batch, Inputs

STRAY_SHARE = 0.01
"""Up to this share of rows without a time pass for stray lines, such as a logger's messages."""


@click.command("detect")
@click.argument("names", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--time",
    metavar="COL",
    help="The column of times, or Date,Time for two. COL:dmy, COL:mdy or COL:ymd states the order of a date.",
)
@click.option(
    "--columns", metavar="A,B", multiple=True, callback=column_names, help="Check only these channels."
)
@click.option(
    "--ignore", metavar="A,B", multiple=True, callback=column_names, help="Leave out these columns."
)
@click.option(
    "--id",
    metavar="COL",
    help="The column that names the series in a long table, or host,metric for several.",
)
@click.option("--timezone", metavar="TZ", help="The zone of times that name none, such as Europe/Berlin.")
@click.option(
    "--detector", metavar="NAME", help="neighbors (the default), spectral, zscore, or module:Class."
)
@click.option(
    "--set",
    "parameters",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parameters,
    help="A parameter of the detector; repeat for more.",
)
@click.option("--normal-until", metavar="TIME|ROWS", help="The data before this is believed normal.")
@click.option(
    "--sensitivity",
    type=click.Choice(["low", "normal", "high"]),
    default="normal",
    help="Higher reports more.",
)
@click.option(
    "--direction",
    type=click.Choice(["up", "down", "both"]),
    default="both",
    help="Which departures to report.",
)
@click.option("--min-duration", metavar="D", help="Leave out shorter incidents: 15m, 2h, or a count of rows.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="How to print the incidents.",
)
@click.option("--scores", metavar="FILE", help="Write each input row's score, as CSV.")
@click.option("--report", metavar="FILE.html", help="Write a report with plots that works offline.")
@click.option("--exit-code", is_flag=True, help="Exit with status 1 if there are incidents.")
@click.option(
    "--jobs", metavar="N", type=click.IntRange(min=1), default=1, help="Check this many files at once."
)
def command(
    names: tuple[str, ...], form: str, scores: str | None, report: str | None, exit_code: bool, **options: Any
) -> None:
    """Find the incidents in files, folders, globs, or - (stdin).

    The times, channels and series ids are found without options, and every guess is noted on standard error.
    The exit status is 0 when all data were checked, and 2 when some could not be.
    """
    with progress_bar("Reading") as progress:
        from offbeat import batch
        from offbeat.report import tables, wording

        inputs = batch.find_inputs(names)
        _check_outputs(inputs, scores, report)
        outcome = batch.run(inputs, progress=progress, **options)
        progress(0, 1, "Writing")
        _write_outputs(outcome, inputs, _title(names), scores, report)

    findings = outcome.findings
    say_notes(findings.notes)
    if form == "table":
        from offbeat.report import terminal

        terminal.show(findings)
    else:
        sys.stdout.write(tables.as_json(findings) if form == "json" else tables.as_csv(findings))
    failures = wording.failures(findings) or [
        f"Could not check {rows:,} of the {len(found.scores):,} rows of {path}; give them readable times."
        for path, found in outcome.by_input.items()
        if (rows := wording.rows_not_checked(found)) > max(1, STRAY_SHARE * len(found.scores))
    ]
    if failures:
        sys.stdout.flush()
        say_errors(failures)
        sys.exit(CANNOT_CHECK)
    if exit_code and findings.incidents:
        sys.exit(INCIDENTS_FOUND)


def _check_outputs(inputs: "Inputs", scores: str | None, report: str | None) -> None:
    from offbeat.batch import TABLE_SUFFIXES

    for output in (scores, report):
        if output == "-":
            raise InputError("Standard output carries the incidents; give --scores and --report a file name.")
        if output is not None:
            require_safe_output(output, inputs.paths)
    if scores and report and os.path.realpath(scores) == os.path.realpath(report):
        raise InputError("--scores and --report name the same file; give each its own.")
    if scores:
        _check_scores_file(scores, TABLE_SUFFIXES)
    # `--report *.csv`, with the report's name forgotten, would put a page in place of the first table.
    if report and report.lower().endswith(TABLE_SUFFIXES):
        raise InputError(
            f"The report is a web page, so it cannot be {report}; give a name that ends in .html."
        )


def _check_scores_file(name: str, table_suffixes: tuple[str, ...]) -> None:
    if name.lower().endswith(table_suffixes) and not name.lower().endswith(".csv"):
        raise InputError(
            f"The scores are plain CSV, so they cannot be {name}; give a name that ends in .csv."
        )
    # `--scores *.csv`, with the scores' name forgotten, would put them in place of the first table.
    if os.path.isfile(path := expanded(name)):  # noqa: PTH113 (Path raises for a name that is too long)
        with path.open("rb") as file:
            lines = file.read(2**16).splitlines()
        is_table = len(lines) > 10 or sum(map(len, lines)) > 2**12
        if is_table and not re.fullmatch(rb"(input,)?row,(series,)?(time,)?score", lines[0]):
            raise InputError(
                f"{name} holds data other than scores; give --scores another name, or delete it."
            )


def _write_outputs(
    outcome: "Batch", inputs: "Inputs", title: str, scores: str | None, report: str | None
) -> None:
    from offbeat.report import page, tables

    # Neither old file is replaced until both new ones are complete.
    with ExitStack() as files:
        if scores:
            tables.write_scores(files.enter_context(atomic_text(scores)), outcome.by_input, inputs.several)
        if report:
            files.enter_context(atomic_text(report)).write(page.report(outcome.findings, title))


def _title(names: tuple[str, ...]) -> str:
    first = "Standard input" if names[0] == "-" else Path(names[0]).name or names[0]
    return first if len(names) == 1 else f"{first} and {len(names) - 1:,} more"
