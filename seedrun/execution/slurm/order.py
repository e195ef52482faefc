"""What the tasks of an array are to do. A command may hold secrets, so it is never put on disk.

It travels as JSON, so that a queued task can read it after seedrun was upgraded.
"""

import base64
import json
import os
import zlib
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from seedrun.capture.secrets import Secrets
from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Experiment, Job

# Slurm hands variables with its own prefix to a job even under --export=NONE.
_PREFIX = "SLURM_SEEDRUN_ORDER_"
# Linux starts no program that has a variable of over 128 KiB.
_PIECE = 100_000

# A task reads this many of the call's first runs, and as many just before its own.
SIBLINGS = 16


class Assignment(msgspec.Struct):
    """An experiment, as its tasks need it."""

    experiment: Experiment
    # Known from the whole environment, of which a task may get only a part.
    secrets: tuple[str, ...]
    # The ids of a few runs that finished earlier.
    history: list[str]

    @classmethod
    def of(cls, experiment: Experiment, history: list[str]) -> Assignment:
        """With only the variables that must arrive whatever Slurm is told to export."""
        needed = {"PATH", *experiment.options.env}
        environment = {
            name: value
            for name, value in experiment.environment.items()
            if name in needed or os.environ.get(name) != value
        }
        return cls(replace(experiment, environment=environment), experiment.secrets.values, history)


class Task(msgspec.Struct):
    # Its place in the order's `assignments`.
    assignment: int
    run_id: str
    seed: int
    held_seed: int | None
    streams: dict[str, int]


class Order(msgspec.Struct):
    store: Path
    array: str
    assignments: list[Assignment]
    # By index in the array.
    tasks: list[Task]
    # The names and ids of the first runs of the whole call, which may be in another array.
    leaders: list[tuple[str, str]]
    fail_fast: bool

    def job(self, index: int, environment: Mapping[str, str]) -> Job:
        """A task's job, on a node that has this environment."""
        task = self.tasks[index]
        given = self.assignments[task.assignment]
        experiment = replace(
            given.experiment, environment={**environment, **given.experiment.environment}
        )
        on_node = Secrets.gather(experiment.environment, [], [])
        experiment.secrets = Secrets(given.secrets + on_node.values)
        return Job(experiment, task.seed, task.streams, held_seed=task.held_seed)

    def run_of(self, task: Task) -> tuple[str, str]:
        """The name and the id of a task's pending run."""
        return self.assignments[task.assignment].experiment.name, task.run_id

    def to_variables(self) -> dict[str, str]:
        # Unlike msgspec's encoder, `json` keeps arguments that are not UTF-8.
        content = json.dumps(msgspec.to_builtins(self, enc_hook=os.fspath)).encode()
        text = base64.b64encode(zlib.compress(content)).decode()
        starts = range(0, len(text), _PIECE)
        return {f"{_PREFIX}{n:03}": text[start : start + _PIECE] for n, start in enumerate(starts)}

    @staticmethod
    def take_from(environment: MutableMapping[str, str]) -> Order:
        """The order is removed, so that the script's environment does not hold it."""
        names = sorted(name for name in environment if name.startswith(_PREFIX))
        text = "".join(environment.pop(name) for name in names)
        try:
            content = json.loads(zlib.decompress(base64.b64decode(text)))
            return msgspec.convert(content, Order, dec_hook=lambda _, path: Path(path))
        except (ValueError, zlib.error) as error:
            raise SeedrunError(
                f"This task cannot read what it was submitted with ({error}); submit it again with"
                " --resume."
            ) from None


def tasks_of(jobs: Sequence[Job], run_ids: Sequence[str]) -> tuple[list[Experiment], list[Task]]:
    places = {each: n for n, each in enumerate(dict.fromkeys(job.experiment for job in jobs))}
    return list(places), [
        Task(places[job.experiment], run_id, job.seed, job.held_seed, job.streams)
        for job, run_id in zip(jobs, run_ids, strict=True)
    ]
