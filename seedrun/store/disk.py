"""File operations that stay safe beside other writers, on a network share too."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which then takes the place of `path`."""
    temporary = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}")
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        # It also stays where both names were already links to one file.
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """A reader sees the old file or the new one, even after a power cut."""

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o666 if mode is None else mode)

    with replacing(path) as temporary, open(temporary, "wb", opener=opener) as file:
        if mode is not None:
            # The umask may have taken some away. Not every file system has permissions.
            with contextlib.suppress(OSError):
                os.fchmod(file.fileno(), mode)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def link_if_equal(twin: Path, path: Path, content: bytes) -> bool:
    """Make `path` another name of `twin`, if that still has this content and can be linked."""
    try:
        with replacing(path) as temporary:
            os.link(twin, temporary)
            if temporary.read_bytes() != content:
                raise FileNotFoundError
    except OSError:
        return False
    return True


def entries(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except FileNotFoundError, NotADirectoryError:
        return []
