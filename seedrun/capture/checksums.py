"""SHA-256 of files and folders, cached so that unchanged content is read once."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from seedrun.capture.hashing import hash_files
from seedrun.capture.signatures import total_bytes
from seedrun.model.checksum import digest
from seedrun.model.observations import Signature
from seedrun.store.cache import Cache

# Less than this is read again faster than a cache is.
_WORTH_CACHING_BYTES = 256 << 10
_WORTH_CACHING_FILES = 20


def digest_of_listing(checksums: Mapping[str, str], below: str = "") -> str:
    """The checksum of what `sha256sum` would print for these files, sorted by name.

    It is run in the folder `below`, with which each name starts.
    """
    cut = len(below)
    lines = [f"{checksums[name].rpartition(':')[2]}  {name[cut:]}\n" for name in sorted(checksums)]
    return digest(os.fsencode("".join(lines)))


def is_worth_caching(files: Mapping[str, Signature]) -> bool:
    return len(files) > _WORTH_CACHING_FILES or total_bytes(files) > _WORTH_CACHING_BYTES


class _Columns(msgspec.Struct):
    # Joined by NUL. As bytes, since a path need not be UTF-8.
    paths: bytes
    signatures: list[Signature]
    checksums: list[str]


class Checksums:
    def __init__(self, cache: Path) -> None:
        self.cache = Cache(cache)
        # By path, each known checksum and the signature for which it holds.
        self._checksums: dict[str, str] = {}
        self._signatures: dict[str, Signature] = {}
        self._loaded: set[str] = set()

    def of_files(self, files: Mapping[str, Signature], scope: str) -> dict[str, str]:
        """Each file's checksum as of its signature, in order. They are cached under `scope`."""
        is_cached = is_worth_caching(files)
        if is_cached and scope not in self._loaded:
            self._load(scope)
        unread = {path: own for path, own in files.items() if self._signatures.get(path) != own}
        read = self._read(unread) if unread else {}
        if is_cached and unread:
            self._save(scope, files)
        return {path: read.get(path) or self._checksums[path] for path in files}

    def knows(self, files: Mapping[str, Signature]) -> bool:
        """False for a file so fresh that its signature may hide another edit."""
        return files.items() <= self._signatures.items()

    def _read(self, files: Mapping[str, Signature]) -> dict[str, str]:
        began = time.time_ns()
        checksums = hash_files(files)
        for (path, signature), checksum in zip(files.items(), checksums.values(), strict=True):
            if checksum.startswith("sha256:") and _is_settled(signature, began):
                self._signatures[path], self._checksums[path] = signature, checksum
        return checksums

    def _load(self, scope: str) -> None:
        self._loaded.add(scope)
        if cached := self.cache.load(scope, _Columns):
            paths = os.fsdecode(cached.paths).split("\0")
            if len(paths) == len(cached.signatures) == len(cached.checksums):
                self._signatures.update(zip(paths, cached.signatures, strict=True))
                self._checksums.update(zip(paths, cached.checksums, strict=True))

    def _save(self, scope: str, files: Mapping[str, Signature]) -> None:
        paths = [path for path in files if path in self._signatures]
        signatures = [self._signatures[path] for path in paths]
        checksums = [self._checksums[path] for path in paths]
        self.cache.save(scope, _Columns(os.fsencode("\0".join(paths)), signatures, checksums))


def _is_settled(signature: Signature, now: int) -> bool:
    """A second edit within one tick of the file system's clock leaves the signature as it is."""
    changed = signature[2]
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    return abs(now - changed) > tick
