"""Refusing parameters that make no sense, before any training."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from offbeat.core.errors import InputError


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise InputError(f"`{name}` must be one of {', '.join(map(str, choices))}, not {value!r}.")


def require_whole(name: str, value: Any, least: int, most: int = 10**9) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}.")


def require_number(name: str, value: Any, least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"`{name}` must be a number from {least:g} to {most:g}, not {value!r}.")
