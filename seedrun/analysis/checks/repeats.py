"""`repeat-differs` and `retried`: did the same seed give another result?"""

from collections.abc import Iterator

from seedrun.analysis.revisions import read_instead_of_made
from seedrun.analysis.spread import mean_and_std
from seedrun.metrics.names import ranked
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds
from seedrun.words import listed


def check(revision: Revision) -> Iterator[Finding]:
    yield from _repeats(revision)
    earlier = revision.redoes
    while earlier:
        yield from _retried(revision, earlier)
        earlier = earlier.redoes


def differing_results(first: Manifest, second: Manifest) -> list[str]:
    """The metrics in which two runs disagree, the most telling first. Timings always would."""
    if first.metrics == second.metrics:
        return []
    shared = [name for name in first.metrics if name in second.metrics]
    return ranked([name for name in shared if first.metrics[name] != second.metrics[name]])


def _repeats(revision: Revision) -> Iterator[Finding]:
    differing = [
        (first, run, names[0])
        for run in revision.runs
        if run.status == "finished"
        and (names := differing_results(first := revision.counted[run.seed], run))
    ]
    if differing:
        first, repeat, metric = differing[0]
        cause = "Something that the seed does not control varies; --deterministic may remove it."
        if left := read_instead_of_made(repeat, first):
            cause = f"The repeat read {listed(left, most=3)}, which the first had written."
        yield revision.finding(
            "repeat-differs",
            "warning",
            f"Run again, {name_seeds({run.seed for _, run, _ in differing})} gave another result"
            f" (seed {first.seed}: {metric} {first.metrics[metric]}, then"
            f" {repeat.metrics[metric]}). The first run counts. {cause}",
        )


def _retried(revision: Revision, earlier: Revision) -> Iterator[Finding]:
    names = {
        name
        for seed, run in earlier.counted.items()
        if seed in revision.counted
        for name in differing_results(run, revision.counted[seed])
    }
    if names:
        metric = ranked(sorted(names))[0]
        runs = [run for _, run in sorted(earlier.counted.items()) if metric in run.metrics]
        mean, std = mean_and_std([float(run.metrics[metric]) for run in runs])
        spread = "" if std is None else f" ± {std:.2g}"
        values = listed((f"seed {run.seed}: {run.metrics[metric]}" for run in runs), most=10)
        yield revision.finding(
            "retried",
            "warning",
            f"These seeds were run before with the same inputs and gave other results:"
            f" {earlier.name}@{earlier.number} had {metric} {mean:.5g}{spread} ({values})."
            " Report both rounds, or say what changed.",
        )
