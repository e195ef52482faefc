"""Which of the user's files a repeat must find, and which it must make for itself."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from datetime import datetime

from seedrun.analysis.revisions import inputs_of
from seedrun.execution import receipts
from seedrun.model.inputs import ABSENT, FILE_KINDS, split_key
from seedrun.model.manifest import Manifest
from seedrun.project import Project
from seedrun.store import RunFiles


def files_used(run: Manifest, kinds: Sequence[str] = FILE_KINDS) -> set[str]:
    pairs = (split_key(key) for key, value in run.inputs.items() if value != ABSENT)
    return {name for kind, name in pairs if kind in kinds}


class Origins:
    """`history` is every run of the store, oldest first. Names are as manifests hold them."""

    def __init__(self, runs: Sequence[Manifest], history: Sequence[Manifest]) -> None:
        self.used = {name for run in runs for name in files_used(run)}
        self.code = {name for run in runs for name in files_used(run, ["code"])}
        kin = [run for run in history if run.purpose != "verify" and self._is_kin(run, runs[0])]
        # The run that first wrote each file.
        writers: dict[str, Manifest] = {}
        for run in kin:
            for name in _written(run):
                writers.setdefault(name, run)
        before = {id(run): files_used(run) for run in {id(r): r for r in writers.values()}.values()}
        # Those that were there before any run wrote to them.
        self.updated = {name for name, run in writers.items() if name in before[id(run)]}
        last = max(runs, key=lambda run: run.id)
        own = {name for run in runs for name in run.outputs}
        self.remade = {
            name
            for name, writer in writers.items()
            if name not in self.updated
            and not name.endswith("/")
            and (name in own or name not in self.used or _is_made_if_absent(name, writer, last))
        }
        # What such a run made, and these take as an input.
        self.borrowed = (self.used & writers.keys()) - self.remade - self.updated
        taken = self.remade & (self.used - own)
        self.makers = list({writers[name].id: writers[name] for name in sorted(taken)}.values())
        self.downloads = {name for run in kin for name in run.seeding.downloads}
        self.made_folders = {name for run in kin for name in run.seeding.made_folders}
        self.inputs = inputs_of([*self.makers, *reversed(runs)])
        self._spans = [_span(run) for run in kin if run.seconds is not None]

    def _is_kin(self, other: Manifest, run: Manifest) -> bool:
        """Whether it did the same job, so that what it made, this run makes too."""
        if other.name == run.name:
            return True
        if not other.metrics or other.metrics.keys() != run.metrics.keys():
            return False
        code = files_used(other, ["code"])
        return bool(code) and code <= self.code

    def is_from_a_run(self, modified: float) -> bool:
        """For files whose writer nobody saw."""
        return any(start <= modified <= end for start, end in self._spans)


def _is_made_if_absent(name: str, writer: Manifest, reader: Manifest) -> bool:
    """What another command trained is an input, as a model is to the run that evaluates it."""
    if writer.id > reader.id:
        return False
    if writer.name == reader.name and writer.status != "finished":
        return True
    if (writer.template, writer.task) == (reader.template, reader.task):
        return True
    made = writer.files.made.get(name) if writer.files else None
    is_cache = name in writer.seeding.unseeded_outputs or bool(made and made.looked)
    return is_cache and writer.metrics.keys() == reader.metrics.keys()


def _span(run: Manifest) -> tuple[float, float]:
    """Its process starts a moment after it is put on record, and ends before that is completed."""
    start = datetime.fromisoformat(run.started).timestamp()
    end = start + (run.seconds or 0) + 1
    with contextlib.suppress(OSError):
        end = min(end, RunFiles.of(run).manifest.stat().st_mtime)
    # The clock that stamps files lags by up to a tick.
    return start - 0.01, end


def _written(run: Manifest) -> Iterator[str]:
    yield from run.outputs
    if run.status == "lost" and run.directory and os.path.exists(RunFiles.of(run).receipts):
        # Nobody was left to put its checkpoints on record.
        root = RunFiles.of(run).directory / run.root
        yield from map(Project(root, root).name_of, receipts.read(RunFiles.of(run).receipts).writes)
