"""The folder that a user works in, to which recorded paths are relative."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Project:
    # The top of the git checkout, else the current directory.
    root: Path
    cwd: Path

    @classmethod
    def here(cls) -> Project:
        cwd = Path.cwd()
        ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
        for folder in (cwd, *cwd.parents):
            if folder != cwd and str(folder) in ceilings:
                break
            if os.path.exists(folder / ".git"):
                return cls(folder, cwd)
        return cls(cwd, cwd)

    def absolute(self, path: str) -> str:
        """A path as the user typed it, made absolute."""
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))

    def name_of(self, path: str) -> str:
        """An absolute path as manifests hold it, the same in every checkout."""
        return "." if path == str(self.root) else storable(path.removeprefix(f"{self.root}/"))

    def names_of(self, files: Iterable[str]) -> list[str]:
        """`name_of` for very many files."""
        prefix = f"{self.root}/"
        names = [file.removeprefix(prefix) for file in files]
        return names if "".join(names).isascii() else list(map(storable, names))

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))


def storable(text: str) -> str:
    """Arguments and file names need not be UTF-8, but JSON must be."""
    return text if text.isascii() else os.fsencode(text).decode(errors="backslashreplace")
