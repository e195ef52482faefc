"""Whether one metric's values, one a seed, can stand as a mean ± std."""

import math
from collections import defaultdict
from collections.abc import Iterator

from seedrun.analysis.spread import mean_and_std
from seedrun.metrics.leading import rank, split_of
from seedrun.metrics.names import role
from seedrun.model.results import Finding, Level, Results, errors_in
from seedrun.seeds import name_seeds
from seedrun.words import listed

ENOUGH_SEEDS = 5
SEEDS_FOR_VERDICT = 3


def finite_values(results: Results, metric: str) -> dict[int, float]:
    """The values that an aggregate may use, in the order of their seeds."""
    values = results.values.get(metric, {})
    return {seed: values[seed] for seed in sorted(values) if math.isfinite(values[seed])}


def check(results: Results, metric: str, *, allow_missing: bool = False) -> list[Finding]:
    """Findings about the whole experiment have no `metric`, and are equal for every metric."""
    usable = finite_values(results, metric)
    findings = list(_gaps(results, metric, allowed=allow_missing, left=len(usable)))
    # Once the aggregate is refused, remarks on its quality would only bury the cause.
    is_refused = bool(errors_in(findings))
    if len(usable) == 1 or not is_refused:
        findings += _count(results, metric, len(usable))
    if len(usable) > 1 and not is_refused:
        findings += [*_spread(results, metric, list(usable.values())), *_steps(results, metric)]
    return findings


def without_metrics(results: Results) -> list[Finding]:
    """Why an experiment has no number at all."""
    if results.absent and len(results.absent) == len(results.seeds):
        return check(results, "")
    message = (
        "No metric was found in its output. Print one as `name: value`, or read one from the "
        "saved logs with --metric NAME=REGEX."
    )
    return [results.finding("no-metric", "error", message)]


def _gaps(results: Results, metric: str, *, allowed: bool, left: int) -> Iterator[Finding]:
    values = results.values.get(metric, {})
    level: Level = "warning" if allowed and left else "error"

    def advice(remedy: str) -> str:
        if level == "warning":
            return "The seeds that remain may flatter the result."
        if errors_in(results.findings):
            return "Mend the other error first."
        other = ", or report the rest with --allow-missing" if left > 1 else ""
        return f"{remedy}{other}."

    by_reason = defaultdict(list)
    for seed, reason in results.absent.items():
        by_reason[reason].append(seed)
    if by_reason:
        causes = listed(f"{name_seeds(seeds)}: {reason}" for reason, seeds in by_reason.items())
        total = len(results.seeds)
        count = f"Only {total - len(results.absent)} of {total} seeds have results ({causes})."
        remedy = "Finish them with exec --resume" if results.revision else "Add their rows"
        remedy = "Finish them with run --resume" if results.plan else remedy
        yield results.finding("missing-seeds", level, f"{count} {advice(remedy)}")
    if lacking := [s for s in results.seeds if s not in values and s not in results.absent]:
        remedy = "Check the logs with show --log" if results.revision else "Fill the empty cells"
        cause = f"There is no {metric} for {name_seeds(lacking)}."
        yield results.finding("missing-seeds", level, f"{cause} {advice(remedy)}", metric)
    if broken := [seed for seed, value in values.items() if not math.isfinite(value)]:
        kinds = " or ".join(sorted({str(values[seed]) for seed in broken}))
        cause = f"{metric} is {kinds} for {name_seeds(broken)}."
        yield results.finding("non-finite", level, f"{cause} {advice('Fix what diverged')}", metric)


