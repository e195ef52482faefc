"""From the contrasts of one metric to verdicts."""

from collections.abc import Mapping

from seedrun.analysis.checks.values import SEEDS_FOR_VERDICT
from seedrun.analysis.contrast import Contrast
from seedrun.analysis.power import seeds_needed, sign_test_seeds
from seedrun.analysis.student import holm, two_sided_p
from seedrun.model.direction import Direction
from seedrun.model.report import ALPHA, Comparison, Metric, Verdict


def judge(
    baseline: str,
    contrasts: Mapping[str, Contrast],
    metric: Metric,
    *,
    task: str | None = None,
    margin: float | None = None,
    alpha: float = ALPHA,
) -> list[Comparison]:
    """One comparison for each candidate. Together they are one family for Holm's correction."""
    ps = {name: two_sided_p(c.test) for name, c in contrasts.items() if c.test}
    adjusted = dict(zip(ps, holm(list(ps.values())), strict=True))
    good = -1 if metric.direction == "lower" else 1
    comparisons = []
    for name, contrast in contrasts.items():
        p_equivalent = _p_equivalent(contrast, margin)
        verdict = _verdict(contrast, adjusted.get(name), p_equivalent, metric.direction, alpha)
        if metric.is_constant and verdict == "equivalent":
            verdict = "inconclusive"
        unsettled = verdict == "inconclusive" and metric.role == "primary"
        comparison = Comparison(
            baseline=baseline,
            candidate=name,
            metric=metric.name,
            task=task,
            method=contrast.method,
            n=contrast.n,
            difference=contrast.difference,
            std=contrast.std,
            ci=contrast.test.interval(alpha) if contrast.test else None,
            p=ps.get(name),
            p_adjusted=adjusted.get(name),
            p_equivalent=p_equivalent,
            verdict=verdict,
            not_worse=not metric.is_constant
            and _not_worse(contrast, margin, metric.direction, alpha),
            effect_size=contrast.difference / contrast.unit if contrast.unit else None,
            seeds_needed=_seeds_to_settle(contrast, margin, alpha, len(ps)) if unsettled else None,
            wrong_winner_rate=contrast.wrong_winner_rate,
            differences=contrast.differences,
            wins=sum(good * value > 0 for value in contrast.differences.values()),
            losses=sum(good * value < 0 for value in contrast.differences.values()),
            correlation=contrast.correlation,
            left_out=contrast.left_out,
        )
        comparisons.append(comparison)
    return comparisons


def is_improvement(comparison: Comparison, direction: Direction | None) -> bool:
    return comparison.verdict in ("better", direction)


def _verdict(
    contrast: Contrast,
    p: float | None,
    p_equivalent: float | None,
    direction: Direction | None,
    alpha: float,
) -> Verdict:
    if contrast.n < SEEDS_FOR_VERDICT:
        return "inconclusive"
    if p is not None and p < alpha:
        side: Direction = "higher" if contrast.difference > 0 else "lower"
        if direction is None or contrast.method == "one-sample-t":
            return side
        return "better" if side == direction else "worse"
    if contrast.identical or (p_equivalent is not None and p_equivalent < alpha):
        return "equivalent"
    return "inconclusive"


def _p_equivalent(contrast: Contrast, margin: float | None) -> float | None:
    if margin is None or contrast.test is None:
        return None
    return max(contrast.test.p_above(-margin), contrast.test.p_below(margin))


def _not_worse(
    contrast: Contrast, margin: float | None, direction: Direction | None, alpha: float
) -> bool | None:
    if direction is None or (margin is None and not contrast.identical):
        return None
    if contrast.n < SEEDS_FOR_VERDICT:
        return False
    if contrast.test is None or margin is None:
        return contrast.identical
    test = contrast.test
    return (test.p_above(-margin) if direction == "higher" else test.p_below(margin)) < alpha


def _seeds_to_settle(
    contrast: Contrast, margin: float | None, alpha: float, family: int
) -> int | None:
    """If the difference seen is true: the seeds to find it, or to bound it by the margin."""
    if contrast.test is None:
        return None
    fewest = max(contrast.n + 1, SEEDS_FOR_VERDICT)
    if not contrast.unit:
        return max(fewest, sign_test_seeds(alpha / family))
    size, groups = abs(contrast.difference) / contrast.unit, contrast.groups
    routes = [seeds_needed(size, groups=groups, alpha=alpha)]
    if routes[0] is not None and routes[0] <= contrast.n:
        # It is the correction that stands in the way.
        routes = [seeds_needed(size, groups=groups, alpha=alpha / family)]
    if margin is not None and margin > abs(contrast.difference):
        # Two one-sided tests that each pass nine times in ten pass together eight times or more.
        room = margin / contrast.unit - size
        routes.append(seeds_needed(room, groups=groups, alpha=2 * alpha, power=0.9))
    best = min((route for route in routes if route), default=None)
    return best and max(best, fewest)
