"""Watching a library as it loads in the server, for anything that depends on the run."""

from __future__ import annotations

import os
import sys

from .. import imports, places, run
from ..channel import is_per_run
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# What these draw as they load goes only into examples, idle defaults and the ids of links.
_IDLE_DRAWERS = ("scipy", "sklearn", "rich")
# Lines about the generators and the clock, which each run writes for itself.
_OF_ONE_RUN = ("source", "values", "drew", "importing")


class Arguments(list):  # type: ignore[type-arg]
    """`sys.argv`, telling when anything but the program's name is looked at."""

    looked_at: Callable[[], None]

    def __getitem__(self, index: Any) -> Any:
        if index != 0:
            self.looked_at()
        return super().__getitem__(index)

    def __iter__(self) -> Any:
        self.looked_at()
        return super().__iter__()

    def __contains__(self, word: object) -> bool:
        self.looked_at()
        return super().__contains__(word)


class Lookout:
    def __init__(self, refuse: Callable[[str], None]) -> None:
        """`refuse` is told what the library does, and ends the process."""
        self._refuse, self._encode = refuse, os.environ.encodekey
        self.is_watching = False
        # Whether a draw counts even from `_IDLE_DRAWERS`.
        self.is_strict = False
        # What the hook would have written to a cold run's receipts.
        self.lines: list[tuple[Any, ...]] = []
        self.variables: set[str] = set()
        # `random.Random()` takes its seed from the system, so each run needs another.
        self.unseeded: dict[int, Any] = {}
        self.arguments = Arguments(sys.argv)
        self.arguments.looked_at = lambda: self._notice("reads the command's arguments")
        self._packages = [""]
        self._entropy = 0
        self._originals: list[tuple[Any, str, Any]] = []
        self._replace(run, "append", self._keep_line)

    def open(self) -> None:
        """Call once the hook is installed."""
        self._replace(imports, "observers", [self._importing])
        self._replace(os.environ, "encodekey", self._using)
        # That attribute is private, so it is tried once. If it fails, the runs are cold.
        os.environ.get("PATH")
        self.variables.remove("PATH")
        self._replace(sys, "argv", self.arguments)
        if "random" in imports.patched:
            self._watch_random()

    def close(self) -> None:
        self.is_watching = False
        for owner, name, original in self._originals:
            setattr(owner, name, original)

    def _replace(self, owner: Any, name: str, value: object) -> None:
        self._originals.append((owner, name, getattr(owner, name)))
        setattr(owner, name, value)

    def _notice(self, deed: str) -> None:
        if self.is_watching:
            self._refuse(deed)

    def _keep_line(self, _receipts: str, *fields: Any) -> int:
        # This comes before the module's code runs.
        if fields[0] == "module":
            self._notice(f"imports {places.relative(fields[1])}")
        if fields[0] == "write" and fields[3] != "temporary":
            self._notice(f"writes {places.relative(fields[1])}")
        # The hook tells of each package only once, and a setting too may load one.
        if fields[0] == "imported" or (self.is_watching and fields[0] not in _OF_ONE_RUN):
            self.lines.append(fields)
        return 0

    def _using(self, name: str) -> object:
        encoded = self._encode(name)
        self.variables.add(name)
        if is_per_run(name) and not name.startswith(run.RECEIPTS):
            self._notice(f"reads {name}")
        return encoded

    def _importing(self, name: str, begins: bool) -> None:
        package = name.partition(".")[0]
        if package != self._packages[-1 if begins else -2]:
            self._check_draws()
        if begins:
            self._packages.append(package)
        else:
            self._packages.pop()
        if "random" in imports.patched:
            self._watch_random()

    def _check_draws(self) -> None:
        entropy = run.count("entropy-aside", 0)
        drew, self._entropy = entropy != self._entropy, entropy
        for generator in getattr(sys.modules.get("_seedrun.sources"), "generators", ()):
            generator.check()
            drew |= generator.drawn_by_import
            generator.drawn_by_import = False
            if generator.seeded_by_script:
                self._notice(f"seeds the generator of {generator.name}")
        if drew and (self.is_strict or self._packages[-1] not in _IDLE_DRAWERS):
            self._notice("draws random numbers")

    def _watch_random(self) -> None:
        def seeding(call: Call) -> None:
            self.unseeded.pop(id(call.args[0]), None)
            if call.get(1, "a") is None:
                self.unseeded[id(call.args[0])] = call.args[0]

        generator = sys.modules["random"].Random
        if all(owner is not generator for owner, _, _ in self._originals):
            self._originals.append((generator, "seed", generator.seed))
            watch(generator, "seed", before=seeding)
