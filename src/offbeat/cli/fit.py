"""`offbeat fit`: learn what is normal, and save it."""

import sys
from typing import Any

import click

from offbeat.cli import options as shared
from offbeat.cli.outputs import require_own_model
from offbeat.cli.streams import CANNOT_CHECK, progress_bar, say_errors, say_notes
from offbeat.core.escaping import printable
from offbeat.core.files import require_safe_output


@click.command("fit", short_help="Learn what is normal, and save a model.")
@click.argument("names", metavar="INPUT...", nargs=-1)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The file to write, such as cpu.model.")
@shared.reading_options
@shared.log_options
@shared.prometheus_options
@shared.range_options
@shared.detector_options
@shared.occasion_options
@shared.jobs_option
def command(names: tuple[str, ...], output: str, **options: Any) -> None:
    """Learn what is normal from a history, for `detect --model` and `watch`.

    The inputs are those of `detect`. Each series is learnt by itself, and all go into one file.
    The exit status is 2 if some could not be learnt.
    """
    with progress_bar("Learning") as progress:
        from offbeat.io.files.inputs import find_inputs
        from offbeat.run import fitting

        data = shared.take_prometheus(options, has_files=bool(names)) or names
        require_own_model(output)
        require_safe_output(output, [*find_inputs(data).paths, *filter(None, [options["planned"]])])
        reading = shared.take_reading(options)
        model = fitting.fit(data, progress=progress, **options, **reading)
        model.save(output)
    say_notes(model.notes)
    click.echo(printable(f"Wrote {output}. {model!r}."))
    if model.unfitted:
        say_errors([f"Could not learn {name}: {why}" for name, why in model.unfitted.items()])
        sys.exit(CANNOT_CHECK)
