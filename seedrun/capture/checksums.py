"""SHA-256 of files and folders, cached so that unchanged content is read once."""

import hashlib
import os
import stat
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from seedrun.model.observations import Signature
from seedrun.store.cache import Cache
from seedrun.store.disk import digest

_CHUNK_BYTES = 1 << 20
# Threads pay for themselves on files this large, and cost time on small ones.
_LARGE_BYTES = 4 << 20
# Less than this is read again faster than a cache is.
_WORTH_CACHING_BYTES = 256 << 10
_WORTH_CACHING_FILES = 20
_NOT_CONTENT = frozenset({".git", "__pycache__", ".DS_Store", ".ipynb_checkpoints", ".seedrun"})


class TooManyFiles(Exception):
    pass


def signature_of(status: os.stat_result) -> Signature:
    # Size and mtime can be put back after an edit; ctime cannot.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def signature_now(path: str) -> Signature | None:
    """None for anything but a regular file: reading a pipe would take the script's input."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return signature_of(status) if stat.S_ISREG(status.st_mode) else None


def scan(path: str, *, skip: str = "", most: int | None = None) -> dict[str, Signature]:
    """The file at `path`, or every file below it, through links."""
    if not os.path.isdir(path):
        return {path: signature} if (signature := signature_now(path)) else {}
    files = {}
    waiting = [(path, frozenset[tuple[int, int]]())]
    while waiting:
        folder, above = waiting.pop()
        prefix = os.path.join(folder, "")
        # From a descriptor, the kernel need not follow the whole path again for each file.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            status = os.fstat(descriptor)
            if (identity := (status.st_dev, status.st_ino)) in above:
                continue
            with os.scandir(descriptor) as entries:
                for entry in entries:
                    if entry.name in _NOT_CONTENT:
                        continue
                    if entry.is_file():
                        try:
                            files[prefix + entry.name] = signature_of(entry.stat())
                        except FileNotFoundError:
                            continue
                    elif entry.is_dir() and prefix + entry.name != skip:
                        waiting.append((prefix + entry.name, above | {identity}))
                    if most and len(files) > most:
                        raise TooManyFiles
        finally:
            os.close(descriptor)
    return files


def total_bytes(files: Mapping[str, Signature]) -> int:
    return sum([signature[0] for signature in files.values()])


def digest_of_listing(checksums: Mapping[str, str], below: str = "") -> str:
    """The checksum of what `sha256sum` would print for these files, sorted by name.

    It is run in the folder `below`, with which each name starts.
    """
    cut = len(below)
    lines = [f"{checksums[name].rpartition(':')[2]}  {name[cut:]}\n" for name in sorted(checksums)]
    return digest(os.fsencode("".join(lines)))


def fingerprint(signature: Signature) -> str:
    """Stands in for the checksum of what is too large to read unasked."""
    return f"stat:{signature[0]}-{signature[1]}"


def fingerprint_of_all(files: Mapping[str, Signature]) -> str:
    """It changes when any of these files does."""
    return digest(os.fsencode("\0".join(files)) + msgspec.json.encode(list(files.values())))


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
        read = self._read(unread)
        if is_cached and unread:
            self._save(scope, files)
        return {path: read.get(path) or self._checksums[path] for path in files}

    def knows(self, files: Mapping[str, Signature]) -> bool:
        """False for a file so fresh that its signature may hide another edit."""
        return files.items() <= self._signatures.items()

    def _read(self, files: Mapping[str, Signature]) -> dict[str, str]:
        began = time.time_ns()
        checksums, large = {}, _hash_large(files)
        for path, signature in files.items():
            checksum = checksums[path] = large.get(path) or _hash(path, signature)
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


def _hash_large(files: Mapping[str, Signature]) -> dict[str, str]:
    """The checksums of those for which threads pay."""
    large = {path: signature for path, signature in files.items() if signature[0] >= _LARGE_BYTES}
    if len(large) < 2:
        return {}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(8) as pool:
        return dict(zip(large, pool.map(_hash, large, large.values()), strict=True))


def _hash(path: str, signature: Signature) -> str:
    """The checksum, or a value that equals none where the file has changed since `signature`."""
    hasher, size = hashlib.sha256(), signature[0]
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return _changed(signature)
    try:
        while chunk := os.read(descriptor, size + 1 if size < _CHUNK_BYTES else _CHUNK_BYTES):
            hasher.update(chunk)
            # A small file came whole, and asking for more would be a fifth of the work.
            if len(chunk) == size:
                break
        is_unchanged = signature_of(os.fstat(descriptor)) == signature
    finally:
        os.close(descriptor)
    return f"sha256:{hasher.hexdigest()}" if is_unchanged else _changed(signature)


def _changed(signature: Signature) -> str:
    return f"changed:{hashlib.sha256(repr(signature).encode()).hexdigest()[:16]}"
