"""Secrets come from the environment, and are kept out of messages."""

import os
import re
from collections.abc import Iterable

from offbeat.core.errors import InputError


def from_environment(text: str, secrets: list[str] | None = None) -> str:
    """With each ${NAME} replaced by that variable. The values are added to `secrets`."""

    def value(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1], "").strip()):
            raise InputError(f"The environment variable {match[1]} is not set; set it, or do not name it.")
        if secrets is not None:
            secrets.append(found)
        return found

    return re.sub(r"\$\{(\w+)\}", value, text)


def hidden(text: str, secrets: Iterable[str]) -> str:
    """A server or a proxy may quote the request back.

    >>> hidden("bad token abc", ["abc"])
    'bad token ***'
    """
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return text
