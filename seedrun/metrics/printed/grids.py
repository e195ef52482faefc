"""Printed tables, with borders or with columns set apart by spaces."""

import re
from collections import Counter
from math import isnan
from typing import NamedTuple

from seedrun.metrics import names
from seedrun.metrics.printed.labels import split_in
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.rows import (
    BORDER,
    WIDEST,
    Cell,
    numeric_pattern,
    split_cells,
    step_in,
    tidy,
)
from seedrun.metrics.series import NO_STEP

_RULE = re.compile(r"[\s\-=+:|_*─-╿]*")
_VALUE_HEADERS = ("value", "values", "result")
_LABEL_HEADERS = names.word_set("metric filter split task dataset model name method class")
# Their numbers name a row.
_INDEX_HEADERS = names.word_set("class fold label id k trial run seed")


class _Running(NamedTuple):
    """A table with a row for each step, which goes on after other lines have broken into it."""

    header: list[Cell]
    header_line: str
    # Which of a row's cells are numbers.
    pattern: list[bool]
    step: float


class Grids:
    """Follows one table at a time, from its first row of numbers."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._line = -10
        self._header: list[Cell] = []
        self._header_line = ""
        # The labels of the row above, for which an empty cell stands.
        self._labels: dict[int, str] = {}
        self._section = ""
        self._running: _Running | None = None
        # What the line above the header says of the data: `Test set`.
        self._context = ""
        # Two-column rows wait for the end of their table, where its step may be.
        self._listed: list[tuple[str, float, int, bytes, str]] = []

    def read(self, raw: bytes, above: list[bytes], number: int) -> bool:
        """False if the line turns out to be no row of a table."""
        gap = number - self._line - 1
        if not gap and not self._header and not raw.strip(b"0123456789.-+e[] \t"):
            self._line = number
            return True
        line = tidy(raw.decode(errors="replace"))
        cells = split_cells(line)
        between = above[len(above) - gap :] if gap <= len(above) else above
        texts = [tidy(text[:WIDEST].decode(errors="replace")) for text in between]
        self._look_above(texts, line, is_far=gap > len(above))
        self._line, self._ledger.text = number, raw
        is_bordered = bool(BORDER.search(line))
        if self._is_listing(cells):
            return self._list(cells, number, is_bordered)
        columns = self._resume(cells, is_bordered) or self._columns(cells, is_bordered)
        if not sum(self._read_row(group, number) for group in _groups(columns)):
            return False
        self._note_progress(columns)
        return True

    def _resume(self, cells: list[Cell], is_bordered: bool) -> list[tuple[str, Cell]]:
        running = self._running
        if (
            not running
            or running.header is self._header
            or running.pattern != numeric_pattern(cells)
        ):
            return []
        if any(names.step_rank(word) is not None for word in names.words(self._header_line)):
            return []
        interruption = self._header, self._header_line
        self._header, self._header_line = running.header, running.header_line
        columns = self._columns(cells, is_bordered)
        if step_in(columns) > running.step:
            return columns
        self._header, self._header_line = interruption
        return []

    def _note_progress(self, columns: list[tuple[str, Cell]]) -> None:
        if not isnan(step := step_in(columns)):
            pattern = numeric_pattern([cell for _, cell in columns])
            self._running = _Running(self._header, self._header_line, pattern, step)

    def close(self) -> None:
        steps = [(names.step_rank(name), value) for name, value, *_ in self._listed]
        step = min(((r, value) for r, value in steps if r is not None), default=(0, NO_STEP))[1]
        for name, value, line, text, split in self._listed:
            if names.step_rank(name) is None:
                series = self._ledger.series("", name)
                series.add(value, step, line)
                series.text, series.split = text, "" if names.split(name) else split
        self._listed.clear()

    def _look_above(self, between: list[str], line: str, is_far: bool) -> None:
        """Take in the lines since the last row: a header, a section's title, or the table's end."""
        if is_far or between or len(self._listed) > 500:
            texts = [text for text in between if not _RULE.fullmatch(text)]
            is_same = all(BORDER.search(text) for text in between) and not is_far
            if not is_same:
                self.close()
                self._section = ""
            if is_far or texts:
                self._take_title(texts[-1] if texts else "", line, is_same)
                title = texts[-2] if len(texts) > 1 else ""
                self._context = split_in(title) if re.fullmatch(r"\D{1,60}", title) else ""

    def _take_title(self, text: str, line: str, is_same: bool) -> None:
        cells = split_cells(text)
        is_alike = bool(BORDER.search(text)) == bool(BORDER.search(line))
        if is_alike and len(cells) == 2 and cells[0].text.endswith("/") and not cells[1].text:
            self._section, self._header = cells[0].text.strip(), []
        elif not (is_same and self._header and len(cells) != len(self._header)):
            is_header = is_alike and all(cell.value is None for cell in cells)
            is_header = is_header and not re.search(r"\w[:=] |\.$|:$", text)
            self._header, self._header_line = (cells, text) if is_header else ([], "")
            self._labels.clear()

    def _is_listing(self, cells: list[Cell]) -> bool:
        """A name and its value, under no header or one such as `Test metric | DataLoader 0`."""
        if len(cells) != 2 or cells[0].value is not None or cells[1].value is None:
            return False
        heads = [names.normalise(cell.text) for cell in self._header]
        return not heads or not names.is_measure(heads[-1]) or names.is_measure(cells[0].text)

    def _list(self, cells: list[Cell], number: int, is_bordered: bool) -> bool:
        label, value = cells[0].text, cells[1].value
        section = self._section if label.startswith("  ") else ""
        name = names.normalise(section + label.strip().removesuffix(":"))
        is_known = names.is_measure(name) or names.step_rank(name) is not None
        is_titled = "metric" in self._header_line.lower()
        if value is not None and (is_known or is_titled or (is_bordered and not self._header)):
            split = split_in(self._header_line) or self._context
            self._listed.append((name, value, number, self._ledger.text, split))
        return True

    def _columns(self, cells: list[Cell], is_bordered: bool) -> list[tuple[str, Cell]]:
        """Each cell with its column's name, or nothing if row and header do not fit."""
        header = self._header
        if not is_bordered and len(header) < len(cells):
            words = [Cell(w[0], w.end(), None) for w in re.finditer(r"\S+", self._header_line)]
            header = words if len(cells) - len(words) in (0, 1) else header
        heads = [names.normalise(cell.text) for cell in header]
        if len(cells) == len(heads) and (is_bordered or not self._is_sparse(header, cells)):
            return list(zip(heads, cells, strict=True))
        if is_bordered or not heads:
            return []
        if len(cells) == len(heads) + 1:
            return list(zip(["", *heads], cells, strict=True))
        # With cells left empty, only the alignment tells which column a number is in.
        by_end = {cell.end: head for cell, head in zip(header, heads, strict=True)}
        if all(cell.end in by_end for cell in cells[1:]):
            return [(by_end.get(cell.end, ""), cell) for cell in cells]
        return []

    @staticmethod
    def _is_sparse(header: list[Cell], cells: list[Cell]) -> bool:
        """Whether the first cell is a row's label that stands to the left of every header."""
        first = header[0]
        return cells[0].value is None and cells[0].end < first.end - len(first.text)

    def _read_row(self, columns: list[tuple[str, Cell]], number: int) -> bool:
        labels, values, step = [], [], step_in(columns)
        is_described = False
        for index, (head, cell) in enumerate(columns):
            text = cell.text.strip()
            if names.step_rank(head) is not None:
                continue
            if cell.value is not None and (index or (head and head not in _INDEX_HEADERS)):
                values.append((head, cell.value))
            elif index == 0 or head in _LABEL_HEADERS:
                self._labels[index] = text.strip("- ") or self._labels.get(index, "")
                labels.append(self._labels[index])
            elif any(map(str.isalpha, text)):
                is_described = True
        # A model's summary says what each part is and counts its weights, whatever it is called.
        is_counted = not any("." in cell.text for _, cell in columns if cell.value is not None)
        is_result = any(head in _VALUE_HEADERS or names.is_measure(head) for head, _ in values)
        if is_described and is_counted and not is_result:
            return False
        is_index = bool(labels) and labels[0].isdigit()
        if is_index and not columns[0][0] and (len(labels) > 1 or not isnan(step)):
            del labels[0]
        elif is_index:
            kind = "class" if columns[-1][0] == "support" else "row"
            labels[0] = f"{columns[0][0] or kind}_{labels[0]}"
        label = "/".join(text for text in labels if text not in ("", "none"))
        return self._add_row(names.normalise(label), values, step, number)

    def _add_row(self, label: str, values: list[tuple[str, float]], step: float, line: int) -> bool:
        heads = [head for head, _ in values]
        if valued := [(label, value) for head, value in values if head in _VALUE_HEADERS]:
            named = valued if label else []
        elif label == "accuracy" and "support" in heads:
            # scikit-learn prints the accuracy under `f1-score`.
            named = [(label, values[0][1])]
        elif any(map(names.is_measure, heads)) or names.is_measure(label):
            named = [(f"{label}_{head}" if label else head, v) for head, v in values if head]
        else:
            named = []
        uses = Counter(name for name, _ in named)
        for name, value in named:
            if uses[name] == 1:
                self._ledger.series(self._context, name).add(value, step, line)
            else:
                self._ledger.doubt(name, "heads several columns of one table", line)
        return bool(named)


def _groups(columns: list[tuple[str, Cell]]) -> list[list[tuple[str, Cell]]]:
    """A header such as `category | AP | category | AP` sets several rows side by side."""
    heads = [head for head, _ in columns]
    width = heads.index(heads[0], 1) if heads and heads[0] in heads[1:] else 0
    if width < 2 or heads != heads[:width] * (len(heads) // width):
        return [columns] if columns else []
    return [columns[start : start + width] for start in range(0, len(columns), width)]
