"""Whether a run that was made again gave the recorded numbers. It needs no numpy."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

import msgspec

from seedrun.analysis.differences import changes_between
from seedrun.analysis.replies import ReplyComparison, compare_replies
from seedrun.analysis.revisions import read_instead_of_made
from seedrun.analysis.spread import mean_and_std
from seedrun.metrics.leading import ranked_in
from seedrun.metrics.names import role, word_set, words
from seedrun.model.manifest import Agreement, Manifest
from seedrun.model.numbers import Curve, Number
from seedrun.model.results import Revision
from seedrun.model.verification import Divergence, MetricCheck

# Without --tolerance. About ten units in the last place of a float32, whatever a metric's scale.
RELATIVE_TOLERANCE = 1e-6

_ORDER: tuple[Agreement, ...] = ("identical", "close", "different")
_IDENTIFIERS = word_set("pid port id job process run version")
_HAVE_SWITCHES = ("package:torch", "package:tensorflow", "package:tf-", "package:jax")


class SeedCheck(msgspec.Struct, kw_only=True):
    seed: int
    verdict: Agreement
    # The ids of the recorded run and of the new one.
    recorded: str
    again: str
    # Why the new run did not finish.
    failure: str | None = None
    metrics: list[MetricCheck] = []
    # Timings, and numbers that only name a process.
    left_out: list[str] = []
    first_diverged_step: float | None = None
    # By aspect, what is not as it was.
    changes: dict[str, list[str]] = {}
    replies: list[ReplyComparison] = []
    suggests_deterministic: bool = False


def comparable(run: Manifest) -> list[str]:
    """The metrics that a repeat must give again, results first. None where there is no result."""
    results = ranked_in(run)
    others = (name for name in run.metrics if name not in results and role(name) != "timing")
    steady = [name for name in others if _IDENTIFIERS.isdisjoint(words(name)[-1:])]
    return results + steady if results else []


def worst(verdicts: Iterable[Agreement]) -> Agreement:
    """Where nothing was compared, nothing has been shown to agree."""
    return max(verdicts, key=_ORDER.index, default="different")


def check_seed(
    revision: Revision,
    again: Manifest,
    curves: tuple[Mapping[str, Curve], Mapping[str, Curve]],
    names: Sequence[str],
    tolerance: float | None,
) -> SeedCheck:
    """`curves` are the recorded run's, then the new one's."""
    recorded = revision.counted[again.seed]
    check = SeedCheck(
        seed=again.seed,
        verdict="different",
        recorded=recorded.id,
        again=again.id,
        changes=changes_between(recorded, again),
    )
    if again.status != "finished":
        check.failure = again.failure or again.status
        return check
    for name in names:
        pair = curves[0].get(name), curves[1].get(name)
        own = check_metric(name, recorded.metrics[name], again.metrics.get(name), pair, tolerance)
        own.spread = _spread(revision, name)
        check.metrics.append(own)
    check.verdict = worst(own.verdict for own in check.metrics)
    check.left_out = [name for name in recorded.metrics if name not in names]
    check.first_diverged_step = min(
        (own.diverged.step for own in check.metrics if own.diverged), default=None
    )
    if check.verdict != "identical":
        for name in read_instead_of_made(recorded, again):
            check.changes.setdefault("data", []).append(f"{name} (read then, made anew now)")
    check.replies = compare_replies(recorded, again)
    check.suggests_deterministic = (
        check.verdict != "identical"
        and not recorded.options.deterministic
        and check.changes.keys() <= {"threads", "hardware"}
        and any(key.startswith(_HAVE_SWITCHES) for key in recorded.inputs)
    )
    return check


def check_metric(
    name: str,
    recorded: Number,
    again: Number | None,
    curves: tuple[Curve | None, Curve | None],
    tolerance: float | None,
) -> MetricCheck:
    check = MetricCheck(metric=name, verdict="different", recorded=recorded, again=again)
    if again is None:
        return check
    gap = float(again) - float(recorded)
    check.gap = gap if math.isfinite(gap) else None
    verdicts = {_agreement(recorded, again, tolerance)}
    if any(curves):
        before, after = map(_points, curves, (recorded, again), reversed(curves), strict=True)
        check.points = len(before)
        for one, other in zip_longest(before, after) if before != after else ():
            is_paired = one and other and one[0] == other[0]
            verdicts.add(_agreement(one[1], other[1], tolerance) if is_paired else "different")
            if one != other and not check.diverged:
                check.diverged = Divergence(
                    step=(one or other)[0], recorded=one and one[1], again=other and other[1]
                )
    check.verdict = worst(verdicts)
    return check


def verifications_of(revision: Revision, runs: Iterable[Manifest]) -> list[Manifest]:
    """Those among `runs` that made one of the revision's runs again, to a verdict."""
    own = {run.id for run in revision.runs}
    return [run for run in runs if run.verification and run.verification.of in own]


def _points(curve: Curve | None, last: Number, other: Curve | None) -> list[tuple[float, Number]]:
    """A metric with one value has no curve on record."""
    if curve:
        return list(zip(curve.steps, curve.values, strict=False))
    return [(other.steps[0] if other else 0, last)]


def _agreement(recorded: Number, again: Number, tolerance: float | None) -> Agreement:
    # NaN is kept as a string, so it equals itself.
    if recorded == again:
        return "identical"
    relative = RELATIVE_TOLERANCE if tolerance is None else 0
    # 0.91 − 0.90 is a hair above 0.01 in binary.
    absolute = (tolerance or 0) * (1 + 1e-9)
    is_close = math.isclose(float(recorded), float(again), rel_tol=relative, abs_tol=absolute)
    return "close" if is_close else "different"


def _spread(revision: Revision, name: str) -> float | None:
    values = [float(run.metrics[name]) for run in revision.counted.values() if name in run.metrics]
    finite = list(filter(math.isfinite, values))
    return mean_and_std(finite)[1] if finite else None
