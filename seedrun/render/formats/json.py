"""The whole report, at full precision."""

from seedrun.model.document import to_json
from seedrun.model.report import Report
from seedrun.render.formats import View


def render(report: Report, view: View) -> str:
    return to_json(report) + "\n"
