"""The user's project as it is now, less what the runs made, in the scratch folder."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from seedrun.capture.file_kinds import ENVIRONMENT_MARKS, is_written_by_hand
from seedrun.capture.git import GitError, Repository
from seedrun.capture.signatures import TooManyFiles, scan
from seedrun.errors import SeedrunError
from seedrun.execution.rebuild.origins import Origins
from seedrun.execution.rebuild.site import Site

# Where the hook guards the links, copies are only for the writers that it cannot see.
MOST_COPIED_BYTES = 64 << 20
MOST_UNWATCHED_BYTES = 2 << 30
# Past either, a folder with no code or output is linked as a whole.
MOST_FILES_IN_FOLDER = 2000
MOST_FILES = 20_000


class Mirror:
    def __init__(self, site: Site, origins: Origins, store: Path) -> None:
        self._site, self._origins, self._store = site, origins, str(store)
        home = site.home
        self._left_out = origins.remade - origins.downloads
        self._needed = _above(map(home.path_of, origins.used - self._left_out))
        self._opened = _above(map(home.path_of, origins.remade | origins.updated | origins.code))
        self._opened |= _above([f"{home.root}/."])
        # Each with its size.
        self._optional: list[tuple[int, str]] = []
        self._seen: set[str] = set()
        self._is_guarded = False

    def build(self, beside: Iterable[str], *, is_guarded: bool, may_link: bool) -> None:
        """`beside` lies outside the project. `is_guarded` says that the hook sees the writes."""
        self._is_guarded = is_guarded
        root = str(self._site.home.root)
        for path in (root, *sorted(beside)):
            if not Path(root).is_relative_to(path) or path == root:
                self._add(path, ())
        room = MOST_COPIED_BYTES if is_guarded else MOST_UNWATCHED_BYTES
        for size, path in sorted(self._optional):
            room -= size
            if room < 0 and not (may_link or self._is_data(path)):
                raise SeedrunError(
                    f"What this program writes cannot be watched, and {path} is too large to copy;"
                    " record it with --data, or add --overwrite to use it through a link."
                )
            self._place(path, as_link=room < 0)
        if is_guarded:
            self._link_surroundings()
        with contextlib.suppress(GitError, OSError):
            self._borrow_repository()

    def _add(self, path: str, above: tuple[str, ...]) -> bool:
        """Whether it gets a likeness."""
        name, origins = self._site.home.name_of(path), self._origins
        if path in self._seen:
            return True
        self._seen.add(path)
        if os.path.isdir(path):
            return self._add_folder(path, name, above)
        if name in self._left_out or not os.path.isfile(path):
            return False
        status, is_source = os.stat(path), is_written_by_hand(path)
        is_known = name in origins.used or name in origins.downloads
        if not (is_known or is_source) and origins.is_from_a_run(status.st_mtime):
            return False
        # Through a link, a script would find its way back to the user's folder.
        if name in origins.updated or name in origins.code or path.endswith(".py"):
            self._place(path, as_link=False)
        elif self._is_guarded and name in origins.used and name not in origins.downloads:
            self._place(path, as_link=True)
        else:
            self._optional.append((status.st_size, path))
        return True

    def _add_folder(self, path: str, name: str, above: tuple[str, ...]) -> bool:
        real = os.path.realpath(path)
        is_output = name in self._left_out and path not in self._needed
        if is_output or real in above or Path(real).is_relative_to(self._site.scratch):
            return False
        entries = _entries(path)
        is_installed = path == self._store or name.endswith("node_modules")
        is_installed |= not set(entries).isdisjoint(ENVIRONMENT_MARKS) and name != "."
        if is_installed or (self._is_guarded and path not in self._opened and self._is_large(path)):
            self._place(path, as_link=True)
            return True
        entries = [entry for entry in entries if entry not in (".git", "__pycache__")]
        added = [self._add(os.path.join(path, entry), (*above, real)) for entry in entries]
        # A script may insist on making its own folder.
        if not any(added) and name in self._origins.made_folders:
            return False
        self._site.make_folder(self._site.twin(path))
        return True

    def _is_large(self, folder: str) -> bool:
        try:
            scan(folder, most=MOST_FILES_IN_FOLDER)
        except TooManyFiles, OSError:
            return True
        return len(self._seen) > MOST_FILES

    def _is_data(self, path: str) -> bool:
        """Whether the run read it, or read from its folder and wrote nothing there."""
        folder = os.path.dirname(path)
        is_read = self._site.home.name_of(path) in self._origins.used
        return is_read or (folder in self._needed and folder not in self._opened)

    def _place(self, path: str, *, as_link: bool) -> None:
        twin = self._site.twin(path)
        if os.path.lexists(twin):
            return
        self._site.make_folder(twin.parent)
        if as_link:
            twin.symlink_to(path)
        else:
            # The run could not have read it either.
            with contextlib.suppress(PermissionError, FileNotFoundError):
                shutil.copy2(path, twin)

    def _link_surroundings(self) -> None:
        """So that `../data` is found, however the script spells it."""
        site, root = self._site, self._site.home.root
        for folder in sorted(self._opened):
            is_made = folder in self._origins.made_folders or folder in self._left_out
            if is_made or Path(folder).is_relative_to(root) or not site.holds(site.twin(folder)):
                continue
            for path in (os.path.join(folder, entry) for entry in _entries(folder)):
                if path in self._opened:
                    site.make_folder(site.twin(path))
                elif path not in self._left_out and path not in self._seen:
                    self._place(path, as_link=True)

    def _borrow_repository(self) -> None:
        """Git answers here as it does in the project, and cannot write to the user's repository."""
        site = self._site
        if not (site.home.root / ".git").exists():
            return
        home, twin = Repository(site.home.root), Repository(site.root)
        clone = site.scratch / "clone"
        home.ask("clone", "--shared", "--no-checkout", "--quiet", "--", ".", str(clone))
        (clone / ".git").rename(site.root / ".git")
        twin.ask("update-index", "-z", "--index-info", given=_bytes(home, "ls-files", "--stage"))
        # Otherwise git would read every file again, and take each link for an edit.
        clean = set(_bytes(home, "ls-files").split(b"\0"))
        clean -= {b"", *_bytes(home, "ls-files", "--modified").split(b"\0")}
        given = b"".join(name + b"\0" for name in clean)
        twin.ask("update-index", "--assume-unchanged", "-z", "--stdin", given=given)


def _bytes(repository: Repository, *words: str) -> bytes:
    return os.fsencode(repository.ask(*words, "-z"))


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := os.path.dirname(path)) not in folders:
            folders.add(path)
    return folders
