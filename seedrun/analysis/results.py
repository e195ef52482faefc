"""A revision's runs as the numbers that reports take."""

from collections import defaultdict

from seedrun.analysis import checks
from seedrun.model.manifest import Manifest, MetricSource
from seedrun.model.results import Results, Revision


def results_of(revision: Revision) -> Results:
    values: dict[str, dict[int, float]] = defaultdict(dict)
    last_steps: dict[str, dict[int, float]] = defaultdict(dict)
    sources: dict[str, MetricSource] = {}
    first = next(iter(revision.counted.values()), None)
    for seed, run in sorted(revision.counted.items()):
        for metric, value in run.metrics.items():
            source = run.metric_sources.get(metric)
            if source and first and not _is_source_of(first, metric, source):
                continue
            values[metric][seed] = float(value)
            if source:
                sources.setdefault(metric, source)
                if source.last_step is not None:
                    last_steps[metric][seed] = source.last_step
    statuses = {run.seed: str(run.status) for run in revision.runs}
    seeds = sorted(revision.seeds)
    return Results(
        name=revision.name,
        task=revision.task,
        seeds=seeds,
        values=dict(values),
        absent={s: statuses.get(s, "not run") for s in seeds if s not in revision.counted},
        last_steps=dict(last_steps),
        sources=sources,
        revision=revision,
        findings=checks.of_runs(revision),
    )


def _is_source_of(first: Manifest, metric: str, source: MetricSource) -> bool:
    """A revision keeps the sources of its first run, so that all its seeds are read alike."""
    if source.kind not in ("logged", "found"):
        return True
    earlier = first.metric_sources.get(metric)
    return earlier.kind == source.kind if earlier else first.result_files is not None
