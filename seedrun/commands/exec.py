"""`seedrun exec`: run a command once per seed."""

from typing import Annotated

import typer

from seedrun.analysis.revisions import latest
from seedrun.commands.launching import (
    CONTEXT_SETTINGS,
    CommandArgument,
    NameOption,
    SeedsOption,
    experiment_of,
)
from seedrun.commands.shared import Format, FormatOption, StoreOption, with_option_groups
from seedrun.commands.sweeping import Call
from seedrun.commands.wrap_up import print_dry_run, wrap_up
from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Job
from seedrun.model.options import RunOptions, SweepOptions
from seedrun.seeds import DEFAULT_SEEDS, format_seeds, name_seeds, parse_seeds
from seedrun.store import Store
lazy from seedrun.commands.searching import search
lazy from seedrun.execution.grid import parse_grid

__all__ = ["CONTEXT_SETTINGS", "command"]

SEARCH = "Search"


@with_option_groups
def command(
    words: CommandArgument = None,
    *,
    seeds: SeedsOption = None,
    of: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="The whole list, where several calls each run a part."),
    ] = None,
    name: NameOption = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of several tasks of the experiment.")
    ] = None,
    options: RunOptions,
    sweep: SweepOptions,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B",
            help="Search over values that fill {NAME}. Repeatable.",
            rich_help_panel=SEARCH,
        ),
    ] = None,
    maximize: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="Rank by it, highest first.", rich_help_panel=SEARCH),
    ] = None,
    minimize: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="Rank by it, lowest first.", rich_help_panel=SEARCH),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="POINT", help="Rank at last:5 or best:METRIC.", rich_help_panel=SEARCH
        ),
    ] = None,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Run a command once per seed, and record what each run used.

    \b
    Examples:
      seedrun exec --seeds 0-4 -- python train.py --lr 0.1
      seedrun exec --seeds 0 --grid lr=0.1,0.01 -- python train.py --lr {lr}
    """
    wanted = parse_seeds(next(text for text in (seeds, of, DEFAULT_SEEDS) if text is not None))
    whole = wanted if of is None else parse_seeds(of)
    if outside := set(wanted).difference(whole):
        raise SeedrunError(f"--of {of} lacks {name_seeds(outside)}; it must hold every seed.")
    if (maximize or minimize) and (not grid or (maximize and minimize)):
        raise SeedrunError(
            "--maximize and --minimize rank a search; give one of them, with --grid."
        )
    if at and not grid:
        raise SeedrunError("In exec, --at ranks a search; otherwise give it to `seedrun report`.")
    experiment = experiment_of(words, name, options, whole)
    experiment.task, experiment.sweep.declared = task, of is not None
    if grid:
        search(
            experiment,
            parse_grid(grid),
            wanted,
            sweep,
            Store.locate(store),
            format,
            metric=maximize or minimize,
            at=at,
            direction="higher" if maximize else "lower" if minimize else None,
        )
    sweep.quiet |= format == Format.json
    call = Call(Store.locate(store), [experiment], sweep)

    if call.is_resuming and seeds is None and of is None:
        for last in latest(call.earlier_revisions(experiment)):
            wanted = sorted(last.seeds)
            experiment.sweep.seeds = format_seeds(wanted)
    left = call.seeds_left(experiment, wanted)
    jobs = (Job(experiment, seed) for seed in left)
    if sweep.dry_run:
        print_dry_run(call, jobs, format)
    else:
        wrap_up(call, call.run(jobs, len(left)), format)
