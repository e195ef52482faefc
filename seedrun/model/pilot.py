"""What `power` and `lottery` work out from the seeds already run."""

import msgspec

from seedrun.model.document import Document
from seedrun.model.report import Band
from seedrun.model.results import Finding


class SeedCount(msgspec.Struct, kw_only=True):
    """The seeds that one comparison needs. With no candidate, the baseline is the only pilot."""

    baseline: str
    candidate: str | None
    paired: bool
    pilot_seeds: int
    # Of the per-seed differences where paired, else of one run.
    std: float
    effect: float | None
    # None where no seed list is long enough, or no effect was given.
    seeds_needed: int | None
    range: tuple[int | None, int | None]
    # The smallest effect that each number of seeds finds.
    detectable: dict[int, float]


class Power(Document, kw_only=True):
    metric: str | None
    power: float
    # False where the effect is the difference that the pilot showed.
    effect_given: bool
    # Those of the comparison that needs most.
    seeds_needed: int | None
    range: tuple[int | None, int | None]
    comparisons: list[SeedCount]
    findings: list[Finding]


class Group(msgspec.Struct, kw_only=True):
    seeds: list[int]
    values: list[float]
    mean: float
    std: float | None
    curve: Band | None = None


class Split(msgspec.Struct, kw_only=True):
    """One experiment against itself: two groups of its seeds, drawn many times."""

    experiment: str
    n: int
    size: int
    mean: float
    std: float
    # Between the groups' means.
    median_gap: float
    gap_95: float
    # The draw that looks most like two methods, and the p that Welch's test gives it.
    most_unlike: tuple[Group, Group]
    most_unlike_p: float | None
    # For each k, how far the best of k seeds is from the mean, on average.
    best_of: dict[int, float]


class Contest(msgspec.Struct, kw_only=True):
    baseline: str
    candidate: str
    # Over all seeds. The winner is the one that this favours.
    difference: float
    # Whether all the seeds together show that there is a winner.
    settled: bool
    # For each number of seeds, drawn separately for the two.
    wrong_winner_rates: dict[int, float]
    # The same, where both get the same seeds. Empty where they share too few.
    same_seed_rates: dict[int, float]


class Lottery(Document, kw_only=True):
    metric: str | None
    size: int
    # The highest of the contests' rates at `size`.
    wrong_winner_rate: float | None
    contests: list[Contest]
    splits: list[Split]
    findings: list[Finding]
