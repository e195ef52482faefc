"""`retried`: was the same thing tried again after a report had shown how it went?"""

from collections.abc import Iterator

from seedrun.analysis.checks.repeats import differing_results
from seedrun.analysis.history import History, Seen, is_after
from seedrun.analysis.procedure.wording import miss, when
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds


def check(revision: Revision, history: History) -> Iterator[Finding]:
    causes = (find(revision, history) for find in (_renamed, _replaced, _repeated))
    if cause := next(filter(None, causes), None):
        yield miss(revision, "retried", cause)
    yield from _earlier_records(revision, history)


def starts_afresh(revision: Revision, seen: Seen) -> bool:
    """Whether a plan gave it seeds that this report had not shown."""
    return bool(revision.runs[0].sweep.plan) and revision.seeds.isdisjoint(seen.seeds)


def _renamed(revision: Revision, history: History) -> str | None:
    for seen in history.before(revision):
        twin = seen.revision
        if twin and twin.name == revision.name:
            continue
        if starts_afresh(revision, seen) or not history.has_same_inputs(revision, seen):
            continue
        shown = (
            f"A report on {when(seen.report)} had shown the same command and inputs as"
            f" {seen.sighting.name}, with {name_seeds(seen.seeds)}"
        )
        if revision.seeds != (twin.seeds if twin else seen.seeds):
            return f"{shown}; this tries again with {name_seeds(revision.seeds)}."
        if twin and _came_out_otherwise(revision, twin):
            return f"{shown}, and other results."
    return None


def _came_out_otherwise(revision: Revision, twin: Revision) -> bool:
    # A program that was not watched may have been told apart by a variable.
    return any(
        run.seeding.sources is not None and differing_results(twin.counted[seed], run)
        for seed, run in revision.counted.items()
        if seed in twin.counted
    )


def _replaced(revision: Revision, history: History) -> str | None:
    for seen in history.sightings(revision):
        if again := history.deleted_seeds(seen) & revision.counted.keys():
            return (
                f"What a report on {when(seen.report)} showed for {name_seeds(again)} was deleted"
                " from the store and run again."
            )
    return None


def _repeated(revision: Revision, history: History) -> str | None:
    repeats = [
        run
        for run in revision.runs
        if run.status == "finished" and differing_results(revision.counted[run.seed], run)
    ]
    for seen in history.sightings(revision) if repeats else ():
        shown = seen.sighting.runs if seen.revision is revision else {}
        if again := {r.seed for r in repeats if r.seed in shown and is_after(r, seen.report)}:
            return (
                f"After a report on {when(seen.report)}, {name_seeds(again)} ran again with"
                " another result. The first run still counts."
            )
    return None


def _earlier_records(revision: Revision, history: History) -> Iterator[Finding]:
    """Fresh seeds make a clean record, but a reader should know that it is not the first."""
    seeds = {
        seed
        for seen in history.before(revision)
        if starts_afresh(revision, seen) and seen.revision and seen.revision.runs[0].sweep.plan
        for seed in seen.seeds
    }
    if seeds:
        message = (
            f"An earlier plan for it was reported, with {name_seeds(seeds)}; mention that too."
        )
        yield revision.finding("earlier-plan", "note", message)
