"""Keeping a run of `verify` inside its scratch folder."""

from __future__ import annotations

import os
import sys
from functools import partial

from . import imports, noise, places, run
from .openers import OPENERS
from .patching import Call, attempt, watch
from .streams import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = "SEEDRUN_HOOK_SCRATCH"
# The user's project, of which the run's own is a likeness.
HOME = "SEEDRUN_HOOK_HOME"
# Not empty under `--overwrite`.
OVERWRITE = "SEEDRUN_HOOK_OVERWRITE"

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
_SQL_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "CREATE", "DROP", "ALTER")
_folder = _home = ""
_own: tuple[str, ...] = ()


def install() -> None:
    global _folder, _home, _own
    _folder, _home = os.environ[FOLDER], os.environ[HOME]
    _redirect_imports()
    if os.environ.get(OVERWRITE):
        return
    folders = _folder, os.path.dirname(run.receipts), os.path.dirname(os.environ[run.NAMES])
    _own = tuple(os.path.realpath(folder) + os.sep for folder in folders)
    # Unlike a patched `open`, it also sees the calls that C code makes through Python.
    sys.addaudithook(_audit)
    imports.observers.append(_importing)
    for name in list(sys.modules):
        _guard_library(name)


def _redirect_imports() -> None:
    """Editable installs lead to the user's project, by a path or by setuptools' table."""
    sys.path[:] = map(_redirected, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            table = getattr(module, "MAPPING", {})
            table.update({package: _redirected(path) for package, path in table.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_redirected, paths)


def _redirected(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    is_installed = places.is_library(real) or real.startswith((places.SEEDRUN, _folder + os.sep))
    if is_installed or not (os.path.isabs(path) and real.startswith(_home + os.sep)):
        return path
    return os.path.normpath(run.root + real[len(_home) :])


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        # A folder is opened like this for a temporary file with no name.
        if arguments[2] & _WRITING and not _is_folder(path := _target(arguments[0])):
            _check(path)
    elif event == "os.truncate":
        _check(_target(arguments[0]))
    elif event == "os.remove":
        _check(_entry(*arguments))
    elif event == "os.rename":
        _check(_entry(arguments[0], arguments[2]))
        _check(_entry(arguments[1], arguments[3]))
    elif event == "os.mkdir":
        path = _entry(arguments[0], arguments[2])
        if not os.path.lexists(path):
            _check(path)
    elif event == "shutil.rmtree":
        _check(_entry(*arguments))


def _is_folder(path: str) -> bool:
    return os.path.lexists(path) and os.path.isdir(path)


def _target(file: Any) -> str:
    """Where a write lands. Empty for a descriptor or a file object."""
    if not isinstance(file, (str, bytes, os.PathLike)) or file == run.receipts:
        return ""
    path = os.fsdecode(file)
    # These lead to whatever the process was given to write to.
    is_stream = path.startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return "" if is_stream or "\0" in path else os.path.realpath(path)


def _entry(file: Any, descriptor: int | None = None) -> str:
    """As `_target`, for calls that act on a link itself."""
    path = os.fsdecode(file).rstrip(os.sep)
    if descriptor is not None and descriptor >= 0:
        path = os.path.join(f"/proc/self/fd/{descriptor}", path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _is_users(path: str) -> bool:
    """Whether a file outside the scratch folder was there before the run. New ones are noted."""
    if not path or (path + os.sep).startswith(_own):
        return False
    above = path
    while above != os.sep:
        if os.path.lexists(_mark(above)):
            return False
        above = os.path.dirname(above)
    if not os.path.lexists(path):
        run.append(_mark(path))
        return False
    if not (os.path.isfile(path) or os.path.isdir(path)):
        return False
    caller = next(places.callers(), None)
    is_direct = path.startswith(_home + os.sep) or bool(caller and places.is_own_frame(caller))
    # Libraries keep their own caches and locks up to date.
    if is_direct:
        return "/__pycache__/" not in path and not path.endswith(".lock")
    return not (places.is_library(path) or noise.is_noise(path, False))


def _mark(path: str) -> str:
    """On disk, so that each process of the run knows what the others made."""
    return f"{_folder}/made/{sha256(os.fsencode(path)).hexdigest()}"


def _refuse(path: str) -> str:
    message = (
        f"The run was stopped before it changed {path}, which lies outside verify's scratch"
        " folder; add --overwrite to let it."
    )
    run.write("refusal", message)
    return message


def _check(path: str) -> None:
    if _is_users(path):
        message = _refuse(path)
        # A pool would wait for ever for a worker that has exited.
        raise PermissionError(message) if run.is_worker else SystemExit(2)


def _importing(name: str, is_start: bool) -> None:
    if not is_start:
        attempt(_guard_library, name)


def _guard_library(name: str) -> None:
    """Its native code opens files out of the audit hook's sight."""
    module = sys.modules.get(name)
    if name == "sqlite3.dbapi2":
        watch(module, "connect", after=_connected)
    for library, functions, position, keyword, use, *_ in OPENERS:
        if library == name and use in ("w", "mode", "rename"):
            for function in functions.split():
                kind, _dot, member = function.rpartition(".")
                owner = getattr(module, kind, None) if kind else module
                watch(owner, member, before=partial(_opening, position, keyword, use))


def _opening(position: int, keyword: str, use: str, call: Call) -> None:
    if use != "mode" or set(str(call.get(position + 1, "mode", "r"))) & set("wa+"):
        path = _target(call.get(position, keyword))
        if _is_users(path):
            _refuse(path)
            # `watch` would swallow an ordinary error, and let the call go ahead.
            raise SystemExit(2)


def _connected(call: Call) -> None:
    """A database is opened in the same way to read and to write, so only a write is stopped."""
    name = os.fsdecode(call.get(0, "database"))
    path = _target(name[5:].partition("?")[0] if name.startswith("file:") else name)
    if not os.path.isfile(path):
        return
    if not os.path.getsize(path) and not path.startswith(_own):
        # The connection has just made it.
        run.append(_mark(path))
    elif _is_users(path):
        call.result.execute("PRAGMA query_only = ON")
        call.result.set_trace_callback(partial(_traced, path))


def _traced(path: str, statement: str) -> None:
    if statement.lstrip().upper().startswith(_SQL_WRITES):
        _refuse(path)
