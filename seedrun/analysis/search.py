"""Ranks the configurations of a search. It picks; it never claims."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from seedrun.analysis.at import At, taken_at
from seedrun.analysis.checks.values import ENOUGH_SEEDS
from seedrun.analysis.results import results_of
from seedrun.analysis.spread import mean_and_std
from seedrun.errors import Exit, SeedrunError, unknown
from seedrun.metrics import leading, names
from seedrun.model.direction import Direction
from seedrun.model.manifest import MetricSource
from seedrun.model.results import Curves, Results, Revision, errors_in
from seedrun.seeds import name_seeds
from seedrun.words import listed


class Standing(msgspec.Struct, kw_only=True):
    name: str
    values: dict[str, str]
    n: int = 0
    # None, with the reason, for one that cannot be ranked.
    mean: float | None = None
    std: float | None = None
    problem: str | None = None


class Ranking(msgspec.Struct):
    metric: str
    direction: Direction
    # The best first.
    standings: list[Standing]
    hidden: list[str]


def rank(
    revisions: Sequence[Revision],
    metric: str | None,
    direction: Direction | None,
    held_out: Sequence[str] | None,
    at: At,
    load_curves: Callable[[Revision], Curves],
) -> Ranking:
    results = [results_of(revision) for revision in revisions]
    for own, revision in zip(results, revisions, strict=True):
        own.load_curves = partial(load_curves, revision)
    results, _ = taken_at(results, at, {metric: direction} if metric and direction else {})
    sources = {name: source for own in results for name, source in own.sources.items()}
    found = list(dict.fromkeys(name for own in results for name in own.values))
    hidden = [name for name in found if _is_hidden(name, sources.get(name), held_out)]
    visible = [name for name in found if name not in hidden]
    metric = metric or next((n for n in leading.rank(results).names if n in visible), None)
    if metric is None:
        cause = f"only the held-out {listed(hidden)}" if hidden else "no result"
        raise SeedrunError(
            f"The search gave {cause} to rank by; print a validation metric such as"
            " `val_acc: 0.91`.",
            Exit.REFUSED,
        )
    if metric not in visible:
        raise unknown("metric", metric, visible)
    direction = direction or names.direction(metric)
    if direction is None:
        raise SeedrunError(
            f"It is unclear whether a higher {metric} is better; give the command again with"
            f" --resume and --maximize {metric} or --minimize {metric}."
        )
    sign = -1 if direction == "higher" else 1
    standings = [
        _standing(own, revision.runs[-1].labels, metric)
        for own, revision in zip(results, revisions, strict=True)
    ]
    standings.sort(key=lambda each: math.inf if each.mean is None else sign * each.mean)
    return Ranking(metric, direction, standings, hidden)


def _is_hidden(name: str, source: MetricSource | None, held_out: Sequence[str] | None) -> bool:
    if held_out is None:
        return leading.split_of(name, source) == "test"
    return names.is_held_out(name, held_out)


def _standing(results: Results, labels: dict[str, str], metric: str) -> Standing:
    values = results.values.get(metric, {})
    standing = Standing(name=results.name, values=labels, n=len(values))
    if errors := errors_in(results.findings):
        standing.problem = f"{errors[0].code}: {errors[0].message}"
    # Leaving out the seeds that went wrong would reward a configuration for being unstable.
    elif results.absent:
        standing.problem = f"{name_seeds(results.absent)} {listed(set(results.absent.values()))}"
    elif bad := [seed for seed in results.seeds if not math.isfinite(values.get(seed, math.nan))]:
        standing.problem = f"no finite value for {name_seeds(bad)}"
    if not standing.problem:
        standing.mean, standing.std = mean_and_std(list(values.values()))
    return standing


def without_held_out(revision: Revision) -> Revision:
    """A configuration as `show` may show it. The manifests on disk keep everything."""
    for run in (run for run in revision.runs if run.purpose == "search"):
        hidden = run.sweep.held_out
        sources = run.metric_sources
        shown = [name for name in run.metrics if not _is_hidden(name, sources.get(name), hidden)]
        run.metrics = {name: run.metrics[name] for name in shown}
        # A line may hold a held-out value beside a visible one.
        run.metric_sources = {k: msgspec.structs.replace(v, text="") for k, v in sources.items()}
    return revision


def fresh_seeds(used: set[int], count: int = ENOUGH_SEEDS) -> list[int]:
    """The lowest `count` seeds in a row that no run has had."""
    start = 0
    for seed in sorted(used):
        if seed < start + count:
            start = seed + 1
    return list(range(start, start + count))
