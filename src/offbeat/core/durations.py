"""Lengths of time, as users type them and as they read them."""

import re

_UNITS = [("d", 86_400), ("h", 3600), ("min", 60), ("s", 1)]
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600}
_SECONDS |= {"hour": 3600, "d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800, "y": 365 * 86_400}
_PART = rf"(\d{{1,9}}(?:\.\d+)?)\s*({'|'.join(_SECONDS)})s?(?![a-z])\s*"


def parse(text: str) -> float | None:
    """The seconds, or None for text that is no duration. Every part needs its unit.

    >>> parse("1h30m"), parse("2 days"), parse("250ms"), parse("15")
    (5400.0, 172800.0, 0.25, None)
    """
    if not re.fullmatch(f"(?:{_PART})+", text := text.strip()):
        return None
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_PART, text))


def in_words(seconds: float) -> str:
    """In at most two units.

    >>> in_words(5400), in_words(90_061), in_words(0.25)
    ('1 h 30 min', '1 d 1 h', '250 ms')
    """
    if seconds < 60:
        return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
    first = next(index for index, (_, size) in enumerate(_UNITS) if seconds >= size)
    (large, large_size), (small, small_size) = _UNITS[first : first + 2]
    whole, rest = divmod(round(seconds / small_size), large_size // small_size)
    return f"{whole:,} {large}" + (f" {rest} {small}" if rest else "")
