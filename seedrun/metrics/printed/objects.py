"""Printed JSON and Python dicts, on one line or several."""

import json
import re
from typing import Any

from seedrun.metrics import names
from seedrun.metrics.nested import entries
from seedrun.metrics.printed.labels import context_in
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.pairs import is_noise
from seedrun.metrics.records.cells import parse_number

_LARGEST = 1_000_000
_START = re.compile(r"""(?:\[ *+)?\{ *+(?:["']|$)|^\[ *+$""")
_GOES_ON = re.compile(rb"""\s|[\]}"'{]""")
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
# The pieces of a Python repr that JSON spells otherwise.
_PYTHON = re.compile(
    rf"""{_STRING}
    | (?:tensor|array|Array|np\.\w++)\(\[?(?P<wrapped>[-+\w.]++)\]?[^()]{{0,80}}+\)
    | (?<![\w.])(?P<key>\d++)(?=:)
    | \b(?:True|False|None|nan|inf)\b""",
    re.VERBOSE,
)
_KEYED = re.compile(r"""^[ {\[]*+["']([^"'\n]++)["']:.*""", re.MULTILINE)
_WORDS = {"True": "true", "False": "false", "None": "null", "nan": "NaN", "inf": "Infinity"}
_MORE_THAN_QUOTES = re.compile(rf"""["(\\]|\d:|{"|".join(_WORDS)}""")
_decode = json.JSONDecoder().raw_decode


def object_start(shape: str) -> int | None:
    start = _START.search(shape) if "{" in shape or "[" in shape else None
    return start.start() if start else None


class Objects:
    """Reads an object once its brackets close. The scanner feeds it lines while it is open."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.is_open = False
        self._lines: list[bytes] = []
        self._start = self._first = self._depth = self._size = 0

    def open(self, line: bytes, start: int, number: int) -> bool:
        """False if the line holds no object that can be read."""
        self._start = start
        self._depth = _depth(line)
        if self._depth <= 0:
            return self._read(line.decode(errors="replace"), number)
        self.is_open, self._lines, self._first, self._size = True, [line], number, len(line)
        return True

    def feed(self, line: bytes) -> bool:
        """False if the line is no part of the object, which is then given up."""
        self._size += len(line) + 50
        if self._size > _LARGEST or not _GOES_ON.match(line):
            self.is_open = False
            return False
        self._lines.append(line)
        self._depth += _depth(line)
        if self._depth <= 0:
            self.is_open = False
            self._read(b"\n".join(self._lines).decode(errors="replace"), self._first)
        return True

    def _read(self, text: str, number: int) -> bool:
        start = self._start
        value = _parse(text[start:])
        if value is None:
            return False
        lead = text[:start]
        if lead and (is_noise(lead) or re.search(r"(?i)(?:param|config|args)\w*\W*$", lead[-40:])):
            return True
        context = context_in(lead) if lead else ""
        ledger = self._ledger
        first = text.partition("\n")[0]
        keyed: dict[str, list[str]] = {}
        for match in _KEYED.finditer(text) if "\n" in text else ():
            keyed.setdefault(names.normalise(match[1]), []).append(match[0])
        for name, item, step in entries(value):
            # A key that stands on several lines does not say which of them this value is on.
            own = keyed.get(name) or keyed.get(name.rpartition("/")[2], [])
            ledger.text = (own[0] if len(own) == 1 else first).encode()
            found = parse_number(item) if isinstance(item, str) and len(item) < 30 else item
            if type(found) is float:
                ledger.series(context, name).add(found, step, number)
            elif names.is_measure(name):
                ledger.spoil(ledger.series(context, name), repr(item)[:40], number)
        return True


def _depth(line: bytes) -> int:
    return line.count(b"{") + line.count(b"[") - line.count(b"}") - line.count(b"]")


def _parse(text: str) -> Any:
    for is_python in (False, True):
        try:
            return _decode(_as_json(text) if is_python else text)[0]
        except ValueError, RecursionError:
            continue
    return None


def _as_json(text: str) -> str:
    if not _MORE_THAN_QUOTES.search(text):
        return text.replace("'", '"')
    return _PYTHON.sub(_respell, text)


def _respell(match: re.Match[str]) -> str:
    if match["key"]:
        return f'"{match[0]}"'
    if match[0][0] == "'":
        return json.dumps(match[0][1:-1])
    if match["wrapped"] and re.search(r", *[-\d]", match[0]):
        return "null"
    word = match["wrapped"] or match[0]
    return _WORDS.get(word, word.removesuffix("."))
