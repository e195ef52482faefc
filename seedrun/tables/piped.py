"""Results that come through a pipe: `-`, `/dev/stdin`, `<(…)` or a named pipe."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seedrun.errors import SeedrunError
from seedrun.metrics.records.sheet import reading
from seedrun.tables.table import LARGEST_FILE

_STDIN = ("-", "/dev/stdin")


def is_piped(source: str) -> bool:
    is_special = os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source)
    return is_special or source in _STDIN


@contextmanager
def saved(source: str) -> Iterator[Path]:
    """A copy in a file, since a pipe can be read only once and telling its format takes a look."""
    with tempfile.TemporaryDirectory(prefix="seedrun-") as scratch:
        copy = Path(scratch, "results")
        is_stdin = source in _STDIN
        with reading(source), open(0 if is_stdin else source, "rb", closefd=not is_stdin) as pipe:
            size = copy.write_bytes(pipe.read(LARGEST_FILE + 1))
        if not size:
            raise SeedrunError(f"Nothing came through {source}; check the command that feeds it.")
        if size > LARGEST_FILE:
            raise SeedrunError(
                f"More than {LARGEST_FILE // 10**6} MB came through {source}; keep fewer steps or"
                " columns, or save a bundle to a file."
            )
        yield copy
