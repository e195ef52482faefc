"""Decides, between runs, whether an experiment may go on."""

from collections.abc import Sequence

from seedrun.analysis import checks
from seedrun.analysis.revisions import derive_revisions
from seedrun.execution.run import Runner
from seedrun.execution.survey import Survey
from seedrun.model.inputs import differing
from seedrun.model.manifest import Manifest
from seedrun.model.results import errors_in

# The numbers of runs after which the checks are made. What they miss waits for the sweep's end.
CHECKED_AFTER = (1, 2, 3, 4, 8, 16, 32)


class Watch:
    def __init__(self, runner: Runner, history: Sequence[Manifest]) -> None:
        self.runner = runner
        self.history = list(history)
        self._first_runs: list[Manifest] = []
        # Of the last run that finished; until one has, of the last that was seen at all.
        self._inputs: dict[str, str] = {}
        self.has_finished = False

    def changed_inputs(self, survey: Survey) -> list[str]:
        if not self._inputs:
            return []
        return self.runner.changes_since(self._inputs, survey)

    def note_start(self, run: Manifest) -> None:
        self._inputs = self._inputs or run.inputs

    def is_refused_after(self, run: Manifest) -> bool:
        """Whether more runs would only add to a result that must be refused."""
        if run.status != "finished":
            if not self.has_finished:
                self._inputs = run.inputs
            return False
        is_mixed = self.has_finished and any(differing(self._inputs, run.inputs))
        self._inputs, self.has_finished = run.inputs, True
        if is_mixed or len(self._first_runs) == CHECKED_AFTER[-1] or run.purpose != "final":
            return is_mixed
        self._first_runs.append(run)
        if len(self._first_runs) not in CHECKED_AFTER:
            return False
        runs = sorted(self.history + self._first_runs, key=lambda each: each.id)
        revision = next(r for r in derive_revisions(runs) if any(each is run for each in r.runs))
        return not all(
            map(checks.independence.lets_sweep_go_on, errors_in(checks.of_runs(revision)))
        )
