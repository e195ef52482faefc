"""How far a few seeds mislead, shown by drawing from the seeds that were run."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from seedrun.analysis import contrast
from seedrun.analysis.curves import mean_band
from seedrun.analysis.pilot import Pilot
from seedrun.analysis.resampling import Array
from seedrun.analysis.spread import mean_and_std
from seedrun.analysis.student import two_sided_p
from seedrun.errors import SeedrunError
from seedrun.model.direction import Direction
from seedrun.model.numbers import Curve
from seedrun.model.pilot import Contest, Group, Lottery, Split
from seedrun.model.report import ALPHA, Summary

DRAWS = 10_000
USUAL_SIZES = (1, 2, 3, 5, 10, 20)
SPLIT_SIZE = 5
LARGEST_SIZE = 1_000


def draw_lottery(
    pilot: Pilot, size: int | None, curves: Mapping[str, Mapping[int, Curve]]
) -> Lottery:
    """`curves` are those of the pilot's metric, by experiment and seed."""
    summaries = pilot.summaries
    if size and summaries:
        _check_size(size, summaries)
    generator = np.random.default_rng(0)
    direction = pilot.metric.direction if pilot.metric else None
    contests = [_contest(summaries[0], own, size or 1, generator) for own in summaries[1:]]
    splits = [
        _split(own, own_size, direction, curves.get(own.experiment, {}), generator)
        for own in summaries
        for own_size in [size or min(SPLIT_SIZE, own.n // 2)]
        if own.std and own.n >= 2 * own_size
    ]
    size = size or (splits[0].size if splits and not contests else 1)
    rates = (contest.wrong_winner_rates[size] for contest in contests if contest.difference)
    return Lottery(
        metric=pilot.metric.name if pilot.metric else None,
        size=size,
        wrong_winner_rate=max(rates, default=None),
        contests=contests,
        splits=splits,
        findings=pilot.findings,
    )


def best_of(values: Array, k: int) -> float:
    """The expected highest of `k` values drawn without replacement."""
    ordered, n = np.sort(values), len(values)
    rank = np.arange(k, n + 1)
    # The value of this rank is the highest in C(rank − 1, k − 1) of the draws.
    log_ways = gammaln(rank) - gammaln(rank - k + 1)
    return float(np.average(ordered[k - 1 :], weights=np.exp(log_ways - log_ways.max())))


def _check_size(size: int, summaries: list[Summary]) -> None:
    fewest = min(summaries, key=lambda summary: summary.n)
    # All of an experiment's seeds would always agree with themselves.
    most = min(fewest.n // 2 if len(summaries) == 1 else fewest.n - 1, LARGEST_SIZE)
    if size > most:
        raise SeedrunError(
            f"--size {size} is too large for the {fewest.n} seeds of {fewest.experiment}; give "
            f"{most} or less, or run more seeds."
        )


def _subsets(generator: np.random.Generator, n: int, size: int) -> NDArray[np.intp]:
    """A row of `size` distinct indices for each draw, cut from as few shuffles as will do."""
    each = n // size
    shuffles = generator.permuted(np.tile(np.arange(n), (-(-DRAWS // each), 1)), axis=1)
    return shuffles[:, : each * size].reshape(-1, size)[:DRAWS]


def _contest(
    baseline: Summary, candidate: Summary, size: int, generator: np.random.Generator
) -> Contest:
    seen = contrast.between(baseline.values, candidate.values)
    difference = candidate.mean - baseline.mean if seen.difference else 0.0
    fewest = min(baseline.n, candidate.n)
    sizes = sorted({size, *(k for k in USUAL_SIZES if k <= fewest / 2)}) if difference else []

    def rate(first: Array, second: Array) -> float:
        return contrast.wrong_winner_rate(first.tolist(), second.tolist(), difference) or 0.0

    def drawn(values: Mapping[int, float], k: int) -> Array:
        pool = np.array(list(values.values()))
        return pool if k == 1 else pool[_subsets(generator, len(pool), k)].mean(axis=1)

    return Contest(
        baseline=baseline.experiment,
        candidate=candidate.experiment,
        difference=difference,
        settled=seen.test is not None and two_sided_p(seen.test) < ALPHA,
        wrong_winner_rates={
            k: rate(drawn(baseline.values, k), drawn(candidate.values, k)) for k in sizes
        },
        same_seed_rates={
            k: rate(np.zeros(1), drawn(seen.differences, k))
            for k in sizes
            if seen.groups == 1 and k < seen.n
        },
    )


def _split(
    summary: Summary,
    size: int,
    direction: Direction | None,
    curves: Mapping[int, Curve],
    generator: np.random.Generator,
) -> Split:
    seeds, values = np.array(list(summary.values)), np.array(list(summary.values.values()))
    draws = _subsets(generator, summary.n, 2 * size).reshape(DRAWS, 2, size)
    gaps = np.abs(np.diff(values[draws].mean(axis=2)))[:, 0]
    # Like t, with a floor so that two tight groups a hair apart do not come first.
    unlike = gaps / np.hypot(2 * np.sqrt(values[draws].var(axis=2).sum(axis=1)), summary.std)
    groups = [
        _group(sorted(seeds[own].tolist()), summary, curves) for own in draws[unlike.argmax()]
    ]
    low, high = sorted(groups, key=lambda group: group.mean)
    sides = (dict(zip(group.seeds, group.values, strict=True)) for group in groups)
    test = contrast.between(*sides).test if size > 1 else None
    sign = -1 if direction == "lower" else 1
    return Split(
        experiment=summary.experiment,
        n=summary.n,
        size=size,
        mean=summary.mean,
        std=summary.std,
        median_gap=float(np.median(gaps)),
        gap_95=float(np.quantile(gaps, 0.95)),
        most_unlike=(high, low),
        most_unlike_p=two_sided_p(test) if test else None,
        best_of={
            k: sign * best_of(sign * (values - summary.mean), k)
            for k in USUAL_SIZES
            if 1 < k <= summary.n
        },
    )


def _group(seeds: list[int], summary: Summary, curves: Mapping[int, Curve]) -> Group:
    values = [summary.values[seed] for seed in seeds]
    mean, std = mean_and_std(values)
    band = mean_band(curves[seed] for seed in seeds) if curves.keys() >= set(seeds) else None
    return Group(seeds=seeds, values=values, mean=mean, std=std, curve=band)
