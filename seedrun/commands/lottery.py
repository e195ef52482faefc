"""`seedrun lottery`."""

from pathlib import Path
from typing import Annotated

import typer

from seedrun.commands import analysing
from seedrun.commands.output import check_figure, print_answer, write_file
from seedrun.commands.shared import (
    ColumnsOption,
    Format,
    FormatOption,
    SourcesArgument,
    StoreOption,
)
from seedrun.errors import Exit, SeedrunError
lazy from seedrun.analysis.lottery import draw_lottery
lazy from seedrun.render import lottery as drawing


def command(
    sources: SourcesArgument = None,
    size: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Seeds in a group: 1 for two experiments, up to 5 for one against itself.",
        ),
    ] = None,
    metric: analysing.MetricOption = None,
    only: analysing.OnlyOption = None,
    task: analysing.TasksOption = None,
    allow_missing: analysing.AllowMissingOption = False,
    baseline: analysing.BaselineOption = None,
    format: FormatOption = Format.table,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Draw the groups in a .pdf, .svg or .png file."
        ),
    ] = None,
    columns: ColumnsOption = None,
    store: StoreOption = None,
) -> None:
    """Show how far a few seeds would have misled you, on your own results.

    \b
    Examples:
      seedrun lottery base mixup
      seedrun lottery base --size 5 -o luck.png
    """
    if output:
        check_figure(output)
    loaded, metrics = analysing.load(
        store, sources, columns=columns, metrics=metric, only=only, tasks=task
    )
    pilot = analysing.pilot(loaded, metrics, baseline, allow_missing)
    curves = {}
    if output and pilot.metric:
        curves = {own.name: own.load_curves().get(pilot.metric.name, {}) for own in loaded.results}
    lottery = draw_lottery(pilot, size, curves)
    if output and pilot.summaries:
        if not lottery.splits:
            raise SeedrunError(
                "A figure needs two groups of one experiment; give a smaller --size."
            )
        write_file(output, drawing.figure(lottery, output.suffix))
    print_answer(lottery, drawing.outline(lottery), format)
    if not pilot.summaries:
        raise typer.Exit(Exit.REFUSED)
