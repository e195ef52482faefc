"""What a library can do as it loads that forked runs would share, or would not repeat."""

from __future__ import annotations

import contextlib
import os
import posix
import sys
import threading
import time
from importlib.machinery import PathFinder

from .. import places
from ..run import read_bytes

# jemalloc, which pyarrow uses, expects to lose this thread in a fork.
_IDLE_THREADS = ("jemalloc_bg_thd",)
_STATELESS_FILES = ("/dev/null", "/dev/urandom", "/dev/random")
_GPU_FILES = ("/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/dxg", "/dev/accel")


def left_behind(own_descriptors: set[int]) -> str | None:
    """What a library holds that a fork would lose or share, as words that follow its name."""
    held = [t for n, t in descriptors().items() if n not in own_descriptors]
    held = [target for target in held if target not in _STATELESS_FILES]
    if any(target.startswith(_GPU_FILES) for target in held):
        return "starts the GPU"
    if _has_children():
        return "starts a process"
    if _shares_memory():
        return "makes shared memory"
    if held:
        return f"opens {places.relative(held[0]) if held[0][0] == '/' else 'a pipe or socket'}"
    return "starts a thread" if _has_threads() else None


def shadowing(names: set[str]) -> str | None:
    """A file of the project's that a cold run would import in place of one of these modules."""
    for folder in sys.path:
        if places.is_library(os.path.join(os.path.abspath(folder), "")):
            continue
        with contextlib.suppress(OSError):
            for name in names & {entry.partition(".")[0] for entry in os.listdir(folder or ".")}:
                PathFinder.invalidate_caches()
                spec = None if _is_built_in(name) else PathFinder.find_spec(name)
                if spec and spec.origin and not places.is_library(spec.origin):
                    return places.relative(spec.origin)
    return None


def descriptors() -> dict[int, str]:
    found = {}
    for number in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            found[int(number)] = os.readlink(f"/proc/self/fd/{number}")
    return found


def _is_built_in(name: str) -> bool:
    return name in sys.builtin_module_names or sys.modules["_imp"].is_frozen(name)


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _shares_memory() -> bool:
    return b" rw-s " in read_bytes("/proc/self/maps")


def _has_threads() -> bool:
    if threading.active_count() > 1:
        return True
    if not _native_threads():
        return False
    # Pools that are made for forks, as that of OpenBLAS is, shut down before each one.
    if not (pid := posix.fork()):
        posix._exit(0)
    os.waitpid(pid, 0)
    # A thread that has been joined stays listed for a moment.
    deadline = time.monotonic() + 0.5
    while _native_threads() and time.monotonic() < deadline:
        time.sleep(0.002)
    return bool(_native_threads())


def _native_threads() -> list[str]:
    names = []
    for task in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with contextlib.suppress(OSError):
            names.append(os.fsdecode(read_bytes(f"/proc/self/task/{task}/comm")).strip())
    return [name for name in names if name not in _IDLE_THREADS]
