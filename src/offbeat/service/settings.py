"""What to watch, from the command's options and a TOML file."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any

from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.files import expanded
from offbeat.core.phrases import quoted
from offbeat.engine.options import Options
from offbeat.engine.rows.occasions import Occasions
from offbeat.io.feed.batches import MOST_SERIES
from offbeat.io.prometheus import Server, milliseconds
from offbeat.io.times.zones import find_zone


@dataclass(frozen=True)
class Job:
    """One query or feed. The fields are the command's options, and the keys of a [[query]]."""

    name: str = ""
    prometheus: str | None = field(default=None, repr=False)
    query: str | None = None
    http_header: tuple[str, ...] = field(default=(), repr=False)
    step: str | None = None
    history: str = "14d"
    since: str | None = None
    lag: str | None = None
    retire: str | None = None
    max_series: int = MOST_SERIES
    timezone: str | None = None
    model: str | None = None
    detector: str | None = None
    sensitivity: str = "normal"
    direction: str = "both"
    min_duration: str | None = None
    min_change: str | None = None
    holidays: str | None = None
    planned: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    jobs: list[Job]
    state: str | None = None
    listen: str | None = None
    alertmanager: tuple[str, ...] = field(default=(), repr=False)
    notify: tuple[str, ...] = field(default=(), repr=False)

    def state_of(self, job: Job) -> str | None:
        return self.state and (f"{self.state}.{job.name}" if job.name else self.state)

    @property
    def outbox(self) -> str | None:
        """No query's name has a dot, so this is no query's state."""
        return f"{self.state}.alerts.pending" if self.state and (self.alertmanager or self.notify) else None


_SHARED = [one.name for one in fields(Settings)][1:]
_OWN = [one.name for one in fields(Job)]
_LISTS = "http_header", "alertmanager", "notify"
_PATHS = "state", "model", "planned"


def from_options(given: Mapping[str, Any], config: str | None) -> Settings:
    """`given` are the options that the user set. They take the place of the file's top keys."""
    for key, value in given.items():
        _check(key, value)
    top, tables = _read(config) if config else ({}, [{}])
    top |= given
    jobs = [Job(**{key: top[key] for key in _OWN if key in top} | _merged(top, table)) for table in tables]
    for job in jobs if config else ():
        if not job.prometheus:
            raise InputError(f"{config}: the query {quoted(job.name)} lacks the key 'prometheus'; add it.")
    return Settings(jobs, **{key: top[key] for key in _SHARED if key in top})


def _merged(top: Mapping[str, Any], table: dict[str, Any]) -> dict[str, Any]:
    return table | {"labels": top.get("labels", {}) | table.get("labels", {})}


def _read(path: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    try:
        top = tomllib.loads(expanded(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    queries, tables = top.pop("query", None), list[dict[str, Any]]()
    if not (isinstance(queries, list) and queries and all(isinstance(one, dict) for one in queries)):
        raise InputError(f"{path}: the key 'query' must be tables; start each with a line [[query]].")
    top = _table(top, _SHARED + [key for key in _OWN if key not in ("name", "query")], path, path)
    for number, query in enumerate(queries, 1):
        where = f"{path}, [[query]] {quoted(query['name']) if 'name' in query else number}"
        table = _table(query, _OWN, where, path)
        for key in "name", "query":
            if not table.get(key):
                raise InputError(f"{where}: the key '{key}' is missing; add it.")
        if any(table["name"].casefold() == other["name"].casefold() for other in tables):
            raise InputError(f"{where}: the key 'name' is that of an earlier query; give each its own.")
        tables.append(table)
    return top, tables


def _table(table: dict[str, Any], known: list[str], where: str, path: str) -> dict[str, Any]:
    found = {}
    for written, value in table.items():
        if (key := written.replace("-", "_")) not in known:
            near = difflib.get_close_matches(key, known, 1)
            advice = f"did you mean '{near[0]}'?" if near else f"choose from {', '.join(known)}."
            if key in _SHARED:
                advice = "it holds for all queries, so put it above the first."
            raise InputError(f"{where}: there is no key {quoted(written)} here; {advice}")
        with _blaming(f"{where}, key {quoted(written)}"):
            value = _typed(key, value)
            found[key] = str(expanded(path).parent / expanded(value)) if key in _PATHS else value
            _check(key, found[key])
    return found


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except OffbeatError as error:
        raise InputError(f"{where}: {error}") from None


def _typed(key: str, value: Any) -> Any:
    if key in _LISTS:
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise InputError("Give a text in quotes, or a list of them.")
        return tuple(texts)
    if key == "labels":
        if not isinstance(value, dict) or not all(isinstance(text, str) for text in value.values()):
            raise InputError('Give a table of texts, such as { team = "web" }.')
        return value
    if key == "max_series":
        if type(value) is not int or value < 1:
            raise InputError("Give a whole number from 1 up.")
        return value
    if type(value) not in (str, int, float):
        raise InputError("Give a text in quotes.")
    return str(value)


def _check(key: str, value: Any) -> None:
    """By the code that will use it, so that a slip is refused before any query runs."""
    if key in ("step", "history", "since", "retire") or (key == "lag" and not re.fullmatch("0s?", value)):
        milliseconds(value, f"--{key}")
    elif key in ("sensitivity", "direction", "min_duration", "min_change"):
        Options(**{key: value})
    elif key in ("holidays", "planned"):
        Occasions.of(*((value, None) if key == "holidays" else (None, value)))
    elif key == "timezone":
        find_zone(value)
    elif key in ("prometheus", "http_header"):
        url, headers = (value, ()) if key == "prometheus" else ("unused.invalid", value)
        Server(url, headers=headers).close()
    elif key == "model" and not expanded(value).exists():
        raise InputError(f"Cannot read the model {value} (there is no such file); check the path.")
    elif key == "name" and not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", value):
        raise InputError("A name has up to 64 letters, digits, dashes and underscores.")
    elif key == "labels" and not all(re.fullmatch(r"(?!__)[A-Za-z_]\w*", name, re.ASCII) for name in value):
        raise InputError("A label's name has letters, digits and underscores, and starts with no digit.")
    elif key == "listen":
        from offbeat.service.exporter import host_and_port

        host_and_port(value)
    elif key in ("alertmanager", "notify"):
        from offbeat.service.receivers import Alertmanager, Notifier

        for url in value:
            (Alertmanager if key == "alertmanager" else Notifier)(url).close()
