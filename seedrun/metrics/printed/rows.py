"""One line of a printed table, as cells."""

import re
from typing import NamedTuple

from seedrun.metrics import names
from seedrun.metrics.records.cells import NUMBER, parse_number
from seedrun.metrics.series import NO_STEP

BORDER = re.compile(r"[|│┃║]")
_NUMERIC_END = re.compile(rf"(?:^|\s){NUMBER}%?(?:\s|$)")
_PAIR_OR_BAR = re.compile(r"[^\s|:0-] *+[:=] *+[-0]|0%\||0/step")
_WORD = re.compile(r"\S+")
_SPACED = re.compile(r"\S+(?: \S+)*")
WIDEST = 1_000


class Cell(NamedTuple):
    text: str
    # The column in the line at which it ends.
    end: int
    value: float | None


def is_row(shape: str, pairs: int) -> bool:
    if len(shape) > WIDEST or pairs > 1:
        return False
    shape = tidy(shape)
    if BORDER.search(shape):
        has_cells = any(cell.value is not None for cell in split_cells(shape))
    else:
        is_aligned = "  " in shape.strip() or "\t" in shape
        is_bare = not pairs and not shape.strip("-+0.eE% ")
        has_cells = (is_aligned or is_bare) and bool(_NUMERIC_END.search(shape))
    return has_cells and not _PAIR_OR_BAR.search(shape)


def tidy(line: str) -> str:
    """Printed CSV gets borders, and a row that is the title of a progress bar loses the bar."""
    if "," in line and re.fullmatch(r"[\w./@+-]++(?:,[\w./@+-]*+)++", line):
        return line.replace(",", "|")
    return re.sub(r"\)?: +\d+%[| ].*", "", line) if "%" in line else line


def _cell(text: str, end: int) -> Cell:
    return Cell(text, end, parse_number(text.partition("±")[0].partition("+/-")[0]))


def split_cells(line: str) -> list[Cell]:
    if BORDER.search(line):
        inner = line.strip()
        texts = BORDER.split(inner)[bool(BORDER.match(inner)) :]
        texts = texts[:-1] if BORDER.match(inner[-1]) else texts
        return [_cell(text.rstrip(), index) for index, text in enumerate(texts)]
    cells = []
    for match in _SPACED.finditer(line.expandtabs()):
        cell = _cell(match[0], match.end())
        # Numbers may stand a single space apart, but so may the words of a label.
        words = _words(match[0], match.start()) if " " in match[0] else [cell]
        cells += words if all(word.value is not None for word in words) else [cell]
    return cells


def _words(text: str, start: int) -> list[Cell]:
    return [_cell(word[0], start + word.end()) for word in _WORD.finditer(text)]


def numeric_pattern(cells: list[Cell]) -> list[bool]:
    return [cell.value is not None for cell in cells]


def step_in(columns: list[tuple[str, Cell]]) -> float:
    texts = [cell.text for head, cell in columns if names.step_rank(head) is not None]
    step = parse_number(texts[-1].partition("/")[0]) if texts else None
    return NO_STEP if step is None else step
