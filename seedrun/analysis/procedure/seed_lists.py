"""`seeds-added` and `seeds-dropped`: are these the seeds that were meant from the start?"""

from collections.abc import Iterator

from seedrun.analysis.history import History, Seen, is_after
from seedrun.analysis.procedure.wording import miss, when
from seedrun.metrics.leading import ranked_in
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds, parse_seeds

# Fewer seeds than this are somebody trying the code out.
FEWEST_FOR_A_RESULT = 3


def check(revision: Revision, history: History) -> Iterator[Finding]:
    if cause := _added(revision, history):
        yield miss(revision, "seeds-added", cause)
    causes = (find(revision, history) for find in (_deleted, _struck_from_plan, _left_behind))
    if cause := next(filter(None, causes), None):
        yield miss(revision, "seeds-dropped", cause)


def _added(revision: Revision, history: History) -> str | None:
    first = history.first_plan(revision)
    plans = filter(None, [first, *history.plans_of(revision.runs)])
    planned = {seed for plan in plans for seed in parse_seeds(plan.terms.seeds)}
    others = [run for run in revision.counted.values() if run.seed not in planned]
    for seen in history.sightings(revision):
        if added := {
            r.seed for r in others if r.seed not in seen.seeds and is_after(r, seen.report)
        }:
            return (
                f"After a report on {when(seen.report)} had shown {name_seeds(seen.seeds)}, the"
                f" list gained {name_seeds(added)}. Adding seeds until the answer is clear gives"
                " more false verdicts than p says; a plan's `looks` allow for it."
            )
    if first and (added := {run.seed for run in others if is_after(run, first)}):
        return f"The plan has {name_seeds(planned)}, and {name_seeds(added)} ran outside it."
    return None


def _deleted(revision: Revision, history: History) -> str | None:
    for seen in history.sightings(revision):
        if gone := history.deleted_seeds(seen) - revision.counted.keys():
            return (
                f"A report on {when(seen.report)} showed {name_seeds(gone)}, which the store no"
                " longer has."
            )
    return None


def _struck_from_plan(revision: Revision, history: History) -> str | None:
    first, present = history.first_plan(revision), history.present_plan(revision)
    if not first or not present or first.terms.seeds == present.terms.seeds:
        return None
    before, now = (set(parse_seeds(plan.terms.seeds)) for plan in (first, present))
    if before & now and (struck := (before - now) & revision.counted.keys()):
        return f"The plan lost {name_seeds(struck)} after they had run; the results still count."
    return None


def _left_behind(revision: Revision, history: History) -> str | None:
    if len(revision.seeds) < FEWEST_FOR_A_RESULT:
        return None
    present = history.present_plan(revision)
    # Planned looks decide for themselves how many seeds it takes.
    kept = set(parse_seeds(present.terms.seeds)) if present and present.terms.looks else set()
    kept |= revision.seeds
    for seen in history.before(revision):
        if kept < seen.seeds and _is_picked(kept, seen):
            return (
                f"A report on {when(seen.report)} showed {seen.sighting.name} with"
                f" {name_seeds(seen.seeds)}; these runs leave out {name_seeds(seen.seeds - kept)}."
            )
    return None


def _is_picked(kept: set[int], seen: Seen) -> bool:
    """Whether the shorter list has holes, or lacks just the most extreme results."""
    places = [place for place, seed in enumerate(sorted(seen.seeds)) if seed in kept]
    if places[-1] - places[0] >= len(places):
        return True
    runs = list(seen.revision.counted.values()) if seen.revision else []
    metric = next(iter(ranked_in(runs[0])), None) if runs else None
    sides: tuple[list[float], list[float]] = [], []
    for run in (run for run in runs if metric and metric in run.metrics):
        sides[run.seed in kept].append(float(run.metrics[str(metric)]))
    dropped, rest = sides
    return all(sides) and (max(dropped) < min(rest) or min(dropped) > max(rest))
