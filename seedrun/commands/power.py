"""`seedrun power`."""

from typing import Annotated

import typer

from seedrun.commands import analysing
from seedrun.commands.output import print_answer
from seedrun.commands.shared import (
    ColumnsOption,
    Format,
    FormatOption,
    SourcesArgument,
    StoreOption,
)
from seedrun.errors import Exit, SeedrunError
lazy from seedrun.analysis.pilot import plan_seeds
lazy from seedrun.render.power import outline


def command(
    sources: SourcesArgument = None,
    effect: Annotated[
        float | None,
        typer.Option(
            metavar="D",
            help="The difference to find, in the metric's units; by default, the one seen.",
        ),
    ] = None,
    power: Annotated[
        float, typer.Option(metavar="P", help="The chance of finding it, from 0.5 to 0.999.")
    ] = 0.8,
    metric: analysing.MetricOption = None,
    only: analysing.OnlyOption = None,
    task: analysing.TasksOption = None,
    allow_missing: analysing.AllowMissingOption = False,
    baseline: analysing.BaselineOption = None,
    unpaired: analysing.UnpairedOption = False,
    format: FormatOption = Format.table,
    columns: ColumnsOption = None,
    store: StoreOption = None,
) -> None:
    """Say how many seeds it takes to find a difference, from the seeds already run.

    \b
    Example:
      seedrun power base mixup --effect 0.005
    """
    effect = effect and abs(effect)
    analysing.check_finite("--effect", effect, above_zero=True)
    if not 0.5 <= power <= 0.999:
        raise SeedrunError("--power takes a chance from 0.5 to 0.999, such as 0.9.")
    loaded, metrics = analysing.load(
        store, sources, columns=columns, metrics=metric, only=only, tasks=task
    )
    pilot = analysing.pilot(loaded, metrics, baseline, allow_missing)
    plan = plan_seeds(pilot, effect=effect, power=power, unpaired=unpaired)
    print_answer(plan, outline(plan), format)
    if not pilot.summaries:
        raise typer.Exit(Exit.REFUSED)
