"""The report as a terminal shows it."""

from seedrun.model.report import Report
from seedrun.render import terminal
from seedrun.render.formats import View
from seedrun.render.outline import outline


def render(report: Report, view: View) -> str:
    text = terminal.render(outline(report, per_seed=view.per_seed), for_file=view.for_file)
    # By this title, a report that is committed is known to be no input of a run.
    return f"seedrun report\n\n{text}" if view.for_file else text
