"""`--require`: whether every candidate met the requirement on the primary metric."""

from collections.abc import Sequence

from seedrun.analysis.verdicts import is_improvement
from seedrun.errors import SeedrunError
from seedrun.model.direction import Direction
from seedrun.model.report import Comparison, Gate, Metric, ReportOptions, Requirement
from seedrun.model.results import Results
from seedrun.words import listed, with_task


def check_usage(
    results: Sequence[Results], metrics: Sequence[Metric], options: ReportOptions
) -> None:
    """A gate must not rest on a guess."""
    if options.require == "not-worse" and options.margin is None:
        raise SeedrunError(
            "--require not-worse needs --margin: the loss that you would accept, in the metric's "
            "units."
        )
    shown = [metric for metric in metrics if metric.role != "context"]
    if len(shown) > 1 and not (options.metrics or options.primary):
        names = listed(metric.name for metric in shown)
        raise SeedrunError(f"--require decides on one metric; choose with --metric from {names}.")
    if shown and shown[0].direction is None:
        name = shown[0].name
        raise SeedrunError(
            f"--require cannot tell which way {name} is better; pass --maximize {name} or "
            f"--minimize {name}."
        )
    if len({own.name for own in results}) < 2 and options.against is None:
        raise SeedrunError(
            "--require has nothing to compare; give a second experiment, or --against."
        )


def decide(
    require: Requirement,
    direction: Direction | None,
    comparisons: Sequence[Comparison],
    *,
    uncompared: Sequence[str],
    other_data: Sequence[str],
) -> Gate:
    """It passes only if it holds for every candidate, on every task."""
    reasons = []
    if uncompared:
        reasons.append(f"{listed(uncompared)} could not be compared")
    elif not comparisons:
        reasons.append("nothing was compared")
    if other_data:
        reasons.append(f"{listed(other_data)} used other data (see --allow-differs data)")
    for comparison in comparisons:
        subject = with_task(comparison.candidate, comparison.task)
        if require == "better" and not is_improvement(comparison, direction):
            reasons.append(f"{subject} is not shown to be better than {comparison.baseline}")
        if require == "not-worse" and not comparison.not_worse:
            reasons.append(
                f"{subject} may be worse than {comparison.baseline} by more than the margin"
            )
    return Gate(require=require, passed=not reasons, reasons=reasons)
