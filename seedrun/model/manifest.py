"""The record of one run. docs/store.md describes each field for users."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from seedrun.model.numbers import Number
from seedrun.model.options import RunOptions

# A change that older files would not survive needs the next number and a migration.
FORMAT = 1

Status = Literal["pending", "running", "finished", "failed", "timeout", "interrupted", "lost"]
UNFINISHED = "pending", "running"
# Only `final` runs enter an aggregate.
Purpose = Literal["final", "search", "verify", "variance"]
WriteMode = Literal["replace", "append"]
Agreement = Literal["identical", "close", "different"]


def timestamp(seconds: float) -> str:
    """A moment since the epoch, as manifests hold it."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Code(msgspec.Struct, kw_only=True):
    commit: str | None = None
    dirty: bool = False
    # Of the code inputs alone, so a README edit or a commit leaves it as it is.
    checksum: str | None = None
    branch: str | None = None
    remote: str | None = None
    # The file in the run's directory that turns the commit into the working tree.
    patch: str | None = None
    changes_checksum: str | None = None
    changed: list[str] = []
    submodules: dict[str, str] = {}


class Data(msgspec.Struct, kw_only=True):
    path: str
    # `sha256:…` of the content, or `stat:…` of sizes and times where found data is too large.
    checksum: str
    bytes: int
    files: int
    origin: Literal["declared", "command", "read"] = "declared"


class ConfigFile(msgspec.Struct, kw_only=True):
    path: str
    checksum: str
    # The copy in the run's directory, with secrets masked.
    copy: str | None = None


class Gpu(msgspec.Struct, kw_only=True):
    index: int
    uuid: str | None = None
    name: str | None = None
    memory_bytes: int | None = None


class Environment(msgspec.Struct, kw_only=True):
    python: str | None = None
    interpreter: str | None = None
    # None where the interpreter is unknown, which is not the same as having no packages.
    packages: dict[str, str] | None = None
    package_paths: list[str] = []
    # The folder or URL of each package that came from no index.
    package_sources: dict[str, str] = {}
    # Those the run could see; `machine_gpus` has them all.
    gpus: list[Gpu] = []
    machine_gpus: list[Gpu] = []
    gpu_driver: str | None = None
    cuda: str | None = None
    variables: dict[str, str] = {}
    host: str = ""
    os: str = ""
    cpu: str = ""
    cores: int = 0
    memory_bytes: int = 0
    threads: dict[str, int] = {}

    @property
    def gpu_models(self) -> list[str]:
        """Such as `2 × NVIDIA H100`."""
        counts = Counter(gpu.name or "unknown GPU" for gpu in self.gpus)
        return [f"{n} × {name}" if n > 1 else name for name, n in sorted(counts.items())]


class Pin(msgspec.Struct, kw_only=True):
    """A generator that was seeded with a constant."""

    generator: str
    value: int
    where: str


# run: a global generator that seedrun seeded. fresh: made without a seed, so seedrun gave one.
# global: a global generator that the script seeded. The rest are generators of their own, which
# drive a part of the run (an estimator, a sampler), have an unknown use (private), only make a
# synthetic data set, or are a library's internal affair.
SourceKind = Literal["run", "fresh", "global", "part", "private", "data", "internal"]


class Source(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One generator as seeded from one place. Comparing runs shows whether the seed reaches it."""

    generator: str
    kind: SourceKind
    where: str = ""
    # The lines that led to `where`, and the library that seeded on that line's behalf.
    callers: str = ""
    library: str = ""
    # The lowest few that it was given and, where there were more, a digest of them all.
    values: list[int] = []
    digest: int = 0
    # Its place among the run's seedings, from 1; 0 in a worker.
    order: int = 0
    # The `order` of the last seeding before its last draw. None if it was never drawn from.
    drawn_after: int | None = None


class Seeding(msgspec.Struct, kw_only=True):
    via: list[str] = []
    pinned: list[Pin] = []
    # What the hook handed to the script's own parser, such as ["--seed", "3"].
    arguments: list[str] = []
    hash_seed: int | None = None
    streams: dict[str, int] = {}
    # The streams that the script looked up, in lower case and with `_` for `-`.
    streams_read: list[str] = []
    # Constants that `--override-seeds` replaced.
    overridden: list[Pin] = []
    deterministic: bool = False
    # None unless a Python script was watched to its end.
    sources: list[Source] | None = None
    # How the seed's value got to code that could use it out of sight: `option`, `variable`…
    handed: list[str] = []
    # Imported libraries whose generators cannot be watched, such as xgboost.
    unwatched: list[str] = []
    # Outputs that were downloaded, and those written before the seed could have had any effect.
    downloads: list[str] = []
    unseeded_outputs: list[str] = []
    # Outputs that the run read before it first wrote them.
    updated: list[str] = []
    # The folders above its outputs that the run made itself.
    made_folders: list[str] = []


# The client that made the calls; `hub` for a download, `note` for `seedrun.note`.
ModelVia = Literal["openai", "anthropic", "hub", "note"]


class Start(msgspec.Struct, kw_only=True):
    """How the run's process came to be."""

    # True where it was forked from a process that had imported the `preloaded` libraries.
    warm: bool = False
    preloaded: list[str] = []
    # Under `--warm`: why it ran cold or, if it ran warm, why no more was preloaded.
    reason: str | None = None
    # What it spent on importing installed packages for itself.
    import_seconds: float | None = None


class ModelUse(msgspec.Struct, kw_only=True):
    """One snapshot of a model, as one run met it."""

    # What the script asked for, and what the reply named or the hub resolved that to.
    name: str
    snapshot: str | None = None
    first_call: str | None = None
    last_call: str | None = None
    calls: int = 0
    via: ModelVia = "note"
    # The server's host and port; on the hub, the branch or tag unless it is main.
    endpoint: str | None = None
    revision: str | None = None
    # The first few distinct values of each.
    fingerprints: list[str] = []
    temperatures: list[float] = []
    seeds: list[int] = []
    # Whether some call left the model free to sample: no seed, and no temperature of 0.
    samples: bool = False
    # For a sample of the requests, a digest to its replies' digests, with spaces between.
    replies: dict[str, str] = {}
    # Of every request and reply.
    replies_checksum: str | None = None

    @property
    def is_hosted(self) -> bool:
        return self.via != "hub"

    @property
    def samples_from_seed(self) -> bool:
        return bool(self.seeds) and self.temperatures != [0]

    @property
    def label(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


class MetricSource(msgspec.Struct, kw_only=True):
    """Where a metric's last value was read, and how long its curve is."""

    where: str
    points: int = 1
    last_step: float | None = None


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
    metrics: dict[str, Number] = {}
    metric_sources: dict[str, MetricSource] = {}
    metric_problems: list[str] = []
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
