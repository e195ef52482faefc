"""Carrying results over to new code, on the evidence of one repeated seed."""

from seedrun.analysis.checks.repeats import differing_results
from seedrun.analysis.revisions import present_inputs_of
from seedrun.metrics.leading import ranked_in
from seedrun.model.inputs import aspect_of, differing
from seedrun.model.manifest import Manifest
from seedrun.model.results import Revision


def obstacle_to_carrying(revision: Revision, repeat: Manifest) -> str | None:
    """Why the repeat of a seed does not show that the other runs still hold, if it does not."""
    first = revision.counted[repeat.seed]
    changed = list(differing(present_inputs_of(revision), repeat.inputs))
    if repeat.status != "finished":
        return "did not finish"
    if not changed or any(aspect_of(key) != "code" for key in changed):
        return "differs in more than its code"
    results = ranked_in(first)
    if not results or any(repeat.metrics.get(name) != first.metrics[name] for name in results):
        return "gave other results"
    others = [run for run in revision.counted.values() if run is not first]
    if not all(differing_results(first, other) for other in others):
        return "gave the same results, but so do other seeds, so that shows too little"
    return None
