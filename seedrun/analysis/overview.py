"""One revision at a glance, for `exec`, `list` and `show`. It needs no numpy."""

from dataclasses import dataclass

from seedrun.analysis.checks import overlap, values
from seedrun.analysis.results import results_of
from seedrun.analysis.spread import mean_and_std
from seedrun.metrics.leading import origin_of, rank
from seedrun.model.results import Finding, Revision, errors_in

MOST_ROWS = 6


@dataclass
class Row:
    metric: str
    values: dict[int, float]
    # None where the aggregate is refused.
    mean: float | None = None
    std: float | None = None


@dataclass
class Overview:
    revision: Revision
    # The leading results, and how many more there are.
    rows: list[Row]
    more: int
    findings: list[Finding]
    # True where the runs themselves are at fault, so that more of them would not help.
    is_refused: bool
    # The line or file that the first row came from, and a metric that came close to leading.
    origin: str | None = None
    runner_up: str | None = None


def overview_of(revision: Revision) -> Overview:
    results = results_of(revision)
    if revision.runs[0].purpose == "variance":
        # Its seed is held on purpose.
        held = "seed-pinned", overlap.CODE
        results.findings = [found for found in results.findings if found.code not in held]
    else:
        results.findings += overlap.note(revision)
    is_refused = bool(errors_in(results.findings))
    findings = list(results.findings)
    metrics, runner_up = rank([results])
    rows = [Row(metric, results.values[metric]) for metric in metrics[:MOST_ROWS]]
    for row in rows:
        own = values.check(results, row.metric)
        findings += own
        if not is_refused and not errors_in(own):
            row.mean, row.std = mean_and_std(list(row.values.values()))
    if not rows:
        findings += [found for found in values.check(results, "") if found.metric is None]
    # More seeds are no remedy for a sweep that was stopped after its first.
    unique = [f for f in dict.fromkeys(findings) if not (is_refused and f.code == "single-seed")]
    source = results.sources.get(metrics[0]) if metrics else None
    origin = origin_of(source) if source else None
    return Overview(revision, rows, len(metrics) - len(rows), unique, is_refused, origin, runner_up)
