"""One pass over a log, which skips what cannot hold a metric and samples what repeats."""

import re
from collections.abc import Callable
from pathlib import Path

from seedrun.metrics.logs import PIECE_BYTES, pieces, plain
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.lines import LOOK_BACK, LineReader
from seedrun.metrics.printed.pairs import HASH
from seedrun.metrics.series import MOST_POINTS, Readings, Series

_DIGITS = b"0123456789"
_HASH = re.compile(HASH.pattern.encode())
# The filled part of a tqdm bar, which would give its frames a thousand shapes.
_BAR_FILL = re.compile(rb"%\|(?:\xe2\x96[\x88-\x8f])++ *+\|")
_MOST_KINDS = 2_000
_LONGEST_KEY = 2_000
# Sampling thins a curve to about this many points each time that it grows by a factor of e.
_SAMPLES = 500


def scan(
    path: Path, name: str, start: int = 0, wait_for: Callable[[int], None] = lambda size: None
) -> Readings:
    """`wait_for` returns once a log that is still being written has that size, or is whole."""
    scanner = _Scanner(name)
    done, was_fruitful = start, True
    # With two pieces in hand, a growing log is cut and skipped exactly as a whole one would be.
    wait_for(done + 2 * PIECE_BYTES)
    for first, piece in pieces(path, start):
        done += len(piece)
        if was_fruitful or _has_numbers(piece) or path.stat().st_size - done < PIECE_BYTES:
            was_fruitful = scanner.read(piece, first)
        wait_for(done + 2 * PIECE_BYTES)
    scanner.reader.close()
    return scanner.ledger.settle()


def _has_numbers(piece: bytes) -> bool:
    # A search for one byte runs at the speed of memory, several times that of any other scan.
    # The last two start the borders of tables and the full-width colon.
    return any(digit in piece for digit in _DIGITS) and any(b in piece for b in b".:=%|\xe2\xef")


class _Kind:
    """The lines that are alike but for their digits and hashes."""

    __slots__ = ("fed", "marks", "seen")

    def __init__(self, fed: list[Series] | None) -> None:
        self.seen = 0
        # The series that every such line has fed, or None if they differ.
        self.fed = fed
        # Its labels that hold digits, which a line must have too in order to be passed over.
        self.marks: list[bytes] = []


class _Scanner:
    """Once a kind of line has filled a curve, reads only the last of each stretch of them."""

    def __init__(self, file: str) -> None:
        self.ledger = Ledger(file)
        self.reader = LineReader(self.ledger)
        self._before: list[bytes] = []
        self._kinds: dict[bytes, _Kind] = {}
        self._routine: dict[bytes, _Kind] = {}
        self._passed = MOST_POINTS
        self._is_fruitful = False

    def read(self, piece: bytes, first: int) -> bool:
        """Whether the piece held a metric."""
        piece = plain(_without_binary(piece))
        if b"\x96" in piece:
            piece = _BAR_FILL.sub("%|█|".encode(), piece)
        piece = piece.removesuffix(b"\n")
        alike = _without_hashes(piece)
        if not (self._is_fruitful or self.reader.objects.is_open) and self.reader.is_barren(alike):
            self._before = piece[-2000:].split(b"\n")[-LOOK_BACK:]
            return False
        lines = self._before + piece.split(b"\n")
        self._is_fruitful = False
        self._read_lines(lines, alike.translate(None, _DIGITS).split(b"\n"), first)
        self._before = lines[-LOOK_BACK:]
        return self._is_fruitful or self.reader.objects.is_open

    def _read_lines(self, lines: list[bytes], keys: list[bytes], first: int) -> None:
        offset = first - len(self._before)
        routine, objects = self._routine, self.reader.objects
        stretch = left = self._passed // _SAMPLES
        waiting: dict[bytes, list[int]] = {}
        is_usual = False
        for index, key in enumerate(keys, len(self._before)):
            if objects.is_open and objects.feed(lines[index]):
                continue
            # After an unusual line, which may be a heading, the next is read too.
            kind = routine.get(key) if is_usual else None
            if kind and (not kind.marks or all(map(lines[index].__contains__, kind.marks))):
                waiting.setdefault(key, []).append(index)
                if left := left - 1:
                    continue
                self._catch_up(waiting, lines, offset)
                left = stretch
            else:
                if waiting:
                    self._catch_up(waiting, lines, offset)
                self._read_line(key, lines, index, offset)
                is_usual = key in routine
        self._catch_up(waiting, lines, offset)

    def _catch_up(self, waiting: dict[bytes, list[int]], lines: list[bytes], offset: int) -> None:
        for key, indexes in sorted(waiting.items(), key=lambda item: item[1][-1]):
            self._passed += len(indexes)
            for series in self._read_line(key, lines, indexes[-1], offset):
                series.count += len(indexes) - 1
        waiting.clear()

    def _read_line(self, key: bytes, lines: list[bytes], index: int, offset: int) -> list[Series]:
        fed = self.ledger.start_line()
        stands_alone = self.reader.read(lines, index, offset + index)
        self._is_fruitful |= bool(fed)
        kind = self._kinds.get(key)
        if not kind:
            self._meet(key, fed)
            return fed
        kind.seen = kind.seen + 1 if stands_alone else 0
        if kind.fed != fed:
            kind.fed = None
        if not stands_alone or kind.fed is None:
            self._routine.pop(key, None)
        elif key not in self._routine and _is_full(kind, fed):
            kind.marks = _marks(lines[index], self.ledger.labels)
            self._routine[key] = kind
        return fed

    def _meet(self, key: bytes, fed: list[Series]) -> None:
        if len(self._kinds) >= _MOST_KINDS:
            self._kinds = dict(self._routine)
        if len(key) <= _LONGEST_KEY and len(self._routine) < _MOST_KINDS // 2:
            self._kinds[key] = _Kind(fed)


def _without_hashes(piece: bytes) -> bytes:
    """They are slow to find, so a piece is searched only if its start has one."""
    return _HASH.sub(b"_hash_", piece) if _HASH.search(piece, 0, 512) else piece


def _is_full(kind: _Kind, fed: list[Series]) -> bool:
    return kind.seen >= 20 and all(False for series in fed)


def _marks(line: bytes, labels: list[str]) -> list[bytes]:
    """Each word of a label that holds a digit, as the line has it, with the byte after it."""
    words = {word for label in labels for word in re.findall(r"[^\W_]*.?\d+[a-f]*", label)}
    found = (re.search(re.escape(word.encode()) + rb"\D", line, re.IGNORECASE) for word in words)
    return [match[0] if match else b"\n" for match in found]


def _without_binary(piece: bytes) -> bytes:
    """Random bytes hold short lines such as `x=5` by chance, so keep only longer, plain ones."""
    if b"\0" not in piece or piece.count(b"\0") < len(piece) // 1000:
        return piece
    return b"\n".join([line if _is_text(line) else b"" for line in piece.split(b"\n")])


def _is_text(line: bytes) -> bool:
    return len(line) > 5 and b"\0" not in line and "\ufffd" not in line.decode(errors="replace")
