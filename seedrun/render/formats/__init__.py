"""The text formats of a report. Each is a module of its name with `render(report, view)`."""

import importlib
from typing import NamedTuple

from seedrun.model.report import Report

# Each with the file suffix that picks it.
FORMATS = {
    "table": ".txt",
    "json": ".json",
    "markdown": ".md",
    "latex": ".tex",
    "csv": ".csv",
    "html": ".html",
    "methods": None,
}


class View(NamedTuple):
    per_seed: bool = False
    # A file gets neither the terminal's width nor its colours.
    for_file: bool = False


def render(report: Report, format: str, view: View) -> str:
    text: str = importlib.import_module(f"{__name__}.{format}").render(report, view)
    return text
