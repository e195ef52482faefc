"""Recording what the script's listings of folders showed. `capture.listings` judges them."""

from __future__ import annotations

import io
import os
import posix

from . import files, noise, places, run, snapshots
from .patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

# These list folders to find modules, plug-ins or their own records.
_HOUSEKEEPERS = (
    *("importlib", "_frozen_importlib", "importlib_metadata", "pkg_resources", "pkgutil"),
    *("setuptools", "_pytest", "matplotlib", "git", "wandb", "mlflow", "comet_ml", "clearml"),
    *("neptune", "aim", "sacred", "dvc", "dvclive", "tensorboard", "tempfile"),
)
# A data set that globs for each of its items counts as listing the whole folder.
MOST_PATTERNS = 8

_patterns: dict[str, set[str]] = {}


def note(path: Any) -> None:
    if files.is_full or isinstance(path, int):
        return
    folder = os.path.abspath(os.fsdecode(path or "."))
    state = "listed", folder, os.stat(folder).st_mtime_ns
    if (*state, "*") in run.known or places.is_library(folder + os.sep):
        return
    direct = True
    for frame in places.callers():
        if places.is_own_frame(frame):
            break
        if snapshots.is_taken_by(frame):
            return
        if places.module_of(frame).partition(".")[0] in _HOUSEKEEPERS:
            return
        direct &= not places.is_installed(frame.f_code.co_filename)
    known = _patterns.setdefault(folder, set())
    patterns = ["*"] if len(known) > MOST_PATTERNS else _patterns_for(folder)
    known.update(patterns)
    is_new = run.is_new(*state, *patterns)
    if is_new and not noise.is_noise(folder + os.sep, direct):
        names = entries_of(folder)
        for pattern in patterns:
            files.write("listed", folder, pattern, *names)


def entries_of(folder: str) -> list[str]:
    """Their names, with a slash after each folder's."""
    with posix.scandir(folder) as entries:
        return [entry.name + os.sep if _is_folder(entry) else entry.name for entry in entries]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # `is_dir` raises for a link that cannot be followed.
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def patch_glob(glob: Any) -> None:
    # `glob.glob` calls this.
    watch(glob, "iglob", after=lambda c: _follow(c, c.kwargs.get("root_dir"), c.get(0, "pathname")))
    _rebind(glob)


def patch_pathlib(pathlib: Any) -> None:
    _rebind(pathlib)
    watch(pathlib.Path, "glob", after=lambda c: _follow(c, c.args[0], c.get(1, "pattern")))
    watch(pathlib.Path, "rglob", after=lambda c: _follow(c, c.args[0], "**", c.get(1, "pattern")))


def _rebind(module: Any) -> None:
    """Loaded before the hook, as by an editable install, its classes hold unwatched functions."""
    watched = [io.open, os.open, os.stat, os.listdir, os.scandir, os.mkdir, os.rename, os.replace]
    for owner in (member for member in vars(module).values() if isinstance(member, type)):
        for function in watched:
            if getattr(owner, function.__name__, None) == function:
                setattr(owner, function.__name__, function)


def _follow(call: Call, *parts: Any) -> None:
    pattern = os.path.abspath(os.path.join(*(os.fsdecode(part or ".") for part in parts)))
    call.result = _globbing(pattern, call.result)


def _globbing(pattern: str, matches: Iterator[Any]) -> Iterator[Any]:
    """Globs are lazy. This is on the stack, with its pattern, whenever one lists a folder."""
    yield from matches


def _patterns_for(folder: str) -> list[str]:
    """What the caller looks for among the folder's entries. A final slash asks for folders."""
    frames = (frame for frame in places.stack() if frame.f_code is _globbing.__code__)
    parts: list[str] = next((frame.f_locals["pattern"].split(os.sep) for frame in frames), [])
    depth = len(folder.rstrip(os.sep).split(os.sep))
    if "**" in parts[: depth + 1]:
        return ["*/", parts[-1].replace("**", "*")]
    if depth >= len(parts):
        return ["*"]
    return [parts[depth] + os.sep if depth + 1 < len(parts) else parts[depth]]
