"""The one value that every output format is drawn from, and the options that shape it."""

from typing import Literal

import msgspec

from seedrun.model.direction import Direction
from seedrun.model.document import Document
from seedrun.model.results import Finding

type Requirement = Literal["better", "not-worse"]
type Verdict = Literal["better", "worse", "higher", "lower", "equivalent", "inconclusive"]
type Method = Literal["paired-t", "welch-t", "one-sample-t", "sign-test"]
type Outcome = Literal["clear", "futile", "open", "last"]
type Interval = tuple[float, float]

# The chance of a false verdict. Intervals cover the rest.
ALPHA = 0.05


class Reference(msgspec.Struct, frozen=True):
    """What `--against` gives: a fixed threshold, or a published mean with its std and n."""

    mean: float
    std: float | None = None
    n: int | None = None


class ReportOptions(msgspec.Struct, kw_only=True, frozen=True):
    # The first is the primary metric. With none, every result is shown.
    metrics: list[str] = []
    # A plan's primary metric, which leaves the others shown.
    primary: str | None = None
    # As `--at` takes it, and the metric whose best step that chooses.
    at: str | None = None
    chooser: str | None = None
    baseline: str | None = None
    against: Reference | None = None
    directions: dict[str, Direction] = {}
    # In the units of the primary metric.
    margin: float | None = None
    require: Requirement | None = None
    unpaired: bool = False
    allow_missing: bool = False
    allow_differs: list[str] = []
    curves: bool = False
    # Experiments asked for by name: refusing one refuses the report.
    named: frozenset[str] = frozenset()


class Metric(msgspec.Struct, omit_defaults=True):
    name: str
    direction: Direction | None
    # The primary metric decides. Context is counters, timings and settings: JSON and CSV only.
    role: Literal["primary", "exploratory", "context"]
    # For the primary metric: the line or file that it came from, and one that nearly led.
    source: str | None = None
    runner_up: str | None = None
    # True if nobody named it and every run gave the same value. Then it shows no equivalence.
    is_constant: bool = False


class Summary(msgspec.Struct, kw_only=True, omit_defaults=True):
    experiment: str
    metric: str
    task: str | None = None
    n: int
    # More than `n` where seeds were allowed to be missing.
    planned: int
    mean: float
    std: float
    ci: Interval | None
    min: float
    max: float
    # None where the metric's direction is unknown.
    worst_seed: int | None
    values: dict[int, float]


class Look(msgspec.Struct):
    """The planned look at which a comparison stands."""

    number: int
    of: int
    seeds: int
    # The two-sided level of this look's test and interval.
    level: float
    outcome: Outcome


class Comparison(msgspec.Struct, kw_only=True, omit_defaults=True):
    baseline: str
    candidate: str
    metric: str
    task: str | None = None
    method: Method
    # Pairs, or the seeds of the smaller side.
    n: int
    # Candidate − baseline.
    difference: float
    # Of the per-seed differences. Unpaired, of the difference between one run of each.
    std: float
    ci: Interval | None
    p: float | None
    p_adjusted: float | None
    # Of the two one-sided tests against the margin.
    p_equivalent: float | None
    verdict: Verdict
    # Whether the one-sided bound lies within the margin.
    not_worse: bool | None
    effect_size: float | None
    # Seeds each that would settle an inconclusive comparison.
    seeds_needed: int | None
    # How often one run of each, drawn at random, contradicts the difference of the means.
    wrong_winner_rate: float | None
    differences: dict[int, float]
    # Shared seeds on which the candidate is better, or higher where the direction is unknown.
    wins: int
    losses: int
    correlation: float | None
    # Seeds of one side only, which a paired test leaves out.
    left_out: list[int]
    look: Look | None = None


class Estimate(msgspec.Struct):
    value: float
    ci: Interval | None


class Band(msgspec.Struct, kw_only=True):
    """A line with its 95% interval at each point."""

    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]


class Improvement(msgspec.Struct, kw_only=True):
    baseline: str
    # That a run beats one of the baseline on a task picked at random.
    probability: Estimate
    iqm_difference: Estimate


class Aggregate(msgspec.Struct, kw_only=True):
    """One experiment over many tasks, each of which counts equally."""

    experiment: str
    metric: str
    tasks: int
    runs: int
    iqm: float
    ci: Interval | None
    mean: Estimate
    median: Estimate
    # The mean shortfall from a score of 1. None where lower is better.
    optimality_gap: Estimate | None
    improvement: Improvement | None
    # The share of runs above each score.
    profile: Band


class MeanCurve(msgspec.Struct, kw_only=True):
    experiment: str
    metric: str
    task: str | None
    n: int
    band: Band


class Provenance(msgspec.Struct, kw_only=True):
    experiment: str
    revisions: list[str]
    command: list[str]
    started: str
    commits: list[str]
    dirty: bool
    # Checksums.
    data: list[str]
    python: list[str]
    hardware: list[str]


class Gate(msgspec.Struct, kw_only=True):
    require: Requirement
    passed: bool
    # Why it did not pass.
    reasons: list[str]


class Report(Document, kw_only=True):
    scope: str = "Verdicts hold over seeds, on this data; they do not cover other test items."
    # The primary metric is first.
    metrics: list[Metric]
    summaries: list[Summary]
    comparisons: list[Comparison]
    aggregates: list[Aggregate]
    curves: list[MeanCurve]
    provenance: list[Provenance]
    # Of code, data, packages and hardware, those that differ. None where runs were not compared.
    differs: list[str] | None
    margin: float | None
    # Which point of each curve is the result.
    at: str = "last"
    gate: Gate | None
    # Something that was asked for is missing from the report, or everything is.
    refused: bool
    findings: list[Finding]

    @property
    def shown(self) -> list[Metric]:
        """The metrics that people see: results that have a summary."""
        summarised = {summary.metric for summary in self.summaries}
        return [m for m in self.metrics if m.role != "context" and m.name in summarised]
