"""`seedrun diff`: what differs between two experiments."""

from typing import Annotated

import typer

from seedrun.analysis.differences import Side, differences, sides_of
from seedrun.capture.checkouts import code_diff
from seedrun.capture.git import GitError
from seedrun.commands.catalogue import Catalogue
from seedrun.commands.output import print_json
from seedrun.commands.shared import Format, FormatOption, StoreOption, TaskOption, complete_names
from seedrun.errors import SeedrunError
from seedrun.model.bundle import is_inside
from seedrun.model.difference import Change
from seedrun.model.results import Revision
from seedrun.project import Project
from seedrun.render.difference import print_differences
from seedrun.store import Store

# More names than this may not fit on git's command line.
MOST_DIFFED_FILES = 1000


def command(
    a: Annotated[
        str,
        typer.Argument(
            metavar="A",
            help="An experiment, a revision (NAME@1), or a bundle (FILE or FILE:NAME).",
            autocompletion=complete_names,
        ),
    ],
    b: Annotated[
        str | None,
        typer.Argument(
            metavar="B",
            help="Another. Without it, A is set against its revision before.",
            autocompletion=complete_names,
            show_default=False,
        ),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Cut no list or diff short.")] = False,
    task: TaskOption = None,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Show which of code, data, config, seeds and environment differ, and how.

    \b
    Examples:
      seedrun diff train train-mixup
      seedrun diff train@1 train@2
    """
    home = Catalogue(Store.locate(store))
    catalogue, first = home.locate(a, task)
    if b is None:
        first, second = _revision_before(catalogue, first), first
        a, b = (f"{own.name}@{own.number}" for own in (first, second))
    else:
        second = home.locate(b, task)[1]
    sides = sides_of(first, second, home.store.attached)
    found = differences(*sides)
    text, problem = _code_text(home.store, sides, found["code"])
    if format == Format.json:
        differs = [aspect for aspect, changes in found.items() if any(c.counts for c in changes)]
        print_json(
            a=a, b=b, differs=differs, changes=found, code_diff=text, code_diff_missing=problem
        )
    else:
        print_differences(a, b, found, text, problem, full=full)


def _revision_before(catalogue: Catalogue, revision: Revision) -> Revision:
    wanted = revision.name, revision.task, revision.number - 1
    for other in catalogue.revisions:
        if (other.name, other.task, other.number) == wanted:
            return other
    raise SeedrunError(f"{revision.name} has no earlier revision; name a second experiment.")


def _code_text(
    store: Store, sides: tuple[Side, Side], code: list[Change]
) -> tuple[str, str | None]:
    """The diff of the files that differ, and why it is not whole."""
    files = [c for c in code if c.kind == "file"]
    only_a, only_b = [c.name for c in files if not c.b], [c.name for c in files if not c.a]
    pairs = [(c.name, c.name) for c in files]
    if len(only_a) == len(only_b) == 1:
        pairs = [(c.name, c.name) for c in files if c.a and c.b] + [(only_a[0], only_b[0])]
    if not any(change.counts for change in files):
        return "", None
    runs = [side.runs[0] for side in sides]
    states = [(r.code, store.attached(r, r.code.patch) if r.code.patch else None) for r in runs]
    inside = [pair for pair in pairs if all(map(is_inside, pair))][:MOST_DIFFED_FILES]
    if gap := next(
        (run.missing[k] for run in runs for k in ("git", "patch") if k in run.missing), ""
    ):
        gap = f"the record of the code is not whole: {gap}"
    try:
        text = code_diff(Project.here().root, states, inside)
    except GitError as error:
        return "", gap or str(error)
    return text, gap or (None if text else "git does not have these files")
