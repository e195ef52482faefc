"""One pass over a log, which skips what cannot hold a metric and reads what repeats in bulk."""

import re
from collections.abc import Callable
from pathlib import Path

from seedrun.metrics.logs import PIECE_BYTES, pieces, plain
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.lines import LOOK_BACK, SHAPE, LineReader
from seedrun.metrics.printed.pairs import HASH
from seedrun.metrics.printed.recipes import Recipe, follow
from seedrun.metrics.series import Readings

_HASH = re.compile(HASH.pattern.encode())
# The filled part of a tqdm bar, which would give its frames a thousand shapes.
_BAR_FILL = re.compile(rb"%\|(?:\xe2\x96[\x88-\x8f])++ *+\|")
_MOST_RECIPES = 10_000
_LONGEST_SHAPE = 1_000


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
    return any(digit in piece for digit in b"0123456789") and any(
        b in piece for b in b".:=%|\xe2\xef"
    )


class _Scanner:
    def __init__(self, file: str) -> None:
        self.ledger = Ledger(file)
        self.reader = LineReader(self.ledger)
        self._before: list[bytes] = []
        # By shape, and by shape and marks where labels hold digits.
        self._recipes: dict[object, Recipe] = {}
        self._is_fruitful = False

    def read(self, piece: bytes, first: int) -> bool:
        """Whether the piece held a metric."""
        piece = plain(_without_binary(piece))
        if b"\x96" in piece:
            piece = _BAR_FILL.sub("%|█|".encode(), piece)
        piece = piece.removesuffix(b"\n")
        is_busy = self._is_fruitful or self.reader.objects.is_open
        if not is_busy and self.reader.is_barren(_without_hashes(piece)):
            self._before = piece[-2000:].split(b"\n")[-LOOK_BACK:]
            return False
        self.ledger.text = b""
        self._is_fruitful = False
        self._read_lines(piece, first)
        self._is_fruitful |= bool(self.ledger.text)
        return self._is_fruitful or self.reader.objects.is_open

    def _read_lines(self, piece: bytes, first: int) -> None:
        start = len(self._before)
        lines = self._before + piece.split(b"\n")
        texts = [""] * start + piece.decode(errors="replace").split("\n")
        offset = first - start
        reader, objects, known = self.reader, self.reader.objects, self._recipes.get
        run: list[Recipe] = []
        for index, shape in enumerate(piece.translate(SHAPE).split(b"\n"), start):
            if objects.is_open and objects.feed(lines[index]):
                continue
            recipe = known(shape)
            if recipe and recipe.marks:
                recipe = known((shape, recipe.marks(texts[index])))
            if recipe and (run or offset + index > reader.headed_until):
                run.append(recipe)
                continue
            if run:
                self._follow(run, texts, index, offset)
            if recipe := reader.read(lines, index, offset + index):
                self._learn(shape, texts[index], recipe)
        self._follow(run, texts, len(lines), offset)
        self._before = lines[-LOOK_BACK:]

    def _follow(self, run: list[Recipe], texts: list[str], end: int, offset: int) -> None:
        start = end - len(run)
        if any(recipe.places for recipe in run):
            follow(run, texts[start:end], offset + start, self.ledger.bar_lines)
            self._is_fruitful = True
        run.clear()

    def _learn(self, shape: bytes, text: str, recipe: Recipe) -> None:
        if len(self._recipes) > _MOST_RECIPES:
            self._recipes.clear()
        if len(shape) <= _LONGEST_SHAPE:
            self._recipes[shape] = recipe
            if recipe.marks:
                self._recipes[shape, recipe.marks(text)] = recipe


def _without_hashes(piece: bytes) -> bytes:
    """They are slow to find, so a piece is searched only if its start has one."""
    return _HASH.sub(b"_hash_", piece) if _HASH.search(piece, 0, 512) else piece


def _without_binary(piece: bytes) -> bytes:
    """Random bytes hold short lines such as `x=5` by chance, so keep only longer, plain ones."""
    if b"\0" not in piece or piece.count(b"\0") < len(piece) // 1000:
        return piece
    return b"\n".join([line if _is_text(line) else b"" for line in piece.split(b"\n")])


def _is_text(line: bytes) -> bool:
    return len(line) > 5 and b"\0" not in line and "\ufffd" not in line.decode(errors="replace")
