"""Recording the files that the run reads and writes.

An audit hook would see the same calls, but slows everything else that Python audits.
"""

from __future__ import annotations

import builtins
import io
import os
import stat
import sys

from . import imports, origins, places, run
from .patching import Call, attempt, disguised, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# About 200,000 files. Past it, a run over a huge data set pays nothing more for being watched.
MOST_RECEIPT_BYTES = 40 << 20
MOST_MISSED = 200
# Through these, `exists`, `isfile` and `Path.exists` come to `os.stat`.
_PLUMBING = ("genericpath", "pathlib")

_seen: set[tuple[str, str]] = set()
# The same, and the files that were not there, as the script spelled them in its present folder.
_asked: set[object] = set()
_missed = 0
_counted: set[str] = set()
# The path of each spelling that was opened for writing, and that counts.
_written: dict[object, str] = {}
is_full = False


def install() -> None:
    imports.PATCHES.update(origins.PATCHES)
    watch(builtins, "open", after=_opened, not_found=_not_opened)
    io.open = builtins.open
    watch(io, "open_code", after=lambda call: imports.record_code(call.get(0, "path")))
    watch(os, "open", after=_opened_descriptor)
    _watch_stat()
    for name in ("chdir", "fchdir"):
        watch(os, name, after=_changed_folder)
    watch(os, "listdir", after=_listed)
    watch(os, "scandir", after=_listed)
    watch(os, "mkdir", after=_made_folder)
    watch(os, "rename", after=renamed)
    watch(os, "replace", after=renamed)


def _changed_folder(call: Call) -> None:
    _asked.clear()
    _written.clear()


def note(file: Any, mode: str) -> None:
    """Record a use of a path, given a mode as `open` takes it. Anything else is ignored."""
    if is_full or not isinstance(file, (str, bytes, os.PathLike)):
        return
    spelling = os.fspath(file), mode
    if spelling in _written:
        origins.writing(_written[spelling])
    if spelling in _asked or spelling in _written:
        return
    path = os.path.abspath(os.fsdecode(file))
    if (path, mode) in _seen or places.is_library(path):
        if path in _counted and mode.strip("rbtU"):
            _written[spelling] = path
            origins.writing(path)
        else:
            _asked.add(spelling)
        return
    from . import noise, snapshots

    caller = next(places.callers(), None)
    is_copied = "r" in mode and caller and places.module_of(caller) == "shutil"
    if is_copied and any(map(snapshots.is_taken_by, places.callers())):
        return
    direct = bool(caller and places.is_own_frame(caller))
    if "r" in mode and path.endswith(".py"):
        # Read to be executed, as a config often is, unless it is wanted for a traceback.
        if caller and (direct or places.module_of(caller).startswith("pathlib")):
            imports.record_code(path)
        return
    _seen.add((path, mode))
    # Once a file counts, a library's write to it does too.
    if path not in _counted and noise.is_noise(path, direct):
        return
    _counted.add(path)
    if "r" in mode and (found := signature(path)):
        write("read", path, *found)
        origins.read(path, found[0], places.module_of(caller) if caller else "")
    if mode.strip("rbtU"):
        _note_name(path)
        if "a" in mode:
            write("appending", path, *signature(path)[:1])
        write("write", path, "append" if "a" in mode else "replace", _origin())
        _written[spelling] = path
        origins.writing(path, until_exit=mode == "ra")


def signature(path: str) -> tuple[int, ...]:
    """What changes when a file does. Empty for anything but a regular file."""
    try:
        found = os.stat(path)
    except OSError:
        return ()
    numbers = found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
    return numbers if stat.S_ISREG(found.st_mode) else ()


def write(*fields: object) -> None:
    global is_full
    if run.write(*fields) > MOST_RECEIPT_BYTES:
        is_full = True
        run.write("full")


def _origin() -> str:
    """Whether the file is one of `tempfile`'s, which is no output unless it is renamed."""
    is_temporary = any(places.module_of(frame) == "tempfile" for frame in places.callers())
    return "temporary" if is_temporary else ""


def _opened(call: Call) -> None:
    # An opener chooses the real path itself, and `os.open` then reports it.
    if not call.kwargs.get("opener"):
        file, mode = call.get(0, "file"), call.get(1, "mode", "r")
        note(file, mode)
        is_named = mode.strip("rbtU") and not isinstance(file, int)
        if is_named and (path := _written.get((os.fspath(file), mode))):
            origins.watch_closing(path, call.result)


def _not_opened(call: Call) -> None:
    if "r" in call.get(1, "mode", "r") and not call.kwargs.get("opener"):
        _note_missed(call.get(0, "file"), direct=False)


def _watch_stat() -> None:
    """As `watch`, at a fraction of its cost, since a data set may ask for each of its files."""
    original = os.stat

    def wrapper(path: Any, **options: Any) -> Any:
        try:
            return original(path, **options)
        except BaseException as error:
            is_new = _missed < MOST_MISSED and not (type(path) is str and path in _asked)
            if is_new and run.active and type(error) is FileNotFoundError:
                attempt(_not_there, path, options)
            error.__traceback__ = None
            raise

    os.stat = disguised(original, wrapper)
    # Where pickle will find it: the C module still holds the original.
    os.stat.__module__ = "os"


def _not_there(path: Any, options: dict[str, Any]) -> None:
    """Only what the project's own code asks for, since libraries try all kinds of names."""
    # Above this function, `attempt` and the wrapper.
    frame = sys._getframe(3)
    while frame.f_back and places.module_of(frame).startswith(_PLUMBING):
        frame = frame.f_back
    if places.is_own_frame(frame) and options.get("dir_fd") is None:
        _note_missed(path, direct=True)


def _note_missed(file: Any, direct: bool) -> None:
    """A run that does without a file is not like one that finds it."""
    global _missed
    if _missed >= MOST_MISSED or os.fspath(file) in _asked:
        return
    _asked.add(os.fspath(file))
    path = os.path.abspath(os.fsdecode(file))
    if places.is_library(path) or not run.is_new("missed", path):
        return
    from . import noise

    if not noise.is_noise(path, direct):
        _missed += 1
        write("missed", path)
        origins.looked_for(path)


def _opened_descriptor(call: Call) -> None:
    flags = call.get(1, "flags")
    if call.kwargs.get("dir_fd") is None and stat.S_ISREG(os.fstat(call.result).st_mode):
        note(call.get(0, "path"), _mode_of(flags))


def _mode_of(flags: int) -> str:
    if not flags & (os.O_WRONLY | os.O_RDWR):
        return "r"
    if flags & os.O_APPEND:
        return "a"
    return "w" if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC) else "r+"


def _listed(call: Call) -> None:
    from . import listings

    listings.note(call.get(0, "path"))


def _made_folder(call: Call) -> None:
    if not is_full and call.kwargs.get("dir_fd") is None:
        path = os.path.abspath(os.fsdecode(call.get(0, "path")))
        _note_name(path)
        write("folder", path)


def _note_name(path: str) -> None:
    if names := sys.modules.get(f"{__package__}.drawn_names"):
        names.note_path(path)


def renamed(call: Call) -> None:
    if is_full or "src_dir_fd" in call.kwargs or "dst_dir_fd" in call.kwargs:
        return
    source, target = (
        os.path.abspath(os.fsdecode(path)) for path in (call.get(0, "src"), call.get(1, "dst"))
    )
    if not places.is_library(target):
        is_folder = os.path.isdir(target)
        write("moved", source, target if is_folder else "")
        if not is_folder:
            note(target, "w")
            origins.moved(source, target)
