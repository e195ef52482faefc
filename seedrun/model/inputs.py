"""A run's inputs: `kind:name` keys, each with a checksum, version or value."""

import re
from collections.abc import Iterable, Iterator, Mapping
from operator import eq
from typing import Literal, get_args

type Aspect = Literal["code", "data", "config", "packages"]

COMMAND = "option:command"
# The kind for what a listing of a folder showed, such as `listing:data/*.csv`.
LISTING = "listing"
# The kind for a digest of a Python file's syntax tree, which comments and layout leave as it is.
SYNTAX = "syntax"
ABSENT = "absent"
# A file that the run wrote itself. It agrees with any checksum.
OUTPUT = "output"
# A file that changed during a run whose writes cannot be observed. If it does so in every run
# it is an output; if only in some, somebody edited it.
REWRITTEN = "rewritten"

ASPECTS: dict[str, Aspect] = {
    "code": "code",
    SYNTAX: "code",
    # Tracked files by git's blob id, for programs whose use of code cannot be observed.
    "tracked": "code",
    "data": "data",
    # Files that a run read, by size and time, where together they are too large to hash unasked.
    "bulk": "data",
    LISTING: "data",
    "config": "config",
    "option": "config",
    "variable": "config",
    "package": "packages",
}
READ_KINDS = ("data", "bulk", "config")
FILE_KINDS = ("code", "tracked", *READ_KINDS)
_DATA_FILE = re.compile(
    r"(?i)\.(csv|tsv|parquet|feather|arrow|xlsx?|rds|rda|rdata|sav|dta|mat|h5|npy|npz)(\.gz)?$"
)
_RESULT_WORDS = re.compile(r"(?i)result|output|report|metric|score|model|(?<![a-z])(out|logs?)\b")


def split_key(key: str) -> tuple[str, str]:
    kind, _, name = key.partition(":")
    return kind, name


def is_listing(key: str) -> bool:
    return key.startswith(f"{LISTING}:")


def is_missed(key: str, value: str) -> bool:
    """Whether it is a file that the run looked for and did without."""
    return value == ABSENT and split_key(key)[0] in READ_KINDS


def files_read(inputs: Mapping[str, str]) -> list[str]:
    pairs = (split_key(key) for key, value in inputs.items() if value != ABSENT)
    return [name for kind, name in pairs if kind in READ_KINDS]


def is_among(name: str, paths: Iterable[str]) -> bool:
    """Whether a file is one of these or lies in one. They may hold `{seed}` and `*`."""
    for path in paths:
        pattern = re.escape(path).replace(r"\{seed\}", r"\d+").replace(r"\*", "[^/]*")
        # SQLite keeps a database's latest changes in a file beside it.
        if re.match(f"{pattern}(/|$|-wal$)", name):
            return True
    return False


def aspect_of(key: str) -> Aspect:
    kind, name = split_key(key)
    return "data" if kind == "tracked" and is_data_set(name) else ASPECTS[kind]


def is_data_set(name: str) -> bool:
    """Whether a tracked file is data, which only its name can tell where reads are not seen."""
    return bool(_DATA_FILE.search(name)) and not _RESULT_WORDS.search(name)


def differing(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    """The inputs that both sides used and that differ.

    An input of one side only is no difference: seeds may take different branches.
    """
    if not before or before is after or before == after:
        return
    for key, value in after.items():
        earlier = before.get(key, value)
        if earlier != value and not (
            _agree(key, earlier, value) or _is_restyled(key, before, after)
        ):
            yield key


def _is_restyled(key: str, before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    """Whether it is Python code that differs only in comments and layout."""
    kind, name = split_key(key)
    syntax = f"{SYNTAX}:{name}"
    return kind == SYNTAX or (kind == "code" and before.get(syntax, "") == after.get(syntax))


def _agree(key: str, first: str, second: str) -> bool:
    if is_listing(key):
        # Several digests, any of which can show that the runs had the same data.
        return any(map(eq, first.split(), second.split(), strict=False))
    return OUTPUT in (first, second)


def describe(key: str, before: str, after: str) -> str:
    """One changed input, in words."""
    kind, name = split_key(key)
    if kind in FILE_KINDS:
        return name
    if kind == LISTING:
        return f"the listing of {name.removesuffix('*')}"
    if kind == "variable":
        return f"the variable {name}"
    label = name if kind == "package" else "the command" if key == COMMAND else f"--{name}"
    return f"{label} ({before} → {after})"


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Each difference once, in words. A folder is named only where none of its files is."""
    keys = differing(before, after)
    words = list(dict.fromkeys(describe(key, before[key], after[key]) for key in keys))
    return [
        word
        for word in words
        if not (word.endswith("/") and any(w != word and w.startswith(word) for w in words))
    ]


def changes_by_aspect(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, list[str]]:
    changed = {key: after[key] for key in differing(before, after)}
    return {
        aspect: changes(before, {k: v for k, v in changed.items() if aspect_of(k) == aspect})
        for aspect in get_args(Aspect.__value__)
    }
