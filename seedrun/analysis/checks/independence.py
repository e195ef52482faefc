"""`shared-output`: did one seed build on, or write over, the files of another?

A checkpoint that a sibling left and a cache that it filled are read in the same way. They are
told apart by how the file came about and by its name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from seedrun.model.inputs import files_read
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Level, Revision
from seedrun.words import listed

CODE = "shared-output"
REMEDY = "Give each run a place of its own with {dir} or $SEEDRUN_DIR."
# Start times and durations come from different clocks.
SLACK_SECONDS = 0.05


def _names(words: str, endings: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({words})s?(?![a-z])|\.({endings})$", re.IGNORECASE)


_BOOKKEEPING = re.compile(r"(^|/)(\.hydra|wandb|mlruns|\.aim)/|\.lock$|/$")
_CACHE = _names(r"\w*cached?|download|pretrained|(pre)?processed|tokenized|hub")
_CHECKPOINT = _names("ckpt|checkpoint|resume|snapshot|last|latest")
_CHECKPOINT_FOLDER = _names("ckpt|checkpoint")
_TABLE = _names("run|experiment|eval|stat|acc|accuracy|loss", "csv|tsv|xlsx|md|jsonl|log")
_STATE = _names("model|weight|state|best|param|policy|agent", "pth|safetensors|keras|msgpack")
_RECORD = _names("result|metric|score|log|history|summary|report|prediction|out|output")


@dataclass(frozen=True)
class _Run:
    seed: int
    start: float
    end: float
    counts: bool
    manifest: Manifest
    downloads: frozenset[str]
    unseeded: frozenset[str]

    def cached(self, path: str) -> bool:
        """Whether what this run wrote there is what any seed would have written."""
        if path in self.downloads or _CACHE.search(path):
            return True
        suspect = _CHECKPOINT.search(path) or _STATE.search(path) or _RECORD.search(path)
        return path in self.unseeded and not suspect


@dataclass(frozen=True)
class _Case:
    path: str
    first: int
    second: int


_MESSAGES: dict[str, tuple[Level, str]] = {
    "resumed": (
        "error",
        "Seed {second} read {paths}, which seed {first} had written, so the runs are not"
        " independent. {remedy}",
    ),
    "overlap": (
        "error",
        "Seeds {first} and {second} ran at the same time and both wrote {paths}, so each may have"
        " used or spoilt the other's. {remedy}",
    ),
    "stale": (
        "warning",
        "Seed {second} read {paths}, which an earlier revision had written, so its result may come"
        " from that revision's code and data. Unless that is meant, delete what those runs left and"
        " run all seeds again. {remedy}",
    ),
    "gathered": (
        "note",
        "Seed {second} read and rewrote {paths} after seed {first}. That is harmless if it only"
        " gathers results.",
    ),
    "cache": (
        "note",
        "Seed {second} shared {paths} with seed {first}, which is taken to be a cache. If its"
        " content depends on the seed, write it under {{dir}}.",
    ),
}


def check(revision: Revision) -> Iterator[Finding]:
    if not any(run.outputs for run in revision.experiment_runs or revision.runs):
        return
    runs = sorted((_run(run, revision) for run in revision.runs), key=lambda run: run.start)
    cases: dict[str, dict[str, _Case]] = defaultdict(dict)
    for kind, case in (*_reads(runs), *_overlaps(runs), *_stale_reads(revision)):
        cases[kind].setdefault(case.path, case)
    for kind, (level, template) in _MESSAGES.items():
        if found := list(cases[kind].values()):
            first, second = found[0].first, found[0].second
            paths = listed((c.path for c in found if (c.first, c.second) == (first, second)), 3)
            message = template.format(first=first, second=second, paths=paths, remedy=REMEDY)
            yield revision.finding(CODE, level, message)


def _run(run: Manifest, revision: Revision) -> _Run:
    start = datetime.fromisoformat(run.started).timestamp()
    return _Run(
        seed=run.seed,
        start=start,
        end=start + (run.seconds or 0),
        counts=revision.counted.get(run.seed) is run,
        manifest=run,
        downloads=frozenset(run.seeding.downloads),
        unseeded=frozenset(run.seeding.unseeded_outputs),
    )


def _replaced(run: _Run) -> Iterator[str]:
    for path, mode in run.manifest.outputs.items():
        if mode == "replace" and not _BOOKKEEPING.search(path):
            yield path


def _reads(runs: list[_Run]) -> Iterator[tuple[str, _Case]]:
    """Files that a run read as its latest sibling to write them had left them."""
    writers: dict[str, _Run] = {}
    for run in runs:
        for path in files_read(run.manifest.inputs) if run.counts and writers else ():
            writer = writers.get(path)
            if writer and writer.seed != run.seed and _was_read(path, run):
                yield _kind_of_read(path, writer, run), _Case(path, writer.seed, run.seed)
        writers.update(dict.fromkeys(_replaced(run), run))


def _stale_reads(revision: Revision) -> Iterator[tuple[str, _Case]]:
    """A script that resumes by itself does so after an edit too, and may then train nothing."""
    earlier = [run for run in revision.experiment_runs if run.id < revision.runs[0].id]
    for path, writer, reader in handed_on(earlier, revision):
        yield "stale", _Case(path, writer.seed, reader.seed)


def handed_on(
    others: Sequence[Manifest], revision: Revision
) -> Iterator[tuple[str, Manifest, Manifest]]:
    """Checkpoints that the revision's runs read as the others left them, with writer and reader."""
    if not any(run.outputs for run in others):
        return
    own = {run.id for run in revision.runs}
    left: dict[str, _Run] = {}
    for manifest in sorted((*others, *revision.runs), key=lambda run: run.id):
        run = _run(manifest, revision)
        for path in files_read(manifest.inputs) if run.counts and left else ():
            writer = left.get(path)
            if writer and _was_read(path, run) and _kind_of_read(path, writer, run) == "resumed":
                yield path, writer.manifest, manifest
        if manifest.id in own:
            for path in manifest.outputs:
                left.pop(path, None)
        else:
            left.update(dict.fromkeys(_replaced(run), run))


def _was_read(path: str, run: _Run) -> bool:
    """A path in the command is an input too, even where the run then only writes it."""
    return path not in run.manifest.outputs or path in run.manifest.seeding.updated


def _kind_of_read(path: str, writer: _Run, reader: _Run) -> str:
    name = path.rpartition("/")[2]
    if path in writer.downloads or (_CACHE.search(path) and not _CHECKPOINT.search(name)):
        return "cache"
    if _CHECKPOINT.search(name):
        return "resumed"
    seeded = path not in writer.unseeded
    if path in reader.manifest.outputs:
        gathers = _RECORD.search(name) or _TABLE.search(name) or not seeded
        return "gathered" if gathers and not _STATE.search(name) else "resumed"
    holds_state = _STATE.search(name) or _CHECKPOINT_FOLDER.search(path)
    return "resumed" if holds_state and seeded else "cache"


def _overlaps(runs: list[_Run]) -> Iterator[tuple[str, _Case]]:
    # For each file, the run so far that went on longest.
    longest: dict[str, _Run] = {}
    for run in runs:
        for path in _replaced(run):
            other = longest.get(path)
            if other is None or run.end > other.end:
                longest[path] = run
            if other is None or other.seed == run.seed or not (run.counts or other.counts):
                continue
            if run.start < other.end - SLACK_SECONDS and not path.endswith(".log"):
                kind = "cache" if run.cached(path) or other.cached(path) else "overlap"
                yield kind, _Case(path, other.seed, run.seed)
