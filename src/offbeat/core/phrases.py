"""Pieces of notes and error messages."""

from collections.abc import Iterable
from typing import Any


def quoted(text: object) -> str:
    """A user's text, shortened, with control characters made visible."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Iterable[object], most: int = 5) -> str:
    texts = list(texts)
    shown = ", ".join(map(quoted, texts[:most]))
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def located(numbers: Any, noun: str) -> str:
    """`line 7`, or `lines 7, 9, 12 and 40 more`."""
    shown = ", ".join(map(str, numbers[:3]))
    return f"{noun}{'s' * (len(numbers) > 1)} {shown}" + f" and {len(numbers) - 3:,} more" * (
        len(numbers) > 3
    )
