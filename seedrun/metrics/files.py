"""Which `--metrics-file` files a run wrote, as against those left from earlier runs."""

import glob
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from seedrun.project import storable

_SAMPLE_BYTES = 1 << 16


class Written(NamedTuple):
    path: Path
    # As messages show it.
    name: str
    # The bytes before this were there already: the run appended to them.
    start: int = 0
    # False for a file that nobody named, whose rows are never averaged.
    is_named: bool = True


class _State(NamedTuple):
    size: int
    modified: int
    inode: int
    checksum: int


class Snapshot(NamedTuple):
    # For each pattern, a function that finds its files.
    finders: dict[str, Callable[[], Iterable[Path]]]
    cwd: Path
    before: dict[Path, _State]

    def written(self) -> tuple[list[Written], list[str]]:
        """What the run wrote, and a problem for each pattern under which it wrote nothing."""
        files: dict[Path, Written] = {}
        problems = []
        for pattern, find in self.finders.items():
            states = _states(find())
            fresh = [path for path, state in states.items() if state != self.before.get(path)]
            for path in fresh:
                name = path.relative_to(self.cwd) if path.is_relative_to(self.cwd) else path
                files[path] = Written(path, storable(str(name)), self._start(path, states[path]))
            if not states:
                problems.append(f"The run wrote no file that matches --metrics-file {pattern}.")
            elif not fresh:
                problems.append(
                    f"--metrics-file {pattern} is left over from before this run, which did not "
                    "write it, so it was not read."
                )
        return list(files.values()), problems

    def _start(self, path: Path, now: _State) -> int:
        old = self.before.get(path)
        try:
            grew = old and now.size > old.size and _checksum(path, old.size) == old.checksum
        except OSError:
            return 0
        return old.size if old and grew else 0


def snapshot(patterns: Sequence[str], cwd: Path) -> Snapshot:
    """Take this before the run starts."""
    before = _states(path for pattern in patterns for path in _matches(pattern, cwd))
    return Snapshot({pattern: partial(_matches, pattern, cwd) for pattern in patterns}, cwd, before)


def snapshot_of(find: Callable[[], Iterable[Path]], cwd: Path) -> Snapshot:
    """The same, of the files that a function finds."""
    return Snapshot({"": find}, cwd, _states(find()))


def _expand(path: Path) -> list[Path]:
    """A folder stands for the TensorBoard event files under it."""
    return sorted(path.rglob("*tfevents*")) if path.is_dir() else [path]


def _matches(pattern: str, cwd: Path) -> list[Path]:
    pattern = os.path.expanduser(pattern)
    # A name with brackets in it may be meant as it stands.
    exact = os.path.exists(cwd / pattern)
    names = [pattern] if exact else sorted(glob.glob(pattern, root_dir=cwd, recursive=True))
    return [path for name in names for path in _expand(cwd / name)]


def _states(paths: Iterable[Path]) -> dict[Path, _State]:
    states = {}
    for path in paths:
        try:
            if path.is_file():
                stat = path.stat()
                checksum = _checksum(path, stat.st_size)
                states[path] = _State(stat.st_size, stat.st_mtime_ns, stat.st_ino, checksum)
        except OSError:
            continue
    return states


def _checksum(path: Path, size: int) -> int:
    """Of both ends of the first `size` bytes."""
    length = min(size, _SAMPLE_BYTES)
    with path.open("rb") as file:
        head = file.read(length)
        file.seek(size - length)
        return zlib.crc32(head + file.read(length))
