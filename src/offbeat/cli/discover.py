"""`offbeat discover`: have a language model write a detector for your data."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offbeat.cli.options import (
    Command,
    mix_option,
    reading_options,
    seed_option,
    split_spec,
    take_reading,
    together,
)
from offbeat.cli.streams import progress_bar, say_note, say_notes
from offbeat.core.errors import InputError
from offbeat.core.escaping import printable
from offbeat.core.files import expanded
from offbeat.report import search as views

if TYPE_CHECKING:
    from offbeat.research.discover.ledger import Try
    from offbeat.research.discover.search import Search

DEFAULT_FOLDER = "offbeat-search"


def _number(name: str, default: float | None, least: float, help: str) -> Callable[[Command], Command]:
    kind = click.FloatRange(min=least) if isinstance(least, float) else click.IntRange(min=least)
    return click.option(name, type=kind, default=default, show_default=True, metavar="N", help=help)


def _folder(_context: click.Context, _option: click.Parameter, name: str | None) -> Path:
    return expanded(name or ("." if Path("ledger.jsonl").is_file() else DEFAULT_FOLDER))


_folder_option = click.option(
    "--dir",
    "folder",
    metavar="FOLDER",
    callback=_folder,
    help=f"The search's folder.  [default: this one if it holds a search, else {DEFAULT_FOLDER}]",
)


_setup_options = together(
    click.option(
        "--improve", is_flag=True, help="Start from the default detector's scores, and try to beat them."
    ),
    click.option(
        "--labels", metavar="COL", help="With --improve: a column that is 1 in your real incidents."
    ),
    click.option(
        "--incidents", metavar="FILE", help="With --improve: a table of their start, end and series."
    ),
    click.option("--normal-until", metavar="TIME|ROWS", help="Use only the data before this."),
    _number("--max-rows", 100_000, 192, "Use only the last N training rows of each series."),
    _number("--injections", None, 1, "Injections of each series.  [default: enough for 8 cases]"),
    mix_option,
    seed_option,
    _number("--seconds", 60, 0.1, "A program's time limit, for one injection of all series."),
    _number("--gigabytes", 4, 0.25, "A program's memory limit."),
    reading_options,
)


@click.group("discover")
def command() -> None:
    """Have a language model write a detector for your data.

    Programs run confined, and are scored on synthetic anomalies, so no labels are needed. The best is kept
    as found.py, for --detector. With --improve, programs build on the default detector's scores.
    """


@command.command("run")
@click.argument("names", metavar="[INPUT...]", nargs=-1)
@_folder_option
@click.option("--model", required=True, metavar="NAME", help="The model's name at its server.")
@click.option(
    "--api",
    type=click.Choice(["openai", "anthropic"]),
    help="[default: anthropic for a claude model with no --base-url, else openai]",
)
@click.option("--base-url", metavar="URL", help="Another server, such as http://localhost:8080/v1.")
@_number("--tries", 50, 1, "Stop when the search has this many tries.")
@_number("--minutes", 60, 0.001, "Stop when it has taken this long.")
@_number("--tokens", 2_000_000, 1, "Stop when it has used this many tokens, in and out.")
@_number("--context", 64_000, 1500, "Tokens for one prompt and its reply; older tries are trimmed to fit.")
@_number("--reply-tokens", 16_000, 1, "The longest reply, up to a third of the context.")
@_setup_options
def run(
    names: tuple[str, ...], folder: Path, model: str, api: str | None, base_url: str | None, **options: Any
) -> None:
    """Let a model search, then rank its best program.

    The key comes from OPENAI_API_KEY or ANTHROPIC_API_KEY. The model sees programs, scores and the sizes of
    your series, never their values. The same command resumes a search, and then needs no INPUT.
    """
    from offbeat.research.discover import loop, models

    budget = loop.Budget(**{name: options.pop(name) for name in loop.Budget.__annotations__})
    writer = models.connect(model, api, base_url)
    search = _open(names, folder, options)
    click.secho(views.TRIES_HEADING, bold=True)

    def show(one: "Try") -> None:
        colour = "green" if one.number and one.number == search.best.number else None
        click.secho(views.try_row(one, search.tries), fg=colour, dim=bool(one.error))

    for one in search.tries:
        show(one)
    spent = loop.run(search, writer, budget, show, say_note)
    say_note(f"The budget of --{spent} is spent; raise it to go on.")
    click.echo()
    _report(search, ())


@command.command("init")
@click.argument("names", metavar="INPUT...", nargs=-1, required=True)
@_folder_option
@click.option("--shinka", is_flag=True, help="Also make the folder a task for ShinkaEvolve.")
@_setup_options
def init(names: tuple[str, ...], folder: Path, shinka: bool, **options: Any) -> None:
    """Make a folder for a coding agent or a person to search in."""
    from offbeat.research.discover.search import BRIEF, require_room
    from offbeat.research.discover.shinka import CONFIG, export

    require_room(folder)
    search = _open(names, folder, options)
    place = printable(shlex.quote(str(folder)))
    click.echo(
        f"Made {place} from {search.ledger.setup['series']:,} series. The seed has {search.best.outcome}."
    )
    if shinka:
        export(search)
        click.echo(
            f"Next: shinka_run --task-dir {place} --config-fname {CONFIG} --results_dir {place}/shinka "
            "--num_generations 100 --set 'evo.llm_models=[\"MODEL\"]'"
        )
    else:
        click.echo(
            f"Next: start a coding agent in {place} and tell it to follow {BRIEF}, or follow it yourself."
        )


@command.command("eval")
@_folder_option
@click.option("--program", metavar="FILE.py", help="The program to try.  [default: the folder's program.py]")
@click.option("--message", is_flag=True, help="Also show an error's message, which may quote your data.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print.")
def evaluate(folder: Path, program: str | None, message: bool, form: str) -> None:
    """Score the program, and record the try.

    A program that fails is a try like any other, so the exit status is 0.
    """
    from offbeat.core.sandbox import read_program
    from offbeat.research.discover.ledger import Try
    from offbeat.research.discover.search import PROGRAM, Search

    search = Search(folder)
    one, said = search.evaluate(Try(read_program(program or folder / PROGRAM)))
    best = search.best
    if form == "json":
        fields = {
            name: getattr(one, name) for name in ("number", "score", "error", "line", "outcome", "seconds")
        }
        click.echo(json.dumps(fields | {"best_number": best.number, "best_score": best.score}))
    else:
        click.echo(views.try_sentence(one, best))
    if message and said:
        say_note(said)


@command.command("report")
@_folder_option
@click.option("--against", metavar="NAME", multiple=True, help="One more detector to rank: 'NAME KEY=VALUE'.")
def report(folder: Path, against: tuple[str, ...]) -> None:
    """Rank the best program against the built-in detectors.

    They are scored on a second injection, which the search has not seen. After --improve, the program meets
    the default on later rows, and is recommended only if it wins there.
    """
    from offbeat.research.discover.search import Search

    _report(Search(folder), against)


def _open(names: tuple[str, ...], folder: Path, options: dict[str, Any]) -> "Search":
    """Make the search, or open the one that these inputs made."""
    from offbeat.research.discover.search import Search
    from offbeat.research.discover.starting import start

    if not names:
        source = click.get_current_context().get_parameter_source
        for name in options:
            if source(name) is click.core.ParameterSource.COMMANDLINE:
                raise InputError(
                    f"--{name.replace('_', '-')} is fixed when a search starts; give it with INPUT."
                )
        return Search(folder)
    with progress_bar("Reading") as progress:
        reading = take_reading(options)
        search, notes = start(folder, names, reading, progress, **options)
    say_notes(notes)
    return search


def _report(search: "Search", against: tuple[str, ...]) -> None:
    from offbeat.detectors import detector
    from offbeat.research.discover import final
    from offbeat.research.discover.search import FOUND, PLOT

    specs = {spec: split_spec(spec, {}) for spec in against}
    others = {spec: detector(name, **parameters) for spec, (name, parameters) in specs.items()}
    with progress_bar("Scoring") as progress:
        result = final.report(search, others, progress)
    say_notes(result.notes)
    unseen = "rows" if search.improves else "anomalies"
    click.echo(f"{FOUND} is try {search.best.number}, with {search.best.outcome}. On unseen {unseen}:\n")
    heading, *rows = views.ranking(result.standings)
    click.secho(heading, bold=True)
    click.echo("\n".join(rows))
    click.echo(f"\n{printable(result.verdict)}")
    found = shlex.quote(str(search.folder / FOUND))
    use = f" To use the program: --detector {found}" * result.is_offered
    say_note(f"The progress is drawn in {search.folder / PLOT}.{use}")
