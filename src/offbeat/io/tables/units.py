"""Columns whose cells carry units, as dashboards export them: 990 ms, 1.20 s."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.errors import InputError
from offbeat.core.phrases import listed, quoted

_MULTIPLES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "G": 1e9, "Bil": 1e9, "T": 1e12, "Tri": 1e12}
_MULTIPLES |= {f"{prefix}i": 1024.0**power for power, prefix in enumerate("KMGT", 1)}
_DATA = re.compile(
    r"(?i:(?P<prefix>[kmgtp]?)(?P<binary>i?))(?P<of>(?i:bytes?|bits?|b|o))(?P<rate>ps|/s|/sec)?"
)
# To pint, capitals would make these siemens.
_PINT_SPELLINGS = {"μs": "us", "S": "s", "SEC": "s", "MS": "ms", "US": "us", "NS": "ns"}


def to_one_unit(
    values: Floats, unit_of_row: Ints, units: Sequence[str], name: str, notes: list[str]
) -> tuple[Floats, str]:
    """The values in the column's most frequent unit, and that unit. `units[0]` is the empty one."""
    counts = np.bincount(unit_of_row[np.isfinite(values)], minlength=len(units))
    if not np.nan_to_num(values[unit_of_row == 0]).any():  # a bare zero is zero in any unit
        counts[0] = 0
    used = {units[code]: code for code in np.flatnonzero(counts).tolist()}
    target = units[int(counts.argmax())]
    if not any(used):
        return values, ""
    if len(used) == 1:
        notes.append(f"Read values of {quoted(name)} in {quoted(target)}.")
        return values, target
    # "1.2 K req/s" beside "950 req/s", and "1.2 K" beside "950".
    base = "" if used.keys() <= _MULTIPLES.keys() else min(used, key=len)
    factors = [
        _MULTIPLES.get(unit.removesuffix(base).strip()) if unit.endswith(base) else None for unit in used
    ]
    is_count = not base or all(" " in unit for unit in used if unit != base)
    if None not in factors and is_count:
        for code, factor in zip(used.values(), factors, strict=True):
            values[unit_of_row == code] *= factor or 1
        notes.append(f"In {quoted(name)}, multiplied out {listed(unit for unit in used if unit != base)}.")
        return values, base
    for unit, code in used.items():
        rows = unit_of_row == code
        converted = _convert(values[rows], unit, target) if "" not in used else None
        if converted is None:
            raise InputError(
                f"Column {quoted(name)} mixes units that cannot be converted "
                f"({listed(unit or 'no unit' for unit in used)}); "
                "export unformatted values, or leave the column out with --ignore."
            )
        values[rows] = converted
    notes.append(
        f"Converted {quoted(name)} to {quoted(target)} from {listed(u for u in used if u != target)}."
    )
    return values, target


def in_unit(values: Floats, unit: str, target: str) -> Floats | None:
    """Later values in the unit of earlier ones, if that is possible. Bare ones are taken to be in it."""
    if unit == target or (not unit and takes_bare(target)) or (unit, target) == ("%", ""):
        return values
    (ours, base), (theirs, other) = _multiple(target), _multiple(unit)
    if unit and base == other:
        return values * (theirs / ours)
    return _convert(values, unit, target) if unit and target else None


def takes_bare(unit: str) -> bool:
    """After `1.2 K`, a bare 950 could be kelvins or under a thousand."""
    return not unit or unit not in _MULTIPLES


def _multiple(unit: str) -> tuple[float, str]:
    first, _, rest = unit.partition(" ")
    return (_MULTIPLES[first], rest) if first in _MULTIPLES else (1.0, unit)


def is_unit(text: str) -> bool:
    return text in _MULTIPLES or _convert(np.ones(1), text, text) is not None


def _data_size(unit: str) -> tuple[float, str, bool] | None:
    """Its size in bits; what it counts: `bits`, `bytes`, or `b` for either; and whether it is a rate.

    People write m for mega here, where pint would read `mb` as a millibarn.
    """
    if not (found := _DATA.fullmatch(unit)):
        return None
    size = (1024.0 if found["binary"] else 1000.0) ** " kmgtp".index(found["prefix"].lower() or " ")
    is_byte = found["of"] in ("B", "o") or found["of"].lower().startswith("byte")
    meaning = "bytes" if is_byte else "b" if found["of"] == "b" and found["rate"] != "ps" else "bits"
    return size * (8 if is_byte else 1), meaning, bool(found["rate"])


def _convert(values: Floats, unit: str, target: str) -> Floats | None:
    theirs, ours = _data_size(unit), _data_size(target)
    if theirs and ours:
        is_clear = theirs[2] == ours[2] and {theirs[1], ours[1]} != {"b", "bytes"}  # `kb` is written for both
        return values * (theirs[0] / ours[0]) if is_clear else None
    if theirs or ours:
        return None
    from pint import PintError

    try:
        return _registry().Quantity(values, _for_pint(unit)).m_as(_for_pint(target))
    except (PintError, ValueError, TypeError, AssertionError):  # its parser raises all of these
        return None


def _for_pint(unit: str) -> str:
    return _PINT_SPELLINGS.get(unit, unit).replace("2", "**2").replace("3", "**3")


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()
