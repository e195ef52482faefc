"""Metrics in CSV or TSV: a column for each, or a row for each with `metric` and `value`."""

import re
from itertools import chain, islice
from math import isfinite
from pathlib import Path

from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.formats.one_seed import OneSeed
from seedrun.metrics.formats.rows import FIRST_ROWS, Rows, step_order
from seedrun.metrics.records.cells import essence, is_blank, is_list, is_number
from seedrun.metrics.records.delimited import open_delimited
from seedrun.metrics.records.sheet import Row, Sheet
from seedrun.metrics.series import NO_STEP, Readings

_LABELS = (*names.METRIC_KEYS, "")


def recognises(path: Path) -> bool:
    """Under another suffix, a header must be followed by a row with a number in a cell."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    with path.open(encoding="utf-8", errors="replace") as file:
        start = re.match(r"[^:=\n]*([,;\t])[^:=\n]*\n\s*(.*)", file.read(1 << 16))
    cells = start[2].split(start[1]) if start else []
    return len(cells) > 1 and any(map(is_number, cells))


def read(file: Written) -> Readings:
    with open_delimited(file.path, file.name, file.start) as sheet:
        return _read(sheet, Rows(file))


def _read(sheet: Sheet, rows: Rows) -> Readings:
    readings = rows.readings
    seeds = OneSeed(sheet.file)
    heads = [names.normalise(head) for head in sheet.header]
    ranks = {i: rank for i, head in enumerate(heads) if (rank := names.step_rank(head)) is not None}
    body = iter(sheet.rows)
    first = list(islice(body, FIRST_ROWS))
    steps = step_order({i: _steps(sheet, first, i) for i in sorted(ranks, key=ranks.__getitem__)})
    label = next((head for head in _LABELS if head in heads), None) if "value" in heads else None
    # A column of text, such as the split, says what each row's numbers are of.
    groups = [i for i, head in enumerate(heads) if head in (*names.SPLIT_KEYS, "dataset")]
    for line, cells in chain(first, body):
        row = dict(zip(heads, cells, strict=True))
        seeds.see(row.get("seed") or None, line)
        numbers = (sheet.number(cells[index], line) for index in steps)
        step = next((n for n in numbers if n is not None and isfinite(n)), NO_STEP)
        if label is not None:
            row = {names.normalise(row[label]): row["value"]}
        of = (essence(names.normalise(cells[index])) for index in groups)
        prefix = "".join(f"{group}/" for group in of if group)
        for head, cell in row.items():
            if not head or not cell.strip() or names.step_rank(head) is not None:
                continue
            name = prefix + head
            if (value := sheet.number(cell, line)) is not None:
                rows.add(name, value, step, line)
            elif (word := cell.strip().lower()) in ("true", "false"):
                rows.add(name, word == "true", step, line)
            elif is_list(cell):
                rows.add_list(name, line)
            elif not is_blank(cell) and (name in readings.series or names.is_measure(head)):
                readings.withhold(name, repr(cell), line)
    return rows.finish()


def _steps(sheet: Sheet, rows: list[Row], index: int) -> list[float]:
    numbers = (sheet.number(cells[index], line) for line, cells in rows)
    return [number for number in numbers if number is not None]
