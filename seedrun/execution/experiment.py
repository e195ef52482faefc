"""What is to be run: an experiment, and one job for each of its seeds."""

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from seedrun.capture.file_kinds import kind_of
from seedrun.capture.programs import find_program, path_candidates, starts_python
from seedrun.capture.secrets import Secrets, mark_of_masked
from seedrun.errors import SeedrunError
from seedrun.metrics.patterns import MetricPattern, parse_pattern
from seedrun.model.inputs import COMMAND
from seedrun.model.manifest import Purpose, Sweep
from seedrun.model.options import RunOptions
from seedrun.project import Project, storable
from seedrun.seeds import format_seeds

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(eq=False)
class Experiment:
    project: Project
    template: list[str]
    options: RunOptions
    sweep: Sweep
    name: str = ""
    name_derived: bool = False
    task: str | None = None
    purpose: Purpose = "final"
    labels: dict[str, str] = field(default_factory=dict)
    # For each `{dir:NAME}`, the folder of each seed.
    stages: dict[str, dict[int, str]] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    def __post_init__(self) -> None:
        lists = {"streams": _split(self.options.streams), "env": _split(self.options.env)}
        self.options = msgspec.structs.replace(self.options, **lists)

    @cached_property
    def secrets(self) -> Secrets:
        named = (path for path in path_candidates(self.template) if kind_of(path, 0) == "config")
        files = {self.project.root / ".env", *(self.project.cwd / p for p in (".env", *named))}
        return Secrets.gather(self.environment, self.template, files)

    def masked(self, command: list[str]) -> list[str]:
        return [storable(word) for word in self.secrets.mask_command(command)]

    @cached_property
    def is_python(self) -> bool:
        return starts_python(self.template, str(self.project.cwd), self.environment.get("PATH"))

    @cached_property
    def program(self) -> str:
        word = self.template[0]
        if found := find_program(word, str(self.project.cwd), self.environment.get("PATH")):
            return found
        shown = self.masked([word])[0]
        if os.path.isfile(self.project.cwd / word):
            remedy = "start it through its interpreter, as in `python train.py`"
            if os.sep in word:
                raise SeedrunError(f"{shown} is not executable; chmod +x it, or {remedy}.")
            raise SeedrunError(f"{shown} is not on PATH; write ./{shown}, or {remedy}.")
        if re.match(r"\w+=", word):
            raise SeedrunError(f"{shown} is no program; set variables before `seedrun`.")
        if word.isdigit():
            raise SeedrunError(f"{shown} is no program; write seeds without spaces: --seeds 0,1,2.")
        if " " in word:
            raise SeedrunError(f"{shown!r} is no program; leave out the quotes, or use sh -c.")
        raise SeedrunError(f"The program {shown} was not found; check its name and your PATH.")

    @cached_property
    def patterns(self) -> list[MetricPattern]:
        return [parse_pattern(text) for text in self.options.metric]

    @cached_property
    def timeout_seconds(self) -> float | None:
        if self.options.timeout is None:
            return None
        match = re.fullmatch(r"(\d{1,9}\.?\d*|\.\d+) ?([a-z]*)", self.options.timeout.lower())
        if not match or match[2] not in _UNIT_SECONDS or not float(match[1]):
            raise SeedrunError(
                f"--timeout {self.options.timeout} is no length of time; write 90, 15m or 2h."
            )
        return float(match[1]) * _UNIT_SECONDS[match[2]]

    @cached_property
    def working_directory(self) -> str:
        return self.project.name_of(str(self.project.cwd))

    @cached_property
    def option_inputs(self) -> dict[str, str]:
        """The command but for the seed, the same in every checkout, and how it is seeded."""
        words = [word.replace(f"{self.project.root}/", "./") for word in self.template]
        command = shlex.join(self.masked(words))
        place = "" if self.working_directory == "." else f"cd {self.working_directory}; "
        return {
            COMMAND: place + command + mark_of_masked(words),
            "option:own": ",".join(sorted(self.options.own)) or "none",
            "option:seed-arg": self.options.seed_arg or "none",
            "option:streams": ",".join(sorted(self.options.streams)) or "none",
            "option:override-seeds": "on" if self.options.override_seeds else "off",
            "option:deterministic": "on" if self.options.deterministic else "off",
        }


@dataclass
class Job:
    experiment: Experiment
    seed: int
    # Stream seeds to use in place of those derived from `seed`.
    streams: dict[str, int] = field(default_factory=dict)
    # Variables that stand over all others.
    variables: dict[str, str] = field(default_factory=dict)
    # The seed that the script gets, where `seed` only numbers the run.
    held_seed: int | None = None
    # Whether `--warm` was asked for.
    wants_warm: bool = False

    @property
    def given_seed(self) -> int:
        return self.seed if self.held_seed is None else self.held_seed


def new_sweep(seeds: Iterable[int], *, declared: bool = False) -> Sweep:
    return Sweep(id=os.urandom(6).hex(), seeds=format_seeds(seeds), declared=declared)


def _split(values: list[str]) -> list[str]:
    """`--streams a,b` and `--streams a --streams b` mean the same."""
    return list(dict.fromkeys(name for value in values for name in value.replace(",", " ").split()))
