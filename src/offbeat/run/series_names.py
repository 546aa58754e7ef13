"""How the series of several files are named, in results and in a model."""

import os
import re
from collections.abc import Container
from pathlib import PurePath

_SUFFIX = re.compile(r"\.[a-z]+(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)


def series_name(path: str, id: str | None) -> str | None:
    """
    >>> series_name("", "web"), series_name("a.csv", None), series_name("a.csv", "web")
    ('web', 'a.csv', 'a.csv:web')
    """
    return id if not path else f"{path}:{id}" if id else path


def stem_parts(path: str) -> tuple[str, ...]:
    """A file's folders and its name, without the suffix, so that another export of it has the same."""
    return PurePath(_SUFFIX.sub("", os.path.abspath(path))).parts[1:]  # noqa: PTH100 (links are not followed)


def id_in_model(path: str, id: str | None, known: Container[str | None]) -> str | None:
    """A model of several files knows each by the end of its path, so that it suits another folder too.

    >>> id_in_model("today/north/pump.csv", None, {"north/pump", "south/pump"})
    'north/pump'
    """
    parts = stem_parts(path) if path else ()
    names = [*(series_name("/".join(parts[start:]), id) for start in range(len(parts))), id]
    return next((name for name in names if name in known), id or names[max(0, len(parts) - 1)])
