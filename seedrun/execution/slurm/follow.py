"""Shows submitted runs until they end. It reads their files often, and asks Slurm seldom."""

import contextlib
import signal
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from seedrun.errors import Exit
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.local import AFTER_A_CHANGE, Ending
from seedrun.execution.relay import CHUNK_BYTES
from seedrun.execution.watch import Watch
from seedrun.model.manifest import UNFINISHED, Manifest
from seedrun.render.progress import Echo, Progress
from seedrun.seeds import name_seeds
from seedrun.store import RunFiles, Store
from seedrun.store.slurm import client
from seedrun.store.slurm.arrays import ArrayFiles
from seedrun.store.slurm.client import SlurmError
from seedrun.store.slurm.endings import CANCELLED
from seedrun.store.slurm.status import Queue
from seedrun.words import listed

# The shortest and the longest pause between two looks at the files, and between two calls of
# squeue. Each grows with the time since something last happened, or since a task was cancelled.
FILE_SECONDS = 0.25, 5.0
QUEUE_SECONDS = 3.0, 60.0
ANSWER_SECONDS = 30


@dataclass
class Array:
    job: str
    files: ArrayFiles
    # By index.
    jobs: list[Job]
    runs: list[Manifest]


class Signals:
    """Notes signals, to be acted on between steps. A hang-up ends seedrun and leaves the jobs."""

    def __enter__(self) -> Self:
        self.received: list[int] = []
        numbers = signal.SIGINT, signal.SIGTERM
        self._previous: dict[int, Any] = {n: signal.signal(n, self._note) for n in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def sleep(self, seconds: float) -> None:
        count, deadline = len(self.received), time.monotonic() + seconds
        while len(self.received) == count and time.monotonic() < deadline:
            time.sleep(0.05)

    def _note(self, number: int, _frame: object) -> None:
        self.received.append(number)


@dataclass
class _Task:
    job: Job
    # Its latest attempt.
    run: Manifest
    # While that is being shown: where each log goes, and how much of it has gone there.
    echoes: list[Echo] | None = None
    shown_bytes: list[int] = field(default_factory=list)


class Follower:
    def __init__(
        self,
        store: Store,
        arrays: list[Array],
        watches: Mapping[Experiment, Watch],
        progress: Progress,
        ending: Ending,
        signals: Signals,
    ) -> None:
        self._store = store
        self._arrays = arrays
        self._watches = watches
        self._progress = progress
        self._ending = ending
        self._signals = signals
        self._open = {
            (array.files.name, index): _Task(job, run)
            for array in arrays
            for index, (job, run) in enumerate(zip(array.jobs, array.runs, strict=True))
        }
        progress.total = len(self._open)
        # The attempts whose end has been told.
        self._told: set[str] = set()
        self._unstarted: dict[str | None, list[int]] = defaultdict(list)
        self._remark = ""
        self._last_event = self._last_cancel = self._last_query = time.monotonic()
        self._must_stop = False

    def follow(self, fail_fast: bool) -> Ending:
        is_cancelled = is_emptied = False
        with self._progress:
            while self._open and signal.SIGINT not in self._signals.received[1:]:
                if self._signals.received and not is_cancelled:
                    self._progress.say("cancelling the jobs. Ctrl-C stops waiting for them.")
                    if not (is_cancelled := self._cancel()):
                        break
                elif not is_emptied and (self._must_stop or (fail_fast and self._ending.failed)):
                    is_emptied = True
                    self._cancel("--state=PENDING")
                self._signals.sleep(_pause(self._last_event, FILE_SECONDS))
                self._read_files()
                waited = time.monotonic() - self._last_query
                if self._open and waited > _pause(self._last_cancel, QUEUE_SECONDS):
                    self._ask_slurm()
                while self._unstarted:
                    failure, seeds = self._unstarted.popitem()
                    self._progress.say(f"{name_seeds(set(seeds))}: {failure}")
        if self._signals.received:
            self._ending.stop(128 + self._signals.received[0])
        return self._ending

    def _cancel(self, *options: str) -> bool:
        jobs = [array.job for array in self._arrays]
        self._last_event = self._last_cancel = time.monotonic()
        self._last_query = 0
        try:
            # The last first, since an array starts when the one before it ends.
            client.call(["scancel", "--quiet", *options, *reversed(jobs)], ANSWER_SECONDS)
        except SlurmError as error:
            self._progress.say(f"the jobs may go on ({error}); try: scancel {' '.join(jobs)}")
            return False
        return True

    def _read_files(self) -> None:
        for array in self._arrays:
            for index in sorted(array.files.begun()):
                task = self._open.get((array.files.name, index))
                if task and task.run.status in UNFINISHED:
                    self._update(self._store.reread(task.run))

    def _ask_slurm(self) -> None:
        queue = self._store.queue = Queue(self._store.root, ANSWER_SECONDS)
        for name in {task.run.name for task in self._open.values()}:
            attempts = defaultdict(list)
            for run in self._store.load(name):
                if run.slurm:
                    attempts[run.slurm.array, run.slurm.index].append(run)
            for runs in attempts.values():
                for run in runs:
                    self._update(run, is_last=run is runs[-1])
        self._last_query = time.monotonic()
        tasks = [task.run.slurm for task in self._open.values() if task.run.slurm]
        reasons = {task.waiting for task in tasks if task.waiting}
        remark = f"waiting in Slurm's queue: {listed(sorted(reasons))}" if reasons else ""
        if queue.problem:
            remark = f"Slurm cannot be asked, so only the runs' files tell: {queue.problem}"
        if remark and remark != self._remark:
            self._progress.say(remark)
        self._remark = remark

    def _update(self, run: Manifest, is_last: bool = True) -> None:
        if not run.slurm or not (task := self._open.get(key := (run.slurm.array, run.slurm.index))):
            return
        self._progress.total += run.id > task.run.id
        task.run = run if run.id >= task.run.id else task.run
        if run is task.run and run.id not in self._told:
            self._show(task)
        if is_last and not run.is_under_way:
            del self._open[key]
            self._judge(task.job, run)

    def _show(self, task: _Task) -> None:
        run = task.run
        has_started = run.status == "running" or bool(run.environment.host)
        if has_started and task.echoes is None:
            task.echoes, task.shown_bytes = self._progress.started(run), [0, 0]
            # How many run at once is up to Slurm, and the time left follows from it.
            self._progress.slots = max(2, len(self._progress.running))
        if task.echoes and not self._progress.quiet:
            self._copy_logs(task, task.echoes)
        if run.status in UNFINISHED:
            return
        self._told.add(run.id)
        self._last_event = time.monotonic()
        # Its waiting siblings were likely cancelled too, and those leave no file.
        if run.failure == CANCELLED.failure:
            self._last_cancel = self._last_event
        if task.echoes is None:
            self._unstarted[run.failure].append(run.seed)
        else:
            self._progress.ended(run)
            task.echoes = None

    def _copy_logs(self, task: _Task, echoes: list[Echo]) -> None:
        for number, log in enumerate(RunFiles.of(task.run).logs):
            with contextlib.suppress(OSError), open(log, "rb") as file:
                file.seek(task.shown_bytes[number])
                while chunk := file.read(CHUNK_BYTES):
                    echoes[number].write(chunk)
                    task.shown_bytes[number] += len(chunk)

    def _judge(self, job: Job, run: Manifest) -> None:
        """What would stop a local sweep stops this one."""
        self._ending.failed += run.status != "finished"
        if run.slurm and run.slurm.changed:
            self._stop(Exit.REFUSED, f"seed {run.seed}: {run.failure}. {AFTER_A_CHANGE}")
        elif run.slurm and run.slurm.is_refused:
            self._stop(Exit.USAGE, run.failure)
        elif self._watches[job.experiment].is_refused_after(run):
            self._stop(Exit.REFUSED)

    def _stop(self, exit_code: int, reason: str | None = None) -> None:
        self._ending.stop(exit_code, reason)
        self._must_stop = True


def _pause(since: float, bounds: tuple[float, float]) -> float:
    """It reaches the longest after two minutes."""
    shortest, longest = bounds
    return min(longest, max(shortest, longest * (time.monotonic() - since) / 120))
