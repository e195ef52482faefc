"""Tidy CSV: one row for each seed's value, summary, comparison, aggregate and finding."""

import csv
import io
from collections.abc import Iterator

import msgspec

from seedrun.model.report import Estimate, Report
from seedrun.render.formats import View
from seedrun.render.text import plain

COLUMNS = [
    "kind",
    "experiment",
    "baseline",
    "metric",
    "task",
    "seed",
    "n",
    "value",
    "std",
    "ci_low",
    "ci_high",
    "method",
    "p",
    "p_adjusted",
    "verdict",
    "message",
]

type Row = dict[str, object]


def render(report: Report, view: View) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in _rows(report):
        if isinstance(ci := row.get("ci"), tuple):
            row["ci_low"], row["ci_high"] = ci
        writer.writerow({column: _inert(cell) for column, cell in row.items()})
    return output.getvalue()


def _rows(report: Report) -> Iterator[Row]:
    for s in report.summaries:
        yield msgspec.structs.asdict(s) | {"kind": "summary", "value": s.mean}
    for c in report.comparisons:
        own = {"kind": "comparison", "experiment": c.candidate, "value": c.difference}
        yield msgspec.structs.asdict(c) | own
    for a in report.aggregates:
        estimates = {"iqm": Estimate(a.iqm, a.ci), "mean": a.mean, "median": a.median}
        estimates |= {"optimality_gap": a.optimality_gap} if a.optimality_gap else {}
        about: Row = {"kind": "aggregate", "experiment": a.experiment, "metric": a.metric}
        for method, estimate in estimates.items():
            yield about | {"method": method} | msgspec.structs.asdict(estimate)
        for method in ("probability", "iqm_difference") if a.improvement else ():
            estimate = getattr(a.improvement, method)
            against = {"baseline": a.improvement and a.improvement.baseline, "method": method}
            yield about | against | msgspec.structs.asdict(estimate)
    for s in report.summaries:
        about = {"kind": "seed", "experiment": s.experiment, "metric": s.metric, "task": s.task}
        yield from (about | {"seed": seed, "value": value} for seed, value in s.values.items())
    for f in report.findings:
        yield msgspec.structs.asdict(f) | {"kind": f.level, "message": f"[{f.code}] {f.message}"}
    if report.gate:
        verdict = "passed" if report.gate.passed else "failed"
        message = "; ".join(report.gate.reasons)
        yield {
            "kind": "gate",
            "method": report.gate.require,
            "verdict": verdict,
            "message": message,
        }
    if report.comparisons:
        yield {"kind": "scope", "message": report.scope}


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    text = plain(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
