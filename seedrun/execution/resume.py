"""`--resume`: which revision to go on with, and which of its seeds are left."""

from collections.abc import Sequence

import msgspec

from seedrun.analysis.checks import models, overlap, pooling
from seedrun.analysis.revisions import has_reseeded_workers, present_inputs_of
from seedrun.errors import Exit, SeedrunError
from seedrun.execution.experiment import Job
from seedrun.execution.run import Runner
from seedrun.model.inputs import aspect_of, differing
from seedrun.model.results import Revision, errors_in
from seedrun.seeds import name_seeds
from seedrun.words import listed


class Resumption(msgspec.Struct):
    seeds: list[int]
    revision: Revision | None = None
    # True where the revision is joined although its inputs changed.
    is_accepted: bool = False
    remark: str | None = None


def resume(
    runner: Runner, revisions: Sequence[Revision], seeds: list[int], accepts_change: bool
) -> Resumption:
    usable = [revision for revision in revisions if not _is_closed(revision)]
    newest_first = sorted(usable, key=lambda revision: revision.runs[-1].id, reverse=True)
    if not newest_first:
        return Resumption(seeds)
    last = newest_first[0]
    goes_on = accepts_change and not last.counted.keys() >= set(seeds)
    if not goes_on and models.is_refused(last):
        return Resumption(seeds, remark=f"a model changed, so {last.name} starts again")
    survey = runner.survey(Job(runner.experiment, seeds[0]))
    changed = {}
    for revision in newest_first:
        changed[revision] = runner.changes_since(present_inputs_of(revision), survey)
        if not changed[revision]:
            return _rest_of(revision, seeds)
    if not last.counted:
        return Resumption(seeds)
    what = listed(changed[last])
    if goes_on:
        rest = _rest_of(last, seeds)
        rest.is_accepted = True
        return rest
    if last.seeds - last.counted.keys():
        raise SeedrunError(
            f"{what} changed since {name_seeds(last.counted)} of {last.name} ran. Undo the change,"
            " add --recheck to keep the runs if edited code gives the same results, leave out"
            " --resume to run all seeds again, or pool the runs anyway with --accept-change"
            " REASON.",
            Exit.REFUSED,
        )
    return Resumption(seeds, remark=f"{what} changed, so {last.name} starts a new revision")


def to_recheck(runner: Runner, revisions: Sequence[Revision]) -> Revision | None:
    """The last revision with results, if its code has changed since and nothing else has."""
    usable = [each for each in revisions if each.counted and not _is_closed(each)]
    changed = {}
    for revision in sorted(usable, key=lambda each: each.runs[-1].id, reverse=True):
        recorded = present_inputs_of(revision)
        survey = runner.survey(Job(runner.experiment, min(revision.counted)))
        keys = differing(recorded, runner.present_inputs(survey, recorded))
        changed[revision] = set(map(aspect_of, keys))
        if not changed[revision]:
            return None
    last = next(iter(changed), None)
    return last if last and changed[last] == {"code"} else None


def _is_closed(revision: Revision) -> bool:
    """Whether new runs would not be pooled with it, so that it is as good as none."""
    is_refused = errors_in([*pooling.check(revision), *overlap.check(revision)])
    return bool(is_refused) or any(map(has_reseeded_workers, revision.counted.values()))


def _rest_of(revision: Revision, seeds: list[int]) -> Resumption:
    done = revision.counted.keys() & set(seeds)
    under_way = {run.seed for run in revision.runs if run.is_under_way}
    under_way = (under_way - done) & set(seeds)
    states = (done, "finished"), (under_way, "under way elsewhere")
    remark = "; ".join(f"{name_seeds(some)} already {state}" for some, state in states if some)
    rest = [seed for seed in seeds if seed not in done and seed not in under_way]
    return Resumption(rest, revision, remark=f"{revision.name}: {remark}" if remark else None)
