"""A report's tables, as text that any format can lay out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from seedrun.model.report import Aggregate, Comparison, Estimate, Metric, Report, Summary
from seedrun.render import wording
from seedrun.render.blocks import Span, Table
from seedrun.render.digits import NONE

MARKS = {"better": "▲", "higher": "▲", "worse": "▼", "lower": "▼", "equivalent": "="}


@dataclass
class Panel:
    """The results that share a scale: those of one metric on one task."""

    metric: Metric
    task: str | None
    summaries: list[Summary] = field(default_factory=list)
    # By candidate.
    comparisons: dict[str, Comparison] = field(default_factory=dict)

    @property
    def baseline(self) -> str | None:
        return next((comparison.baseline for comparison in self.comparisons.values()), None)


def panels_of(report: Report) -> dict[str, list[Panel]]:
    """For each metric shown, its tasks."""
    metrics = {metric.name: metric for metric in report.shown}
    panels: dict[str, dict[str | None, Panel]] = defaultdict(dict)
    for summary in report.summaries:
        if metric := metrics.get(summary.metric):
            panel = panels[metric.name].setdefault(summary.task, Panel(metric, summary.task))
            panel.summaries.append(summary)
    for comparison in report.comparisons:
        panels[comparison.metric][comparison.task].comparisons[comparison.candidate] = comparison
    return {name: list(tasks.values()) for name, tasks in panels.items()}


def summary_table(panel: Panel) -> Table:
    digits = wording.summary_digits(panel.summaries)
    rows = []
    for summary in panel.summaries:
        ends = [summary.min, summary.max]
        if summary.worst_seed is not None:
            ends = [summary.values[summary.worst_seed]]
        cells = [summary.experiment, wording.seed_count(summary)]
        cells += [digits.mean_std(summary.mean, summary.std), digits.interval(summary.ci)]
        rows.append([*map(Span, cells), *(Span(digits.number(end), "quiet") for end in ends)])
    dots = [list(summary.values.values()) for summary in panel.summaries]
    extremes = ["worst"] if panel.metric.direction else ["min", "max"]
    return Table(["", "n", "mean ± std", "95% CI", *extremes], rows, dots)


def seed_table(panel: Panel) -> Table:
    digits = wording.summary_digits(panel.summaries)
    seeds = sorted({seed for summary in panel.summaries for seed in summary.values})
    rows = [
        [
            Span(summary.experiment),
            *(
                Span(digits.number(summary.values[s]) if s in summary.values else NONE)
                for s in seeds
            ),
        ]
        for summary in panel.summaries
    ]
    return Table(["seed", *map(str, seeds)], rows)


def comparison_table(panel: Panel) -> Table:
    comparisons = list(panel.comparisons.values())
    digits = wording.difference_digits(comparisons)
    rows = [
        [
            Span(c.candidate),
            Span(digits.mean_std(c.difference, c.std, "+")),
            Span(digits.interval(c.ci, "+")),
            Span(wording.p_value(c.p_adjusted)),
            Span(c.verdict, wording.tone(c, panel.metric.direction)),
        ]
        for c in comparisons
    ]
    p = "Holm p" if len(comparisons) > 1 else "p"
    p = "adjusted p" if any(c.look for c in panel.comparisons.values()) else p
    interval = wording.interval_name(comparisons)
    return Table([f"− {panel.baseline}", "difference ± std", interval, p, "verdict"], rows)


def luck_table(panel: Panel) -> Table:
    """What `wording.remarks` says of one comparison, for many."""
    rows = [
        [
            c.candidate,
            c.method,
            f"{c.wins:,} of {len(c.differences):,}" if c.differences else NONE,
            NONE if c.effect_size is None else f"{c.effect_size:+.1f}",
            NONE if c.wrong_winner_rate is None else f"{c.wrong_winner_rate:.0%}",
            f"{c.seeds_needed:,}" if c.seeds_needed else "",
        ]
        for c in panel.comparisons.values()
    ]
    header = ["", "test", "seeds won", "effect", "1 seed wrong", "seeds needed"]
    return without_empty_columns(Table(header, [list(map(Span, row)) for row in rows]))


def grouped_table(groups: Sequence[tuple[str, Panel]]) -> Table:
    """Several metrics or tasks, each with a row for every experiment."""
    rows = []
    for title, panel in groups:
        digits = wording.summary_digits(panel.summaries)
        narrow = wording.difference_digits(panel.comparisons.values())
        alone = len(panel.summaries) == 1 and _one_experiment(groups)
        if not alone:
            rows.append([Span(title, "strong"), *[Span("")] * 5])
        for summary in panel.summaries:
            row = [title if alone else f"  {summary.experiment}", wording.seed_count(summary)]
            row.append(digits.mean_std(summary.mean, summary.std))
            verdict = Span("")
            if comparison := panel.comparisons.get(summary.experiment):
                row += [narrow.signed(comparison.difference), narrow.interval(comparison.ci, "+")]
                if panel.metric.role == "primary":
                    verdict = Span(
                        comparison.verdict, wording.tone(comparison, panel.metric.direction)
                    )
            rows.append([*map(Span, [*row, "", ""][:5]), verdict])
    interval = wording.interval_name(c for _, panel in groups for c in panel.comparisons.values())
    header = ["", "n", "mean ± std", "difference", interval, "verdict"]
    return without_empty_columns(Table(header, rows))


def task_matrix(panels: Sequence[Panel]) -> Table:
    """A row for each task and a column for each experiment, with verdicts as marks."""
    names = list(dict.fromkeys(s.experiment for panel in panels for s in panel.summaries))
    rows = []
    for panel in panels:
        digits = wording.summary_digits(panel.summaries)
        cells = {}
        for summary in panel.summaries:
            text = digits.mean_std(summary.mean, summary.std)
            comparison = panel.comparisons.get(summary.experiment)
            cells[summary.experiment] = Span(f"{text}  ")
            if comparison and comparison.verdict in MARKS and panel.metric.role == "primary":
                tone = wording.tone(comparison, panel.metric.direction)
                cells[summary.experiment] = Span(f"{text} {MARKS[comparison.verdict]}", tone)
        rows.append([Span(panel.task or NONE), *(cells.get(n, Span(f"{NONE}  ")) for n in names)])
    counts: dict[str, set[int]] = defaultdict(set)
    for summary in (summary for panel in panels for summary in panel.summaries):
        counts[summary.experiment].add(summary.n)
    ranges = ("–".join(map(str, sorted({min(counts[n]), max(counts[n])}))) for n in names)
    return Table(["", *names], [*rows, [Span("n"), *(Span(f"{text}  ") for text in ranges)]])


def legend(panels: Sequence[Panel]) -> str:
    """What the marks of `task_matrix` mean."""
    used = {c.verdict for panel in panels for c in panel.comparisons.values()}
    return "".join(f"; {mark} {name}" for name, mark in MARKS.items() if name in used)


def aggregate_table(aggregates: Sequence[Aggregate]) -> Table:
    columns: dict[str, list[Estimate | None]] = {
        "IQM [95% CI]": [Estimate(a.iqm, a.ci) for a in aggregates],
        "mean": [a.mean for a in aggregates],
        "median": [a.median for a in aggregates],
        "optimality gap": [a.optimality_gap for a in aggregates],
    }
    cells = [[Span(a.experiment) for a in aggregates], *map(_estimates, columns.values())]
    rows = [list(row) for row in zip(*cells, strict=True)]
    return without_empty_columns(Table(["", *columns], rows))


def improvement_table(aggregates: Sequence[Aggregate], metric: Metric) -> Table | None:
    found = {a.experiment: a.improvement for a in aggregates if a.improvement}
    if not found:
        return None
    cells = [
        list(map(Span, found)),
        _estimates([own.iqm_difference for own in found.values()], "+"),
        _estimates([own.probability for own in found.values()]),
    ]
    baseline = next(iter(found.values())).baseline
    chance = "P(a run is better)" if metric.direction else "P(a run is higher)"
    rows = [list(row) for row in zip(*cells, strict=True)]
    return Table([f"− {baseline}", "IQM difference", chance], rows)


def _estimates(estimates: Sequence[Estimate | None], sign: str = "") -> list[Span]:
    digits = wording.estimate_digits(filter(None, estimates))
    return [
        Span(f"{digits.number(e.value, sign)} {digits.interval(e.ci, sign)}" if e else "")
        for e in estimates
    ]


def _one_experiment(groups: Sequence[tuple[str, Panel]]) -> bool:
    first = groups[0][1].summaries[0].experiment
    return all(s.experiment == first for _, panel in groups for s in panel.summaries)


def without_empty_columns(table: Table) -> Table:
    kept = [i for i in range(len(table.header)) if any(row[i].text for row in table.rows)]
    return Table([table.header[i] for i in kept], [[row[i] for i in kept] for row in table.rows])
