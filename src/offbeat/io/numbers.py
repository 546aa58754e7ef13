"""Numbers from text: decimal commas, thousands marks, signs, units and state words."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from offbeat.arrays import Floats
from offbeat.errors import InputError
from offbeat.io import cells
from offbeat.io.arrow import encoded, matching, sample
from offbeat.io.table import Column, Table
from offbeat.io.units import to_one_unit
from offbeat.io.wording import counted, listed, quoted

_BARE = r"^[-+]?(\d+([.,]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?$"
_FEW_WORDS = 20


def plain_numbers(text: Column, table: Table) -> Floats | None:
    """The column's numbers if every cell is one, and a point cannot be a thousands mark."""
    if (table.delimiter == ";" or table.decimal == ",") and cells.decimal_mark(sample(text, 20)) != ".":
        return None
    try:
        text[:100].cast(pa.float64())  # a cast that fails is slow, so fail early
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def to_numbers(table: Table, name: str, notes: list[str], insist: bool = False) -> Floats | None:
    """A text column's numbers, NaN where a cell has none. None if it is text, unless the user insists."""
    text = table.columns[name]
    if (values := plain_numbers(text, table)) is not None:
        return values
    text = pc.utf8_trim_whitespace(text)
    bare = matching(text, _BARE)
    codes, others = encoded(text.filter(~bare))
    if len(others) > 10_000 and not insist and not any(cells.sort_of(c) == "number" for c in sample(text)):
        return None
    others = [cells.TRUTH.get(cell.lower(), cell) for cell in map(cells.plain, others)]
    parts = [cells.QUANTITY.fullmatch(cell) for cell in others]
    is_quantity = np.array([part is not None for part in parts], bool)
    is_word = ~is_quantity & np.array([cell.lower() not in cells.MISSING for cell in others], bool)
    words = [cell for cell, word in zip(others, is_word, strict=True) if word]
    number_count, word_count = bare.sum() + is_quantity[codes].sum(), is_word[codes].sum()
    # A sensor that was down most of the time repeats a few state words. Free text does not.
    is_measured = number_count >= word_count or (number_count > 1 and len(words) <= _FEW_WORDS)
    if not number_count or not (is_measured or insist):
        return None

    digits = pa.array([_digits(part) if part else None for part in parts], text.type).take(codes)
    digits = pc.replace_with_mask(text, ~bare, digits) if others else text
    values = _with_marks(digits, name, table, notes)
    if values is None:
        return None
    units = [part["currency"] + (part["unit"] or "") if part else "" for part in parts]
    if any(units):
        distinct, unit_of_other = np.unique(["", *units], return_inverse=True)
        if len(distinct) > _FEW_WORDS and not insist:  # codes such as 5ab and 7fe
            return None
        unit_of_row = np.zeros(len(values), np.int64)
        unit_of_row[~bare] = unit_of_other[1:][codes]
        remarks: list[str] = []
        for rows in table.groups or [np.arange(len(values))]:  # each series has a unit of its own
            values[rows] = to_one_unit(values[rows], unit_of_row[rows], distinct.tolist(), name, remarks)
        notes += dict.fromkeys(remarks)
    if bounds := [cell for cell, part in zip(others, parts, strict=True) if part and part["bound"]]:
        notes.append(f"In {quoted(name)}, took limits such as {quoted(bounds[0])} as the number itself.")
    if word_count:
        notes.append(
            f"In {quoted(name)}, took {counted(word_count, 'cell')} of text as missing: {listed(words)}."
        )
    return values


def _digits(part: re.Match[str]) -> str:
    is_negative = part["open"] or "-" in (part["sign"], part["late_sign"], part["last_sign"])
    return ("-" if is_negative else "") + re.sub(r"[ '\u2019]", "", part["digits"])


def _with_marks(digits: Column, name: str, table: Table, notes: list[str]) -> Floats | None:
    """Parse cells of digits, signs, points and commas. None if they are addresses or versions."""
    mark = _decimal_mark(digits, name, table, notes)
    other = "," if mark == "." else "."
    if _any(digits, f"[{other}]") or _any(digits, rf"\{mark}.*\{mark}"):
        valid = rf"^[-+]?(\d*|\d{{1,3}}(\{other}\d{{2,3}})*\{other}\d{{3}})(\{mark}\d*)?([eE].*)?$"
        odd = digits.filter(~matching(digits, valid)).drop_null()
        if len(odd) and 2 * matching(digits, r"\..*\.|,.*,").sum() > len(digits) - digits.null_count:
            return None
        if len(odd):
            raise InputError(
                f"Column {quoted(name)} has {quoted(odd[0])} among numbers whose decimal mark is {mark!r}; "
                "write them all one way, or leave the column out with --ignore."
            )
        digits = pc.replace_substring(digits, other, "")
        notes.append(f"In {quoted(name)}, read {other!r} as the thousands mark.")
    if mark == ",":
        digits = pc.replace_substring(digits, ",", ".")
        if (note := "Read commas as decimal marks.") not in notes:
            notes.append(note)
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _any(text: Column, pattern: str) -> bool:
    if len(pattern) == 3:  # one character, which a plain search finds sooner
        return bool(pc.any(pc.match_substring(text, pattern[1])).as_py())
    return bool(matching(text[:1000], pattern).any() or matching(text, pattern).any())


def _decimal_mark(digits: Column, name: str, table: Table, notes: list[str]) -> str:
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
    if len(present) == 1 and mark == "." and table.delimiter != ";":
        return "."
    if len(present) == 1 and mark == "," and table.delimiter == ",":
        return "."
    example = quoted(digits.filter(matching(digits, f"[{mark}]"))[0])
    if len(present) > 1 or _any(digits, r"^[-+]?0*[1-9]\d*$"):
        raise InputError(
            f"In column {quoted(name)}, the {mark!r} of {example} could mark thousands or decimals; "
            "export the numbers without thousands marks and with a fixed number of decimals."
        )
    notes.append(
        f"In {quoted(name)}, read {example} as a decimal; if it means thousands, only the scale is off."
    )
    return mark
