"""Looks at an experiment's inputs before and after each run, and fills in the manifest."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

import msgspec
from msgspec.structs import replace

from seedrun.analysis.revisions import written_by
from seedrun.capture import variables
from seedrun.capture.checksums import digest_of_listing
from seedrun.capture.code import PATCH_NAME, CodeState
from seedrun.capture.inputs import Before, FileInputs, FileTracker
from seedrun.capture.paths import Paths
from seedrun.capture.programs import is_python
from seedrun.capture.tracked import Tracked
from seedrun.execution.config_copies import copy_config
from seedrun.execution.experiment import Experiment
from seedrun.execution.probes import Probes
from seedrun.model.inputs import ABSENT, COMMAND, OUTPUT, REWRITTEN, split_key
from seedrun.model.manifest import Manifest
from seedrun.model.observations import Interpreter, Observations
from seedrun.project import storable
from seedrun.seeds import seeds_in
from seedrun.store import Store

MOST_CONFIG_COPIES = 20


class Survey(msgspec.Struct):
    """How things stand just before a run."""

    code: CodeState
    files: Before
    # Only for programs other than Python.
    tracked: Tracked | None
    interpreter: Interpreter | None


class _Summary(msgspec.Struct):
    """What a manifest says of its inputs, which takes a pass over them all."""

    inputs: dict[str, str]
    code_checksum: str
    configs: list[tuple[str, str]]

    @classmethod
    def of(cls, inputs: dict[str, str]) -> _Summary:
        keys = [key for key in inputs if key.startswith(("code:", "tracked:", "config:"))]
        code = {k: inputs[k] for k in keys if inputs[k] != OUTPUT and not k.startswith("config:")}
        configs = [
            (split_key(key)[1], inputs[key])
            for key in keys
            if key.startswith("config:") and inputs[key].startswith("sha256:")
        ]
        return cls(inputs, digest_of_listing(code), configs[:MOST_CONFIG_COPIES])


class Surveyor:
    def __init__(
        self, experiment: Experiment, store: Store, probes: Probes, history: Sequence[Manifest]
    ) -> None:
        self._experiment = experiment
        self._store = store
        self._probes = probes
        self._history = history
        project = experiment.project
        paths = Paths(project, probes.checksums, str(store.root))
        written = written_by(history)
        self._files = FileTracker(project, paths, experiment.options, str(store.root), written)
        self._code = probes.checkout(experiment)
        usual = filterfalse(variables.is_per_job, variables.RECORDED)
        self._always = experiment.option_inputs | self._variables([*usual, *experiment.options.env])
        # The last few, since one run's start and end are usually those of the next.
        self._summaries: list[_Summary] = []

    def survey(self, command: Sequence[str]) -> Survey:
        code, is_watched = self._code.before_run(), self._experiment.is_python
        tracked = None if is_watched else self._code.tracked(code)
        return Survey(code, self._files.before(command, is_watched), tracked, self._interpreter)

    def look_ahead(self) -> None:
        # For other programs, the end of a run asks git at once anyway.
        if self._experiment.is_python:
            self._code.look_ahead()

    def present_inputs(self, survey: Survey, recorded: Mapping[str, str]) -> dict[str, str]:
        """What a run would use if it started now, with each of the `recorded` inputs."""
        now = self._files.expected(survey.files, certain_only=False).inputs
        # These are settled only by the run itself.
        if REWRITTEN in recorded.values():
            now = {key: value for key, value in now.items() if recorded.get(key) != REWRITTEN}
        if survey.tracked:
            now |= self._files.tracked(survey.tracked.everything)
        others = [key for key in recorded if key not in now]
        if not survey.tracked and any(key.startswith("tracked:") for key in others):
            now |= self._files.tracked((self._code.tracked(survey.code) or Tracked()).everything)
        now |= self._files.present_values(others, recorded)
        names = [split_key(key) for key in others if key not in self._always]
        now |= self._always | self._variables(name for kind, name in names if kind == "variable")
        if survey.interpreter:
            installed = self._installed(survey.interpreter)
            used = (name for kind, name in names if kind == "package")
            now |= {f"package:{name}": installed.get(name, ABSENT) for name in used}
        return now

    def describe_start(self, run: Manifest, survey: Survey, environment: dict[str, str]) -> None:
        gpus, experiment = self._probes.gpus, self._experiment
        run.environment = replace(
            self._probes.machine,
            gpus=gpus.visible(environment.get("CUDA_VISIBLE_DEVICES")),
            machine_gpus=gpus.devices,
            gpu_driver=gpus.driver,
            cuda=gpus.cuda,
            variables=variables.recorded_values(
                environment, experiment.options.env, experiment.secrets
            ),
            threads=variables.thread_counts(environment),
        )
        run.code = replace(survey.code.record)
        if survey.code.patch:
            self._attach(run, PATCH_NAME, survey.code.patch)
        found = self._files.expected(survey.files, certain_only=True)
        if survey.tracked:
            found.inputs |= self._files.tracked(survey.tracked.certain)
        found.inputs = run.inputs | found.inputs
        self._fill(run, survey, found, survey.interpreter)

    def describe_end(self, run: Manifest, survey: Survey, seen: Observations) -> None:
        finished = run.status == "finished"
        found = self._files.after(survey.files, seen, finished)
        if not (self._experiment.is_python and seen.interpreter):
            self._add_unobserved(found, survey, run)
        if seen.interpreter:
            self._interpreter = seen.interpreter
            installed = self._installed(seen.interpreter)
            used = self._probes.packages.providing(seen.imported, seen.interpreter.paths)
            found.inputs |= {f"package:{name}": installed[name] for name in sorted(used)}
            found.inputs |= self._variables(filterfalse(variables.is_per_job, seen.variables))
        found.missing |= {f"hook {part}": why for part, why in seen.faults.items()}
        self._fill(run, survey, found, self._interpreter)

    def _add_unobserved(self, found: FileInputs, survey: Survey, run: Manifest) -> None:
        """What a program may have used where no hook could watch it."""
        finished = run.status == "finished"
        if before := survey.tracked or self._code.tracked(survey.code):
            after = self._code.tracked(self._code.after_run()) or before
            for name in self._files.rewritten(before.everything, after.everything):
                # The hook knows better, and "append" claims no file for this run alone.
                found.outputs.setdefault(name, "append" if _is_siblings(name, run) else "replace")
            found.inputs |= self._files.tracked(before.everything if finished else before.certain)
        expanded = variables.expanded_by_shell(self._experiment.template, survey.files.named)
        found.inputs |= self._variables(filterfalse(variables.is_per_job, expanded))

    def _fill(
        self, run: Manifest, survey: Survey, found: FileInputs, interpreter: Interpreter | None
    ) -> None:
        run.missing |= survey.code.missing | found.missing
        if self._probes.gpus.problem:
            run.missing["gpus"] = self._probes.gpus.problem
        inputs = self._always | found.inputs
        if interpreter:
            run.missing.pop("packages", None)
            inputs["package:python"] = run.environment.python = interpreter.version
            run.environment.interpreter = storable(interpreter.executable)
            run.environment.packages = self._probes.packages.installed(interpreter.paths)
            run.environment.package_sources = self._probes.packages.sources(interpreter.paths)
            run.environment.package_paths = [storable(path) for path in interpreter.paths]
        else:
            run.missing["packages"] = "only those of Python are listed, and no Python was seen"
        summary = next((s for s in self._summaries if s.inputs == inputs), None)
        if not summary:
            self._summaries = [summary := _Summary.of(inputs), *self._summaries[:2]]
        run.inputs, run.code.checksum = summary.inputs, summary.code_checksum
        run.data, run.outputs = found.data, found.outputs
        copied = {config.path: config for config in run.config if config.copy}
        where = self._experiment, self._store, lambda path: Path(path).read_bytes()
        run.config = [copied.get(c[0]) or copy_config(run, *c, *where) for c in summary.configs]

    def _attach(self, run: Manifest, name: str, content: bytes) -> None:
        try:
            self._store.attach(run, name, content)
        except OSError as error:
            run.missing[name] = str(error.strerror)

    def _variables(self, names: Iterable[str]) -> dict[str, str]:
        return variables.variable_inputs(
            self._experiment.environment, names, self._experiment.secrets
        )

    def _installed(self, interpreter: Interpreter) -> dict[str, str]:
        return self._probes.packages.installed(interpreter.paths) | {"python": interpreter.version}

    @cached_property
    def _interpreter(self) -> Interpreter | None:
        """Asked where the command starts with Python, else taken to be that of the last run.

        That waits for the first survey, so that the guard starts meanwhile.
        """
        if is_python(self._experiment.template[0]):
            return self._probes.interpreter(self._experiment)
        command = self._experiment.option_inputs[COMMAND]
        for run in reversed(self._history):
            known = run.environment
            is_here = known.interpreter and os.path.exists(known.interpreter)
            if is_here and known.python and run.inputs.get(COMMAND) == command:
                return Interpreter(str(known.interpreter), known.python, tuple(known.package_paths))
        return None


def _is_siblings(name: str, run: Manifest) -> bool:
    """Whether a file is named after another seed, whose run may have written it meanwhile."""
    numbers = set(map(int, re.findall(r"[0-9]+", name)))
    return run.seed not in numbers and not numbers.isdisjoint(seeds_in(run.sweep.seeds))
