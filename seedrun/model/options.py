"""The options of a sweep, each defined once: as a flag, a key of the plan and a manifest field."""

from typing import Annotated

import msgspec


def option(description: str, metavar: str | None = None, *, group: str, short: str = "") -> object:
    """What `--help` and the plan's schema say about a field."""
    extra = {"metavar": metavar, "group": group, "short": short}
    return msgspec.Meta(description=description, extra=extra)


class RunOptions(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What shapes one run. A manifest keeps these, so that the run can be made again."""

    data: Annotated[
        list[str], option("A file or folder to checksum. Repeatable.", "PATH", group="Inputs")
    ] = []
    code: Annotated[
        list[str],
        option("A file or folder that counts as code. Repeatable.", "PATH", group="Inputs"),
    ] = []
    env: Annotated[
        list[str],
        option("A variable to record with its value. Repeatable.", "NAME", group="Inputs"),
    ] = []
    own: Annotated[
        list[str],
        option("An output to move into each run's folder. Repeatable.", "PATH", group="Inputs"),
    ] = []
    shared: Annotated[
        list[str],
        option("A file or folder meant to be common to runs. Repeatable.", "PATH", group="Inputs"),
    ] = []
    seed_arg: Annotated[
        str | None,
        option("The script's seed option, such as --rng or train.seed=.", "FLAG", group="Seeding"),
    ] = None
    streams: Annotated[
        list[str],
        option("Named seeds to derive, such as split,init.", "NAMES", group="Seeding"),
    ] = []
    override_seeds: Annotated[
        bool, option("Replace the script's constant seeds with derived ones.", group="Seeding")
    ] = False
    deterministic: Annotated[
        bool, option("Make torch, TensorFlow and JAX use deterministic kernels.", group="Seeding")
    ] = False
    metrics_file: Annotated[
        list[str],
        option("A file of metrics that a run writes; takes {seed} and *.", "PATH", group="Metrics"),
    ] = []
    metric: Annotated[
        list[str],
        option("Read a metric from the output. Repeatable.", "NAME=REGEX", group="Metrics"),
    ] = []
    timeout: Annotated[
        str | None, option("Stop a run after this long: 90, 15m, 2h.", "TIME", group="Runs")
    ] = None


class SweepOptions(msgspec.Struct, kw_only=True, omit_defaults=True):
    """How the runs of one call are scheduled and shown."""

    resume: Annotated[bool, option("Run only the seeds not yet finished.", group="Runs")] = False
    accept_change: Annotated[
        str | None,
        option("Resume although inputs changed; reports give the reason.", "REASON", group="Runs"),
    ] = None
    recheck: Annotated[
        bool,
        option("With --resume: keep the runs if one seed gives the same result.", group="Runs"),
    ] = False
    fail_fast: Annotated[bool, option("Start no seed after one fails.", group="Runs")] = False
    quiet: Annotated[
        bool, option("Send the script's output only to its log.", group="Runs", short="-q")
    ] = False
    dry_run: Annotated[
        bool, option("Print the commands and variables; run nothing.", group="Runs")
    ] = False
    jobs: Annotated[
        str | None, option("Runs to keep going at once, or auto.", "N", group="Scale", short="-j")
    ] = None
    gpus: Annotated[
        str | None, option("Give each run one of these GPUs: 0,1 or all.", "IDS", group="Scale")
    ] = None
    warm: Annotated[
        bool, option("Import a Python script's libraries once, and fork each run.", group="Scale")
    ] = False
    on: Annotated[
        str | None, option("Where to run: local, or slurm for a job array.", "PLACE", group="Scale")
    ] = None
    sbatch: Annotated[
        list[str],
        option("Options for sbatch, such as '-p gpu --gpus 1 -t 2:00:00'.", "ARGS", group="Scale"),
    ] = []
    detach: Annotated[bool, option("Return once the jobs are submitted.", group="Scale")] = False
