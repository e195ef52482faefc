"""The sbatch command for one array, and what `--sbatch` may add to it."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence

from seedrun.errors import SeedrunError
from seedrun.store.slurm import client
from seedrun.store.slurm.arrays import ArrayFiles

SUBMIT_SECONDS = 120
# Slurm's own default for MaxArraySize.
USUAL_ARRAY_SIZE = 1001
# Each task is handed its whole array's list of runs.
LARGEST_ARRAY = 5000

_OWN_LOGS = "each run's logs are kept in the store"
_RESERVED = {
    ("-a", "--array"): "--seeds makes the array, and -j throttles it",
    ("-o", "--output"): _OWN_LOGS,
    ("-e", "--error"): _OWN_LOGS,
    ("--open-mode",): _OWN_LOGS,
    ("-D", "--chdir"): "runs start in the folder that you call seedrun from",
    ("-W", "--wait"): "seedrun follows the jobs unless you add --detach",
    ("--wrap",): "the command goes after --",
    ("--test-only",): "--dry-run shows what would be submitted",
    ("-Q", "--quiet"): "seedrun needs the job's id",
    ("-M", "--clusters"): "set SLURM_CLUSTERS, which squeue and scancel follow too",
}
# The variables for those options, and one that a job which submits would hand down.
_NOT_PASSED = {"SBATCH_ERROR", "SBATCH_WAIT", "SLURM_RESTART_COUNT"}


class Sbatch:
    def __init__(self, given: Sequence[str]) -> None:
        try:
            self._words = [word for text in given for word in shlex.split(text)]
        except ValueError as error:
            raise SeedrunError(f"--sbatch cannot be split into words ({error}).") from None
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for flags in (*_RESERVED, ("-d", "--dependency")):
            parser.add_argument(*flags, dest=flags[-1], nargs="?", const="")
        found = vars(parser.parse_known_args(self._words)[0])
        for flags, remedy in _RESERVED.items():
            if found[flags[-1]] is not None:
                raise SeedrunError(f"Leave {flags[-1]} out of --sbatch: {remedy}.")
        self._dependency: str = found["--dependency"] or ""

    def command(
        self, name: str, files: ArrayFiles, size: int, throttle: int | None, after: str | None
    ) -> list[str]:
        """`after` is an array that must end first, since a throttle holds within one only."""
        if "\\" in str(files.directory):
            raise SeedrunError("Slurm cannot write to a path with a \\; choose another --store.")
        # -P keeps the project's own modules from standing in for seedrun's.
        task = shlex.join(["exec", sys.executable, "-P", "-m", "seedrun.execution.slurm.task"])
        return [
            "sbatch",
            # Before the user's words, so that a stray one is not taken for a script to submit.
            f"--wrap={task}",
            f"--job-name={name}",
            "--export=ALL",
            *self._words,
            *([self._waiting_for(after)] if after else []),
            f"--array=0-{size - 1}" + (f"%{throttle}" if throttle else ""),
            f"--output={files.log_pattern}",
            "--open-mode=append",
            "--parsable",
        ]

    def _waiting_for(self, job: str) -> str:
        # Slurm takes no mixture of `a?b` and `a,b`; the earlier array has waited for those.
        own = [self._dependency] if self._dependency and "?" not in self._dependency else []
        return "--dependency=" + ",".join([*own, f"afterany:{job}"])


def submit(command: Sequence[str], variables: Mapping[str, str]) -> str:
    """The id of the new job."""
    environment = {k: v for k, v in os.environ.items() if k not in _NOT_PASSED} | dict(variables)
    answer = client.call(command, SUBMIT_SECONDS, environment)
    # Sites wrap sbatch in scripts that print more.
    if jobs := re.findall(r"(?m)^(\d+)(?:;\S+)?$", answer):
        return str(jobs[-1])
    raise client.SlurmError(f"sbatch gave no job id, but {answer.strip()[:200]!r}")


def array_size(configuration: Mapping[str, str]) -> int:
    limits = re.findall(r"max_array_tasks=(\d+)", configuration.get("SchedulerParameters", ""))
    limits.append(configuration.get("MaxArraySize", USUAL_ARRAY_SIZE))
    # Where arrays are switched off, sbatch says so itself.
    return max(1, min(LARGEST_ARRAY, *map(int, limits)))
