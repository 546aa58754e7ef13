"""Numbers from text: decimal commas, thousands marks, signs, units and state words."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from offbeat.core.arrays import Floats, Ints, runs
from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, listed, located, quoted
from offbeat.io.tables import cells
from offbeat.io.tables.arrow import encoded, from_numpy, matching, sample, take, texts, to_numpy, trimmed
from offbeat.io.tables.table import Column, Table
from offbeat.io.tables.units import is_unit, to_one_unit

_BARE = r"^[-+]?(\d+([.,]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?$"
_FEW_WORDS = 20
_STREAK = 10


def _may_group_by_points(table: Table) -> bool:
    return table.decimal == "," or (table.delimiter in (";", "\t", "|") and not table.decimal)


def _plain_numbers(text: Column, table: Table) -> Floats | None:
    """The column's numbers if every cell is one, and a point cannot be a thousands mark."""
    is_proven = not table.is_decimal_stated and cells.decimal_mark(sample(text, 20)) == "."
    if _may_group_by_points(table) and not is_proven and _any(text, "[.]"):
        return None
    try:
        text[:100].cast(pa.float64())  # a cast that fails is slow, so fail early
        return to_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


class Quantities(NamedTuple):
    values: Floats
    """NaN where a cell has no number."""
    units: Sequence[str] = ("",)
    unit_of_row: Ints | None = None
    """Each row's place in `units`, if any has a unit."""


def to_numbers(table: Table, name: str, notes: list[str], insist: bool = False) -> Floats | None:
    """A text column's numbers, in one unit for each series. None if it is text, unless the user insists."""
    if (found := to_quantities(table, name, notes, insist)) is None:
        return None
    values, units, unit_of_row = found
    if unit_of_row is not None:
        remarks: list[str] = []
        chosen = table.units[name] = np.full(len(values), "", object)
        for rows in table.groups or [np.arange(len(values))]:
            values[rows], chosen[rows] = to_one_unit(values[rows], unit_of_row[rows], units, name, remarks)
        notes += dict.fromkeys(remarks)
    return values


def to_quantities(table: Table, name: str, notes: list[str], insist: bool) -> Quantities | None:
    """The same, with each cell in its own unit."""
    text = trimmed(table.columns[name])
    if (values := _plain_numbers(text, table)) is not None:
        return Quantities(values)
    bare = matching(text, _BARE)
    codes, distinct = encoded(text.filter(from_numpy(~bare)))
    if (
        len(distinct) > 10_000
        and not (insist or bare[:1000].any())
        and not any(cells.sort_of(c) == "number" for c in sample(text))
    ):
        return None
    others = list(map(cells.plain, distinct.to_pylist()))
    if any(cell.lower() in cells.SWITCH for cell in others):
        is_switch = all(cell.lower() in cells.SWITCH or cells.sort_of(cell) == "missing" for cell in others)
        truth = cells.SWITCH if is_switch and matching(text, r"^[01]([.,]0*)?$")[bare].all() else cells.TRUTH
        others = [truth.get(cell.lower(), cell) for cell in others]
    parts = [cells.QUANTITY.fullmatch(cell) for cell in others]
    if not insist:
        parts = _without_codes(parts, others, bool(bare.any()))
    is_quantity = np.array([part is not None for part in parts], bool)
    is_word = ~is_quantity & np.array([cell.lower() not in cells.MISSING for cell in others], bool)
    words = [cell for cell, word in zip(others, is_word, strict=True) if word]
    number_count, word_count = bare.sum() + is_quantity[codes].sum(), is_word[codes].sum()
    is_number = bare.copy()
    is_number[~bare] = is_quantity[codes]
    # A sensor that was down most of the time repeats a few state words, or else worked for a while.
    starts, stops = runs(is_number)
    has_worked = (stops - starts).max(initial=0) >= _STREAK
    is_measured = number_count >= word_count or has_worked or (number_count > 1 and len(words) <= _FEW_WORDS)
    if not number_count and all(map(cells.FAULTS.fullmatch, words)):
        return Quantities(np.full(len(text), np.nan))
    if not number_count or not (is_measured or insist):
        return None

    digits = take(texts(cells.digits(part) if part else "" for part in parts), codes)
    digits = pc.replace_with_mask(text, from_numpy(~bare), digits) if others else text
    found = _with_marks(digits.filter(from_numpy(is_number)), np.flatnonzero(is_number), name, table, notes)
    if found is None:
        return None
    values = np.full(len(text), np.nan)
    values[is_number] = found
    units = [part["currency"] + (part["unit"] or "") if part else "" for part in parts]
    spellings, unit_of_other = np.unique(["", *units], return_inverse=True)
    if len(spellings) > _FEW_WORDS and not insist:  # codes such as 5ab and 7fe
        return None
    unit_of_row = np.zeros(len(values), np.int64)
    unit_of_row[~bare] = unit_of_other[1:][codes]
    if bounds := [cell for cell, part in zip(others, parts, strict=True) if part and part["bound"]]:
        notes.append(f"In {quoted(name)}, took limits such as {quoted(bounds[0])} as the number itself.")
    if word_count:
        where = located(np.flatnonzero(~bare)[is_word[codes]] + 1, "data row")
        notes.append(
            f"In {quoted(name)}, took {counted(word_count, 'cell')} of text as missing: "
            f"{listed(words)} ({where})."
        )
    return Quantities(values, spellings.tolist(), unit_of_row if any(units) else None)


