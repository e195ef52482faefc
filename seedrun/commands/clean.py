"""`seedrun clean`: free the space that logs and outputs take."""

from typing import Annotated

import typer

from seedrun.commands.catalogue import Catalogue
from seedrun.commands.output import print_json
from seedrun.commands.shared import Format, FormatOption, StoreOption, complete_names
from seedrun.render.progress import say
from seedrun.render.text import size
from seedrun.store import Store
from seedrun.store.space import free
from seedrun.words import counted


def command(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME",
            help="Experiments, revisions (NAME@1) or globs; '*' is all.",
            autocompletion=complete_names,
        ),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be freed; delete nothing.")
    ] = False,
    own: Annotated[
        bool, typer.Option("--own", help="Also delete the files that --own moved there.")
    ] = False,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Delete logs and the files in {dir}. Manifests, metrics, curves and patches stay.

    \b
    Example:
      seedrun clean train --dry-run
    """
    runs = Catalogue(Store.locate(store)).attempts(names)
    ended = [run for run in runs if not run.is_under_way]
    freed = sum(free(run, pretend=dry_run, with_own=own) for run in ended)
    if format == Format.json:
        print_json(runs=len(ended), bytes=freed, dry_run=dry_run)
    else:
        verb = "Would free" if dry_run else "Freed"
        print(f"{verb} {size(freed)} of logs and outputs from {counted(len(ended), 'run')}.")
    if len(ended) < len(runs):
        say(f"left {counted(len(runs) - len(ended), 'run')} alone, still under way")
