"""`mixed-runs`, `files-differ`, `change-accepted`: did the runs that count use the same inputs?"""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

from msgspec.structs import replace

from seedrun.analysis.revisions import first_conflict, inputs_of
from seedrun.model.inputs import changes, differing, files_read
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds
from seedrun.words import listed


def check(revision: Revision) -> Iterator[Finding]:
    spans = _between_accepted_changes(revision)
    for span in (part for whole in spans for part in _between_carriers(revision, whole)):
        if conflict := first_conflict(span):
            inputs, run = conflict
            earlier = name_seeds(other.seed for other in span[: span.index(run)])
            is_data = any(key.startswith("data:") for key in differing(inputs, run.inputs))
            yield revision.finding(
                "mixed-runs",
                "error",
                f"Seed {run.seed} used other inputs than {earlier}:"
                f" {listed(changes(inputs, run.inputs))} changed during the sweep."
                " Run all seeds again, and leave the inputs alone meanwhile."
                + (
                    " A file that each run makes for itself belongs under {dir}." if is_data else ""
                ),
            )
        yield from _files_that_came_or_went(revision, span)
    if seeds := {carrier.seed for carrier in revision.carriers}:
        message = f"These results were carried over, checked on {name_seeds(seeds)}, to newer code."
        yield revision.finding("carried-over", "note", message)
    for before, after in pairwise(spans):
        changed = listed(changes(inputs_of(before), inputs_of(after))) or "the inputs"
        yield revision.finding(
            "change-accepted",
            "warning",
            f"From {name_seeds(run.seed for run in after)} on, runs are pooled with earlier ones"
            f" although {changed} changed. The reason given: {after[0].sweep.reason}",
        )


def _between_carriers(revision: Revision, runs: list[Manifest]) -> Iterator[list[Manifest]]:
    """The runs before and after a repeat that carried them over have different code."""
    ids = [carrier.id for carrier in revision.carriers]
    return (list(part) for _, part in groupby(runs, lambda run: bisect(ids, run.id)))


def _files_that_came_or_went(revision: Revision, runs: list[Manifest]) -> Iterator[Finding]:
    """A file that only some runs read splits nothing, since seeds may take different branches.

    But where reading it began or ended between two calls, it was more likely added or deleted.
    A listing would have shown that; a library's own test for the file does not.
    """
    if not runs or runs[0].sweep.id == runs[-1].sweep.id:
        return
    by_files = groupby(runs, lambda run: set(files_read(run.inputs)))
    groups = [(files, list(group)) for files, group in islice(by_files, 3)]
    if len(groups) != 2 or groups[0][1][-1].sweep.id == groups[1][1][0].sweep.id:
        return
    (fewer, without), (more, having) = sorted(groups, key=lambda group: len(group[0]))
    # A run that builds a cache reads files which those after it do not need.
    is_cached = not groups[1][0].isdisjoint(runs[0].outputs)
    if fewer < more and not is_cached:
        yield revision.finding(
            "files-differ",
            "warning",
            f"{listed(sorted(more - fewer))} was read by"
            f" {name_seeds(run.seed for run in having)} but not by"
            f" {name_seeds(run.seed for run in without)}, from another call. If it was added or"
            " deleted in between, run all seeds again, and give its folder as --data.",
        )


def _between_accepted_changes(revision: Revision) -> list[list[Manifest]]:
    spans: list[list[Manifest]] = [[]]
    seen = set()
    # The accepting sweep may have finished no run; its reason then passes to the next one.
    accepting = None
    for run in revision.runs:
        if run.sweep.reason and run.sweep.id not in seen:
            seen.add(run.sweep.id)
            accepting = run.sweep
        if revision.counted.get(run.seed) is run:
            if accepting and spans[-1]:
                spans.append([replace(run, sweep=accepting)])
            else:
                spans[-1].append(run)
            accepting = None
    return spans
