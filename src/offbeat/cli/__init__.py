"""The `offbeat` command. Each subcommand is a module of this package that defines `command`."""

import io
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from offbeat.cli.streams import CANNOT_CHECK, INTERRUPTED, PIPE_CLOSED, interrupted, say_error
from offbeat.core.errors import OffbeatError
from offbeat.core.escaping import printable, without_addresses

COMMANDS = ("detect", "explain", "demo", "fit", "watch", "evaluate", "bench", "inject", "discover")


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


@contextmanager
def _exit_statuses() -> Iterator[None]:
    """Python and click would give status 1 for all of these, and 1 means that there are incidents."""
    status = CANNOT_CHECK
    try:
        try:
            yield
            return
        finally:
            if interrupted.is_set():
                raise KeyboardInterrupt
            sys.stdout.flush()
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        error.message = _printable_lines(without_addresses(error.message))  # type: ignore[misc]
        raise
    except (KeyboardInterrupt, click.Abort):
        status = INTERRUPTED
    except BrokenPipeError:
        for stream in sys.stdout, sys.stderr:  # or the flush at exit fails too
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        status = PIPE_CLOSED
    except MemoryError:
        say_error("There is not enough memory; give fewer rows or channels at a time.")
    except (OffbeatError, OSError) as error:  # such as a full disk behind standard output
        say_error(str(error))
    except Exception:
        click.echo(_printable_lines(traceback.format_exc()), err=True, nl=False)
    raise click.exceptions.Exit(status)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"offbeat.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_statuses():  # --help is printed here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_statuses():
            return super().invoke(ctx)


class _WhyItWaits(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # naming the stream lets a progress bar make room
            click.secho(f"Note: {record.getMessage()}", file=sys.stderr, dim=True)


def say_when_compiling() -> None:
    """Have the process say so on standard error when it must compile kernels."""
    logger = logging.getLogger("offbeat.compiled")
    logger.setLevel(logging.INFO)
    logger.addHandler(_WhyItWaits())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="offbeat", prog_name="offbeat")
def main() -> None:
    """Find anomalies in time series, with no labels and no tuning."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a channel's name may not fit the locale
