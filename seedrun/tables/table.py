"""A whole table of results in memory, by column."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from seedrun.errors import SeedrunError
from seedrun.metrics.names import normalise
from seedrun.metrics.records.delimited import open_delimited
from seedrun.metrics.records.documents import is_json
from seedrun.metrics.records.sheet import Sheet, reading
from seedrun.tables.json_sheet import read_json_sheet
from seedrun.words import listed

LARGEST_FILE = 100_000_000
_ROWS_AT_ONCE = 500


@dataclass
class Table:
    sheet: Sheet
    # By header, in lower case with `_` for spaces.
    columns: dict[str, Sequence[str]]
    # Each row's line in the file, or its place in a JSON list.
    lines: Sequence[int]
    # Why a row's run has no values, by line.
    failures: dict[int, str] = field(default_factory=dict)

    @property
    def file(self) -> str:
        return self.sheet.file

    @property
    def unit(self) -> str:
        return self.sheet.unit

    def has(self, key: str) -> bool:
        return any(map(str.strip, self.columns.get(key, ())))

    def note(self, text: str) -> None:
        self.sheet.notes.append(text)

    def error(self, index: int, cause: str) -> SeedrunError:
        return SeedrunError(f"{self.file}, {self.unit} {self.lines[index]}: {cause}")

    def title(self, key: str) -> str:
        """A column's header as the file has it."""
        return next((head for head in self.sheet.header if normalise(head) == key), key)

    def drop_rows(self, indexes: set[int], why: str) -> None:
        if indexes:
            lines = listed(self.lines[index] for index in sorted(indexes))
            self.note(f"left out {self.unit} {lines}: {why}")
            kept = [index for index in range(len(self.lines)) if index not in indexes]
            self.lines = [self.lines[index] for index in kept]
            self.columns = {key: [c[index] for index in kept] for key, c in self.columns.items()}

    def drop_columns(self, keys: Sequence[str], why: str) -> None:
        if keys:
            self.note(f"left out column {listed(map(self.title, keys), most=20)}: {why}")
            self.columns = {key: cells for key, cells in self.columns.items() if key not in keys}


def load_table(path: Path, name: str) -> Table:
    with reading(name):
        if path.stat().st_size > LARGEST_FILE:
            raise SeedrunError(
                f"{name} is larger than {LARGEST_FILE // 10**6} MB; keep fewer steps or columns."
            )
        if is_json(path):
            return _by_column(read_json_sheet(path, name, LARGEST_FILE))
    with open_delimited(path, name) as sheet:
        return _by_column(sheet)


def _by_column(sheet: Sheet) -> Table:
    lines = array("q")
    by_column: list[list[str]] = [[] for _ in sheet.header]
    rows = iter(sheet.rows)
    # A few at a time, since a list for every row would double the memory.
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        numbers, by_row = zip(*some, strict=True)
        lines.extend(numbers)
        for column, part in zip(by_column, zip(*by_row, strict=True), strict=True):
            column.extend(part)
    if not lines:
        raise SeedrunError(f"{sheet.file} has no rows of results.")
    table = Table(sheet, {}, lines)
    for number, (head, cells) in enumerate(zip(sheet.header, by_column, strict=True), 1):
        if head and not head.startswith("Unnamed: "):
            table.columns[normalise(head)] = cells
        elif any(map(str.strip, cells)):
            table.note(f"left out column {number}: it has no name")
    if not table.columns:
        raise SeedrunError(f"{sheet.file} has no named column; it needs a seed and a metric.")
    return table
