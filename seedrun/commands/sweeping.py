"""What `exec`, `run` and `variance` share: check, resume, run, and say how it ended."""

import atexit
import os
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from seedrun.analysis.carrying import obstacle_to_carrying
from seedrun.analysis.revisions import derive_revisions, written_by
from seedrun.capture.snapshot import new_folder
from seedrun.child._seedrun.frozen_source import VARIABLE
from seedrun.errors import Exit, SeedrunError
from seedrun.execution import inject, stdin, warm
from seedrun.execution.backends import backend_for
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.freezing import freeze
from seedrun.execution.local import Ending, LocalSweep
from seedrun.execution.probes import Probes
from seedrun.execution.resume import resume, to_recheck
from seedrun.execution.run import Runner
from seedrun.execution.slots import divide_machine
from seedrun.execution.validate import validate
from seedrun.execution.watch import Watch
from seedrun.model.inputs import COMMAND
from seedrun.model.manifest import Manifest
from seedrun.model.options import SweepOptions
from seedrun.model.results import Revision
from seedrun.render.progress import Progress, say
from seedrun.seeds import parse_seeds
from seedrun.store import RunFiles, Store
lazy from seedrun.execution.peek import latest_metrics
lazy from seedrun.render.live import LiveProgress


@dataclass
class DryRun:
    name: str
    seed: int
    command: list[str]
    variables: dict[str, str]


