"""The one path that every run takes: record, start, relay, record again."""

import contextlib
import signal
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from seedrun.capture.hardware import kills_for_memory
from seedrun.execution import hook, inject, receipts, warm
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.file_use import FileUses
from seedrun.execution.own import OwnFiles
from seedrun.execution.probes import Probes
from seedrun.execution.process import Guard, Launch, Outcome
from seedrun.execution.relay import Relay
from seedrun.execution.run_metrics import FilesBefore, files_before, read_metrics
from seedrun.execution.stages import find_stages
from seedrun.execution.survey import Survey, Surveyor
from seedrun.execution.wrappers import lost_hook
from seedrun.metrics.logs import last_lines
from seedrun.model.captured import Environment
from seedrun.model.inputs import changes
from seedrun.model.manifest import Manifest, SlurmTask, Status, timestamp
from seedrun.model.observations import Observations
from seedrun.project import storable
from seedrun.render.progress import Echo
from seedrun.render.text import duration
from seedrun.store import RunFiles, Store
from seedrun.store.liveness import this_process


class Attempt(msgspec.Struct):
    """A run that is on record and about to start."""

    job: Job
    run: Manifest
    survey: Survey
    launch: Launch
    metrics_files: FilesBefore
    # False where other runs may go on at the same time.
    is_alone: bool = True
    # Why the hook would not let the script go on.
    refusal: str | None = None


