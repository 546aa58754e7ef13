"""`offbeat inject`: add labelled synthetic anomalies to a table."""

import io
import re
import sys
from collections import Counter
from contextlib import ExitStack
from typing import Any

import click

from offbeat.cli.options import column_names, mix_option, reading_options, seed_option, take_reading
from offbeat.cli.outputs import require_own_csv
from offbeat.cli.streams import progress_bar, say_notes
from offbeat.core.errors import InputError
from offbeat.core.escaping import printable
from offbeat.core.files import atomic_text, require_safe_outputs


@click.command("inject")
@click.argument("source", metavar="INPUT")
@click.option("-o", "--out", required=True, metavar="FILE.csv", help="Where to write, or - for stdout.")
@click.option("--key", metavar="FILE.csv", help="Also write each anomaly's type, rows and channels.")
@seed_option
@mix_option
@click.option(
    "--types",
    metavar="A,B",
    multiple=True,
    callback=column_names,
    help="Draw only from these: mean, platform, trend, variance, extremum, amplitude, discord, warp, phase, "
    "flatline, scramble.",
)
@click.option("--fraction", type=float, metavar="F", help="The share of rows to label.  [default: the mix's]")
@click.option("--normal-until", metavar="TIME|ROWS", help="Leave the data before this untouched.")
@reading_options
def command(source: str, out: str, key: str | None, **options: Any) -> None:
    """Add labelled synthetic anomalies to your data.

    The output has the input's columns and rows, and a last column, Label, that is 1 on an anomaly.
    """
    outputs = {"--out": None if out == "-" else out, "--key": key}
    require_safe_outputs(outputs, [source])
    for path in filter(None, outputs.values()):
        if not path.lower().endswith(".csv") and not path.startswith("/dev/"):
            raise InputError(
                f"The output is plain CSV, so it cannot be {path}; give a name that ends in .csv."
            )
    with progress_bar("Injecting anomalies"):
        from offbeat.research import inject

        reading = take_reading(options)
        injected = inject.into_table(source, reading, **options)
        for option, frame in ("--out", injected.table), ("--key", injected.key):
            if name := outputs[option]:
                inject.write_csv(frame[:0], header := io.StringIO(), ())
                require_own_csv(option, name, re.escape(header.getvalue().strip("\n")))
        with ExitStack() as files:  # a table must not be left with another run's key
            table = sys.stdout if out == "-" else files.enter_context(atomic_text(out))
            inject.write_csv(injected.table, table, injected.ids, table.isatty())
            if key:
                inject.write_csv(injected.key, files.enter_context(atomic_text(key)), inject.KEY_NAMES)
    say_notes(injected.notes)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(injected.key["type"]).most_common())
    labelled = f"{injected.table[inject.LABEL].sum():,} of {len(injected.table):,} rows are labelled"
    click.echo(
        f"Injected {len(injected.key):,} anomalies ({kinds}); {labelled} in {printable(out)}.", err=True
    )
