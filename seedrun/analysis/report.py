"""From results to the Report that every format shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from seedrun.analysis import contrast, gate, looks, planned, related
from seedrun.analysis.at import At, parse_at, refuse_choosing_by_itself, taken_at
from seedrun.analysis.checks import confounded
from seedrun.analysis.checks.independence import STALE_CACHE
from seedrun.analysis.checks.values import peaked_early
from seedrun.analysis.curves import mean_band
from seedrun.analysis.provenance import provenance_of
from seedrun.analysis.selection import choose_metrics, resolve, with_own_leaders
from seedrun.analysis.summaries import said_once, summarise
from seedrun.analysis.tasks import over_tasks
from seedrun.analysis.verdicts import judge
from seedrun.errors import SeedrunError
from seedrun.model.report import (
    Comparison,
    MeanCurve,
    Metric,
    Reference,
    Report,
    ReportOptions,
    Summary,
)
from seedrun.model.results import Finding, Results, errors_in
from seedrun.words import with_task

# An experiment and a task.
type Key = tuple[str, str | None]
# Each candidate that has manifests: the aspects in which it differs from its baseline.
type Differences = dict[Key, list[str]]


def build_report(results: Sequence[Results], options: ReportOptions) -> Report:
    asked, options = options, planned.following(results, options)
    results = _baseline_first(results, options)
    results, at = taken_at(results, parse_at(options.at), options.directions)
    options = replace(options, chooser=at.best)
    metrics = choose_metrics(results, options)
    refuse_choosing_by_itself(at, metrics[0].name if metrics else None)
    is_told = options.named or options.baseline or options.require or planned.shared_plan(results)
    apart = set() if is_told or not results else related.unrelated_to_first(results)
    if apart and not options.metrics:
        metrics = with_own_leaders(metrics, results)
    if options.require:
        gate.check_usage(results, metrics, options)
    summaries, findings = summarise(results, metrics, options)
    by_metric = defaultdict(list)
    for summary in summaries:
        by_metric[summary.metric].append(summary)
    shown = [metric for metric in metrics if metric.role != "context"]
    primary = shown[0] if shown else None
    leading = by_metric[primary.name] if primary else []
    baseline = _baseline(results, leading, options)

    findings += planned.departures(results, asked, baseline)
    findings += [related.finding(results[0].name, name) for name in sorted(apart)]
    if at == At():
        findings += [found for own in results for found in peaked_early(own)]
    stops = looks.stops_of(results, baseline, primary)

    comparisons: list[Comparison] = []
    aggregates = []
    for metric in shown:
        alike = [summary for summary in by_metric[metric.name] if summary.experiment not in apart]
        comparisons += _compare(alike, metric, baseline, options, stops)
        if metric is primary or options.metrics:
            pooled, found = over_tasks(
                results,
                by_metric[metric.name],
                metric,
                baseline,
                allow_missing=options.allow_missing,
            )
            aggregates += pooled
            findings += found
    differences, found = _confounds(results, comparisons, options)
    comparisons = _doubting_stale_caches(comparisons, results)
    findings = said_once([*findings, *found, *looks.findings_of(comparisons)])

    decided = None
    uncompared = []
    if options.require:
        deciding = [c for c in comparisons if primary and c.metric == primary.name]
        uncompared = _uncompared(results, deciding, baseline)
        other_data = [name for (name, _), aspects in differences.items() if "data" in aspects]
        decided = gate.decide(
            options.require,
            primary.direction if primary else None,
            deciding,
            uncompared=uncompared,
            other_data=[] if "data" in options.allow_differs else list(dict.fromkeys(other_data)),
        )
    nothing_left = not any(by_metric[metric.name] for metric in shown)
    return Report(
        metrics=metrics,
        summaries=summaries,
        comparisons=comparisons,
        aggregates=aggregates,
        curves=list(_curves(results, shown, summaries)) if options.curves else [],
        provenance=provenance_of(results),
        differs=_aspects(differences),
        margin=options.margin,
        at=str(at),
        gate=decided,
        refused=nothing_left or bool(uncompared) or _named_refused(findings, primary, options),
        findings=findings,
    )


def _baseline_first(results: Sequence[Results], options: ReportOptions) -> list[Results]:
    if options.baseline is None:
        return list(results)
    if options.against:
        raise SeedrunError("--baseline and --against each say what to compare with; give one.")
    name = resolve("experiment", options.baseline, dict.fromkeys(own.name for own in results))
    return sorted(results, key=lambda own: own.name != name)


def _baseline(
    results: Sequence[Results], leading: Sequence[Summary], options: ReportOptions
) -> str | None:
    """The first experiment. One that was refused is passed over, unless it was chosen."""
    if options.against or not results:
        return None
    first = results[0].name
    chosen = options.baseline or options.require or first in options.named
    return first if chosen or not leading else leading[0].experiment


def _compare(
    summaries: Sequence[Summary],
    metric: Metric,
    baseline: str | None,
    options: ReportOptions,
    stops: dict[Key, looks.Stop],
) -> Iterator[Comparison]:
    by_task: dict[str | None, dict[str, contrast.Values]] = defaultdict(dict)
    for summary in summaries:
        by_task[summary.task][summary.experiment] = summary.values
    margin = options.margin if metric.role == "primary" else None
    for task, sides in by_task.items():
        if options.against and metric.role == "primary":
            contrasts = {name: contrast.against(options.against, v) for name, v in sides.items()}
            yield from judge(_label(options.against), contrasts, metric, task=task, margin=margin)
        elif baseline in sides:
            base = sides.pop(baseline)
            for name in [name for name in sides if (name, task) in stops]:
                design, look = stops[name, task]
                pair = {baseline: base, name: sides.pop(name)}
                yield from design.compare(
                    pair, metric, look, task=task, margin=margin, unpaired=options.unpaired
                )
            contrasts = {
                name: contrast.between(base, values, unpaired=options.unpaired)
                for name, values in sides.items()
            }
            yield from judge(baseline, contrasts, metric, task=task, margin=margin)


def _label(reference: Reference) -> str:
    if reference.std is None:
        return f"{reference.mean:.12g}"
    return f"({reference.mean:.12g} ± {reference.std:.12g}, n = {reference.n})"


def _confounds(
    results: Sequence[Results], comparisons: Sequence[Comparison], options: ReportOptions
) -> tuple[Differences, list[Finding]]:
    if options.against:
        return {}, []
    by_key = {(own.name, own.task): own for own in results}
    differences, findings = {}, []
    for first, second, task in dict.fromkeys(
        (c.baseline, c.candidate, c.task) for c in comparisons
    ):
        pair = by_key[first, task], by_key[second, task]
        if (found := confounded.differences(*pair)) is not None:
            differences[second, task] = list(found)
            findings += confounded.check(*pair, found, options.allow_differs)
    return differences, findings


def _doubting_stale_caches(
    comparisons: Sequence[Comparison], results: Sequence[Results]
) -> list[Comparison]:
    """A cache from before an edit hides the edit's effect, so finding none shows nothing."""
    by_key = {(own.name, own.task): own for own in results}
    doubted = []
    for each in comparisons:
        sides = [by_key.get((name, each.task)) for name in (each.baseline, each.candidate)]
        pair = [own for own in sides if own]
        is_stale = any(f.code == STALE_CACHE for own in pair for f in own.findings)
        if is_stale and len(pair) == 2 and "code" in (confounded.differences(*pair) or ()):
            verdict = "inconclusive" if each.verdict == "equivalent" else each.verdict
            not_worse = None if each.not_worse is None else False
            each = replace(each, verdict=verdict, not_worse=not_worse)
        doubted.append(each)
    return doubted


