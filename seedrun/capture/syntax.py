"""Whether two versions of a Python file differ in more than comments and layout."""

import contextlib
import warnings
from collections.abc import Callable, Mapping
lazy import ast

from seedrun.model.checksum import digest
from seedrun.model.inputs import SYNTAX, split_key
from seedrun.store.cache import Cache


class SyntaxDigests:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known: dict[str, str] = {}

    def inputs(self, inputs: Mapping[str, str], read: Callable[[str], bytes]) -> dict[str, str]:
        """A `syntax:` input for each Python file among the code. `read` takes a file's name."""
        found = {}
        for key in [key for key in inputs if key.startswith("code:") and key.endswith(".py")]:
            checksum, name = inputs[key], split_key(key)[1]
            if checksum not in self._known:
                with contextlib.suppress(OSError):
                    if digest(content := read(name)) == checksum:
                        self._known[checksum] = self._of(content, checksum)
            if self._known.get(checksum):
                found[f"{SYNTAX}:{name}"] = self._known[checksum]
        return found

    def _of(self, content: bytes, checksum: str) -> str:
        subject = f"syntax of {checksum}"
        if known := self._cache.load(subject, str):
            return known
        try:
            with warnings.catch_warnings(action="ignore"):
                # Docstrings stay in the tree, since programs read them.
                found = digest(ast.dump(ast.parse(content)).encode(errors="backslashreplace"))
        except SyntaxError, ValueError, RecursionError, MemoryError:
            return ""
        # A short file is parsed sooner than its digest is saved.
        if len(content) > 2_000:
            self._cache.save(subject, found)
        return found
