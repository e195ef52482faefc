"""Looks at an experiment's inputs before and after each run, and fills in the manifest."""

import contextlib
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
from seedrun.capture.packages import isolating_flags
from seedrun.capture.paths import Paths
from seedrun.capture.programs import is_python
from seedrun.capture.tracked import Tracked
from seedrun.execution.config_copies import copy_config
from seedrun.execution.experiment import Experiment
from seedrun.execution.freezing import Frozen
from seedrun.execution.probes import Probes
from seedrun.model.inputs import ABSENT, COMMAND, OUTPUT, REWRITTEN, split_key
from seedrun.model.manifest import Manifest
from seedrun.model.observations import Interpreter, Observations
from seedrun.project import storable
from seedrun.seeds import seeds_in
from seedrun.store import RunFiles, Store
from seedrun.words import listed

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
        self._snapshot: Frozen | None = None
        self._sources_kept: set[str] = set()

    def survey(self, command: Sequence[str]) -> Survey:
        experiment, frozen = self._experiment, self._frozen
        flags = "".join(isolating_flags(experiment.template))
        is_watched = experiment.is_python and set(flags).isdisjoint("IES")
        code = frozen.code if frozen and is_watched else self._code.before_run()
        tracked = None if is_watched else self._code.tracked(code)
        files = self._files.before(command, experiment.is_python)
        return Survey(code, files, tracked, self._interpreter)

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
            now |= self._files.tracked((self._tracked_now(survey) or Tracked()).everything)
        now |= self._files.present_values(others, recorded)
        now |= self._as_frozen(now, recorded)
        now |= self._probes.syntax.inputs(now, self._read_named)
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
        code = self._frozen.code if self._frozen else survey.code
        run.code = replace(code.record)
        if code.patch:
            self._attach(run, PATCH_NAME, code.patch)
        found = self._files.expected(survey.files, certain_only=True)
        if survey.tracked:
            found.inputs |= _without_python(self._files.tracked(survey.tracked.certain))
        if self._frozen:
            found.inputs |= self._frozen.checksums(found.inputs)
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
        if seen.interpreter and "hook" not in run.missing:
            found.inputs = _without_python(found.inputs)
            self._take_source(run, found, seen)
        found.missing |= {f"hook {part}": why for part, why in seen.faults.items()}
        self._fill(run, survey, found, self._interpreter)

    def _take_source(self, run: Manifest, found: FileInputs, seen: Observations) -> None:
        """Record the frozen files as the run saw them, and keep those that it imported."""
        if frozen := self._frozen:
            served = frozen.served_to(RunFiles.of(run), found.inputs)
            code = (key for key in found.inputs if key.startswith("code:"))
            unloaded = [key for key in code if self._path_of(key) not in seen.modules]
            kept = frozen.checksums([*served, *unloaded])
            found.inputs |= kept
            found.data = [
                replace(d, checksum=kept.get(f"data:{d.path}", d.checksum)) for d in found.data
            ]
        for path, checksum in seen.modules.items():
            if checksum not in self._sources_kept and path.endswith(".py"):
                self._sources_kept.add(checksum)
                with contextlib.suppress(OSError):
                    self._store.keep_source(self._read(path))

    def _as_frozen(self, now: Mapping[str, str], recorded: Mapping[str, str]) -> dict[str, str]:
        kept = self._frozen.checksums(now.keys() | recorded.keys()) if self._frozen else {}
        edited = [
            split_key(key)[1] for key in kept if key in recorded and now.get(key) != kept[key]
        ]
        if edited and (tell := self._probes.tell):
            self._probes.tell = None
            tell(f"{listed(edited, most=3)} changed; this sweep keeps the earlier version.")
        return kept

    def _tracked_now(self, survey: Survey) -> Tracked | None:
        return self._code.tracked(survey.code if survey.code.tree else self._code.before_run())

    def _read(self, path: str) -> bytes:
        return self._frozen.read(path) if self._frozen else Path(path).read_bytes()

    def _read_named(self, name: str) -> bytes:
        return self._read(self._experiment.project.path_of(name))

    def _path_of(self, key: str) -> str:
        return self._experiment.project.path_of(split_key(key)[1])

    @property
    def _frozen(self) -> Frozen | None:
        """None until the call takes its snapshot, which is after it has decided what to resume."""
        self._snapshot = self._snapshot or Frozen.of(self._experiment)
        return self._snapshot

    def _add_unobserved(self, found: FileInputs, survey: Survey, run: Manifest) -> None:
        """What a program may have used where no hook could watch it."""
        finished = run.status == "finished"
        if before := survey.tracked or self._tracked_now(survey):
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
        inputs |= self._probes.syntax.inputs(inputs, self._read_named)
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
        run.config = [
            copied.get(name)
            or copy_config(run, name, checksum, self._experiment, self._store, self._read)
            for name, checksum in summary.configs
        ]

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


def _without_python(inputs: dict[str, str]) -> dict[str, str]:
    """The hook tells which Python files a run used, so the other tracked ones are no inputs."""
    return {k: v for k, v in inputs.items() if not (k.endswith(".py") and k.startswith("tracked:"))}


def _is_siblings(name: str, run: Manifest) -> bool:
    """Whether a file is named after another seed, whose run may have written it meanwhile."""
    numbers = set(map(int, re.findall(r"[0-9]+", name)))
    return run.seed not in numbers and not numbers.isdisjoint(seeds_in(run.sweep.seeds))
