"""`--at`: which point of each run's curves is its result."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from seedrun.analysis.selection import resolve
from seedrun.errors import Exit, SeedrunError
from seedrun.metrics import names
from seedrun.metrics.leading import split_of
from seedrun.metrics.series import LAST_POINTS
from seedrun.model.direction import Direction
from seedrun.model.numbers import Curve
from seedrun.model.results import Results
from seedrun.seeds import name_seeds


class At(NamedTuple):
    # How many of the last points are averaged, or else the metric whose best step is taken.
    last: int = 1
    best: str | None = None

    def __str__(self) -> str:
        return f"best:{self.best}" if self.best else "last" + f":{self.last}" * (self.last > 1)


def parse_at(text: str | None) -> At:
    match = re.fullmatch(r"last(?::(\d{1,9}))?|best:(.+)", (text or "last").strip())
    if not match:
        raise SeedrunError(f"--at takes last, last:5 or best:val_acc, not {text!r}.")
    if not 1 <= (last := int(match[1] or 1)) <= LAST_POINTS:
        raise SeedrunError(f"--at last:N takes an N from 1 to {LAST_POINTS}.")
    return At(last, match[2])


def taken_at(
    results: Sequence[Results], at: At, directions: dict[str, Direction]
) -> tuple[list[Results], At]:
    """The results with each curve's value at that point, and `at` with its metric's own name."""
    if at.best:
        known = dict.fromkeys(name for own in results for name in own.values)
        at = At(best=resolve("metric", at.best, known))
        return [_at_best(own, str(at.best), directions) for own in results], at
    return [_at_last(own, at.last) if at.last > 1 else own for own in results], at


def refuse_choosing_by_itself(at: At, deciding: str | None) -> None:
    if at.best and at.best == deciding:
        raise SeedrunError(
            f"--at {at} would report {deciding} where it happened to be best, which flatters it."
            " Choose a test metric with --metric, or use --at last:5.",
            Exit.REFUSED,
        )


def _at_last(results: Results, count: int) -> Results:
    values = {name: dict(by_seed) for name, by_seed in results.values.items()}
    for name, curves in results.load_curves().items():
        for seed in curves.keys() & values.get(name, {}).keys():
            last = [float(value) for value in curves[seed].values[-count:]]
            values[name][seed] = sum(last) / len(last)
    return replace(results, values=values)


def _at_best(results: Results, chooser: str, directions: dict[str, Direction]) -> Results:
    direction = _direction_of(chooser, results, directions)
    curves = results.load_curves()
    if not results.values:
        return results
    if not curves.get(chooser):
        raise SeedrunError(
            f"{results.name} has no curve of {chooser}, so there is no best step; use --at last."
        )
    best = {seed: _best_step(curve, direction) for seed, curve in curves[chooser].items()}
    values: dict[str, dict[int, float]] = {}
    for name, by_seed in results.values.items():
        values[name] = {}
        for seed, value in by_seed.items():
            curve, step = curves.get(name, {}).get(seed), best.get(seed)
            if not curve or (seed in results.values[chooser] and seed not in best):
                values[name][seed] = value
            elif step in curve.steps and _share_steps(results, name, chooser):
                index = len(curve.steps) - 1 - curve.steps[::-1].index(step)
                values[name][seed] = float(curve.values[index])
    gaps = {name: results.values[name].keys() - own.keys() for name, own in values.items()}
    tests = [name for name in values if split_of(name, results.sources.get(name)) == "test"]
    if tests and all(map(gaps.get, tests)):
        raise SeedrunError(
            f"In {name_seeds(gaps[tests[0]])} of {results.name}, {tests[0]} has no value at the"
            f" step where {chooser} was best. Give both at the same steps, or use --at last.",
            Exit.REFUSED,
        )
    return replace(results, values={name: own for name, own in values.items() if not gaps[name]})


def _direction_of(chooser: str, results: Results, directions: dict[str, Direction]) -> Direction:
    patterns = results.plan.held_out if results.plan else None
    if (
        names.is_held_out(chooser, patterns)
        or split_of(chooser, results.sources.get(chooser)) == "test"
    ):
        raise SeedrunError(
            f"--at best:{chooser} would choose the step by the test set, which flatters the result."
            " Choose by a validation metric.",
            Exit.REFUSED,
        )
    given = {names.normalise(name): way for name, way in directions.items()}
    direction = given.get(names.normalise(chooser)) or names.direction(chooser)
    if direction is None:
        raise SeedrunError(
            f"It is unclear which {chooser} is best; add --maximize {chooser} or --minimize"
            f" {chooser}."
        )
    return direction


def _best_step(curve: Curve, direction: Direction) -> float | None:
    """The first of equal bests, as a script that keeps its best checkpoint would take."""
    sign = -1 if direction == "higher" else 1
    points = zip(curve.steps, map(float, curve.values), strict=True)
    finite = [(sign * value, step) for step, value in points if math.isfinite(value)]
    return min(finite)[1] if finite else None


def _share_steps(results: Results, name: str, chooser: str) -> bool:
    """Points without steps are only numbered, so they match only where there are as many."""
    one, other = results.sources.get(name), results.sources.get(chooser)
    if not (one and other) or (one.has_steps and other.has_steps):
        return True
    return one.has_steps == other.has_steps and one.points == other.points
