"""Which experiments may be pooled over their tasks."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from seedrun.analysis.bootstrap import aggregate
from seedrun.model.report import Aggregate, Metric, Summary
from seedrun.model.results import Finding, Level, Results
from seedrun.words import listed

# Normalised scores and accuracies stay under this; percentages and raw returns do not.
LARGEST_NORMALISED = 5


def over_tasks(
    results: Sequence[Results],
    summaries: Sequence[Summary],
    metric: Metric,
    baseline: str | None,
    *,
    allow_missing: bool,
) -> tuple[list[Aggregate], list[Finding]]:
    """`summaries` are those of `metric`, so a task that was refused is missing from them."""
    tasks = list(dict.fromkeys(r.task for r in results if r.task and metric.name in r.values))
    tables: dict[str, dict[str, Summary]] = defaultdict(dict)
    for summary in summaries:
        if summary.task:
            tables[summary.experiment][summary.task] = summary
    if len(tasks) < 2 or not tables:
        return [], []
    shared = [task for task in tasks if all(task in table for table in tables.values())]
    if allow_missing and len(shared) > 1:
        findings = list(_missing(tables, tasks, metric, "warning"))
        tasks = shared
    else:
        findings = list(_missing(tables, tasks, metric, "error"))
        tables = {name: table for name, table in tables.items() if len(table) == len(tasks)}
    if not tables:
        return [], findings
    scores = {
        name: [list(table[task].values.values()) for task in tasks]
        for name, table in tables.items()
    }
    sizes = {
        task: statistics.median(abs(table[task].mean) for table in tables.values())
        for task in tasks
    }
    if message := _scales_differ(sizes):
        findings += [Finding("task-scales", "warning", n, message, metric.name) for n in tables]
    return aggregate(scores, metric, baseline), findings


def _missing(
    tables: dict[str, dict[str, Summary]], tasks: list[str], metric: Metric, level: Level
) -> Iterator[Finding]:
    for name, table in tables.items():
        if lacking := [task for task in tasks if task not in table]:
            cause = f"There is no {metric.name} on {listed(lacking)}"
            effect = (
                "so only the tasks that all experiments have are pooled"
                if level == "warning"
                else "so its tasks are not pooled. Run those, or pool the tasks that all "
                "experiments have with --allow-missing"
            )
            yield Finding("missing-tasks", level, name, f"{cause}, {effect}.", metric.name)


def _scales_differ(sizes: dict[str, float]) -> str | None:
    smallest, largest = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
    top = sizes[largest]
    unnormalised = top > LARGEST_NORMALISED and top > 10 * sizes[smallest]
    if not unnormalised and not top > 100 * statistics.median_low(sizes.values()) > 0:
        return None
    return (
        f"The tasks' scales differ too much to pool (about {top:.3g} on {largest}, "
        f"{sizes[smallest]:.3g} on {smallest}). Normalise each task's scores, or trust only the "
        "per-task results and the probability of improvement."
    )
