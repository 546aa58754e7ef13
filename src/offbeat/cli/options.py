"""Callbacks that turn options' text into values."""

import ast
import csv
from typing import Any

import click

from offbeat.errors import InputError


def column_names(
    _context: click.Context, _option: click.Parameter, lists: tuple[str, ...]
) -> list[str] | None:
    """Split at commas. A name that holds one is quoted as in CSV."""
    rows = csv.reader("\n".join(lists).splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()] or None


def parameters(
    _context: click.Context, _option: click.Parameter, settings: tuple[str, ...]
) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is a number, true, false, none or a list if it reads as one, and else text."""
    values = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not key or not equals:
            raise InputError(f"--set takes KEY=VALUE, such as window=50, not {setting!r}.")
        try:
            values[key] = ast.literal_eval(
                text.title() if text.lower() in ("true", "false", "none") else text
            )
        except (ValueError, SyntaxError, TypeError):
            values[key] = text
    return values
