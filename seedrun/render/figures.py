"""Charts as PDF, SVG or PNG, the same bytes every time."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.text import Text

from seedrun.model.report import Report
from seedrun.model.results import Finding
from seedrun.render.charts import Chart, charts_of
from seedrun.render.fonts import families_for
from seedrun.render.notices import finding_notices
from seedrun.render.progress import say
from seedrun.render.text import plain
from seedrun.words import listed

# In inches. Two charts side by side fill the width of a page.
WIDTH, LEAST_HEIGHT, ROW_HEIGHT, MOST_HEIGHT = 3.6, 2.3, 0.27, 30
STYLE: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    # Names are text, even with two dollar signs in them.
    "text.parse_math": False,
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "seedrun",
}
# Undated, and signed so that a figure that is committed is known to be no input of a run.
_METADATA: dict[str, dict[str, str | None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None, "Creator": "seedrun"},
    "png": {"Software": "seedrun"},
}


def report_file(report: Report, suffix: str) -> bytes:
    scope = report.scope if report.comparisons else ""
    return draw(list(charts_of(report)), suffix, footnote(scope, report.findings))


def footnote(text: str, findings: Sequence[Finding]) -> list[str]:
    said = finding_notices([f for f in findings if f.level != "note"])
    return [text, *map(str, said[:5])]


def draw(charts: Sequence[Chart], suffix: str, footer: Sequence[str] = ()) -> bytes:
    kind = suffix.lower().lstrip(".")
    output = io.BytesIO()
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = _laid_out(charts, footer)
        # The text of an SVG is drawn by its viewer, which finds fonts by itself.
        if kind != "svg":
            _choose_fonts(figure)
        figure.savefig(output, format=kind, dpi=200, metadata=_METADATA[kind])
    return output.getvalue()


def _laid_out(charts: Sequence[Chart], footer: Sequence[str]) -> Figure:
    columns = 3 if len(charts) == 3 else min(len(charts), 2)
    rows = [charts[start : start + columns] for start in range(0, len(charts), columns)]
    heights = [max(map(_height, row)) for row in rows]
    note = [line for text in footer for line in textwrap.wrap(plain(text), 72 * columns)]
    figure = Figure((WIDTH * columns, math.fsum(heights) + 0.11 * len(note)), layout="constrained")
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    for index, chart in enumerate(charts):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        chart.draw(axes)
        axes.set_title(textwrap.fill(chart.title, 42))
    if note:
        figure.supxlabel("\n".join(note), x=0.01, ha="left", fontsize=6, color="#555555")
    return figure


def _choose_fonts(figure: Figure) -> None:
    texts = figure.findobj(Text)
    families, lacking = families_for("".join(text.get_text() for text in texts))
    for text in texts:
        text.set_fontfamily(families)
    if lacking:
        say(
            f"no font that matplotlib knows has {listed(lacking)}. Write an .svg, or install one"
            f" such as Noto Sans CJK and delete {matplotlib.get_cachedir()}/fontlist*."
        )


def _height(chart: Chart) -> float:
    return min(max(LEAST_HEIGHT, 0.8 + ROW_HEIGHT * chart.rows), MOST_HEIGHT)