class Runner:
    """Makes the runs of one experiment. Several threads may use it at once."""

    def __init__(
        self, experiment: Experiment, store: Store, probes: Probes, history: Sequence[Manifest]
    ) -> None:
        self.experiment = experiment
        find_stages(experiment, store)
        self._uses = FileUses(experiment, store, history)
        self._own = OwnFiles(experiment, store)
        # A call that resumes may have nothing left to run, and must still declare these.
        if history and experiment.options.shared:
            self._uses.shared()
        self._surveyor = Surveyor(experiment, store, probes, history)
        self._store = store
        self._starter = warm.Starter()
        self._lock = probes.lock

    def survey(self, job: Job) -> Survey:
        with self._lock:
            return self._surveyor.survey(inject.command_of(job, None))

    def changes_since(self, recorded: Mapping[str, str], survey: Survey) -> list[str]:
        return changes(recorded, self.present_inputs(survey, recorded))

    def present_inputs(self, survey: Survey, recorded: Mapping[str, str]) -> dict[str, str]:
        with self._lock:
            now = self._surveyor.present_inputs(survey, recorded)
            return self._uses.as_first_read(now, recorded, _tracked(survey))

    def enqueue(
        self, job: Job, survey: Survey, task: SlurmTask, likely_inputs: Mapping[str, str]
    ) -> Manifest:
        """Put a run on record that will start later, on a machine that is not known yet."""
        self._own.check(job, is_alone=False)
        files = self._store.claim(self.experiment.name, job.seed, for_later=True)
        run = self._new_manifest(job, files, inject.command_of(job, files))
        run.status, run.slurm, run.inputs = "pending", task, dict(likely_inputs)
        self._note_seeding(run, job, inject.variables_of(job, files))
        with self._lock:
            self._surveyor.describe_start(run, survey, self.experiment.environment)
            here = run.environment
            run.environment = Environment(
                python=here.python,
                interpreter=here.interpreter,
                packages=here.packages,
                package_paths=here.package_paths,
            )
            self._store.save(run)
        return run

    def begin(self, job: Job, survey: Survey, *, has_stdin: bool = True) -> Attempt:
        experiment = self.experiment
        with self._lock:
            self._own.check(job, is_alone=has_stdin)
            self._own.clear(job)
        files = self._claim(job)
        argv = inject.command_of(job, files)
        environment = experiment.environment | inject.variables_of(job, files)
        run = self._new_manifest(job, files, argv)
        self._note_seeding(run, job, environment)
        cwd, timeout = experiment.project.cwd, experiment.timeout_seconds
        environment[hook.NAMES] = str(self._store.cache / "drawn-names")
        argv = hook.with_hook_kept(argv)
        launch = Launch(experiment.program, argv, environment, str(cwd), timeout, has_stdin)
        with self._lock:
            launch, run.start = self._starter.arrange(job, launch)
            self._surveyor.describe_start(run, survey, environment)
            self._store.save(run)
        before = files_before(job, files, self._store, is_alone=has_stdin)
        return Attempt(job, run, survey, launch, before, has_stdin)

    def perform(self, attempt: Attempt, guard: Guard, echoes: Sequence[Echo]) -> Manifest:
        run, files = attempt.run, RunFiles.of(attempt.run)
        kills = kills_for_memory()
        with contextlib.ExitStack() as stack:
            relays = []
            for log, echo in zip(files.logs, echoes, strict=True):
                masker = self.experiment.secrets.stream_masker()
                relays.append(Relay(log, masker, echo.write, echo.terminal))
                stack.callback(relays[-1].close)
            if outside := self._uses.watch_from_outside(is_alone=attempt.is_alone):
                stack.callback(outside.finish)
            outcome = guard.run(attempt.launch, relays, files.beat)
        run.status, run.failure = self._ending(outcome, files, kills)
        run.exit_code = outcome.exit_code
        run.seconds, run.peak_memory_bytes = round(outcome.seconds, 3), outcome.peak_memory_bytes
        for log, relay in zip(files.logs, relays, strict=True):
            if relay.log_error:
                run.missing[log.name] = f"it is cut short ({relay.log_error})"
        seen = receipts.read(files.receipts)
        read_metrics(run, attempt.job, attempt.metrics_files, relays, seen, self._store)
        errors = [relay.log_error for relay in relays if relay.log_error]
        if errors and run.status == "finished" and not run.metrics:
            run.status, run.failure = "failed", f"its log could not be saved ({errors[0]})"
        # The manifest keeps what they say, with secrets masked.
        for path in (files.receipts, files.calls):
            path.unlink(missing_ok=True)
        self._take_observations(attempt, seen)
        with self._lock:
            self._starter.note(run.start, outcome, seen)
            self._surveyor.describe_end(run, attempt.survey, seen)
            self._review(attempt)
            tracked = _tracked(attempt.survey)
            self._uses.record(run, seen, outside, tracked, is_alone=attempt.is_alone)
            self._own.collect(attempt.job, run)
            self._store.save(run)
        return run

    def _claim(self, job: Job) -> RunFiles:
        return self._store.claim(self.experiment.name, job.seed)

    def _review(self, attempt: Attempt) -> None:
        """A back end's last word on a run, before its end is put on record."""

    def _new_manifest(self, job: Job, files: RunFiles, argv: list[str]) -> Manifest:
        experiment = self.experiment
        return Manifest(
            id=files.directory.name,
            name=experiment.name,
            name_derived=experiment.name_derived,
            task=experiment.task,
            purpose=experiment.purpose,
            labels=experiment.labels,
            seed=job.seed,
            command=experiment.masked(argv),
            template=experiment.masked(experiment.template),
            working_directory=experiment.working_directory,
            root=storable(str(experiment.project.root)),
            options=self._masked(experiment.options),
            shared=self._uses.shared(),
            sweep=experiment.sweep,
            directory=storable(str(files.directory)),
            status="running",
            started=timestamp(time.time()),
            owner=this_process(),
        )

    def _note_seeding(self, run: Manifest, job: Job, environment: dict[str, str]) -> None:
        ways = ["env", "argv"] if inject.is_seed_in_argv(self.experiment) else ["env"]
        run.seeding.via = list(dict.fromkeys(ways + run.seeding.via))
        run.seeding.hash_seed = int(environment["PYTHONHASHSEED"])
        run.seeding.streams = inject.streams_of(job)

    def _take_observations(self, attempt: Attempt, seen: Observations) -> None:
        run = attempt.run
        run.seeding, run.notes = seen.seeding, self._masked(seen.notes)
        run.models = [self._masked(use) for use in seen.models]
        self._note_seeding(run, attempt.job, attempt.launch.environment)
        if seen.refusal:
            attempt.refusal = self._masked(seen.refusal)
            run.status, run.failure = "failed", attempt.refusal
        elif run.status == "finished" and seen.failure:
            failure = f"{storable(seen.failure)}, although the command around it exited with 0"
            run.status, run.failure = "failed", self._masked(failure)
        if run.exit_code is not None:
            self._note_lost_hook(run, seen)

    def _note_lost_hook(self, run: Manifest, seen: Observations) -> None:
        experiment, loaded = self.experiment, seen.modules if seen.interpreter else None
        if lost := lost_hook(
            experiment.template, experiment.project.cwd, experiment.is_python, loaded
        ):
            run.missing["hook"], run.seeding.sources = storable(lost.why), None
            run.seeding.is_cut_off = not (lost.is_seed_read or "argv" in run.seeding.via)

    def _ending(self, outcome: Outcome, files: RunFiles, kills: int) -> tuple[Status, str | None]:
        code = outcome.exit_code
        if outcome.timed_out:
            return "timeout", f"stopped after {duration(self.experiment.timeout_seconds or 0)}"
        # A script that saves a checkpoint and exits with 0 has still not finished.
        if outcome.stopped:
            return "interrupted", "stopped by a signal"
        if code is None:
            return "failed", outcome.error
        if code == 0:
            return "finished", None
        if code in (-signal.SIGKILL, 128 + signal.SIGKILL) and kills_for_memory() > kills:
            return "failed", "killed because it ran out of memory"
        cause = (
            f"exit {code}" if code > 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
        )
        last_words = self._masked(_last_line(files.logs[1]))
        return "failed", f"{cause}: {last_words}" if last_words else cause

    def _masked[T](self, value: T) -> T:
        """The same value, with secrets masked in every string."""
        mask = self.experiment.secrets.mask_within
        return msgspec.convert(mask(msgspec.to_builtins(value)), type(value))


def _tracked(survey: Survey) -> dict[str, str]:
    return survey.tracked.everything if survey.tracked else {}


def _last_line(log: Path) -> str:
    lines = [line for line in last_lines(log, 4096) if line.strip()]
    return lines[-1].strip()[:200] if lines else ""
