"""Scores over many tasks, with intervals from a stratified bootstrap."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr, stdtrit

from seedrun.analysis.resampling import (
    Array,
    ChanceHigher,
    InterquartileMean,
    Scores,
    Strata,
    draws,
    running_sum,
)
from seedrun.model.report import ALPHA, Aggregate, Band, Estimate, Improvement, Metric

RESAMPLES = 10_000
# A profile is only drawn, so its band needs fewer.
PROFILE_RESAMPLES = 2_000
PROFILE_POINTS = 50
# Small enough to stay in the processor's cache.
CHUNK_CELLS = 65_000

# Each statistic by name. Row 0 is of the runs themselves, the rest are of resamples.
type Drawn = dict[str, Array]


def aggregate(
    scores: Mapping[str, Scores], metric: Metric, baseline: str | None, resamples: int = RESAMPLES
) -> list[Aggregate]:
    """Every experiment has the same tasks, in the same order."""
    strata = {name: Strata(tasks) for name, tasks in scores.items()}
    pooled = np.concatenate([own.values for own in strata.values()])
    # A few far outliers would squeeze the rest of a profile into its corner.
    thresholds = np.linspace(np.quantile(pooled, 0.01), np.quantile(pooled, 0.99), PROFILE_POINTS)
    baseline = baseline if baseline in strata else None
    drawn = _resample(strata, baseline, thresholds, resamples)
    lower = metric.direction == "lower"
    aggregates = []
    for name, runs in strata.items():
        tail, own = _tail(runs), drawn[name]
        improvement = None
        if baseline is not None and name != baseline:
            wider = min(tail, _tail(strata[baseline]))
            improvement = Improvement(
                baseline=baseline,
                probability=_estimate(1 - own["higher"] if lower else own["higher"], wider),
                iqm_difference=_estimate(own["iqm"] - drawn[baseline]["iqm"], wider),
            )
        iqm = _estimate(own["iqm"], tail)
        low, high = np.quantile(own["profile"][1:], [tail, 1 - tail], axis=0).tolist()
        aggregates.append(
            Aggregate(
                experiment=name,
                metric=metric.name,
                tasks=len(runs.sizes),
                runs=len(runs.values),
                iqm=iqm.value,
                ci=iqm.ci,
                mean=_estimate(own["task means"].mean(axis=1), tail),
                median=_estimate(np.median(own["task means"], axis=1), tail),
                optimality_gap=None if lower else _estimate(own["gap"], tail),
                improvement=improvement,
                profile=Band(
                    x=thresholds.tolist(), y=own["profile"][0].tolist(), low=low, high=high
                ),
            )
        )
    return aggregates


def _resample(
    strata: Mapping[str, Strata], baseline: str | None, thresholds: Array, resamples: int
) -> dict[str, Drawn]:
    chunk = max(1, CHUNK_CELLS // max(len(own.values) for own in strata.values()))
    # Having once freed a block this large, glibc keeps the chunks' memory in place of asking the
    # system for it again each time, which would take a fifth of the time.
    np.empty(32 * CHUNK_CELLS)
    # Only the baseline must be independent of the others, so those of one shape share their draws.
    # The seeds are fixed, so that a report is the same every time.
    shapes = {name: (tuple(own.sizes.tolist()), name == baseline) for name, own in strata.items()}
    streams = {key: draws(key[0], resamples, chunk, seed=key[1]) for key in shapes.values()}
    iqms = {name: InterquartileMean(own) for name, own in strata.items()}
    chances = {
        name: ChanceHigher(strata[baseline], own)
        for name, own in strata.items()
        if baseline is not None and name != baseline
    }
    parts: dict[str, dict[str, list[Array]]] = {name: defaultdict(list) for name in strata}
    for index, chunks in enumerate(zip(*streams.values(), strict=True)):
        by_shape = dict(zip(streams, chunks, strict=True))
        if baseline is not None:
            baseline_sums = running_sum(by_shape[shapes[baseline]])
        for name, own in strata.items():
            counts, found = by_shape[shapes[name]], parts[name]
            found["iqm"].append(iqms[name](counts))
            found["task means"].append(own.task_means(counts))
            found["gap"].append(own.optimality_gap(counts))
            if (index - 1) * chunk < PROFILE_RESAMPLES:
                found["profile"].append(own.share_above(thresholds, counts))
            if name in chances:
                found["higher"].append(chances[name](baseline_sums, counts))
    return {
        name: {key: np.concatenate(pieces) for key, pieces in own.items()}
        for name, own in parts.items()
    }


def _tail(runs: Strata) -> float:
    """The share of resamples beyond each end of an interval: less than 2.5% for few runs."""
    n = runs.sizes.min()
    t = stdtrit((runs.sizes - 1).sum(), 1 - ALPHA / 2)
    return float(ndtr(-math.sqrt(n / (n - 1)) * t))


def _estimate(rows: Array, tail: float) -> Estimate:
    low, high = np.quantile(rows[1:], [tail, 1 - tail]).tolist()
    return Estimate(float(rows[0]), None if math.isclose(low, high) else (low, high))
