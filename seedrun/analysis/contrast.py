"""The difference between two sets of runs, and the test that suits their seeds."""

import math
import statistics
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from seedrun.analysis.student import Sample, SignTest, TTest, one_sample, welch
from seedrun.model.report import Method, Reference

# Pair where at least four fifths of each side's seeds are shared.
PAIRED_SHARE = 0.8
FLOAT32_EPSILON = 2.0**-23

type Values = Mapping[int, float]


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """Candidate − baseline."""

    method: Method
    n: int
    difference: float
    std: float
    # None where nothing varies with the seed, or every difference is zero.
    test: TTest | SignTest | None
    differences: dict[int, float] = field(default_factory=dict)
    correlation: float | None = None
    left_out: list[int] = field(default_factory=list)
    wrong_winner_rate: float | None = None

    @property
    def groups(self) -> int:
        return 2 if self.method == "welch-t" else 1

    @property
    def unit(self) -> float:
        """The std that an effect size is measured in: Cohen's d, or d_z where paired."""
        return self.std / math.sqrt(self.groups)

    @property
    def identical(self) -> bool:
        return self.test is None and self.difference == 0 and self.method != "one-sample-t"


def between(baseline: Values, candidate: Values, *, unpaired: bool = False) -> Contrast:
    """Each side has two seeds or more."""
    sides = Sample.of(list(baseline.values())), Sample.of(list(candidate.values()))
    noise = _rounding_noise([*baseline.values(), *candidate.values()], sides)
    shared = sorted(baseline.keys() & candidate.keys())
    differences = {seed: _unless_noise(candidate[seed] - baseline[seed], noise) for seed in shared}
    paired = not unpaired and len(shared) >= PAIRED_SHARE * max(len(baseline), len(candidate))

    test: TTest | SignTest | None
    method: Method = "paired-t" if paired else "welch-t"
    if paired:
        sample = Sample.of(list(differences.values()))
        n, difference, std = sample.n, sample.mean, _unless_noise(sample.std, noise)
        test = one_sample(sample) if std else None
        # Where neither side varies, the seeds are copies of one run and no evidence at all.
        if not std and difference and any(side.std for side in sides):
            method, test = "sign-test", SignTest(difference, n)
    else:
        n, std = min(side.n for side in sides), math.hypot(sides[0].std, sides[1].std)
        difference, test = _unless_noise(sides[1].mean - sides[0].mean, noise), welch(*sides)
    return Contrast(
        method=method,
        n=n,
        difference=difference,
        std=std,
        test=test,
        differences=differences,
        correlation=_correlation([baseline[s] for s in shared], [candidate[s] for s in shared]),
        left_out=sorted(baseline.keys() ^ candidate.keys()) if paired else [],
        wrong_winner_rate=wrong_winner_rate(baseline.values(), candidate.values(), difference),
    )


def against(reference: Reference, candidate: Values) -> Contrast:
    sample = Sample.of(list(candidate.values()))
    difference = sample.mean - reference.mean
    if reference.std is not None and reference.n is not None:
        return Contrast(
            method="welch-t",
            n=min(sample.n, reference.n),
            difference=difference,
            std=math.hypot(sample.std, reference.std),
            test=welch(Sample(reference.mean, reference.std, reference.n), sample),
        )
    return Contrast(
        method="one-sample-t",
        n=sample.n,
        difference=difference,
        std=sample.std,
        test=one_sample(Sample(difference, sample.std, sample.n)),
        differences={seed: value - reference.mean for seed, value in candidate.items()},
        wrong_winner_rate=wrong_winner_rate([reference.mean], candidate.values(), difference),
    )


def wrong_winner_rate(
    baseline: Iterable[float], candidate: Iterable[float], difference: float
) -> float | None:
    """The share of all pairs whose order contradicts `difference`. A tie counts half."""
    if not difference:
        return None
    ordered = sorted(baseline)
    beaten = [bisect_left(ordered, value) + bisect_right(ordered, value) for value in candidate]
    higher = sum(beaten) / (2 * len(ordered) * len(beaten))
    return 1 - higher if difference > 0 else higher


def _rounding_noise(values: list[float], sides: tuple[Sample, Sample]) -> float:
    """The last bits of a float64, or of a float32 where seeds differ by far more than those."""
    size = max(map(abs, values))
    spread = max(side.std for side in sides)
    return max(8 * sys.float_info.epsilon * size, min(2 * FLOAT32_EPSILON * size, spread / 1000))


def _unless_noise(value: float, noise: float) -> float:
    return 0.0 if abs(value) <= noise else value


def _correlation(first: list[float], second: list[float]) -> float | None:
    if len(first) < 3:
        return None
    scores = []
    for values in first, second:
        sample = Sample.of(values)
        if not sample.std:
            return None
        # Standard scores, whose squares cannot overflow.
        scores.append([(value - sample.mean) / sample.std for value in values])
    return statistics.correlation(*scores)
