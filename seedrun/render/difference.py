"""What `diff` found, for a terminal."""

from collections.abc import Mapping, Sequence

import typer

from seedrun.model.difference import Change, Topic
from seedrun.render.text import aligned, plain

MOST_CHANGES = 15
MOST_DIFF_LINES = 200
LONGEST_VALUE = 70

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_LABELS = {"variable": "${}", "installed": "{} (not imported)", "seeds": ""}


def print_differences(
    a: str,
    b: str,
    found: Mapping[Topic, Sequence[Change]],
    code: str,
    problem: str | None,
    *,
    full: bool,
) -> None:
    print(plain(f"{a} → {b}"), end="\n\n")
    for aspect, changes in found.items():
        differs = any(change.counts for change in changes)
        verb = "differ" if aspect == "seeds" else "differs"
        typer.secho(f"{aspect:<12} {verb if differs else 'same'}", bold=differs)
        shown = changes if full else changes[:MOST_CHANGES]
        for line in aligned([[_label(c), _values(c, full)] for c in shown]):
            print(f"    {line.strip()}")
        _say_rest(len(changes) - len(shown), "    ")
        if aspect == "code" and problem:
            print(plain(f"    Not every line can be shown: {problem}."))
    lines = code.split("\n") if code else []
    shown_lines = lines if full else lines[:MOST_DIFF_LINES]
    if lines:
        print()
    for line in shown_lines:
        typer.secho("\t".join(map(plain, line.split("\t"))), fg=_COLOURS.get(line[:1]))
    _say_rest(len(lines) - len(shown_lines), "")


def _say_rest(count: int, indent: str) -> None:
    if count:
        print(f"{indent}and {count:,} more; --full shows them")


def _label(change: Change) -> str:
    return _LABELS.get(change.kind, "{}").format(change.name)


def _values(change: Change, full: bool) -> str:
    if change.kind == "file":
        if change.a and change.b:
            return f"changed ({_short(change.a, full)} → {_short(change.b, full)})"
        return f"used only by the {'first' if change.a else 'second'}"
    if change.kind == "line":
        return f"- {_short(change.a, full)}" if change.a else f"+ {_short(change.b, full)}"
    return f"{_short(change.a, full)} → {_short(change.b, full)}"


def _short(value: str | None, full: bool) -> str:
    if value is None:
        return "(none)"
    if full:
        return value
    if value.startswith("sha256:"):
        return value[:15]
    return value if len(value) <= LONGEST_VALUE else f"{value[:LONGEST_VALUE]}…"
