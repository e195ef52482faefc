"""Puts jobs on record before they are submitted, with their inputs as they are now."""

import os
from collections.abc import Mapping

from seedrun.capture.programs import path_candidates
from seedrun.execution import inject
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.probes import Probes
from seedrun.execution.slurm.baseline import Baseline
from seedrun.execution.slurm.order import SIBLINGS
from seedrun.execution.survey import Survey
from seedrun.execution.watch import Watch
from seedrun.model.inputs import COMMAND, OUTPUT, REWRITTEN
from seedrun.model.manifest import Manifest, SlurmTask
from seedrun.store import Store

# How many earlier runs a task reads to learn what the script writes.
HISTORY_RUNS = 4


class Recorder:
    def __init__(self, watches: Mapping[Experiment, Watch], store: Store, probes: Probes) -> None:
        self._watches = watches
        self._store = store
        self._probes = probes
        self._finished = {each: _finished_runs(each, watch) for each, watch in watches.items()}
        self._surveys: dict[tuple[object, ...], tuple[Survey, dict[str, str]]] = {}
        self._inputs: dict[str, str] = {}
        self._packages: dict[str, dict[str, str]] = {}
        # Where the interpreters look for modules.
        self._folders: dict[str, None] = {}
        self._baseline: Baseline | None = None
        self.leaders: list[tuple[str, str]] = []

    def record(self, job: Job, task: SlurmTask) -> Manifest:
        experiment, runner = job.experiment, self._watches[job.experiment].runner
        named = map(experiment.project.absolute, path_candidates(inject.command_of(job, None)))
        paths = tuple(filter(os.path.lexists, named))
        # Seeds that name the same files share one look at them.
        if is_new := (experiment, paths) not in self._surveys:
            self._surveys[experiment, paths] = self._survey(job)
        survey, likely = self._surveys[experiment, paths]
        run = runner.enqueue(job, survey, task, likely)
        if len(self.leaders) < SIBLINGS:
            self.leaders.append((run.name, run.id))
        if is_new:
            self._note_interpreter(experiment, run, paths)
        return run

    def baseline(self) -> Baseline:
        if not self._baseline:
            project, store = next(iter(self._watches)).project, str(self._store.root)
            self._baseline = Baseline.take(project, self._folders, store, self._probes.checksums)
        self._baseline.inputs, self._baseline.packages = self._inputs, self._packages
        return self._baseline

    def history(self, experiment: Experiment) -> list[str]:
        return [run.id for run in self._finished[experiment][-HISTORY_RUNS:]]

    def _survey(self, job: Job) -> tuple[Survey, dict[str, str]]:
        """With what the last run used, as it is now, which tells a pending run's revision."""
        runner, finished = self._watches[job.experiment].runner, self._finished[job.experiment]
        used = finished[-1].inputs if finished else {}
        survey = runner.survey(job)
        now = runner.present_inputs(survey, used)
        self._inputs = now | self._inputs
        kept = (key for key in used if key in now and used[key] not in (OUTPUT, REWRITTEN))
        return survey, {key: now[key] for key in kept}

    def _note_interpreter(
        self, experiment: Experiment, run: Manifest, named: tuple[str, ...]
    ) -> None:
        found = run.environment
        if found.interpreter and found.packages is not None:
            inputs = {f"package:{name}": version for name, version in found.packages.items()}
            self._packages[found.interpreter] = inputs
        scripts = (os.path.dirname(path) for path in named if path.endswith(".py"))
        own = (place for place in (*found.package_paths, *scripts) if "/lib/python" not in place)
        self._folders |= dict.fromkeys(map(experiment.project.absolute, own))


def _finished_runs(experiment: Experiment, watch: Watch) -> list[Manifest]:
    command = experiment.option_inputs[COMMAND]
    return [r for r in watch.history if r.status == "finished" and r.inputs.get(COMMAND) == command]
