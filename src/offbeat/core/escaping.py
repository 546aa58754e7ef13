"""Users' text stays text, in a terminal, a spreadsheet or a plot."""

import re

# Control characters drive a terminal, and the bidirectional ones reorder the rest of a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# With a scheme, whose slashes `Path` may have joined; with a password; or with a port and parameters.
ADDRESS = re.compile(
    r"(?i)[a-z][a-z0-9+.-]*://|https?:/|[^\s/:'\"(]*:[^\s/\\]+@[\w.-]+(:\d+|/)|[\w.-]+:\d+\S*\?\w+="
)
_FORMULA = re.compile(r"\s*[=+\-@]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;"})


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def without_addresses(text: str) -> str:
    """For a message that repeats what the user typed. An address may hold a password or a key."""
    return re.sub(r"[^\s'\"(]+", lambda word: "[address]" if ADDRESS.match(word[0]) else word[0], text)


def for_spreadsheet(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula, or read as a signed number."""
    return "'" + printable(text) if _FORMULA.match(text) else printable(text)


def for_plotly(text: str) -> str:
    """Plotly reads some HTML tags in its labels, and TeX between dollar signs."""
    return printable(text).translate(_ENTITIES)
