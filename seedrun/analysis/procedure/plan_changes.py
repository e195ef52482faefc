"""`plan-changed`: is the plan what it was when these results came to exist?"""

from collections.abc import Iterator

from seedrun.analysis.history import History
from seedrun.analysis.procedure.wording import miss, when
from seedrun.metrics.names import direction, normalise
from seedrun.model.ledger import Frozen, Terms
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds, parse_seeds
from seedrun.words import listed, with_task

CODE = "plan-changed"


def check(revision: Revision, history: History) -> Iterator[Finding]:
    first, present = history.first_plan(revision), history.present_plan(revision)
    if not first:
        return
    later = filter(None, [*history.plans_of(revision.counted.values()), present])
    changed: dict[str, str] = {}
    for plan in (plan for plan in later if plan.checksum != first.checksum):
        changed |= changes(first.terms, plan.terms) | _removed(first.terms, plan.terms, history)
    if "metric" in changed and _was_mistyped(first.terms, revision, history):
        message = f"The plan named a metric that no run gave, and now has {changed.pop('metric')}."
        yield revision.finding("plan-corrected", "note", message)
    if changed:
        what = "; ".join(changed.values())
        cause = f"The plan frozen on {when(first)} was changed after results existed: {what}."
        yield miss(revision, CODE, cause)
    yield from _frozen_late(revision, history, first)


def changes(before: Terms, after: Terms) -> dict[str, str]:
    """By key, each change to what the plan fixes in advance, in words."""
    keys = ["seeds", "looks", "metric", "margin", "at"]
    # Another name for the same command is the same baseline.
    if _baseline_commands(before) != _baseline_commands(after):
        keys.append("baseline")
    pairs = {key: (getattr(before, key), getattr(after, key)) for key in keys}
    if before.metric == after.metric and all(ways := (_direction(before), _direction(after))):
        pairs["direction"] = ways
    return {
        key: f"{key} {_shown(old)} → {_shown(new)}"
        for key, (old, new) in pairs.items()
        if old != new
    }


def _shown(value: object) -> str:
    return "none" if value in (None, []) else str(value)


def _baseline_commands(terms: Terms) -> list[object]:
    return [(arm.command, arm.options) for arm in terms.arms if arm.name == terms.baseline]


def _direction(terms: Terms) -> str | None:
    return terms.metric and (terms.directions.get(terms.metric) or direction(terms.metric))


def _removed(before: Terms, after: Terms, history: History) -> dict[str, str]:
    """Leaving out a candidate or a task that has results flatters the rest."""
    names = {(arm.name, arm.task) for arm in after.arms}
    commands = {tuple(arm.command) for arm in after.arms}
    gone = [
        with_task(arm.name, arm.task)
        for arm in before.arms
        if (arm.name, arm.task) not in names
        and tuple(arm.command) not in commands
        and (arm.name, arm.task) in history.with_results
    ]
    return {"experiments": f"{listed(gone)} removed"} if gone else {}


def _was_mistyped(terms: Terms, revision: Revision, history: History) -> bool:
    given = {normalise(name) for run in revision.counted.values() for name in run.metrics}
    is_unknown = terms.metric is not None and normalise(terms.metric) not in given
    return is_unknown and not history.sightings(revision)


def _frozen_late(revision: Revision, history: History, plan: Frozen) -> Iterator[Finding]:
    planned = set(parse_seeds(plan.terms.seeds))
    for seen in history.sightings(revision):
        if seen.report.id < plan.id and planned & seen.seeds and planned != seen.seeds:
            cause = (
                f"The plan, with {name_seeds(planned)}, was frozen after a report had shown"
                f" {name_seeds(seen.seeds)} with the same inputs."
            )
            yield miss(revision, CODE, cause)
            return
