"""Resampling the runs within each task, and the statistics of a resample.

A resample is held as how often it drew each run, one row a resample. Runs are sorted once, and
every statistic is then a matrix product or a short running sum.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
# The scores of each task's runs.
type Scores = Sequence[Sequence[float]]

# The mean weight of a run. It is large so that weights can be whole numbers.
UNIT = 2.0**30


def draws(sizes: Sequence[int], resamples: int, chunk: int, seed: int) -> Iterator[Array]:
    """The runs themselves, then the resamples, `chunk` at a time."""
    total = sum(sizes)
    yield np.ones((1, total))
    generator = np.random.PCG64(seed)
    bounds = np.repeat(sizes, sizes)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes) + total * np.arange(chunk)[:, None]
    for done in range(0, resamples, chunk):
        rows = min(chunk, resamples - done)
        # Scaling 32 random bits is much faster than `integers` with a bound for each run.
        bits = generator.random_raw((rows * total + 1) // 2).view(np.uint32)
        cells = bits[: rows * total].reshape(rows, total) * bounds
        cells >>= 32
        cells += firsts[:rows]
        yield np.bincount(cells.ravel(), minlength=cells.size).reshape(rows, total).astype(float)


def running_sum(counts: Array) -> Array:
    """Of whole numbers, which numpy sums far faster. Column i has the columns before i."""
    sums = np.zeros((len(counts), counts.shape[1] + 1))
    sums[:, 1:] = counts.astype(np.int64).cumsum(axis=1)
    return sums


class Strata:
    """One experiment's runs: task after task, each from its lowest score to its highest."""

    def __init__(self, tasks: Scores) -> None:
        self.tasks = [np.sort(np.asarray(task, dtype=float)) for task in tasks]
        self.values = np.concatenate(self.tasks)
        self.sizes = np.array([len(task) for task in tasks])
        self.starts = np.cumsum(self.sizes) - self.sizes
        # Each task weighs the same, however many runs it has.
        self.weights = np.repeat(UNIT * self.sizes.mean() / self.sizes, self.sizes).round()
        self.order = np.argsort(self.values, kind="stable")
        self._shares = self.values / np.repeat(self.sizes, self.sizes)
        self._shortfall: Array = np.maximum(1 - self.values, 0) * (
            self.weights / self.weights.sum()
        )

    def task_means(self, counts: Array) -> Array:
        means: Array = np.add.reduceat(counts * self._shares, self.starts, axis=1)
        return means

    def optimality_gap(self, counts: Array) -> Array:
        gaps: Array = counts @ self._shortfall
        return gaps

    def share_above(self, thresholds: Array, counts: Array) -> Array:
        below = np.searchsorted(self.values[self.order], thresholds, side="right")
        reached = running_sum((counts * self.weights).take(self.order, axis=1))
        return 1 - reached[:, below] / reached[:, -1:]


class InterquartileMean:
    """The mean without the lowest and the highest quarter of runs, each rounded down.

    A resample's quartile lies near the sample's: Hoeffding's bound puts the chance of 3 √Σw² runs
    or more between them at 3 in 10⁸. So only a window round each quartile needs a running sum.
    """

    def __init__(self, strata: Strata) -> None:
        total, weights, order = len(strata.values), strata.weights, strata.order
        self.cuts = UNIT * (total // 4), UNIT * (total - total // 4)
        reached, reach = np.cumsum(weights[order]), 3 * math.sqrt(weights @ weights)
        spans = [reached.searchsorted([cut - reach, cut + reach]) for cut in self.cuts]
        self.windows = [order[first : last + 1] for first, last in spans]
        ends = strata.values[[self.windows[0][0], self.windows[1][-1]]]
        # Runs beyond the windows cancel out, and a huge one would take the precision with it.
        self.values, self.weights = strata.values.clip(*ends), weights
        masses = [weights * (order.argsort() < first) for first, _ in spans]
        self.before = np.array([*masses, *(mass * self.values for mass in masses)]).T

    def __call__(self, counts: Array) -> Array:
        before = counts @ self.before
        lowest = []
        for side, (cut, window) in enumerate(zip(self.cuts, self.windows, strict=True)):
            reached = running_sum(counts.take(window, axis=1) * self.weights[window])
            np.minimum(reached, cut - before[:, side, None], out=reached)
            lowest.append(before[:, 2 + side] + np.diff(reached) @ self.values[window])
        middle: Array = (lowest[1] - lowest[0]) / (self.cuts[1] - self.cuts[0])
        return middle


class ChanceHigher:
    """That a candidate's run is above a baseline's, on a task picked at random. Ties count half."""

    def __init__(self, baseline: Strata, candidate: Strata) -> None:
        tasks = list(zip(baseline.starts, baseline.tasks, candidate.tasks, strict=True))
        self.below = np.concatenate([at + base.searchsorted(own) for at, base, own in tasks])
        up_to = np.concatenate([at + base.searchsorted(own, "right") for at, base, own in tasks])
        self.tied = np.flatnonzero(up_to > self.below)
        self.up_to = up_to[self.tied]
        per_task = 1 / (baseline.sizes * candidate.sizes * len(tasks))
        self.weights = np.repeat(per_task, candidate.sizes)
        self.weights[self.tied] /= 2
        # Every resample holds all of the earlier tasks' runs, so their share is a constant.
        self.earlier = float((baseline.starts * candidate.sizes) @ per_task)

    def __call__(self, baseline_sums: Array, counts: Array) -> Array:
        """`baseline_sums` is the running sum of the baseline's counts."""
        beaten = baseline_sums.take(self.below, axis=1)
        beaten *= counts
        matched = baseline_sums.take(self.up_to, axis=1) * counts.take(self.tied, axis=1)
        chances: Array = beaten @ self.weights + matched @ self.weights[self.tied] - self.earlier
        return chances.clip(0, 1)
