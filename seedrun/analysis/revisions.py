"""Which runs may be pooled. The store only grows, so this is worked out on every reading."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise

from seedrun.analysis.overlap import find_overlap
from seedrun.analysis.snapshots import changed_models, snapshots_of
from seedrun.model.inputs import COMMAND, differing, files_read
from seedrun.model.manifest import Manifest
from seedrun.model.results import Revision
from seedrun.seeds import seeds_in


@dataclass
class _Pool:
    """Sweeps whose inputs agree."""

    sweeps: list[list[Manifest]] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    # Those of the last sweep. Equal long lists are one object, and need no second look.
    last_inputs: dict[str, str] | None = None
    # True if its runs are refused for good. No later sweep joins it, so that a redo starts clean.
    is_closed: bool = False
    last_finished: Manifest | None = None
    # Whether version 0.1 made some of its runs. That reseeded every worker.
    has_old_runs: bool = False
    # The finished runs that used a model, by seed.
    answered: dict[int, Manifest] = field(default_factory=dict)
    earlier_snapshots: dict[str, set[str]] = field(default_factory=dict)
    carriers: list[Manifest] = field(default_factory=list)
    # The seeds that finished.
    seeds: set[int] = field(default_factory=set)

    def agrees_with(self, inputs: dict[str, str]) -> bool:
        return inputs is self.last_inputs or not any(differing(self.inputs, inputs))

    def is_continued_by(self, sweep: list[Manifest]) -> bool:
        """Whether the sweep follows the same plan, or lists a seed that has a result here."""
        call = sweep[-1].sweep
        is_same_plan = call.plan and call.plan == self.sweeps[-1][-1].sweep.plan
        return bool(is_same_plan) or not self.seeds.isdisjoint(seeds_in(call.seeds))

    def is_outdated_by(self, sweep: list[Manifest]) -> bool:
        """Seeds run again under another snapshot start clean; new seeds join, and are refused."""
        is_redo = any(run.seed in self.answered for run in sweep)
        return is_redo and bool(changed_models([*self.answered.values(), *_answered(sweep)]))


def derive_revisions(runs: Sequence[Manifest]) -> list[Revision]:
    """The revisions of runs that are sorted oldest first, in the order of their first runs."""
    experiments = defaultdict(list)
    for run, name in zip(runs, distinct_names(runs), strict=True):
        experiments[name, run.task].append(run)
    revisions = []
    for (name, task), attempts in experiments.items():
        own = [revision for pool in _pools(attempts) for revision in _rounds(pool, name, task)]
        for number, revision in enumerate(sorted(own, key=_first_id), 1):
            revision.number, revision.experiment_runs = number, attempts
        revisions += own
    return sorted(revisions, key=_first_id)


def latest(revisions: Iterable[Revision]) -> list[Revision]:
    """Of each experiment and task, the revision that was run last."""
    last: dict[tuple[str, str | None], Revision] = {}
    for revision in revisions:
        key = revision.name, revision.task
        if key not in last or _last_id(revision) > _last_id(last[key]):
            last[key] = revision
    return list(last.values())


def inputs_of(runs: Iterable[Manifest]) -> dict[str, str]:
    """All that these runs used, for reading only. Where they disagree, the later one stands."""
    distinct = _with_new_inputs(runs)
    if len(distinct) == 1:
        return distinct[0].inputs
    return {key: value for run in distinct for key, value in run.inputs.items()}


def present_inputs_of(revision: Revision) -> dict[str, str]:
    """What its results hold for, with the newest code that they were carried over to."""
    runs = [*(revision.counted.values() or revision.runs), *revision.carriers]
    return inputs_of(sorted(runs, key=lambda run: run.id))


def written_by(runs: Iterable[Manifest]) -> set[str]:
    return {name for run in runs for name in run.outputs}


def read_instead_of_made(reader: Manifest, maker: Manifest) -> list[str]:
    """What one run found ready, such as a checkpoint, and the other had to write."""
    made = maker.outputs.keys() - set(files_read(maker.inputs))
    return sorted(made.intersection(files_read(reader.inputs)))


def has_reseeded_workers(run: Manifest) -> bool:
    """Whether version 0.1 seeded a generator in a worker after the script had seeded it."""
    if not run.seeding.is_from_first_release:
        return False
    sources = run.seeding.sources or []
    seeded = {source.generator: source.order for source in sources if source.kind == "global"}
    return any(
        source.kind == "run" and 0 < seeded.get(source.generator, 0) <= (source.drawn_after or 0)
        for source in sources
    )


def first_conflict(runs: Iterable[Manifest]) -> tuple[dict[str, str], Manifest] | None:
    """The first run that disagrees with those before it, after what they had used."""
    inputs: dict[str, str] = {}
    for previous, run in pairwise(_with_new_inputs(runs)):
        inputs.update(previous.inputs)
        if any(differing(inputs, run.inputs)):
            return inputs, run
    return None


def _with_new_inputs(runs: Iterable[Manifest]) -> list[Manifest]:
    """Without the runs that share their inputs with the one before."""
    return [next(alike) for _, alike in groupby(runs, lambda run: id(run.inputs))]


def distinct_names(runs: Sequence[Manifest]) -> list[str]:
    """Each run's experiment. Of commands that derive the same name, the first keeps it."""
    holders: dict[tuple[str, str | None], str] = {}
    names = []
    for run in runs:
        command = run.inputs.get(COMMAND, "")
        if run.name_derived and holders.setdefault((run.name, run.task), command) != command:
            names.append(with_suffix(run.name, command))
        else:
            names.append(run.name)
    return names


