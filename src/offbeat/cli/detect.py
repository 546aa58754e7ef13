"""`offbeat detect`: from files or Prometheus to incidents."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from offbeat.cli import options as shared
from offbeat.cli.outputs import require_detect_outputs
from offbeat.cli.streams import (
    CANNOT_CHECK,
    INCIDENTS_FOUND,
    are_too_many,
    progress_bar,
    say_errors,
    say_notes,
)
from offbeat.core.files import atomic_text

if TYPE_CHECKING:
    from offbeat.run.detecting import Run

_SERIES_DRAWN = {"table": 40, "json": 1, "csv": 1}


@click.command("detect", short_help="Find the incidents in files or a Prometheus query.")
@click.argument("names", metavar="INPUT...", nargs=-1)
@shared.reading_options
@shared.log_options
@shared.prometheus_options
@shared.range_options
@shared.detector_options
@click.option("--model", metavar="FILE", help="Judge against what `offbeat fit` learned.")
@click.option("--normal-until", metavar="TIME|ROWS", help="The data before this is believed normal.")
@shared.verdict_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="How to print the incidents.",
)
@click.option("--scores", metavar="FILE", help="Write each input row's score, as CSV.")
@click.option("--baseline", metavar="FILE", help="Write each row's expected value and band, as CSV.")
@click.option("--report", metavar="FILE.html", help="Write a report with plots that works offline.")
@click.option("--exit-code", is_flag=True, help="Exit with status 1 if there are incidents.")
@shared.jobs_option
@click.option("--cluster", metavar="ADDRESS", help="Work on the Dask cluster whose scheduler is here.")
def command(
    names: tuple[str, ...],
    form: str,
    scores: str | None,
    baseline: str | None,
    report: str | None,
    exit_code: bool,
    jobs: int | None,
    cluster: str | None,
    **options: Any,
) -> None:
    """Find the incidents in files, folders, globs, - (stdin), or a Prometheus query.

    The times, channels and series ids are found without options, and every guess is noted on standard error.
    The exit status is 0 when all data were checked, and 2 when some could not be.
    """
    with progress_bar("Reading") as progress:
        from offbeat.io.files.inputs import find_inputs
        from offbeat.report import tables, wording
        from offbeat.run import detecting
        from offbeat.run.job import Job

        query = shared.take_prometheus(options, has_files=bool(names))
        inputs = find_inputs(query or names)
        require_detect_outputs(
            [*inputs.paths, *filter(None, [options["model"], options["planned"]])], scores, baseline, report
        )
        job = Job.of(**options)
        job = replace(
            job,
            most_kept=job.most_kept if report or baseline else _SERIES_DRAWN[form],
            wants_scores=bool(scores),
            wants_labels=bool(scores),
        )
        run = detecting.run(inputs, job, jobs=jobs, cluster=cluster, progress=progress)
        findings = run.findings
        progress(0, 1, "Writing")
        _write_outputs(run, inputs.title, scores, baseline, report)

    say_notes(findings.notes)
    if form == "table":
        from offbeat.report import terminal

        terminal.show(findings)
    else:
        sys.stdout.write(tables.as_json(findings) if form == "json" else tables.as_csv(findings))
    failures = wording.failures(findings) or [
        f"Could not check {one.not_checked:,} of the {one.rows:,} rows of {path or inputs.title}; "
        "give them readable times."
        for path, one in findings.inputs.items()
        if are_too_many(one.not_checked, one.rows)
    ]
    if failures:
        sys.stdout.flush()
        say_errors(failures)
        sys.exit(CANNOT_CHECK)
    if exit_code and findings.incidents:
        sys.exit(INCIDENTS_FOUND)


def _write_outputs(
    run: "Run", title: str, scores: str | None, baseline: str | None, report: str | None
) -> None:
    # No old file is replaced until all the new ones are complete.
    with ExitStack() as files:
        if scores:
            from offbeat.report.scores import write_scores

            write_scores(files.enter_context(atomic_text(scores)), run.findings)
        if baseline:
            from offbeat.report.baselines import BaselineWriter

            writer = BaselineWriter(files.enter_context(atomic_text(baseline)))
            for checked in run.each_checked():
                writer.write(checked.bands)
        if report:
            from offbeat.report import page

            files.enter_context(atomic_text(report)).write(page.report(run.findings, title))
