"""A check is a small function from runs to findings. Every command uses the same ones."""

from collections.abc import Callable, Iterable

from seedrun.analysis.checks import (
    blind,
    independence,
    models,
    overlap,
    pooling,
    records,
    repeats,
    seeding,
)
from seedrun.model.results import Finding, Revision

RUN_CHECKS: list[Callable[[Revision], Iterable[Finding]]] = [
    pooling.check,
    models.check,
    blind.check,
    seeding.check,
    overlap.check,
    independence.check,
    repeats.check,
    records.check,
]


def of_runs(revision: Revision) -> list[Finding]:
    """What a revision's manifests give cause to say, whichever metric is asked for."""
    return [finding for check in RUN_CHECKS for finding in check(revision)]
