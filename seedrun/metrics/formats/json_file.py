"""Metrics in JSON or JSON Lines."""

import json

from seedrun.errors import SeedrunError
from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.formats.one_seed import OneSeed
from seedrun.metrics.nested import entries
from seedrun.metrics.records.cells import parse_number
from seedrun.metrics.records.documents import documents, is_json
from seedrun.metrics.series import Readings

# Parsed JSON takes about ten times the room of its text.
_LARGEST_DOCUMENT = 4_000_000


recognises = is_json


def read(file: Written, *, deliberate: bool = False) -> Readings:
    """In a `deliberate` file every key is meant as a metric; others hold descriptions too."""
    readings = Readings(file.name)
    seeds = OneSeed(file.name)
    quoted: dict[str, str] = {}
    for line, document in documents(file.path, file.name, _LARGEST_DOCUMENT, file.start):
        for record in document if isinstance(document, list) else [document]:
            if not isinstance(record, dict):
                raise SeedrunError(
                    f'{file.name}:{line} is not a JSON object; write one like {{"acc": 0.93}}.'
                )
            seeds.see(record.get("seed"), line)
        for name, value, step in entries(document):
            number = parse_number(value) if isinstance(value, str) else value
            if type(number) is float:
                readings.add(name, number, step, line)
                if isinstance(value, str) and value[-1].isdigit() and name in readings.series:
                    quoted[name] = f"{file.name}:{line}: {name} is a string, read as {number:g}."
            elif deliberate or name in readings.series or _is_meant_as_metric(name, value):
                readings.withhold(name, json.dumps(value, ensure_ascii=False), line)
    readings.problems += [why for name, why in quoted.items() if names.role(name) == "result"]
    return readings


def _is_meant_as_metric(name: str, value: object) -> bool:
    return names.is_measure(name) and names.role(name) == "result" and not isinstance(value, bool)
