"""From recorded runs back to the experiments and jobs that make them again."""

import os
import re
import socket
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from seedrun.analysis.revisions import inputs_of
from seedrun.capture.programs import is_python
from seedrun.capture.secrets import MASK
from seedrun.capture.variables import RECORDED, variable_inputs
from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Experiment, Job, new_sweep
from seedrun.model.inputs import ABSENT, split_key
from seedrun.model.manifest import Manifest
from seedrun.model.options import RunOptions
from seedrun.project import Project
from seedrun.words import listed

SECRET = "SEEDRUN_SECRET_"
_GPUS = "CUDA_VISIBLE_DEVICES"


@dataclass
class Stage:
    """Where runs are made again."""

    project: Project
    # An interpreter to use in place of the one that the command names.
    python: str | None = None
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))


def jobs_for(name: str, runs: Sequence[Manifest], stage: Stage) -> list[Job]:
    sweep = new_sweep(run.seed for run in runs)
    # Seeds of one revision may have come from calls with other options.
    experiments: dict[bytes, Experiment] = {}
    jobs = []
    for run in runs:
        key = msgspec.json.encode([run.template, run.options, run.root, _asked_variables(run)])
        if key not in experiments:
            options = _moved(msgspec.to_builtins(run.options), run, stage)
            root = stage.project.root
            experiments[key] = Experiment(
                Project(root, root / run.working_directory),
                _with_interpreter(_moved(_with_secrets(run.template), run, stage), run, stage),
                msgspec.convert(options, RunOptions),
                sweep,
                name=name,
                task=run.task,
                purpose="verify",
                environment=_environment(run, stage),
            )
        jobs.append(Job(experiments[key], run.seed, run.seeding.streams, _job_variables(run)))
    return jobs


def require_variables(runs: Sequence[Manifest], unset: Sequence[str]) -> None:
    """Stop unless the user has supplied what the record holds only masked, or as a digest."""
    template = runs[0].template
    needs = [
        f"{variable} to the secret in {label}"
        for variable, label in zip(_secret_variables(), _masked_words(template), strict=False)
        if variable not in os.environ
    ]
    absent = [name for name in _unknown_values(runs) if name not in os.environ]
    absent = [name for name in absent if name not in unset]
    needs += [f"{name} as it was then" for name in absent]
    if needs:
        escape = f" To run without, add --unset {','.join(absent)}." if absent else ""
        raise SeedrunError(
            "The run had values that seedrun does not store. In front of this command, set"
            f" {listed(needs, most=20)}.{escape}"
        )


def other_values(runs: Sequence[Manifest], experiment: Experiment) -> list[str]:
    """The variables that are known only by digest, and now have another value."""
    recorded = inputs_of(runs)
    names = [name for name in _unknown_values(runs) if name in experiment.environment]
    now = variable_inputs(experiment.environment, names, experiment.secrets)
    return [split_key(key)[1] for key, digest in now.items() if recorded.get(key, digest) != digest]


def given_variables(run: Manifest) -> dict[str, str]:
    """Those that a repeat takes from the record."""
    return _asked_variables(run) | _job_variables(run)


def _unknown_values(runs: Sequence[Manifest]) -> list[str]:
    values = {name: value for run in runs for name, value in run.environment.variables.items()}
    read = (name for name, digest in _read_variables(inputs_of(runs).items()) if digest != ABSENT)
    return [name for name in dict.fromkeys([*values, *read]) if MASK in values.get(name, MASK)]


