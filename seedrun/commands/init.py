"""`seedrun init`: write a first plan, from the store's experiments if there are any."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from seedrun.analysis.checks.values import ENOUGH_SEEDS
from seedrun.analysis.revisions import latest
from seedrun.analysis.search import fresh_seeds
from seedrun.analysis.selection import choose_metrics
from seedrun.capture.secrets import MASK
from seedrun.commands.catalogue import Catalogue
from seedrun.commands.planning import PLAN_FILE, PlanOption
from seedrun.commands.shared import StoreOption, complete_names
from seedrun.errors import SeedrunError
from seedrun.model.ledger import Arm, Terms
from seedrun.model.report import ReportOptions
from seedrun.model.results import Revision
from seedrun.plan.read import on_task
from seedrun.plan.write import plan_text
from seedrun.project import Project
from seedrun.render.progress import say
from seedrun.seeds import format_seeds
from seedrun.store import Store
from seedrun.words import listed


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            help="Experiments or globs of names, the baseline first. All by default.",
            autocompletion=complete_names,
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the plan that is there.")] = False,
    plan_file: PlanOption = None,
    store: StoreOption = None,
) -> None:
    """Write seedrun.toml: the seeds, metric and experiments of a comparison.

    \b
    Example:
      seedrun init base mixup
    """
    path = plan_file or Path(PLAN_FILE)
    if path.exists() and not force:
        raise SeedrunError(f"{path} exists; edit it, or replace it with --force.")
    catalogue = Catalogue(Store.locate(store))
    found = (r for name in names or [] for r in catalogue.find(name) or catalogue.matching(name))
    revisions = latest(found if names else catalogue.revisions)
    terms = _terms(catalogue, revisions, Project.here().absolute(str(path.parent)))
    path.write_text(plan_text(terms), encoding="utf-8")
    say(f"wrote {path}, with {listed(terms.names)}; check it, then: seedrun run")
    if masked := [arm.name for arm in terms.arms if any(MASK in word for word in arm.command)]:
        say(f"a secret is masked in the command of {listed(masked)}; pass it in a variable.")


def _terms(catalogue: Catalogue, revisions: list[Revision], folder: str) -> Terms:
    by_name = defaultdict(list)
    for revision in revisions:
        by_name[revision.name].append(_arm(revision, folder))
    arms = [arm for own in by_name.values() for arm in _over_tasks(own)]
    arms = arms or [Arm(name="base", command=["python", "train.py"])]
    count = max([ENOUGH_SEEDS, *(len(revision.seeds) for revision in revisions)])
    terms = Terms(
        seeds=format_seeds(fresh_seeds({run.seed for run in catalogue.runs}, count)),
        baseline=arms[0].name,
        arms=arms,
    )
    for metric in choose_metrics([*map(catalogue.results, revisions)], ReportOptions())[:1]:
        terms.metric = metric.name
        terms.directions = {metric.name: metric.direction} if metric.direction else {}
    return terms


def _arm(revision: Revision, folder: str) -> Arm:
    run = revision.runs[-1]
    return Arm(
        name=revision.name,
        task=revision.task,
        command=run.template,
        directory=os.path.relpath(Project.here().path_of(run.working_directory), folder),
        options=run.options,
    )


def _over_tasks(arms: list[Arm]) -> list[Arm]:
    """One experiment's arms with `{task}` for each one's task, where that says them all."""
    first = arms[0]
    if len(arms) == 1:
        return arms
    one, other = msgspec.to_builtins(arms[:2])
    general = msgspec.convert(_generalised(one, other, first.task), Arm)
    if all(arm.task and on_task(general, arm.task) == arm for arm in arms) and any(
        "{task}" in word for word in general.command
    ):
        return [msgspec.structs.replace(general, task=arm.task) for arm in arms]
    say(f"the commands of {first.name} differ in more than the task's name, so it has one task.")
    return [first]


def _generalised(value: object, other: object, task: str | None) -> object:
    if isinstance(value, dict) and isinstance(other, dict):
        return {key: _generalised(value[key], other.get(key), task) for key in value}
    if isinstance(value, list) and isinstance(other, list):
        return [_generalised(*pair, task) for pair in zip(value, other, strict=False)]
    is_filled = isinstance(value, str) and task and value != other
    return str(value).replace(str(task), "{task}") if is_filled else value
