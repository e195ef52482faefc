"""Metrics in JSON or JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from seedrun.errors import SeedrunError
from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.formats.one_seed import OneSeed
from seedrun.metrics.formats.rows import FIRST_ROWS, Rows, step_order
from seedrun.metrics.nested import entries, in_order, step_rank, steps_of
from seedrun.metrics.records.cells import parse_number
from seedrun.metrics.records.documents import documents, is_json
from seedrun.metrics.series import Readings

# Parsed JSON takes about ten times the room of its text.
_LARGEST_DOCUMENT = 4_000_000


recognises = is_json


def read(file: Written, *, deliberate: bool = False) -> Readings:
    """In a `deliberate` file every key is meant as a metric; others hold descriptions too."""
    rows = Rows(file)
    readings = rows.readings
    quoted: dict[str, str] = {}
    records = _records(file)
    first = list(islice(records, 0 if deliberate else FIRST_ROWS))
    steps = _step_keys([record for _, record in first])
    add = readings.add if deliberate else rows.add
    # A list in each of several rows is no curve, whatever it is called.
    uses = Counter(key for _, row in first for key in row if isinstance(row[key], list))
    has_curves = max(uses.values(), default=0) < 2
    for line, record in chain(first, records):
        for name, value, step in entries(record, step_keys=steps, has_curves=has_curves):
            number = parse_number(value) if isinstance(value, str) else value
            if type(number) is float:
                add(name, number, step, line)
                if isinstance(value, str) and value[-1].isdigit() and name in readings.series:
                    quoted[name] = f"{file.name}:{line}: {name} is a string, read as {number:g}."
            elif isinstance(value, bool) and not deliberate:
                add(name, value, step, line)
            elif isinstance(value, list) and not deliberate:
                if not all(isinstance(item, str) for item in value):
                    rows.add_list(name, line)
            elif deliberate or name in readings.series or _is_meant_as_metric(name):
                readings.withhold(name, json.dumps(value, ensure_ascii=False), line)
    readings = rows.finish()
    readings.problems += [
        why
        for name, why in quoted.items()
        if name in readings.series and names.role(name) == "result"
    ]
    return readings


def _records(file: Written) -> Iterator[tuple[int, dict[str, Any]]]:
    seeds = OneSeed(file.name)
    for line, document in documents(file.path, file.name, _LARGEST_DOCUMENT, file.start):
        for record in in_order(document) if isinstance(document, list) else [document]:
            if not isinstance(record, dict):
                raise SeedrunError(
                    f'{file.name}:{line} is not a JSON object; write one like {{"acc": 0.93}}.'
                )
            seeds.see(record.get("seed"), line)
            yield line, record


def _step_keys(records: list[dict[str, Any]]) -> list[str]:
    found = [steps_of(record) for record in records]
    ranked = sorted(
        {key for steps in found for key in steps}, key=lambda key: (step_rank(key), key)
    )
    return step_order({key: [steps[key] for steps in found if key in steps] for key in ranked})


def _is_meant_as_metric(name: str) -> bool:
    return names.is_measure(name) and names.role(name) == "result"
