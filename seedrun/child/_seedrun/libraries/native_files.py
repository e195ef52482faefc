"""Watching the functions that `openers.OPENERS` lists."""

from __future__ import annotations

import os
from functools import partial

from .. import files, origins
from ..openers import OPENERS
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator


def patch(module: Any) -> None:
    for name, functions, position, keyword, use in OPENERS:
        for function in functions.split() if name == module.__name__ else ():
            kind, _, member = function.rpartition(".")
            owner = getattr(module, kind, None) if kind else module
            watch(owner, member, after=partial(_opened, position, keyword, use))


def patch_sentencepiece(module: Any) -> None:
    """Its trainer names what it writes by a prefix, in keywords or in one string of flags."""

    def trained(call: Call) -> None:
        flags = [word.lstrip("-").partition("=") for word in str(call.get(0, "arg")).split()]
        given = {**{name: value for name, _, value in flags}, **call.kwargs}
        texts = given.get("input")
        note(texts.split(",") if isinstance(texts, str) else texts, "r")
        if given.get("model_prefix"):
            note([f"{given['model_prefix']}.{suffix}" for suffix in ("model", "vocab")], "w")

    watch(module.SentencePieceTrainer, "_Train", after=trained)


def _opened(position: int, keyword: str, use: str, call: Call) -> None:
    argument = call.get(position, keyword)
    if use == "draw":
        origins.drew_unseen()
    elif use == "mode":
        note(argument, call.get(position + 1, "mode") or "r")
    elif use != "rename":
        note(argument, use)
    elif any(_paths_in(argument)):
        files.renamed(call)


def note(argument: Any, use: str) -> None:
    """The listings that this makes are recorded, in place of the library's own."""
    for path in _paths_in(argument):
        if use == "listdir":
            os.listdir(path)
        elif use == "glob":
            _matches(path)
        elif use == "tree":
            for match in _matches(path):
                _note_tree(match, "r")
        elif use == "w":
            _note_tree(path, "w")
        else:
            # XGBoost takes the format as `train.txt?format=libsvm`.
            files.note(path.partition("?format=")[0], use)


def _matches(pattern: str) -> list[str]:
    import glob

    return [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)


def _note_tree(path: str, mode: str) -> None:
    if not os.path.isdir(path):
        files.note(path, mode)
        return
    for folder, _, names in os.walk(path):
        for name in names:
            # As readers do with `_SUCCESS` and `.part.crc`.
            if not name.startswith((".", "_")):
                files.note(os.path.join(folder, name), mode)


def _paths_in(argument: Any) -> Iterator[str]:
    """The local paths in an argument, which may as well be a file object, a URL or the data."""
    if isinstance(argument, (str, os.PathLike)):
        path = os.fsdecode(argument)
        if "://" not in path and "\0" not in path:
            yield os.path.expanduser(path)
    elif isinstance(argument, (tuple, dict)):
        for part in argument.values() if isinstance(argument, dict) else argument:
            yield from _paths_in(part)
    else:
        items = argument if isinstance(argument, list) else _texts_of(argument)
        # Only the first is tried, so that a million sentences or numbers cost nothing.
        first = items[0] if items else None
        if isinstance(first, (str, os.PathLike)) and (len(items) < 100 or os.path.exists(first)):
            yield from _paths_in(tuple(items))


def _texts_of(array: Any) -> list[Any]:
    """The items of a tensor, array or column, if they may be paths."""
    if type(array).__name__ == "EagerTensor" and array.dtype.name == "string":
        import numpy

        return [os.fsdecode(item) for item in numpy.array(array.numpy(), object).flat]
    is_text = getattr(getattr(array, "dtype", None), "kind", "") in ("O", "U")
    return list(array.tolist()) if is_text and array.ndim == 1 else []
