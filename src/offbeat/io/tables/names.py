"""What a column's name says about it. A name is only ever half of the evidence: the values must agree."""

import re
import unicodedata
from collections.abc import Iterable

_TIME = re.compile(
    r"(date ?)?time( ?stamps?)?|dates?|ds|ts|t|day|month|year|epoch|unix( ?time)?|period"
    r"|zeit(stempel|punkt)?|datum|uhrzeit|fecha|hora|heure|horodatage|tijd|время|дата|时间|日期|日時"
)
_ELAPSED = re.compile(r"time( ?stamp| ?step)?|elapsed( time)?|time elapsed|ds|ts|t|zeit")
_DATE_WORDS = {"timestamp", "datetime", "date", "datum", "fecha", "at", "created", "updated", "when"}
_TIME_WORDS = _DATE_WORDS | {"time", "ts", "epoch", "zeit"}
_TIME_DETAILS = {"utc", "gmt", "local", "s", "sec", "seconds", "ms", "us", "ns", "millis"}
_CALENDAR = {"year": (1900, 2100), "quarter": (1, 4), "month": (1, 12), "week": (0, 53), "day": (1, 31)}
_CALENDAR |= {
    "dayofyear": (1, 366),
    "dayofweek": (0, 7),
    "weekday": (0, 7),
    "hour": (0, 24),
    "minute": (0, 59),
}
_ID = re.compile(
    r"id|unique id|(time ?)?series|symbol|ticker"
    r"|(series|item|tag|sensor|metric|host|instance|device|station|meter|machine|store|kpi) ?(id|name)?"
)
_LABEL = re.compile(
    r"(is |has )?(labels?|anomal(y|ies|ous)|outlier|attack)( label| flag)?"
    r"|change ?point|event|class|ground truth|y true|normal attack"
)
_REMARK = re.compile(
    r"(comment|note|remark|description|message|annotation|unit|flag|reason|tag|commentaire)s?"
    r"|status|quality|result|kommentar|bemerkung|unnamed"
)
_COUNTER = re.compile(
    r"unnamed \d+|index|idx|i|n|no|nr|id|(row|line|record|sample|seq)( ?(id|no|nr|num(ber)?))?"
)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_time(name: str) -> bool:
    """`Timestamp`, `ds`, `time (UTC)`."""
    return bool(_TIME.fullmatch(" ".join(word for word in words(name) if word not in _TIME_DETAILS)))


def is_elapsed(name: str) -> bool:
    """`Time (s)`, `t`, `elapsed`, `millis`, but not a part of the calendar such as `year`."""
    said = " ".join(word for word in words(name) if word not in _TIME_DETAILS)
    return bool(_ELAPSED.fullmatch(said)) or words(name) == ["millis"]


def is_time_of_day(name: str) -> bool:
    return " ".join(words(name)) in (
        "time",
        "time of day",
        "hhmm",
        "hhmmss",
        "uhrzeit",
        "zeit",
        "hora",
        "heure",
    )


def has_unit(name: str) -> bool:
    """`Time (s)` counts seconds, so it cannot count days."""
    return not (_TIME_DETAILS - {"utc", "gmt", "local"}).isdisjoint(words(name))


def calendar_range(name: str) -> tuple[int, int] | None:
    """The least and most that a column can hold if, like `hour` or `day_of_week`, it is part of a time."""
    return _CALENDAR.get("".join(words(name)))


def mentions_time(name: str) -> bool:
    """`created_at`, and also `response_time`."""
    return is_time(name) or not _TIME_WORDS.isdisjoint(words(name))


def mentions_date(name: str) -> bool:
    return not _DATE_WORDS.isdisjoint(words(name))


def is_id(name: str) -> bool:
    """A usual name for the column that tells the series of a long table apart."""
    return bool(_ID.fullmatch(" ".join(words(name))))


def is_identifier(name: str) -> bool:
    """`id`, `request_id`: not a quantity, even when written in digits. A bare `Id` may be a drain current."""
    return name in ("id", "ID") or (len(words(name)) > 1 and words(name)[-1] == "id")


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(" ".join(words(name))))


def may_be_blank(name: str) -> bool:
    """`comment`, `Notes`, `label`: nothing is amiss if nobody filled it in."""
    is_remark = any(_REMARK.fullmatch(word) for word in words(name))
    return is_remark or is_label(name) or is_id(name) or is_time(name)


def is_counter(name: str) -> bool:
    return name in ("#", "№") or bool(_COUNTER.fullmatch(" ".join(words(name))))


def distinct(header: Iterable[object]) -> tuple[list[str], set[str]]:
    """A different name for each column, and those of the names that had to be made up."""
    spelled = (" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in header)
    given = [unicodedata.normalize("NFC", name.encode(errors="replace").decode()).strip() for name in spelled]
    reserved, copies = set(given), dict.fromkeys(given, 1)
    names: dict[str, bool] = {}
    for position, written in enumerate(given, 1):
        name = stem = written or f"column_{position}"
        while name in names or (name != written and name in reserved):
            copies[written] += 1
            name = f"{stem} ({copies[written]})"
        names[name] = not written
    return list(names), {name for name, made_up in names.items() if made_up}
