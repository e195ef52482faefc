"""CSV and TSV as people save them: any separator, decimal commas, a title, empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

from seedrun.errors import SeedrunError
from seedrun.metrics.logs import lines_before
from seedrun.metrics.names import normalise
from seedrun.metrics.records.cells import decimal_mark, is_number
from seedrun.metrics.records.sheet import Row, Sheet, reading

_SEPARATORS = "\t;,|"
_BARE_LIST = re.compile(r"(?<![^, ])\[(?:[^\[\]]|\[[^\[\]]*+\])*+\](?=,|\s*$)")
_SAMPLE_LINES = 200
_LONGEST_LINE = 1_000_000


@contextmanager
def open_delimited(path: Path, name: str, start: int = 0) -> Iterator[Sheet]:
    """The rows after byte `start`, read as they are asked for."""
    with reading(name), path.open(encoding="utf-8-sig", newline="") as file:
        with path.open("rb") as raw:
            old_lines = lines_before(raw, start)
        lines = iter(partial(file.readline, _LONGEST_LINE), "")
        sample = list(islice(lines, _SAMPLE_LINES))
        separator = max(_SEPARATORS, key=lambda separator: _fit(sample, separator))
        first_rows = _sampled(sample, separator)
        line, header = _find_header(first_rows, name)
        sheet = Sheet(name, header, (), _decimal(first_rows, line, separator))
        if first_rows[0][0] < line:
            sheet.notes.append(f"left out the text above the header on line {line}")
        rows = _rows(chain(sample, lines), separator, name)
        sheet.rows = _body(rows, sheet, max(line, old_lines))
        yield sheet


def _rows(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    if separator == ",":
        lines = (_quote_lists(line) if "[" in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    line = 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SeedrunError(f"{name}:{line} is not valid CSV: {error}.") from None


def _quote_lists(line: str) -> str:
    """A script that formats its own rows leaves the commas of a list bare."""
    return line if '"' in line else _BARE_LIST.sub(r'"\g<0>"', line)


def _sampled(sample: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    # It is the wrong separator, or reading the body will meet the fault and name its line.
    with suppress(SeedrunError):
        rows.extend(_rows(sample, separator, ""))
    return rows


def _fit(sample: list[str], separator: str) -> tuple[int, int]:
    """How many rows share one width, then that width. The header must be among them."""
    rows = _sampled(sample[:40], separator)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _find_header(rows: list[Row], name: str) -> Row:
    """The first of the widest rows of text, before the numbers begin."""
    header_line, header, width = 0, list[str](), 0
    for line, cells in rows:
        filled = [cell for cell in cells if cell.strip()]
        numbers = sum(map(is_number, filled))
        is_comment = filled[0].startswith("#") and len(filled) < 3
        # A wide first row may name some columns by a number, such as a year or a size.
        is_text = not numbers or (not header and len(filled) > max(3, numbers + 1))
        if is_text and not is_comment:
            if len(filled) > width:
                header_line, header, width = line, cells, len(filled)
        elif width > 1:
            break
    if not header:
        raise SeedrunError(f"{name} has no header; its first row must name the columns.")
    header = [" ".join(cell.split()) for cell in header]
    for head, count in Counter(map(normalise, header)).items():
        if head and count > 1:
            raise SeedrunError(
                f"{name}:{header_line} has two columns {head!r}; rename or remove one."
            )
    return header_line, header


def _decimal(rows: list[Row], header_line: int, separator: str) -> str | None:
    cells = [cell for line, cells in rows if line > header_line for cell in cells]
    marks = {decimal_mark(cell) for cell in cells if re.search(r"\d[.,]|[.,]\d", cell)} - {None}
    if len(marks) == 1:
        return marks.pop()
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    has_commas = any(re.fullmatch(r"[-\d ]+,\d+", cell) for cell in cells)
    return None if marks or separator == ";" or (has_commas and separator != ",") else "."


def _body(rows: Iterator[Row], sheet: Sheet, after: int) -> Iterator[Row]:
    header = sheet.header
    width = len(header)
    # Spreadsheets add or drop empty cells after the last named column.
    named = max(index for index, head in enumerate(header) if head) + 1
    for line, cells in rows:
        if line <= after or (cells[0] == header[0] and cells == header):
            continue
        if len(cells) == 1 < named and not cells[0].lstrip()[0].isalnum() and not is_number(*cells):
            sheet.notes.append(f"left out the remark on line {line}")
            continue
        if len(cells) != width:
            if len(cells) < named or "".join(cells[width:]).strip():
                raise SeedrunError(
                    f"{sheet.file}:{line} has {len(cells)} cell(s) where the header has {named}; "
                    "complete or remove the row, and quote any cell that holds the separator."
                )
            cells = (cells + [""] * width)[:width]
        yield line, cells
