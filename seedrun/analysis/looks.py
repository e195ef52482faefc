"""Planned looks: where a comparison stops, and its p and interval given that it could stop."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace
from scipy.special import ndtr, ndtri

from seedrun.analysis.checks.values import finite_values
from seedrun.analysis.contrast import Contrast, Values, between
from seedrun.analysis.spending import adjusted_p, levels
from seedrun.analysis.student import TTest, two_sided_p
from seedrun.analysis.verdicts import judge
from seedrun.metrics.names import normalise
from seedrun.model.ledger import Terms
from seedrun.model.report import ALPHA, Comparison, Look, Metric, Outcome
from seedrun.model.results import Finding, Results
from seedrun.seeds import parse_seeds

# Stop where the trend so far gives the remaining seeds less than this chance of a verdict.
FUTILE_BELOW = 0.05

_OUTCOMES: Mapping[Outcome, str] = {
    "clear": "stopped at {look}, as the answer was clear",
    "futile": "stopped at {look}, as the other seeds were unlikely to settle it",
    "last": "has no verdict after {look}",
    "open": "is still open after {look}",
}


@dataclass(frozen=True)
class Design:
    terms: Terms

    @cached_property
    def _seeds(self) -> list[int]:
        return parse_seeds(self.terms.seeds)

    @cached_property
    def _candidates(self) -> int:
        return max(1, len(self.terms.names) - 1)

    @cached_property
    def _levels(self) -> tuple[float, ...]:
        return levels(tuple(self.terms.looks), ALPHA / self._candidates)

    def stop(
        self, baseline: Results, candidate: Results, metric: str, most: int = 0
    ) -> Look | None:
        """The first look with a verdict, else the last that both have the seeds for."""
        begun = set(baseline.seeds).intersection(candidate.seeds)
        sides = finite_values(baseline, metric), finite_values(candidate, metric)
        look = None
        for index, n in enumerate(self.terms.looks[: most or None]):
            if not begun.issuperset(self._seeds[:n]):
                break
            look = Look(index + 1, len(self._levels), n, self._levels[index], "open")
            if contrast := self._contrast(*sides, look):
                look.outcome = self._outcome(contrast, look)
            if look.outcome == "clear":
                break
        return look

    def compare(
        self,
        sides: Mapping[str, Values],
        metric: Metric,
        look: Look,
        *,
        task: str | None,
        margin: float | None,
        unpaired: bool,
    ) -> list[Comparison]:
        """The second side against the first, on the seeds of that look and at its level."""
        (baseline, base), (name, values) = sides.items()
        contrast = self._contrast(base, values, look, unpaired)
        if contrast is None:
            return []
        (plain,) = judge(
            baseline, {name: contrast}, metric, task=task, margin=margin, alpha=look.level
        )
        return [
            replace(
                plain,
                p=self._adjusted(plain.p, look, 1),
                p_adjusted=self._adjusted(plain.p, look, self._candidates),
                p_equivalent=self._adjusted(plain.p_equivalent, look, self._candidates),
                seeds_needed=None if look.outcome == "open" else plain.seeds_needed,
                look=look,
            )
        ]

    def _contrast(
        self, base: Values, values: Values, look: Look, unpaired: bool = False
    ) -> Contrast | None:
        seeds = self._seeds[: look.seeds]
        first, second = ({s: side[s] for s in seeds if s in side} for side in (base, values))
        return (
            between(first, second, unpaired=unpaired)
            if min(map(len, (first, second))) > 1
            else None
        )

    def _outcome(self, contrast: Contrast, look: Look) -> Outcome:
        metric = Metric("", None, "exploratory")
        (found,) = judge("", {"": contrast}, metric, margin=self.terms.margin, alpha=look.level)
        if found.verdict != "inconclusive":
            return "clear"
        if look.number == look.of:
            return "last"
        # Differences that are all the same gain evidence with every seed.
        if contrast.test is None or (
            isinstance(contrast.test, TTest) and self._hope(contrast.test, look) < FUTILE_BELOW
        ):
            return "futile"
        return "open"

    def _hope(self, test: TTest, look: Look) -> float:
        """The chance of a verdict at the last look, if the difference so far is the true one."""
        share = look.seeds / self.terms.looks[-1]
        drift = -ndtri(two_sided_p(test) / 2) / math.sqrt(share)
        spread = math.sqrt(1 - share)

        def within(bound: float) -> float:
            return float(ndtr((bound - drift) / spread) - ndtr((-bound - drift) / spread))

        different = -ndtri(self._levels[-1] / 2)
        equivalent = (self.terms.margin or 0) / (test.error * math.sqrt(share))
        equivalent += ndtri(self._levels[-1])
        return 1 - within(different) + within(min(different, max(0, equivalent)))

    def _adjusted(self, p: float | None, look: Look, family: int) -> float | None:
        if p is None:
            return None
        looks, alpha = tuple(self.terms.looks), ALPHA / self._candidates
        return min(1.0, family * adjusted_p(p, looks, look.number - 1, alpha))


type Stop = tuple[Design, Look]


def stops_of(
    results: Sequence[Results], baseline: str | None, primary: Metric | None
) -> dict[tuple[str, str | None], Stop]:
    """Where each candidate stands that shares a plan with looks with the baseline."""
    bases = {own.task: own for own in results if own.name == baseline}
    stops = {}
    for own in results:
        base, plan = bases.get(own.task), own.plan
        if primary and base and base is not own and plan and plan.looks and plan == base.plan:
            deciding = (m for m in own.values if normalise(m) == normalise(plan.metric or ""))
            design = Design(plan)
            if look := design.stop(base, own, next(deciding, primary.name)):
                stops[own.name, own.task] = design, look
    return stops


def describe(look: Look) -> str:
    which = f"look {look.number} of {look.of} ({look.seeds} seeds)"
    return _OUTCOMES[look.outcome].format(look=which)


def findings_of(comparisons: Iterable[Comparison]) -> Iterator[Finding]:
    for comparison in comparisons:
        if look := comparison.look:
            go_on = "; go on with `seedrun run --resume`" if look.outcome == "open" else ""
            message = (
                f"It {describe(look)}{go_on}. The difference is over those seeds. Its p allows for"
                f" the looks, and its interval is at {100 * (1 - look.level):.4g}%, which keeps 95%"
                " over all of them."
            )
            yield Finding("looks", "note", comparison.candidate, message, task=comparison.task)
