"""The seeds already run, as a pilot that says how many a comparison needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from seedrun.analysis import contrast
from seedrun.analysis.checks.values import SEEDS_FOR_VERDICT
from seedrun.analysis.power import detectable, seeds_needed, sign_test_seeds
from seedrun.analysis.report import build_report
from seedrun.analysis.student import satterthwaite, std_interval
from seedrun.errors import SeedrunError
from seedrun.model.pilot import Power, SeedCount
from seedrun.model.report import ALPHA, Metric, ReportOptions, Summary
from seedrun.model.results import Finding, Results
from seedrun.words import listed

USUAL_COUNTS = (3, 5, 10, 20, 50)
# The share of pilots whose range holds the true number of seeds.
RANGE_LEVEL = 0.8


@dataclass
class Pilot:
    """One metric on one task, under the same refusals as a report."""

    metric: Metric | None
    # The baseline first. Empty where the pilot is refused.
    summaries: list[Summary]
    findings: list[Finding]


def pilot_of(results: Sequence[Results], options: ReportOptions) -> Pilot:
    if len(tasks := dict.fromkeys(own.task or "none" for own in results)) > 1:
        raise SeedrunError(f"These results have the tasks {listed(tasks)}; choose one with --task.")
    if len(options.metrics) > 1:
        raise SeedrunError("This command takes one --metric; run it once for each.")
    report = build_report(results, options)
    metric = next(iter(report.metrics), None)
    name = metric.name if metric else None
    summaries = [s for s in report.summaries if s.metric == name and not report.refused]
    findings = [finding for finding in report.findings if finding.metric in (None, name)]
    if summaries and not any(summary.std for summary in summaries):
        message = f"{name} does not vary with the seed, so there is no spread to work from."
        findings.append(Finding("no-spread", "error", "", message, name))
        summaries = []
    return Pilot(metric, summaries, findings)


def plan_seeds(pilot: Pilot, *, effect: float | None, power: float, unpaired: bool) -> Power:
    counts = []
    for baseline in pilot.summaries[:1]:
        candidates: list[Summary | None] = [*pilot.summaries[1:]] or [None]
        # Holm's correction asks this of the smallest p.
        alpha = ALPHA / len(candidates)
        counts = [_count(baseline, own, effect, power, alpha, unpaired) for own in candidates]
    most = max(counts, key=lambda count: count.seeds_needed or math.inf, default=None)
    return Power(
        metric=pilot.metric.name if pilot.metric else None,
        power=power,
        effect_given=effect is not None,
        seeds_needed=most.seeds_needed if most else None,
        range=most.range if most else (None, None),
        comparisons=counts,
        findings=pilot.findings,
    )


def _count(
    baseline: Summary,
    candidate: Summary | None,
    effect: float | None,
    power: float,
    alpha: float,
    unpaired: bool,
) -> SeedCount:
    n, std, groups, df = baseline.n, baseline.std, 2, baseline.n - 1.0
    if candidate:
        seen = contrast.between(baseline.values, candidate.values, unpaired=unpaired)
        sides = [(side.std, side.n) for side in (baseline, candidate)]
        n, std, groups = seen.n, seen.unit, seen.groups
        df = n - 1 if groups == 1 or not std else satterthwaite(sides)
        effect = abs(seen.difference) if effect is None else effect

    def needed(spread: float) -> int | None:
        if not effect:
            return None
        if not spread:
            return sign_test_seeds(alpha)
        found = seeds_needed(effect / spread, groups=groups, power=power, alpha=alpha)
        return found and max(found, SEEDS_FOR_VERDICT)

    low, high = std_interval(std, df, 1 - RANGE_LEVEL)
    return SeedCount(
        baseline=baseline.experiment,
        candidate=candidate.experiment if candidate else None,
        paired=groups == 1,
        pilot_seeds=n,
        std=std,
        effect=effect,
        seeds_needed=needed(std),
        range=(needed(low), needed(high)),
        detectable={
            count: std * detectable(count, groups=groups, power=power, alpha=alpha)
            for count in (USUAL_COUNTS if std else ())
        },
    )
