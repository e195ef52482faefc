"""A report follows the plan that its results came under, unless a flag says otherwise."""

from collections.abc import Sequence

from msgspec.structs import replace

from seedrun.metrics.names import normalise
from seedrun.model.ledger import Terms
from seedrun.model.report import ReportOptions
from seedrun.model.results import Finding, Results
from seedrun.words import listed


def shared_plan(results: Sequence[Results]) -> Terms | None:
    first = results[0].plan if results else None
    return first if all(own.plan is first or own.plan == first for own in results) else None


def following(results: Sequence[Results], options: ReportOptions) -> ReportOptions:
    plan = shared_plan(results)
    if not plan:
        return options
    names = {own.name for own in results}
    is_left_open = not (options.baseline or options.against or options.named)
    found = {normalise(metric) for own in results for metric in own.values}
    directions = {name: way for name, way in plan.directions.items() if normalise(name) in found}
    # The margin is in the units of the plan's metric.
    keeps_margin = options.margin is None and _has_plans_metric(plan, options)
    return replace(
        options,
        primary=plan.metric,
        at=options.at or plan.at,
        baseline=plan.baseline if is_left_open and plan.baseline in names else options.baseline,
        directions=directions | options.directions,
        margin=plan.margin if keeps_margin else options.margin,
    )


def departures(
    results: Sequence[Results], options: ReportOptions, baseline: str | None
) -> list[Finding]:
    """`off-plan`: a flag would otherwise be a silent change to the plan."""
    plan = shared_plan(results)
    if not plan:
        return []
    is_compared = baseline in plan.names and len({own.name for own in results}) > 1
    planned = {
        f"metric {plan.metric}": not _has_plans_metric(plan, options),
        f"margin {'none' if plan.margin is None else plan.margin}": options.margin
        not in (None, plan.margin),
        f"at {plan.at or 'last'}": options.at not in (None, plan.at or "last"),
        f"baseline {plan.baseline}": is_compared and baseline != plan.baseline,
    }
    if left := [term for term, is_left in planned.items() if is_left]:
        message = f"This report departs from the plan ({listed(left)}), so it is exploratory."
        return [Finding("off-plan", "warning", "", message)]
    return []


def _has_plans_metric(plan: Terms, options: ReportOptions) -> bool:
    if not plan.metric or not options.metrics:
        return True
    return normalise(options.metrics[0]) == normalise(plan.metric)
