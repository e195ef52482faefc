"""The arguments of the commands that take a command line to run."""

import sys
from typing import Annotated

import typer

from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Experiment, new_sweep
from seedrun.execution.naming import derive_name
from seedrun.model.options import RunOptions
from seedrun.project import Project
from seedrun.seeds import DEFAULT_SEEDS

# Everything from the program's name on belongs to the script, with or without `--`.
CONTEXT_SETTINGS = {"allow_interspersed_args": False}

CommandArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="-- COMMAND", help="May hold {seed}, {seed:STREAM} and {dir}."),
]
SeedsOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST", help=f"Such as 0-9, 0,1,7 or 0-4000:1000; {DEFAULT_SEEDS} by default."
    ),
]
NameOption = Annotated[
    str | None,
    typer.Option(
        "--name", metavar="NAME", help="The experiment; derived from the command by default."
    ),
]


def experiment_of(
    words: list[str] | None, name: str | None, options: RunOptions, seeds: list[int]
) -> Experiment:
    _refuse_misplaced_options(words or [])
    experiment = Experiment(Project.here(), words or [], options, new_sweep(seeds))
    experiment.name_derived = name is None
    experiment.name = derive_name(experiment.masked(words or ["run"])) if name is None else name
    return experiment


def _refuse_misplaced_options(words: list[str]) -> None:
    """A script that ignores `--dry-run` or `--seeds` would run, and on the wrong seeds."""
    has_separator = sys.argv[-len(words) - 1] == "--"
    for flag in (word.partition("=")[0] for word in words):
        if flag in ("--seeds", "--dry-run") and not has_separator:
            raise SeedrunError(
                f"{flag} stands after the command, so the script would get it. Move it before the"
                " command or, if it is the script's, write -- before the command."
            )
