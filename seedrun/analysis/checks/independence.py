"""`shared-output` and `stale-cache`: did a run build on, or write over, the files of another?

How a file came about decides, and never its name. docs/files.md has the rule.
"""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec

from seedrun.capture.file_kinds import without_numbers
from seedrun.model.files import Made, Writer
from seedrun.model.inputs import files_read, is_among
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Level, Revision
from seedrun.words import listed

CODE, STALE_CACHE, SHARED_FILE = "shared-output", "stale-cache", "shared-file"
# Start times and durations come from different clocks.
SLACK_SECONDS = 0.05
# Version 0.1 did not record that a tracker wrote these.
_TRACKERS_FOLDERS = re.compile(r"(^|/)(\.hydra|wandb|mlruns|\.aim)/|\.lock$|/$")
_DRAWN = ("trained", "unseen")

_OWN = "To give each run its own: {own}"
_EITHER = f"{_OWN} If it is meant to be common to the runs: {{shared}}"
_UNDECIDED = (
    "It may be a cache, or something fitted to that seed's random numbers. If it is the same for"
    " every seed: {shared} If not: {own}"
)
_MESSAGES: dict[str, tuple[str, Level, str]] = {
    "sibling": (
        CODE,
        "error",
        "Seed {seed} read {paths}, which {writer} had written, so the runs are not independent. "
        + _EITHER,
    ),
    "resumed": (
        CODE,
        "error",
        "Seed {seed} resumed from {paths}, which {writer} had written, so its result is not its"
        " own. " + _EITHER,
    ),
    "left": (
        CODE,
        "error",
        "Seed {seed} read {paths}, which no recorded run wrote, while {writer} trained its own."
        " Move or delete what is left from earlier. " + _EITHER,
    ),
    "overlap": (
        CODE,
        "error",
        "Seed {seed} and {writer} ran at the same time and both wrote {paths}, so each may have"
        " used or spoilt the other's. " + _EITHER,
    ),
    "undecided": (
        CODE,
        "error",
        "Seed {seed} used {paths}, which {writer} wrote after it had drawn random numbers. "
        + _UNDECIDED,
    ),
    "passed-on": (
        CODE,
        "error",
        "Seed {seed} read and rewrote {paths} after {writer}. " + _EITHER,
    ),
    "stale": (
        STALE_CACHE,
        "warning",
        "Seed {seed} read {paths}, which {writer} made before {code} changed. If that change"
        " affects it, delete {paths} and run all seeds again.",
    ),
    "continued": (
        SHARED_FILE,
        "note",
        "Seed {seed} went on from {paths}, which its unfinished attempt had written.",
    ),
    "shared": (SHARED_FILE, "note", "The runs have {paths} in common, as --shared declared."),
    "input": (SHARED_FILE, "note", "Seed {seed} read {paths}, which {writer} made."),
}


@dataclass(frozen=True)
class _Case:
    kind: str
    path: str
    reader: Manifest
    writer: Writer


def check(revision: Revision) -> Iterator[Finding]:
    by_kind: dict[str, list[_Case]] = defaultdict(list)
    for case in _cases(revision):
        by_kind[case.kind].append(case)
    for kind, (code, level, template) in _MESSAGES.items():
        if cases := by_kind[kind]:
            yield revision.finding(code, level, _message(template, cases, revision))


def lets_sweep_go_on(finding: Finding) -> bool:
    """Whether `--shared` may yet show that all is well, so that further runs are not wasted."""
    return finding.code == CODE and _UNDECIDED.partition(".")[0] in finding.message


def _cases(revision: Revision) -> Iterator[_Case]:
    shared = {path for run in revision.runs for path in run.shared}
    made = {run.id: _made_by(run) for run in revision.runs}
    if not any(made.values()) and not any(run.files and run.files.taken for run in revision.runs):
        return
    for case in (*_reads(revision, made), *_overlaps(revision, made)):
        if case.kind != "stale" and is_among(case.path, shared):
            yield _Case("shared", case.path, case.reader, case.writer)
        elif case.kind:
            yield case


