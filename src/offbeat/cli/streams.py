"""Exit statuses, and the lines that go to standard error."""

import re

import click

INCIDENTS_FOUND = 1
CANNOT_CHECK = 2

# Control characters drive a terminal, and the bidirectional ones reorder the rest of a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say_error(message: str) -> None:
    click.echo(f"{click.style('Error:', fg='red', bold=True)} {printable(message)}", err=True)


def say_note(message: str) -> None:
    click.secho(f"Note: {printable(message)}", dim=True, err=True)
