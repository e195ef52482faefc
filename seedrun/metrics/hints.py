"""When no metric was found: the lines that may hold one, and the flag that would read each."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from math import isclose
from operator import itemgetter
from pathlib import Path

from seedrun.metrics import names
from seedrun.metrics.logs import last_lines
from seedrun.metrics.records.cells import NUMBER

_TAIL_BYTES = 1 << 16
_MOST_LINES = 200
_CLOSING_LINES = 10
_LONGEST = 200
_MOST = 3
_CAPTURE = r"([-+]?[\d.]+(?:[eE][-+]?\d+)?|nan|inf)"


def likely_lines(logs: Sequence[Path]) -> list[tuple[str, str]]:
    """Lines from the ends of the logs, the likeliest first, each with a value for `--metric`."""
    found: dict[str, tuple[int, str]] = {}
    for line in (line for log in logs for line in reversed(_short_lines(log))):
        # Of equals, the last number on a line is the likeliest.
        if best := max(reversed([*_candidates(line)]), key=itemgetter(0), default=None):
            found.setdefault(best[1], (best[0], line.strip()))
    by_score = sorted(found.items(), key=lambda item: -item[1][0])
    return [(line, flag) for flag, (_, line) in by_score[:_MOST]]


def unread_results(logs: Sequence[Path], read: Collection[float]) -> Iterator[tuple[str, str]]:
    """Closing lines that name a result, but none of whose numbers is among those that were read."""
    for line in (line for log in logs for line in reversed(_short_lines(log)[-_CLOSING_LINES:])):
        numbers = [float(text) for text in re.findall(r"(?<![\w.])-?\d+\.\d+(?![\w.])", line)]
        is_read = any(isclose(a, b, rel_tol=1e-2) for a in numbers for b in read)
        is_named = names.split(line) == "test" or any(map(names.is_measure, line.split()))
        if numbers and is_named and not is_read and names.split(line) != "train":
            score, flag = max(reversed([(0, ""), *_candidates(line)]), key=itemgetter(0))
            if score > 0:
                yield line.strip(), flag
        elif is_read and is_named:
            # What stands above this is an earlier point, not a closing result.
            return


def last_printed(logs: Sequence[Path]) -> str:
    lines = (line.strip() for log in logs for line in reversed(_short_lines(log)))
    return next(filter(None, lines), "")


def _short_lines(log: Path) -> list[str]:
    lines = last_lines(log, _TAIL_BYTES)[-_MOST_LINES:] if os.path.isfile(log) else []
    short = (line for line in lines if len(line) <= _LONGEST and "%|" not in line)
    return [line for line in short if line.expandtabs().isprintable()]


def _candidates(line: str) -> Iterator[tuple[int, str]]:
    for number in re.finditer(rf"(?<![\w.:/-]){NUMBER}(?![.:/-]?\d)", line):
        before, after = line[: number.start()], line[number.end() :]
        near = [*re.findall(r"[^\W\d]\w*", before)[-3:], *re.findall(r"[^\W\d]\w*", after)[:2]]
        measure = next(filter(names.is_measure, near), None)
        is_decimal = "." in number[0] or after.startswith("%")
        if is_decimal or measure or not near:
            name = (measure or max(near, key=len, default="result")).lower()
            score = 2 * bool(measure) + is_decimal - 2 * (names.role(name) != "result")
            yield score, f"{name}={_regex(before, after)}"


def _regex(before: str, after: str) -> str:
    """The text around the number, with room for other numbers and other padding."""
    start = max(0, len(before) - 40)
    lead = before[start:].partition(" ")[2] if start else before.lstrip()
    tail = re.match(r"%?\s*[^\W\d]*", after)
    has_words = bool(re.search(r"[^\W\d]", lead))
    anchor = "" if has_words or start else r"^\s*"
    end = "" if has_words else _loose(tail[0]) if tail and tail[0].strip() else _loose(after) + "$"
    return anchor + _loose(lead) + _CAPTURE + end


def _loose(text: str) -> str:
    def loosen(match: re.Match[str]) -> str:
        if match["number"]:
            return r"\S+?"
        return r"\s+" if match[0].isspace() else "." if match[0] == "'" else re.escape(match[0])

    return re.sub(rf"(?P<number>(?<![\w.]){NUMBER})|\s{{2,}}|[^\w :=,%]", loosen, text)
