"""A sweep's snapshot of the source, which both the hook and seedrun itself read.

Its folder holds:
  taken      the roots, each with its commit if it has one. Its time is that of the snapshot.
  index      the path of every frozen file
  files/     a copy of each that differed from its commit. Git has the others, and gives one when
             it is first found changed.
  released   the frozen files that a run has written since. From then on, the real one counts.
"""

from __future__ import annotations

import io
import os
import posix

# `1:FOLDER` where config files are served too, and `0:FOLDER` where only Python files are.
VARIABLE = "SEEDRUN_HOOK_SOURCE"
CONFIG_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini")
LARGEST_CONFIG_BYTES = 256 * 1024
# File systems stamp files with a coarse clock.
_SLACK_NS = 20_000_000


class FrozenSource:
    def __init__(self, setting: str) -> None:
        with_configs, _, self.folder = setting.partition(":")
        self.suffixes = (".py", *(CONFIG_SUFFIXES if with_configs == "1" else ()))
        self._taken = posix.stat(f"{self.folder}/taken").st_mtime_ns - _SLACK_NS
        fields = self._entries("taken")
        self.roots = dict(zip(fields[::2], fields[1::2]))
        self._index: set[str] | None = None
        self._listings: dict[str, set[str]] = {}

    @property
    def index(self) -> set[str]:
        if self._index is None:
            self._index = set(self._entries("index"))
        return self._index

    def has(self, path: str) -> bool:
        """Whether runs see the snapshot's version of this absolute path."""
        is_frozen = path.endswith(self.suffixes) and path in self.index
        return is_frozen and path not in self._entries("released")

    def has_changed(self, path: str) -> bool:
        """True also for a file or folder that is gone, or that may have changed."""
        try:
            return posix.stat(path).st_ctime_ns >= self._taken
        except OSError:
            return True

    def locate(self, path: str) -> str:
        """Where the content that runs should see at this absolute path is."""
        if not (path.endswith(self.suffixes) and self.has_changed(path) and self.has(path)):
            return path
        copy = f"{self.folder}/files{path}"
        if not (os.access(copy, os.F_OK) or self._take_from_git(path, copy)):
            # The run then records what it did read, and is not pooled with the others.
            return path
        is_data = not path.endswith(".py") and posix.stat(copy).st_size > LARGEST_CONFIG_BYTES
        return path if is_data else copy

    def release(self, path: str) -> None:
        if self.has(path):
            with io.FileIO(f"{self.folder}/released", "a") as file:
                file.write(os.fsencode(path) + b"\0")

    def is_below_a_root(self, path: str) -> bool:
        return any((path + os.sep).startswith(root + os.sep) for root in self.roots)

    def names_in(self, folder: str) -> set[str]:
        """The frozen files in a folder, and the folders in it that lead to any."""
        if not self._listings:
            for path in self.index:
                while path.endswith(self.suffixes) or path in self._listings:
                    path, _, name = path.rpartition(os.sep)
                    is_known = path in self._listings
                    self._listings.setdefault(path, set()).add(name)
                    if is_known or not path:
                        break
        return self._listings.get(folder, set())

    def _entries(self, name: str) -> list[str]:
        with io.FileIO(f"{self.folder}/{name}") as file:
            return os.fsdecode(file.readall()).split("\0")[:-1]

    def _take_from_git(self, path: str, copy: str) -> bool:
        root = max((root for root in self.roots if path.startswith(root + os.sep)), key=len)
        parts = os.path.dirname(copy).split(os.sep)
        for depth in range(self.folder.count(os.sep) + 2, len(parts) + 1):
            try:  # noqa: SIM105
                posix.mkdir(os.sep.join(parts[:depth]))
            except FileExistsError:
                pass
        temporary = f"{copy}.{os.urandom(6).hex()}"
        command = ["git", "-C", root, "cat-file", "--filters"]
        actions = [
            (os.POSIX_SPAWN_OPEN, 1, temporary, os.O_WRONLY | os.O_CREAT, 0o600),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        try:
            name = f"{self.roots[root]}:{path[len(root) + 1 :]}"
            pid = os.posix_spawnp("git", [*command, name], posix.environ, file_actions=actions)
            if os.waitpid(pid, 0)[1]:
                return False
            posix.rename(temporary, copy)
        except OSError:
            return False
        return True