class Call:
    """One invocation that runs experiments."""

    def __init__(self, store: Store, experiments: list[Experiment], options: SweepOptions) -> None:
        if options.accept_change is not None and not options.accept_change.strip():
            raise SeedrunError("--accept-change needs a reason, which reports will show.")
        self.store = store
        self.experiments = experiments
        self.options = options
        for experiment in experiments:
            validate(experiment)
            # A script that calls seedrun in turn passes on its own snapshot.
            experiment.environment.pop(VARIABLE, None)
        self._snapshot: Path | None = None
        self._probes = Probes(store)
        self.backend = backend_for(options, store, self._probes)
        here = self._probes.machine.cores, self._probes.gpus, experiments[0].environment
        self._slots = [{}] if self.backend else divide_machine(options, *here)
        self._resumed: dict[Experiment, Revision | None] = {}

    @property
    def is_resuming(self) -> bool:
        options = self.options
        return options.resume or options.recheck or options.accept_change is not None

    @cached_property
    def _history(self) -> dict[Experiment, list[Manifest]]:
        return {experiment: self._load(experiment) for experiment in self.experiments}

    @cached_property
    def _watches(self) -> dict[Experiment, Watch]:
        return {
            experiment: Watch(Runner(experiment, self.store, self._probes, history), history)
            for experiment, history in self._history.items()
        }

    def earlier_revisions(self, experiment: Experiment) -> list[Revision]:
        command = experiment.option_inputs[COMMAND]
        planned = set(parse_seeds(experiment.sweep.seeds) if experiment.sweep.plan else ())
        return [
            revision
            for revision in derive_revisions(self._history[experiment])
            if not experiment.name_derived or revision.runs[0].inputs.get(COMMAND) == command
            if not planned or not planned.isdisjoint(revision.seeds)
        ]

    def seeds_left(self, experiment: Experiment, seeds: list[int]) -> list[int]:
        """All of them, unless the call resumes."""
        if not self.is_resuming:
            return seeds
        if self.options.recheck:
            self._recheck(experiment)
        reason = self.options.accept_change
        runner, revisions = self._watches[experiment].runner, self.earlier_revisions(experiment)
        resumption = resume(runner, revisions, seeds, accepts_change=reason is not None)
        self._resumed[experiment] = resumption.revision
        if resumption.revision and resumption.is_accepted:
            experiment.sweep.joins = resumption.revision.id
            experiment.sweep.reason = experiment.secrets.mask_within(reason)
        else:
            experiment.sweep.model_reason = experiment.secrets.mask_within(reason)
        if resumption.remark:
            say(resumption.remark)
        return resumption.seeds

    def jobs_by_seed(self, seeds: list[int]) -> list[Job]:
        """Seed by seed across the experiments, so that an interrupted call still has pairs."""
        left = {each: set(self.seeds_left(each, seeds)) for each in self.experiments}
        return [Job(each, seed) for seed in seeds for each in left if seed in left[each]]

    def run(self, jobs: Iterable[Job], total: int) -> Ending:
        if not total:
            return Ending()
        slots = self._slots[:total]
        if (self.backend.most_at_once(total) if self.backend else len(slots)) > 1:
            _refuse_shared_metrics_file(self.experiments)
        if (self.backend or len(slots) > 1) and stdin.unread_bytes():
            say(f"these runs get no standard input; if they need it, {stdin.REMEDY}.")
        self.store.create()
        self._freeze()
        jobs = self._warmed(jobs)
        if self.backend:
            # Two slots at least, so that each line of output names its seed.
            ending = self.backend.run(jobs, self._watches, self._progress(total, 2))
            if ending.is_cut_short:
                # Tasks that are still queued need the snapshot.
                atexit.unregister(self._thaw)
            return ending
        progress = self._progress(total, len(slots))
        self._probes.tell = progress.say
        return LocalSweep(self._watches, slots, progress, self.options.fail_fast).run(jobs)

    def _freeze(self) -> None:
        """Once for the whole call. `verify` has a folder of its own instead."""
        if self._snapshot or self.experiments[0].purpose == "verify":
            return
        written = written_by(run for history in self._history.values() for run in history)
        atexit.register(self._thaw)
        try:
            parent = self.store.root / "snapshots"
            self._snapshot = new_folder(parent, outlives_seedrun=bool(self.backend))
            freeze(self._snapshot, self.experiments, self._probes, written)
        except OSError as error:
            raise self.store.unwritable(error) from None

    def _thaw(self) -> None:
        if self._snapshot:
            shutil.rmtree(self._snapshot, ignore_errors=True)

    def _recheck(self, experiment: Experiment) -> None:
        """Repeat one seed under changed code, and carry the other runs over if it agrees."""
        runner = self._watches[experiment].runner
        revision = to_recheck(runner, self.earlier_revisions(experiment))
        if not revision or self.options.dry_run:
            return
        seed, sweep = min(revision.counted), experiment.sweep
        say(f"the code of {revision.name} changed; repeating seed {seed} to see if that matters")
        experiment.sweep = replace(sweep, id=os.urandom(6).hex())
        ending = self.run([Job(experiment, seed)], 1)
        repeats = [run for run in self._load(experiment) if run.sweep.id == experiment.sweep.id]
        experiment.sweep = sweep
        if ending.exit_code or not repeats:
            cause = ending.reason or f"Seed {seed} did not finish under the new code."
            raise SeedrunError(cause, ending.exit_code or Exit.FAILED)
        if obstacle := obstacle_to_carrying(revision, repeats[-1]):
            say(f"seed {seed} {obstacle}; it is the first run of a new revision")
        else:
            repeats[-1].code.carries = revision.counted[seed].id
            self.store.save(repeats[-1])
            say(f"seed {seed} gave the same results, so the other runs are carried over")
        self._history[experiment][:] = self._load(experiment)
        self._watches[experiment] = Watch(runner, self._history[experiment])

    def revision_of(self, experiment: Experiment) -> Revision | None:
        """The revision that this call added to or resumed, as the store has it now."""
        resumed = self._resumed.get(experiment)
        own = [
            revision
            for revision in derive_revisions(self._load(experiment))
            if any(run.sweep.id == experiment.sweep.id for run in revision.runs)
        ]
        return own[-1] if own else resumed

    def dry_run(self, jobs: Iterable[Job]) -> Iterator[DryRun]:
        files = RunFiles(Path(self.store.root, "RUN"))
        for index, job in enumerate(self._warmed(jobs)):
            variables = self._slots[index % len(self._slots)] | inject.variables_of(job, files)
            experiment = job.experiment
            command = experiment.masked(inject.command_of(job, files))
            yield DryRun(
                experiment.name, job.seed, command, experiment.secrets.mask_within(variables)
            )

    def resume_command(self) -> str:
        """This call's own command line, with `--resume`."""
        words = self.experiments[0].masked(sys.argv[1:])
        if not self.is_resuming:
            words.insert(1, "--resume")
        return shlex.join(["seedrun", *words])

    def warm_hints(self, revisions: Iterable[Revision]) -> list[str]:
        """What `--warm` would save this call, where that is much."""
        runs = [run for revision in revisions for run in revision.runs]
        return [] if self.backend else warm.hints(self.experiments, runs, len(self._slots))

    def _warmed(self, jobs: Iterable[Job]) -> Iterable[Job]:
        if self.options.warm and self.backend:
            say("running cold despite --warm: each run is a job of its own.")
        return map(warm.ask_for, jobs) if self.options.warm and not self.backend else jobs

    def _load(self, experiment: Experiment) -> list[Manifest]:
        runs = self.store.load(experiment.name)
        own = (run for run in runs if run.task == experiment.task)
        is_final = experiment.purpose == "final"
        return [r for r in own if r.purpose == experiment.purpose or (is_final and r.code.carries)]

    def _progress(self, total: int, slots: int) -> Progress:
        quiet, with_names = self.options.quiet, len(self.experiments) > 1
        if not sys.stderr.isatty() or not (quiet or slots > 1):
            return Progress(total, slots, quiet=quiet, with_names=with_names)
        return LiveProgress(
            total, slots, quiet=quiet, with_names=with_names, latest_metrics=latest_metrics
        )


def _refuse_shared_metrics_file(experiments: list[Experiment]) -> None:
    paths = Counter(path for each in experiments for path in each.options.metrics_file)
    for path, users in paths.items():
        if "{dir}" not in path and (users > 1 or not inject.PLACEHOLDER.search(path)):
            placeholder = "{dir}" if users > 1 else "{seed} or {dir}"
            raise SeedrunError(
                f"Runs that go on at once would share --metrics-file {path}; put {placeholder} in"
                " that path and in the script's own, or run one at a time."
            )