def with_suffix(name: str, command: str) -> str:
    return f"{name}-{hashlib.sha256(command.encode()).hexdigest()[:6]}"


def _last_id(revision: Revision) -> str:
    return max(run.id for run in (revision.runs[-1], *revision.carriers))


def _first_id(revision: Revision) -> str:
    return revision.runs[0].id


def _pools(runs: list[Manifest]) -> list[_Pool]:
    sweeps = defaultdict(list)
    for run in runs:
        sweeps[run.id if run.code.carries else run.sweep.id].append(run)
    # The one joined last comes last.
    pools: dict[int, _Pool] = {}
    for sweep in sweeps.values():
        if repeated := sweep[0].code.carries:
            if pool := _joined_by_request(pools.values(), repeated):
                pool.carriers += sweep
                pool.inputs.update(sweep[0].inputs)
                pool.last_inputs, pools[id(pool)] = None, pools.pop(id(pool))
            continue
        finished = [run for run in sweep if run.status == "finished"]
        inputs = inputs_of([*sweep, *finished])
        is_mixed = bool(first_conflict(finished))
        has_workers = any(run.seeding.workers_drew for run in finished)
        pool = _joined_by_request(pools.values(), sweep[0].sweep.joins)
        if not pool and not is_mixed:
            agreeing = (
                pool
                for pool in reversed(pools.values())
                if not (pool.is_closed or (has_workers and pool.has_old_runs))
                if pool.agrees_with(inputs)
            )
            pool = _pool_for(sweep, agreeing)
            if pool and pool.is_outdated_by(sweep):
                pool = _Pool(earlier_snapshots=snapshots_of(pool.answered.values()))
        pool = pools.pop(id(pool), pool) or _Pool()
        pool.sweeps.append(sweep)
        if inputs is not pool.last_inputs:
            pool.inputs.update(inputs)
            pool.last_inputs = inputs
        overlap = find_overlap(filter(None, [pool.last_finished, *finished]))
        pool.is_closed |= is_mixed or bool(overlap and overlap.is_total)
        pool.last_finished = finished[-1] if finished else pool.last_finished
        pool.has_old_runs |= any(run.seeding.is_from_first_release for run in finished)
        pool.seeds.update(run.seed for run in sweep if run.status == "finished")
        for run in _answered(sweep):
            pool.answered.setdefault(run.seed, run)
        pools[id(pool)] = pool
    return list(pools.values())


def _pool_for(sweep: list[Manifest], agreeing: Iterator[_Pool]) -> _Pool | None:
    """The one joined last, but a plan on fresh seeds has a record of its own."""
    last, is_planned = next(agreeing, None), sweep[0].sweep.plan
    if not last or not (is_planned or last.sweeps[0][0].sweep.plan):
        return last
    continued = (pool for pool in chain([last], agreeing) if pool.is_continued_by(sweep))
    return next(continued, None if is_planned else last)


def _answered(sweep: list[Manifest]) -> list[Manifest]:
    return [run for run in sweep if run.models and run.status == "finished"]


def _joined_by_request(pools: Iterable[_Pool], revision_id: str | None) -> _Pool | None:
    if not revision_id:
        return None
    for pool in pools:
        if any(run.id.endswith(revision_id) for sweep in pool.sweeps for run in sweep):
            return pool
    return None


def _rounds(pool: _Pool, name: str, task: str | None) -> list[Revision]:
    """Once every seed has been repeated, the repeats are the next revision."""
    rounds = [_Round(Revision(name, task, earlier_snapshots=pool.earlier_snapshots))]
    for sweep in pool.sweeps:
        rounds[-1].add(sweep)
        while rounds[-1].is_redone():
            rounds.append(rounds[-1].split())
    for each in rounds:
        each.revision.runs = sorted(each.firsts + each.repeats, key=lambda run: run.id)
        own = {run.id for run in each.firsts} if pool.carriers else set()
        each.revision.carriers = [run for run in pool.carriers if run.code.carries in own]
    return [each.revision for each in rounds]


@dataclass
class _Round:
    revision: Revision
    # Attempts up to each seed's first finished one, and those after it.
    firsts: list[Manifest] = field(default_factory=list)
    repeats: list[Manifest] = field(default_factory=list)
    repeated: set[int] = field(default_factory=set)
    seed_lists: set[str] = field(default_factory=set)
    plan: str | None = None

    def add(self, runs: list[Manifest]) -> None:
        for run in runs:
            if run.sweep.plan not in (None, self.plan):
                if self.plan:
                    # The earlier plan's seeds that never started are no longer owed.
                    self.revision.seeds, self.seed_lists = {r.seed for r in self.firsts}, set()
                self.plan = run.sweep.plan
            if run.sweep.seeds not in self.seed_lists:
                self.seed_lists.add(run.sweep.seeds)
                self.revision.seeds.update(seeds_in(run.sweep.seeds))
            self.revision.seeds.add(run.seed)
            is_repeat = run.seed in self.revision.counted
            (self.repeats if is_repeat else self.firsts).append(run)
            if run.status == "finished":
                if is_repeat:
                    self.repeated.add(run.seed)
                else:
                    self.revision.counted[run.seed] = run

    def is_redone(self) -> bool:
        return len(self.repeated) == len(self.revision.seeds)

    def split(self) -> _Round:
        following = _Round(Revision(self.revision.name, self.revision.task, redoes=self.revision))
        following.add(self.repeats)
        self.repeats = []
        return following
