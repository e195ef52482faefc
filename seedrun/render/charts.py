"""The charts of a report. Each draws on axes that it is given."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes

from seedrun.model.report import Band, Estimate, Report
from seedrun.render import tables, wording
from seedrun.render.tables import Panel
from seedrun.render.text import plain

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
DASHES = ("-", "--", ":", "-.")
GREY = "#888888"
MOST_SLOPES = 3
MOST_CURVES = 8
LONGEST_LABEL = 28


class Chart(NamedTuple):
    title: str
    draw: Callable[[Axes], None]
    # Labelled rows, which set the height.
    rows: int = 0


class Row(NamedTuple):
    label: str
    estimate: Estimate
    # The experiment's place in the report, which sets its colour.
    place: int
    dots: Sequence[float] = ()


def charts_of(report: Report) -> Iterator[Chart]:
    """Of the leading metric, and the curves of the others."""
    places = {n: i for i, n in enumerate(dict.fromkeys(s.experiment for s in report.summaries))}
    for panels in list(tables.panels_of(report).values())[:1]:
        if len(panels) == 1:
            yield from _one_task(panels[0], places, report.margin)
        else:
            yield from _many_tasks(report, panels, places)
    shown = [metric.name for metric in report.shown]
    keys = dict.fromkeys((curve.metric, curve.task) for curve in report.curves)
    for metric, task in sorted(keys, key=lambda key: shown.index(key[0]))[:MOST_CURVES]:
        own = [curve for curve in report.curves if (curve.metric, curve.task) == (metric, task)]
        lines = [(curve.experiment, curve.band, places[curve.experiment]) for curve in own]
        title = f"Mean curve{f' on {label(task)}' if task else ''} with 95% CI"
        yield Chart(title, partial(bands, lines=lines, x="step", y=metric))


def _one_task(panel: Panel, places: dict[str, int], margin: float | None) -> Iterator[Chart]:
    metric = panel.metric.name
    rows = [
        Row(s.experiment, Estimate(s.mean, s.ci), places[s.experiment], list(s.values.values()))
        for s in panel.summaries
    ]
    yield _interval_chart("Each seed, and the mean with 95% CI", rows, metric)
    rows = [
        Row(f"{label(name)}\n{c.verdict}", Estimate(c.difference, c.ci), places[name], own)
        for name, c in panel.comparisons.items()
        for own in [list(c.differences.values()) if c.method != "welch-t" else []]
    ]
    if rows and panel.baseline:
        interval = wording.interval_name(panel.comparisons.values())
        title = f"Difference from {label(panel.baseline)} with {interval}"
        yield _interval_chart(title, rows, metric, zero=0, margin=margin)
    values = {summary.experiment: summary.values for summary in panel.summaries}
    paired = [c for c in panel.comparisons.values() if c.method in ("paired-t", "sign-test")]
    for c in paired if len(paired) <= MOST_SLOPES else ():
        sides = {name: values[name] for name in (c.baseline, c.candidate)}
        yield Chart("Each seed in both", partial(_slopes, sides=sides, places=places, y=metric))


def _many_tasks(report: Report, panels: list[Panel], places: dict[str, int]) -> Iterator[Chart]:
    metric = panels[0].metric
    aggregates = [(a, places[a.experiment]) for a in report.aggregates if a.metric == metric.name]
    if aggregates:
        rows = [Row(a.experiment, Estimate(a.iqm, a.ci), place) for a, place in aggregates]
        yield _interval_chart("Interquartile mean over tasks, 95% CI", rows, metric.name)
        lines = [(a.experiment, a.profile, place) for a, place in aggregates]
        draw = partial(bands, lines=lines, x=metric.name, y="share of runs above")
        yield Chart("Performance profile with 95% CI", draw)
    compared = [(a.experiment, a.improvement, place) for a, place in aggregates if a.improvement]
    if compared:
        rows = [Row(name, own.probability, place) for name, own, place in compared]
        beats = "beats" if metric.direction else "is above"
        title = f"Chance that a run {beats} {label(compared[0][1].baseline)}, 95% CI"
        yield _interval_chart(title, rows, "probability", zero=0.5)
    candidates = dict.fromkeys(name for panel in panels for name in panel.comparisons)
    for name in candidates if len(candidates) <= MOST_SLOPES else ():
        own = [panel.comparisons[name] for panel in panels if name in panel.comparisons]
        rows = [Row(c.task or "", Estimate(c.difference, c.ci), places[name]) for c in own]
        title = f"{label(name)} − {label(own[0].baseline)}, {wording.interval_name(own)}"
        yield _interval_chart(title, rows, metric.name, zero=0, margin=report.margin)
    if not aggregates and not candidates:
        rows = [
            Row(f"{label(s.experiment)}\n{s.task}", Estimate(s.mean, s.ci), places[s.experiment])
            for panel in panels
            for s in panel.summaries
        ]
        yield _interval_chart("Mean with 95% CI", rows, metric.name)


def _interval_chart(
    title: str, rows: list[Row], x: str, zero: float | None = None, margin: float | None = None
) -> Chart:
    return Chart(title, partial(intervals, rows=rows, x=x, zero=zero, margin=margin), len(rows))


def intervals(
    axes: Axes, rows: Sequence[Row], x: str, zero: float | None = None, margin: float | None = None
) -> None:
    if zero is not None:
        axes.axvline(zero, color=GREY, linewidth=0.8)
    if margin:
        axes.axvspan(-margin, margin, color=GREY, alpha=0.15, linewidth=0)
    for y, row in enumerate(rows):
        colour = COLOURS[row.place % len(COLOURS)]
        if row.dots:
            # A fixed stagger keeps equal values apart, and the figure the same every time.
            heights = [y - 0.1 - 0.18 * (index * 0.618 % 1) for index in range(len(row.dots))]
            size = 16 if len(row.dots) <= 30 else 5
            axes.scatter(row.dots, heights, size, colour, alpha=0.55, linewidths=0)
        level = y + 0.1 if row.dots else y
        if row.estimate.ci:
            axes.hlines(level, *row.estimate.ci, colour, linewidth=2)
        axes.plot(row.estimate.value, level, "D", color=colour, markersize=4.5)
    labels = ["\n".join(map(label, row.label.split("\n", 1))) for row in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(label(x))


def bands(axes: Axes, lines: Sequence[tuple[str, Band, int]], x: str, y: str) -> None:
    handles = []
    for _, band, place in lines:
        turn, index = divmod(place, len(COLOURS))
        dash = DASHES[turn % len(DASHES)]
        axes.fill_between(band.x, band.low, band.high, color=COLOURS[index], alpha=0.18, lw=0)
        handles += axes.plot(band.x, band.y, dash, color=COLOURS[index], linewidth=1.4)
    if len(lines) <= 2 * len(COLOURS):
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        names = [f" {label(name)}" for name, _, _ in lines]
        axes.legend(handles, names, frameon=False, fontsize="small", handletextpad=0.3)
    axes.set(xlabel=label(x), ylabel=label(y))


def _slopes(axes: Axes, sides: dict[str, dict[int, float]], places: dict[str, int], y: str) -> None:
    before, after = sides.values()
    seeds = [seed for seed in before if seed in after]
    ends = [[values[seed] for seed in seeds] for values in (before, after)]
    few = len(seeds) <= 30
    axes.plot([0, 1], ends, color=GREY, linewidth=0.8, alpha=0.8 if few else 0.2, zorder=1)
    for x, name in enumerate(sides):
        colour = COLOURS[places[name] % len(COLOURS)]
        axes.scatter([x] * len(seeds), ends[x], 16 if few else 5, colour, linewidths=0)
    axes.set_xticks([0, 1], [textwrap.fill(label(name), LONGEST_LABEL // 2) for name in sides])
    axes.set(xlim=(-0.4, 1.4), ylabel=label(y))


def label(name: str) -> str:
    """Shortened in the middle, since names of one sweep differ at their ends."""
    text, half = plain(name), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