def _read_variables(inputs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    return ((split_key(key)[1], value) for key, value in inputs if key.startswith("variable:"))


def _secret_variables() -> Iterator[str]:
    return (f"{SECRET}{number}" for number in count(1))


def _masked_words(template: Sequence[str]) -> Iterator[str]:
    for before, word in zip(["", *template], template, strict=False):
        yield from [f"`{before} {word}`" if word == MASK else f"`{word}`"] * word.count(MASK)


def _with_secrets(template: Sequence[str]) -> list[str]:
    values = (os.environ.get(name, MASK) for name in _secret_variables())
    return [re.sub(re.escape(MASK), lambda _: next(values), word) for word in template]


def _moved(value: Any, run: Manifest, stage: Stage) -> Any:
    """With absolute paths into the recorded project leading into this one."""
    if isinstance(value, dict):
        return {key: _moved(item, run, stage) for key, item in value.items()}
    if isinstance(value, list):
        return [_moved(item, run, stage) for item in value]
    return moved(value, run.root, stage.project.root) if isinstance(value, str) else value


def moved(text: str, source: str, target: Path) -> str:
    whole_path = rf"(?<![\w.}}-]){re.escape(source)}(?![\w.-])"
    return re.sub(whole_path, lambda _: str(target), text) if source.strip("/") else text


def _with_interpreter(command: list[str], run: Manifest, stage: Stage) -> list[str]:
    if not stage.python:
        return command
    programs = os.path.dirname(_moved(run.environment.interpreter or "", run, stage))
    cwd = stage.project.root / run.working_directory

    def swapped(word: str) -> str:
        # Such as .venv/bin/torchrun, which PATH now finds in the other environment.
        is_its_own = os.sep in word and os.path.dirname(os.path.normpath(cwd / word)) == programs
        return os.path.basename(word) if is_its_own else word

    first, *rest = map(swapped, command)
    return [stage.python if is_python(first) else first, *rest]


def _asked_variables(run: Manifest) -> dict[str, str]:
    """Those of `--env`."""
    known = run.environment.variables.items()
    return {name: value for name, value in known if name not in RECORDED and MASK not in value}


def _environment(run: Manifest, stage: Stage) -> dict[str, str]:
    read = dict(_read_variables(run.inputs.items()))
    recorded = run.environment.variables
    was_unset = {name for name in (*RECORDED, *run.options.env) if name not in recorded}
    was_unset |= {name for name, digest in read.items() if digest == ABSENT}
    # Which GPUs may be used is for the user or the scheduler to say.
    was_unset.discard(_GPUS)
    environment = {
        name: value for name, value in stage.environment.items() if name not in was_unset
    }
    environment |= _moved(_asked_variables(run), run, stage)
    environment |= {k: v for k, v in _job_variables(run).items() if read.get(k, ABSENT) != ABSENT}
    _put_first(environment, "PYTHONPATH", _import_roots(run, stage))
    _put_first(environment, "PATH", [os.path.dirname(stage.python)] if stage.python else [])
    return environment


def _put_first(environment: dict[str, str], name: str, paths: list[str]) -> None:
    if paths:
        environment[name] = os.pathsep.join(filter(None, [*paths, environment.get(name)]))


def _import_roots(run: Manifest, stage: Stage) -> list[str]:
    """Where PYTHONPATH or an editable install had led to the project's own modules."""
    modules = (split_key(key)[1] for key in run.inputs if key.startswith("code:"))
    folders = {os.path.dirname(stage.project.path_of(name)) + "/" for name in modules}
    paths: list[str] = _moved(run.environment.package_paths, run, stage)
    return [path for path in paths if path and any(f.startswith(f"{path}/") for f in folders)]


def _job_variables(run: Manifest) -> dict[str, str]:
    known = run.environment.variables.items()
    variables = {name: value for name, value in known if name in RECORDED and MASK not in value}
    if run.seeding.hash_seed is not None:
        variables["PYTHONHASHSEED"] = str(run.seeding.hash_seed)
    # As many GPUs as then. Their numbers mean nothing on another machine, or in another job.
    devices = variables.get(_GPUS, "")
    if devices not in ("", "-1"):
        if _GPUS in os.environ:
            variables[_GPUS] = ",".join(os.environ[_GPUS].split(",")[: devices.count(",") + 1])
        elif run.environment.host != socket.gethostname():
            variables[_GPUS] = ",".join(map(str, range(devices.count(",") + 1)))
    return variables