def _aspects(differences: Differences) -> list[str] | None:
    found = {aspect for aspects in differences.values() for aspect in aspects}
    return [aspect for aspect in confounded.ASPECTS if aspect in found] if differences else None


def _uncompared(
    results: Sequence[Results], comparisons: Sequence[Comparison], baseline: str | None
) -> list[str]:
    """Each candidate is owed a comparison on its own tasks and on the baseline's."""
    compared = {(comparison.candidate, comparison.task) for comparison in comparisons}
    owed = {(own.name, own.task): None for own in results if own.name != baseline}
    tasks = [own.task for own in results if own.name == baseline]
    candidates = dict.fromkeys(name for name, _ in owed)
    owed |= {(name, task): None for name in candidates for task in tasks}
    return [with_task(*key) for key in owed if key not in compared]


def _named_refused(
    findings: Sequence[Finding], primary: Metric | None, options: ReportOptions
) -> bool:
    """Whether an experiment or a metric that was asked for by name was refused."""
    leading = (None, primary and primary.name)
    named = options.named | {options.baseline}
    return any(
        (finding.experiment in named and finding.metric in leading)
        or (bool(options.metrics) and finding.metric is not None)
        for finding in errors_in(findings)
    )


def _curves(
    results: Sequence[Results], metrics: Sequence[Metric], summaries: Sequence[Summary]
) -> Iterator[MeanCurve]:
    seeds = {(s.experiment, s.task, s.metric): s.values.keys() for s in summaries}
    for own in results:
        curves = own.load_curves()
        for metric in metrics:
            counted = seeds.get((own.name, own.task, metric.name), ())
            runs = [curve for seed, curve in curves.get(metric.name, {}).items() if seed in counted]
            if len(runs) == len(counted) and (band := mean_band(runs)):
                yield MeanCurve(
                    experiment=own.name, metric=metric.name, task=own.task, n=len(runs), band=band
                )
