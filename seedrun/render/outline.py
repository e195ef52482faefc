"""What a report says and in which order, for the terminal, Markdown and HTML alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from seedrun.model.report import Comparison, Report
from seedrun.render import tables, wording
from seedrun.render.blocks import Block, Heading, Notice, Paragraph, Span
from seedrun.render.notices import finding_notices
from seedrun.render.tables import Panel
from seedrun.seeds import name_seeds
from seedrun.words import evidence, listed, with_task

# Past these, detail would bury the result, and it waits for `--per-seed` or `--task`.
MOST_SEEDS = 10
MOST_IN_DETAIL = 3
MOST_ROWS = 36


def outline(report: Report, *, per_seed: bool = False) -> list[Block]:
    return [*results(report, per_seed=per_seed), *footnotes(report), *notices(report)]


def results(report: Report, *, per_seed: bool = False) -> Iterator[Block]:
    brief = []
    for name, panels in tables.panels_of(report).items():
        metric = panels[0].metric
        remarks = [
            wording.direction_remark(metric),
            metric.role if metric.role != "primary" else "",
        ]
        remark = "; ".join(filter(None, remarks))
        if len(panels) > 1:
            yield from _over_tasks(report, panels, remark)
        if len(panels) > 1 and not per_seed:
            continue
        for panel in panels:
            if metric.role == "primary" or per_seed:
                yield Heading(with_task(name, panel.task), remark)
                yield from _in_full(report, panel, per_seed)
            else:
                brief.append((name, panel))
    if brief:
        yield Heading("Other metrics", "exploratory")
        yield tables.grouped_table(brief)


def footnotes(report: Report) -> Iterator[Block]:
    context = [metric.name for metric in report.metrics if metric.role == "context"]
    leaders = [metric for metric in report.shown if metric.source or metric.runner_up]
    lines = [
        *(f"{m.name}: {evidence(m.source, m.runner_up)}" for m in leaders),
        wording.at_line(report.at),
        wording.provenance_line(report),
        f"also recorded: {listed(context, most=8)} (see --metric)" if context else "",
        report.scope if report.comparisons else "",
    ]
    for index, line in enumerate(filter(None, lines) if report.shown else ()):
        yield Paragraph([Span(line, "quiet")], attached=index > 0)


def notices(report: Report) -> list[Notice]:
    return [*finding_notices(report.findings), *gate_notices(report)]


def gate_notices(report: Report) -> list[Notice]:
    if report.gate is None:
        return []
    margin = f" --margin {report.margin:g}" if report.gate.require == "not-worse" else ""
    rule = f"--require {report.gate.require}{margin}"
    if report.gate.passed:
        return [Notice(Span("passed", "good"), f"{rule} holds for {report.metrics[0].name}.")]
    return [Notice(Span("failed", "bad"), f"{rule}: {listed(report.gate.reasons)}.")]


def _in_full(report: Report, panel: Panel, per_seed: bool) -> Iterator[Block]:
    yield tables.summary_table(panel)
    seeds = {seed for summary in panel.summaries for seed in summary.values}
    if per_seed or (len(seeds) <= MOST_SEEDS and len(panel.summaries) <= MOST_IN_DETAIL + 1):
        yield tables.seed_table(panel)
    if per_seed or len(panel.comparisons) <= MOST_IN_DETAIL:
        for comparison in panel.comparisons.values():
            yield from _comparison(report, panel, comparison, per_seed)
        return
    yield tables.comparison_table(panel)
    yield tables.luck_table(panel)
    notes = [
        f"{c.candidate}: {name_seeds(c.left_out)} left out, for lack of a pair"
        for c in panel.comparisons.values()
        if c.left_out
    ]
    for note in [*notes, "--per-seed shows each seed's value and difference."]:
        yield Paragraph([Span(note, "quiet")], attached=True)


def _comparison(
    report: Report, panel: Panel, comparison: Comparison, per_seed: bool
) -> Iterator[Block]:
    c = comparison
    digits = wording.difference_digits([c])
    yield Paragraph([Span(f"{c.candidate} − {c.baseline}, {wording.TESTS[c.method]}", "strong")])
    numbers = [digits.mean_std(c.difference, c.std, "+"), wording.interval(c, digits)]
    phrases = [Span(text) for text in (*numbers, wording.p_phrase(c)) if text]
    lines = [[*phrases, wording.verdict(c, panel.metric.direction)]]
    if c.differences and (per_seed or (c.std and len(c.differences) <= 2 * MOST_SEEDS)):
        each = [f"{seed} {digits.signed(value)}" for seed, value in c.differences.items()]
        lines.append([Span(f"seed {each[0]}"), *map(Span, each[1:])])
    if panel.metric.role == "primary":
        lines.append([Span(remark, "quiet") for remark in wording.remarks(c, report)])
    yield from (Paragraph(line, attached=True, indented=True) for line in lines if line)


def _over_tasks(report: Report, panels: Sequence[Panel], remark: str) -> Iterator[Block]:
    metric = panels[0].metric
    if aggregates := [a for a in report.aggregates if a.metric == metric.name]:
        yield Heading(f"{metric.name} over {aggregates[0].tasks} tasks", remark)
        yield tables.aggregate_table(aggregates)
        if improvements := tables.improvement_table(aggregates, metric):
            yield improvements
    yield Heading(f"{metric.name} by task", remark)
    rows = sum(len(panel.summaries) + 1 for panel in panels)
    notes = []
    by_candidate = defaultdict(list)
    for panel in panels if metric.role == "primary" else ():
        for name, comparison in panel.comparisons.items():
            by_candidate[name, comparison.baseline].append(comparison)
    if rows <= MOST_ROWS or all(len(panel.summaries) == 1 for panel in panels):
        yield tables.grouped_table([(panel.task or "no task", panel) for panel in panels])
    else:
        yield tables.task_matrix(panels)
        notes.append(f"mean ± std{tables.legend(panels) if by_candidate else ''}")
    for index, ((name, baseline), comparisons) in enumerate(by_candidate.items()):
        summary = f"{name} − {baseline}: {wording.tally(comparisons)}"
        yield Paragraph([Span(summary)], attached=index > 0)
    if by_candidate:
        notes.append("Each task is tested on its own; --task NAME shows one in full.")
    for note in notes:
        yield Paragraph([Span(note, "quiet")], attached=True)
