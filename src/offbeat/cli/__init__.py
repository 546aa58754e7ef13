"""The `offbeat` command. Each subcommand is a module of this package that defines `command`."""

from importlib import import_module
from typing import Any

import click

from offbeat.cli.streams import CANNOT_CHECK, say_error
from offbeat.errors import OffbeatError

COMMANDS = ("detect", "demo", "evaluate", "bench")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"offbeat.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OffbeatError as error:
            say_error(str(error))
            ctx.exit(CANNOT_CHECK)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="offbeat", prog_name="offbeat")
def main() -> None:
    """Find anomalies in time series, with no labels and no tuning."""
