"""The experiments of a store or a bundle, found by name."""

import fnmatch
import functools
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from seedrun.analysis import procedure
from seedrun.analysis.history import History
from seedrun.analysis.results import results_of
from seedrun.analysis.revisions import derive_revisions, latest
from seedrun.commands.planning import plans_on_disk
from seedrun.commands.rereading import Later, reread
from seedrun.commands.staleness import Staleness
from seedrun.errors import Exit, SeedrunError, unknown
from seedrun.model.manifest import Manifest
from seedrun.model.results import Results, Revision
from seedrun.store import Store
from seedrun.store.bundle import read_bundle
from seedrun.store.ledger import read_ledger
from seedrun.words import listed

_TRIALS = (
    "search or variance runs, which never enter an aggregate; run the chosen command on fresh"
    " seeds with `seedrun exec`."
)


class Catalogue:
    """The experiments of a store."""

    def __init__(self, store: Store, *, reads_plans: bool = False) -> None:
        """With `reads_plans`, an edit to a frozen plan's file counts before `run` has seen it."""
        self.store = store
        self._reads_plans = reads_plans
        self.bundles: dict[Path, Catalogue] = {}

    @functools.cached_property
    def runs(self) -> list[Manifest]:
        return self.store.load()

    @functools.cached_property
    def revisions(self) -> list[Revision]:
        return derive_revisions(
            [run for run in self.runs if run.purpose == "final" or run.code.carries]
        )

    @functools.cached_property
    def history(self) -> History:
        ledger = read_ledger(self.store)
        present = plans_on_disk(ledger) if self._reads_plans else []
        return History(self.runs, self.revisions, ledger, present)

    @functools.cached_property
    def staleness(self) -> Staleness:
        return Staleness(self.store)

    @functools.cached_property
    def trials(self) -> list[Revision]:
        """The configurations of searches and the arms of `variance`, which no report takes."""
        return latest(
            derive_revisions([r for r in self.runs if r.purpose in ("search", "variance")])
        )

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Revision]]:
        by_name = defaultdict(list)
        for revision in self.revisions:
            by_name[revision.name].append(revision)
        return dict(by_name)

    def everything(self) -> list[Revision]:
        if not self.revisions and self.trials:
            raise SeedrunError(f"The store has only {_TRIALS}", Exit.REFUSED)
        if not self.revisions:
            damage = "".join(f" {finding.message}" for finding in self.store.damaged[:1])
            raise SeedrunError(
                f"There are no runs in {self.store.root}; make some with"
                f" `seedrun exec -- python train.py`, or point --store at them.{damage}"
            )
        return latest(self.revisions)

    def find(self, source: str) -> list[Revision]:
        """One revision per task for `NAME`, `NAME@2` or `NAME@ID`; none for an unknown name."""
        if source in self._by_name:
            return latest(self._by_name[source])
        name, _, wanted = source.rpartition("@")
        if name not in self._by_name:
            return []
        own = self._by_name[name]
        if found := [r for r in own if wanted in (str(r.number), r.id)]:
            return found
        raise unknown("revision", source, dict.fromkeys(f"{name}@{r.number}" for r in own))

    def matching(self, pattern: str) -> list[Revision]:
        found = [r for r in self.everything() if fnmatch.fnmatchcase(r.name, pattern)]
        if not found and any(fnmatch.fnmatchcase(r.name, pattern) for r in self.trials):
            raise SeedrunError(f"{pattern} has only {_TRIALS}", Exit.REFUSED)
        if not found:
            raise unknown("experiment", pattern, self._by_name)
        return found

    def one(self, source: str, task: str | None = None) -> Revision:
        found = self.find(source) or self.matching(source)
        if task is not None:
            tasks = {revision.task: revision for revision in found if revision.task}
            if task not in tasks:
                raise unknown("task", task, tasks)
            return tasks[task]
        if len(names := {revision.name: None for revision in found}) > 1:
            raise SeedrunError(f"{source} matches {listed(names)}; name one of them.")
        if len(found) > 1:
            tasks_named = listed(revision.task for revision in found)
            raise SeedrunError(f"{source} has the tasks {tasks_named}; choose one with --task.")
        return found[0]

    def resolve(self, source: str) -> tuple[Catalogue, str]:
        """The catalogue that `NAME`, `BUNDLE` or `BUNDLE:NAME` is in, and what to find there."""
        path, name = file_and_name(source)
        if self.find(source) or not path:
            if source.endswith(".json") and not self.find(source):
                raise SeedrunError(f"There is no file or experiment {source}; check its path.")
            return self, source
        if path not in self.bundles:
            self.bundles[path] = Catalogue(read_bundle(path))
        return self.bundles[path], name

    def locate(self, source: str, task: str | None = None) -> tuple[Catalogue, Revision]:
        """The one revision that a name or a bundle stands for."""
        catalogue, name = self.resolve(source)
        if catalogue is not self and name == "*" and len(catalogue._by_name) > 1:
            names = list(catalogue._by_name)
            raise SeedrunError(
                f"{source} holds {listed(names)}; name one, as in {source}:{names[0]}."
            )
        return catalogue, catalogue.one(name, task)

    def attempts(self, sources: Sequence[str]) -> list[Manifest]:
        """Every run of these experiments, of any revision and purpose; of `NAME@2`, its own."""
        chosen: set[str] = set()
        known = dict.fromkeys([*self._by_name, *(run.name for run in self.runs)])
        for source in sources:
            if source not in known and (revisions := self.find(source)):
                chosen.update(run.id for revision in revisions for run in revision.runs)
                continue
            matches = (name for name in known if fnmatch.fnmatchcase(name, source))
            if not (names := {source} if source in known else set(matches)):
                self.everything()
                raise unknown("experiment", source, known)
            chosen.update(run.id for r in self.revisions if r.name in names for run in r.runs)
            chosen.update(r.id for r in self.runs if r.purpose != "final" and r.name in names)
        return [run for run in self.runs if run.id in chosen]

    def results(self, revision: Revision, later: Later | None = None) -> Results:
        results = results_of(revision)
        results.plan = self.history.terms_for(revision)
        results.findings += procedure.findings_of(revision, self.history)
        results.findings += self.staleness.check(revision)
        read_later = reread(results, revision, later, self.store) if later else {}
        results.load_curves = lambda: self.store.curves_of(revision) | read_later
        return results


def file_and_name(source: str) -> tuple[Path | None, str]:
    """The file that a source starts with, if any. Paths and names may hold colons too."""
    for end in [len(source), *(at for at, letter in enumerate(source) if letter == ":")]:
        if os.path.isfile(source[:end]):
            return Path(source[:end]), source[end + 1 :] or "*"
    return None, source
