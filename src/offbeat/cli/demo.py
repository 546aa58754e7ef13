"""`offbeat demo`: the main job, on made-up data."""

import re

import click

from offbeat.cli.outputs import require_own_csv, require_own_report
from offbeat.cli.streams import progress_bar, say_notes
from offbeat.core.escaping import printable
from offbeat.core.files import atomic_text, require_safe_outputs


@click.command("demo")
@click.option(
    "--report",
    default="offbeat-demo.html",
    show_default=True,
    metavar="FILE.html",
    help="Where to write the report.",
)
@click.option("--data", metavar="FILE.csv", help="Also write the example, to try `offbeat detect` on.")
def command(report: str, data: str | None) -> None:
    """Find the faults in a made-up example, and write a report."""
    require_safe_outputs({"--report": report, "--data": data}, [])
    with progress_bar("Checking the example"):
        import pandas as pd

        from offbeat.io.files.inputs import find_inputs
        from offbeat.report import page, terminal
        from offbeat.research import synthetic
        from offbeat.run import detecting
        from offbeat.run.job import Job

        example = synthetic.example()
        frame = pd.DataFrame(
            example.values, pd.Index(example.time, name="time"), example.channels
        ).reset_index()
        require_own_report(report)
        if data:  # a user's file may have the same columns, so the first rows are compared too
            require_own_csv("--data", data, re.escape(frame[:2].to_csv(index=False).strip()))
        findings = detecting.run(find_inputs(frame), Job.of()).findings
        with atomic_text(report) as file:
            file.write(page.report(findings, "Demo: a made-up web service"))
        if data:
            with atomic_text(data) as file:
                frame.to_csv(file, index=False)

    click.echo(f"A made-up web service, with {len(example.faults)} planted faults.", err=True)
    say_notes(findings.notes)
    click.echo(err=True)
    terminal.show(findings)
    click.echo(f"\nOpen {printable(report)} for the plots, then try: offbeat detect YOUR_FILE.csv", err=True)
