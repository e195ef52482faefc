"""The record of one run. docs/store.md describes each field for users."""

from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from seedrun.model.captured import Code, ConfigFile, Data, Environment
from seedrun.model.files import FileUse
from seedrun.model.model_use import ModelUse
from seedrun.model.numbers import Number
from seedrun.model.options import RunOptions
from seedrun.model.seeding import Seeding

# A change that older files would not survive needs the next number and a migration.
FORMAT = 1

type Status = Literal["pending", "running", "finished", "failed", "timeout", "interrupted", "lost"]
UNFINISHED = "pending", "running"
# Only `final` runs enter an aggregate.
type Purpose = Literal["final", "search", "verify", "variance"]
type WriteMode = Literal["replace", "append"]
# own: `seedrun.log`. file: `--metrics-file`. pattern: `--metric`. logged: a tracker's call.
# found: a file that nobody named.
type MetricKind = Literal["own", "file", "pattern", "printed", "logged", "found"]
type Agreement = Literal["identical", "close", "different"]


def timestamp(seconds: float) -> str:
    """A moment since the epoch, as manifests hold it."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Start(msgspec.Struct, kw_only=True):
    """How the run's process came to be."""

    # True where it was forked from a process that had imported the `preloaded` libraries.
    warm: bool = False
    preloaded: list[str] = []
    # Under `--warm`: why it ran cold or, if it ran warm, why no more was preloaded.
    reason: str | None = None
    # What it spent on importing installed packages for itself.
    import_seconds: float | None = None


class MetricSource(msgspec.Struct, kw_only=True):
    """Where a metric's last value was read, and what that place says about it."""

    where: str
    points: int = 1
    last_step: float | None = None
    kind: MetricKind = "printed"
    # The line, and the data that it or its heading names: `test`, `val` or `train`.
    text: str = ""
    split: str = ""
    is_in_bar: bool = False
    # True for a value that was given once, before any curve began.
    is_before_curves: bool = False
    # False where the points are only numbered.
    has_steps: bool = True
    # The largest gap between steps, if they are uneven.
    step_gap: float = 0
    # The step at which a validation metric was best, if it clearly fell after that.
    peak_step: float | None = None

    @property
    def file(self) -> str:
        return self.where.rpartition(":")[0] if self.line else self.where

    @property
    def line(self) -> int:
        _, colon, number = self.where.rpartition(":")
        return int(number) if colon and number.isdecimal() else 0


class ResultFile(msgspec.Struct, kw_only=True):
    """A small file of results or a log that the run wrote."""

    path: str
    # Where it lies in the run's directory. Bundles do not hold it.
    copy: str
    # The bytes before this are from earlier runs.
    start: int = 0


class Sweep(msgspec.Struct, kw_only=True):
    """The call that a run was part of."""

    id: str
    # Every seed that the revision is meant to have, so that a missing one shows.
    seeds: str
    # True where `--of` or a plan gave that list.
    declared: bool = False
    # The checksum of the frozen plan that `run` followed.
    plan: str | None = None
    # In a search, the plan's names or globs of the metrics to hide.
    held_out: list[str] | None = None
    # With `--accept-change`: the id of the revision joined, and why.
    joins: str | None = None
    reason: str | None = None
    # With `--accept-change`: why runs may be pooled if they met different snapshots of a model.
    model_reason: str | None = None


class Verification(msgspec.Struct, kw_only=True):
    """What a `verify` run found."""

    # The id of the run that it made again.
    of: str
    verdict: Agreement
    tolerance: float | None = None
    # True where the checkout and the environment were rebuilt.
    clean: bool = False


class Owner(msgspec.Struct, kw_only=True):
    """The seedrun process that will complete the manifest."""

    host: str
    pid: int
    # Counted from boot, because the wall clock can be corrected during a run.
    started_after_boot: float


class SlurmTask(msgspec.Struct, kw_only=True):
    """The task of a job array that a run is an attempt of."""

    # seedrun's own name for the array, which it has before Slurm gives it a number.
    array: str
    index: int
    # As squeue and scancel write it: 1234_5.
    job: str | None = None
    restarts: int = 0
    node: str | None = None
    partition: str | None = None
    # Where this attempt begins in the task's output file, which a requeue appends to.
    log_start: int = 0
    # The attempt is over, but the task waits to start again.
    is_queued: bool = False
    # Slurm's reason for not starting it yet.
    waiting: str | None = None
    # The inputs that were no longer those of the submission.
    changed: list[str] = []
    # The hook would not let the script go on.
    is_refused: bool = False


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    # Sorts in the order of starting, and is the name of the run's directory.
    id: str
    name: str
    name_derived: bool = False
    task: str | None = None
    purpose: Purpose = "final"
    # A search run's place in the grid, or what a variance run varies.
    labels: dict[str, str] = {}
    seed: int
    command: list[str]
    # The command as typed, with its placeholders, and where it ran below the project's root.
    template: list[str]
    working_directory: str = "."
    # Where the project lay, so that an absolute path into it can be moved to another checkout.
    root: str = ""
    options: RunOptions = msgspec.field(default_factory=RunOptions)
    sweep: Sweep
    directory: str = ""
    status: Status
    exit_code: int | None = None
    # Why the run did not finish, in words.
    failure: str | None = None
    started: str
    seconds: float | None = None
    peak_memory_bytes: int | None = None
    owner: Owner | None = None
    slurm: SlurmTask | None = None
    code: Code = msgspec.field(default_factory=Code)
    data: list[Data] = []
    config: list[ConfigFile] = []
    environment: Environment = msgspec.field(default_factory=Environment)
    seeding: Seeding = msgspec.field(default_factory=Seeding)
    start: Start = msgspec.field(default_factory=Start)
    models: list[ModelUse] = []
    notes: dict[str, Any] = {}
    # `kind:name` to checksum, version or value; see `model.inputs`.
    inputs: dict[str, str] = {}
    # Set on disk where `inputs` is too long to keep in every manifest.
    inputs_checksum: str | None = None
    # Files written outside the run's own directory.
    outputs: dict[str, WriteMode] = {}
    # None until the run has ended, and before version 0.2.
    files: FileUse | None = None
    # The paths that `--shared` has declared in the run's store.
    shared: list[str] = []
    metrics: dict[str, Number] = {}
    metric_sources: dict[str, MetricSource] = {}
    metric_problems: list[str] = []
    metric_notes: list[str] = []
    # None before version 0.2, which read neither trackers nor unnamed files.
    result_files: list[ResultFile] | None = None
    verification: Verification | None = None
    # What could not be captured, and why.
    missing: dict[str, str] = {}

    @property
    def short_id(self) -> str:
        """The random end of the id."""
        return self.id.rpartition("-")[2]

    @property
    def is_under_way(self) -> bool:
        return self.status in UNFINISHED or bool(self.slurm and self.slurm.is_queued)
