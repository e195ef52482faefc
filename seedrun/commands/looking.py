"""Running a plan look by look, for as long as a comparison is open."""

from msgspec.structs import replace

from seedrun.analysis.at import parse_at, taken_at
from seedrun.analysis.checks.values import finite_values
from seedrun.analysis.results import results_of
from seedrun.analysis.selection import resolve
from seedrun.commands.sweeping import Call
from seedrun.errors import Exit, SeedrunError
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.local import Ending
from seedrun.model.ledger import Terms
from seedrun.model.results import Results
from seedrun.render.progress import say
from seedrun.seeds import format_seeds, name_seeds, parse_seeds
from seedrun.words import with_task
lazy from seedrun.analysis.looks import Design, describe


def run_looks(call: Call, terms: Terms, jobs: list[Job]) -> Ending:
    """`jobs` has all that the plan could need. A settled candidate gets no more of them."""
    seeds = parse_seeds(terms.seeds)
    baselines = {each.task: each for each in call.experiments if each.name == terms.baseline}
    unsettled = [each for each in call.experiments if each.name != terms.baseline]
    for number, (start, end) in enumerate(zip([0, *terms.looks], terms.looks, strict=False), 1):
        tasks = {each.task for each in unsettled}
        active = dict.fromkeys([*(baselines[task] for task in tasks), *unsettled])
        for experiment in active:
            experiment.sweep = replace(experiment.sweep, seeds=format_seeds(seeds[:end]))
        step = set(seeds[start:end])
        due = [job for job in jobs if job.seed in step and job.experiment in active]
        ending = call.run(due, len(due))
        if ending.exit_code:
            break
        results = {
            each: own for each in active if (own := _results(call, each, seeds[:end], terms))
        }
        if len(results) < len(active):
            say(f"look {number} waits for {name_seeds(step)}; then: {call.resume_command()}")
            break
        try:
            unsettled = [
                each
                for each in unsettled
                if _is_open(terms, results[baselines[each.task]], results[each], number)
            ]
        except SeedrunError as error:
            ending.stop(Exit.REFUSED, f"look {number} cannot decide. {error}")
        if ending.exit_code or not unsettled:
            break
    return ending


def _results(call: Call, experiment: Experiment, seeds: list[int], terms: Terms) -> Results | None:
    """None while runs are under way elsewhere."""
    revision = call.revision_of(experiment)
    if not (revision and revision.counted.keys() >= set(seeds)):
        return None
    results = results_of(revision)
    results.plan, results.load_curves = terms, lambda: call.store.curves_of(revision)
    return taken_at([results], parse_at(terms.at), terms.directions)[0][0]


def _is_open(terms: Terms, baseline: Results, candidate: Results, number: int) -> bool:
    seeds = set(parse_seeds(terms.seeds)[: terms.looks[number - 1]])
    for side in (baseline, candidate):
        metric = resolve("metric", str(terms.metric), side.values)
        if lacking := seeds - finite_values(side, metric).keys():
            raise SeedrunError(f"{side.name} has no finite {metric} for {name_seeds(lacking)}.")
    look = Design(terms).stop(baseline, candidate, metric, most=number)
    assert look, "both have the seeds of the first look"
    say(f"{with_task(candidate.name, candidate.task)} {describe(look)}")
    return look.outcome == "open"
