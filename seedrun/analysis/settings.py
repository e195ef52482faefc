"""Command lines and config files as flat names and values, so that two can be compared."""

import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
lazy import configparser
lazy import tomllib

lazy import yaml

# YAML's aliases can make a small file stand for billions of keys.
MOST_KEYS = 100_000

_OPTION = re.compile(r"--?[A-Za-z]")
_ASSIGNMENT = re.compile(r"([\w.+~/@-]+)=(.*)", re.DOTALL)
PLAIN_WORDS = "command"


def arguments_of(command: Sequence[str]) -> dict[str, str]:
    """`--lr 0.1`, `--lr=0.1` and `lr=0.1` by name, and the other words as `command`."""
    values = defaultdict(list)
    owner = PLAIN_WORDS
    for word in command:
        if assignment := _ASSIGNMENT.fullmatch(word):
            values[assignment[1]].append(assignment[2])
            owner = PLAIN_WORDS
        elif _OPTION.match(word) and word not in ("-m", "-u"):
            owner = word
            values.setdefault(owner, [])
        else:
            values[owner].append(word)
    return {name: shlex.join(words) or "given" for name, words in values.items()}


def keys_of(path: str, content: bytes) -> dict[str, str] | None:
    """None where the format is not known, or the file does not keep to it."""
    text = content.decode("utf-8-sig", errors="replace")
    try:
        match os.path.splitext(path)[1].lower():
            case ".json":
                tree = json.loads(text)
            case ".toml":
                tree = tomllib.loads(text)
            case ".yaml" | ".yml":
                # This loader builds only strings, whatever tags the file has. A masked secret
                # would read as an alias.
                tree = yaml.load(re.sub(r"(?<= )\*\*\*(?=\s|$)", "'***'", text), yaml.BaseLoader)
            case ".ini" | ".cfg" | ".conf":
                parser = configparser.ConfigParser(interpolation=None)
                parser.read_string(text)
                tree = {name: dict(section) for name, section in parser.items() if section}
            case _:
                return None
        keys = list(islice(_flatten("", tree), MOST_KEYS + 1))
    except ValueError, RecursionError, yaml.YAMLError, configparser.Error:
        return None
    return dict(keys) if len(keys) <= MOST_KEYS else None


def _flatten(name: str, tree: object) -> Iterator[tuple[str, str]]:
    if isinstance(tree, dict) and tree:
        for key, item in tree.items():
            yield from _flatten(f"{name}.{key}" if name else str(key), item)
    elif isinstance(tree, list) and any(isinstance(item, dict | list) for item in tree):
        for index, item in enumerate(tree):
            yield from _flatten(f"{name}[{index}]", item)
    elif isinstance(tree, list):
        yield name, f"[{', '.join(map(str, tree))}]"
    else:
        yield name, str(tree)
