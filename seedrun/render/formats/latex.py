"""LaTeX tables in the booktabs style. Bold marks only what a verdict supports."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from seedrun.model.report import Report
from seedrun.render import tables, wording
from seedrun.render.blocks import Span, Table
from seedrun.render.formats import View
from seedrun.render.outline import notices
from seedrun.render.tables import Panel
from seedrun.render.text import plain

# Of numbers, beside the first column, that fit a page.
MOST_COLUMNS = 3
# A longer name wraps, or its table would run off the page.
LONGEST_NAME = 20
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathord{o} pi "
    "rho varsigma sigma tau upsilon phi chi psi omega"
)
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{chr(ord("α") + index): f"$\\{name}$" for index, name in enumerate(_GREEK.split())},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "`": r"\textasciigrave{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
    "→": r"$\to$",
    "▲": r"$\uparrow$",
    "▼": r"$\downarrow$",
    "–": r"\textendash{}",
    "…": r"\dots{}",
}
_ACCENTED = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿßæ"


def render(report: Report, view: View) -> str:
    said = notices(report)
    lines = [r"% Needs \usepackage{booktabs}."]
    lines += [f"% {plain(str(notice))}" for notice in said]
    # A reader of the paper needs each finding's cause, its first sentence, but not the remedy.
    grave = (notice.text for notice in said if notice.label.tone in ("bad", "warning"))
    caveats = " ".join(re.split(r"(?<=\.) (?=[A-Z])", text)[0] for text in grave)
    for panels in tables.panels_of(report).values():
        for caption, parts in _floats(report, panels, view.per_seed):
            lines += [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
            text = _breakable(escape(f"{caption} {caveats}".strip()))
            lines.append(rf"\caption{{{text}}}\smallskip")
            lines += ["\n\\par\\medskip\n".join(map(_tabular, parts)), r"\end{table}", ""]
            caveats = ""
    return "\n".join(lines).rstrip() + "\n"


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", plain(text))))
    return re.sub("-(?=-)", "-{}", escaped)


def _breakable(escaped: str) -> str:
    """A long name may break after `_` or `/`."""

    def with_breaks(word: re.Match[str]) -> str:
        return re.sub(r"(\\_|/)", r"\1\\allowbreak{}", word[0])

    return re.sub(rf"\S{{{LONGEST_NAME},}}", with_breaks, escaped)


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isascii() or character.lower() in _ACCENTED:
        return character
    # pdflatex stops at a character that it has no font for. XeTeX and LuaTeX do not.
    return rf"\ifdefined\Umathcode {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def _floats(
    report: Report, panels: Sequence[Panel], per_seed: bool
) -> Iterator[tuple[str, list[Table]]]:
    metric = panels[0].metric
    remark = f" ({wording.direction_remark(metric)})" if metric.direction else ""
    about = f"{metric.name}{remark}: mean ± sample std over n seeds."
    baseline = next((panel.baseline for panel in panels if panel.baseline), None)
    if baseline and metric.role == "primary":
        about += f" Bold is significantly better (p < 0.05) in the comparison with {baseline}."
    elif baseline:
        about += f" Differences from {baseline} are exploratory."
    if baseline:
        about += f" {report.scope}"
    if aggregates := [a for a in report.aggregates if a.metric == metric.name]:
        parts = [tables.aggregate_table(aggregates), tables.improvement_table(aggregates, metric)]
        pooled = f"{metric.name}{remark} over {aggregates[0].tasks} tasks"
        caption = f"{pooled}, with 95% stratified bootstrap intervals."
        yield caption, [piece for part in parts if part for piece in _split(part, 2)]
    if len(panels) > 1:
        for piece in _split(tables.task_matrix(panels), MOST_COLUMNS):
            marks = f" Each task is tested on its own{tables.legend(panels)}." if baseline else ""
            yield about + marks, [piece]
        return
    seeds = _split(tables.seed_table(panels[0]), 2 * MOST_COLUMNS) if per_seed else []
    yield about, [_results_table(panels[0]), *seeds]


def _results_table(panel: Panel) -> Table:
    """Summaries and differences side by side, as a paper has them."""
    summaries = tables.summary_table(panel)
    if not panel.comparisons:
        return Table(summaries.header[:4], [row[:4] for row in summaries.rows])
    comparisons = tables.comparison_table(panel)
    by_name = {row[0].text: row for row in comparisons.rows}
    decides = panel.metric.role == "primary"
    beats_all = all(row[-1].tone == "bad" for row in comparisons.rows)
    rows = []
    for name, n, mean, *_ in summaries.rows:
        own = by_name.get(name.text, [Span("")] * 5)
        won = own[-1].tone == "good" if name.text in by_name else beats_all
        difference = Span(f"{own[1].text.partition(' ±')[0]} {own[2].text}".strip())
        row = [name, n, Span(mean.text, "good" if won and decides else "plain"), difference]
        rows.append(row + ([own[3], Span(own[4].text)] if decides else []))
    header = [
        *summaries.header[:3],
        f"difference [{comparisons.header[2]}]",
        *comparisons.header[3:],
    ]
    return Table(header[: len(rows[0])], rows)


def _split(table: Table, columns: int) -> list[Table]:
    return [
        Table(
            [table.header[0], *table.header[start : start + columns]],
            [[row[0], *row[start : start + columns]] for row in table.rows],
        )
        for start in range(1, len(table.header), columns)
    ]


def _tabular(table: Table) -> str:
    numeric = table.numeric
    cells = [list(map(_cell, row, numeric, strict=True)) for row in table.rows]
    for row, own in zip(table.rows, cells, strict=True):
        if len(row[0].text) > LONGEST_NAME:
            own[0] = rf"\parbox[t]{{9em}}{{\raggedright {_breakable(own[0])}\strut}}"
    rows = [" & ".join(own) + r" \\" for own in cells]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}",
            r"\toprule",
            " & ".join(_cell(Span(title), False) for title in table.header) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _cell(span: Span, numeric: bool) -> str:
    text = escape(span.text.strip().replace("-", "−") if numeric else span.text)
    if span.tone == "good":
        return rf"\textbf{{{text}}}"
    # The command before a row would read these as its argument.
    return f"{{}}{text}" if text.lstrip().startswith(("(", "[", "*")) else text
