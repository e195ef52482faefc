"""Joining stores. Runs are self-contained and their ids are unique, so this is copying."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from seedrun.model.manifest import Manifest
from seedrun.store.disk import replacing
from seedrun.store.run_files import RunFiles
from seedrun.store.runs import MARKER, Store

_STAGES = {"pending": 0, "running": 1, "lost": 1}
_ENDED = 2


@dataclass
class Merged:
    added: int = 0
    # Copied earlier, while they were still going on or without their logs.
    updated: int = 0
    present: int = 0


def stores_in(folder: Path) -> Iterator[Store]:
    """The store that this folder is, or those below it."""
    for place, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != ".git")
        if MARKER in files:
            folders[:] = [name for name in folders if name != "runs"]
            yield Store.locate(Path(place))


class Merger:
    def __init__(self, target: Store) -> None:
        self.merged = Merged()
        self._target = target
        self._known = {run.id: run for run in target.load()}
        # Patches share their disk space in the source, and so they do here.
        self._copies: dict[tuple[int, int], Path] = {}

    def add(self, run: Manifest) -> None:
        known = self._known.get(run.id)
        if known and _progress(run) <= _progress(known):
            self.merged.present += 1
            return
        source = RunFiles.of(run)
        files = RunFiles.of(known) if known else self._target.place(run.name, source.directory.name)
        # Readers pass over a directory that has no manifest, so an interruption does no harm.
        self._copy_folder(source.directory, files.directory, but=source.manifest)
        self._copy_file(source.manifest, files.manifest)
        if not source.heartbeat.exists():
            files.heartbeat.unlink(missing_ok=True)
        self._known[run.id] = replace(run, directory=str(files.directory))
        self.merged.updated += bool(known)
        self.merged.added += not known

    def _copy_folder(self, source: Path, destination: Path, but: Path | None = None) -> None:
        # An earlier copy of the run may have had a link or a file in this place.
        if destination.is_symlink() or destination.is_file():
            destination.unlink()
        destination.mkdir(parents=True, exist_ok=True)
        for path in source.iterdir():
            # A run that is going on may delete a file at any moment.
            with contextlib.suppress(FileNotFoundError):
                mode = path.lstat().st_mode
                if stat.S_ISDIR(mode):
                    self._copy_folder(path, destination / path.name)
                elif path != but and (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
                    self._copy_file(path, destination / path.name)

    def _copy_file(self, source: Path, destination: Path) -> None:
        status = source.lstat()
        identity = status.st_dev, status.st_ino
        with replacing(destination) as temporary:
            try:
                os.link(self._copies[identity], temporary, follow_symlinks=False)
            except KeyError, OSError:
                if stat.S_ISREG(status.st_mode):
                    # Others must not read a private file while it is being copied.
                    temporary.touch(mode=0o600)
                shutil.copy2(source, temporary, follow_symlinks=False)
        if status.st_nlink > 1:
            self._copies.setdefault(identity, destination)


def _progress(run: Manifest) -> tuple[int, int]:
    """Greater for the later of two copies. Times do not tell, since downloads reset them."""
    logged = sum(log.stat().st_size for log in RunFiles.of(run).logs if log.exists())
    return _STAGES.get(run.status, _ENDED), logged
