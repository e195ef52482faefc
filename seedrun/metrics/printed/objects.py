"""Printed JSON and Python dicts, on one line or several."""

import json
import re
from math import isnan
from typing import Any

from seedrun.metrics import names
from seedrun.metrics.nested import entries
from seedrun.metrics.printed.labels import context_in
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.pairs import is_noise
from seedrun.metrics.printed.passes import MOST_PASSES
from seedrun.metrics.printed.recipes import Recipe, make_recipe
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
_SPOT = re.compile(r"""["']: ?["']?(-?\d[\d.]*+(?:e[-+]?\d++)?)["']?[,}]""")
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
        # For the lines that are shaped like the last one that was opened.
        self.recipe: Recipe | None = None
        self._lines: list[bytes] = []
        self._start = self._first = self._depth = self._size = 0

    def open(self, line: bytes, start: int, number: int) -> bool:
        """False if the line holds no object that can be read."""
        self._start, self.recipe = start, None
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
        is_routine = text == first and "[" not in text[start:]
        for name, item, step in entries(value):
            # A key that stands on several lines does not say which of them this value is on.
            own = keyed.get(name) or keyed.get(name.rpartition("/")[2], [])
            ledger.text = (own[0] if len(own) == 1 else first).encode()
            found = parse_number(item) if isinstance(item, str) and len(item) < 30 else item
            if type(found) is float:
                series = ledger.series(context, name)
                series.add(found, step, number)
                is_routine &= series.count > MOST_PASSES
            elif names.is_measure(name):
                ledger.spoil(ledger.series(context, name), repr(item)[:40], number)
                is_routine = False
        if is_routine:
            self.recipe = self._find_places(text, context)
        return True

    def _find_places(self, text: str, context: str) -> Recipe | None:
        """Read the line again with each number replaced by its index, to see where each goes."""
        start = self._start
        spots = [slice(*match.span(1)) for match in _SPOT.finditer(text, start)]
        edges = [start, *(edge for spot in spots for edge in (spot.start, spot.stop)), len(text)]
        gaps = list(map(slice, edges[::2], edges[1::2], strict=True))
        probe = "".join(f"{text[gap]}{index}.125" for index, gap in enumerate(gaps))
        indexed = {index + 0.125: spot for index, spot in enumerate(spots)}
        places, steps = [], set()
        for name, item, step in entries(_parse(probe)):
            found = parse_number(item) if isinstance(item, str) else item
            if type(found) is float:
                if found not in indexed or not (isnan(step) or step in indexed):
                    return None
                places.append((self._ledger.series(context, name), indexed[found]))
                steps.add(indexed.get(step))
        # The digits of a time stamp say nothing, but those of `Fold 2:` do.
        is_numbered = "1" in context_in(re.sub(r"\d", "1", text[:start]))
        labels = [slice(start), *gaps] if is_numbered else gaps
        return make_recipe(text, places, steps.pop(), labels) if len(steps) == 1 else None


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
