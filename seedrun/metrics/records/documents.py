"""JSON files: one value, one on each line, or several indented ones in a row."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from seedrun.errors import SeedrunError
from seedrun.metrics.logs import lines_before
from seedrun.metrics.records.sheet import reading

_VISIBLE = re.compile(r"\S")
_decode = json.JSONDecoder().raw_decode


def is_json(path: Path) -> bool:
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return True
    with path.open("rb") as file:
        return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{", file.read(1024)))


def documents(path: Path, name: str, largest: int, start: int = 0) -> Iterator[tuple[int, Any]]:
    """Each value after byte `start`, with the line that it starts on."""
    with reading(name), path.open("rb") as raw:
        first = lines_before(raw, start) + 1
        with io.TextIOWrapper(raw, encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(largest), ""), first):
                if line.isspace():
                    continue
                try:
                    value = json.loads(line)
                except ValueError, RecursionError:
                    yield from _values(_rest(file, line, f"{name}:{number}", largest), name, number)
                    return
                yield number, value


def _rest(file: TextIO, line: str, where: str, largest: int) -> str:
    text = line + file.read(largest)
    if len(text) > largest:
        raise SeedrunError(
            f"{where} is not valid JSON, or starts a value of more than {largest // 10**6} MB; "
            "write one JSON object on each line."
        )
    return text


def _values(text: str, name: str, first: int) -> Iterator[tuple[int, Any]]:
    """Values that follow one another, however they are broken into lines."""
    line, counted, position = first, 0, 0
    while start := _VISIBLE.search(text, position):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, position = _decode(text, counted)
        except json.JSONDecodeError as error:
            # An error at the very end belongs to the last line that holds anything.
            at = first + text.count("\n", 0, min(error.pos, len(text.rstrip())))
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise SeedrunError(f"{name}:{at} is not valid JSON: {cause}.") from None
        except ValueError, RecursionError:
            raise SeedrunError(
                f"{name}:{line} is nested too deeply or too large to read."
            ) from None
        yield line, value
