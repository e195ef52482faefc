"""`seedrun merge`: join the stores of other machines."""

from pathlib import Path
from typing import Annotated

import typer

from seedrun.commands.output import print_json
from seedrun.commands.shared import Format, FormatOption, StoreOption
from seedrun.errors import SeedrunError
from seedrun.render.notices import finding_lines
from seedrun.store import Store
from seedrun.store.bundle import read_bundle
from seedrun.store.ledger import append_entry, read_ledger
from seedrun.store.merge import Merger, stores_in
from seedrun.words import counted


def command(
    places: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="Stores, folders that hold stores, or bundles."),
    ],
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Copy the runs of other stores into this one. Merging twice changes nothing.

    \b
    Example:
      seedrun merge artifacts/
    """
    target = Store.locate(store)
    sources = {each.root.resolve(): each for place in places for each in _sources(place, target)}
    # All are read first, so that a store of a newer format stops the merge before it begins.
    runs = [run for source in sources.values() for run in source.load()]
    target.create()
    merger = Merger(target)
    for run in runs:
        merger.add(run)
    for source in sources.values():
        for entry in read_ledger(source):
            append_entry(target, entry)
    merged = merger.merged
    findings = [finding for source in sources.values() for finding in source.damaged]
    if format == Format.json:
        print_json(stores=len(sources), **vars(merged), findings=findings)
        return
    summary = (
        f"{counted(len(runs), 'run')} in {counted(len(sources), 'store')}: {merged.added:,} added,"
        f" {merged.updated:,} updated, {merged.present:,} already here"
    )
    print(summary, *finding_lines(findings), sep="\n")


def _sources(place: Path, target: Store) -> list[Store]:
    if place.suffix in (".zip", ".tar", ".gz", ".tgz") and place.is_file():
        raise SeedrunError(f"{place} is an archive; unpack it, and merge the folder.")
    if place.is_file():
        return [read_bundle(place)]
    if not place.exists():
        raise SeedrunError(f"{place} does not exist; give a store, or a folder that holds some.")
    found = list(stores_in(place))
    if not found:
        raise SeedrunError(
            f"There is no store in {place}. Copy the whole .seedrun folder; mind that CI artifact"
            " uploads skip hidden folders unless told to include them."
        )
    return [each for each in found if each.root.resolve() != target.root.resolve()]
