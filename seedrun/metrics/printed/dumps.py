"""Dumps of settings: lists of `key: value` lines in which many values are no numbers."""

import re
from collections import Counter
from collections.abc import Mapping

from seedrun.metrics import names
from seedrun.metrics.series import Series

_ENTRY = re.compile(
    rb"""(?:.{0,80}?(?:\]\ -|INFO\]?(?:\ [-|]|:)?)(?=\ ))?  # a logger's prefix
    (?P<indent>(?:[\s|`+-]|\xe2\x94.)*+)                    # spaces, or the branches of a tree
    (?: ['"]?[A-Za-z_][\w./-]*+(?:\ [\w./-]++){0,3}['"]?\ *+[:=]\s*+
        (?: (?P<text>(?!(?i:nan|inf)\b|tensor|np\.)[A-Za-z_'"/<~\[({]|\.+/) | $ | [-+.\d] )
      | (?<=-\ ) | \D{0,40}$ )""",
    re.VERBOSE,
)
# A list is followed this many lines each way.
_REACH = 300
_FEWEST_ENTRIES, _FEWEST_TEXTS = 4, 2
# Results are seldom listed at this length among words.
_MANY_ENTRIES, _MANY_TEXTS = 12, 4


class Dumps:
    def __init__(self) -> None:
        # The last line of the list that was looked at last, and what it holds.
        self._end = self._entries = self._texts = 0
        self._points = Counter[Series]()
        self._indented: set[Series] = set()
        self._in_long_list: set[Series] = set()

    def see(self, series: Series, lines: list[bytes], index: int, number: int) -> None:
        """Call this before the value on that line is added."""
        if series.count > self._points[series] or not (entry := _ENTRY.match(lines[index])):
            return
        if number > self._end:
            above = _entries(lines[max(0, index - _REACH) : index][::-1])
            below = _entries(lines[index : index + _REACH])
            self._end = number + len(below) - 1
            self._entries = sum(b":" in each[0] or b"=" in each[0] for each in above + below)
            self._texts = sum(bool(each["text"]) for each in above + below)
        is_indented = len(entry["indent"]) > 1
        is_tree = b"\xe2" in entry["indent"]
        if self._entries >= _FEWEST_ENTRIES and self._texts >= _FEWEST_TEXTS - is_tree:
            self._points[series] += 1
            if is_indented:
                self._indented.add(series)
            if self._entries >= _MANY_ENTRIES and self._texts >= _MANY_TEXTS:
                self._in_long_list.add(series)

    def settings(self, found: Mapping[str, Series]) -> set[str]:
        """The keys of those that were only ever listed among words, before the work began."""
        listed = {key: each for key, each in found.items() if self._points[each] == each.count}
        others = [(key, each) for key, each in found.items() if key not in listed]
        curves = [each for key, each in others if each.count > 1 and _is_result(key)]
        start = min((each.first_line for each in curves), default=0)
        end = max((each.line for key, each in others if _is_known(key)), default=start)
        settings = set()
        for key, series in listed.items():
            if 0 < start < series.first_line:
                continue
            is_long = series in self._in_long_list
            if _is_known(key):
                is_set_off = is_long or series in self._indented
                is_setting = is_set_off and start > 0 and len(set(series.values)) == 1
            else:
                is_setting = is_long or series.first_line < end
            if is_setting:
                settings.add(key)
        return settings


def _entries(lines: list[bytes]) -> list[re.Match[bytes]]:
    found = []
    for line in lines:
        if not (entry := _ENTRY.match(line)):
            break
        found.append(entry)
    return found


def _is_result(key: str) -> bool:
    return names.role(key.partition(" ")[2]) == "result"


def _is_known(key: str) -> bool:
    return _is_result(key) and names.is_measure(key.partition(" ")[2])
