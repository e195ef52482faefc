"""A few sentences for the methods section of a paper."""

from collections.abc import Iterator

from seedrun.model.report import Report
from seedrun.render.formats import View
from seedrun.render.outline import notices
from seedrun.render.text import plain
from seedrun.seeds import name_seeds
from seedrun.words import listed

TESTS = {
    "paired-t": "a two-sided paired t-test on the per-seed differences",
    "welch-t": "a two-sided Welch's t-test",
    "one-sample-t": "a two-sided one-sample t-test",
    "sign-test": "a sign test where all differences were equal",
}


def render(report: Report, view: View) -> str:
    lines = [" ".join(_sentences(report)), ""] if report.shown else []
    lines += map(str, notices(report))
    return "\n".join(map(plain, lines)).rstrip() + "\n"


def _sentences(report: Report) -> Iterator[str]:
    metric = report.shown[0]
    summaries = [s for s in report.summaries if s.metric == metric.name]
    counts = sorted({summary.n for summary in summaries})
    seed_sets = {frozenset(summary.values) for summary in summaries}
    runs = f"{counts[0]} to {counts[-1]} seeds" if len(counts) > 1 else f"{counts[0]} seeds"
    if len(seed_sets) == 1:
        runs += f" ({name_seeds(*seed_sets).removeprefix('seeds ')})"
    tasks = {summary.task for summary in summaries if summary.task}
    runs += f" on each of {len(tasks)} tasks" if len(tasks) > 1 else ""
    yield (
        f"We report the mean ± sample standard deviation of {metric.name} over {runs}, taking "
        "each run's final value, with 95% Student t intervals."
    )
    if lost := sum(summary.planned - summary.n for summary in summaries):
        planned = sum(summary.planned for summary in summaries)
        yield f"We left out {lost} of {planned} runs, which gave no finite value."
    comparisons = [c for c in report.comparisons if c.metric == metric.name]
    if comparisons and metric.role == "primary":
        tests = " or ".join(dict.fromkeys(TESTS[c.method] for c in comparisons))
        candidates = len({c.candidate for c in comparisons})
        holm = f", with Holm's correction across {candidates} candidates" if candidates > 1 else ""
        if look := comparisons[0].look:
            holm = f", split evenly among {candidates} candidates" if candidates > 1 else ""
            holm += f", spent as t² over {look.of} planned looks that stop once the answer is clear"
        each = ", task by task" if len(tasks) > 1 else ""
        yield f"We compare with {comparisons[0].baseline} by {tests} at the 5% level{holm}{each}."
        if report.margin is not None:
            yield f"Equivalence is two one-sided tests within ±{report.margin:g}."
        if len(report.shown) > 1:
            yield "Other metrics are exploratory."
    if report.aggregates:
        yield (
            "Across tasks we report the interquartile mean, with 95% intervals from a stratified "
            "bootstrap over runs (expanded percentile method)."
        )
    reported = {summary.experiment for summary in summaries}
    machines = (name for p in report.provenance if p.experiment in reported for name in p.hardware)
    if hardware := listed(dict.fromkeys(machines)):
        yield f"Runs used {hardware}."
    yield "Our intervals cover variation over seeds on this data, not the choice of test items."
