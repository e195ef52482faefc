"""Records a call's runs as pending, and submits them as job arrays."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from seedrun.errors import Exit, SeedrunError
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.local import Ending, changed_message
from seedrun.execution.probes import Probes
from seedrun.execution.slurm import sbatch
from seedrun.execution.slurm.follow import ANSWER_SECONDS, Array, Follower, Signals
from seedrun.execution.slurm.order import Assignment, Order, tasks_of
from seedrun.execution.slurm.record import Recorder
from seedrun.execution.watch import Watch
from seedrun.model.manifest import Manifest, SlurmTask
from seedrun.model.options import SweepOptions
from seedrun.render.progress import Progress, say
from seedrun.store import Store
from seedrun.store.disk import write_atomically
from seedrun.store.slurm import client
from seedrun.store.slurm.arrays import ArrayFiles
from seedrun.store.slurm.client import SlurmError
from seedrun.words import counted, listed


class SlurmSweep:
    def __init__(self, options: SweepOptions, store: Store, probes: Probes) -> None:
        if options.gpus is not None:
            raise SeedrunError("Slurm hands out the GPUs; write --sbatch=--gpus=1 for --gpus.")
        self._options = options
        self._store = store
        self._probes = probes
        self._sbatch = sbatch.Sbatch(options.sbatch)
        self._throttle = _throttle(options.jobs)
        if not options.dry_run and not shutil.which("sbatch"):
            raise SeedrunError("sbatch was not found; use --on slurm on a cluster's login node.")

    def most_at_once(self, total: int) -> int:
        return min(total, self._throttle or total)

    def commands(self, jobs: list[Job]) -> Iterator[list[str]]:
        files = ArrayFiles.of(self._store.root, "ARRAY")
        for number, part in enumerate(_parts(jobs, sbatch.USUAL_ARRAY_SIZE)):
            yield part[0].experiment.masked(self._command(part, files, "EARLIER" if number else ""))

    def run(
        self, jobs: Iterable[Job], watches: Mapping[Experiment, Watch], progress: Progress
    ) -> Ending:
        ending, jobs = Ending(), list(jobs)
        # A plan submits once for each look, and its inputs may have changed in between.
        for job in {job.experiment: job for job in reversed(jobs)}.values():
            watch = watches[job.experiment]
            if changed := watch.changed_inputs(watch.runner.survey(job)):
                ending.stop(Exit.REFUSED, changed_message(changed, job))
                return ending
        with Signals() as signals:
            recorder = Recorder(watches, self._store, self._probes)
            arrays = self._submit_all(jobs, recorder, ending, signals)
            if self._options.detach and not signals.received:
                ending.is_detached = True
                ids = " ".join(array.job for array in reversed(arrays))
                ending.reason = ending.reason or f"to stop the runs: scancel {ids}"
                return ending
            follower = Follower(self._store, arrays, watches, progress, ending, signals)
            return follower.follow(self._options.fail_fast)

    def _submit_all(
        self, jobs: list[Job], recorder: Recorder, ending: Ending, signals: Signals
    ) -> list[Array]:
        arrays: list[Array] = []
        try:
            settings = client.configuration(ANSWER_SECONDS)
            for part in _parts(jobs, sbatch.array_size(settings)):
                after = arrays[-1].job if arrays else ""
                cluster = settings.get("ClusterName", "")
                if not (array := self._submit(part, recorder, cluster, after, signals)):
                    break
                arrays.append(array)
        except SlurmError as error:
            refusal = jobs[0].experiment.secrets.mask(str(error))
            if not arrays:
                raise SeedrunError(f"Nothing was submitted: {refusal}.") from None
            left = counted(len(jobs) - sum(len(array.runs) for array in arrays), "run")
            ending.stop(Exit.FAILED, f"Slurm did not take {left}; add --resume later: {refusal}.")
        if arrays:
            runs = counted(sum(len(array.runs) for array in arrays), "run")
            ids = listed(array.job for array in arrays)
            say(f"submitted {runs} as Slurm job{'s' if arrays[1:] else ''} {ids}")
            say("you may edit Python files; leave the data as it is until every run has started")
        return arrays

    def _submit(
        self, jobs: Sequence[Job], recorder: Recorder, cluster: str, after: str, signals: Signals
    ) -> Array | None:
        """None where a signal came first. Runs that Slurm never got are taken off the record."""
        files = ArrayFiles.of(self._store.root, os.urandom(6).hex())
        command = self._command(jobs, files, after)
        runs: list[Manifest] = []
        job_id = None
        try:
            files.directory.mkdir(parents=True)
            for index, job in enumerate(jobs):
                runs.append(recorder.record(job, SlurmTask(array=files.name, index=index)))
                if signals.received:
                    return None
            write_atomically(files.baseline, msgspec.json.encode(recorder.baseline()))
            experiments, tasks = tasks_of(jobs, [run.id for run in runs])
            order = Order(
                self._store.root,
                files.name,
                [Assignment.of(each, recorder.history(each)) for each in experiments],
                tasks,
                recorder.leaders,
                self._options.fail_fast,
            )
            job_id = sbatch.submit(command, order.to_variables())
        finally:
            if not job_id:
                for directory in (*(run.directory for run in runs), str(files.directory)):
                    shutil.rmtree(directory, ignore_errors=True)
        files.save_receipt(job_id, cluster)
        return Array(job_id, files, list(jobs), runs)

    def _command(self, jobs: Sequence[Job], files: ArrayFiles, after: str) -> list[str]:
        name = f"seedrun-{jobs[0].experiment.name}"
        after = after if self._throttle else ""
        return self._sbatch.command(name, files, len(jobs), self._throttle, after)


def _parts(jobs: list[Job], size: int) -> Iterator[list[Job]]:
    return (jobs[start : start + size] for start in range(0, len(jobs), size))


def _throttle(jobs: str | None) -> int | None:
    if jobs in (None, "auto"):
        return None
    if not jobs.isdecimal() or len(jobs) > 6 or not int(jobs):
        raise SeedrunError(f"-j takes auto or the most tasks to run at once, not {jobs!r}.")
    return int(jobs)
