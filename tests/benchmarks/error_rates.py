"""How often the report's claims are wrong, by seeded simulation. Prints docs/statistics.md's table.

python -m tests.benchmarks.error_rates
"""

import numpy as np
from scipy.special import ndtr

from seedrun.analysis import contrast
from seedrun.analysis.bootstrap import aggregate
from seedrun.analysis.pilot import RANGE_LEVEL
from seedrun.analysis.power import seeds_needed
from seedrun.analysis.student import std_interval
from seedrun.analysis.verdicts import judge
from seedrun.model.report import Metric, Reference

SEEDS = (3, 5, 10, 20)
METRIC = Metric("score", "higher", "exploratory")


def judged(baseline, *candidates, unpaired=False, margin=None):
    first, *others = (dict(enumerate(values.tolist())) for values in (baseline, *candidates))
    contrasts = {i: contrast.between(first, own, unpaired=unpaired) for i, own in enumerate(others)}
    return judge("a", contrasts, METRIC, margin=margin)


def claims(comparisons):
    return any(c.verdict in ("better", "worse", "higher", "lower") for c in comparisons)


def paired(rng, n):
    return claims(judged(*rng.normal(size=(2, n))))


def correlated(rng, n):
    return claims(judged(*rng.normal(size=(2, n)) + 3 * rng.normal(size=n)))


def welch(rng, n):
    return claims(judged(rng.normal(size=n), 3 * rng.normal(size=n), unpaired=True))


def five_candidates(rng, n):
    return claims(judged(*rng.normal(size=(6, n))))


def threshold(rng, n):
    seen = contrast.against(Reference(0), dict(enumerate(rng.normal(size=n).tolist())))
    return claims(judge("0", {"b": seen}, METRIC))


def not_worse(rng, n):
    return judged(rng.normal(size=n), rng.normal(-1, size=n), margin=1)[0].not_worse


def equivalent(rng, n):
    return judged(rng.normal(size=n), rng.normal(-2, size=n), margin=2)[0].p_equivalent < 0.05


def both_skewed(rng, n):
    return claims(judged(*rng.lognormal(size=(2, n))))


def one_skewed(rng, n):
    return claims(judged(rng.normal(np.exp(0.5), 0.5, n), rng.lognormal(size=n)))


def one_collapses(rng, n):
    """The means are equal: one run in ten loses 20, and the others gain 2."""
    return claims(judged(rng.normal(size=n), rng.normal(2, size=n) - 20 * (rng.random(n) < 0.1)))


def power_range(rng, n):
    low, high = (
        seeds_needed(1 / s, groups=2)
        for s in std_interval(rng.normal(size=n).std(ddof=1), n - 1, 1 - RANGE_LEVEL)
    )
    return not low <= seeds_needed(1, groups=2) <= high


def iqm(rng, n, tasks=26):
    """The tasks' means lie evenly about zero, so the true IQM is zero."""
    scores = rng.normal(np.linspace(-1, 1, tasks)[:, None], size=(tasks, n))
    low, high = aggregate({"a": scores}, METRIC, None, resamples=1000)[0].ci
    return not low <= 0 <= high


def iqm_of_five(rng, n):
    return iqm(rng, n, tasks=5)


def improvement(rng, n):
    scores = {"a": rng.normal(size=(5, n)), "b": rng.normal(0.5, size=(5, n))}
    low, high = aggregate(scores, METRIC, "a", resamples=1000)[1].improvement.probability.ci
    return not low <= ndtr(0.5 / np.sqrt(2)) <= high


def rate(trial, n, trials):
    rng = np.random.default_rng(n)
    return np.mean([trial(rng, n) for _ in range(trials)])


CASES = {
    "verdict, paired": (paired, 10_000),
    "verdict, paired, correlation 0.9": (correlated, 10_000),
    "verdict, Welch, one std three times the other": (welch, 10_000),
    "any verdict among five candidates": (five_candidates, 10_000),
    "verdict against a threshold": (threshold, 10_000),
    "`not-worse`, when worse by exactly the margin": (not_worse, 10_000),
    "TOST, when apart by exactly the margin": (equivalent, 10_000),
    "verdict, both log-normal": (both_skewed, 10_000),
    "verdict, only one log-normal": (one_skewed, 10_000),
    "verdict, one run in ten of one side collapses": (one_collapses, 10_000),
    "IQM interval misses, 26 tasks": (iqm, 1_000),
    "IQM interval misses, 5 tasks": (iqm_of_five, 1_000),
    "probability of improvement misses, 5 tasks": (improvement, 1_000),
    "`power`'s 80% range misses (20% expected)": (power_range, 2_000),
}

if __name__ == "__main__":
    print("| wrong claim |", " | ".join(f"{n} seeds" for n in SEEDS), "|\n|---|--:|--:|--:|--:|")
    for label, (trial, trials) in CASES.items():
        rates = " | ".join(f"{rate(trial, n, trials):.1%}" for n in SEEDS)
        print(f"| {label} | {rates} |", flush=True)
