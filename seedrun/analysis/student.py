"""Tests and intervals for values that are roughly normal, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import chdtri, stdtr, stdtrit

from seedrun.analysis.spread import mean_and_std
from seedrun.model.report import ALPHA, Interval


@dataclass(frozen=True)
class Sample:
    mean: float
    std: float
    n: int

    @classmethod
    def of(cls, values: Sequence[float]) -> Sample:
        mean, std = mean_and_std(values)
        return cls(mean, std or 0.0, len(values))

    @property
    def error(self) -> float:
        return self.std / math.sqrt(self.n)


@dataclass(frozen=True)
class TTest:
    """An estimate whose standard error, above zero, has `df` degrees of freedom."""

    estimate: float
    error: float
    df: float

    def interval(self, alpha: float = ALPHA) -> Interval:
        half = float(stdtrit(self.df, 1 - alpha / 2)) * self.error
        return self.estimate - half, self.estimate + half

    def p_above(self, bound: float) -> float:
        """The one-sided p for the claim that the true value is above `bound`."""
        return float(stdtr(self.df, (bound - self.estimate) / self.error))

    def p_below(self, bound: float) -> float:
        return float(stdtr(self.df, (self.estimate - bound) / self.error))


@dataclass(frozen=True)
class SignTest:
    """`n` differences that are all the same, which leaves t nothing to divide by."""

    estimate: float
    n: int

    def interval(self, alpha: float = ALPHA) -> None:
        return None

    def p_above(self, bound: float) -> float:
        return 0.5**self.n if self.estimate > bound else 1.0

    def p_below(self, bound: float) -> float:
        return 0.5**self.n if self.estimate < bound else 1.0


def two_sided_p(test: TTest | SignTest) -> float:
    return min(1.0, 2 * min(test.p_above(0), test.p_below(0)))


def one_sample(sample: Sample) -> TTest | None:
    """None where there is no spread."""
    return TTest(sample.mean, sample.error, sample.n - 1) if sample.error else None


def welch(baseline: Sample, candidate: Sample) -> TTest | None:
    """Of candidate − baseline. None where neither has any spread."""
    error = math.hypot(baseline.error, candidate.error)
    if not error:
        return None
    df = satterthwaite([(side.error, side.n) for side in (baseline, candidate)])
    return TTest(candidate.mean - baseline.mean, error, df)


def satterthwaite(parts: Sequence[tuple[float, int]]) -> float:
    """The degrees of freedom of a sum of squared spreads, each estimated from `n` values."""
    total = math.hypot(*(spread for spread, _ in parts))
    return 1 / sum((spread / total) ** 4 / (n - 1) for spread, n in parts)


def std_interval(std: float, df: float, alpha: float = ALPHA) -> Interval:
    """Where the true std lies, by the chi-square distribution."""
    low, high = (std * math.sqrt(df / chdtri(df, tail)) for tail in (alpha / 2, 1 - alpha / 2))
    return low, high


def holm(ps: Sequence[float]) -> list[float]:
    adjusted = [1.0] * len(ps)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        highest = max(highest, min(1.0, (len(ps) - rank) * ps[index]))
        adjusted[index] = highest
    return adjusted
