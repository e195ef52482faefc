"""`seedrun variance`: how much of the spread each stream causes."""

from pathlib import Path
from typing import Annotated

import typer

from seedrun.commands.launching import (
    CONTEXT_SETTINGS,
    CommandArgument,
    NameOption,
    SeedsOption,
    experiment_of,
)
from seedrun.commands.output import check_figure, print_answer, write_file
from seedrun.commands.shared import Format, FormatOption, StoreOption, with_option_groups
from seedrun.commands.sweeping import Call
from seedrun.commands.wrap_up import print_dry_run
from seedrun.errors import Exit, SeedrunError
from seedrun.execution.arms import arms_of, in_its_arm
from seedrun.execution.inject import streams_in
from seedrun.model.options import RunOptions, SweepOptions
from seedrun.model.variance import VARIED
from seedrun.render.progress import say
from seedrun.seeds import DEFAULT_SEEDS, MOST_SEEDS, parse_seeds
from seedrun.store import Store
lazy from seedrun.analysis.variance import variance_of
lazy from seedrun.render.variance import figure, outline

__all__ = ["CONTEXT_SETTINGS", "command"]


@with_option_groups
def command(
    words: CommandArgument = None,
    *,
    seeds: SeedsOption = None,
    name: NameOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Draw a .pdf, .svg or .png figure."),
    ] = None,
    options: RunOptions,
    sweep: SweepOptions,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Measure how much of the spread each source of randomness causes.

    \b
    Example:
      seedrun variance --streams split,init,order -- python train.py
    """
    wanted = parse_seeds(DEFAULT_SEEDS if seeds is None else seeds)
    in_command = streams_in(words or [])
    options.streams = options.streams or in_command
    base = experiment_of(words, name, options, wanted)
    if not base.options.streams:
        raise SeedrunError("Name the sources to tell apart, as in --streams split,init,order.")
    if len(wanted) < 2:
        raise SeedrunError("One seed has no spread; give several, as in --seeds 0-9.")
    if (len(base.options.streams) + 2) * len(wanted) > MOST_SEEDS:
        raise SeedrunError(f"That would be over {MOST_SEEDS:,} runs; give fewer streams or seeds.")
    if output:
        check_figure(output)
    sweep.quiet |= format == Format.json
    call = Call(Store.locate(store), arms_of(base, wanted), sweep)
    jobs = [in_its_arm(job) for job in call.jobs_by_seed(wanted)]
    say(
        f"{len(jobs)} runs are needed: {len(wanted)} for each of the {len(base.options.streams)}"
        " streams, for everything varied and for nothing varied"
    )
    if sweep.dry_run:
        print_dry_run(call, jobs, format)
        return
    ending = call.run(jobs, len(jobs))
    revisions = {arm.labels[VARIED]: call.revision_of(arm) for arm in call.experiments}
    arms = {varied: found for varied, found in revisions.items() if found and found.counted}
    if ending.is_cut_short or len(arms) < len(revisions):
        say(ending.reason or f"not every run has finished; to resume: {call.resume_command()}")
        raise typer.Exit(ending.exit_code)

    variance = variance_of(base.name, arms, set(in_command))
    if not variance.total and not variance.findings:
        raise SeedrunError("The runs gave no result; print one, as in `acc: 0.93`.", Exit.REFUSED)
    if format == Format.table:
        print()
    print_answer(variance, outline(variance), format)
    if output and variance.total:
        write_file(output, figure(variance, output.suffix))
    for hint in call.warm_hints(arms.values()):
        say(hint)
    raise typer.Exit(ending.exit_code or (Exit.DONE if variance.total else Exit.REFUSED))
