"""`seedrun list`: what is in the store."""

from pathlib import Path
from typing import Annotated

import typer

from seedrun.analysis.overview import Overview, overview_of
from seedrun.analysis.revisions import latest
from seedrun.commands.catalogue import Catalogue
from seedrun.commands.output import print_json
from seedrun.commands.shared import Format, FormatOption, StoreOption
from seedrun.model.results import errors_in
from seedrun.render.notices import finding_lines
from seedrun.render.progress import say
from seedrun.render.runs import aggregate, statuses, title, unfinished
from seedrun.render.text import aligned
from seedrun.store import Store
from seedrun.store.bundle import read_bundle
from seedrun.words import counted, listed, to_the_minute


def command(
    bundle: Annotated[
        Path | None,
        typer.Argument(
            metavar="BUNDLE",
            help="A bundle to list in place of the store.",
            exists=True,
            dir_okay=False,
        ),
    ] = None,
    every_revision: Annotated[
        bool, typer.Option("--all", help="Every revision, not only each experiment's last.")
    ] = False,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """List the experiments in the store.

    \b
    Example:
      seedrun list --all
    """
    catalogue = Catalogue(read_bundle(bundle) if bundle else Store.locate(store))
    revisions = catalogue.revisions if every_revision else latest(catalogue.revisions)
    overviews = [overview_of(revision) for revision in revisions]
    for overview in overviews:
        overview.findings += catalogue.staleness.check(overview.revision)
    damaged = catalogue.store.damaged
    if format == Format.json:
        entries = [_entry(overview) for overview in overviews]
        print_json(experiments=entries, findings=damaged)
        return
    header = ["experiment", "seeds", "last run (UTC)", "result"]
    table = aligned([header, *map(_row, overviews)]) if overviews else []
    for line in table + finding_lines(damaged):
        print(line)
    if trials := catalogue.trials:
        say(f"kept apart, from searches and variance: {listed(each.name for each in trials)}")
    if not overviews and not trials:
        say(f"there are no runs in {catalogue.store.root}; try: seedrun exec -- python train.py")
    elif earlier := len(catalogue.revisions) - len(revisions):
        say(f"--all shows {counted(earlier, 'earlier revision')} too")


def _row(overview: Overview) -> list[str]:
    revision = overview.revision
    errors = [finding.code for finding in errors_in(overview.findings)]
    refusal = [f"refused: {errors[0]}"] if overview.is_refused else []
    results = [f"{row.metric} {aggregate(row)}" for row in overview.rows if row.mean is not None]
    return [
        title(revision),
        f"{len(revision.counted)} of {len(revision.seeds)}",
        to_the_minute(revision.runs[-1].started),
        ", ".join(refusal or unfinished(revision) or results[:1] or errors[:1])
        + " (stale)" * any(finding.code == "stale" for finding in overview.findings),
    ]


def _entry(overview: Overview) -> dict[str, object]:
    revision = overview.revision
    return {
        "name": revision.name,
        "task": revision.task,
        "revision": revision.number,
        "revision_id": revision.id,
        "command": revision.runs[-1].template,
        "seeds": sorted(revision.seeds),
        "statuses": statuses(revision),
        "last_run": revision.runs[-1].started,
        "findings": overview.findings,
    }
