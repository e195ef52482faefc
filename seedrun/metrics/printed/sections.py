"""The heading that a list of `label: value` lines stands under."""

import re
from functools import lru_cache

from seedrun.metrics import names
from seedrun.metrics.printed.labels import split_in

_SETTINGS = re.compile(r"config\w*|args|arguments|options|settings|(?:hyper_?|h)param\w*")
_MOST_WORDS = 5
_DIGIT = re.compile(rb"\d")


class Sections:
    def __init__(self) -> None:
        self._line = 0
        self._heading = ""
        self._indent = 0

    def of(self, lines: list[bytes], index: int, number: int) -> str | None:
        """The context of the line at `index`, or None in a list of settings."""
        indent = _indent(lines[index])
        gap = number - self._line - 1
        is_within = 0 <= gap <= index and all(
            0 < self._indent <= _indent(line) for line in lines[index - gap : index]
        )
        if not is_within or indent < self._indent:
            self._heading = _heading_above(lines, index, indent)
            self._indent = indent
        self._line = number
        return None if self._heading == "config" else self._heading


def names_split(line: bytes) -> bool:
    """Whether it is a heading that holds for lines which are not indented, too."""
    return len(line) <= 120 and not _DIGIT.search(line) and bool(_heading(line, False))


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _heading_above(lines: list[bytes], index: int, indent: int) -> str:
    for line in reversed(lines[max(0, index - 8) : index]):
        is_outer = _indent(line) < indent
        if len(line) > 120 or not line.strip():
            break
        if (heading := _heading(line, is_outer)) is not None:
            return heading
    return ""


@lru_cache(maxsize=256)
def _heading(line: bytes, is_outer: bool) -> str | None:
    """None for a rule or a sibling whose value is text, above which the heading may yet stand."""
    text = line.decode(errors="replace").strip()
    words = names.words(text)
    if not words or (not is_outer and re.fullmatch(r"[\w.]+ ?[:=] ?[^\s\d]\S*", text)):
        return None
    if len(words) > _MOST_WORDS or re.search(r"\d|[:=] *\w+$|\.\.\.", text):
        return ""
    if is_outer and any(map(_SETTINGS.fullmatch, words)):
        return "config"
    if split := split_in(text):
        return split
    is_title = (
        is_outer and text.endswith(":") and not re.search(r"(?i)result|metric|summ|train", text)
    )
    return "_".join(words) if is_title else ""
