"""How many seeds a t test needs, from the noncentral t distribution."""

import math
from bisect import bisect_left
from itertools import count

from scipy.special import nctdtr, ndtr, stdtrit

from seedrun.analysis.bisection import least_for
from seedrun.model.report import ALPHA
from seedrun.seeds import MOST_SEEDS

POWER = 0.8


def power_at(n: int, effect_size: float, *, groups: int, alpha: float = ALPHA) -> float:
    """The chance that a two-sided test finds the effect: one group if paired, else two of `n`."""
    df = groups * (n - 1)
    shift = abs(effect_size) * math.sqrt(n / groups)
    critical = stdtrit(df, 1 - alpha / 2)
    missed = nctdtr(df, shift, critical)
    if math.isnan(missed):
        # scipy gives up far out in the tail, where the normal is as good.
        return float(ndtr(shift - critical))
    wrong_side = nctdtr(df, shift, -critical)
    return float(1 - missed + (0 if math.isnan(wrong_side) else wrong_side))


def seeds_needed(
    effect_size: float, *, groups: int, power: float = POWER, alpha: float = ALPHA
) -> int | None:
    """The fewest seeds for each experiment, or None where no seed list is long enough."""
    counts = range(2, MOST_SEEDS + 1)
    index = bisect_left(
        counts, power, key=lambda n: power_at(n, effect_size, groups=groups, alpha=alpha)
    )
    return counts[index] if index < len(counts) else None


def sign_test_seeds(alpha: float) -> int:
    """Differences that are all the same have p = 2 / 2ⁿ."""
    return int(2 / alpha).bit_length()


def detectable(n: int, *, groups: int, power: float = POWER, alpha: float = ALPHA) -> float:
    """The smallest effect size that `n` seeds find."""

    def is_found(effect_size: float) -> bool:
        return power_at(n, effect_size, groups=groups, alpha=alpha) >= power

    return least_for(is_found, up_to=next(filter(is_found, (2.0**k for k in count()))))
