"""The `offbeat` command. Each subcommand is a module of this package that defines `command`."""

import atexit
import gc
import io
import os
import sys
import traceback
from importlib import import_module
from typing import Any

import click

from offbeat.cli.streams import CANNOT_CHECK, INTERRUPTED, PIPE_CLOSED, say_error
from offbeat.errors import OffbeatError
from offbeat.report.escaping import printable

COMMANDS = ("detect", "demo", "fit", "watch", "evaluate", "bench", "inject", "discover")


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"offbeat.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Python and click would give status 1 for all of these, and 1 means that there are incidents.
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except click.exceptions.Exit:
            raise
        except click.ClickException as error:
            error.message = _printable_lines(error.message)  # it may quote a file's name
            raise
        except (KeyboardInterrupt, click.Abort):
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
            ctx.exit(PIPE_CLOSED)
        except OffbeatError as error:
            say_error(str(error))
        except MemoryError:
            say_error("There is not enough memory; give fewer rows or channels at a time.")
        except OSError as error:  # such as a full disk behind standard output
            say_error(str(error))
        except Exception:
            click.echo(_printable_lines(traceback.format_exc()), err=True, nl=False)
        ctx.exit(CANNOT_CHECK)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="offbeat", prog_name="offbeat")
def main() -> None:
    """Find anomalies in time series, with no labels and no tuning."""
    # Searching the libraries' objects for garbage, as they load and again at exit, is a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a channel's name may not fit the locale