def _count(results: Results, metric: str, n: int) -> Iterator[Finding]:
    # Where every finished seed has the metric, their count is a matter of the whole experiment.
    subject = None if n == len(results.seeds) - len(results.absent) else metric
    of_metric = f" of {metric}" if subject else ""
    if n == 1:
        remedy = "Run more with exec --seeds 0-4" if results.revision else "Add more seeds"
        cause = f"One seed{of_metric} shows nothing of the spread, so there is no mean."
        yield results.finding("single-seed", "error", f"{cause} {remedy}.", subject)
    elif 1 < n < ENOUGH_SEEDS:
        effect = "give no verdict" if n < SEEDS_FOR_VERDICT else "give only a rough std"
        message = f"{n} seeds{of_metric} {effect}; run at least {ENOUGH_SEEDS}."
        yield results.finding("few-seeds", "warning", message, subject)


def _spread(results: Results, metric: str, values: list[float]) -> Iterator[Finding]:
    _, std = mean_and_std(values)
    if std:
        if _has_too_few_digits(values, std):
            message = f"{metric} has too few digits to show its spread; print it with more."
            yield results.finding("few-digits", "note", message, metric)
    elif any(role(m) == "result" and len(set(v.values())) > 1 for m, v in results.values.items()):
        message = (
            f"{metric} is {values[0]:g} for every seed, so it has no interval. "
            "If it is rounded, print it with more digits."
        )
        yield results.finding("no-spread", "note", message, metric)
    else:
        message = "Every seed gave the same values, so there is no interval."
        if not any(found.code in ("seed-pinned", "no-randomness") for found in results.findings):
            message += (
                " Either nothing in the run is random, or the seed does not reach it: pass it"
                " with {seed} or read SEED."
            )
        yield results.finding("seed-no-effect", "warning", message)


def _has_too_few_digits(values: list[float], std: float) -> bool:
    """Whether the last decimal place given is coarser than the spread."""
    places = math.ceil(-math.log10(std)) - 1
    is_rounded = places > 0 and all(round(value, places) == value for value in values)
    return is_rounded and any(value % 1 for value in values)


def _steps(results: Results, metric: str) -> Iterator[Finding]:
    steps = results.last_steps.get(metric, {})
    longest = max(steps.values(), default=0)
    short = [seed for seed, step in steps.items() if step < longest]
    slack = _slack(results, metric) if short else 0
    short = [seed for seed in short if steps[seed] < longest - slack]
    source = results.sources.get(metric)
    # Without steps, a count of episodes or of a bar's frames differs from run to run by itself.
    if short and (not source or source.has_steps or len(short) < len(steps) / 2):
        earliest = min(steps.values())
        when = "at" if all(steps[seed] == earliest for seed in short) else "as early as"
        message = (
            f"{name_seeds(short).capitalize()} ended {when} step {earliest:.12g}, the longest run "
            f"at {longest:.12g}. Unless that is early stopping, run the experiment again."
        )
        yield results.finding("truncated", "warning", message)


def _slack(results: Results, metric: str) -> float:
    """How far apart the last steps may lie where steps are uneven, as the ends of episodes are."""
    runs = results.revision.counted.values() if results.revision else ()
    gaps = (run.metric_sources[metric].step_gap for run in runs if metric in run.metric_sources)
    return 2 * max(gaps, default=0)


def peaked_early(results: Results) -> Iterator[Finding]:
    """A note where the leading validation metric was clearly better long before the end."""
    runs = list(results.revision.counted.values()) if results.revision else []
    curves = (name for name in rank([results]).names if name in results.sources)
    metric = next((n for n in curves if split_of(n, results.sources[n]) == "val"), "")
    sources = [run.metric_sources[metric] for run in runs if metric in run.metric_sources]
    peaks = sorted(source.peak_step for source in sources if source.peak_step is not None)
    if len(peaks) > len(runs) / 2:
        message = (
            f"{metric} peaked near step {peaks[len(peaks) // 2]:.12g} of"
            f" {sources[0].last_step:.12g} in {len(peaks)} of {len(runs)} runs. These are the last"
            f" values; --at best:{metric} takes each test curve at that peak."
        )
        yield results.finding("peaked-early", "note", message)
