"""A column's cells as numbers, labels or seeds."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seedrun.errors import SeedrunError
from seedrun.metrics import names as metric_names
from seedrun.metrics.records.cells import essence, is_blank, is_list, is_number, parse_number
from seedrun.seeds import LARGEST_SEED
from seedrun.tables.table import Table

type Integers = NDArray[np.int64]
ROLES = ("name", "seed", "task", "step", "metric")


class Numbers(NamedTuple):
    # An empty cell is NaN too.
    values: NDArray[np.float64]
    is_given: NDArray[np.bool_]


class Labels(NamedTuple):
    # In the file's order.
    distinct: list[str]
    # Each row's place among them.
    places: Integers


def read_metrics(table: Table) -> dict[str, Numbers]:
    """Every column that holds numbers and has no other role."""
    metrics, words, lists, empty = {}, [], [], []
    for key, cells in table.columns.items():
        if key in ROLES:
            continue
        if all(map(is_blank, cells)):
            empty.append(key)
        elif all(is_list(cell) or is_blank(cell) for cell in cells):
            lists.append(key)
        elif _is_text(key, cells):
            words.append(key)
        else:
            metrics[key] = read_numbers(table, key)
    table.drop_columns(words, "text, not numbers")
    table.drop_columns(lists, "lists, not single numbers")
    table.drop_columns(empty, "empty")
    if not metrics or not table.lines:
        raise SeedrunError(f"{table.file} has no column of numbers to report, besides the seed.")
    return metrics


def _is_text(key: str, cells: Sequence[str]) -> bool:
    """Under a name such as `acc`, a cell like `0.9 ± 0.1` is a mistake to name, not text."""
    if metric_names.is_measure(key) and metric_names.role(key) == "result":
        return all(re.fullmatch(r"[^\W\d][\w ./-]*", c) and not is_number(c) for c in cells)
    return not is_number(cells[0]) and not any(map(is_number, set(cells)))


def read_numbers(table: Table, key: str) -> Numbers:
    cells = table.columns[key]
    numbers = table.sheet.numbers(cells, table.lines)
    values = np.array(numbers, dtype=float)
    is_given = np.ones(len(cells), dtype=bool)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if numbers[index] is None:
            is_given[index] = False
            if not is_blank(cell := cells[index]):
                cause = f"{table.title(key)} is {cell[:40]!r}, which is not a number"
                raise table.error(index, f"{cause}; correct or empty it.")
    if "metric" not in table.columns and "%" in "".join(cells):
        _refuse_fractions(table, key, numbers)
    return Numbers(values, is_given)


def _refuse_fractions(table: Table, key: str, numbers: list[float | None]) -> None:
    for index, (number, cell) in enumerate(zip(numbers, table.columns[key], strict=True)):
        if number and abs(number) <= 1 and "%" not in cell:
            raise table.error(
                index,
                f"{table.title(key)} is {cell} here but a percentage in other rows; "
                "write them all one way.",
            )


def read_labels(table: Table, role: str) -> Labels:
    """Of several spellings of one label, the first counts."""
    cells = table.columns[role]
    distinct: list[str] = []
    by_essence: dict[str, int] = {}
    places = {}
    for cell in dict.fromkeys(cells):
        label = " ".join(cell.split())
        if not label:
            raise table.error(cells.index(cell), f"the {role} is empty; fill it in on every row.")
        place = places[cell] = by_essence.setdefault(essence(label), len(distinct))
        if place == len(distinct):
            distinct.append(label)
        elif distinct[place] != label:
            table.note(f"read the {role} {label} as {distinct[place]}")
    return Labels(distinct, _looked_up(cells, places))


def read_seeds(table: Table) -> Integers:
    cells = table.columns["seed"]
    seeds = {}
    for cell in dict.fromkeys(cells):
        text = re.sub(r"(?i)^\s*(?:seed|run|s)[-_ =]?", "", cell)
        seed = parse_number(text, table.sheet.decimal or ",")
        if seed is None or not seed.is_integer() or not 0 <= seed <= LARGEST_SEED:
            cause = f"the seed is {cell[:40]!r}, not a whole number from 0 to {LARGEST_SEED}."
            raise table.error(cells.index(cell), cause)
        seeds[cell] = int(seed)
    return _looked_up(cells, seeds)


def _looked_up(cells: Sequence[str], numbers: Mapping[str, int]) -> Integers:
    return np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells))
