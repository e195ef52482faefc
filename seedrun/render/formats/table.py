"""The report as a terminal shows it."""

from seedrun.model.report import Report
from seedrun.render import terminal
from seedrun.render.formats import View
from seedrun.render.outline import outline


def render(report: Report, view: View) -> str:
    return terminal.render(outline(report, per_seed=view.per_seed), for_file=view.for_file)
