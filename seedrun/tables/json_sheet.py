"""A JSON or JSON Lines file of results, as rows of cells."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from seedrun.errors import SeedrunError
from seedrun.metrics.names import normalise
from seedrun.metrics.records.documents import documents
from seedrun.metrics.records.sheet import Row, Sheet
from seedrun.words import listed

_MOST_COLUMNS = 2_000
# As many as the largest CSV holds. JSON leaves out empty ones, so its size sets no bound.
_MOST_CELLS = 50_000_000


def read_json_sheet(path: Path, name: str, largest: int) -> Sheet:
    sheet = Sheet(name, [])
    found = documents(path, name, largest)
    first = list(islice(found, 2))
    records: Iterable[tuple[int, Any]] = chain(first, found)
    if len(first) == 1:
        records, sheet.unit = enumerate(_records(first[0][1], sheet.notes), 1), "record"
    rows = _rows(records, sheet)
    sheet.rows = ((line, cells + [""] * (len(sheet.header) - len(cells))) for line, cells in rows)
    return sheet


def _rows(records: Iterable[tuple[int, Any]], sheet: Sheet) -> list[Row]:
    """The header grows as keys appear, so earlier rows may be short."""
    header, places = sheet.header, dict[str, int]()
    rows: list[Row] = []
    for line, record in records:
        if not isinstance(record, dict):
            raise SeedrunError(
                f"{sheet.file}, {sheet.unit} {line}: it is not an object; "
                'write one for each run, like {"name": "base", "seed": 0, "acc": 0.93}.'
            )
        cells = [""] * len(header)
        for head, cell in _flatten(record):
            place = places.setdefault(normalise(head), len(places))
            if place == len(header):
                header.append(head)
                cells.append("")
            cells[place] = cell
        rows.append((line, cells))
        if len(header) > _MOST_COLUMNS:
            raise SeedrunError(f"{sheet.file} has more than {_MOST_COLUMNS:,} keys; keep fewer.")
        if len(header) * len(rows) > _MOST_CELLS:
            raise SeedrunError(
                f"{sheet.file} has more than {_MOST_CELLS:,} cells, counting every key in every"
                " record; keep fewer steps or keys."
            )
    return rows


def _records(document: Any, notes: list[str]) -> list[Any]:
    """From a list of records, an object around one, or the layouts that pandas writes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = [key for key, value in document.items() if value and _holds(value, dict)]
    if len(lists) == 1:
        if others := [key for key in document if key != lists[0]]:
            notes.append(f"left out {listed(others)}: the results are under {lists[0]}")
        return list(document[lists[0]])
    if lists and len(lists) == len(document):
        return [{"name": key, **record} for key in lists for record in document[key]]
    if _holds(document.get("columns"), str) and _holds(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if _holds(values, list) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if _holds(values, dict) and values and not all(key.isdigit() for key in document):
        rows: dict[str, dict[str, Any]] = {}
        for key, column in document.items():
            for row, cell in column.items():
                rows.setdefault(row, {})[key] = cell
        return list(rows.values())
    return values if _holds(values, dict) else [document]


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count("/") < 8:
            wraps = key in ("metrics", "results", "summary")
            yield from _flatten(value, prefix if wraps else f"{prefix}{key}/")
        elif value is not None:
            spell = str if type(value) in (str, int, float) else json.dumps
            yield prefix + key, spell(value)
