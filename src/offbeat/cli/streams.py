"""Exit statuses, and what goes to standard error: errors, notes and progress."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from offbeat.core import progress
from offbeat.core.escaping import printable

INCIDENTS_FOUND = 1
CANNOT_CHECK = 2
INTERRUPTED = 130
PIPE_CLOSED = 141
interrupted = threading.Event()
"""Set by Ctrl-C, whatever then becomes of its exception."""

MOST_ON_A_TERMINAL = 20
_STRAY_SHARE = 0.01
"""Up to this share of rows without a time pass for stray lines, such as a logger's messages."""


def are_too_many(unread: int, rows: int) -> bool:
    """Whether so many unread rows call for the status CANNOT_CHECK."""
    return unread > max(1, _STRAY_SHARE * rows)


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
def progress_bar(first_step: str) -> Iterator[progress.Listener]:
    """Give a `progress(done, total, what)`. The bar shows on a terminal, once work proves long."""
    if not sys.stderr.isatty():
        yield lambda done, total, what: None
        return
    with progress.bar(first_step) as move:
        yield lambda done, total, what: move(done, total, printable(what))
