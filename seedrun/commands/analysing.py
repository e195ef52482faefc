"""What `report`, `power` and `lottery` share: their options, and the results that those choose."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from seedrun.analysis.selection import resolve
from seedrun.commands.rereading import Later
from seedrun.commands.sources import Loaded, load_results
from seedrun.errors import SeedrunError, unknown
from seedrun.metrics.patterns import parse_pattern
from seedrun.model.report import ReportOptions
from seedrun.project import Project
from seedrun.store import Store
from seedrun.store.writers import remember_shared
lazy from seedrun.analysis.pilot import Pilot, pilot_of

CHOOSE, COMPARE, OUTPUT = "What to report", "How to compare", "Output"

# typer does not look inside `type` aliases, so these are plain assignments.
MetricOption = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="NAME[=REGEX]",
        help="A metric, or one to read from the saved logs. Of several, the first decides.",
        rich_help_panel=CHOOSE,
    ),
]
MetricsFileOption = Annotated[
    list[str] | None,
    typer.Option(
        "--metrics-file",
        metavar="PATH",
        help="Read a file that the runs wrote, from the copies kept with them. Takes {seed} and *.",
        rich_help_panel=CHOOSE,
    ),
]
AtOption = Annotated[
    str | None,
    typer.Option(
        "--at",
        metavar="POINT",
        help="The point on each curve: last (the default), last:5 or best:val_acc.",
        rich_help_panel=CHOOSE,
    ),
]
OnlyOption = Annotated[
    list[str] | None,
    typer.Option(
        "--only",
        metavar="NAME",
        help="Take only this experiment from a file. Repeatable.",
        rich_help_panel=CHOOSE,
    ),
]
TasksOption = Annotated[
    list[str] | None,
    typer.Option(
        "--task", metavar="NAME", help="Take only this task. Repeatable.", rich_help_panel=CHOOSE
    ),
]
AllowMissingOption = Annotated[
    bool,
    typer.Option(
        "--allow-missing",
        help="Use the seeds that remain where some failed or diverged.",
        rich_help_panel=CHOOSE,
    ),
]
SharedOption = Annotated[
    list[str] | None,
    typer.Option(
        "--shared",
        metavar="PATH",
        help="A file or folder meant to be common to runs. The store remembers it. Repeatable.",
        rich_help_panel=CHOOSE,
    ),
]
BaselineOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What the others are compared with; the first by default.",
        rich_help_panel=COMPARE,
    ),
]
UnpairedOption = Annotated[
    bool,
    typer.Option(
        "--unpaired", help="Use Welch's test even where seeds are shared.", rich_help_panel=COMPARE
    ),
]


def declare_shared(store: Path | None, paths: list[str]) -> None:
    if not paths:
        return
    project, root = Project.here(), Store.locate(store).root
    try:
        remember_shared(root, (project.name_of(project.absolute(path)) for path in paths))
    except OSError as error:
        raise SeedrunError(
            f"--shared cannot be remembered in {root} ({error.strerror}); point --store at the"
            " runs."
        ) from None


def load(
    store: Path | None,
    sources: list[str] | None,
    *,
    columns: str | None,
    metrics: list[str] | None,
    only: list[str] | None,
    tasks: list[str] | None,
    files: list[str] | None = None,
) -> tuple[Loaded, list[str]]:
    """The results asked for, and the names of the metrics."""
    given = [parse_pattern(text) if "=" in text else text for text in metrics or []]
    patterns = [pattern for pattern in given if not isinstance(pattern, str)]
    later = Later(patterns, files or []) if patterns or files else None
    loaded = load_results(Store.locate(store), sources or [], columns=columns, later=later)
    if files and not any(s.kind == "file" for own in loaded.results for s in own.sources.values()):
        found = (f for own in loaded.results for f in own.findings if f.code == "metric-unreadable")
        causes = (finding.message for finding in found)
        raise SeedrunError(next(causes, "--metrics-file gave no metric; it reads stored runs."))
    for pattern in patterns:
        finished = [own for own in loaded.results if own.revision and own.revision.counted]
        if not any(own.values.get(pattern.name) for own in finished):
            raise SeedrunError(
                f"The regex of --metric {pattern.name} matches no number in any saved log; "
                "`seedrun show NAME --log` prints one. Bundles and cleaned runs have no logs."
            )
    if only:
        known = dict.fromkeys(own.name for own in loaded.results)
        names = dict.fromkeys(resolve("experiment", name, known) for name in only)
        loaded.results = [own for name in names for own in loaded.results if own.name == name]
        loaded.named |= set(names)
    if tasks:
        known = dict.fromkeys(own.task for own in loaded.results if own.task)
        wanted = {resolve("task", task, known) for task in tasks}
        loaded.results = [own for own in loaded.results if own.task in wanted]
    return loaded, [metric if isinstance(metric, str) else metric.name for metric in given]


def pilot(loaded: Loaded, metrics: list[str], baseline: str | None, allow_missing: bool) -> Pilot:
    options = ReportOptions(
        metrics=metrics,
        baseline=baseline,
        allow_missing=allow_missing,
        named=frozenset(loaded.named),
    )
    return pilot_of(loaded.results, options)


def check_finite(flag: str, value: float | None, *, above_zero: bool = False) -> None:
    if value is not None and not (
        math.isfinite(value) and (value > 0 if above_zero else value >= 0)
    ):
        least = "above 0" if above_zero else "of 0 or more"
        raise SeedrunError(f"{flag} takes a number {least}, in the metric's units.")


def choices(kind: str, given: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    """The words of a repeatable option that also takes `a,b`."""
    words = [word.strip() for text in given or [] for word in text.split(",")]
    for word in words:
        if word not in known:
            raise unknown(kind, word, known)
    return words
