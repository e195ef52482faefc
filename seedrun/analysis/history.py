"""What was fixed, and what had been seen, when each revision was run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from seedrun.analysis.revisions import derive_revisions, inputs_of
from seedrun.metrics.names import is_held_out
from seedrun.model.checksum import digest
from seedrun.model.inputs import COMMAND, differing, is_listing, is_missed
from seedrun.model.ledger import Entry, Frozen, Shown, Sighting, Terms
from seedrun.model.manifest import Manifest
from seedrun.model.results import Revision
from seedrun.seeds import format_seeds, parse_seeds


@dataclass(eq=False)
class Seen:
    """A sighting, with its report and, unless its runs are gone, its revision."""

    report: Shown
    sighting: Sighting
    revision: Revision | None

    @cached_property
    def seeds(self) -> set[int]:
        return set(parse_seeds(self.sighting.seeds))


class History:
    def __init__(
        self,
        runs: Sequence[Manifest],
        revisions: Sequence[Revision],
        ledger: Sequence[Entry],
        present: Sequence[Frozen] = (),
    ) -> None:
        """`present` has plans as their files read now, frozen or not. The last one decides."""
        self.runs, self.revisions, self.ledger = runs, revisions, ledger
        self.followed = present[-1] if present else None
        self.plans = [entry for entry in ledger if isinstance(entry, Frozen)]
        self._present = {name: p for p in (*self.plans, *present) for name in p.terms.names}
        self._own_plans: dict[Revision, Frozen | None] = {}
        self._inputs: dict[Revision, dict[str, str]] = {}

    def plans_of(self, runs: Iterable[Manifest]) -> list[Frozen]:
        """The frozen plans that these runs followed, each once."""
        checksums = dict.fromkeys(run.sweep.plan for run in runs)
        return [self._by_checksum[each] for each in checksums if each in self._by_checksum]

    def first_plan(self, revision: Revision) -> Frozen | None:
        """The plan under which these results first existed, in an earlier round or name too."""
        if not self.plans:
            return None
        same = (
            other
            for other in self._alike[self._outlines[revision]]
            if other.runs[0].id < revision.runs[0].id
            and not revision.seeds.isdisjoint(other.counted)
            and self._agree(revision, other)
        )
        own = self._own_plan(revision)
        return own and next(filter(None, map(self._own_plan, same)), own)

    def present_plan(self, revision: Revision) -> Frozen | None:
        """The latest plan that has the experiment, if these results come under a plan at all."""
        return self._own_plan(revision) and self._present.get(revision.name)

    def terms_for(self, revision: Revision) -> Terms | None:
        """What a report follows: the present plan, unless that has moved on to fresh seeds."""
        plan = self.present_plan(revision)
        if plan and revision.seeds.isdisjoint(parse_seeds(plan.terms.seeds)):
            plan = self._own_plan(revision)
        return plan.terms if plan else None

    def has(self, revision: Revision | None) -> bool:
        return revision in self._outlines

    def sightings(self, revision: Revision) -> list[Seen]:
        """Those of the revision and of the rounds that it ran again, oldest first."""
        rounds = [revision]
        while rounds[-1].redoes:
            rounds.append(rounds[-1].redoes)
        return [seen for seen in self._seen_by_name[revision.name] if seen.revision in rounds]

    def before(self, revision: Revision) -> Iterator[Seen]:
        """What reports had shown of this name or this command before the revision began."""
        first = revision.runs[0]
        related = self._seen_by_name[revision.name] + self._seen_by_command[_command(revision)]
        for seen in dict.fromkeys(related):
            if seen.sighting.task == revision.task and is_after(first, seen.report):
                yield seen

    def has_same_inputs(self, revision: Revision, seen: Seen) -> bool:
        other = seen.revision
        if other is None:
            return seen.sighting.inputs == _checksum(revision)
        return self._outlines[revision] == self._outlines[other] and self._agree(revision, other)

    def deleted_seeds(self, seen: Seen) -> set[int]:
        """Those whose runs a report showed, and that the store no longer has."""
        return {seed for seed, run in seen.sighting.runs.items() if (seed, run) not in self._by_run}

    def new_sightings(self, shown: Iterable[tuple[Revision, list[str]]]) -> list[Sighting]:
        """Of revisions and their metrics in a report, what the ledger does not have yet."""
        sightings = []
        for revision, metrics in shown:
            if not self.has(revision) or not revision.counted:
                continue
            earlier = [
                s.sighting for s in self._seen_by_name[revision.name] if s.revision is revision
            ]
            runs = {seed: run.short_id for seed, run in revision.counted.items()}
            known = {run for sighting in earlier for run in sighting.runs.items()}
            new = dict(sorted(runs.items() - known))
            plan = self.first_plan(revision)
            held_out = [m for m in metrics if plan and is_held_out(m, plan.terms.held_out)]
            if new or (held_out and not any(sighting.held_out for sighting in earlier)):
                sighting = Sighting(
                    name=revision.name,
                    task=revision.task,
                    command=_command(revision),
                    inputs=_checksum(revision),
                    seeds=format_seeds(revision.seeds),
                    runs=new or dict([min(runs.items())]),
                    held_out=held_out,
                )
                sightings.append(sighting)
        return sightings

    @cached_property
    def searches(self) -> list[Revision]:
        return derive_revisions([run for run in self.runs if run.purpose == "search"])

    @cached_property
    def verifications(self) -> dict[str, list[str]]:
        """The verdicts of `verify`, by the id of the run that it made again."""
        verdicts = defaultdict(list)
        for check in filter(None, (run.verification for run in self.runs)):
            verdicts[check.of].append(str(check.verdict))
        return dict(verdicts)

    @cached_property
    def with_results(self) -> set[tuple[str, str | None]]:
        return {(revision.name, revision.task) for revision in self.revisions if revision.counted}

    @cached_property
    def _by_checksum(self) -> dict[str, Frozen]:
        return {plan.checksum: plan for plan in reversed(self.plans)}

    @cached_property
    def _by_run(self) -> dict[tuple[int, str], Revision]:
        return {(run.seed, run.short_id): r for r in self.revisions for run in r.runs}

    @cached_property
    def _seen(self) -> list[Seen]:
        return [
            Seen(entry, own, next(filter(None, map(self._by_run.get, own.runs.items())), None))
            for entry in self.ledger
            if isinstance(entry, Shown)
            for own in entry.sightings
        ]

    @cached_property
    def _seen_by_name(self) -> dict[str, list[Seen]]:
        return _grouped(self._seen, lambda seen: (seen.revision or seen.sighting).name)

    @cached_property
    def _seen_by_command(self) -> dict[str, list[Seen]]:
        return _grouped(self._seen, lambda seen: seen.sighting.command)

    @cached_property
    def _outlines(self) -> dict[Revision, int]:
        return {revision: _outline(revision) for revision in self.revisions}

    @cached_property
    def _alike(self) -> dict[int, list[Revision]]:
        return _grouped(self.revisions, self._outlines.__getitem__)

    def _agree(self, first: Revision, second: Revision) -> bool:
        for revision in {first, second} - self._inputs.keys():
            self._inputs[revision] = inputs_of(revision.counted.values() or revision.runs)
        return not any(differing(self._inputs[first], self._inputs[second]))

    def _own_plan(self, revision: Revision) -> Frozen | None:
        if revision not in self._own_plans:
            runs = (*revision.counted.values(), *reversed(revision.runs))
            plan = next(iter(self.plans_of(runs)), None)
            self._own_plans[revision] = plan or self._plan_by_name(revision)
        return self._own_plans[revision]

    def _plan_by_name(self, revision: Revision) -> Frozen | None:
        """For `exec` on a plan's name and seeds: the one in force, else the first to come."""
        covering = [
            plan
            for plan in self.plans
            if revision.name in plan.terms.names
            and not revision.seeds.isdisjoint(parse_seeds(plan.terms.seeds))
        ]
        in_force = [plan for plan in covering if is_after(revision.runs[0], plan)]
        return next(iter(in_force[-1:] or covering), None)


def is_after(run: Manifest, entry: Entry) -> bool:
    return run.id > entry.newest.get(run.name, "")


def newest_of(runs: Iterable[Manifest]) -> dict[str, str]:
    return {run.name: run.id for run in runs if run.purpose == "final"}


def _grouped[T, K](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _typical(revision: Revision) -> Manifest:
    return next(iter(revision.counted.values()), revision.runs[0])


def _command(revision: Revision) -> str:
    return revision.runs[0].inputs.get(COMMAND, "")


def _outline(revision: Revision) -> int:
    """Equal for revisions that may have the same inputs, so that few need comparing in full."""
    inputs = _typical(revision).inputs.items()
    settings = (item for item in inputs if item[0].startswith(("option:", "variable:")))
    return hash((revision.task, frozenset(settings)))


def _checksum(revision: Revision) -> str:
    """Of what one run used. What it only listed or looked for often goes by its seed."""
    inputs = _typical(revision).inputs.items()
    used = {key: value for key, value in inputs if not (is_missed(key, value) or is_listing(key))}
    return digest(msgspec.json.encode(used, order="sorted"))
