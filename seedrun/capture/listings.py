"""What a run's listings of folders showed, as inputs.

A listing's value is four digests of ever fewer names: all that it showed; those that are neither
outputs nor clutter; those of them that are of a kind which the run read; and those that it read.
Two values differ only where all four do. So a new file that no run reads splits nothing, and
neither do seeds that each read a sample of one folder.
"""

import contextlib
import hashlib
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import filterfalse
from operator import eq
from pathlib import Path

from seedrun.capture.file_kinds import is_code, is_document, without_numbers
from seedrun.capture.secrets import is_secret_file
from seedrun.model.inputs import LISTING, files_read, is_listing, split_key
from seedrun.project import Project, storable
lazy from seedrun.child._seedrun.listings import entries_of

# In place of the last digest, for a place of work from which nothing was read.
UNUSED = "unused"

_CLUTTER_STARTS = (".", "#", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_CLUTTER_ENDS = ("~", ".bak", ".orig", ".tmp", ".lock")
_RESULTS = re.compile(
    r"(?i)result|output|checkpoint|ckpt"
    r"|(?<![a-z])(out|log|run|exp|experiment|model|metric|report|plot|fig|figure)s?(?![a-z])"
)


@dataclass(frozen=True)
class Listing:
    """All names are as manifests hold them. That of an entry which is a folder ends in a slash."""

    folder: str
    pattern: str

    @classmethod
    def of_key(cls, key: str) -> Listing:
        return cls(*_split(split_key(key)[1]))

    @property
    def key(self) -> str:
        return f"{LISTING}:{os.path.join(self.folder, self.pattern)}"

    def matching(self, entries: Iterable[str]) -> set[str]:
        if self.pattern == "*":
            return set(entries)
        if self.pattern.endswith("/"):
            return {entry for entry in entries if fnmatchcase(entry, self.pattern)}
        return {entry for entry in entries if fnmatchcase(entry.removesuffix("/"), self.pattern)}

    def name_of(self, entry: str) -> str:
        return entry if self.folder == "." else os.path.join(self.folder, entry)


@dataclass(frozen=True)
class Entries:
    shown: set[str]
    kept: set[str]
    alike: set[str]
    # None for a place of work from which nothing was read.
    used: set[str] | None

    @property
    def digests(self) -> list[str]:
        last = UNUSED if self.used is None else _digest(self.used)
        return [*map(_digest, (self.shown, self.kept, self.alike)), last]

    def is_as(self, recorded: list[str]) -> bool:
        """Whether the folder offers what it did then, whatever was read of it."""
        return any(map(eq, recorded[:-1], self.digests, strict=False))


class Listings:
    """Judges listings by the files that a run read, and those that it and earlier ones wrote."""

    def __init__(
        self,
        project: Project,
        listings: Iterable[Listing],
        reads: Collection[str],
        written: Collection[str],
    ) -> None:
        self._project = project
        self._folders = {listing.folder for listing in listings}
        # With numbers masked, which also covers the outputs of seeds that are still running.
        self._written = _by_folder(map(without_numbers, written))
        self._written_kinds = set(map(_kind, written))
        # Where other experiments leave their results too.
        self._results = tuple(
            f"{folder}/"
            for folder in self._folders
            if without_numbers(folder) in self._written
            and _RESULTS.search(os.path.basename(folder))
        )
        self._read = _by_folder(reads)
        self._used = _by_folder(filterfalse(self._is_output, reads))
        self._read_kinds = set(map(_kind, reads))

    @classmethod
    def recorded(
        cls, project: Project, inputs: Mapping[str, str], written: Collection[str]
    ) -> Listings:
        reads = [name for name in files_read(inputs) if not name.endswith("/")]
        return cls(project, map(Listing.of_key, filter(is_listing, inputs)), reads, written)

    def inputs(self, shown: Mapping[Listing, set[str]], began_ns: int) -> dict[str, str]:
        """Of a run that began at that time and has ended."""
        inputs = {}
        # Deepest first, since a folder is in use if what it holds is.
        for listing in sorted(shown, key=lambda listing: -len(listing.name_of(""))):
            # One that is gone again was a temporary folder.
            with contextlib.suppress(OSError):
                changed_ns = os.stat(self._project.path_of(listing.folder)).st_mtime_ns
                entries = self._judge(listing, shown[listing], is_busy=changed_ns >= began_ns)
                inputs[listing.key] = " ".join(entries.digests)
                if entries.used:
                    _add(self._used, listing.name_of(""))
        return inputs

    def present_value(self, key: str, recorded: str) -> str:
        """What a run would record now. In doubt it is no change, since the run itself will tell."""
        listing, then = Listing.of_key(key), recorded.split()
        names = self._entries_now(listing)
        if UNUSED in then or _digest(listing.matching(names)) == then[0]:
            return recorded
        now = self._judge(listing, names)
        if now.used is None or now.is_as(then):
            return recorded
        took_all = then[-2] == then[-1]
        # In a place of work, a script that lists everything is likely to pick by name.
        takes_all = took_all and (listing.pattern != "*" or not self._is_workplace(listing.folder))
        shapes = set(map(without_numbers, now.used))
        wanted = {
            entry
            for entry in now.alike - now.used
            if (takes_all or without_numbers(entry) in shapes)
            and self._has_data(listing.name_of(entry))
        }
        digests = replace(now, used=now.used | wanted).digests
        return recorded if digests[-1] == then[-1] else " ".join(digests)

    def needed(self, key: str, recorded: str) -> set[str]:
        """What a repeat must find, read or not, to see the same. Nothing if it is not all here."""
        listing = Listing.of_key(key)
        now = self._judge(listing, self._entries_now(listing))
        is_intact = UNUSED not in recorded and now.is_as(recorded.split())
        return set(map(listing.name_of, now.alike)) if is_intact else set()

    def _entries_now(self, listing: Listing) -> list[str]:
        try:
            return list(map(storable, entries_of(self._project.path_of(listing.folder))))
        except OSError:
            return []

    def _judge(self, listing: Listing, names: Iterable[str], is_busy: bool = False) -> Entries:
        """`is_busy` says that the folder changed during the run, perhaps by unseen writes."""
        # What the run read counts as shown, since it may have fetched it after the listing.
        shown = listing.matching(self._read[listing.folder].union(names))
        used = set(filterfalse(_is_cache, shown & self._used[listing.folder]))
        kinds = set(map(_kind, used)) or self._read_kinds
        unused = set(filterfalse(_is_clutter, shown - used))
        if without_numbers(listing.folder) in self._written or listing.name_of("").startswith(
            self._results
        ):
            unused = {entry for entry in unused if not self._is_output(listing.name_of(entry))}
        others = {entry for entry in unused if _kind(entry) not in kinds}
        alike = used | (unused - others)
        kept = alike | set(filterfalse(_is_about_project, others))
        alike = alike or kept
        if used or listing.pattern.endswith("/"):
            return Entries(shown, kept, alike, used)
        # With nothing seen to be read, the names themselves may be the data.
        is_idle = is_busy or self._is_workplace(listing.folder)
        return Entries(shown, kept, alike, None if is_idle else alike)

    def _is_output(self, name: str) -> bool:
        if name.startswith(self._results) and _kind(name) in self._written_kinds:
            return True
        folder, entry = _split(without_numbers(name))
        return entry in self._written.get(folder, ())

    def _is_workplace(self, folder: str) -> bool:
        """Whether files come and go there that have nothing to do with the run."""
        path, parent = self._project.path_of(folder), _split(folder)[0]
        places = self._project.cwd, Path.home(), Path(tempfile.gettempdir())
        return (
            any(place.is_relative_to(path) for place in places)
            or without_numbers(folder) in self._written
            or bool(_RESULTS.search(os.path.basename(folder)))
            or (parent in self._folders and self._is_workplace(parent))
        )

    def _has_data(self, name: str) -> bool:
        """Whether it is a file, or a folder with one of a kind that was read."""
        files = (file for _, _, files in os.walk(self._project.path_of(name)) for file in files)
        return not name.endswith("/") or any(_kind(file) in self._read_kinds for file in files)


def _is_cache(entry: str) -> bool:
    return "cache" in entry.lower()


def _is_clutter(entry: str) -> bool:
    return entry.startswith(_CLUTTER_STARTS) or entry.endswith(_CLUTTER_ENDS) or _is_cache(entry)


def _is_about_project(entry: str) -> bool:
    return is_document(entry) or is_code(entry) or is_secret_file(entry)


def _split(name: str) -> tuple[str, str]:
    """A name's folder, and its entry there."""
    cut = name.rfind("/", 0, -1)
    return (name[:cut] or "/", name[cut + 1 :]) if cut >= 0 else (".", name)


def _by_folder(names: Iterable[str]) -> defaultdict[str, set[str]]:
    """For each folder above any of these, the entries that lead to them."""
    folders = defaultdict[str, set[str]](set)
    for name in names:
        _add(folders, name)
    return folders


def _add(folders: defaultdict[str, set[str]], name: str) -> None:
    while name not in ("", "./", "/", "//"):
        folder, entry = _split(name)
        if entry in folders[folder]:
            return
        folders[folder].add(entry)
        name = f"{folder}/"


def _kind(name: str) -> str:
    """A file's suffix. Folders are one kind, and files with no suffix another."""
    if name.endswith("/"):
        return "/"
    _, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return without_numbers(suffix.lower()) if dot else ""


def _digest(names: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(sorted(names)).encode()).hexdigest()[:12]
