"""One HTML file that needs no script and loads nothing."""

import base64
import shlex
from importlib.resources import files

import jinja2

from seedrun.model.report import Report
from seedrun.render import figures, outline, tables, wording
from seedrun.render.blocks import Block, Heading, Notice, Span, Table
from seedrun.render.charts import charts_of
from seedrun.render.formats import View
from seedrun.render.notices import finding_notices
from seedrun.render.text import plain

MOST_HEADLINES = 8


def render(report: Report, view: View) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"plain": plain, "kind": lambda block: type(block).__name__}
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    images = [
        (chart.title, base64.b64encode(figures.draw([chart], "svg")).decode())
        for chart in charts_of(report)
    ]
    return environment.from_string(template + "\n").render(
        title=report.shown[0].name if report.shown else "Nothing to report",
        top=[
            *outline.gate_notices(report),
            *_headlines(report),
            *finding_notices(report.findings),
        ],
        images=images,
        blocks=[
            *outline.results(report, per_seed=view.per_seed),
            *_provenance(report),
            *outline.footnotes(report),
        ],
    )


def _headlines(report: Report) -> list[Notice]:
    """The verdicts, where they are few enough to lead the page."""
    panels = tables.panels_of(report).get(report.metrics[0].name, []) if report.shown else []
    if len(panels) != 1 or len(panels[0].comparisons) > MOST_HEADLINES:
        return []
    said = []
    for c in panels[0].comparisons.values():
        digits = wording.difference_digits([c])
        numbers = [digits.signed(c.difference), wording.interval(c, digits)]
        text = f"{c.candidate} − {c.baseline}: {' '.join(filter(None, numbers))}"
        label = Span(c.verdict, wording.tone(c, panels[0].metric.direction))
        said.append(Notice(label, ", ".join(filter(None, [text, wording.p_phrase(c)]))))
    return said


def _provenance(report: Report) -> list[Block]:
    rows = [
        [
            source.experiment,
            shlex.join(source.command),
            ", ".join(commit[:7] for commit in source.commits)
            + (" + edits" if source.dirty else ""),
            ", ".join(map(wording.short_checksum, source.data[:3])),
            ", ".join(source.python),
            ", ".join(source.hardware),
            source.started[:10],
        ]
        for source in report.provenance
    ]
    header = ["", "command", "code", "data", "Python", "hardware", "started"]
    table = Table(header, [list(map(Span, row)) for row in rows])
    return [Heading("Provenance"), tables.without_empty_columns(table)] if rows else []
