"""A grid search, for `exec --grid` and a plan's `[search]`."""

import shlex
from typing import NoReturn

import msgspec
import typer

from seedrun.analysis.at import parse_at
from seedrun.analysis.search import fresh_seeds, rank
from seedrun.commands.output import print_json
from seedrun.commands.shared import Format, flags_of, store_flags
from seedrun.commands.sweeping import Call
from seedrun.commands.wrap_up import print_dry_run
from seedrun.errors import Exit, SeedrunError
from seedrun.execution.experiment import Experiment
from seedrun.execution.grid import Grid, configurations
from seedrun.metrics.names import is_held_out
from seedrun.model.direction import Direction
from seedrun.model.options import SweepOptions
from seedrun.render.progress import say
from seedrun.render.search import ranking_lines
from seedrun.seeds import format_seeds
from seedrun.store import Store


def search(
    base: Experiment,
    grid: Grid,
    seeds: list[int],
    sweep: SweepOptions,
    store: Store,
    format: Format,
    *,
    metric: str | None = None,
    direction: Direction | None = None,
    held_out: list[str] | None = None,
    at: str | None = None,
) -> NoReturn:
    point = parse_at(at)
    if metric and is_held_out(metric, held_out):
        raise SeedrunError(f"{metric} is held out; rank a search by a validation metric.")
    experiments = configurations(base, grid, seeds)
    for experiment in experiments:
        experiment.sweep.held_out = held_out
    # The script's own output would show the held-out results.
    call = Call(store, experiments, msgspec.structs.replace(sweep, quiet=True))
    jobs = call.jobs_by_seed(seeds)
    if sweep.dry_run:
        print_dry_run(call, jobs, format)
        raise typer.Exit
    ending = call.run(jobs, len(jobs))
    revisions = {each: found for each in experiments if (found := call.revision_of(each))}
    if ending.is_cut_short or not any(revision.counted for revision in revisions.values()):
        say(ending.reason or f"nothing is ranked yet; to resume: {call.resume_command()}")
        raise typer.Exit(ending.exit_code)

    ranking = rank(list(revisions.values()), metric, direction, held_out, point, store.curves_of)
    best = ranking.standings[0]
    final = None
    if best.mean is not None:
        winner = next(each for each, found in revisions.items() if found.name == best.name)
        final = _final_command(base, winner, store)
    if format == Format.json:
        print_json(**msgspec.structs.asdict(ranking), final=final)
    else:
        print("", *ranking_lines(ranking), sep="\n")
        if final:
            print(f"\nFor a result, run the winner on fresh seeds:\n  {shlex.join(final)}")
    for hint in call.warm_hints(revisions.values()):
        say(hint)
    raise typer.Exit(ending.exit_code or (Exit.DONE if final else Exit.REFUSED))


def _final_command(base: Experiment, winner: Experiment, store: Store) -> list[str]:
    seeds = format_seeds(fresh_seeds({run.seed for run in store.load()}))
    words = ["seedrun", "exec", "--seeds", seeds, *store_flags(store), *flags_of(winner.options)]
    words += [] if base.name_derived else ["--name", base.name]
    words += ["--task", base.task] if base.task else []
    return winner.masked([*words, "--", *winner.template])
