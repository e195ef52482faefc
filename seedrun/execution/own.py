"""`--own`: files that move into their run's folder, so that the next seed starts clean."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from seedrun.errors import SeedrunError
from seedrun.execution import inject
from seedrun.execution.experiment import Experiment, Job
from seedrun.model.files import FileUse
from seedrun.model.manifest import Manifest
from seedrun.seeds import seeds_in
from seedrun.store import RunFiles, Store
from seedrun.store.writers import read_left, stamp_of


class OwnFiles:
    def __init__(self, experiment: Experiment, store: Store) -> None:
        self._experiment, self._project, self._store = experiment, experiment.project, store
        self._is_checked = False

    def check(self, job: Job, *, is_alone: bool) -> None:
        """Refuse, before the first run, what would move a user's file or a running seed's."""
        given = self._experiment.options.own
        if self._is_checked or not given:
            return
        for path in given:
            if not (is_alone or inject.has_seed_placeholder([path])):
                raise SeedrunError(
                    f"Runs that go on at once would share --own {path}; put {{seed}} in that path"
                    " and in the script's own, or run one at a time."
                )
            whole = self._project.absolute(path)
            if any(place.is_relative_to(whole) for place in (self._project.cwd, self._store.root)):
                raise SeedrunError(f"--own {path} holds the project or the store; name an output.")
        # Where several calls share the list, the other seeds may be running.
        sweep, runs = self._experiment.sweep, self._store.load()
        seeds = [job.seed] if sweep.declared and not is_alone else seeds_in(sweep.seeds)
        jobs = [replace(job, seed=seed) for seed in seeds]
        for each in jobs:
            for path in self._present(each):
                self._writers_of(path, runs)
        # A script may look at the files of later seeds too.
        for each in jobs if is_alone else ():
            self.clear(each, runs)
        self._is_checked = True

    def clear(self, job: Job, runs: list[Manifest] | None = None) -> None:
        """Hand what earlier runs left to them, unless this seed can go on from it."""
        for path in self._present(job):
            if not (writers := self._writers_of(path, runs or self._store.load())):
                continue
            last = max(writers, key=lambda run: run.id)
            mine = self._experiment.name, self._experiment.task, job.seed
            if last.status == "finished" or (last.name, last.task, last.seed) != mine:
                self._move(path, last)
                self._store.save(last)

    def collect(self, job: Job, run: Manifest) -> None:
        for path in self._present(job) if run.status == "finished" else ():
            try:
                self._move(path, run)
            except OSError as error:
                run.missing[f"--own {self._project.name_of(path)}"] = str(error.strerror)

    def _present(self, job: Job) -> list[str]:
        paths = (inject.fill(path, job, None) for path in self._experiment.options.own)
        return [path for path in map(self._project.absolute, paths) if os.path.lexists(path)]

    def _move(self, path: str, run: Manifest) -> None:
        name = os.path.relpath(path, self._project.cwd)
        target = RunFiles.of(run).output / "/".join(p for p in Path(name).parts if p != "..")
        while os.path.lexists(target):
            target = target.with_name(f"own-{target.name}")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
        run.files = run.files or FileUse()
        run.files.owned.append(str(target.relative_to(RunFiles.of(run).output)))

    def _writers_of(self, path: str, runs: list[Manifest]) -> list[Manifest]:
        names = self._project.names_of(_files_in(path))
        records = read_left(self._store.root, names)
        by_id = {run.id: run for run in runs}
        last = {name: run for run in runs for name in run.outputs}
        writers = []
        for name in names:
            writer = last.get(name)
            if left := records.get(name):
                is_as_left = left.stamp == stamp_of(self._project.path_of(name))
                writer = by_id.get(left.writer.run) if is_as_left else None
            if not writer:
                raise SeedrunError(
                    f"--own would move {name}, which no recorded run wrote; move or delete it"
                    " yourself first."
                )
            writers.append(writer)
        return writers


def _files_in(path: str) -> Iterable[str]:
    if os.path.islink(path) or not os.path.isdir(path):
        return [path]
    return [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
