"""A first look at single cells: enough to tell where a table starts and what its columns hold."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

# How month names begin in English, German, French, Spanish, Italian, Dutch and Portuguese.
MONTHS = (
    "jan|jän|ene|gen", "feb|f[eé]v", "mar|mär|mrz|maa|mrt", "apr|a[vb]r", "ma[yig]|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|ao[uû]|ago", "sep|set", "o[ckut]t", "nov", "d[eéi]c|dez",
)  # fmt: skip
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,7}}\.?"
_MONTH_AND_TWO_DIGITS = r"(jan|feb|m[aä]r|mrz|apr|ma[yi]|ju[nl]|aug|sept?|o[ck]t|nov|de[cz])[-' ](\d\d)$"
_DATE = re.compile(
    r"(?:[a-z]{3,9}\.?,? |\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.? ?m\.?)?,? )?(?:"
    r"\d{4}([-/.]) ?\d\d?\1 ?\d\d?|\d\d?([-/.]) ?\d\d?\2 ?(?:\d{4}|\d\d)|\d{4}[-/]\d\d|\d\d?/\d{4}"
    r"|\d{4}[- ]?Q[1-4]|Q[1-4][- ]\d{4}|\d{4}-?W\d\d(?:-?[1-7])?|\d{4}M\d\d"
    rf"|{_MONTH_AND_TWO_DIGITS}"
    rf"|\d{{4}}年\d\d?月\d\d?日|\d{{8}}(?=[T ]\d\d)"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/, ]*\d{{2,4}}"
    rf"|{_MONTH}[-/ ]+(?:\d\d?(?:st|nd|rd|th)?[-/, ]+(?:\d{{4}}|\d\d(?!:))|\d{{4}})|\d{{4}}[- ]{_MONTH}"
    rf"|{_MONTH} +\d\d? \d\d:\d\d:\d\d (?:[a-z]{{3,5}} )?\d{{4}}"
    r")(?:$|[T ,_:]+(?:(?:at|um|[-@à]) )?\d)",
    re.IGNORECASE,
)
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_CLOCK = re.compile(
    r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.? ?m\.?)?( ?(z|utc|uhr|[-+]\d\d:?\d\d|- \d\d?:\d\d))?"
    r"|[012]?\d\.[0-5]\d\.[0-5]\d|[01]?\d ?[ap]\.? ?m\.?",
    re.IGNORECASE,
)
QUANTITY = re.compile(
    r"(?P<bound>[<>≤≥~]=? ?)?(?P<open>\()?(?P<sign>[-+]?) ?(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?)"  # noqa: RUF001
    r"(?P<last_sign>-$)? ?"
    r"(?P<unit>(?:[KMG] )?(?:[^\W\d]|[%‰°$€£¥₹/]){1,10}(?:[23](?:/[a-z]+)?)?)?(?(open)\))",
)
MISSING = {"", "-", "--", "—", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"}
MISSING |= {"inf", "+inf", "-inf", "infinity", "-infinity"}
FAULTS = re.compile(
    r"#(n/?[av]|div/0|value|wert|ref|num|name)[!?]?|bad( input)?|i/o timeout|no (data|sample)|pt created"
    r"|shutdown|comm fail|scan off|intf shut|calc failed|not connect(ed)?|(under|over) range|invalid data",
    re.IGNORECASE,
)
"""What spreadsheets and historians write in place of a number."""
TRUTH = dict.fromkeys(["true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"], "1")
TRUTH |= dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], "0")
SWITCH = TRUTH | {"yes": "1", "no": "0", "on": "1", "off": "0"}
"""Truth values, if a column holds nothing else. Among measurements, `Off` is a state word."""
DECIMAL_COMMAS = "Read commas as decimal marks."

# Spellings that only one decimal mark explains. Three digits after a lone mark prove nothing.
PROOF = {
    mark: rf"^[-+]?(\d*\{mark}(\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)|(0?|\d{{4,}})\{mark}\d+"
    rf"|\d+(\{other}\d{{2,3}})+\{mark}\d+|\d+(\{other}\d{{2,3}})+\{other}\d{{3}})$"
    for mark, other in (".,", ",.")
}


def plain(cell: str) -> str:
    """The cell without full-width digits, no-break spaces and typographic minus signs."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2013", "-")
        cell = re.sub(r"\d", lambda digit: str(int(digit[0])), cell)
    return cell.strip()


def digits(part: re.Match[str]) -> str:
    """The signed number in a match of QUANTITY."""
    is_negative = part["open"] or "-" in (part["sign"], part["late_sign"], part["last_sign"])
    return ("-" if is_negative else "") + re.sub(r"[ '\u2019]", "", part["digits"])


def is_date(cell: str) -> bool:
    return bool(_DATE.match(plain(cell)))


def lacks_year(cells: Iterable[str]) -> bool:
    """Whether distinct cells such as `Mar-12`, in order of appearance, are days and not months."""
    found = [
        match.groups() for cell in cells if (match := re.match(_MONTH_AND_TWO_DIGITS, cell.strip(), re.I))
    ]
    same_month = sum(one[0] == other[0] for one, other in pairwise(found))
    return bool(found) and 2 * same_month >= len(found) - 1 and max(int(day) for _, day in found) <= 31


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(plain(cell)))


def sort_of(cell: str) -> str:
    """`missing`, `date`, `number` or `text`."""
    cell = plain(cell)
    if cell.lower() in MISSING or FAULTS.fullmatch(cell):
        return "missing"
    if _PLAIN_NUMBER.fullmatch(cell):
        return "number"
    if _DATE.match(cell):
        return "date"
    if cell.startswith("1/"):  # a unit
        return "text"
    return "number" if QUANTITY.fullmatch(cell) or cell.lower() in TRUTH or _CLOCK.fullmatch(cell) else "text"


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one decimal mark that these cells prove, if any."""
    text = "\n".join(cell.strip() for cell in cells)
    proven = [mark for mark, proof in PROOF.items() if mark in text and re.search(proof, text, re.MULTILINE)]
    return proven[0] if len(proven) == 1 else None
