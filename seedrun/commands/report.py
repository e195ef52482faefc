"""`seedrun report`."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from seedrun.analysis.checks.confounded import ASPECTS
from seedrun.analysis.selection import directions_from
from seedrun.commands import analysing
from seedrun.commands.analysing import COMPARE, OUTPUT
from seedrun.commands.output import FIGURE_SUFFIXES, is_figure, require_plot_extra, write_file
from seedrun.commands.planning import record_report
from seedrun.commands.shared import ColumnsOption, SourcesArgument, StoreOption
from seedrun.errors import Exit, SeedrunError, unknown
from seedrun.model.report import Reference, Report, ReportOptions, Requirement
from seedrun.render import formats
from seedrun.render.formats import FORMATS, View
from seedrun.render.notices import finding_lines
from seedrun.render.progress import say
from seedrun.render.text import plain
from seedrun.words import listed
lazy from seedrun.analysis.report import build_report
lazy from seedrun.execution.no_result import hints_for
lazy from seedrun.metrics.leading import rank
lazy from seedrun.render import figures

GATE = "Gate a CI job"


def command(
    sources: SourcesArgument = None,
    metric: analysing.MetricOption = None,
    metrics_file: analysing.MetricsFileOption = None,
    at: analysing.AtOption = None,
    only: analysing.OnlyOption = None,
    task: analysing.TasksOption = None,
    allow_missing: analysing.AllowMissingOption = False,
    shared: analysing.SharedOption = None,
    baseline: analysing.BaselineOption = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="X|MEAN,STD,N",
            help="Compare with a fixed threshold, or with a published result.",
            rich_help_panel=COMPARE,
        ),
    ] = None,
    maximize: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Higher is better for NAME.", rich_help_panel=COMPARE),
    ] = None,
    minimize: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Lower is better for NAME.", rich_help_panel=COMPARE),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="The largest difference that does not matter, in the metric's units.",
            rich_help_panel=COMPARE,
        ),
    ] = None,
    unpaired: analysing.UnpairedOption = False,
    require: Annotated[
        Requirement | None,
        typer.Option(
            metavar="better|not-worse",
            help="Exit 1 unless it holds for every candidate.",
            rich_help_panel=GATE,
        ),
    ] = None,
    allow_differs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="What is meant to differ: code, data, packages, hardware or models.",
            rich_help_panel=GATE,
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help=f"One of {', '.join(FORMATS)}.",
            autocompletion=lambda: list(FORMATS),
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a file in the format of its suffix; .pdf, .svg and .png are figures.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    per_seed: Annotated[
        bool,
        typer.Option(
            "--per-seed", help="Show every seed, however many there are.", rich_help_panel=OUTPUT
        ),
    ] = False,
    curves: Annotated[
        bool, typer.Option("--curves", help="Add mean curves to JSON.", rich_help_panel=OUTPUT)
    ] = False,
    columns: ColumnsOption = None,
    store: StoreOption = None,
) -> None:
    """Report mean ± std, paired differences and verdicts.

    \b
    Examples:
      seedrun report
      seedrun report base mixup --metric test_acc --require better
      seedrun report results.csv -o report.html
    """
    format = _format_of(format, output)
    drawn = format in (None, "html")
    if drawn:
        require_plot_extra()
    analysing.check_finite("--margin", margin)
    _refuse_overwriting(output, sources or [])
    analysing.declare_shared(store, shared or [])
    loaded, metrics = analysing.load(
        store, sources, columns=columns, metrics=metric, only=only, tasks=task, files=metrics_file
    )
    options = ReportOptions(
        metrics=metrics,
        at=at,
        baseline=baseline,
        against=None if against is None else parse_reference(against),
        directions=directions_from(maximize or [], minimize or []),
        margin=margin,
        require=require,
        unpaired=unpaired,
        allow_missing=allow_missing,
        allow_differs=analysing.choices("aspect", allow_differs, ASPECTS),
        curves=curves or drawn,
        named=frozenset(loaded.named),
    )
    report = build_report(loaded.results, options)
    record_report(loaded.home.store, loaded.home.history, loaded.results, report)
    _emit(report, format, output, per_seed)
    finished = [own for own in loaded.results if own.revision and own.revision.counted]
    if not metrics and finished and (revision := finished[0].revision):
        for hint in hints_for(revision, has_result=bool(rank(finished).names)):
            say(hint)
    if report.refused:
        raise typer.Exit(Exit.REFUSED)
    if report.gate and not report.gate.passed:
        raise typer.Exit(Exit.FAILED)


def parse_reference(text: str) -> Reference:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    match numbers if all(map(math.isfinite, numbers)) else []:
        case [threshold]:
            return Reference(threshold)
        case [mean, std, n] if std >= 0 and n >= 2 and n.is_integer():
            return Reference(mean, std, int(n))
    raise SeedrunError(
        f"--against takes a threshold such as 0.9, or MEAN,STD,N with N of 2 or more such as "
        f"0.91,0.004,5, not {text!r}."
    )


def _format_of(given: str | None, output: Path | None) -> str | None:
    """None for a figure."""
    if is_figure(output):
        if given:
            raise SeedrunError(
                f"{output} is a figure, which has no --format; leave one of them out."
            )
        return None
    if given and given not in FORMATS:
        raise unknown("format", given, FORMATS)
    if given or not output:
        return given or "table"
    by_suffix = {suffix: name for name, suffix in FORMATS.items() if suffix}
    if output.suffix.lower() not in by_suffix:
        suffixes = listed([*by_suffix, *FIGURE_SUFFIXES], most=20)
        raise SeedrunError(f"{output} has none of the suffixes {suffixes}; say which --format.")
    return by_suffix[output.suffix.lower()]


def _refuse_overwriting(output: Path | None, sources: list[str]) -> None:
    for source in map(Path, sources):
        if output and output.is_file() and source.exists() and output.samefile(source):
            raise SeedrunError(
                f"-o would overwrite {source}, which is a source; name another file."
            )


def _emit(report: Report, format: str | None, output: Path | None, per_seed: bool) -> None:
    if format:
        text = formats.render(report, format, View(per_seed, for_file=bool(output)))
        if output:
            write_file(output, text.encode(errors="replace"))
        else:
            sys.stdout.write(text)
    elif output and report.shown:
        write_file(output, figures.report_file(report, output.suffix))
    if output or not (format == "table" or sys.stdout.isatty()):
        # Nobody may be reading the output, so what decides the exit code is said here too.
        grave = [f for f in report.findings if f.level == "error" or (output and f.level != "note")]
        lines = finding_lines(grave)
        if report.gate and not report.gate.passed:
            lines.append(plain(f"--require {report.gate.require}: {listed(report.gate.reasons)}."))
        sys.stderr.writelines(f"{line}\n" for line in lines)
