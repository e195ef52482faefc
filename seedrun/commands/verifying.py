"""The steps of `verify`: prepare a place, run, judge, and put the verdict on record."""

import contextlib
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from seedrun.analysis.revisions import written_by
from seedrun.analysis.verification import SeedCheck, check_seed
from seedrun.commands.sweeping import Call
from seedrun.errors import SeedrunError
from seedrun.execution import inject
from seedrun.execution.experiment import Job
from seedrun.execution.replay import Stage, given_variables, jobs_for, other_values
from seedrun.execution.set_aside import Outputs, SetAside, outputs_of
from seedrun.model.inputs import FILE_KINDS, split_key
from seedrun.model.manifest import Manifest, Verification
from seedrun.model.options import SweepOptions
from seedrun.model.results import Revision
from seedrun.project import Project
from seedrun.render.progress import say
from seedrun.store import RunFiles, Store
from seedrun.words import listed
lazy from seedrun.execution.rebuild import rebuild


@dataclass
class VerifyOptions:
    # Those to compare, by seed.
    metrics: dict[int, list[str]]
    tolerance: float | None
    python: str | None
    overwrite: bool
    quiet: bool
    clean: bool
    all_packages: bool
    keep: bool


@dataclass
class Repetition:
    revision: Revision
    runs: list[Manifest]
    # Where those runs are, which may be a bundle, and where the new ones go.
    source: Store
    store: Store
    options: VerifyOptions
    _gaps: list[str] = field(default_factory=list)

    def commands(self) -> list[str]:
        """As a shell would take them, with every variable that comes from the record."""
        jobs = jobs_for(self.revision.name, self.runs, Stage(Project.here()))
        lines = []
        for run, job in zip(self.runs, jobs, strict=True):
            folder = run.working_directory
            place = [] if folder == "." else ["cd", shlex.quote(folder), "&&"]
            variables = [f"{k}={shlex.quote(v)}" for k, v in given_variables(run).items()]
            words = shlex.join(job.experiment.masked(inject.command_of(job, None)))
            lines.append(" ".join([*place, *variables, words]))
        return lines

    def perform(self) -> tuple[list[SeedCheck], list[str]]:
        """A check for each seed, and what could not be rebuilt."""
        if self.source is not self.store:
            patch = ", with its patch," if self.options.clean and self.runs[0].code.patch else ""
            for line in self.commands():
                say(f"the bundle{patch} runs: {line}")
        with self._stage() as stage:
            repeats = self._run(jobs_for(self.revision.name, self.runs, stage))
            if self.options.clean:
                self._gaps += _escapes(repeats, stage)
        return [self._judge(run) for run in repeats], self._gaps

    @contextlib.contextmanager
    def _stage(self) -> Iterator[Stage]:
        options = self.options
        if not options.clean:
            stage = Stage(Project.here(), options.python)
            if not (folder := stage.project.root / self.runs[0].working_directory).is_dir():
                raise SeedrunError(f"The run was made in {folder}, which is gone; add --clean.")
            yield stage
            return
        scratch = Path(tempfile.mkdtemp(prefix="seedrun-verify-")).resolve()
        try:
            say(f"rebuilding {self.revision.name} in {scratch}")
            stage, self._gaps = rebuild(
                self.revision,
                self.runs,
                self.source,
                scratch,
                python=options.python,
                all_packages=options.all_packages,
            )
            yield stage
        finally:
            if not options.keep:
                shutil.rmtree(scratch, ignore_errors=True)

    def _run(self, jobs: list[Job]) -> list[Manifest]:
        experiments = list(dict.fromkeys(job.experiment for job in jobs))
        try:
            call = Call(self.store, experiments, SweepOptions(quiet=self.options.quiet))
        except SeedrunError as error:
            hint = "" if self.options.clean else " --clean brings back the recorded code."
            raise SeedrunError(f"The recorded command cannot run here. {error}{hint}") from None
        if changed := other_values(self.runs, experiments[0]):
            say(f"the run had another value of {listed(changed)}, which seedrun does not store")
        aside = SetAside(self._outputs(jobs), self.store.shelf)
        self.store.create()
        with aside:
            if names := list(map(Project.here().name_of, aside.saved)):
                say(f"keeping {listed(names, most=3)} safe below {self.store.shelf} until the end")
            ending = call.run(jobs, len(jobs))
            sweep = experiments[0].sweep.id
            repeats = [run for run in self.store.load(self.revision.name) if run.sweep.id == sweep]
            if repeats:
                aside.keep_in = RunFiles.of(repeats[-1]).rewritten
        if ending.stopped_with:
            cause = ending.reason or "It was stopped, or an input changed while it ran."
            raise SeedrunError(f"There is no verdict. {cause}", ending.stopped_with)
        return repeats

    def _outputs(self, jobs: list[Job]) -> Outputs:
        if self.options.overwrite:
            return Outputs()
        outputs = outputs_of(self.runs, jobs, self.store.root, self.source is not self.store)
        if self.options.clean:
            # What lies in the rebuilt checkout is nobody's work.
            inside = f"{jobs[0].experiment.project.root}/"
            for paths in (outputs.moved, outputs.copied, outputs.exposed):
                paths -= {path for path in paths if path.startswith(inside)}
        elif not jobs[0].experiment.is_python:
            say("what this program writes cannot be seen in full; --clean keeps it from your files")
        if outputs.exposed:
            raise SeedrunError(
                f"The run would write over {listed(sorted(outputs.exposed), most=3)}, which verify"
                " cannot set aside; move that away, or add --overwrite."
            )
        is_busy = any(run.is_under_way for run in self.revision.runs)
        if is_busy and (outputs.moved or outputs.copied):
            raise SeedrunError(
                f"Runs of {self.revision.name} are under way and may share its outputs; wait for"
                " them, or add --clean."
            )
        return outputs

    def _judge(self, run: Manifest) -> SeedCheck:
        recorded, options = self.revision.counted[run.seed], self.options
        curves = self.source.load_curves(recorded), self.store.load_curves(run)
        check = check_seed(self.revision, run, curves, options.metrics[run.seed], options.tolerance)
        run.verification = Verification(
            of=recorded.id, verdict=check.verdict, tolerance=options.tolerance, clean=options.clean
        )
        self.store.save(run)
        if check.failure:
            say(f"its log is {RunFiles.of(run).logs[1]}")
        return check


def _escapes(repeats: list[Manifest], stage: Stage) -> Iterator[str]:
    """Where the runs did not keep to what was rebuilt for them."""
    home = Project.here()
    touched = written_by(repeats)
    keys = (split_key(key) for run in repeats for key in run.inputs)
    touched |= {name for kind, name in keys if kind in FILE_KINDS}
    if own := sorted(home.name_of(name) for name in touched if name.startswith(f"{home.root}/")):
        yield f"{listed(own, most=3)}, which the script reached in your checkout by its full path"
    used = {run.environment.interpreter for run in repeats if run.environment.interpreter}
    folder = os.path.dirname(stage.python or "")
    if stage.python and (others := [path for path in used if os.path.dirname(path) != folder]):
        yield f"the environment: the command chose {listed(others)} for itself"
