"""SHA-256 of many files, as fast as their disk allows."""

import contextlib
import hashlib
import os
import resource
import threading
from collections.abc import Mapping
from itertools import islice

from seedrun.capture.signatures import signature_of
from seedrun.model.observations import Signature

_CHUNK_BYTES = 1 << 20
_THREADS = 8
# Threads pay on files this large, and on smaller ones only where the disk must be waited for.
_LARGE_BYTES = 4 << 20
_SAMPLED_ONE_IN = 200


def hash_files(files: Mapping[str, Signature]) -> dict[str, str]:
    done = _hash_in_threads(files if _is_slow_to_read(files) else _large(files))
    return {path: done.get(path) or _hash(path, signature) for path, signature in files.items()}


def _large(files: Mapping[str, Signature]) -> dict[str, Signature]:
    return {path: signature for path, signature in files.items() if signature[0] >= _LARGE_BYTES}


def _is_slow_to_read(files: Mapping[str, Signature]) -> bool:
    """Whether reading a sample of the small ones mostly meant waiting, as on a network share."""
    spread = islice(files.items(), _SAMPLED_ONE_IN, None, _SAMPLED_ONE_IN)
    sample = [(path, signature) for path, signature in spread if signature[0] < _LARGE_BYTES][:50]
    waits = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
    for path, signature in sample:
        _hash(path, signature)
    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - waits > len(sample) / 2 > 0


def _hash_in_threads(files: Mapping[str, Signature]) -> dict[str, str]:
    """It may leave some out, so that the caller meets any error itself."""
    checksums, waiting = {}, iter(files.items())

    def work() -> None:
        with contextlib.suppress(OSError):
            for path, signature in waiting:
                checksums[path] = _hash(path, signature)

    # Daemons, since after Ctrl-C Python would wait for a pool to work off its whole queue.
    threads = [threading.Thread(target=work, daemon=True) for _ in islice(files, _THREADS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return checksums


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
