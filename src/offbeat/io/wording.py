"""Pieces of notes and error messages."""

from collections.abc import Iterable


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
