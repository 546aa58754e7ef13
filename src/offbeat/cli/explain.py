"""`offbeat explain`: which segments account for a change."""

import csv
import json
import sys
from dataclasses import asdict
from typing import Any

import click

from offbeat.cli import options as shared
from offbeat.cli.streams import say_notes
from offbeat.core.escaping import for_spreadsheet, printable


@click.command("explain", short_help="Name the segments that account for a change.")
@click.argument("name", metavar="INPUT")
@click.option("--at", metavar="TIME", required=True, help="A time in the bucket to explain.")
@click.option("--until", metavar="TIME", help="Explain every bucket up to the one that holds this time.")
@shared.log_options
@shared.reading_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="How to print the segments.",
)
def command(name: str, at: str, until: str | None, form: str, **options: Any) -> None:
    """Name the few simplest groups of rows, by the columns of --by, that account for the change at a time."""
    from offbeat.engine.incidents.reasons import two_numbers
    from offbeat.run.explaining import explained

    channel, start, end, why, notes = explained(name, at, until, shared.take_reading(options))
    say_notes(notes)
    if form == "json":
        total = {
            "channel": channel,
            "start": start,
            "end": end,
            "observed": why.observed,
            "expected": why.expected,
        }
        found = {"segments": list(map(asdict, why.segments)), "everywhere": why.is_everywhere, "notes": notes}
        click.echo(json.dumps(total | found, indent=2))
    elif form == "csv":
        rows = ([for_spreadsheet(str(one)), one.share, one.observed, one.expected] for one in why.segments)
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [["where", "share", "observed", "expected"], *rows]
        )
    else:
        seen, usual = two_numbers(why.observed, why.expected)
        when = f"at {start}" if start == end else f"from {start} to {end}"
        verdict = "." if why.segments else f"; {why.words}."
        click.echo(printable(f"{channel} was {seen} {when}, where about {usual} is usual{verdict}"))
        table = [
            (f"{one.share:.0%}", *two_numbers(one.observed, one.expected), str(one)) for one in why.segments
        ]
        for cells in [("\nShare", "Observed", "Expected", "Segment"), *table] if table else ():
            click.echo(f"{cells[0]:>5}  {cells[1]:>12}  {cells[2]:>12}  {printable(cells[3])}")
