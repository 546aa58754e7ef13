"""Exit statuses, and what goes to standard error: errors, notes and progress."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from offbeat.report.escaping import printable

INCIDENTS_FOUND = 1
CANNOT_CHECK = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

MOST_ON_A_TERMINAL = 20
SECONDS_BEFORE_PROGRESS = 0.7


def say_error(message: str) -> None:
    click.echo(f"{click.style('Error:', fg='red', bold=True)} {printable(message)}", err=True)


def say_note(message: str) -> None:
    click.secho(f"Note: {printable(message)}", dim=True, err=True)


def say_notes(notes: Sequence[str]) -> None:
    _say_each(say_note, notes)


def say_errors(errors: Sequence[str]) -> None:
    _say_each(say_error, errors)


def _say_each(say: Callable[[str], None], messages: Sequence[str]) -> None:
    """On a terminal, a flood of them would push the results out of sight."""
    shown = messages[:MOST_ON_A_TERMINAL] if sys.stderr.isatty() else messages
    for message in shown:
        say(message)
    if len(shown) < len(messages):
        say(f"There are {len(messages) - len(shown):,} more; send standard error to a file to see them.")


@contextmanager
def progress_bar(first_step: str) -> Iterator[Callable[[int, int, str], None]]:
    """Give a `progress(done, total, what)`. The bar shows on a terminal, once work proves long."""
    if not sys.stderr.isatty():
        yield lambda done, total, what: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(first_step, total=None)

    def progress(done: int, total: int, what: str) -> None:
        # A single step has no share to show, so it gets a new, pulsing bar.
        nonlocal task
        if total <= 1 and bar.tasks[0].total is not None:
            bar.remove_task(task)
            task = bar.add_task("", total=None)
        bar.update(task, completed=done, total=total if total > 1 else None, description=printable(what))

    delay = threading.Timer(SECONDS_BEFORE_PROGRESS, bar.start)
    delay.start()
    try:
        yield progress
    finally:
        delay.cancel()
        delay.join()
        if bar.live.is_started:
            bar.stop()
