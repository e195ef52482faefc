"""`seedrun export`: experiments as one portable file."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from seedrun.analysis.procedure.reuse import follows
from seedrun.capture.publishing import Publisher
from seedrun.commands.catalogue import Catalogue
from seedrun.commands.output import write_file
from seedrun.commands.shared import StoreOption, complete_names
from seedrun.errors import SeedrunError
from seedrun.model.manifest import Manifest
from seedrun.project import Project
from seedrun.render.progress import say
from seedrun.store import Store
from seedrun.store.bundle import is_bundle, pack
from seedrun.words import counted, listed

MOST_LISTED = 20


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            help="Experiments, globs of names, or bundles. All experiments by default.",
            autocompletion=complete_names,
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The bundle; stdout by default."),
    ] = None,
    added: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="PATH",
            help="Add a file that git does not track, as it is. Repeatable.",
            show_default=False,
        ),
    ] = None,
    store: StoreOption = None,
) -> None:
    """Write every attempt of some experiments to one JSON bundle, to commit or publish.

    \b
    Example:
      seedrun export train -o baseline.json
      seedrun report baseline.json train --metric test_acc --require not-worse --margin 0.005
    """
    if output is None and sys.stdout.isatty():
        raise SeedrunError("Name the bundle to write, as in -o baseline.json.")
    if output and output.is_file() and output.stat().st_size and not is_bundle(output):
        raise SeedrunError(f"-o would overwrite {output}, which is no bundle; name another file.")
    home = Catalogue(Store.locate(store))
    runs: dict[str, Manifest] = {}
    stores: dict[Path, Store] = {}
    for source in names or ["*"]:
        catalogue, name = home.resolve(source)
        stores[catalogue.store.root] = catalogue.store
        runs |= {run.id: run for run in _every_attempt(catalogue, name or "*")}
    publisher = Publisher(Project.here(), added or ())
    in_order = sorted(runs.values(), key=lambda run: run.id)
    content = pack(list(stores.values()), in_order, publisher.publish)
    publisher.require_added()
    for finding in (finding for each in stores.values() for finding in each.damaged):
        say(finding.message)
    which = listed(dict.fromkeys(run.name for run in runs.values()))
    say(f"bundled {counted(len(runs), 'run')} of {which}")
    _say_what_is_held(publisher)
    if output:
        write_file(output, content)
    else:
        sys.stdout.buffer.write(content)


def _say_what_is_held(publisher: Publisher) -> None:
    if publisher.added:
        say(f"added: {listed(sorted(publisher.added), MOST_LISTED)}")
    needed = sorted(name for name, is_needed in publisher.left_out.items() if is_needed)
    if needed:
        say(
            f"left out, and needed by verify: {listed(needed, MOST_LISTED)}."
            " Add what may be published with --with PATH."
        )
    if others := sorted(publisher.left_out.keys() - needed):
        say(f"left out, and not needed by verify: {listed(others, MOST_LISTED)}")


def _every_attempt(catalogue: Catalogue, source: str) -> list[Manifest]:
    found = catalogue.find(source)
    if found and found[0].name != source:
        raise SeedrunError(
            f"A bundle holds every revision, so that none is hidden; export {found[0].name}, and"
            f" read this one as FILE:{source}."
        )
    # A name that was told apart from a namesake's must stay so without it.
    names = {run.id: revision.name for revision in catalogue.revisions for run in revision.runs}
    attempts = catalogue.attempts([source])
    return _searches_behind(catalogue, attempts) + [
        run
        if names.get(run.id, run.name) == run.name
        else replace(run, name=names[run.id], name_derived=False)
        for run in attempts
    ]


def _searches_behind(catalogue: Catalogue, attempts: list[Manifest]) -> list[Manifest]:
    """The runs that may have chosen these settings, since a finding can rest on them."""
    chosen = {run.id for run in attempts}
    finals = [own.runs[0] for own in catalogue.revisions if own.runs[0].id in chosen]
    return [
        run
        for search in catalogue.history.searches
        if any(search.runs[0].id < final.id and follows(final, search.runs[0]) for final in finals)
        for run in search.runs
    ]
