"""`offbeat evaluate`: the metrics of any tool's output."""

import json
import math
from typing import Any

import click

from offbeat.cli.streams import say_notes


@click.command("evaluate")
@click.argument("path", metavar="FILE")
@click.option("--score", metavar="COL", help="The scores; higher is more anomalous.")
@click.option("--label", metavar="COL", help="The labels: 1 on anomalous rows, else 0.")
@click.option("--labels-from", metavar="FILE", help="Take the labels from this file, row by row.")
@click.option("--prediction", metavar="COL", help="The tool's own verdicts, 0 or 1, in place of a sweep.")
@click.option("--threshold", metavar="X", type=float, help="Flag the scores above X, in place of a sweep.")
@click.option("--window", metavar="N", type=click.IntRange(min=0), help="The VUS window.  [default: 100]")
@click.option("--period-of", metavar="COL", help="Use this column's period as the window, as TSB-AD does.")
@click.option("--every-threshold", is_flag=True, help="Use every score as a VUS threshold, not 250 of them.")
@click.option(
    "--sweep",
    type=click.Choice(["levels", "quantiles"]),
    default="levels",
    help="The thresholds of the oracle figures: 100 even levels, or 1,500 quantiles.",
)
@click.option("--skip-missing", is_flag=True, help="Leave out the rows that lack a score or a label.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", help="How to print.")
def command(path: str, form: str, **options: Any) -> None:
    """Measure any tool's scores against labels.

    FILE is a table, or - for standard input. Columns with usual names, such as `score` and `label`, are found
    without options.
    """
    from offbeat.research.evaluate import evaluate_file

    panel, notes = evaluate_file(path, **options)
    if any(name.startswith("oracle_") for name in panel):
        notes.append(
            "Each oracle_ figure is at the threshold that suits the labels best; real use does worse."
        )
    say_notes(notes)
    if form == "json":
        click.echo(json.dumps({name: None if math.isnan(x) else x for name, x in panel.items()}, indent=2))
    else:
        width = max(map(len, panel))
        for name, value in panel.items():
            click.echo(f"{name:{width}}  {'undefined' if math.isnan(value) else f'{value:.4f}'}")
