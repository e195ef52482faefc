"""What the experiments of one call share, so that each thing is looked at once."""

import threading
from collections.abc import Callable, Hashable

from seedrun.capture.checksums import Checksums
from seedrun.capture.code import CodeCapture
from seedrun.capture.file_kinds import is_written_by_hand
from seedrun.capture.gpus import query_gpus
from seedrun.capture.hardware import describe_machine
from seedrun.capture.packages import Packages, isolating_flags, probe
from seedrun.capture.programs import path_candidates
from seedrun.capture.syntax import SyntaxDigests
from seedrun.execution.experiment import Experiment
from seedrun.model.observations import Interpreter
from seedrun.store import Store


class Probes:
    def __init__(self, store: Store) -> None:
        self.machine = describe_machine()
        self.gpus = query_gpus()
        self.checksums = Checksums(store.cache)
        self.packages = Packages()
        self.syntax = SyntaxDigests(self.checksums.cache)
        # Shows a remark to the user, once a sweep is under way.
        self.tell: Callable[[str], None] | None = None
        # Held while any of these, or a surveyor, is in use.
        self.lock = threading.RLock()
        self._store = store
        self._interpreters: dict[tuple[str, ...], Interpreter | None] = {}
        self._checkouts: dict[Hashable, CodeCapture] = {}

    def interpreter(self, experiment: Experiment) -> Interpreter | None:
        """Of an experiment whose command starts with Python."""
        python = experiment.program, *isolating_flags(experiment.template)
        if python not in self._interpreters:
            cwd = str(experiment.project.cwd)
            self._interpreters[python] = probe(python, cwd, experiment.environment)
        return self._interpreters[python]

    def checkout(self, experiment: Experiment) -> CodeCapture:
        project, secrets, source = experiment.project, experiment.secrets, _named_source(experiment)
        capture = CodeCapture(project, project.name_of(str(self._store.root)), secrets, source)
        return self._checkouts.setdefault((project.root, secrets.values, source), capture)


def _named_source(experiment: Experiment) -> frozenset[str]:
    """Files that belong in the patch if untracked, although their names do not say so."""
    project, template = experiment.project, experiment.template
    given = [path for path in path_candidates(template) if is_written_by_hand(path)]
    given += template[0], *experiment.options.code
    return frozenset(project.name_of(project.absolute(path)) for path in given)
