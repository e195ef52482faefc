"""What a program that no hook can enter does to the project's files, as seen from outside."""

import contextlib
import os
import struct
import sys
from collections.abc import Iterable
lazy import ctypes

from seedrun.capture.file_kinds import ENVIRONMENT_MARKS, is_code, is_document

MOST_FILES = 20_000
_SKIPPED = (".git", "node_modules", "__pycache__")
# From <sys/inotify.h>.
_ACCESS, _MODIFY = 1, 2
_EVENT = struct.Struct("iIII")


class Outside:
    """Made just before a run. `finish` must come before seedrun reads any file itself."""

    def __init__(self, root: str, store: str, suspects: Iterable[str]) -> None:
        self._root, self._store = root, store
        self.before = self._scan()
        self.written: list[str] = []
        # Those of the suspects that were read before anything was written to them.
        self.read: list[str] = []
        self._watched: dict[int, str] = {}
        self._descriptor = -1
        if sys.platform == "linux" and (paths := list(suspects)):
            libc = ctypes.CDLL(None)
            self._descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            for path in paths:
                mask = _ACCESS | _MODIFY
                self._watched[libc.inotify_add_watch(self._descriptor, os.fsencode(path), mask)] = (
                    path
                )

    def finish(self) -> None:
        if self._descriptor >= 0:
            first: dict[int, int] = {}
            with contextlib.suppress(BlockingIOError):
                while events := os.read(self._descriptor, 4096 * _EVENT.size):
                    for watch, mask, _, _ in _EVENT.iter_unpack(events):
                        first.setdefault(watch, mask)
            os.close(self._descriptor)
            self.read = [self._watched[watch] for watch in first if first[watch] == _ACCESS]
        if len(self.before) < MOST_FILES:
            now = self._scan()
            self.written = [path for path in now if now[path] != self.before.get(path)]

    def _scan(self) -> dict[str, tuple[int, int]]:
        """Without source and documents, which people edit, and programs, which compilers make."""
        found: dict[str, tuple[int, int]] = {}
        for folder, folders, names in os.walk(self._root):
            if folder == self._store or any(m in names or m in folders for m in ENVIRONMENT_MARKS):
                folders.clear()
                continue
            folders[:] = [name for name in folders if name not in _SKIPPED]
            for name in names:
                if len(found) == MOST_FILES:
                    return found
                if not (is_code(name) or is_document(name) or name.endswith((".o", ".class"))):
                    with contextlib.suppress(OSError):
                        status = os.stat(path := os.path.join(folder, name))
                        if not status.st_mode & 0o100:
                            found[path] = status.st_size, status.st_mtime_ns
        return found
