"""`dirty-code` and `metric-unreadable`: what the manifests say about themselves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from seedrun.analysis.revisions import written_by
from seedrun.capture.file_kinds import without_numbers
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds
from seedrun.words import listed

MOST_PROBLEMS = 5


def edited(runs: Sequence[Manifest]) -> Manifest | None:
    """The first run with uncommitted changes, other than to files that the runs write."""
    if not (dirty := [run for run in runs if run.code.dirty]):
        return None
    # Other experiments' runs leave theirs under other numbers, as in runs/exp7/.
    outputs = set(map(without_numbers, written_by(runs)))
    for run in dirty:
        if not outputs.issuperset(map(without_numbers, run.code.changed)):
            return run
    return None


def check(revision: Revision) -> Iterator[Finding]:
    runs = list(revision.counted.values()) or revision.runs
    if dirty := edited(runs):
        kept = "They are saved as a patch with each run."
        if gap := dirty.missing.get("patch"):
            kept = f"Commit them, since they are not all saved: {gap}."
        message = f"Ran with uncommitted changes to {listed(dirty.code.changed, most=3)}. {kept}"
        yield revision.finding("dirty-code", "note", message)

    seeds = defaultdict(list)
    for run in revision.counted.values():
        for problem in run.metric_problems:
            seeds[problem].append(run.seed)
    for problem in list(seeds)[:MOST_PROBLEMS]:
        message = f"In {name_seeds(seeds[problem])}: {problem}"
        yield revision.finding("metric-unreadable", "warning", message)
    notes = (note for run in revision.counted.values() for note in run.metric_notes)
    for note in list(dict.fromkeys(notes))[:MOST_PROBLEMS]:
        yield revision.finding("table-read", "note", note)
