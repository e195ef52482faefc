"""`seedrun show`: one experiment's runs, manifests and logs."""

import sys
from typing import Annotated

import typer
from msgspec.structs import replace

from seedrun.analysis import procedure
from seedrun.analysis.overview import Overview, overview_of
from seedrun.analysis.search import without_held_out
from seedrun.analysis.verification import verifications_of
from seedrun.commands.catalogue import Catalogue
from seedrun.commands.output import print_json
from seedrun.commands.shared import (
    ExperimentArgument,
    Format,
    FormatOption,
    StoreOption,
    TaskOption,
)
from seedrun.errors import SeedrunError
from seedrun.execution.no_result import hints_for
from seedrun.metrics.logs import pieces
from seedrun.model.manifest import Manifest
from seedrun.render.notices import finding_lines
from seedrun.render.progress import last_frames, say
from seedrun.render.runs import attempt_lines, revision_document, setup_lines, summary_lines, title
from seedrun.render.text import plain
from seedrun.render.verification import verification_lines
from seedrun.seeds import name_seeds
from seedrun.store import RunFiles, Store


def command(
    name: ExperimentArgument,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Only this seed, in full.")] = None,
    log: Annotated[bool, typer.Option("--log", help="Print what the script printed.")] = False,
    freeze: Annotated[
        bool, typer.Option("--freeze", help="Print the packages as pip freeze lines.")
    ] = False,
    task: TaskOption = None,
    store: StoreOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Show an experiment's runs, what they used and what they printed.

    \b
    Example:
      seedrun show train --seed 3 --log
    """
    home = Catalogue(Store.locate(store), reads_plans=True)
    catalogue, inner = home.resolve(name)
    trials = [] if catalogue.find(inner) else [r for r in catalogue.trials if r.name == inner]
    overview = overview_of(without_held_out(trials[-1]) if trials else home.locate(name, task)[1])
    try:
        if not trials:
            overview.findings += procedure.findings_of(overview.revision, catalogue.history)
    except SeedrunError as error:
        # A broken plan must not stand between a user and a log.
        say(str(error))
    overview.findings += catalogue.store.damaged
    revision = overview.revision
    runs = [run for run in revision.runs if seed in (None, run.seed)]
    if not runs:
        ran = name_seeds({run.seed for run in revision.runs})
        raise SeedrunError(f"{title(revision)} has no run of seed {seed}; it has {ran}.")
    # One that counts stands for the rest, since only a finished run has seen all its inputs.
    typical = next((run for run in runs if run.status == "finished"), runs[-1])
    if catalogue is not home:
        if log:
            raise SeedrunError("A bundle holds no logs; they stay in the store that it came from.")
        runs = [replace(run, directory="") for run in runs]
    checks = verifications_of(revision, catalogue.runs)
    if log:
        _print_logs(runs)
    elif freeze:
        _print_packages(typical)
    elif format == Format.json:
        print_json(**revision_document(overview, runs), verifications=checks)
    elif seed is None:
        _print_revision(overview, typical, checks)
    else:
        print("\n\n".join(_describe_run(title(revision), run) for run in runs))


def _print_revision(overview: Overview, typical: Manifest, checks: list[Manifest]) -> None:
    blocks = [
        summary_lines(overview),
        attempt_lines(overview.revision),
        setup_lines(typical, in_full=False),
        verification_lines(checks),
        finding_lines(overview.findings),
    ]
    print("\n\n".join("\n".join(block) for block in blocks if block))
    for line in hints_for(overview.revision, has_result=bool(overview.rows)):
        say(line)


def _describe_run(name: str, run: Manifest) -> str:
    ending = f" ({run.failure})" if run.failure else ""
    heading = plain(f"{name} seed {run.seed}: {run.status}{ending}, started {run.started}")
    return "\n".join([heading, *setup_lines(run, in_full=True)])


def _print_logs(runs: list[Manifest]) -> None:
    for run in runs:
        logs = [log for log in RunFiles.of(run).logs if log.exists()]
        if not logs:
            say(f"seed {run.seed} ({run.status}) has no log")
        for log in (log for log in logs if log.stat().st_size):
            say(f"seed {run.seed} ({run.status}), {log.name}:")
            last = b"\n"
            for _, piece in pieces(log):
                # A piece that ends in a carriage return is drawn over by the next.
                is_drawn_over = piece.endswith(b"\r") and b"\n" not in piece
                if is_drawn_over:
                    last = last_frames(piece)
                else:
                    sys.stdout.buffer.write(last_frames(piece))
                    last = b"\n" if piece.endswith(b"\n") else b""
            sys.stdout.buffer.write(b"" if last == b"\n" else last + b"\n")
            sys.stdout.flush()


def _print_packages(run: Manifest) -> None:
    packages = run.environment.packages
    if packages is None:
        why = run.missing.get("packages", "they are not on record")
        raise SeedrunError(f"The packages of {run.name} are unknown: {why}.")
    print("".join(f"{name}=={version}\n" for name, version in packages.items()), end="")
