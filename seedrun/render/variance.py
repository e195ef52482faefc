"""Variance by source, as a table and as a figure."""

from collections.abc import Iterator
from functools import partial

from seedrun.model.report import Estimate
from seedrun.model.variance import EVERYTHING, NOTHING, Spread, Variance
from seedrun.render.blocks import Block, Heading, Paragraph, Span, Table
from seedrun.render.digits import Digits
from seedrun.render.notices import finding_notices
lazy from seedrun.render.charts import Chart, Row, intervals
lazy from seedrun.render.figures import draw, footnote

LABELS = {EVERYTHING: "everything", NOTHING: "nothing (floor)"}
CAUTION = "Each stream is varied with all else held at seed 0, so the shares need not add up."


def outline(variance: Variance) -> Iterator[Block]:
    for metric, spreads in _by_metric(variance).items():
        digits = Digits.of(each.std for each in spreads)
        yield Heading(metric, f"{spreads[0].n} runs a row")
        yield Table(
            ["varied", "std", "95% CI", "share"],
            [_row(spread, digits) for spread in spreads],
            [list(each.values.values()) for each in spreads],
        )
    if variance.total:
        yield Paragraph([Span(CAUTION, "quiet")])
    yield from finding_notices(variance.findings)


def figure(variance: Variance, suffix: str) -> bytes:
    charts = []
    for metric, spreads in _by_metric(variance).items():
        rows = [Row(_label(each), Estimate(each.std, each.ci), n) for n, each in enumerate(spreads)]
        plot = partial(intervals, rows=rows, x=f"std of {metric}", zero=0, margin=None)
        charts.append(Chart("Spread by what is varied, with 95% CI", plot, len(rows)))
    return draw(charts, suffix, footnote(CAUTION, variance.findings))


def _by_metric(variance: Variance) -> dict[str, list[Spread]]:
    spreads = [*variance.sources, *variance.floor, *variance.total]
    metrics = [total.metric for total in variance.total]
    return {metric: [each for each in spreads if each.metric == metric] for metric in metrics}


def _label(spread: Spread) -> str:
    return LABELS.get(spread.stream, spread.stream)


def _row(spread: Spread, digits: Digits) -> list[Span]:
    return [
        Span(_label(spread)),
        Span(digits.number(spread.std)),
        Span(digits.interval(spread.ci if spread.std else None)),
        Span("" if spread.share is None else f"{spread.share:.0%}"),
    ]
