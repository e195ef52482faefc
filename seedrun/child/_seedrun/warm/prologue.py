"""Finding the libraries that a script imports before it does anything else.

The project's files are read, never run. Only settings of a few known kinds are carried out, since
libraries read them as they load. The first statement of any other kind ends the prologue.
"""

from __future__ import annotations

import ast
import os
import sys
import warnings
from functools import partial
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name

from .. import places
from ..files import signature
from ..run import read_bytes
from .statements import Scope, is_import_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Action = Callable[[], object]


class End(Exception):
    """The rest is left to each run."""


class Missing(End):
    """An import that will raise ImportError."""


class Prologue:
    def __init__(
        self, load: Callable[[str, Action], None], apply: Callable[[Action], None]
    ) -> None:
        """`load` gets each import of a library, with the module's name; `apply` each setting."""
        self._load, self._apply = load, apply
        self._entered: set[str] = set()
        self._place = ""
        # What the files looked like when they were read.
        self.signatures: dict[str, object] = {}

    def follow(self, script: str, module: str) -> str:
        """Go through a script or else a module. Returns where the prologue ended early, if so."""
        try:
            if module:
                self._run_module(module)
            else:
                self._read(script, "__main__", None)
        except End:
            return self._place
        return ""

    def _run_module(self, name: str) -> None:
        self._place = name
        spec = _find(name)
        if spec and spec.submodule_search_locations is not None:
            spec = _find(name := f"{name}.__main__")
        if not spec or not spec.origin:
            raise End
        package = name.rpartition(".")[0]
        if package:
            self._import(package, lambda: __import__(package))
        sys.argv[0] = spec.origin
        self._read(spec.origin, "__main__", package)

    def _read(self, path: str, name: str, package: str | None) -> None:
        self.signatures[os.path.abspath(path)] = signature(path)
        try:
            # The run itself gives any warning about the source.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(read_bytes(path), path)
        except (OSError, SyntaxError, ValueError):
            self._place = places.relative(os.path.abspath(path))
            raise End from None
        self._walk(tree.body, Scope(path, name, package))

    def _walk(self, statements: list[ast.stmt], scope: Scope) -> None:
        for node in statements:
            self._place = f"{places.relative(os.path.abspath(scope.path))}:{node.lineno}"
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self._import_statement(node, scope)
            elif isinstance(node, ast.Try):
                self._try(node, scope)
            elif isinstance(node, ast.If) and scope.knows(node.test):
                self._walk(node.body if _attempt(scope.evaluate, node.test) else node.orelse, scope)
            elif scope.is_setting(node):
                self._apply(partial(_attempt, scope.execute, node))
            elif not scope.take_definition(node):
                raise End

    def _try(self, node: ast.Try, scope: Scope) -> None:
        try:
            self._walk(node.body, scope)
        except Missing:
            if not node.handlers or not is_import_error(node.handlers[0].type):
                raise End from None
            self._walk(node.handlers[0].body, scope)
        else:
            self._walk(node.orelse, scope)
        self._walk(node.finalbody, scope)

    def _import_statement(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                single = ast.copy_location(ast.Import([alias]), node)
                self._import(alias.name, partial(scope.execute, single))
        else:
            try:
                name = resolve_name("." * node.level + (node.module or ""), scope.package)
            except (ImportError, ValueError):
                raise End from None
            if name != "__future__" and self._import(name, lambda: scope.execute(node)):
                for alias in node.names:
                    self._enter(f"{name}.{alias.name}")
        scope.take_import(node)

    def _import(self, name: str, action: Action) -> bool:
        """Load a library, or read the project's module and return True."""
        parts = name.split(".")
        if not _is_own(parts[0]):
            if parts[0] not in sys.modules and not find_spec(parts[0]):
                raise Missing
            self._load(name, action)
            return False
        if not all(self._enter(".".join(parts[: n + 1])) for n in range(len(parts))):
            raise End
        return True

    def _enter(self, name: str) -> bool:
        spec = _find(name)
        if spec and spec.origin and name not in self._entered:
            self._entered.add(name)
            self._read(spec.origin, name, spec.parent)
        return bool(spec)


def _attempt(action: Callable[[Any], object], node: ast.AST) -> object:
    try:
        return action(node)
    except Exception:
        raise End from None


def _find(name: str) -> Any:
    """A module's spec, without importing the packages that hold it."""
    parent, _, last = name.rpartition(".")
    if not parent:
        return find_spec(name) if name != "__main__" else None
    folders = getattr(_find(parent), "submodule_search_locations", None)
    if not folders:
        return None
    # Under its full name, a namespace package would look for its parent in sys.modules.
    spec: Any = PathFinder.find_spec(last, list(folders))
    if spec and spec.submodule_search_locations is not None:
        spec.submodule_search_locations = list(
            getattr(spec.submodule_search_locations, "_path", spec.submodule_search_locations)
        )
    if spec:
        spec.name = name
    return spec


def _is_own(top: str) -> bool:
    if top in sys.modules:
        return top == "__main__"
    spec = find_spec(top)
    if spec and spec.has_location and spec.origin:
        return not places.is_library(spec.origin)
    return bool(spec and not all(map(places.is_library, spec.submodule_search_locations or ())))
