"""The typer app and the one error handler."""

import importlib
import io
import signal
import sys
from typing import Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperCommand, TyperGroup

from seedrun.errors import Exit, SeedrunError
from seedrun.render.progress import say, silence_stdout

# Each names a module of `seedrun.commands` with a function `command`. Listed as in `--help`.
COMMANDS = {
    "Run": ["exec", "variance"],
    "Plan": ["init", "run", "audit"],
    "Analyse": ["report", "power", "lottery"],
    "Inspect": ["list", "show"],
    "Reproduce": ["verify", "diff"],
    "Keep and share": ["export", "merge", "clean"],
}

HELP = """Run any script once per seed, record what it used, and report results that hold up.

\b
Example:
  seedrun exec --seeds 0-4 -- python train.py
  seedrun exec --seeds 0-4 -- python train.py --mixup
  seedrun report
"""


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> Any:
        return _without_types(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> Any:
        return _without_types(super().get_params(ctx))


def _without_types(parameters: list[Any]) -> list[Any]:
    """typer's help would show `--clean <bool>` and `SOURCE <list[str]>`."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
        elif parameter.param_type_name == "argument":
            parameter.display_type_rich = lambda ctx: None
    return parameters


def build_app(wanted: str | None = None) -> typer.Typer:
    """The app. Where the command is known it alone is loaded, which halves the start-up time."""
    app = typer.Typer(cls=_Group, help=HELP, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [wanted] if wanted in panels else panels:
        module = importlib.import_module(f"seedrun.commands.{name}")
        settings = getattr(module, "CONTEXT_SETTINGS", None)
        app.command(name, cls=_Command, rich_help_panel=panels[name], context_settings=settings)(
            module.command
        )
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"seedrun {version('seedrun')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    # Where the locale has no ±, an escape is better than a traceback.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="seedrun")
        finally:
            sys.stdout.flush()
    except SeedrunError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except BrokenPipeError:
        silence_stdout()
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        say(f"{error.strerror or error}{place}.")
        sys.exit(Exit.USAGE)
