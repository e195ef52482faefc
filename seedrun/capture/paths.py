"""Files and folders as inputs: those declared, those the command names and those a run read."""

import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import msgspec

from seedrun.capture.checksums import Checksums, digest_of_listing, is_worth_caching
from seedrun.capture.file_kinds import kind_of
from seedrun.capture.secrets import is_secret_file
from seedrun.capture.signatures import (
    fingerprint,
    fingerprint_of_all,
    scan,
    signature_now,
    total_bytes,
)
from seedrun.model.captured import Data
from seedrun.model.observations import Signature
from seedrun.project import Project

# Past either, data that nobody declared is fingerprinted by size and time.
MOST_FOUND_BYTES = 1 << 30
MOST_FOUND_FILES = 20_000
# A named folder with more files is not even listed.
MOST_LISTED_FILES = 200_000
# More files read than this are summed up by folder in the manifest's `data`.
MOST_DATA_ENTRIES = 50

type Origin = Literal["declared", "command", "read"]


class Examined(msgspec.Struct, dict=True):
    """Some files, as they were at one moment."""

    files: dict[str, Signature]
    # One for each file, in order, unless they are too many. A folder's own comes last.
    inputs: dict[str, str]
    data: list[Data]
    # The key of a folder, whose checksum also tells when a file is added.
    whole: str | None = None

    @cached_property
    def key_of(self) -> dict[str, str]:
        keys = [key for key in self.inputs if key != self.whole]
        return dict(zip(self.files, keys, strict=True)) if len(keys) == len(self.files) else {}


class _Folder(msgspec.Struct):
    """What holds of a folder for as long as its files have this fingerprint."""

    fingerprint: str
    inputs: dict[str, str]
    entry: Data


class Paths:
    def __init__(self, project: Project, checksums: Checksums, store: str) -> None:
        self._project = project
        self._checksums = checksums
        self._store = store
        self._folders: dict[str, _Folder] = {}

    def scan(self, path: str, origin: Origin = "command") -> dict[str, Signature]:
        most = None if origin == "declared" else MOST_LISTED_FILES
        return scan(path, skip=self._store, most=most)

    def examine(self, path: str, kind: str | None, origin: Origin) -> Examined:
        """A file or folder. What is declared is hashed whatever its size."""
        files = self.scan(path, origin)
        if path in files:
            inputs, entry = self._describe(path, files, kind, origin)
        else:
            folder = self._folder(path, files, kind, origin)
            inputs, entry = folder.inputs, folder.entry
        key = next(reversed(inputs))
        data = [entry] if key.startswith("data:") else []
        return Examined(files, inputs, data, whole=None if path in files else key)

    def read(self, files: dict[str, Signature]) -> Examined:
        """Files that a run read, with the signature each had then."""
        keys = dict(zip(files, self._keys(files, None), strict=True))
        data = {path: files[path] for path in files if keys[path].startswith("data:")}
        huge = {path: data.pop(path) for path in list(data) if data[path][0] > MOST_FOUND_BYTES}
        bulk = data if _is_too_large(data) else {}
        keys |= zip(bulk, self._keys(bulk, "bulk"), strict=True)
        checksums = _fingerprints(huge | bulk)
        hashed = {path: files[path] for path in files if path not in checksums}
        checksums |= self._checksums.of_files(hashed, f"read in {self._project.root}")
        entries = []
        for path, members in _grouped(sorted(huge | data), str(self._project.root)).items():
            own = {member: files[member] for member in members}
            entries.append(self._entry(path, own, {m: checksums[m] for m in members}, "read"))
        inputs = {keys[path]: checksums[path] for path in files}
        return Examined(files, inputs, entries)

    def checksum_now(self, kind: str, path: str, recorded: str) -> str | None:
        """The file's present value, by the same method as the recorded one."""
        if not (signature := signature_now(path)):
            return None
        if kind == "bulk" or recorded.startswith("stat:"):
            return fingerprint(signature)
        return self._checksums.of_files({path: signature}, path)[path]

    def _folder(
        self, path: str, files: dict[str, Signature], kind: str | None, origin: Origin
    ) -> _Folder:
        """An unchanged folder costs little more than listing it."""
        subject = f"{path} as {origin} {kind} of {self._project.root}"
        cache, now = self._checksums.cache, fingerprint_of_all(files)
        folder = self._folders.get(subject) or cache.load(subject, _Folder)
        if not folder or folder.fingerprint != now:
            folder = _Folder(now, *self._describe(path, files, kind, origin))
            if _is_hashed(files, origin) and not self._checksums.knows(files):
                return folder
            if is_worth_caching(files):
                cache.save(subject, folder)
        self._folders[subject] = folder
        return folder

    def _describe(
        self, path: str, files: dict[str, Signature], kind: str | None, origin: Origin
    ) -> tuple[dict[str, str], Data]:
        is_hashed = _is_hashed(files, origin)
        checksums = self._checksums.of_files(files, path) if is_hashed else _fingerprints(files)
        entry, inputs = self._entry(path, files, checksums, origin), dict[str, str]()
        if is_hashed or path in files:
            inputs.update(zip(self._keys(files, kind), checksums.values(), strict=True))
        if path not in files:
            inputs[f"{kind or 'data'}:{entry.path}/"] = entry.checksum
        return inputs, entry

    def _keys(self, files: Mapping[str, Signature], kind: str | None) -> list[str]:
        """Without a `kind`, each file's name and size decide."""
        names = self._project.names_of(files)
        if kind:
            return [f"{kind}:{name}" for name in names]
        sizes = (signature[0] for signature in files.values())
        kinds = map(_kind_for_store, names, sizes, strict=True)
        return [f"{kind}:{name}" for kind, name in zip(kinds, names, strict=True)]

    def _entry(
        self, path: str, files: Mapping[str, Signature], checksums: dict[str, str], origin: Origin
    ) -> Data:
        checksum = checksums.get(path) or digest_of_listing(checksums, below=f"{path}/")
        if "stat:" in "".join(checksums.values()):
            checksum = checksum.replace("sha256:", "stat:")
        name, size = self._project.name_of(path), total_bytes(files)
        return Data(path=name, checksum=checksum, bytes=size, files=len(files), origin=origin)


def _kind_for_store(name: str, size: int) -> str:
    """What may be a secret counts as data, of which only the checksum is kept."""
    kind = kind_of(name, size)
    return "data" if kind == "config" and is_secret_file(name) else kind


def _is_hashed(files: Mapping[str, Signature], origin: Origin) -> bool:
    return origin == "declared" or not _is_too_large(files)


def _is_too_large(files: Mapping[str, Signature]) -> bool:
    return len(files) > MOST_FOUND_FILES or total_bytes(files) > MOST_FOUND_BYTES


def _fingerprints(files: Mapping[str, Signature]) -> dict[str, str]:
    return {path: fingerprint(signature) for path, signature in files.items()}


def _grouped(paths: list[str], root: str) -> dict[str, list[str]]:
    """Each file alone, or where there are many, the deepest folder that holds each cluster."""
    if len(paths) <= MOST_DATA_ENTRIES:
        return {path: [path] for path in paths}
    clusters = defaultdict(list)
    for path in paths:
        depth = 1 if path.startswith(f"{root}/") else 3
        folders = os.path.dirname(path).removeprefix(root).split("/")
        clusters[tuple(folders[: depth + 1])].append(path)
    return {os.path.commonpath(members): members for members in clusters.values()}
