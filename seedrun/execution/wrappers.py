"""What the text of a command, and of the shell scripts that it names, does to the hook."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from seedrun.capture.programs import starts_python

MOST_FILES = 20
MOST_PYTHON_FILES = 500
_MOST_BYTES = 1 << 16

# Signs that a wrapper uses the seed itself, or starts a program that the hook cannot enter.
_OTHER_PROGRAMS = re.compile(
    r"SEED|\b(?:Rscript|julia|matlab|octave|java|node|cargo|make|snakemake|docker|apptainer)\b"
    r"|^\s*(?:exec |bash |sh |source |\. )?[\w.]*/[\w./-]*(?<!\.py)(?<!python)(?<!python3)(?:\s|$)"
    r"|^\s*(?:bash|sh) ",
    re.MULTILINE,
)
_ADD_TO_PATH = "add to it, as in PYTHONPATH=src:$PYTHONPATH"
# What keeps Python from loading the hook, each with its cause and remedy.
_OBSTACLES = {
    r"\bPYTHONPATH\s*:?=(?![^\n;]*\$[{(]?PYTHONPATH)": f"replaces PYTHONPATH; {_ADD_TO_PATH}",
    r"\b(?:unset|env\s+-u)\s+PYTHONPATH": f"unsets PYTHONPATH; {_ADD_TO_PATH}",
    r"\benv\s+-i?\s": "empties the environment; leave out env -i",
    r"\bpython[\d.]*(?:\s+-[a-zA-Z]+)*?\s+-[bBdOPqRsuv]*[IES]": (
        "starts Python with -I, -E or -S; leave that flag out"
    ),
}
_READS_SEED = re.compile(
    r"""\$[{(]?SEED(RUN_SEED\w*)?\b|["']SEED(RUN_SEED\w*)?["']|seedrun\.seed"""
)
_WORD = re.compile(r"""[^\s"';|&<>()=]+""")


class LostHook(msgspec.Struct):
    """A Python script ran without the hook."""

    why: str
    # True where the script or its wrapper takes the seed from the environment by itself.
    is_seed_read: bool


def may_run_other_programs(command: Sequence[str], search_path: str | None) -> bool:
    """Whether the seed could take effect outside Python, where the hook would not see it."""
    if not command or starts_python(command, os.getcwd(), search_path):
        return False
    texts = [os.path.basename(command[0]), *(word for word in command[1:] if " " in word)]
    texts += (_text_of(word) for word in command[:3] if not word.endswith(".py"))
    return any(_OTHER_PROGRAMS.search(text) for text in texts)


def lost_hook(
    command: Sequence[str], cwd: Path, is_python: bool, loaded: Collection[str] | None
) -> LostHook | None:
    """`loaded` holds the project's files that the hook saw run. It is None if no hook ran."""
    if is_python and loaded is not None:
        return None
    texts = dict(islice(_texts(command, cwd), MOST_FILES))
    words = {word for text in texts.values() for word in _WORD.findall(text)}
    scripts = [cwd / word for word in sorted(words) if word.endswith(".py")]
    unseen = [s for s in scripts if s.is_file() and os.path.normpath(s) not in (loaded or ())]
    obstacles = (
        f"{name} {cause}"
        for name, text in texts.items()
        for pattern, cause in _OBSTACLES.items()
        if re.search(pattern, text)
    )
    why = next(obstacles, "Python did not load it" if is_python else None)
    names_python = is_python or any(word.startswith("python") for word in words)
    if not why or not (unseen or (loaded is None and names_python)):
        return None
    folders = {script.parent for script in unseen} or {cwd}
    files = islice((path for folder in folders for path in folder.rglob("*.py")), MOST_PYTHON_FILES)
    sources = [*texts.values(), *map(_text_of, unseen)]
    is_read = any(map(_READS_SEED.search, sources)) or any(
        _READS_SEED.search(_text_of(path)) for path in files if "site-packages" not in path.parts
    )
    return LostHook(why, is_read)


def _texts(command: Sequence[str], cwd: Path) -> Iterator[tuple[str, str]]:
    """The command, and each shell script or Makefile that it leads to, by name."""
    waiting = [("the command", " ".join(command))]
    seen: set[str] = set()
    for name, text in waiting:
        yield name, text
        for word in dict.fromkeys(_WORD.findall(text)):
            word = "Makefile" if word == "make" else word
            if word not in seen and not word.endswith(".py") and len(seen) < 1000:
                seen.add(word)
                if found := re.sub(r"(?m)^\s*#.*", "", _text_of(cwd / word)):
                    waiting.append((word, found))


def _text_of(path: str | Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                text = file.read(_MOST_BYTES)
            return "" if "\0" in text else text
    return ""
