"""The command line. Each public module here is one command, imported only when it is run."""

import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from sottovoce import __version__
from sottovoce.messages import USER_ERRORS, describe


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = Path(__file__).parent.glob("[!_]*.py")
        return sorted(module.stem.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                # Once each, although a command may read a file several times.
                show = cache(lambda text: click.echo(f"Warning: {text}", err=True))
                warnings.showwarning = lambda message, *_, **__: show(str(message))
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pipe's reader has left.
        except USER_ERRORS as error:
            raise click.ClickException(describe(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sottovoce")
def main() -> None:
    """Recover a voice with the help of a second sensor. Try `sottovoce demo` first."""
