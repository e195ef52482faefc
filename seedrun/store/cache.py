"""What was slow to work out. A cache that is absent, damaged or read-only costs only time."""

import contextlib
import hashlib
import os
from pathlib import Path

import msgspec

from seedrun.store.disk import write_atomically


class Cache(msgspec.Struct):
    folder: Path

    def load[T](self, subject: str, kind: type[T]) -> T | None:
        try:
            return msgspec.json.decode(self._file(subject).read_bytes(), type=kind)
        except OSError, ValueError:
            return None

    def save(self, subject: str, value: object) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            write_atomically(self._file(subject), msgspec.json.encode(value))

    def _file(self, subject: str) -> Path:
        return self.folder / hashlib.sha256(os.fsencode(subject)).hexdigest()
