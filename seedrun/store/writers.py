"""Which run last wrote each file of the project, and which paths are meant to be shared.

There is one small file for each path, so that runs on many machines need no lock.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from seedrun.model.files import Writer
from seedrun.store.disk import entries, write_atomically

# A file's size and time of modification.
type Stamp = tuple[int, int]


class Left(msgspec.Struct, kw_only=True):
    """A file as a run left it."""

    writer: Writer
    stamp: Stamp
    task: str | None
    is_finished: bool
    # The writer's inputs that are code.
    code: dict[str, str]
    # The file's checksum before the first of the runs that have rewritten it since, if it had one.
    first_value: str | None = None


def record_left(root: Path, name: str, left: Left) -> None:
    (root / "written").mkdir(exist_ok=True)
    write_atomically(root / "written" / _key(name), msgspec.json.encode(left))


def read_left(root: Path, names: Iterable[str]) -> dict[str, Left]:
    found = {}
    if known := set(entries(root / "written")):
        for name in names:
            if (key := _key(name)) in known:
                with contextlib.suppress(OSError, ValueError):
                    content = (root / "written" / key).read_bytes()
                    found[name] = msgspec.json.decode(content, type=Left)
    return found


def remember_shared(root: Path, names: Iterable[str]) -> None:
    for name in names:
        if not (path := root / "shared" / _key(name)).exists():
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, name.encode())


def read_shared(root: Path) -> list[str]:
    folder = root / "shared"
    return sorted((folder / key).read_text("utf-8", "replace") for key in entries(folder))


def stamp_of(path: str) -> Stamp | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns


def _key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:24]
