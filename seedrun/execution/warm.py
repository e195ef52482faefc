"""`--warm`: which commands can be forked from a server, and what there is to say about it."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace

from seedrun.capture.programs import is_python, is_python_script
from seedrun.child._seedrun.channel import is_per_run
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.inject import PLACEHOLDER
from seedrun.execution.process import Launch, Outcome
from seedrun.model.manifest import Manifest, Start
from seedrun.model.observations import Observations
from seedrun.project import storable
from seedrun.render.text import duration

# Python fixes it at start-up, so forked runs share one. A constant lets separate calls agree.
HASH_SEED = "0"
LEAST_SAVING_SECONDS = 1

# An interpreter flag, or several written together, and the one of them that takes a value.
_FLAGS = re.compile(r"-([bBdOPqRsuvIESix]*)(?:([cmWX])(.*))?", re.DOTALL)


class Cold(Exception):
    """The command cannot start warm. The message says why."""


@dataclass(frozen=True)
class Target:
    """The Python script or module that a command runs."""

    # How many of the command's words come before the script's own arguments.
    words: int
    module: str = ""


def ask_for(job: Job) -> Job:
    """The job as `--warm` runs it. A job that has a hash seed of its own keeps it."""
    shared = {"PYTHONHASHSEED": HASH_SEED} if _has_target(job.experiment) else {}
    return replace(job, variables=shared | job.variables, wants_warm=True)


class Starter:
    """Arranges how one experiment's runs start, with what its earlier ones have shown."""

    def __init__(self) -> None:
        self._late_imports: dict[str, None] = {}
        self._variables_set: set[str] = set()

    def arrange(self, job: Job, launch: Launch) -> tuple[Launch, Start]:
        """The launch with its order for a fork server, or else the reason that it has none."""
        if not job.wants_warm:
            return launch, Start()
        try:
            target = target_of(job.experiment)
        except Cold as why:
            return launch, Start(reason=storable(str(why)))
        own = {name: value for name, value in launch.environment.items() if is_per_run(name)}
        shared = sorted(item for item in launch.environment.items() if item[0] not in own)
        in_common = repr((launch.argv[: target.words], launch.cwd, shared))
        request = {
            "module": target.module,
            "arguments": launch.argv[target.words :],
            "variables": own,
            "late_imports": list(self._late_imports),
            "variables_set": sorted(self._variables_set),
        }
        return replace(launch, order=(in_common, request)), Start()

    def note(self, start: Start, outcome: Outcome, seen: Observations) -> None:
        start.warm, start.preloaded = bool(outcome.preloaded), list(outcome.preloaded)
        start.reason = start.reason or storable(outcome.remark) or None
        if seen.interpreter:
            start.import_seconds = round(sum(seen.import_seconds.values()), 3)
        if start.warm:
            self._late_imports |= dict.fromkeys(seen.import_seconds)
            self._variables_set |= seen.variables_set


def target_of(experiment: Experiment) -> Target:
    words = list(experiment.template)
    if sys.platform != "linux":
        raise Cold("only Linux can safely fork a process that has loaded numerical libraries")
    if is_python(words[0]):
        target = _after_flags(words)
    elif is_python_script(experiment.program):
        target = Target(1)
    else:
        raise Cold(f"the command starts with {os.path.basename(words[0])}, not with Python")
    if any(map(PLACEHOLDER.search, words[: target.words])):
        raise Cold("the script itself differs from seed to seed")
    return target


def _after_flags(words: list[str]) -> Target:
    position = 1
    while position < len(words) and words[position].startswith("-") and words[position] != "--":
        match = _FLAGS.fullmatch(words[position])
        if not match or match[0] == "-" or match[2] == "c" or set(match[1]) & set("IESix"):
            raise Cold(f"Python is started with {words[position][:2] if match else 'a long flag'}")
        position += 2 if match[2] and not match[3] else 1
        if match[2] == "m" and position <= len(words):
            return Target(position, match[3] or words[position - 1])
    position += words[position : position + 1] == ["--"]
    if position >= len(words):
        raise Cold("the command names no script")
    return Target(position + 1)


def cold_remark(run: Manifest) -> str | None:
    if run.start.warm or not run.start.reason:
        return None
    return f"running cold despite --warm: {run.start.reason}."


def hints(experiments: Iterable[Experiment], recorded: Iterable[Manifest], slots: int) -> list[str]:
    """One line, where imports took most of the time of this call's runs."""
    own = {(each.name, each.sweep.id) for each in experiments if _has_target(each)}
    runs = [run for run in recorded if (run.name, run.sweep.id) in own and run.status == "finished"]
    importing = sum(run.start.import_seconds or 0 for run in runs)
    share = importing / (sum(run.seconds or 0 for run in runs) or 1)
    # Each slot still imports once.
    saving = importing * (1 - slots / max(1, len(runs))) / slots
    if share < 0.5 or saving < LEAST_SAVING_SECONDS:
        return []
    took, last = f"imports took {min(share, 1):.0%} of the runs' time", runs[-1].start
    if last.warm and last.reason:
        return [f"{took}; --warm stopped sharing them because {last.reason}."]
    if last.warm or last.reason:
        return []
    return [f"{took}; --warm would save up to {duration(saving)} by making them once."]


def _has_target(experiment: Experiment) -> bool:
    try:
        target_of(experiment)
    except Cold:
        return False
    return True
