"""What the record says to each question of the audit, in a phrase for each experiment."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from seedrun.analysis.checks import blind
from seedrun.analysis.checks.seeding import fixed_parts
from seedrun.analysis.history import History
from seedrun.analysis.procedure.wording import when
from seedrun.model.checksum import abridged
from seedrun.model.inputs import ABSENT, aspect_of, split_key
from seedrun.model.manifest import Manifest
from seedrun.model.results import Results
from seedrun.seeds import name_seeds
from seedrun.words import listed

MOST_PHRASES = 6
_WAYS = {"env": "$SEED", "argv": "its argument", "generators": "the seeded generators"}


@dataclass
class Subject:
    """One experiment on one task, with the history of the store or bundle that it is from."""

    results: Results
    history: History

    @cached_property
    def runs(self) -> list[Manifest]:
        revision = self.results.revision
        return list(revision.counted.values()) if revision else []

    @cached_property
    def was_watched(self) -> bool:
        """Whether the hook saw every run from start to end, with all its parts working."""
        is_blind = any(finding.code == blind.CODE for finding in self.results.findings)
        return not is_blind and all(run.seeding.sources is not None for run in self.runs)

    @cached_property
    def verdicts(self) -> list[str]:
        checks = self.history.verifications
        return [verdict for run in self.runs for verdict in checks.get(run.id, ())]


def gathered(subjects: Sequence[Subject], phrase: Callable[[Subject], str]) -> list[str]:
    """Each phrase once, after the experiments that it is true of unless that is all of them."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for subject in subjects:
        names[phrase(subject) if subject.runs else "no finished run"][subject.results.name] = None
    if len(names) == 1:
        return list(names)
    lines = [f"{listed(own, most=3)}: {text}" for text, own in names.items()]
    more = len(lines) - MOST_PHRASES
    return [*lines[:MOST_PHRASES], f"and {more:,} more"] if more > 0 else lines


def seeds(subject: Subject) -> str:
    return f"n = {len(subject.runs):,} ({name_seeds(run.seed for run in subject.runs)})"


def fixed(subject: Subject) -> str:
    revision = subject.results.revision
    if plan := revision and subject.history.first_plan(revision):
        looks = f", with looks at {listed(plan.terms.looks)} seeds" if plan.terms.looks else ""
        return f"{plan.path} was frozen on {when(plan)} as {abridged(plan.checksum)}{looks}"
    if all(run.sweep.declared for run in subject.runs):
        return "no plan; --of declared the seeds"
    calls = len({run.sweep.id for run in subject.runs})
    return f"no plan; {'one call' if calls == 1 else f'{calls:,} calls'} gave the seeds"


def attempts(subject: Subject) -> str:
    revision = subject.results.revision
    every = revision.runs if revision else []
    counted = {run.id for run in subject.runs}
    others = Counter(
        "repeated" if run.status == "finished" else run.status
        for run in every
        if run.id not in counted
    )
    if not others:
        return "every attempt counts"
    besides = listed(f"{count:,} {status}" for status, count in others.items())
    return f"each seed's first finished run counts; besides those, {besides}"


def records(subject: Subject) -> str:
    run = subject.runs[0]
    code = run.code.commit[:7] if run.code.commit else "by checksum, with no commit"
    files = (
        split_key(key)[1]
        for key, value in run.inputs.items()
        if aspect_of(key) == "data" and value != ABSENT
    )
    data = listed([each.path for each in run.data] or files, most=2)
    packages = run.environment.packages
    software = ", but no packages" if packages is None else f" and {len(packages):,} packages"
    return "; ".join(
        [
            f"code {code}",
            f"data {data}" if data else "no data seen (declare any with --data)",
            listed(["the command", *(config.path for config in run.config)], most=3),
            f"the machine{software}",
        ]
    )


def seeding(subject: Subject) -> str:
    ways = listed(_WAYS.get(way, way) for way in subject.runs[0].seeding.via)
    results = subject.results.values.values()
    vary = any(len(set(values.values())) > 1 for values in results)
    if not subject.was_watched:
        return f"offered through {ways}; seedrun could not see whether the program used it"
    fixed = fixed_parts(subject.runs)
    return (
        f"given through {ways}"
        + ("; the results vary with it" if vary else "")
        + (f"; the same in every run: {fixed}" if fixed else "")
    )


def inputs(subject: Subject) -> str:
    compared = "each run's inputs were compared with its siblings'"
    return compared + ("" if subject.was_watched else ", as far as they show from outside")


def searches(subject: Subject) -> str:
    used = {seed for search in subject.history.searches for seed in search.counted}
    return f"search used {name_seeds(used)}" if used else "no search is on record"


def openings(subject: Subject) -> str:
    revision = subject.results.revision
    if not revision or not subject.history.first_plan(revision):
        return "no plan was frozen, so revisions count as development"
    for seen in subject.history.sightings(revision):
        if seen.sighting.held_out:
            return f"{listed(seen.sighting.held_out, most=3)} first reported on {when(seen.report)}"
    return "no held-out result of these runs has been reported yet"


def verified(subject: Subject) -> str:
    if not subject.verdicts:
        return "not tried; `seedrun verify NAME` does it"
    return listed(f"{count} {verdict}" for verdict, count in Counter(subject.verdicts).items())
