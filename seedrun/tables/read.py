"""A CSV, TSV, JSON or JSON Lines file as a source of results."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from seedrun.errors import SeedrunError
from seedrun.metrics import names as metric_names
from seedrun.model.results import Finding, Results
from seedrun.tables.columns import ROLES, Numbers, read_metrics
from seedrun.tables.exports import adapt_export
from seedrun.tables.gather import gather
from seedrun.tables.roles import (
    drop_summaries,
    find_name,
    need_seed,
    parse_columns,
    take_given,
    take_usual,
)
from seedrun.tables.table import Table, load_table

__all__ = ["parse_columns", "read_table"]


def read_table(path: Path, columns: Mapping[str, str], shown: str | None = None) -> list[Results]:
    """One `Results` for each name and task, in the file's order. Messages say `shown`."""
    table = load_table(path, shown or str(path))
    take_given(table, columns)
    adapt_export(table, is_named="name" in columns)
    take_usual(table, "name", "seed", "task")
    find_name(table)
    take_usual(table, "step")
    need_seed(table)
    drop_summaries(table)
    numbers = read_metrics(table)
    if "name" not in table.columns:
        numbers = _without_names(table, numbers, path.stem)
    results = gather(table, numbers)
    for note in table.sheet.notes:
        results[0].findings.append(
            Finding("table-read", "note", results[0].name, f"{table.file}: {note}.")
        )
    return results


def _without_names(table: Table, numbers: dict[str, Numbers], stem: str) -> dict[str, Numbers]:
    """The columns are the metrics of one experiment, or else one method each."""
    keys = list(numbers)
    last_words = {key.rpartition("_")[2] for key in keys}
    is_suffixed = (
        len(keys) > 1
        and len(last_words) == 1
        and metric_names.is_measure(*last_words)
        and all("_" in key and not metric_names.split(key) for key in keys)
    )
    if not is_suffixed and (len(keys) == 1 or any(map(metric_names.is_measure, keys))):
        runs = zip(*(table.columns[key] for key in _roles(table)), strict=True)
        if len(set(runs)) < len(table.lines):
            raise SeedrunError(
                f"{table.file} repeats seeds and has no name column to tell the experiments "
                "apart; add one, or name it with --columns name=COLUMN."
            )
        table.columns["name"] = [stem] * len(table.lines)
        return numbers
    metric = last_words.pop() if is_suffixed else "value"
    titles = [table.title(key)[: -len(metric) - 1 if is_suffixed else None] for key in keys]
    table.note("read each column as a method, since there is no name column")
    table.columns = {key: [*table.columns[key]] * len(keys) for key in _roles(table)}
    table.columns["name"] = [title for title in titles for _ in table.lines]
    table.lines = [*table.lines] * len(keys)
    return {metric: Numbers(*map(np.concatenate, zip(*numbers.values(), strict=True)))}


def _roles(table: Table) -> list[str]:
    return [key for key in ROLES if key in table.columns]