def _without_codes(parts: list[Any], distinct: list[str], has_bare: bool) -> list[Any]:
    """Of the matches of QUANTITY, those that are not codes like `9E`, or messages like `503 error`."""
    lettered = [part for part in parts if part and (part["unit"] or "").isalpha()]
    words = sum(
        not part and cells.sort_of(cell) == "text" for cell, part in zip(distinct, parts, strict=True)
    )
    if has_bare:
        strange = {unit for unit in {part["unit"] for part in lettered} if not is_unit(unit)}
        return [None if part and part["unit"] in strange else part for part in parts]
    # Measurements take many values. Codes are as few as the words beside them, or are a digit and a capital.
    are_short = len(lettered) <= _STREAK and all(re.fullmatch(r"\d[A-Z]", part[0]) for part in lettered)
    is_glued = not any(" " in part[0] for part in lettered)
    if len(lettered) == sum(map(bool, parts)) and (are_short or (is_glued and len(lettered) <= words)):
        return [None] * len(parts)
    return parts


def _with_marks(digits: Column, rows: Ints, name: str, table: Table, notes: list[str]) -> Floats | None:
    """Parse cells of digits, signs, points and commas. None if they are addresses or versions."""
    mark = _decimal_mark(digits, name, table, notes)
    other = "," if mark == "." else "."
    if _any(digits, f"[{other}]") or _any(digits, rf"\{mark}.*\{mark}"):
        valid = rf"^[-+]?(\d*|\d{{1,3}}(\{other}\d{{2,3}})*\{other}\d{{3}})(\{mark}\d*)?([eE].*)?$"
        odd = np.flatnonzero(~matching(digits, valid))
        if len(odd) and 2 * matching(digits, r"\..*\.|,.*,").sum() > len(digits):
            return None
        if len(odd):
            raise InputError(
                f"Column {quoted(name)} has {quoted(digits[odd[0]])} ({located(rows[odd] + 1, 'data row')}) "
                f"among numbers whose decimal mark is {mark!r}; "
                "write them all one way, or leave the column out with --ignore."
            )
        digits = pc.replace_substring(digits, other, "")
        notes.append(f"In {quoted(name)}, read {other!r} as the thousands mark.")
    if mark == ",":
        digits = pc.replace_substring(digits, ",", ".")
        if not table.is_decimal_stated and cells.DECIMAL_COMMAS not in notes:
            notes.append(cells.DECIMAL_COMMAS)
    return to_numpy(digits.cast(pa.float64()))


def _any(text: Column, pattern: str) -> bool:
    if len(pattern) == 3:  # one character, which a plain search finds sooner
        return bool(pc.any(pc.match_substring(text, pattern[1])).as_py())
    return bool(matching(text[:1000], pattern).any() or matching(text, pattern).any())


def _decimal_mark(digits: Column, name: str, table: Table, notes: list[str]) -> str:
    if table.decimal and table.is_decimal_stated:
        return table.decimal
    present = [mark for mark in ".," if _any(digits, f"[{mark}]")]
    if not present:
        return "."
    for mark in (*present, *".,"):
        if _any(digits, cells.PROOF[mark]):
            return mark
    # Every mark has three digits after it, as in 1,234.
    mark = present[0]
    if table.decimal:
        return table.decimal
    if len(present) == 1 and mark == "." and not _may_group_by_points(table):
        return "."
    if len(present) == 1 and mark == "," and table.delimiter == ",":
        return "."
    example = quoted(digits[matching(digits, f"[{mark}]").argmax()])
    if len(present) > 1 or _any(digits, r"^[-+]?0*[1-9]\d*$"):
        raise InputError(
            f"In column {quoted(name)}, the {mark!r} of {example} could mark thousands or decimals; "
            "state the decimal mark with --decimal."
        )
    notes.append(f"In {quoted(name)}, read {example} as a decimal; if it means thousands, give --decimal.")
    return mark
