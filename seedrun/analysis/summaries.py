"""Each experiment's mean ± std, or the findings that refuse it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from seedrun.analysis.checks import values
from seedrun.analysis.student import Sample, one_sample
from seedrun.model.report import Metric, ReportOptions, Summary
from seedrun.model.results import Finding, Results, errors_in
from seedrun.words import listed

# Past this, the differences and squares that the statistics need would overflow.
LARGEST_VALUE = 1e150


def summarise(
    results: Sequence[Results], metrics: Sequence[Metric], options: ReportOptions
) -> tuple[list[Summary], list[Finding]]:
    """Summaries by metric, then in the order of `results`."""
    summaries = []
    findings = []
    for own in results:
        findings += own.findings
        if not any(own.values.values()):
            findings += values.without_metrics(own)
    for metric in metrics:
        wanted = bool(options.metrics) or (
            metric.role == "primary" and bool(options.require or options.primary)
        )
        for own in results:
            if not own.values.get(metric.name):
                if wanted and (others := [name for name, found in own.values.items() if found]):
                    message = f"It has no {metric.name}, only {listed(others)}."
                    findings.append(own.finding("no-metric", "error", message))
                continue
            usable = values.finite_values(own, metric.name)
            found = values.check(own, metric.name, allow_missing=options.allow_missing)
            found += _if_huge(own, metric.name, usable.values())
            earlier = [f for f in own.findings if f.metric in (None, metric.name)]
            if not errors_in(earlier + found):
                summaries.append(_summary(own, metric, usable))
            if metric.role != "context":
                findings += found
    return summaries, findings


def said_once(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for all the metrics and tasks that it is the same for."""
    tasks: dict[Finding, dict[str | None, None]] = defaultdict(dict)
    truncated = set()
    for finding in findings:
        # Each metric counts steps in its own way, but it is the same runs that ended early.
        if finding.code == "truncated":
            if (finding.experiment, finding.task) in truncated:
                continue
            truncated.add((finding.experiment, finding.task))
        tasks[replace(finding, task=None)][finding.task] = None
    merged = []
    for finding, where in tasks.items():
        if len(where) == 1:
            merged.append(replace(finding, task=next(iter(where))))
        else:
            names = listed((task or "no task" for task in where), most=3)
            merged.append(replace(finding, message=f"On {names}: {finding.message}"))
    return merged


def _if_huge(own: Results, metric: str, usable: Iterable[float]) -> list[Finding]:
    if all(abs(value) <= LARGEST_VALUE for value in usable):
        return []
    message = f"{metric} is beyond ±{LARGEST_VALUE:g}. Fix what diverged, or report its logarithm."
    return [own.finding("non-finite", "error", message, metric)]


def _summary(own: Results, metric: Metric, usable: dict[int, float]) -> Summary:
    sample = Sample.of(list(usable.values()))
    test = one_sample(sample)
    worst = min if metric.direction == "higher" else max
    return Summary(
        experiment=own.name,
        metric=metric.name,
        task=own.task,
        n=sample.n,
        planned=max(len(own.seeds), sample.n),
        mean=sample.mean,
        std=sample.std,
        ci=test.interval() if test else None,
        min=min(usable.values()),
        max=max(usable.values()),
        worst_seed=worst(usable, key=usable.__getitem__) if metric.direction else None,
        values=usable,
    )
