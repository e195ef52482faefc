"""A report's numbers and verdicts as words, the same in every format."""

from collections import Counter
from collections.abc import Iterable

from seedrun.analysis.checks.values import SEEDS_FOR_VERDICT
from seedrun.model.checksum import abridged
from seedrun.model.direction import Direction
from seedrun.model.report import ALPHA, Comparison, Estimate, Interval, Metric, Report, Summary
from seedrun.render.blocks import Span, Tone
from seedrun.render.digits import NONE, Digits
from seedrun.seeds import name_seeds
from seedrun.words import counted, listed

TESTS = {
    "paired-t": "paired by seed",
    "welch-t": "unpaired (Welch)",
    "one-sample-t": "a fixed threshold",
    "sign-test": "paired by seed (sign test: every difference is the same)",
}


def difference_digits(comparisons: Iterable[Comparison]) -> Digits:
    """Many seeds make an interval narrower than the std, and its ends must still differ."""
    return Digits.of(min(c.std, _width(c.ci) or c.std) for c in comparisons)


def summary_digits(summaries: Iterable[Summary]) -> Digits:
    return Digits.of(min(s.std, _width(s.ci)) for s in summaries)


def estimate_digits(estimates: Iterable[Estimate]) -> Digits:
    return Digits.of(_width(estimate.ci) / 2 for estimate in estimates)


def _width(ci: Interval | None) -> float:
    return ci[1] - ci[0] if ci else 0


def interval_name(comparisons: Iterable[Comparison]) -> str:
    """`95% CI`. A planned look has a stricter level of its own."""
    levels = {c.look.level if c.look else ALPHA for c in comparisons} or {ALPHA}
    if len(levels) > 1:
        return "CI at its look's level"
    return f"{100 * (1 - levels.pop()):.4g}% CI"


def interval(comparison: Comparison, digits: Digits) -> str:
    """Where no heading gives the level, any but the usual one stands beside the interval."""
    if not comparison.ci:
        return ""
    ends = digits.interval(comparison.ci, "+")
    return f"{interval_name([comparison])} {ends}" if comparison.look else ends


def p_value(p: float | None) -> str:
    if p is None:
        return NONE
    # Rounding must not carry a p across the line at 0.05.
    return "<0.001" if p < 0.001 else f"{p:.4f}" if 0.0495 <= p < 0.0505 else f"{p:.3f}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def seed_count(summary: Summary) -> str:
    return f"{summary.n:,}" + (f" of {summary.planned:,}" if summary.planned > summary.n else "")


def direction_remark(metric: Metric) -> str:
    return f"{metric.direction} is better" if metric.direction else ""


def tone(comparison: Comparison, direction: Direction | None) -> Tone:
    if comparison.verdict in ("better", direction):
        return "good"
    if comparison.verdict in ("inconclusive", "equivalent"):
        return "plain"
    return "bad" if direction else "strong"


def verdict(comparison: Comparison, direction: Direction | None) -> Span:
    """`better, on 5 of 5 seeds`."""
    text: str = comparison.verdict
    if comparison.differences and text not in ("inconclusive", "equivalent"):
        ahead = text in ("better", direction or "higher")
        agreeing = comparison.wins if ahead else comparison.losses
        text += f", on {agreeing:,} of {counted(len(comparison.differences), 'seed')}"
    return Span(text, tone(comparison, direction))


def remarks(comparison: Comparison, report: Report) -> list[str]:
    """What a reader should know beside the verdict, each as a phrase."""
    phrases = [_outlook(comparison, report.margin)]
    if comparison.verdict == "inconclusive" and comparison.differences and comparison.std:
        ahead = "ahead" if report.metrics[0].direction else "higher"
        phrases.append(f"{ahead} on {comparison.wins:,} of {len(comparison.differences):,} seeds")
    if comparison.left_out:
        phrases.append(f"{name_seeds(comparison.left_out)} left out, for lack of a pair")
    if round(comparison.effect_size or 0, 1):
        phrases.append(f"effect size {comparison.effect_size:+.1f}")
    if comparison.method == "paired-t" and comparison.correlation is not None:
        useless = ", so pairing bought nothing" if comparison.correlation < 0.1 else ""
        phrases.append(f"correlation {comparison.correlation:.2f}{useless}")
    if comparison.std and (rate := comparison.wrong_winner_rate) is not None:
        draw = "one seed lands on the wrong side"
        if comparison.method != "one-sample-t":
            draw = "one seed each picks the wrong winner"
        phrases.append(f"{draw} {percent(rate)} of the time")
    return [phrase for phrase in phrases if phrase]


def _outlook(comparison: Comparison, margin: float | None) -> str:
    if comparison.verdict == "equivalent":
        if comparison.p_equivalent is None:
            return "identical on every seed"
        return f"within ±{margin:g} (TOST p {p_equals(comparison.p_equivalent)})"
    if comparison.verdict != "inconclusive":
        return ""
    if comparison.n < SEEDS_FOR_VERDICT:
        return f"no verdict under {SEEDS_FOR_VERDICT} seeds"
    if comparison.p is None:
        return "nothing varies with the seed, so there is no test"
    if comparison.look and comparison.look.outcome == "open":
        return "the plan's next look may settle it"
    if comparison.seeds_needed:
        needed = f"about {comparison.seeds_needed:,} seeds would settle it"
        return f"{needed}, if this difference holds (take fresh ones)"
    remedy = "--margin" if margin is None else "a wider --margin"
    return f"too close for more seeds to settle; {remedy} can show equivalence"


def p_phrase(comparison: Comparison) -> str:
    if comparison.p_adjusted is None:
        return ""
    if comparison.look:
        return f"p {p_equals(comparison.p_adjusted)} over {comparison.look.of} looks"
    holm = "Holm " if comparison.p_adjusted != comparison.p else ""
    return f"{holm}p {p_equals(comparison.p_adjusted)}"


def p_equals(p: float) -> str:
    text = p_value(p)
    return f"< {text[1:]}" if text.startswith("<") else f"= {text}"


def tally(comparisons: Iterable[Comparison]) -> str:
    counts: Counter[str] = Counter(comparison.verdict for comparison in comparisons)
    order = ("better", "higher", "worse", "lower", "equivalent", "inconclusive")
    return ", ".join(f"{counts[name]} {name}" for name in order if counts[name])


def provenance_line(report: Report) -> str:
    """`code 3f2a9c1 · data 9be1… · same packages and hardware`."""
    reported = {summary.experiment for summary in report.summaries}
    sources = [source for source in report.provenance if source.experiment in reported]
    commits = dict.fromkeys(commit[:7] for source in sources for commit in source.commits)
    data = dict.fromkeys(short_checksum(checksum) for s in sources for checksum in s.data)
    edits = " + edits" if any(source.dirty for source in sources) else ""
    parts = {f"code {listed(commits, most=3)}{edits}": bool(commits)}
    parts[f"data {listed(data, most=2)}"] = bool(data)
    if report.differs is not None:
        same = [aspect for aspect in ("packages", "hardware") if aspect not in report.differs]
        parts[f"same {listed(same)}"] = bool(same)
        parts[f"different {listed(report.differs)}"] = bool(report.differs)
    return " · ".join(text for text, applies in parts.items() if applies)


def short_checksum(checksum: str) -> str:
    return f"{abridged(checksum, 4)}…"


def at_line(at: str) -> str:
    """Empty for the last point, which needs no remark."""
    kind, _, value = at.partition(":")
    if kind == "best":
        return f"Each curve is taken at the step where {value} was best."
    return f"Each value is the mean of its curve's last {value} points." if value else ""
