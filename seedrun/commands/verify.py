"""`seedrun verify`: run a recorded seed again, and compare."""

import math
import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from seedrun.analysis.carrying import obstacle_to_carrying
from seedrun.analysis.verification import SeedCheck, comparable, worst
from seedrun.commands.catalogue import Catalogue
from seedrun.commands.output import print_json
from seedrun.commands.shared import (
    ExperimentArgument,
    Format,
    FormatOption,
    StoreOption,
    TaskOption,
)
from seedrun.commands.verifying import Repetition, VerifyOptions
from seedrun.errors import Exit, SeedrunError, unknown
from seedrun.execution.replay import require_variables
from seedrun.model.manifest import Manifest
from seedrun.model.results import Revision
from seedrun.render.progress import say
from seedrun.render.runs import title
from seedrun.render.text import plain, wrapped
from seedrun.render.verification import check_lines
from seedrun.seeds import name_seeds, parse_seeds
from seedrun.store import Store

CLEAN = "Rebuild from the record"


def command(
    name: ExperimentArgument,
    seeds: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Such as 0-2, or all; the lowest one by default."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="T",
            help="The largest gap that is close, in the metric's units; by default a millionth"
            " of the value.",
        ),
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Compare only this. Repeatable.")
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="Run in this interpreter, as it is.")
    ] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Run without these variables, which the run had."),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Let the run change files outside its own folder."),
    ] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Leave the scratch folder.")] = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Send the script's output only to its log.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the commands and variables; run nothing.")
    ] = False,
    clean: Annotated[
        bool,
        typer.Option(
            "--clean",
            help="Use the recorded code and packages.",
            rich_help_panel=CLEAN,
        ),
    ] = False,
    all_packages: Annotated[
        bool,
        typer.Option(
            "--all-packages",
            help="Install every recorded package, also those that the run had no use for.",
            rich_help_panel=CLEAN,
        ),
    ] = False,
    task: TaskOption = None,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Run a recorded seed again and compare: identical, close, or different (exit 1).

    \b
    Examples:
      seedrun verify train
      seedrun verify baseline.json --clean
    """
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise SeedrunError("--tolerance takes a number of 0 or more, in the metric's units.")
    if all_packages and not clean:
        raise SeedrunError("--all-packages is about the rebuild; add --clean.")
    home = Catalogue(Store.locate(store))
    catalogue, revision = home.locate(name, task)
    runs = _chosen(revision, seeds)
    options = VerifyOptions(
        metrics={run.seed: _metrics(run, metric) for run in runs},
        tolerance=tolerance,
        python=python and _interpreter(python),
        overwrite=overwrite,
        quiet=quiet or format == Format.json,
        clean=clean,
        all_packages=all_packages,
        keep=keep,
    )
    repetition = Repetition(revision, runs, catalogue.store, home.store, options)
    if dry_run:
        commands = repetition.commands()
        if format == Format.json:
            print_json(commands=commands)
        else:
            print(*map(plain, commands), sep="\n")
        return
    require_variables(runs, ",".join(unset or []).split(","))
    checks, gaps = repetition.perform()
    _print(revision, checks, gaps, options, format)
    is_identical = all(check.verdict == "identical" for check in checks)
    if is_identical and catalogue is home and not (clean or gaps):
        _carry_over(revision, checks[0], home.store)
    if worst(check.verdict for check in checks) == "different":
        raise typer.Exit(Exit.FAILED)


def _carry_over(revision: Revision, check: SeedCheck, store: Store) -> None:
    """The same results from newer code make the other seeds current too."""
    repeat = store.read(revision.name, check.again)
    if not obstacle_to_carrying(revision, repeat):
        repeat.code.carries = check.recorded
        store.save(repeat)
        say(f"the results of {title(revision)} are carried over to the present code")


def _chosen(revision: Revision, seeds: str | None) -> list[Manifest]:
    finished = sorted(revision.counted)
    if not finished:
        raise SeedrunError(f"No run of {title(revision)} has finished, so there is none to verify.")
    wanted = finished[:1] if seeds is None else finished if seeds == "all" else parse_seeds(seeds)
    if absent := set(wanted).difference(finished):
        raise SeedrunError(
            f"{title(revision)} has no finished run of {name_seeds(absent)}; it has"
            f" {name_seeds(finished)}."
        )
    return [revision.counted[seed] for seed in wanted]


def _metrics(run: Manifest, asked: list[str] | None) -> list[str]:
    for name in asked or ():
        if name not in run.metrics:
            raise unknown("metric", name, run.metrics)
    if names := list(dict.fromkeys(asked or comparable(run))):
        return names
    remedy = "name a number with --metric" if run.metrics else "print one, as in `test_acc: 0.93`"
    raise SeedrunError(
        f"Seed {run.seed} of {run.name} recorded no result, so there is nothing to compare;"
        f" {remedy}."
    )


def _interpreter(given: str) -> str:
    path = os.path.expanduser(given)
    found = shutil.which(str(Path(path, "bin", "python")) if os.path.isdir(path) else path)
    if not found:
        raise SeedrunError(f"--python {given} is no interpreter or environment; check the path.")
    return os.path.abspath(found)


def _print(
    revision: Revision,
    checks: list[SeedCheck],
    gaps: list[str],
    options: VerifyOptions,
    format: Format,
) -> None:
    verdict = worst(check.verdict for check in checks)
    if format == Format.json:
        print_json(
            verdict=verdict,
            name=revision.name,
            task=revision.task,
            revision=revision.number,
            tolerance=options.tolerance,
            clean=options.clean,
            not_rebuilt=gaps,
            seeds=checks,
        )
        return
    blocks = [check_lines(title(revision), check) for check in checks]
    blocks.append([line for gap in gaps for line in wrapped(plain(f"Not rebuilt: {gap}"))])
    if len(checks) > 1:
        blocks.append([f"{title(revision)}, {name_seeds(c.seed for c in checks)}: {verdict}"])
    print("\n" + "\n\n".join("\n".join(block) for block in blocks if block))
