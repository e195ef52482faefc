"""From the bytes of a plan to its keys, or to an error that names the key or the line."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from seedrun.errors import SeedrunError
from seedrun.plan.keys import ExperimentKeys, PlanKeys, SearchKeys
from seedrun.words import listed

MOST_BYTES = 1024 * 1024

_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def parse(path: Path) -> Any:
    """A `PlanKeys`."""
    document = _known_keys(_document(path), PlanKeys, "")
    if isinstance(document.get("experiments"), dict):
        document["experiments"] = {
            name: _table(table, ExperimentKeys, f"experiments.{name}")
            for name, table in document["experiments"].items()
        }
    if "search" in document:
        document["search"] = _table(document["search"], SearchKeys, "search")
    return _converted(document, PlanKeys, "")


def _document(path: Path) -> dict[str, Any]:
    with open(path, "rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise SeedrunError(f"A plan is at most {MOST_BYTES // 2**20} MiB; is this the right file?")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SeedrunError(f"Line {line} is not UTF-8; save the file as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SeedrunError(
            f'This is not valid TOML: {error}. Text goes in plain quotes, as in seeds = "0-4".'
        ) from None


def _table(table: object, kind: Any, place: str) -> Any:
    if not isinstance(table, dict):
        raise SeedrunError(f"{place} must be a table: write [{place}], and command = … below it.")
    return _converted(_known_keys(table, kind, place), kind, place)


def _known_keys(table: dict[str, Any], kind: Any, place: str) -> dict[str, Any]:
    """The table with its keys as the structs spell them: `override-seeds` has an underscore."""
    known: dict[str, Any] = {}
    where = f" in [{place}]" if place else ""
    for key, value in table.items():
        name = key.replace("-", "_").lower()
        if name in known:
            raise SeedrunError(f"The key {name} is given twice{where}; keep one.")
        if name not in kind.__struct_fields__:
            raise SeedrunError(f"There is no key {key!r}{where}; {_remedy(name, kind)}")
        known[name] = value
    return known


def _remedy(name: str, kind: Any) -> str:
    if name in PlanKeys.__struct_fields__:
        return "it holds for the whole plan, so move it above the first [table]."
    if name in ExperimentKeys.__struct_fields__:
        return "it belongs under an [experiments.NAME] table."
    if name == "direction":
        return 'write maximize = "METRIC" or minimize = "METRIC".'
    if nearest := difflib.get_close_matches(name, kind.__struct_fields__, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"choose from {listed(kind.__struct_fields__, most=40)}."


def _converted(table: dict[str, Any], kind: Any, place: str) -> Any:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        key = ".".join(filter(None, [place, path.rstrip("`").replace("[...]", "")]))
        problem = problem.replace("Object missing required field", "It lacks the key")
        problem = re.sub(r"`([a-z |]+)`", _in_words, problem)
        raise SeedrunError(f"{key}: {problem}.") from None


def _in_words(match: re.Match[str]) -> str:
    return " or ".join(_WORDS.get(kind, kind) for kind in match[1].split(" | ") if kind != "null")
