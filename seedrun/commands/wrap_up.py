"""What a sweep prints when it is over, and its exit code."""

import shlex
import sys
from collections.abc import Iterable
from typing import NoReturn

import typer

from seedrun.analysis.checks.seeding import fixed_parts
from seedrun.analysis.overview import Overview, overview_of
from seedrun.commands.output import print_json
from seedrun.commands.shared import Format, store_flags
from seedrun.commands.sweeping import Call
from seedrun.errors import Exit
from seedrun.execution.experiment import Job
from seedrun.execution.inject import is_seed_in_argv
from seedrun.execution.local import Ending
from seedrun.execution.no_result import hints_for
from seedrun.render.notices import finding_lines
from seedrun.render.progress import say, silence_stdout
from seedrun.render.runs import revision_document, summary_lines
from seedrun.render.text import plain


def wrap_up(call: Call, ending: Ending, format: Format) -> NoReturn:
    revisions = filter(None, map(call.revision_of, call.experiments))
    overviews = [overview_of(revision) for revision in revisions]
    if any(overview.is_refused for overview in overviews):
        ending.stop(Exit.REFUSED)
    try:
        if format == Format.json:
            documents = [revision_document(overview) for overview in overviews]
            is_one = len(call.experiments) == len(documents) == 1
            print_json(**documents[0] if is_one else {"experiments": documents})
        else:
            for overview in overviews:
                # The first line of the summary says which seeds are missing.
                findings = [f for f in overview.findings if f.metric or f.code != "missing-seeds"]
                print("", *summary_lines(overview), *finding_lines(findings), sep="\n")
        sys.stdout.flush()
    except OSError:
        # The runs are on record, and their exit code matters more than a closed pipe.
        silence_stdout()
    for line in _advice(call, ending, overviews):
        say(line)
    raise typer.Exit(ending.exit_code)


def _advice(call: Call, ending: Ending, overviews: list[Overview]) -> list[str]:
    store = "".join(f" {shlex.quote(word)}" for word in store_flags(call.store))
    if ending.reason and ending.is_detached:
        return [ending.reason, f"to see how far they are: seedrun list{store}"]
    if ending.reason or ending.exit_code == Exit.REFUSED:
        return [ending.reason or "refused, because the result would mislead; the cause is above."]
    lines = []
    for overview in overviews:
        revision = overview.revision
        which = shlex.quote(revision.name) + store
        which += f" --task {shlex.quote(revision.task)}" if revision.task else ""
        failed = (run for run in revision.runs if run.status in ("failed", "timeout"))
        if run := next((run for run in failed if run.seed not in revision.counted), None):
            lines.append(f"to see why: seedrun show {which} --seed {run.seed} --log")
        else:
            lines += hints_for(revision, has_result=bool(overview.rows))
    if ending.exit_code:
        return [*lines, f"to resume: {call.resume_command()}"]
    hints = call.warm_hints(overview.revision for overview in overviews)
    fixed = dict.fromkeys(fixed_parts(each.revision.counted.values()) for each in overviews)
    hints += (
        f"the same in every run: {parts}. That is right for data or a split, not for weights or"
        " batch order."
        for parts in fixed
        if parts
    )
    return [*hints, *(lines or [f"next: seedrun report{store}"])]


def print_dry_run(call: Call, jobs: Iterable[Job], format: Format) -> None:
    submissions = list(call.backend.commands(jobs := list(jobs))) if call.backend else []
    if format == Format.json:
        runs = list(call.dry_run(jobs))
        print_json(runs=runs, submissions=submissions)
        return
    for run in call.dry_run(jobs):
        print(f"# {plain(run.name)}, seed {run.seed}")
        for name, value in run.variables.items():
            print(f"{name}={shlex.quote(value)} \\")
        print(shlex.join(run.command))
    for words in submissions:
        print(f"# submitted with\n{shlex.join(words)}")
    if not all(map(is_seed_in_argv, call.experiments)):
        say("a Python script with a seed option also gets the seed through it, as it parses.")
