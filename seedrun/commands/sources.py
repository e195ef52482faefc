"""From the names, globs and files on a command line to results."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from seedrun.analysis.history import History
from seedrun.commands.catalogue import Catalogue, file_and_name
from seedrun.commands.planning import planned_results
from seedrun.commands.rereading import Later
from seedrun.model.results import Results, Revision
from seedrun.store import Store
from seedrun.store.bundle import is_bundle
from seedrun.tables.piped import is_piped, saved
lazy from seedrun.tables.read import parse_columns, read_table

_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".txt", ".xlsx")


@dataclass
class Loaded:
    home: Catalogue
    results: list[Results] = field(default_factory=list)
    # Asked for by name, so that refusing one is an error.
    named: set[str] = field(default_factory=set)

    def history_of(self, results: Results) -> History:
        histories = (bundle.history for bundle in self.home.bundles.values())
        return next((own for own in histories if own.has(results.revision)), self.home.history)


def load_results(
    store: Store,
    sources: list[str],
    *,
    columns: str | None = None,
    later: Later | None = None,
) -> Loaded:
    """The results of each source in order, else of the plan's experiments, else of them all."""
    catalogue = Catalogue(store, reads_plans=True)
    loaded = Loaded(catalogue)
    seen: set[Revision] = set()
    files: dict[str, list[Results]] = {}

    def add(revisions: list[Revision], label: str | None = None) -> None:
        for revision in revisions:
            if revision not in seen:
                seen.add(revision)
                loaded.results.append(catalogue.results(revision, later))
                _rename(loaded.results[-1], label or revision.name)

    if not sources:
        load = functools.partial(catalogue.results, later=later)
        loaded.results += planned_results(catalogue.history, load)
        add([] if loaded.results else catalogue.everything())
    for source in dict.fromkeys(sources):
        if revisions := catalogue.find(source):
            add(revisions, source)
            loaded.named.add(source)
        elif is_piped(source):
            with saved(source) as copy:
                files[source] = _read_file(loaded, str(copy), source, columns, later)
            loaded.results += files[source]
        elif file_and_name(source)[0] or source.lower().endswith(_FILE_SUFFIXES):
            files[source] = _read_file(loaded, source, source, columns, later)
            loaded.results += files[source]
        else:
            add(catalogue.matching(source))
    _tell_apart(files, loaded)
    if loaded.results:
        loaded.results[0].findings += store.damaged
    return loaded


def _read_file(
    loaded: Loaded, source: str, shown: str, columns: str | None, later: Later | None
) -> list[Results]:
    path, _ = file_and_name(source)
    if not (path and is_bundle(path)):
        return read_table(Path(source), parse_columns(columns), shown)
    bundle, name = loaded.home.resolve(source)
    exact = bundle.find(name)
    found = [bundle.results(revision, later) for revision in exact or bundle.matching(name)]
    for results in found if exact else ():
        _rename(results, name)
        loaded.named.add(name)
    return found


def _tell_apart(files: dict[str, list[Results]], loaded: Loaded) -> None:
    """A file's experiment that has the name of the store's, or an earlier file's, gives way."""
    from_files = {id(results) for found in files.values() for results in found}
    taken = {(own.name, own.task) for own in loaded.results if id(own) not in from_files}
    for source, found in files.items():
        clashing = {own.name for own in found if (own.name, own.task) in taken}
        for own in (own for own in found if own.name in clashing):
            name = f"{own.name} ({file_and_name(source)[0] or source})"
            loaded.named |= {name} if own.name in loaded.named else set()
            _rename(own, name)
        taken |= {(own.name, own.task) for own in found}


def _rename(results: Results, name: str) -> None:
    results.name = name
    results.findings = [replace(finding, experiment=name) for finding in results.findings]
