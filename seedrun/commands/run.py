"""`seedrun run`: freeze the plan and run it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NoReturn

import msgspec
import typer

from seedrun.analysis.selection import resolve
from seedrun.commands.freezing import freeze
from seedrun.commands.planning import PlanOption, find_plan
from seedrun.commands.shared import Format, FormatOption, StoreOption, with_option_groups
from seedrun.commands.sweeping import Call
from seedrun.commands.wrap_up import print_dry_run, wrap_up
from seedrun.errors import SeedrunError, unknown
from seedrun.execution.experiment import Experiment, new_sweep
from seedrun.execution.naming import derive_name
from seedrun.execution.validate import validate
from seedrun.model.ledger import Arm, Terms
from seedrun.model.options import RunOptions, SweepOptions
from seedrun.plan.keys import overlaid
from seedrun.plan.read import Plan, read_plan
from seedrun.project import Project
from seedrun.render.progress import say
from seedrun.seeds import name_seeds, parse_seeds
from seedrun.store import Store
lazy from seedrun.commands.looking import run_looks
lazy from seedrun.commands.searching import search


@with_option_groups
def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="Experiments of the plan; all by default."),
    ] = None,
    *,
    seeds: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="A part of the plan's seeds, for one job of several."),
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this task. Repeatable.")
    ] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Run the plan's search, and freeze nothing.")
    ] = False,
    plan_file: PlanOption = None,
    options: RunOptions,
    sweep: SweepOptions,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Freeze seedrun.toml, and run its experiments seed by seed.

    \b
    Examples:
      seedrun run
      seedrun run mixup --resume
    """
    plan = read_plan(find_plan(plan_file, Project.here()))
    terms = plan.terms
    sweep = overlaid(plan.sweep, msgspec.to_builtins(sweep))
    sweep.quiet |= format == Format.json
    if search or (names == ["search"] and "search" not in terms.names):
        _search(plan, seeds, options, sweep, Store.locate(store), format)

    planned = parse_seeds(terms.seeds)
    wanted = planned if seeds is None else parse_seeds(seeds)
    if outside := set(wanted).difference(planned):
        raise SeedrunError(
            f"The plan has {name_seeds(planned)}, not {name_seeds(outside)}; --seeds picks a part."
        )
    is_stepwise = bool(terms.looks) and seeds is None
    arms = _chosen(plan, names or terms.names, task or [], is_stepwise)
    # With looks, only the seeds up to the look that this call works towards can be missing.
    reach = planned.index(max(wanted)) if seeds else 0
    declared = planned[: next((n for n in terms.looks if n > reach), None)]
    experiments = [_experiment(plan, arm, options, declared) for arm in arms]
    for experiment in experiments:
        experiment.sweep.plan = plan.checksum
    call = Call(Store.locate(store), experiments, sweep)
    jobs = call.jobs_by_seed(wanted)
    if sweep.dry_run:
        print_dry_run(call, jobs, format)
        return
    freeze(plan, call)
    if is_stepwise:
        ending = run_looks(call, terms, jobs)
    else:
        ending = call.run(jobs, len(jobs))
        _check_metric(call, terms)
    wrap_up(call, ending, format)


def _chosen(plan: Plan, names: list[str], tasks: list[str], is_stepwise: bool) -> list[Arm]:
    terms = plan.terms
    if not terms.arms:
        raise SeedrunError(
            f"{plan.path.name} has no experiment; add [experiments.base], and below it"
            ' command = "python train.py".'
        )
    if strange := next((name for name in names if name not in terms.names), None):
        raise unknown("experiment", strange, terms.names)
    if is_stepwise and (terms.baseline not in names or len(set(names)) < 2):
        raise SeedrunError(
            f"A look compares a candidate with {terms.baseline}; name both, or give --seeds."
        )
    arms = [arm for arm in terms.arms if arm.name in names]
    known = dict.fromkeys(arm.task for arm in arms if arm.task)
    if strange := next((task for task in tasks if task not in known), None):
        raise unknown("task", strange, known)
    return [arm for arm in arms if not tasks or arm.task in tasks]


def _experiment(plan: Plan, arm: Arm, flags: RunOptions, seeds: list[int]) -> Experiment:
    here = Project.here()
    cwd = Path(os.path.normpath(plan.path.parent / arm.directory))
    if cwd != here.cwd:
        keys = "data", "code", "shared"
        paths = {key: list(map(here.absolute, getattr(flags, key))) for key in keys}
        flags = msgspec.structs.replace(flags, **paths)
    experiment = Experiment(
        replace(here, cwd=cwd),
        arm.command,
        overlaid(arm.options, msgspec.to_builtins(flags)),
        new_sweep(seeds, declared=True),
        name=arm.name,
        task=arm.task,
    )
    experiment.environment["PWD"] = str(cwd)
    try:
        if not cwd.is_dir():
            raise SeedrunError(f"The directory {arm.directory} does not exist.")
        validate(experiment)
    except SeedrunError as error:
        raise SeedrunError(f"{plan.path.name}: {arm.name}: {error}") from None
    return experiment


def _check_metric(call: Call, terms: Terms) -> None:
    revision = terms.metric and call.revision_of(call.experiments[0])
    if revision and (run := next(iter(revision.counted.values()), None)) and run.metrics:
        try:
            resolve("metric", str(terms.metric), run.metrics)
        except SeedrunError as error:
            say(f"{error} Correct the plan's metric; no run need be repeated.")


def _search(
    plan: Plan,
    seeds: str | None,
    options: RunOptions,
    sweep: SweepOptions,
    store: Store,
    format: Format,
) -> NoReturn:
    table = plan.search
    if not table:
        raise SeedrunError(f"{plan.path.name} has no [search]; add one with command and grid.")
    wanted = table.seeds if seeds is None else parse_seeds(seeds)
    if plan.terms.arms and (shared := set(wanted).intersection(parse_seeds(plan.terms.seeds))):
        say(f"the final comparison has {name_seeds(shared)} too; give it other seeds before `run`.")
    base = _experiment(plan, table.arm, options, wanted)
    base.name, base.name_derived = derive_name(base.masked(base.template)), True
    search(
        base,
        table.grid,
        wanted,
        sweep,
        store,
        format,
        metric=table.metric,
        direction=plan.terms.directions.get(table.metric or ""),
        held_out=plan.terms.held_out,
        at=plan.terms.at,
    )
