"""The plan's file and the ledger, as `run`, `report` and `audit` need them."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from seedrun.analysis.history import History, newest_of
from seedrun.analysis.revisions import latest
from seedrun.errors import SeedrunError
from seedrun.model.ledger import Entry, Frozen, Shown
from seedrun.model.report import Report
from seedrun.model.results import Results, Revision
from seedrun.project import Project
from seedrun.render.progress import say
from seedrun.seeds import parse_seeds
from seedrun.store import Store
from seedrun.store.ledger import append_entry, next_stamp
from seedrun.words import listed
lazy from seedrun.plan.read import read_plan

PLAN_FILE = "seedrun.toml"

PlanOption = Annotated[
    Path | None,
    typer.Option("--plan", metavar="FILE", help=f"The plan; {PLAN_FILE} by default."),
]


def find_plan(given: Path | None, project: Project) -> Path:
    """The file given, or the nearest one from here up to the project's root."""
    if given:
        return Path(project.absolute(str(given)))
    for folder in (project.cwd, *project.cwd.parents):
        if (folder / PLAN_FILE).exists():
            return folder / PLAN_FILE
        if folder == project.root:
            break
    raise SeedrunError(f"There is no {PLAN_FILE} here; write one with `seedrun init`.")


def plans_on_disk(ledger: Sequence[Entry]) -> list[Frozen]:
    """Each frozen plan as its file reads now. The last is the one to follow."""
    frozen = {e.path: e for e in ledger if isinstance(e, Frozen)}
    if not frozen:
        return []
    project = Project.here()
    present = []
    for entry in sorted(frozen.values(), key=lambda entry: entry.id):
        path = Path(project.path_of(entry.path))
        if not os.path.isfile(path):
            continue
        plan = read_plan(path)
        # A store from another project has plans of the same name.
        known = {(arm.name, *arm.command[:2]) for arm in entry.terms.arms}
        if any((arm.name, *arm.command[:2]) in known for arm in plan.terms.arms):
            is_same = plan.checksum == entry.checksum
            present.append(
                entry if is_same else replace(entry, checksum=plan.checksum, terms=plan.terms)
            )
    return sorted(
        present, key=lambda entry: Path(project.path_of(entry.path)).parent == project.cwd
    )


def planned_results(history: History, load: Callable[[Revision], Results]) -> list[Results]:
    """The experiments of the plan that is followed, those not yet run too."""
    plan = history.followed
    if not plan:
        return []
    terms = plan.terms
    seeds = parse_seeds(terms.seeds)
    arms = {(arm.name, arm.task) for arm in terms.arms}
    own = [revision for revision in history.revisions if (revision.name, revision.task) in arms]
    if not own:
        return []
    # Until a plan's fresh seeds have begun, the earlier results are all that there is.
    current = [revision for revision in own if not revision.seeds.isdisjoint(seeds)] or own
    by_arm = {(revision.name, revision.task): revision for revision in latest(current)}
    seeds = seeds[: next(iter(terms.looks), None)]
    results = [
        load(revision)
        if (revision := by_arm.get((arm.name, arm.task)))
        else Results(arm.name, arm.task, seeds, {}, dict.fromkeys(seeds, "not run"), plan=terms)
        for arm in terms.arms
    ]
    planned = set(terms.names)
    if others := dict.fromkeys(r.name for r in history.revisions if r.name not in planned):
        say(f"following {plan.path}, which lacks {listed(others, most=3)}; name '*' for them all.")
    return results


def record_report(store: Store, history: History, results: list[Results], report: Report) -> None:
    """Note that results were seen. A store that cannot be written still reports."""
    metrics = defaultdict(list)
    for summary in report.summaries:
        metrics[summary.experiment, summary.task].append(summary.metric)
    shown = [
        (own.revision, metrics[own.name, own.task])
        for own in results
        if own.revision and (own.name, own.task) in metrics
    ]
    if sightings := history.new_sightings(shown):
        stamp, time = next_stamp(history.ledger)
        entry = Shown(id=stamp, time=time, newest=newest_of(history.runs), sightings=sightings)
        with contextlib.suppress(OSError):
            append_entry(store, entry)
