"""The options that several commands share, and the callbacks that turn their text into values."""

import ast
import csv
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from offbeat.core.errors import InputError

if TYPE_CHECKING:
    from offbeat.io import ReadOptions
    from offbeat.io.prometheus import Prometheus

Command = TypeVar("Command", bound=Callable[..., Any])


def column_names(
    _context: click.Context, _option: click.Parameter, lists: tuple[str, ...]
) -> list[str] | None:
    """Split at commas. A name that holds one is quoted as in CSV."""
    rows = csv.reader("\n".join(lists).splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()] or None


def parameters(
    _context: click.Context, _option: click.Parameter, settings: tuple[str, ...]
) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is a number, true, false, none or a list if it reads as one, and else text."""
    return _settings(settings)


def split_spec(spec: str, common: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """'NAME KEY=VALUE ...' as the name, and those parameters laid over the `common` ones."""
    name, *settings = re.split(r"\s+(?=[\w.]+=)", spec.strip())
    return name, common | _settings(settings)


def _settings(settings: Sequence[str]) -> dict[str, Any]:
    values = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not key or not equals:
            raise InputError(f"--set takes KEY=VALUE, such as window=50, not {setting!r}.")
        try:
            values[key] = ast.literal_eval(
                text.title() if text.lower() in ("true", "false", "none") else text
            )
        except (ValueError, SyntaxError, TypeError):
            values[key] = text
    return values


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


_NAMES = {"multiple": True, "callback": column_names}
_READING: dict[str, dict[str, Any]] = {
    "time": {
        "metavar": "COL",
        "help": "The column of times, Date,Time for two, or none. State a format with COL:dmy, :mdy, :ymd, "
        ":s, :ms, :us, :ns, :excel, :order or :%d.%m.%Y.",
    },
    "columns": {"metavar": "A,B", "help": "Use only these channels.", **_NAMES},
    "ignore": {"metavar": "A,B", "help": "Leave out these columns.", **_NAMES},
    "id": {
        "metavar": "COL",
        "help": "The column that names the series in a long table, host,metric for several, or none.",
    },
    "timezone": {"metavar": "TZ", "help": "The zone of times that name none, such as Europe/Berlin."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook, by name or by number from 1."},
    "separator": {"metavar": "CHAR", "help": "The character between cells, or tab or space."},
    "decimal": {"metavar": "MARK", "help": "The decimal mark: . or ,"},
    "encoding": {"metavar": "NAME", "help": "The encoding of a text file, such as cp1250."},
    "header": {
        "metavar": "LINE",
        "type": click.IntRange(min=0),
        "help": "The line that names the columns, from 1, or 0 if none does.",
    },
    "lines": {"metavar": "FROM:TO", "help": "The lines that hold the data, such as 5:900, 5: or :900."},
}
_LOG: dict[str, dict[str, Any]] = {
    "every": {"metavar": "STEP", "help": "Aggregate the rows into buckets this long, such as 1h; or none."},
    "count": {"is_flag": True, "default": None, "help": "Check the number of rows in each bucket."},
    "sum": {"metavar": "COL", "help": "Check the sum of this column.", **_NAMES},
    "mean": {"metavar": "COL", "help": "Check its mean.", **_NAMES},
    "quantile": {"metavar": "COL:0.95", "help": "Check this quantile of it.", **_NAMES},
    "ratio": {"metavar": "A/B", "help": "Check the sum of A over that of B, or over count.", **_NAMES},
    "by": {"metavar": "A,B", "help": "Name the segments, by these columns, behind a change.", **_NAMES},
}


def some_reading_options(*names: str) -> Callable[[Command], Command]:
    return together(*(click.option(f"--{name}", **_READING[name]) for name in names))


reading_options = some_reading_options(*_READING)
log_options = together(*(click.option(f"--{name}", **settings) for name, settings in _LOG.items()))

detector_options = together(
    click.option(
        "--detector",
        metavar="NAME",
        help="neighbors (the default), spectral, mscad, care, zscore, module:Class or file.py:Class.",
    ),
    click.option(
        "--set",
        "parameters",
        metavar="KEY=VALUE",
        multiple=True,
        callback=parameters,
        help="A parameter of the detector; repeat for more.",
    ),
)

occasion_options = together(
    click.option(
        "--holidays",
        metavar="CODE",
        help="Expect public holidays to differ: a country such as US, or a region such as DE-BY.",
    ),
    click.option(
        "--planned",
        metavar="FILE",
        help="A table of start, end and perhaps series: periods to neither learn from nor report.",
    ),
)

verdict_options = together(
    click.option(
        "--sensitivity",
        type=click.Choice(["low", "normal", "high"]),
        default="normal",
        help="How much evidence an incident needs: high gives more incidents, and low fewer.",
    ),
    click.option(
        "--direction",
        type=click.Choice(["up", "down", "both"]),
        default="both",
        help="Which departures to report.",
    ),
    click.option(
        "--min-duration", metavar="D", help="Leave out shorter incidents: 15m, 2h, or a count of rows."
    ),
    click.option(
        "--min-change", metavar="N", help="Leave out smaller changes: 30%, or a number in the channel's unit."
    ),
    occasion_options,
)

prometheus_options = together(
    click.option(
        "--prometheus",
        metavar="URL",
        help="Read from this Prometheus server. A token is taken from OFFBEAT_PROMETHEUS_TOKEN.",
    ),
    click.option("--query", metavar="PROMQL", help="What to ask it for. Each label set is a series."),
    click.option(
        "--http-header",
        metavar="'NAME: VALUE'",
        multiple=True,
        help="Send this header to it; repeat for more. ${NAME} stands for an environment variable.",
    ),
)

range_options = together(
    click.option("--since", metavar="D|TIME", help="Where the query's range starts.  [default: 14d]"),
    click.option("--until", metavar="D|TIME", help="Where it ends.  [default: now]"),
    click.option("--step", metavar="D", help="The distance between its samples.  [default: 1m]"),
)

jobs_option = click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="Work in this many processes.  [default: every core, where that pays]",
)


mix_option = click.option(
    "--mix",
    type=click.Choice(["univariate", "multivariate"]),
    help="Which anomalies to draw.  [default: by the number of channels]",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    metavar="N",
    help="The same seed gives the same anomalies.",
)


def take_reading(options: dict[str, Any]) -> "ReadOptions":
    """Remove `reading_options` and `log_options` from a command's options, and give those that were set."""
    return cast(
        "ReadOptions",
        {name: value for name in _READING | _LOG if (value := options.pop(name, None)) is not None},
    )


def take_prometheus(options: dict[str, Any], has_files: bool) -> "Prometheus | None":
    """Remove `prometheus_options` and `range_options` from a command's options, and give their query."""
    from offbeat.io.prometheus import take_query

    if not has_files and not any(options.get(name) for name in ("prometheus", "query")):
        raise click.UsageError("Name an input, or give --prometheus and --query.")
    return take_query(options, has_files)
