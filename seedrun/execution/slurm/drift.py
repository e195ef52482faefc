"""Which inputs of a task are no longer those that it was submitted with."""

from dataclasses import dataclass
from functools import cached_property

from seedrun.analysis.revisions import written_by
from seedrun.capture.file_kinds import is_written_by_hand
from seedrun.execution.freezing import Frozen
from seedrun.execution.run import Runner
from seedrun.execution.slurm.baseline import Baseline
from seedrun.execution.survey import Survey
from seedrun.model.inputs import FILE_KINDS, describe, differing, is_listing, split_key
from seedrun.model.manifest import Manifest


@dataclass
class Drift:
    """Its answers are input keys, each with its change in words."""

    runner: Runner
    baseline: Baseline
    # The task's first attempt, and some other runs as they are now.
    first: Manifest
    others: list[Manifest]
    # Whether another task of the call started before this one.
    has_company: bool

    def before_start(self, survey: Survey) -> dict[str, str]:
        """Of the inputs that are known so far."""
        siblings = [run for run in self.others if run.sweep.id == self.first.sweep.id]
        then = {key: value for key, value in self.first.inputs.items() if self._is_telling(key)}
        for run in siblings:
            if run.status == "finished":
                then |= {key: value for key, value in run.inputs.items() if self._is_file(key)}
        changed = _changes(then, self.runner.present_inputs(survey, then))
        # What other tasks found out by running saves this one from running in vain.
        found = (key for run in (self.first, *siblings) if run.slurm for key in run.slurm.changed)
        project = self.runner.experiment.project
        edited = (key for key in set(found) if self.baseline.is_edited(project, key))
        return changed | {key: split_key(key)[1] for key in sorted(edited)}

    def after(self, run: Manifest) -> dict[str, str]:
        project = self.runner.experiment.project
        changed = {
            key: split_key(key)[1]
            for key, used in run.inputs.items()
            if self._is_telling(key) and self.baseline.has_changed(project, key, used)
        }
        packages = self.baseline.packages.get(run.environment.interpreter or "", {})
        return changed | _changes(packages, run.inputs)

    def _is_telling(self, key: str) -> bool:
        """False where a change may be the work of a sibling that is still running.

        If it was not, the runs differ from each other, and the report refuses them for that.
        """
        is_tracked_result = key.startswith("tracked:") and not is_written_by_hand(key)
        is_shared = self.has_company and (key.endswith("/") or is_tracked_result)
        return key.startswith("package:") or (self._is_file(key) and not is_shared)

    def _is_file(self, key: str) -> bool:
        """And not one that runs write. Variables come with the job, so they cannot change."""
        kind, name = split_key(key)
        if self._frozen and self._frozen.has(key):
            return False
        return is_listing(key) or (kind in FILE_KINDS and name not in self._written)

    @cached_property
    def _frozen(self) -> Frozen | None:
        return Frozen.of(self.runner.experiment)

    @cached_property
    def _written(self) -> set[str]:
        return written_by(self.others)


def _changes(then: dict[str, str], now: dict[str, str]) -> dict[str, str]:
    return {key: describe(key, then[key], now[key]) for key in differing(then, now)}
