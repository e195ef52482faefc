"""Runs jobs on this machine, one per slot at a time, and stops them when asked."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import msgspec

from seedrun.errors import Exit
from seedrun.execution import stdin
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.no_result import early_warning
from seedrun.execution.process import GRACE_SECONDS, Guard
from seedrun.execution.run import Attempt
from seedrun.execution.warm import cold_remark
from seedrun.execution.watch import Watch
from seedrun.render.progress import Progress
from seedrun.words import listed

AFTER_A_CHANGE = (
    "Undo the change and add --resume, run all seeds again, or pool the runs anyway with --resume"
    " --accept-change REASON."
)


class Ending(msgspec.Struct):
    """How a sweep ended."""

    failed: int = 0
    # The exit code of whatever cut it short, and what there is to say about that.
    stopped_with: int = 0
    reason: str | None = None
    # The runs were handed to a scheduler, and nobody waited for them.
    is_detached: bool = False

    def stop(self, exit_code: int, reason: str | None = None) -> None:
        if exit_code > self.stopped_with:
            self.stopped_with, self.reason = exit_code, reason

    @property
    def is_cut_short(self) -> bool:
        return bool(self.stopped_with) or self.is_detached

    @property
    def exit_code(self) -> int:
        return self.stopped_with or (Exit.FAILED if self.failed else Exit.DONE)


class LocalSweep:
    def __init__(
        self,
        watches: Mapping[Experiment, Watch],
        slots: list[dict[str, str]],
        progress: Progress,
        fail_fast: bool = False,
    ) -> None:
        self._watches = watches
        self._slots = slots
        self._progress = progress
        self._fail_fast = fail_fast
        self._ending = Ending()
        self._lock = threading.RLock()
        self._guards: list[Guard] = []
        # One entry for each run that is on record and not yet completed.
        self._active: list[Job] = []
        self._remarks: set[str] = set()
        self._unread = stdin.unread_bytes()
        self._signal = 0
        self._error: BaseException | None = None

    def run(self, jobs: Iterable[Job]) -> Ending:
        waiting = iter(jobs)
        self._guards = [Guard() for _ in self._slots]
        # Daemons, so that Ctrl-C need not wait for a large data set to be hashed.
        workers = [
            threading.Thread(target=self._work, args=(waiting, guard, slot), daemon=True)
            for guard, slot in zip(self._guards, self._slots, strict=True)
        ]
        with self._handling_signals(), self._progress:
            for worker in workers:
                worker.start()
            for worker in workers:
                while worker.is_alive() and (self._active or not self._signal):
                    worker.join(0.1)
            for guard in self._guards:
                guard.close()
        if self._error:
            raise self._error
        return self._ending

    def _work(self, waiting: Iterator[Job], guard: Guard, slot: dict[str, str]) -> None:
        try:
            while self._run_next(waiting, guard, slot):
                pass
        except BaseException as error:
            self._error = error
            self._ending.stop(Exit.USAGE)

    def _run_next(self, waiting: Iterator[Job], guard: Guard, slot: dict[str, str]) -> bool:
        with self._lock:
            if self._ending.stopped_with or not (job := next(waiting, None)):
                return False
            job = replace(job, variables=slot | job.variables)
            watch = self._watches[job.experiment]
            survey = watch.runner.survey(job)
            if changed := watch.changed_inputs(survey):
                self._ending.stop(Exit.REFUSED, changed_message(changed, job))
            if stdin.unread_bytes() < self._unread:
                self._ending.stop(Exit.REFUSED, _used_up_message(job))
            self._active.append(job)
        try:
            if self._ending.stopped_with:
                return False
            attempt = watch.runner.begin(job, survey, has_stdin=len(self._slots) == 1)
            watch.note_start(attempt.run)
            echoes = self._progress.started(attempt.run)
            run = watch.runner.perform(attempt, guard, echoes)
            self._progress.ended(run)
        finally:
            self._active.remove(job)
        with self._lock:
            self._judge(attempt, watch)
        return True

    def _judge(self, attempt: Attempt, watch: Watch) -> None:
        run = attempt.run
        self._ending.failed += run.status != "finished"
        if (remark := cold_remark(run)) and remark not in self._remarks:
            self._remarks.add(remark)
            self._progress.say(remark)
        is_first = run.status == "finished" and not watch.has_finished
        if is_first and self._progress.begun < self._progress.total:
            for line in early_warning(run):
                self._progress.say(line)
        if attempt.refusal:
            self._ending.stop(Exit.USAGE, attempt.refusal)
        elif watch.is_refused_after(run):
            self._ending.stop(Exit.REFUSED)
        elif self._fail_fast and run.status != "finished":
            self._ending.stop(Exit.FAILED)

    @contextlib.contextmanager
    def _handling_signals(self) -> Iterator[None]:
        handlers = dict.fromkeys((signal.SIGINT, signal.SIGTERM, signal.SIGHUP), self._stop)
        handlers[signal.SIGTSTP] = self._suspend
        # As under nohup.
        if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
            del handlers[signal.SIGHUP]
        previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        try:
            yield
        finally:
            for number, earlier in previous.items():
                signal.signal(number, earlier)

    def _stop(self, number: int, _frame: object) -> None:
        # Schedulers and `timeout` may send SIGTERM twice; only a person sends Ctrl-C twice.
        is_impatient = bool(self._signal) and number == signal.SIGINT
        if self._signal and not is_impatient:
            return
        self._ending.stop(128 + (self._signal or number))
        self._signal = self._signal or number
        for guard in self._guards:
            guard.stop(signal.SIGKILL if is_impatient else number)
        if not is_impatient:
            self._progress.say(
                f"stopping; runs get {GRACE_SECONDS} s to end. Ctrl-C kills them now."
            )

    def _suspend(self, number: int, _frame: object) -> None:
        """Ctrl-Z. The runs are in sessions of their own, out of the terminal's reach."""
        for guard in self._guards:
            guard.send_signal(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        for guard in self._guards:
            guard.send_signal(signal.SIGCONT)


def _used_up_message(job: Job) -> str:
    return (
        f"An earlier run used up standard input, so seed {job.seed} was not started;"
        f" {stdin.REMEDY}, or add < /dev/null if the script needs none."
    )


def changed_message(changed: list[str], job: Job) -> str:
    cause = f"{listed(changed)} changed during the sweep, so seed {job.seed} was not started."
    return f"{cause} {AFTER_A_CHANGE}"
