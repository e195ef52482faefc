"""Taking a sweep's snapshot of the source. `child._seedrun.frozen_source` has its layout."""

import contextlib
import os
import shutil
import socket
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

lazy import psutil

from seedrun.capture.file_kinds import ENVIRONMENT_MARKS, INSTALLED_OR_CACHED
from seedrun.capture.git import GitError, Repository
from seedrun.child._seedrun.frozen_source import CONFIG_SUFFIXES, LARGEST_CONFIG_BYTES

# Of the folders that git does not track, which may hold whole data sets.
MOST_ENTRIES = 20_000
MOST_ENTRIES_OF_A_FOLDER = 1_000
LARGEST_PYTHON_BYTES = 10 << 20
_SUFFIXES = (".py", *CONFIG_SUFFIXES)


def new_folder(parent: Path, *, outlives_seedrun: bool) -> Path:
    """Also remove the snapshots that a killed seedrun left on this machine."""
    here = f"{socket.gethostname()}-"
    for old in parent.glob(f"{here}*"):
        pid = old.name.removeprefix(here).partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(old, ignore_errors=True)
    owner = "queued-" if outlives_seedrun else f"{here}{os.getpid()}-"
    folder = parent / f"{owner}{os.urandom(4).hex()}"
    folder.mkdir(parents=True, mode=0o700)
    return folder


def take(
    folder: Path, places: Iterable[str], named: Iterable[str], written: Collection[str]
) -> None:
    """Freeze the source below `places`, and the `named` files. None that a run has `written`."""
    (folder / "taken").touch()
    # The clock of the file system, which stamps the user's edits too.
    time = (folder / "taken").stat().st_mtime_ns
    commits: dict[str, str] = {}
    in_git: list[str] = []
    to_copy = [path for path in named if path.endswith(_SUFFIXES)]
    for root in dict.fromkeys(map(_root_of, places)):
        commits[root], clean, others = _survey(root)
        in_git += clean
        to_copy += others
    commits |= {path: "" for path in map(os.path.dirname, to_copy) if not _is_below(path, commits)}
    copied = [path for path in dict.fromkeys(to_copy) if _copy(path, folder / "files")]
    _write(folder / "index", (path for path in (*in_git, *copied) if path not in written))
    _write(folder / "released", ())
    _write(folder / "taken", (field for pair in commits.items() for field in pair))
    os.utime(folder / "taken", ns=(time, time))


def _root_of(place: str) -> str:
    folders = (Path(place), *Path(place).parents)
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    for folder in folders:
        if str(folder) in ceilings:
            break
        if (folder / ".git").exists():
            return str(folder)
    return place


def _is_below(folder: str, roots: Iterable[str]) -> bool:
    return any(f"{folder}/".startswith(f"{root}/") for root in roots)


def _survey(root: str) -> tuple[str, list[str], list[str]]:
    """The commit, the files that are as it has them, and the files that must be copied."""
    with contextlib.suppress(GitError):
        if os.path.exists(f"{root}/.git"):
            commit, tracked, changed, untracked = Repository(Path(root)).source_files(_SUFFIXES)
            clean = [f"{root}/{name}" for name in tracked if name not in changed]
            others = [f"{root}/{name}" for name in changed if name.endswith(_SUFFIXES)]
            others += (f"{root}/{name}" for name in untracked if name.endswith(".py"))
            folders = [f"{root}/{name[:-1]}" for name in untracked if name.endswith("/")]
            return commit, clean, [*others, *_python_files(folders)]
    return "", [], list(_python_files([root], is_root=True))


def _python_files(folders: list[str], *, is_root: bool = False) -> Iterator[str]:
    """The nearest first, since that is where the source is."""
    left = MOST_ENTRIES
    for number, folder in enumerate(folders):
        name, is_top = os.path.basename(folder), is_root and not number
        if left <= 0 or (not is_top and (name in INSTALLED_OR_CACHED or name.startswith("."))):
            continue
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            entries = list(islice(listing, MOST_ENTRIES_OF_A_FOLDER))
            left -= len(entries) + 1
            if is_top or not any(entry.name in ENVIRONMENT_MARKS for entry in entries):
                folders += (each.path for each in entries if each.is_dir(follow_symlinks=False))
                yield from (entry.path for entry in entries if entry.name.endswith(".py"))


def _copy(path: str, files: Path) -> bool:
    largest = LARGEST_PYTHON_BYTES if path.endswith(".py") else LARGEST_CONFIG_BYTES
    if not (os.path.isfile(path) and os.access(path, os.R_OK)) or os.path.getsize(path) > largest:
        return False
    copy = files / path.lstrip("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, copy)
    return True


def _write(path: Path, entries: Iterable[str]) -> None:
    path.write_bytes(os.fsencode("".join(f"{entry}\0" for entry in entries)))
