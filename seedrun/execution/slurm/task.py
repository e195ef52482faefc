"""One task of an array, on its node. It takes the same path as a run on this machine."""

import contextlib
import os
import signal
import sys

import msgspec

from seedrun.errors import Exit, SeedrunError
from seedrun.execution.experiment import Job
from seedrun.execution.local import LocalSweep
from seedrun.execution.probes import Probes
from seedrun.execution.run import Attempt, Runner
from seedrun.execution.slots import thread_caps
from seedrun.execution.slurm.baseline import Baseline
from seedrun.execution.slurm.drift import Drift
from seedrun.execution.slurm.order import SIBLINGS, Order
from seedrun.execution.watch import Watch
from seedrun.model.manifest import Manifest, SlurmTask
from seedrun.render.progress import Progress, say
from seedrun.store import RunFiles, Store
from seedrun.store.slurm.arrays import ArrayFiles
from seedrun.store.slurm.endings import notice_in
from seedrun.words import listed


class TaskRunner(Runner):
    """Takes up a pending run, and holds it to the inputs that it was submitted with."""

    def __init__(self, order: Order, index: int) -> None:
        store = Store(order.store)
        # Under --export=NONE, an srun in the command would otherwise drop the seed's variables.
        self.job = order.job(index, dict(os.environ, SLURM_EXPORT_ENV="ALL"))
        experiment, task = self.job.experiment, order.tasks[index]
        self._first = store.read(*order.run_of(task))
        self._files = ArrayFiles.of(store.root, order.array)
        self._baseline = msgspec.json.decode(self._files.baseline.read_bytes(), type=Baseline)
        self._task = SlurmTask(
            array=order.array,
            index=index,
            job=f"{os.environ['SLURM_ARRAY_JOB_ID']}_{index}",
            restarts=int(os.environ.get("SLURM_RESTART_COUNT", 0)),
            node=os.environ.get("SLURMD_NODENAME"),
            partition=os.environ.get("SLURM_JOB_PARTITION"),
            log_start=self._files.log(index).stat().st_size,
        )
        near = order.tasks[max(0, index - SIBLINGS) : index]
        siblings = {*order.leaders, *map(order.run_of, near)}
        self._sibling_ids = sorted(siblings - {order.run_of(task)})
        history = order.assignments[task.assignment].history
        self._earlier = _read(store, [(experiment.name, id) for id in history])
        self._has_company = False
        own = [r for r in _read(store, self._sibling_ids) if r.sweep.id == experiment.sweep.id]
        super().__init__(experiment, store, Probes(store), [*self._earlier, *own])

    def may_start(self, fail_fast: bool) -> bool:
        """Where it may not, the reason is put on record."""
        survey = self.survey(self.job)
        # Read after the survey, so that whoever wrote a file that it saw shows as started.
        siblings = _read(self._store, self._sibling_ids)
        self._has_company = any(run.environment.host for run in (self._first, *siblings))
        if changed := self._drift(siblings).before_start(survey):
            failure = f"not started, because {self._note(changed)} changed while it was queued"
        elif fail_fast and any(run.status in ("failed", "timeout") for run in siblings):
            failure = "not started, because another run failed"
        else:
            return True
        run = self._first
        if run.status != "pending":
            run = self.enqueue(self.job, survey, self._task, {})
            run.inputs = self._first.inputs
        run.status, run.failure, run.slurm = "interrupted", failure, self._task
        self._store.save(run)
        return False

    def _claim(self, job: Job) -> RunFiles:
        # After a requeue the first attempt keeps its directory.
        if self._first.status != "pending":
            return super()._claim(job)
        return self._store.take_up(self._first)

    def _new_manifest(self, job: Job, files: RunFiles, argv: list[str]) -> Manifest:
        run = super()._new_manifest(job, files, argv)
        run.slurm = self._task
        # Until the run has shown its own, these keep it in its revision.
        run.inputs = self._first.inputs
        return run

    def _review(self, attempt: Attempt) -> None:
        run, task = attempt.run, self._task
        task.is_refused = bool(attempt.refusal)
        if verdict := notice_in(self._files.read_log(task.index, task.log_start)):
            run.status, run.failure, task.is_queued = verdict
        if changed := self._drift(_read(self._store, self._sibling_ids)).after(run):
            what = self._note(changed)
            # With these values the run would draw its whole sweep into another revision.
            run.inputs = {key: value for key, value in run.inputs.items() if key not in changed}
            if run.status in ("finished", "failed"):
                run.status = "failed"
                run.failure = f"does not count, because {what} changed after it was submitted"

    def _drift(self, siblings: list[Manifest]) -> Drift:
        others = [*self._earlier, *siblings]
        return Drift(self, self._baseline, self._first, others, self._has_company)

    def _note(self, changed: dict[str, str]) -> str:
        self._task.changed = list(changed)
        return listed(dict.fromkeys(changed.values()))


def _read(store: Store, runs: list[tuple[str, str]]) -> list[Manifest]:
    found = []
    for name, id in runs:
        with contextlib.suppress(OSError, ValueError):
            found.append(store.read(name, id))
    return found


def main() -> int:
    order = Order.take_from(os.environ)
    # For `--signal=B:USR1@120`, which warns of the time limit.
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGTERM))
    runner = TaskRunner(order, int(os.environ["SLURM_ARRAY_TASK_ID"]))
    experiment = runner.job.experiment
    if not runner.may_start(order.fail_fast):
        return Exit.REFUSED
    # Not every cluster binds a job to its cores, and libraries would then use the whole node's.
    cores = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ["SLURM_CPUS_ON_NODE"]
    slot = thread_caps(int(cores), experiment.environment)
    progress = Progress(1, 1, quiet=True, with_names=False)
    return LocalSweep({experiment: Watch(runner, [])}, [slot], progress).run([runner.job]).exit_code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SeedrunError, OSError) as error:
        say(str(error))
        sys.exit(Exit.USAGE)
