"""A saved log in pieces of bounded size, as a terminal would have shown its text."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

# Small enough to stay in the processor's cache over several scans.
PIECE_BYTES = 1 << 17


def pieces(path: Path, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """Whole lines or redraws, each piece with the number of its first line."""
    with path.open("rb", buffering=0) as log:
        line = 1 + lines_before(log, start)
        while piece := log.read(PIECE_BYTES):
            if len(piece) == PIECE_BYTES:
                piece = piece[: _last_break(piece)]
                log.seek(len(piece) - PIECE_BYTES, os.SEEK_CUR)
            yield line, piece
            line += _count_lines(piece)


def lines_before(file: BinaryIO, offset: int) -> int:
    """Read up to `offset`, counting lines."""
    count = 0
    while block := file.read(min(PIECE_BYTES, offset - file.tell())):
        count += _count_lines(block)
    return count


def _last_break(piece: bytes) -> int:
    # A carriage return at the very end may be half of a Windows line end.
    end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
    # An endless line is cut between two of its fields, never inside a number.
    return end or piece.rfind(b", ") + 1 or piece.rfind(b" ") + 1 or len(piece)


def _count_lines(piece: bytes) -> int:
    # Where lines are long, `replace` leaps from one to the next and beats `count` several times.
    if piece.count(b"\n", 0, 1024) > 32:
        return piece.count(b"\n")
    return len(piece) - len(piece.replace(b"\n", b""))


def last_lines(log: Path, most_bytes: int) -> list[str]:
    """The end of a log as plain text. Its first line may have lost its start."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - most_bytes))
        return plain(file.read()).decode(errors="replace").splitlines()


def plain(piece: bytes) -> bytes:
    """Without colour codes, cursor moves and Windows line ends."""
    if b"\x1b" in piece:
        escape = rb"\x1b(?:\[[0-?]{0,40}[@-~]|\][^\x07\x1b\n]{0,300}(?:\x07|\x1b\\))"
        piece = re.sub(escape, b"", piece)
    if b"\b" in piece:
        piece = re.sub(rb"\x08\x08*\r?", b"\r", piece)
    return piece.replace(b"\r\n", b"\n") if b"\r" in piece else piece
