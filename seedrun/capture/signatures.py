"""Files as their sizes and times show them, without reading any."""

import os
import stat
from collections.abc import Mapping

import msgspec

from seedrun.model.checksum import digest
from seedrun.model.observations import Signature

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
    except OSError, ValueError:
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


def fingerprint(signature: Signature) -> str:
    """Stands in for the checksum of what is too large to read unasked."""
    return f"stat:{signature[0]}-{signature[1]}"


def fingerprint_of_all(files: Mapping[str, Signature]) -> str:
    """It changes when any of these files does."""
    return digest(os.fsencode("\0".join(files)) + msgspec.json.encode(list(files.values())))
