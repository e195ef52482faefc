"""Runs as readers see them: revisions, their numbers, and what must be said about them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from seedrun.model.ledger import Terms
from seedrun.model.manifest import Manifest, MetricSource
from seedrun.model.numbers import Curve

type Level = Literal["note", "warning", "error"]
# Metric, then seed.
type Curves = dict[str, dict[int, Curve]]


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something a reader must know. An error refuses the aggregate."""

    code: str
    level: Level
    experiment: str
    message: str
    metric: str | None = None
    task: str | None = None


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level == "error"]


@dataclass(eq=False)
class Revision:
    """Runs of one experiment and task that may be pooled."""

    name: str
    task: str | None
    # From 1, in the order of first runs.
    number: int = 0
    # Every attempt, oldest first.
    runs: list[Manifest] = field(default_factory=list)
    # Those of all the experiment's revisions on this task, which share their places for outputs.
    experiment_runs: list[Manifest] = field(default_factory=list)
    # The seeds it is meant to have.
    seeds: set[int] = field(default_factory=set)
    # Each seed's first finished run.
    counted: dict[int, Manifest] = field(default_factory=dict)
    # Repeats that carried its results over to newer code, oldest first. None of them counts.
    carriers: list[Manifest] = field(default_factory=list)
    # The revision that this one ran again, seed for seed.
    redoes: Revision | None = None
    # The snapshots of models that kept these runs apart from earlier ones with the same inputs.
    earlier_snapshots: dict[str, set[str]] = field(default_factory=dict)

    @property
    def id(self) -> str:
        """Unlike its number, this survives a merge."""
        return self.runs[0].short_id

    def finding(self, code: str, level: Level, message: str) -> Finding:
        return Finding(code, level, self.name, message, task=self.task)


@dataclass
class Results:
    """The numbers of one experiment on one task, from the store, a bundle or a table."""

    name: str
    task: str | None
    # The seeds it is meant to have, sorted.
    seeds: list[int]
    # Metric, then seed: the last value, which may be NaN or infinite.
    values: dict[str, dict[int, float]]
    # Why a seed has no values: `failed`, `lost`, `not run`…
    absent: dict[int, str] = field(default_factory=dict)
    # Metric, then seed: the step of the last value, where there is a curve.
    last_steps: dict[str, dict[int, float]] = field(default_factory=dict)
    # By metric, as the first run that has it shows. Empty for a table.
    sources: dict[str, MetricSource] = field(default_factory=dict)
    # Curves are large and seldom wanted, so they are read on demand.
    load_curves: Callable[[], Curves] = dict
    # None for a table.
    revision: Revision | None = None
    # The plan that it comes under, as that reads now.
    plan: Terms | None = None
    # What reading the source, or the procedure around it, gave cause to say.
    findings: list[Finding] = field(default_factory=list)

    def finding(self, code: str, level: Level, message: str, metric: str | None = None) -> Finding:
        return Finding(code, level, self.name, message, metric, self.task)
