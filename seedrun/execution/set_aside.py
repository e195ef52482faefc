"""Keeps a repeat of a run from overwriting the first one's outputs, or from resuming from them."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from seedrun.capture.signatures import scan, signature_now
from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Job
from seedrun.execution.inject import fill
from seedrun.metrics.files import snapshot
from seedrun.model.bundle import is_inside
from seedrun.model.inputs import FILE_KINDS, OUTPUT, split_key
from seedrun.model.manifest import Manifest
from seedrun.model.observations import Signature
from seedrun.project import Project
from seedrun.words import listed

MOST_COPIED_BYTES = 2 << 30


class Outputs(msgspec.Struct):
    """Absolute paths that the runs are known to write."""

    # Taken out of the way, so that the runs find things as they first did.
    moved: set[str] = set()
    # Those that the runs also read, or may not write at all.
    copied: set[str] = set()
    # Those that exist and cannot be saved.
    exposed: set[str] = set()


def outputs_of(
    runs: Sequence[Manifest], jobs: Sequence[Job], store: Path, confined: bool
) -> Outputs:
    """`confined` keeps to the project, for a record that somebody else may have written."""
    outputs = Outputs()
    for run, job in zip(runs, jobs, strict=True):
        project = job.experiment.project
        needed = _with_parents([str(store), str(project.cwd), *_inputs(run, project)])
        for name in run.outputs.keys() - set(run.seeding.downloads):
            path = project.path_of(name)
            if name.endswith("/"):
                if not any(other != name and other.startswith(name) for other in run.outputs):
                    outputs.copied.update(scan(path, skip=str(store)))
            elif path in needed or name in run.seeding.updated:
                outputs.copied.update(filter(os.path.isfile, [path]))
            else:
                outputs.moved.add(path)
        # A script may insist on making its own folder.
        for folder in set(map(project.path_of, run.seeding.made_folders)) - needed:
            if scan(folder).keys() <= outputs.moved:
                outputs.moved.add(folder)
        patterns = [fill(path, job, None) for path in job.experiment.options.metrics_file]
        outputs.copied.update(map(str, snapshot(patterns, project.cwd).before))
    _settle(outputs, jobs[0].experiment.project, confined)
    return outputs


def _inputs(run: Manifest, project: Project) -> Iterator[str]:
    for key, value in run.inputs.items():
        kind, name = split_key(key)
        if kind in FILE_KINDS and (value != OUTPUT or name.endswith("/")):
            yield project.path_of(name)


def _with_parents(paths: Sequence[str]) -> set[str]:
    found = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return found


def _settle(outputs: Outputs, project: Project, confined: bool) -> None:
    def is_below_moved(path: str) -> bool:
        return not outputs.moved.isdisjoint(_with_parents([os.path.dirname(path)]))

    # A write through a link lands in its target, and a device or a pipe is nobody's output.
    links = {path for path in outputs.moved | outputs.copied if os.path.islink(path)}
    outputs.copied |= {os.path.realpath(path) for path in links if os.path.isfile(path)}
    outputs.moved = {
        path
        for path in outputs.moved - links
        if not is_below_moved(path)
        and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path))
    }
    outputs.copied = {p for p in outputs.copied - outputs.moved - links if not is_below_moved(p)}
    if sum(map(os.path.getsize, outputs.copied)) > MOST_COPIED_BYTES:
        outputs.exposed, outputs.copied = outputs.copied, set()
    if confined:
        everything = outputs.moved | outputs.copied
        outside = {p for p in everything if not is_inside(project.name_of(os.path.realpath(p)))}
        outputs.moved -= outside
        outputs.copied -= outside
        outputs.exposed.update(filter(os.path.exists, outside))


class SetAside:
    """While entered, the outputs wait below `shelf`. Afterwards all is as it was."""

    def __init__(self, outputs: Outputs, shelf: Path) -> None:
        self._outputs = outputs
        self._shelf = shelf
        self.saved = sorted(filter(os.path.exists, outputs.moved | outputs.copied))
        # Where what the runs wrote in those places goes. It may be changed until the end.
        self.keep_in = shelf.with_name("written-by-verify")
        self._signatures: dict[str, Signature | None] = {}
        self._undo = contextlib.ExitStack()

    def __enter__(self) -> SetAside:
        everything = sorted(self._outputs.moved | self._outputs.copied)
        if waiting := [path for path in everything if os.path.lexists(_below(self._shelf, path))]:
            raise SeedrunError(
                f"Another verify, which is still going or was killed, has set {listed(waiting)}"
                f" aside below {self._shelf}; wait for it, or move them back."
            )
        with contextlib.ExitStack() as undo:
            for path in everything:
                self._save(path)
                undo.callback(self._restore, path)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def _save(self, path: str) -> None:
        if path in self._outputs.copied:
            self._signatures[path] = signature_now(path)
            shutil.copy2(path, _made_room(_below(self._shelf, path)))
        elif os.path.exists(path):
            shutil.move(path, _made_room(_below(self._shelf, path)))

    def _restore(self, path: str) -> None:
        saved = _below(self._shelf, path)
        if path in self._signatures and self._signatures[path] == signature_now(path):
            saved.unlink()
        else:
            if os.path.lexists(path):
                shutil.move(path, _made_room(_below(self.keep_in, path)))
            if saved.exists():
                shutil.move(saved, _made_room(Path(path)))
        with contextlib.suppress(OSError):
            os.removedirs(saved.parent)


def _below(folder: Path, path: str) -> Path:
    return folder / path.lstrip("/")


def _made_room(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