def _made_by(run: Manifest) -> dict[str, Made]:
    if run.files:
        return run.files.made
    seeding = run.seeding
    plain, downloads = set(seeding.unseeded_outputs), set(seeding.downloads)
    return {
        path: Made(origin="plain" if path in plain else "trained", looked=path in seeding.updated)
        for path, mode in run.outputs.items()
        if mode == "replace" and path not in downloads and not _TRACKERS_FOLDERS.search(path)
    }


def _as_writer(run: Manifest, made: Made) -> Writer:
    return Writer(origin=made.origin, looked=made.looked, run=run.id, name=run.name, seed=run.seed)


def _reads(revision: Revision, made: dict[str, dict[str, Made]]) -> Iterator[_Case]:
    writers: dict[str, list[Manifest]] = defaultdict(list)
    # The files that the script trains unless it finds them, by the shape of their names.
    resumable: dict[str, dict[int, tuple[str, Manifest]]] = defaultdict(dict)
    for run in revision.runs:
        for path, each in made[run.id].items():
            writers[path].append(run)
            if each.origin == "trained" and each.looked:
                resumable[without_numbers(path)][run.seed] = path, run
    for run in revision.counted.values():
        taken = run.files.taken if run.files else {}
        for path, writer in taken.items():
            yield from _judged(path, run, writer, revision, path in made[run.id])
        for path in _read_from_nobody(run) if writers else ():
            if other := _likely_writer(run, writers.get(path, [])):
                writer = _as_writer(other, made[other.id][path])
                yield from _judged(path, run, writer, revision, path in made[run.id])
            elif resumable and not _was_tried_before(run, revision):
                for seed, (own, other) in resumable.get(without_numbers(path), {}).items():
                    if seed != run.seed and _is_counterpart(path, run.seed, own, seed):
                        yield _Case("left", path, run, _as_writer(other, made[other.id][own]))
                        break


def _judged(
    path: str, run: Manifest, writer: Writer, revision: Revision, is_rewritten: bool
) -> Iterator[_Case]:
    """The first row of the rule that fits."""
    is_sibling = writer.name == run.name and writer.seed != run.seed
    attempt = (other for other in revision.runs if other.id == writer.run)
    if writer.seed == run.seed and any(other.status != "finished" for other in attempt):
        kind = "continued"
    elif is_sibling and writer.origin != "plain":
        kind = "sibling" if writer.origin in _DRAWN else "undecided"
    # The arms of `variance` are one experiment under several names.
    elif is_rewritten and (is_sibling or run.purpose == "variance"):
        kind = "passed-on"
    elif writer.origin in _DRAWN and (writer.looked or is_rewritten):
        kind = "resumed"
    else:
        kind = "input" if writer.name != run.name else ""
    yield _Case(kind, path, run, writer)
    if writer.changed_code and writer.origin not in _DRAWN and not is_rewritten:
        yield _Case("stale", path, run, writer)


def _read_from_nobody(run: Manifest) -> list[str]:
    """A path in the command is an input too, even where the run then only writes it."""
    only_read = [path for path in files_read(run.inputs) if path not in run.outputs]
    if not run.files:
        return only_read + run.seeding.updated
    return [path for path in only_read + run.files.reworked if path not in run.files.taken]


def _likely_writer(reader: Manifest, writers: list[Manifest]) -> Manifest | None:
    """A writer goes on record when it ends, and version 0.1 kept no such record."""
    start, end = _span(reader)
    for other in reversed(writers):
        if other is not reader and _span(other)[0] < end:
            is_unrecorded = not (reader.files and other.files) or _span(other)[1] > start
            if is_unrecorded:
                return other
    return None


def _was_tried_before(run: Manifest, revision: Revision) -> bool:
    """An attempt that was killed with seedrun could not put its files on record."""
    earlier = (other for other in revision.runs if other.seed == run.seed and other.id < run.id)
    return any(not other.files for other in earlier)


