"""`seedrun audit`: check the procedure against the ledger."""

from collections.abc import Iterator

import typer

from seedrun.analysis import procedure
from seedrun.analysis.audit import audit
from seedrun.analysis.evidence import Subject
from seedrun.analysis.history import is_after
from seedrun.analysis.revisions import latest
from seedrun.commands.shared import Format, FormatOption, SourcesArgument, StoreOption
from seedrun.commands.sources import Loaded, load_results
from seedrun.errors import Exit, SeedrunError
from seedrun.model.document import to_json
from seedrun.model.results import Results
from seedrun.render.audit import audit_lines
from seedrun.store import Store


def command(
    sources: SourcesArgument = None, store: StoreOption = None, format: FormatOption = Format.table
) -> None:
    """Check that the results were not picked after looking; exit 1 on a miss.

    \b
    Examples:
      seedrun audit
      seedrun audit base mixup
    """
    loaded = load_results(Store.locate(store), sources or [])
    subjects = []
    for results in [*loaded.results, *(() if sources else _beside_the_plan(loaded))]:
        if not results.revision and not results.plan:
            raise SeedrunError(
                f"{results.name} is from a table, which does not say how it was made; audit a"
                " store or a bundle."
            )
        subjects.append(Subject(results, loaded.history_of(results)))
    found = audit(subjects)
    print(to_json(found) if format == Format.json else "\n".join(audit_lines(found)))
    raise typer.Exit(Exit.DONE if found.passed else Exit.FAILED)


def _beside_the_plan(loaded: Loaded) -> Iterator[Results]:
    """What ran outside the plan since it was frozen concerns the audit only if it is a miss."""
    history = loaded.home.history
    audited = {results.revision for results in loaded.results}
    for revision in latest(history.revisions):
        if revision in audited or not history.followed:
            continue
        if is_after(revision.runs[0], history.followed) and any(
            finding.level != "note" for finding in procedure.findings_of(revision, history)
        ):
            yield loaded.home.results(revision)
