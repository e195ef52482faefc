"""The steps of `verify`: prepare a place, run, judge, and put the verdict on record."""

import contextlib
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from seedrun.analysis.verification import SeedCheck, check_seed
from seedrun.capture.signatures import scan
from seedrun.commands.sweeping import Call
from seedrun.errors import SeedrunError
from seedrun.execution import inject
from seedrun.execution.experiment import Job
from seedrun.execution.rebuild import prepare, reach
from seedrun.execution.rebuild.origins import Origins
from seedrun.execution.rebuild.site import Site
from seedrun.execution.replay import Stage, given_variables, jobs_for, other_values
from seedrun.model.manifest import Manifest, Verification
from seedrun.model.options import SweepOptions
from seedrun.model.results import Revision
from seedrun.project import Project
from seedrun.render.progress import say
from seedrun.store import RunFiles, Store
from seedrun.words import listed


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
        self._mention_shelf()
        options = self.options
        origins = Origins(self.runs, self.source.load())
        with self._site() as site:
            if self.source is not self.store and not options.overwrite:
                reach.refuse_unguarded(site, self.runs, None)
            stage = self._prepare(site, origins)
            repeats = self._run(jobs_for(self.revision.name, self.runs, stage), site, origins)
        if options.clean and stage.python:
            used = {run.environment.interpreter or "" for run in repeats} - {""}
            folder = os.path.dirname(stage.python)
            if others := [path for path in used if os.path.dirname(path) != folder]:
                site.gaps.append(f"the environment: the command chose {listed(others)} for itself")
        return [self._judge(run) for run in repeats], site.gaps

    def _mention_shelf(self) -> None:
        shelf = self.store.shelf
        if waiting := [path.removeprefix(str(shelf)) for path in sorted(scan(str(shelf)))]:
            say(
                f"a verify of seedrun 0.1 was killed and left your {listed(waiting, most=3)} below"
                f" {shelf}; move them back"
            )

    @contextlib.contextmanager
    def _site(self) -> Iterator[Site]:
        scratch = Path(tempfile.mkdtemp(prefix="seedrun-verify-")).resolve()
        try:
            if self.options.clean or self.options.keep:
                verb = "rebuilding" if self.options.clean else "running"
                say(f"{verb} {self.revision.name} in {scratch}")
            yield Site(Project.here(), scratch, self.options.clean)
        finally:
            if not self.options.keep:
                shutil.rmtree(scratch, ignore_errors=True)

    def _prepare(self, site: Site, origins: Origins) -> Stage:
        options = self.options
        try:
            return prepare(
                site,
                self.runs,
                origins,
                self.source,
                python=options.python,
                all_packages=options.all_packages,
                overwrite=options.overwrite,
            )
        except OSError as error:
            raise SeedrunError(
                f"The scratch folder cannot be filled ({error}); set TMPDIR to a place with room."
            ) from None

    def _run(self, jobs: list[Job], site: Site, origins: Origins) -> list[Manifest]:
        experiments = list(dict.fromkeys(job.experiment for job in jobs))
        try:
            call = Call(self.store, experiments, SweepOptions(quiet=self.options.quiet))
        except SeedrunError as error:
            hint = "" if self.options.clean else " --clean brings back the recorded code."
            raise SeedrunError(f"The recorded command cannot run here. {error}{hint}") from None
        if changed := other_values(self.runs, experiments[0]):
            say(f"the run had another value of {listed(changed)}, which seedrun does not store")
        self.store.create()
        ending = call.run(jobs, len(jobs))
        sweep = experiments[0].sweep.id
        repeats = [run for run in self.store.load(self.revision.name) if run.sweep.id == sweep]
        site.gaps += reach.escapes(site, origins, repeats)
        repeats = [reach.as_at_home(site, run) for run in repeats]
        for run in repeats:
            # The scratch folder's own remote is the user's checkout.
            run.code.remote = self.runs[0].code.remote
            self.store.save(run)
        if ending.stopped_with:
            cause = ending.reason or "It was stopped, or an input changed while it ran."
            raise SeedrunError(f"There is no verdict. {cause}", ending.stopped_with)
        return repeats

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