def _is_counterpart(path: str, seed: int, other_path: str, other_seed: int) -> bool:
    numbers = (map(int, re.findall(r"\d+", each)) for each in (path, other_path))
    return {(a, b) for a, b in zip(*numbers, strict=True) if a != b} == {(seed, other_seed)}


def _span(run: Manifest) -> tuple[float, float]:
    start = datetime.fromisoformat(run.started).timestamp()
    return start, start + (run.seconds or 0)


def _overlaps(revision: Revision, made: dict[str, dict[str, Made]]) -> Iterator[_Case]:
    # For each file, the run so far that went on longest.
    longest: dict[str, Manifest] = {}
    counted = {run.id for run in revision.counted.values()}
    for run in sorted(revision.runs, key=_span):
        start, end = _span(run)
        for path, own in made[run.id].items():
            is_appended = run.outputs.get(path) == "append" and own.origin != "unseen"
            if is_appended or path.endswith(".log"):
                continue
            other = longest.get(path)
            if other is None or end > _span(other)[1]:
                longest[path] = run
            if other is None or other.seed == run.seed or counted.isdisjoint((run.id, other.id)):
                continue
            theirs = made[other.id][path]
            if start < _span(other)[1] - SLACK_SECONDS and "plain" not in (
                own.origin,
                theirs.origin,
            ):
                kind = "overlap" if own.origin in _DRAWN else "undecided"
                yield _Case(kind, path, run, _as_writer(other, theirs))


def _message(template: str, cases: list[_Case], revision: Revision) -> str:
    run, writer = cases[0].reader, cases[0].writer
    own = [case for case in cases if case.reader is run]
    who = f"seed {writer.seed}"
    if writer.name != run.name:
        who += f" of {writer.name}"
    elif all(other.id != writer.run for other in revision.runs):
        who += " of an earlier revision"
    paths = _for_flags(own)
    shared = ["seedrun", "report", revision.name, *(w for p in paths for w in ("--shared", p))]
    return template.format(
        seed=run.seed,
        writer=who,
        paths=listed(dict.fromkeys(case.path for case in own), 3),
        code=listed(writer.changed_code, 3),
        own=f"`{_command_with_own(run, paths)}`.",
        shared=f"`{shlex.join(shared)}`.",
    )


def _for_flags(cases: list[_Case]) -> list[str]:
    """The paths as they are typed where the runs started. Many are named by their folder."""
    run = cases[0].reader
    paths = list(dict.fromkeys(map(_for_every_seed, cases)))
    if len(paths) > 3:
        paths = list(dict.fromkeys(os.path.dirname(path) or path for path in paths))
    return [p if os.path.isabs(p) else os.path.relpath(p, run.working_directory) for p in paths]


def _for_every_seed(case: _Case) -> str:
    """The path, with `{seed}` for the number by which each seed has a file of its own."""
    run = case.reader
    seed = run.seed if case.kind == "left" else case.writer.seed
    pattern = re.sub(rf"(?<!\d){seed}(?!\d)(?!.*(?<!\d){seed}(?!\d))", "{seed}", case.path)
    is_numbered = seed == run.seed or pattern.replace("{seed}", str(run.seed)) in run.outputs
    return pattern if is_numbered else case.path


def _command_with_own(run: Manifest, paths: list[str]) -> str:
    flags = [word for path in paths for word in ("--own", path)]
    if run.sweep.plan:
        return shlex.join(["seedrun", "run", *flags])
    words = ["seedrun", "exec", "--name", run.name, "--seeds", run.sweep.seeds]
    words += ["--task", run.task] if run.task else []
    for field, value in msgspec.to_builtins(run.options).items():
        for each in value if isinstance(value, list) else [value]:
            words.append(f"--{field.replace('_', '-')}" + ("" if each is True else f"={each}"))
    return shlex.join([*words, *flags, "--", *run.template])
