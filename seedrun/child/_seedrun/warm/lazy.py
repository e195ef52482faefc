"""Parts of a library that load only once they are used, as torch._dynamo does for an optimiser.

seedrun learns them from an experiment's earlier runs. Each is then loaded earlier than in a cold
run, so this is done only for libraries whose parts do not depend on when they load.
"""

from __future__ import annotations

import os
import re
import sys

from .. import places, run
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

LIBRARIES = ("torch", "numpy", "scipy", "sklearn", "pandas", "transformers")
# Variables that native code may read, where Python does not see it.
_NATIVE = re.compile(r"THREADS|^(OMP|GOMP|KMP|MKL|OPENBLAS|BLIS|NPY|ARROW|CUDA|LD)_")


def shareable(imports: list[str]) -> list[str]:
    """Of the modules that runs imported for themselves, those that the server may load."""
    loaded = sys.modules.keys() & set(LIBRARIES) if _is_use_seen() else set()
    return [n for n in imports if n.partition(".")[0] in loaded and n not in sys.modules]


def _is_use_seen() -> bool:
    """Whether this Python asks a loaded module's private `_initializing`, as `Parts` needs."""
    spec: Any = places.__spec__
    probe = spec._initializing = Parts(set(), [], set())
    probe.await_use()
    __import__(places.__name__)
    spec._initializing = False
    return not probe.is_awaited


def watch_run(shared: dict[str, str], loaded: list[Parts]) -> None:
    """Leave a receipt for each variable that is given another value than the server's."""

    def setting(call: Call) -> None:
        name, *value = map(os.fsdecode, call.args)
        if not run.importing and shared.get(name) != (value[0] if value else None):
            run.write_once("set", name)

    watch(os, "putenv", after=setting)
    watch(os, "unsetenv", after=setting)
    for parts in loaded:
        parts.await_use()
    if loaded and sys.version_info < (3, 11):
        # There `importlib.import_module` takes a lock instead of asking `_initializing`.
        watch(sys.modules["_frozen_importlib"]._ModuleLockManager, "__enter__", before=_locking)


def _locking(call: Call) -> None:
    spec = getattr(sys.modules.get(call.args[0]._name), "__spec__", None)
    bool(getattr(spec, "_initializing", False))


class Parts:
    """Parts that were loaded together. They become a run's inputs when it first asks for one.

    Python asks each module that is imported again whether it is still `_initializing`. This
    object stands in for the answer, which adds no frame to the import.
    """

    def __init__(self, names: set[str], lines: list[tuple[Any, ...]], read: set[str]) -> None:
        specs = (getattr(sys.modules[name], "__dict__", {}).get("__spec__") for name in names)
        self._specs: list[Any] = [spec for spec in specs if places.is_installed(_origin(spec))]
        self._is_native = any(_origin(spec).endswith(".so") for spec in self._specs)
        self._lines, self._read = lines, read
        self._variables = dict(os.environ)
        # For each package that was there before, the parts that now show as its attributes.
        self._attributes: dict[str, list[str]] = {}
        for parent, _, last in (name.rpartition(".") for name in names):
            if parent in sys.modules and parent not in names:
                self._attributes.setdefault(parent, []).append(last)
        self._to_restore: list[Callable[[], None]] | None = None
        # Those loaded before, which these may rest on.
        self.earlier: Parts | None = None
        for spec in self._specs:
            spec._initializing = self

    def depends_on(self, name: str) -> bool:
        return "SEED" not in name and (
            name in self._read or (self._is_native and bool(_NATIVE.search(name)))
        )

    def await_use(self) -> None:
        """Call in a run."""
        self._to_restore = [self._hide(*each) for each in self._attributes.items()]

    @property
    def is_awaited(self) -> bool:
        return self._to_restore is not None

    def __bool__(self) -> bool:
        to_restore, self._to_restore = self._to_restore, None
        if to_restore is not None:
            for restore in to_restore:
                restore()
            for spec in self._specs:
                spec._initializing = False
            bool(self.earlier)
            for fields in self._lines:
                run.write(*fields)
            self._check_variables()
        return False

    def _hide(self, package: str, names: list[str]) -> Callable[[], None]:
        """`from package import part` imports nothing where the attribute is there already."""
        members = vars(sys.modules[package])
        hidden = {name: members.pop(name) for name in names if name in members}
        original = members.get("__getattr__")

        def find(name: str) -> Any:
            if name in hidden:
                bool(self)
                return hidden[name]
            if original:
                return original(name)
            raise AttributeError(f"module {package!r} has no attribute {name!r}")

        def restore() -> None:
            members.update({**hidden, **members})
            if members.get("__getattr__") is find and original:
                members["__getattr__"] = original

        members["__getattr__"] = find
        return restore

    def _check_variables(self) -> None:
        data = os.environ._data  # type: ignore[attr-defined]
        now = {os.fsdecode(name): os.fsdecode(value) for name, value in data.items()}
        for name, _ in sorted(now.items() ^ self._variables.items()):
            if self.depends_on(name):
                run.write(
                    "refusal",
                    f"This run sets {name}, unlike an earlier one, and a library that --warm had"
                    " loaded for it reads that; set it above the imports, or leave out --warm.",
                )
                os._exit(2)


def _origin(spec: Any) -> str:
    return str(getattr(spec, "origin", ""))
